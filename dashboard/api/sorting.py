"""The Python API for spikes. Sources and `reading` are as in `verbs`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dashboard.analysis import artefacts, repeating
from dashboard.analysis.parts import choose, open_choices
from dashboard.api.sources import PathLike, Source, about, open_source
from dashboard.core.dataset import ELECTRODE, TIME, UNIT, Dataset
from dashboard.core.parallel import single_threaded_blas, thread_map
from dashboard.errors import EigenlensError
from dashboard.readers.contract import Contents, ReadOptions
from dashboard.reports import methods, sort_studies
from dashboard.reports.origins import Origin
from dashboard.spikes import alignment, quality
from dashboard.spikes.grouping import electrode_numbers, rows_by_label
from dashboard.spikes.snippet_format import format_of
from dashboard.spikes.sorting import sort_spikes
from dashboard.spikes.templates import templates_of
from dashboard.store import result_folders, sort_folders
from dashboard.store.sort_folders import SortTemplates


@dataclass(frozen=True, eq=False)
class Sorted:
    """A sort of every electrode."""

    dataset: Dataset
    unit_of_spike: np.ndarray
    units: pd.DataFrame  # a row per electrode and unit, with its quality
    recipe: SortTemplates  # what `like` repeats on another day
    notes: tuple[str, ...]

    @property
    def labels(self) -> pd.DataFrame:
        """`electrode`, `time_s` and `unit`, a row per spike in file order; 0 is in no unit."""
        times_s = np.nan if self.dataset.times_s is None else self.dataset.times_s
        columns = {
            ELECTRODE: electrode_numbers(self.dataset),
            TIME: times_s,
            UNIT: self.unit_of_spike,
        }
        return pd.DataFrame(columns)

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
    export: tuple[str, ...] = (),
    recording: int = 1,
    electrode: int | None = None,
    **reading: Any,
) -> Sorted:
    """Sort every electrode afresh, or repeat the sort `like` with its templates and thresholds.

    `export` adds "mat" or "nwb" files to the folder `out`.
    """
    earlier = like.recipe if isinstance(like, Sorted) else like and sort_folders.read(Path(like))
    if (
        out
        and like
        and not isinstance(like, Sorted)
        and Path(out).resolve() == Path(like).resolve()
    ):
        raise EigenlensError("This would overwrite the sort that it repeats. Give another --out.")
    with about(source):
        contents = open_spikes(source, reading)
        dataset = choose(contents, recording, electrode)
        realign = earlier.realigned if earlier else realign
        notes = [*_notes(contents, dataset)]
        if earlier:
            labels, said = repeating.repeat(dataset, earlier, adapt, seed)
            notes += said
        shaped = alignment.realign(dataset) if realign else dataset
        labels = labels if earlier else sort_spikes(shaped, seed)
        result = _measured(dataset, shaped, labels, realign, tuple(notes))
        if out:
            with result_folders.writing(Path(out)):
                sort_folders.write(Path(out), dataset, labels, result.units, result.recipe, export)
                origin = Origin.of(source, None, None, electrode, realign)
                how = methods.of_sort(len(result.units), (labels != 0).mean(), seed, bool(earlier))
                sort_studies.save(Path(out), shaped, labels, origin, how)
        return result


def open_spikes(source: Source, reading: dict[str, Any]) -> Contents:
    if isinstance(source, np.ndarray) and source.ndim > 1:
        reading = reading | {"kind": reading.get("kind") or "waveforms"}
    contents = open_source(source, ReadOptions(**reading))
    for dataset in contents.recordings:
        if not dataset.snippets:
            raise EigenlensError(
                f"This was read as {dataset.kind}, and only spikes have units. "
                "If its rows are waveforms, give --kind waveforms."
            )
    return contents


def _notes(contents: Contents, dataset: Dataset) -> list[str]:
    notes = [f"Artefacts: {artefacts.artefact_facts(artefacts.marked(dataset))['Artefacts']}."]
    if (count := len(contents.recordings)) > 1:
        notes.append(f"This is {dataset.name or 'one'} of {count} recordings; see --recording.")
    if dataset.times_s is None:
        flags = [f"--{choice.option.replace('_', '-')}" for choice in open_choices(contents)]
        notes += [f"The times are left out until {flag} is given." for flag in flags]
    return notes


def _measured(
    dataset: Dataset, shaped: Dataset, labels: np.ndarray, realigned: bool, notes: tuple[str, ...]
) -> Sorted:
    def measure(rows: np.ndarray) -> tuple[pd.DataFrame, Any]:
        part = shaped.take(rows)
        return quality.unit_table(part, labels[rows]), templates_of(part, labels[rows])

    electrodes = rows_by_label(electrode_numbers(dataset))
    with single_threaded_blas():
        tables, templates = zip(*thread_map(measure, electrodes.values()), strict=True)
    units = pd.concat(tables, keys=list(electrodes), names=[ELECTRODE]).reset_index()
    recipe = SortTemplates(
        format_of(dataset), realigned, dict(zip(electrodes, templates, strict=True))
    )
    return Sorted(dataset, labels, units, recipe, notes)
