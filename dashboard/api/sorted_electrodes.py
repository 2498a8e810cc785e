"""What a sort tells of each electrode: its units' quality, their templates, and what to draw."""

from dataclasses import dataclass

import pandas as pd

from dashboard.analysis.edits import Edits
from dashboard.analysis.kinds.spikes import plain_fit
from dashboard.analysis.result import Analysis
from dashboard.analysis.units import quality_table, with_units
from dashboard.core.dataset import Dataset
from dashboard.spikes.dataset import rows_by_electrode
from dashboard.spikes.quality import mapped, unit_records
from dashboard.spikes.quality.metrics import Record
from dashboard.spikes.templates import Template, templates_of
from dashboard.store import sort_folders
from dashboard.store.folders import Arrays


@dataclass(frozen=True)
class SortedElectrodes:
    units: pd.DataFrame  # a row per electrode and unit
    templates: dict[int, tuple[Template, ...]]
    drawable: dict[int, Arrays]


def survey(dataset: Dataset, edits: Edits, name: str, is_drawn: bool) -> SortedElectrodes:
    """Go over the spikes once, with one fit of each electrode for its quality and its figure."""
    electrodes = rows_by_electrode(dataset)

    def measure(number: int) -> tuple[list[Record], tuple[Template, ...], Arrays]:
        spikes = dataset.take(electrodes[number]) if len(electrodes) > 1 else dataset
        labels, outcome = edits[number].sort.neural_labels, plain_fit(spikes)
        drawn: Arrays = {}
        if outcome and is_drawn:
            labelled = with_units(spikes, {number: edits[number]})
            drawn = sort_folders.packed(Analysis(labelled, outcome, name, number))
        scores = outcome.projection.scores if outcome else None
        return unit_records(spikes, labels, scores=scores), templates_of(spikes, labels), drawn

    found = mapped(measure, list(electrodes), len(dataset) / len(electrodes))
    records, templates, drawn = (
        dict(zip(electrodes, each, strict=True)) for each in zip(*found, strict=True)
    )
    drawable = {number: arrays for number, arrays in drawn.items() if arrays}
    return SortedElectrodes(quality_table(records), templates, drawable)
