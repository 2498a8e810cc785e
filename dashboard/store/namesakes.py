"""Names that tell datasets apart whose files are called alike, such as each day's TT1.ntt."""

from collections.abc import Iterator, Sequence
from itertools import count

from dashboard.store.entries import Entry


def names_apart(newcomer: Entry, others: Sequence[Entry]) -> dict[str, str]:
    """Return new names, by id, for a dataset and its namesakes. A name that is telling stays."""
    file_name = newcomer.place.name
    alike = [one for one in others if one.name == newcomer.name or one.place.name == file_name]
    group = [*sorted(alike, key=lambda entry: entry.added), newcomer]
    names = {entry.id: entry.name for entry in others}
    for entry in group:
        taken = {name for key, name in names.items() if key != entry.id}
        rivals = [one for one in group if one is not entry]
        told = _told_from(entry, rivals) if rivals and entry.has_file_name else entry.name
        # The newcomer is the last to choose, so it is the one that gets a number.
        names[entry.id] = next(name for name in _numbered(told) if name not in taken)
    return {entry.id: names[entry.id] for entry in group if names[entry.id] != entry.name}


def _told_from(entry: Entry, rivals: Sequence[Entry]) -> str:
    """By as few folders as it takes; or else by when it was recorded."""
    parts = entry.place.parts
    for depth in range(2, len(parts) + 1):
        if all(rival.place.parts[-depth:] != parts[-depth:] for rival in rivals):
            return "/".join(parts[-depth:])
    name = "/".join(parts[-2:])
    for letters in (len("2026-03-05"), len("2026-03-05T14:30")):
        start = entry.started[:letters]
        if start and all(rival.started[:letters] != start for rival in rivals):
            return f"{name} ({start.replace('T', ' ')})"
    return name


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name} ({number})" for number in count(2))
