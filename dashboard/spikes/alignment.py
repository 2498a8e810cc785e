"""Removes the jitter that a detector leaves, to a fraction of a sample."""

from dataclasses import replace

import numpy as np

from dashboard.core.dataset import Dataset
from dashboard.core.matrix import DenseMatrix
from dashboard.core.parallel import on_threads
from dashboard.spikes.sorting.electrodes import Electrode, electrodes_of


def realign(dataset: Dataset) -> Dataset:
    """Shift each spike to where it best matches its electrode's commonest shape, either way up.

    All channels of a spike move together. Missing samples and padding stay as they are.
    """
    from dashboard.spikes.sorting import shifts

    aligned = np.empty(dataset.matrix.shape, np.float32)

    def align(job: tuple[Electrode, np.ndarray, np.ndarray]) -> None:
        electrode, shape, rows = job
        waveforms = electrode.waveforms(rows)
        moved = shifts.shifted(waveforms, -shifts.lags_behind(waveforms, shape))
        moved = moved.reshape(len(rows), -1) * electrode.scale + electrode.baseline
        original = dataset.matrix.block(rows)
        moved[:, electrode.padding] = original[:, electrode.padding]
        aligned[rows] = np.where(np.isnan(original), np.nan, moved)

    shapes = [(e, shifts.dominant_shape(e.waveforms(e.sample()))) for e in electrodes_of(dataset)]
    jobs = [(e, shape, rows) for e, shape in shapes for rows in e.blocks()]
    on_threads("Realigning spikes", align, jobs)
    return replace(dataset, matrix=DenseMatrix(aligned))
