"""Assembles a dataset of spike waveforms, and reads back its snippets, times and groups."""

import numpy as np
import pandas as pd

from dashboard.core.dataset import ELECTRODE, NO_UNIT, TIME, UNIT, Dataset, Kind, Snippets
from dashboard.core.matrix import ALL, DenseMatrix, Index
from dashboard.core.wording import counted


def waveform_dataset(
    waveforms: np.ndarray,
    *,
    times_s: np.ndarray | None = None,
    electrode: np.ndarray | None = None,
    unit: np.ndarray | None = None,
    sampling_rate_hz: float | None = None,
    microvolts: bool = False,
    name: str = "",
    facts: dict[str, str] | None = None,
) -> Dataset:
    """Assemble waveforms of shape (spikes, samples) or (spikes, samples, channels).

    `electrode` and `unit` are whole numbers, one per spike; unit 0 means "in no unit".
    """
    cube = np.atleast_3d(waveforms)
    n_spikes, samples, channels = cube.shape
    rows = np.ascontiguousarray(cube.transpose(0, 2, 1)).reshape(n_spikes, channels * samples)
    annotations = pd.DataFrame(index=range(n_spikes))
    if electrode is not None:
        annotations[ELECTRODE] = pd.Categorical(np.asarray(electrode, np.int64))
    if times_s is not None:
        annotations[TIME] = np.asarray(times_s, np.float64)
    if unit is not None and np.any(unit != NO_UNIT):
        annotations[UNIT] = pd.Categorical(np.asarray(unit, np.int64))
    return Dataset(
        Kind.WAVEFORMS,
        DenseMatrix(rows),
        annotations,
        group=UNIT if UNIT in annotations else None,
        name=name,
        facts=(facts or {}) | _gaps_fact(rows),
        snippets=Snippets(samples, channels, sampling_rate_hz, microvolts),
    )


def _gaps_fact(rows: np.ndarray) -> dict[str, str]:
    if rows.dtype.kind != "f" or not np.isnan(rows.min(initial=0)):
        return {}
    n_gaps = np.count_nonzero(np.isnan(rows), axis=1)
    n_empty = np.count_nonzero(n_gaps == rows.shape[1])
    fates = []
    if n_partial := np.count_nonzero(n_gaps) - n_empty:
        fates.append(f"some in {counted(int(n_partial), 'spike')}, bridged for sorting")
    if n_empty:
        fates.append(f"all in {counted(int(n_empty), 'spike')}, kept but taken as flat for sorting")
    return {"Missing samples": "; ".join(fates)}


def floats_of(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """Return a copy of these rows, in float32 where that is ample, as for a converter's steps."""
    matrix = dataset.matrix
    if isinstance(matrix, DenseMatrix) and np.can_cast(matrix.values.dtype, np.int16):
        return matrix.take(rows).values.astype(np.float32, "C")
    return matrix.block(rows)


def cube_of(dataset: Dataset, rows: Index) -> np.ndarray:
    """Return these rows as float64 (spikes, channels, samples)."""
    assert dataset.snippets
    shape = (-1, dataset.snippets.channels, dataset.snippets.samples)
    return dataset.matrix.block(rows).reshape(shape)


def train_of(dataset: Dataset, rows: Index = ALL) -> np.ndarray:
    """Return the known times of these rows in order, in seconds; none if the file has none."""
    times_s = np.empty(0) if dataset.times_s is None else dataset.times_s[rows]
    return np.sort(times_s[np.isfinite(times_s)], kind="stable")


def labels_of(dataset: Dataset) -> np.ndarray:
    if UNIT in dataset.annotations:
        return dataset.annotations[UNIT].to_numpy(np.int32)
    return np.zeros(len(dataset), np.int32)


def electrode_numbers(dataset: Dataset) -> np.ndarray:
    """Return each spike's electrode, which is 1 where the file names none."""
    if ELECTRODE in dataset.annotations:
        return dataset.annotations[ELECTRODE].to_numpy(np.int64)
    return np.ones(len(dataset), np.int64)


def rows_by_label(labels: np.ndarray) -> dict[int, np.ndarray]:
    """Return the rows of each label that occurs; labels and rows both ascend."""
    if len(labels) and (labels == labels[0]).all():
        return {labels[0].item(): np.arange(len(labels))}
    codes, present = pd.factorize(labels, sort=True)
    # NumPy sorts narrow integers in linear time.
    order = np.argsort(codes.astype(np.min_scalar_type(len(present))), kind="stable")
    return dict(zip(present.tolist(), np.split(order, np.bincount(codes).cumsum()), strict=False))


def rows_by_electrode(dataset: Dataset) -> dict[int, np.ndarray]:
    if ELECTRODE in dataset.annotations or not len(dataset):
        return rows_by_label(electrode_numbers(dataset))
    return {1: np.arange(len(dataset))}
