"""Small turns of phrase that messages, captions and methods share."""

import re
from collections.abc import Iterable


def plural(count: int, noun: str) -> str:
    return noun if count == 1 else f"{noun}s"


def counted(count: int, noun: str) -> str:
    """Return "1 unit" or "1,200 units"."""
    return f"{count:,} {plural(count, noun)}"


def listed(items: Iterable[object], most: int | None = None, last: str = "and") -> str:
    """Return "a, b and c"; beyond `most` items, "a, b and 7 more"."""
    words = [str(item) for item in items]
    if most is not None and len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def numbered(noun: str, numbers: list[int]) -> str:
    """Return "unit 2" or "units 2, 5"."""
    return f"{plural(len(numbers), noun)} {', '.join(map(str, numbers))}"


def joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def flag_of(option: str) -> str:
    return "--" + option.replace("_", "-")


def percent(fraction: float) -> str:
    return f"{100 * fraction:.{2 if fraction < 0.1 else 1}f}%"


def three_figures(value: float) -> str:
    """Return three significant figures, without an exponent for the sizes that people read."""
    return f"{float(f'{value:.3g}'):,.10g}"


def in_natural_order(name: str) -> list[str | int]:
    """A key for sorting, by which day 10 follows day 9."""
    parts = re.split(r"(\d{1,18})", name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]
