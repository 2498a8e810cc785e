"""Formats that spread a dataset over files of one name and several endings."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from dashboard.core.wording import listed
from dashboard.errors import InputError

_COMPRESSED = (".gz", ".bgz", ".zst")


class MissingPartner(InputError):
    """A file of the set is not there."""


def _uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def ending(path: Path) -> str:
    """Return ".pvar" for x.PVAR.zst."""
    return _uncompressed(path).suffix.lower()


def stem(path: Path) -> str:
    """Return "x" for x.PVAR.zst."""
    return _uncompressed(path).stem


def series_name(path: Path) -> str:
    """Return the same for chr1.bed, chr22.bim and chrX.fam."""
    return re.sub(r"\d+|(?<=chr)(xy?|y|mt?)", "#", stem(path).lower())


def natural_order(path: Path) -> tuple[str, Path]:
    """Sort chr2 before chr10, and day2 before day10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(path).lower()), path


def beside(path: Path, endings: Sequence[str], given: Sequence[Path] = ()) -> Path | None:
    """Find the file of the same name with one of these endings, in any letter case."""
    name = stem(path)
    try:
        neighbours = sorted(path.parent.iterdir())
    except OSError:
        neighbours = []
    found = [
        other
        for other in (*neighbours, *given)
        if other.name.lower().startswith(name.lower())
        and stem(other).lower() == name.lower()
        and ending(other) in endings
        and other.is_file()
        # A folder with its own copy of this file holds another set.
        and (other.parent.samefile(path.parent) or not (other.parent / path.name).exists())
    ]

    def distance(other: Path) -> tuple[bool, bool, int]:
        elsewhere, other_case = other.parent != path.parent, not other.name.startswith(name)
        return elsewhere, other_case, endings.index(ending(other))

    return min(found, key=distance, default=None)


def file_set(*members: Sequence[str]) -> Callable[[Path, Sequence[Path]], tuple[Path, ...]]:
    """Give the endings that each file may have, the usual one first. The first holds the calls."""

    def gather(path: Path, given: Sequence[Path]) -> tuple[Path, ...]:
        # A file that was recognised by its content may have any ending.
        own = next((m for m in members if ending(path) in m), members[0])
        found = {m[0]: path if m is own else beside(path, m, given) for m in members}
        if absent := [stem(path) + usual for usual, file in found.items() if not file]:
            raise missing(path, absent)
        return tuple(filter(None, found.values()))

    return gather


def missing(path: Path, absent: Sequence[str]) -> InputError:
    subject = f"{listed(absent)} {'is' if len(absent) == 1 else 'are'}"
    return MissingPartner(path, f"{subject} missing. Give all files of the set together.")


def mismatch(path: Path, problem: str, place: str = "") -> InputError:
    advice = "A file is cut short, or they are not from one set. Copy or export them again."
    return InputError(path, f"{problem}. {advice}", place)
