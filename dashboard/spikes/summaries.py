"""What charts and selections ask of spikes: their mean, who crosses a box, and their times."""

from dataclasses import dataclass

import numpy as np

from dashboard.core.dataset import ELECTRODE, Dataset
from dashboard.core.matrix import BLOCK_CELLS
from dashboard.core.parallel import spans, thread_map
from dashboard.core.sampling import evenly
from dashboard.errors import EigenlensError

REFRACTORY_MS = 1.5
MAX_EXAMPLES = 200
# A file's clock can start so late that a browser's single precision would merge its seconds.
TIME_TITLE = "Time since the first spike (s)"


@dataclass(frozen=True)
class MeanWaveform:
    count: int
    mean: np.ndarray
    sd: np.ndarray
    examples: np.ndarray  # (at most MAX_EXAMPLES, features), spread over the recording


def mean_waveform(dataset: Dataset, rows: np.ndarray) -> MeanWaveform:
    """Summarise all of these rows; only the examples are a sample."""
    moments = dataset.matrix.take(rows).moments()
    sd = np.sqrt(moments.squares / np.maximum(moments.count - 1, 1))
    # A day that was brought into line may lack some samples, which stay gaps.
    mean = np.where(moments.count > 0, moments.mean, np.nan)
    return MeanWaveform(len(rows), mean, sd, dataset.matrix.block(evenly(rows, MAX_EXAMPLES)))


def crossing(dataset: Dataset, start: float, end: float, low: float, high: float) -> np.ndarray:
    """Return which waveforms pass through a box.

    `start` and `end` are places along a row, and may lie between two samples of a channel.
    """
    first, last = int(np.floor(start)), int(np.ceil(end))
    # Joined by straight lines, a trace is highest and lowest at a sample or at an edge of the box.
    places = np.clip(np.arange(first, last + 1), start, end) - first
    weights = np.maximum(1 - np.abs(np.arange(last - first + 1)[:, None] - places), 0)

    def crosses(rows: slice) -> np.ndarray:
        heights = dataset.matrix.block(rows, slice(first, last + 1)) @ weights
        return (heights.min(axis=1) <= high) & (heights.max(axis=1) >= low)

    return np.concatenate(
        list(thread_map(crosses, spans(len(dataset), BLOCK_CELLS // len(places))))
    )


def intervals_ms(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """Return the intervals between consecutive spikes of these rows, within each electrode."""
    if dataset.times_s is None:
        raise EigenlensError("This file gives no spike times, so there are no intervals to show.")
    times_s = dataset.times_s[rows]
    trains = [times_s]
    if ELECTRODE in dataset.annotations:
        electrodes = dataset.annotations[ELECTRODE].cat.codes.to_numpy()[rows]
        trains = [times_s[electrodes == code] for code in np.flatnonzero(np.bincount(electrodes))]
    gaps_s = [np.diff(np.sort(train[np.isfinite(train)], kind="stable")) for train in trains]
    # To the nanosecond, so that 45 ticks at 30 kHz are 1.5 ms and not a hair less.
    return np.round(np.concatenate([[], *gaps_s]) * 1000, 6)


def elapsed_s(dataset: Dataset) -> np.ndarray | None:
    """Return None unless the spikes span some time. An unknown time is NaN."""
    if dataset.times_s is None:
        return None
    known = np.isfinite(dataset.times_s)
    elapsed = np.where(known, dataset.times_s, np.nan) - dataset.times_s[known].min(initial=np.inf)
    return elapsed if (elapsed > 0).any() else None
