"""Sorting spikes. Sources and `reading` are as in `analysing`."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dashboard.analysis import notes, pipeline, repeating
from dashboard.analysis.auto_sorts import noise_in_words, noise_table, sorts_of
from dashboard.analysis.edits import Edits, How, Method
from dashboard.analysis.kinds.spikes import artefacts_in, plain_fit
from dashboard.analysis.repeating import SortTemplates
from dashboard.analysis.request import Cache, Request
from dashboard.analysis.result import Analysis
from dashboard.analysis.units import as_edits, quality_table, spike_table, with_units
from dashboard.api.sources import Opened, PathLike, Source, about, open_spikes, paths_of
from dashboard.core.dataset import Dataset
from dashboard.core.doors import mention
from dashboard.core.wording import joined
from dashboard.errors import EigenlensError
from dashboard.reports import methods, provenance
from dashboard.spikes.dataset import labels_of, rows_by_electrode
from dashboard.spikes.quality import mapped, unit_records
from dashboard.spikes.quality.metrics import Record
from dashboard.spikes.snippet_format import format_of
from dashboard.spikes.sorting import sort_spikes
from dashboard.spikes.templates import Template, templates_of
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


@dataclass(frozen=True)
class _Electrodes:
    units: dict[int, list[Record]]
    templates: dict[int, tuple[Template, ...]]
    drawable: dict[int, Arrays]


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
        studied = _study(shaped, edits, joined(opened.name, shaped.name), bool(out))
        hints = notes.of_choices(opened.contents, dataset, pooled=False)
        result = Sorted(
            dataset,
            labels_of(dataset),
            quality_table(studied.units),
            SortTemplates(format_of(dataset), realign, studied.templates),
            (f"Artefacts: {artefacts_in(dataset)}.", *(hint.text for hint in hints), *changes),
            replace(request, source=opened.with_edits(recording, edits)),
        )
        if out:
            inputs = [*opened.files, *(path / SORT for path in paths_of(like or []))]
            with new_result(Path(out), SORT, inputs) as folder:
                _write(folder, result, shaped, studied.drawable, export)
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


def _study(dataset: Dataset, edits: Edits, name: str, is_drawn: bool) -> _Electrodes:
    """Go over the spikes once, with one fit of each electrode for its quality and its figure."""
    electrodes = rows_by_electrode(dataset)

    def study(number: int) -> tuple[list[Record], tuple[Template, ...], Arrays]:
        spikes = dataset.take(electrodes[number]) if len(electrodes) > 1 else dataset
        labels, outcome = edits[number].sort.neural_labels, plain_fit(spikes)
        drawn: Arrays = {}
        if outcome and is_drawn:
            labelled = with_units(spikes, {number: edits[number]})
            drawn = sort_folders.packed(Analysis(labelled, outcome, name, number))
        scores = outcome.projection.scores if outcome else None
        return unit_records(spikes, labels, scores=scores), templates_of(spikes, labels), drawn

    numbers = list(electrodes)
    found = dict(zip(numbers, mapped(study, numbers, len(dataset) / len(numbers)), strict=True))
    return _Electrodes(
        {number: units for number, (units, _, _) in found.items()},
        {number: templates for number, (_, templates, _) in found.items()},
        {number: drawn for number, (_, _, drawn) in found.items() if drawn},
    )
