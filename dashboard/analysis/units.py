"""Which unit each spike of a dataset is in. Noise is in none, and each electrode has its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dashboard.analysis.edits import Edit, Edits, FixedLabelling, History, How
from dashboard.core.dataset import ELECTRODE, FILE, FILE_TIME, NO_UNIT, TIME, UNIT, Dataset
from dashboard.spikes import quality
from dashboard.spikes.dataset import electrode_numbers, labels_of, rows_by_electrode, rows_by_label
from dashboard.spikes.editing import Sort
from dashboard.spikes.quality.metrics import Record
from dashboard.spikes.summaries import REFRACTORY_MS

# Tells units of several electrodes apart, as their numbers start afresh on each.
ELECTRODE_UNIT = "electrode_unit"


def unit_codes(dataset: Dataset) -> np.ndarray:
    """Return labels that no two units share: their own numbers where there is one electrode."""
    if ELECTRODE_UNIT in dataset.annotations:
        return dataset.annotations[ELECTRODE_UNIT].cat.codes.to_numpy(np.int32) + 1
    return labels_of(dataset)


def paired_electrodes(own: Sequence[int], other: Sequence[int]) -> dict[int, int]:
    """Return each electrode's number on another day. Lone electrodes need not share theirs."""
    return dict(zip(own, other if len(own) == len(other) == 1 else own, strict=True))


def sorted_as(dataset: Dataset, labels: np.ndarray, how: How) -> Edits:
    """Return the edits that give a dataset these labels."""
    return as_edits(
        {n: Sort.of(labels[rows]) for n, rows in rows_by_electrode(dataset).items()}, how
    )


def as_edits(sorts: Mapping[int, Sort], how: How) -> Edits:
    return {number: FixedLabelling(sort, History.of(Edit(how))) for number, sort in sorts.items()}


def with_units(dataset: Dataset, edits: Edits) -> Dataset:
    """Before any edit, an electrode's units are the file's own."""
    is_edited = any(one.history.done for one in edits.values())
    if not (is_edited or {UNIT, ELECTRODE} <= {*dataset.annotations}):
        return dataset
    electrodes = rows_by_electrode(dataset)
    if is_edited:
        labels = labels_of(dataset).copy()
        for electrode, rows in electrodes.items():
            if electrode in edits:
                labels[rows] = edits[electrode].sort.neural_labels
        annotations = dataset.annotations.assign(**{UNIT: pd.Categorical(labels.astype(np.int64))})
        dataset = replace(dataset, annotations=annotations, group=UNIT)
        if not (labels.any() or any(one.sort.units for one in edits.values())):
            return replace(dataset, annotations=annotations.drop(columns=UNIT), group=None)
    return _told_apart(dataset, electrodes) if len(electrodes) > 1 else dataset


def _told_apart(dataset: Dataset, electrodes: dict[int, np.ndarray]) -> Dataset:
    labels, codes = labels_of(dataset), np.full(len(dataset), -1)
    names: list[str] = []
    for electrode, rows in electrodes.items():
        for unit, places in rows_by_label(labels[rows]).items():
            if unit != NO_UNIT:
                codes[rows[places]] = len(names)
                names.append(f"electrode {electrode} unit {unit}")
    column = {ELECTRODE_UNIT: pd.Categorical.from_codes(codes, names)}
    group = ELECTRODE_UNIT if dataset.group == UNIT else dataset.group
    return replace(dataset, annotations=dataset.annotations.assign(**column), group=group)


def spike_table(dataset: Dataset) -> pd.DataFrame:
    """`electrode`, `time_s` and `unit`, a row per spike in file order; 0 is in no unit.

    A joined recording has `file` too, and each spike's time is on that file's clock.
    """
    is_joined = {FILE, FILE_TIME} <= {*dataset.annotations}
    clock = FILE_TIME if is_joined else TIME
    times_s = np.asarray(dataset.annotations.get(clock, np.full(len(dataset), np.nan)))
    columns = {
        ELECTRODE: electrode_numbers(dataset),
        TIME: np.where(np.isfinite(times_s), times_s, np.nan),
        UNIT: labels_of(dataset).astype(np.int64),
    }
    if is_joined:
        columns[FILE] = dataset.annotations[FILE].array
    return pd.DataFrame(columns)


def unit_quality(
    dataset: Dataset, refractory_ms: float = REFRACTORY_MS, scores: np.ndarray | None = None
) -> pd.DataFrame:
    """Return a row per electrode and unit. The `scores` of a lone electrode save a fit."""
    labels, electrodes = labels_of(dataset), rows_by_electrode(dataset)

    def measure(rows: np.ndarray) -> list[Record]:
        if len(electrodes) == 1:
            return quality.unit_records(dataset, labels, refractory_ms, scores)
        return quality.unit_records(dataset.take(rows), labels[rows], refractory_ms)

    found = quality.mapped(measure, list(electrodes.values()), len(dataset) / len(electrodes))
    return quality_table(dict(zip(electrodes, found, strict=True)))


def quality_table(by_electrode: Mapping[int, list[Record]]) -> pd.DataFrame:
    records = [one | {ELECTRODE: number} for number, own in by_electrode.items() for one in own]
    return quality.table_of(records, ELECTRODE, UNIT)


def described(units: pd.DataFrame, edits: Edits) -> pd.DataFrame:
    """Put each unit's `name`, `grade` and `note` after its `electrode` and `unit`."""
    keys = zip(units[ELECTRODE].tolist(), units[UNIT].tolist(), strict=True)
    found = [edits[e].sort.units[unit] if e in edits else None for e, unit in keys]
    table = units.copy(deep=False)
    for place, field in enumerate(("name", "grade", "note"), 2):
        table.insert(place, field, pd.array([getattr(one, field, "") for one in found], "str"))
    return table
