"""The Python API for following units across days. Sources and `reading` are as in `verbs`."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dashboard.analysis.following import Matches, follow
from dashboard.analysis.parts import choose, open_choices
from dashboard.api.sorting import Sorted, open_spikes
from dashboard.api.sources import PathLike, Source, about, paths_of
from dashboard.core.dataset import Dataset
from dashboard.errors import EigenlensError, InputError
from dashboard.readers.contract import NeedsAnswer
from dashboard.readers.formats import recognise
from dashboard.server import sorts
from dashboard.spikes.sorting import sort_spikes
from dashboard.store import match_folders, sort_folders


@dataclass(frozen=True)
class _Day:
    dataset: Dataset
    path: Path | None = None
    notes: tuple[str, ...] = ()
    unsorted: bool = False


def match(
    days: Source | Sequence[Source | Sorted],
    out: PathLike | None = None,
    *,
    reference: int = 1,
    seed: int = 0,
    recording: int | None = None,
    electrode: int | None = None,
    **reading: Any,
) -> Matches:
    """Say which units of these days, in this order, are the same neuron.

    Each item is a source or the result of `sort`. All recordings of a source are days, unless
    `recording` picks one. A day without units is sorted first. Day `reference` lends its axes
    to the charts. The result has the tables `matches` and `neurons`.
    """
    items = _with_partners(days if isinstance(days, list | tuple) else [days])
    opened = [day for item in items for day in _open(item, recording, electrode, reading)]
    if len(opened) == 1:
        with about(items[0]):
            raise EigenlensError("This is one recording, and matching takes two. Add another day.")
    names, notes, sorted_here = _names(opened), [], {}
    for number, (name, day) in enumerate(zip(names, opened, strict=True), 1):
        notes += [f"{name}: {note}" for note in day.notes]
        if day.unsorted:
            sorted_here[number] = sorts.labelled(day.dataset, sort_spikes(day.dataset, seed))
    if sorted_here:
        notes.append(f"Sorted for want of units: {', '.join(names[n - 1] for n in sorted_here)}.")
    datasets = [sorted_here.get(number, day.dataset) for number, day in enumerate(opened, 1)]
    followed = follow(datasets, names, reference)
    followed = replace(followed, notes=(*notes, *followed.notes))
    if out:
        files = list(dict.fromkeys(path for item in items for path in paths_of(item)))
        match_folders.save(followed, sorted_here, files, Path(out))
    return followed


def _with_partners(items: Sequence[Any]) -> list[Any]:
    """Each file is read apart and keeps its place, but its sidecars and settings are no days."""
    given = [Path(item) for item in items if isinstance(item, str | os.PathLike)]
    sets = {path: _file_set(path, given) for path in given}
    owners: dict[Path, Path] = {}
    # Main files claim first, as two days can share a sidecar.
    for path in sorted(sets, key=lambda path: sets[path][:1] != (path,)):
        for file in sets[path]:
            owners.setdefault(file.resolve(), path.resolve())
    found = []
    for item in items:
        if not isinstance(item, str | os.PathLike):
            found.append(item)
        elif owners.get(own := Path(item).resolve(), own) == own:
            found.append(list(sets[Path(item)]) or item)
    return found


def _file_set(path: Path, given: list[Path]) -> tuple[Path, ...]:
    try:
        return recognise(path).gather(path, given)
    except InputError:
        # A folder, an archive or a bad file: opening it says which.
        return ()


def _open(
    source: Source | Sorted, recording: int | None, electrode: int | None, reading: dict[str, Any]
) -> Iterator[_Day]:
    if isinstance(source, Sorted):
        yield _Day(sorts.labelled(source.dataset, source.unit_of_spike))
        return
    path = next(iter(paths_of(source)), None)
    if path and (path / sort_folders.RECORD).is_file():
        raise InputError(path, "this is the result of a sort. Give the day's own file of spikes.")
    with about(source):
        contents = open_spikes(source, reading)
        notes = tuple(NeedsAnswer(Path(), choice).problem for choice in open_choices(contents))
        for number in range(1, len(contents.recordings) + 1) if recording is None else [recording]:
            dataset = choose(contents, number, electrode)
            yield _Day(dataset, path, notes, not sorts.labels_of(dataset).any())
            notes = ()


def _names(days: list[_Day]) -> list[str]:
    """Name a day by its file, and by its folder too where files are named alike."""
    paths = {day.path for day in days}
    alike = Counter(path.name for path in paths if path)

    def name(number: int, day: _Day) -> str:
        if day.path is None or len(paths) == 1:
            return day.dataset.name or f"Day {number}"
        folder = f"{day.path.resolve().parent.name}/" * (alike[day.path.name] > 1)
        return f"{folder}{day.path.name} {day.dataset.name}".strip()

    return [name(number, day) for number, day in enumerate(days, 1)]
