"""When recordings were made, as their files or their names say."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import pairwise
from pathlib import Path

import numpy as np

from dashboard.core.dataset import Dataset
from dashboard.core.wording import counted, listed, numbered

# An earlier date comes from a clock that was never set, which reads 1970 or 1980.
FIRST_YEAR = 1990
MAX_GAPS_NAMED = 12
# The year comes first, as 05-03-2026 is March to some and May to others. A time may follow.
NAMED_DATE = re.compile(
    r"(?<!\d)(?P<year>199\d|20[0-3]\d)(?P<dash>[-_.]?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d)"
    r"(?:(?:[01]\d|2[0-3])(?:[0-5]\d){1,2})?(?!\d)"
)


def date_in(name: str) -> datetime | None:
    """Return the date in a name, unless it has none or several."""
    found = set()
    for match in NAMED_DATE.finditer(name):
        with suppress(ValueError):
            found.add(datetime.fromisoformat("".join(match.group("year", "month", "day"))))
    return found.pop() if len(found) == 1 else None


def stated_start(day: Dataset) -> datetime | None:
    """Return what the recording's file says, on the clock of the lab."""
    with suppress(ValueError):
        if (start := datetime.fromisoformat(day.started)).year >= FIRST_YEAR:
            return start.replace(tzinfo=None)
    return None


def starts_of(days: Sequence[Dataset], files: Sequence[Path | None]) -> list[datetime | None]:
    """Ask each recording, then its name, then its file's name.

    A file's name cannot date several of the days. Where files are named alike, their folders can.
    """
    uses = Counter(files)
    namesakes = Counter(file.name for file in uses if file)

    def names(day: Dataset, file: Path | None) -> Iterator[str]:
        yield day.name
        if file and uses[file] == 1:
            yield file.name
            if namesakes[file.name] > 1:
                yield file.parent.resolve().name

    return [
        stated_start(day) or next(filter(None, map(date_in, names(day, file))), None)
        for day, file in zip(days, files, strict=True)
    ]


def gaps_days(dates: Sequence[date | None]) -> list[int | None]:
    """Return the days from each date to the next, where both are known."""
    return [(b - a).days if a and b else None for a, b in pairwise(dates)]


def calendar_of(dates: Sequence[date | None]) -> np.ndarray:
    """Place each recording in time, in days.

    Those without a date lie evenly between dated ones, and a day apart before and after them.
    """
    places = np.arange(len(dates))
    known = {place: day.toordinal() - place for place, day in enumerate(dates) if day}
    return places + np.interp(places, list(known), list(known.values())) if known else places


def notes_on(dates: Sequence[date | None]) -> Iterator[str]:
    undated = [number for number, day in enumerate(dates, 1) if day is None]
    if len(dates) - len(undated) < 2:
        if len(undated) < len(dates):
            yield "Only one day has a date, so the days count as one day apart."
        return
    steps = np.diff(calendar_of(dates))
    gaps = [_in_words(abs(step)) for step in steps]
    each = gaps[0] if len(set(gaps)) == 1 else listed(gaps, MAX_GAPS_NAMED)
    yield (
        f"The time from one recording to the next is {each}. The longer it is, the more a neuron "
        "may have changed, and the less likely it is to have stayed."
    )
    if undated:
        yield (
            f"There is no date for {numbered('day', undated)}. Such days count as evenly spaced "
            "between dated ones, and as one day apart before or after them."
        )
    if (steps < 0).any():
        yield "The days are not in order of date. Matching works best if they are."


def _in_words(days: float) -> str:
    return counted(round(days), "day") if days >= 1 else "under a day"
