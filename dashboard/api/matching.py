"""Following units across days. Sources and `reading` are as in `analysing`."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from dashboard.analysis import pipeline
from dashboard.analysis.auto_sorts import Sorts, noise_in_words, sorts_of
from dashboard.analysis.edits import How, Method
from dashboard.analysis.following import Matches, follow
from dashboard.analysis.parts import open_choices
from dashboard.analysis.request import Cache, Request
from dashboard.analysis.units import as_edits, spike_table, with_units
from dashboard.api.reproducing import with_edits_of
from dashboard.api.sorting import Sorted
from dashboard.api.sources import PathLike, Source, about, open_spikes, paths_of
from dashboard.core.dataset import Dataset
from dashboard.core.wording import counted, joined
from dashboard.errors import EigenlensError, InputError
from dashboard.readers.formats import recognise
from dashboard.reports import provenance
from dashboard.spikes.dataset import labels_of, rows_by_electrode
from dashboard.spikes.editing import Sort
from dashboard.spikes.matching.verdicts import PairKey
from dashboard.spikes.sorting import sort_spikes
from dashboard.store import match_folders
from dashboard.store.edit_files import read_edit_file
from dashboard.store.folders import MATCH, SORT, new_result


@dataclass(frozen=True)
class _Day:
    request: Request
    name: str  # of the recording within its file
    path: Path | None = None
    notes: tuple[str, ...] = ()
    sorted_here: bool = False


def match(
    days: Source | Sequence[Source | Sorted],
    out: PathLike | None = None,
    *,
    reference: int = 1,
    seed: int = 0,
    edits: PathLike | None = None,
    recording: int | None = None,
    electrode: int | None = None,
    **reading: Any,
) -> Matches:
    """Say which units of these days, in this order, are the same neuron.

    Each item is a source or the result of `sort`. All recordings of a source are days, unless
    `recording` picks one. An electrode without units is sorted first. Day `reference` lends its
    axes to the charts. `edits` is a file from the page, which then says which days there are, with
    their sorts and verdicts. The result has the tables `matches` and `neurons`.
    """
    items = _with_partners(days if isinstance(days, list | tuple) else [days])
    verdicts: dict[PairKey, str] = {}
    cache = Cache()
    if edits:
        opened, verdicts = _as_in_the_page(items, Path(edits), electrode, reading)
    else:
        how = recording, electrode, seed, reading, cache
        opened = [day for item in items for day in _open(item, *how)]
    if len(opened) == 1:
        with about(items[0]):
            raise EigenlensError("This is one recording, and matching takes two. Add another day.")
    requests, names = [day.request for day in opened], _names(opened)
    notes = [
        f"{name}: {note}" for name, day in zip(names, opened, strict=True) for note in day.notes
    ]
    if unsorted := [name for name, day in zip(names, opened, strict=True) if day.sorted_here]:
        notes.append(f"Sorted for want of units: {', '.join(unsorted)}.")
    matches = follow(cache, requests, names, reference).overruled(verdicts)
    matches = replace(matches, notes=(*notes, *matches.notes))
    if out:
        with new_result(Path(out), MATCH, provenance.inputs_of(requests)) as result:
            record = provenance.of_match(matches, requests, cache)
            match_folders.write(result, replace(matches, record=record))
            for number, request in enumerate(requests, 1):
                # Units that the file does not carry would mean nothing without their labels.
                dataset, made = pipeline.part_and_edits(request, cache)
                if made:
                    result.write_tables(
                        {f"labels-day{number}": spike_table(with_units(dataset, made))}
                    )
    return matches


def _with_partners(items: Sequence[Any]) -> list[Any]:
    """Each file is read apart and keeps its place, but its sidecars and settings are no days."""
    given = [Path(item) for item in items if isinstance(item, str | os.PathLike)]
    sets = {path: _file_set(path, given) for path in given}
    owners: dict[Path, Path] = {}
    # Main files claim first, as two days can share a sidecar.
    for path in sorted(sets, key=lambda path: sets[path][:1] != (path,)):
        for file in sets[path]:
            owners.setdefault(file.resolve(), path.resolve())
    found, seen = [], set()
    for item in items:
        if not isinstance(item, str | os.PathLike):
            found.append(item)
        elif owners.get(own := Path(item).resolve(), own) == own:
            if own in seen:
                raise InputError(Path(item), "this is given twice. Give each day's own file.")
            seen.add(own)
            found.append(list(sets[Path(item)]) or item)
    return found


def _file_set(path: Path, given: list[Path]) -> tuple[Path, ...]:
    try:
        return recognise(path).gather(path, given)
    except InputError:
        # A folder, an archive or a bad file: opening it says which.
        return ()


def _open(
    source: Source | Sorted,
    recording: int | None,
    electrode: int | None,
    seed: int,
    reading: dict[str, Any],
    cache: Cache,
) -> Iterator[_Day]:
    if isinstance(source, Sorted):
        yield _Day(source.request, source.dataset.name)
        return
    path = next(iter(paths_of(source)), None)
    if path and (path / SORT).is_file():
        raise InputError(path, "this is the result of a sort. Give the day's own file of spikes.")
    with about(source):
        opened = open_spikes(source, reading)
        contents = opened.contents
        notes = tuple(choice.prompt for choice in open_choices(contents))
        for number in range(1, len(contents.recordings) + 1) if recording is None else [recording]:
            dataset = pipeline.part(Request(opened, number, electrode), cache)
            sorts, said = _sort_the_rest(dataset, seed)
            opened = opened.with_edits(number, as_edits(sorts, How(Method.AUTOMATIC, seed)))
            request, had_none = Request(opened, number, electrode), not labels_of(dataset).any()
            yield _Day(request, dataset.name, path, (*notes, *said), had_none)
            notes = ()


def _sort_the_rest(dataset: Dataset, seed: int) -> tuple[Sorts, list[str]]:
    """Sort the electrodes on which the file has no units, and say what is worth saying of it."""
    carried, electrodes = labels_of(dataset), rows_by_electrode(dataset)
    blank = {n: Sort(carried[rows]) for n, rows in electrodes.items() if not carried[rows].any()}
    if not blank:
        return {}, []
    sorts, said = sorts_of(dataset, partial(sort_spikes, seed=seed), blank), []
    if len(blank) < len(electrodes):
        said.append(f"Sorted for want of units: {len(blank)} of its {len(electrodes)} electrodes.")
    if noise := noise_in_words(sorts.values()):
        said.append(noise)
    return sorts, said


def _as_in_the_page(
    items: list[Any], path: Path, electrode: int | None, reading: dict[str, Any]
) -> tuple[list[_Day], dict[PairKey, str]]:
    recordings, verdicts = read_edit_file(path)
    readings = {made.file: made.reading for made in recordings}
    if len(readings) != len(items):
        problem = f"these are the edits of {counted(len(readings), 'file')}, not of {len(items)}"
        raise InputError(path, f"{problem}. Give the files of the page's command.")
    sources = {file: open_spikes(items[file], reading | own) for file, own in readings.items()}
    days = []
    for made in recordings:
        source = with_edits_of(sources[made.file], made.recording, made, path)
        days.append(_Day(Request(source, made.recording, electrode), made.name))
    return days, verdicts


def _names(days: list[_Day]) -> list[str]:
    """Name a day by its file, and by its folder too where files are named alike."""
    paths = {day.path for day in days}
    alike = Counter(path.name for path in paths if path)

    def name(number: int, day: _Day) -> str:
        if day.path is None or len(paths) == 1:
            return day.name or f"Day {number}"
        folder = f"{day.path.resolve().parent.name}/" if alike[day.path.name] > 1 else ""
        return joined(folder + day.path.name, day.name)

    return [name(number, day) for number, day in enumerate(days, 1)]
