"""Sorting spikes. Sources and `reading` are as in `analysing`."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dashboard.analysis import notes, pipeline, repeating
from dashboard.analysis.auto_sorts import noise_in_words, noise_table, sorts_of
from dashboard.analysis.edits import How, Method
from dashboard.analysis.kinds.spikes import artefacts_in
from dashboard.analysis.repeating import SortTemplates
from dashboard.analysis.request import Cache, Request
from dashboard.analysis.units import as_edits, spike_table, with_units
from dashboard.api.sorted_electrodes import survey
from dashboard.api.sources import Opened, PathLike, Source, about, open_spikes, paths_of
from dashboard.core.dataset import Dataset
from dashboard.core.doors import mention
from dashboard.core.wording import joined
from dashboard.errors import EigenlensError
from dashboard.reports import methods, provenance
from dashboard.spikes.dataset import labels_of
from dashboard.spikes.snippet_format import format_of
from dashboard.spikes.sorting import sort_spikes
from dashboard.store import event_files, sort_folders
from dashboard.store.folders import SORT, Arrays, NewResult, new_result
from dashboard.store.unit_export import unit_files


class _Unchosen(int):
    """The first recording, for want of a choice."""


_UNCHOSEN = _Unchosen(1)


@dataclass(frozen=True, eq=False)
class Sorted:
    """A sort of every electrode."""

    dataset: Dataset  # with its units
    unit_of_spike: np.ndarray
    units: pd.DataFrame  # a row per electrode and unit, with its quality
    templates: SortTemplates  # what `like` repeats on another day
    notes: tuple[str, ...]
    request: Request  # whose source has this sort

    @property
    def labels(self) -> pd.DataFrame:
        """`electrode`, `time_s` and `unit`, a row per spike in file order; 0 is in no unit."""
        return spike_table(self.dataset)

    @property
    def noise(self) -> pd.DataFrame:
        """`electrode`, `count` and `reason` of each group that was taken for an artefact."""
        return noise_table(self.request.source.edits(self.request.recording, self.dataset))

    def __repr__(self) -> str:
        return f"<Sort of {len(self.dataset):,} spikes into {len(self.units)} units>"


def sort(
    source: Source,
    out: PathLike | None = None,
    *,
    like: PathLike | Sorted | None = None,
    adapt: bool = True,
    realign: bool = False,
    seed: int = 0,
    keep_artefacts: bool = False,
    export: tuple[str, ...] = (),
    recording: int = _UNCHOSEN,
    electrode: int | None = None,
    **reading: Any,
) -> Sorted:
    """Sort every electrode afresh, or repeat the sort `like` with its templates and thresholds.

    Units that are artefacts become noise, unless `keep_artefacts`.
    `export` adds "mat" or "nwb" files to the folder `out`. `join=True` sorts all recordings as one.
    """
    earlier, how = _repeated(like, seed, adapt) if like else (None, How(Method.AUTOMATIC, seed))
    realign = earlier.realigned if earlier else realign
    with about(source):
        opened, cache = open_spikes(source, reading), Cache()
        recording = _chosen(opened, recording)
        request = Request(opened, recording, electrode)
        dataset = pipeline.part(request, cache)
        shaped = pipeline.part(replace(request, realigned=realign), cache)
        if earlier:
            sorts, changes = repeating.repeat(dataset, earlier, adapt, seed, None, keep_artefacts)
        else:
            sorter = partial(sort_spikes, seed=seed)
            sorts, changes = sorts_of(shaped, sorter, keep_artefacts=keep_artefacts), []
        if noise := noise_in_words(sorts.values()):
            changes.append(f"{noise} {mention('keep_artefacts', True)} keeps them as units.")
        edits = as_edits(sorts, replace(how, realigned=realign))
        dataset = with_units(dataset, edits)
        surveyed = survey(shaped, edits, joined(opened.name, shaped.name), bool(out))
        hints = notes.of_choices(opened.contents, dataset, pooled=False)
        result = Sorted(
            dataset,
            labels_of(dataset),
            surveyed.units,
            SortTemplates(format_of(dataset), realign, surveyed.templates),
            (f"Artefacts: {artefacts_in(dataset)}.", *(hint.text for hint in hints), *changes),
            replace(request, source=opened.with_edits(recording, edits)),
        )
        if out:
            inputs = [*opened.files, *(path / SORT for path in paths_of(like or []))]
            with new_result(Path(out), SORT, inputs) as folder:
                _write(folder, result, shaped, surveyed.drawable, export)
    return result


def _chosen(opened: Opened, recording: int) -> int:
    """Sorting only the first of several files is never what was meant."""
    is_several = opened.files and not opened.name and len(opened.contents.recordings) > 1
    if is_several and recording is _UNCHOSEN:
        raise EigenlensError(
            f"These files are several recordings. Give {mention('join', True)} to sort them as "
            f"one, or {mention('recording')} to choose one."
        )
    return int(recording)


def _repeated(like: PathLike | Sorted, seed: int, adapt: bool) -> tuple[SortTemplates, How]:
    if isinstance(like, Sorted):
        templates, name = like.templates, like.request.source.name or "another day"
    else:
        templates, name = sort_folders.load_templates(Path(like)), Path(like).resolve().name
    return templates, How(Method.REPEAT, seed, source=name, adapted=adapt)


def _write(
    folder: NewResult,
    result: Sorted,
    shaped: Dataset,
    drawable: dict[int, Arrays],
    export: tuple[str, ...],
) -> None:
    source = result.request.source
    edits = source.edits(result.request.recording, shaped)
    folder.write_tables({"units": result.units, "noise": result.noise})
    for file_format in dict.fromkeys(("csv", *export)):
        for suffix, content in unit_files(shaped, edits, file_format, result.units):
            with folder.open(f"labels{suffix}.{file_format}") as file:
                file.write(content)
    if shaped.part_starts:
        folder.write_tables({"labels": result.labels})
    event_files.write(folder, SORT, result.dataset)
    text = joined(methods.of_data(result.request, shaped), methods.of_sorting(shaped, edits))
    sort_folders.write(folder, result.templates, drawable, provenance.record(text, source.files))
