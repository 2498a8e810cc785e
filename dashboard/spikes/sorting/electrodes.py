"""One electrode's spikes as finite waveforms on a standard scale, and a sample to learn from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from dashboard.core.dataset import Dataset
from dashboard.core.matrix import BLOCK_CELLS
from dashboard.core.parallel import spans
from dashboard.core.sampling import evenly
from dashboard.errors import EigenlensError
from dashboard.spikes.dataset import floats_of, rows_by_electrode
from dashboard.spikes.detection import bridge_gaps
from dashboard.spikes.ranks import median

SAMPLE_SPIKES, FEWEST_TO_SHOW_PADDING = 200, 20
# In typical deviations. No spike is this large, and float32 can square it.
LARGEST_VALUE = 1e4

TRAINING_SPIKES = 20_000
FEWEST_DISTINCT = 16


@dataclass(frozen=True)
class Electrode:
    dataset: Dataset
    rows: np.ndarray
    drift: tuple[np.ndarray, np.ndarray] | None = None  # times, and the gains to divide by

    def sample(self) -> np.ndarray:
        return evenly(self.rows, SAMPLE_SPIKES)

    def blocks(self) -> list[np.ndarray]:
        step = BLOCK_CELLS // 2 // self.dataset.matrix.shape[1]
        return [self.rows[part] for part in spans(len(self.rows), step)]

    @cached_property
    def _sampled(self) -> np.ndarray:
        return self.dataset.matrix.block(self.sample())

    @cached_property
    def baseline(self) -> float:
        """The resting level: zero after a high-pass filter, unless the file is unsigned."""
        level = _finite_median(self._sampled[:, 0])
        return level if abs(level) > 2 * _finite_median(np.abs(self._sampled - level)) else 0.0

    @cached_property
    def scale(self) -> float:
        deviations = np.abs(self._sampled - self.baseline)
        return _finite_median(deviations[deviations > 0]) or 1.0

    @cached_property
    def padding(self) -> np.ndarray:
        """The features that are always 0 on a live channel. Their edge would pass for a spike."""
        is_zero = ~(np.abs(self._sampled) > 0).any(axis=0).reshape(self.channels, -1)
        is_padding = is_zero & ~is_zero.all(axis=1, keepdims=True)
        return np.flatnonzero(is_padding & (len(self.rows) >= FEWEST_TO_SHOW_PADDING))

    @property
    def is_learnt_whole(self) -> bool:
        return len(self.rows) <= TRAINING_SPIKES

    @property
    def channels(self) -> int:
        return self.dataset.snippets.channels if self.dataset.snippets else 1

    def waveforms(self, rows: np.ndarray) -> np.ndarray:
        """Return these rows of the dataset as float32 (spikes, channels, samples)."""
        waveforms = self.standardised(floats_of(self.dataset, rows))
        if self.drift:
            waveforms /= self.gains(rows)[:, None, None]
        return waveforms

    def gains(self, rows: np.ndarray) -> np.ndarray:
        if self.drift is None or self.dataset.times_s is None:
            return np.ones(len(rows), np.float32)
        gains = np.interp(self.dataset.times_s[rows], *self.drift)
        return np.nan_to_num(gains, nan=1).astype(np.float32)

    def standardised(self, values: np.ndarray) -> np.ndarray:
        """The same for rows of floats in the file's units, which are overwritten."""
        values -= self.baseline
        values *= 1 / self.scale
        values[:, self.padding] = np.nan
        samples = values.shape[1] // self.channels
        if not -LARGEST_VALUE <= values.min(initial=0) <= values.max(initial=0) <= LARGEST_VALUE:
            bridge_gaps(values.reshape(-1, samples))
            np.clip(values, -LARGEST_VALUE, LARGEST_VALUE, out=values)
        return values.astype(np.float32, "C", copy=False).reshape(-1, self.channels, samples)


def electrodes_of(dataset: Dataset) -> list[Electrode]:
    if dataset.snippets is None:
        raise EigenlensError("This dataset holds no spike waveforms. Open a file of spikes.")
    return [Electrode(dataset, rows) for rows in rows_by_electrode(dataset).values()]


def _finite_median(values: np.ndarray) -> float:
    values = values[np.isfinite(values)]
    return float(median(values)) if len(values) else 0.0


class TrainingSample:
    """Distinct spikes in random order, so that the first few of any subset stand for it."""

    def __init__(self, electrode: Electrode, seed: int, more: np.ndarray | None = None) -> None:
        """`more` rows of the dataset follow the random ones."""
        rng = np.random.default_rng(seed)
        count = len(electrode.rows)
        chosen = rng.choice(count, min(count, TRAINING_SPIKES), replace=False)
        if more is not None:
            places = np.setdiff1d(np.searchsorted(electrode.rows, more), chosen)
            chosen = np.append(chosen, places)
        waveforms = electrode.waveforms(electrode.rows[chosen])
        # Copies of a row would pass for a unit without noise. They count only for want of others.
        bits = waveforms.reshape(len(chosen), -1).view(np.uint32)
        factors = rng.integers(2**63, size=bits.shape[1], dtype=np.uint64)
        distinct = np.flatnonzero(~pd.Index(np.einsum("ij,j->i", bits, factors)).duplicated())
        if len(distinct) < FEWEST_DISTINCT:
            distinct = np.arange(len(chosen))
        times_s = electrode.dataset.times_s
        times_s = np.full(count, np.nan) if times_s is None else times_s[electrode.rows]
        known, rank = np.flatnonzero(np.isfinite(times_s)), np.full(count, -1)
        # Rows that share a time are copies, or the clock is coarse; there is no gap between them.
        _, first, rank[known] = np.unique(times_s[known], return_index=True, return_inverse=True)
        self.electrode = electrode
        self.rows = electrode.rows[chosen[distinct]]  # of the dataset
        self.waveforms = waveforms if len(distinct) == len(chosen) else waveforms[distinct]
        self.times_s = times_s[known[first]]  # each of the electrode's times, in order
        self.by_time = electrode.rows[known[first]]  # a row of the dataset for each of them
        self.rank = rank[chosen[distinct]]  # each spike's place among them, or -1

    @property
    def has_times(self) -> bool:
        return len(self.by_time) > 1

    @cached_property
    def clock(self) -> np.ndarray:
        """Rank in time, from -1 to 1."""
        return (2 * self.rank / max(len(self.by_time), 1) - 1).astype(np.float32)

    @cached_property
    def gaps_s(self) -> np.ndarray:
        """Since the electrode's previous spike; infinite without times."""
        gaps_s = np.append(np.diff(self.times_s, prepend=-np.inf), np.inf)
        return gaps_s[self.rank].astype(np.float32)

    def in_order(self, groups: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Return those of these spikes that have a time, in its order, and the group of each."""
        rows = np.concatenate(groups)
        order = np.argsort(self.rank[rows])[np.count_nonzero(self.rank[rows] < 0) :]
        return rows[order], np.repeat(np.arange(len(groups)), list(map(len, groups)))[order]

    def neighbours(
        self, rows: np.ndarray, steps: np.ndarray, within_s: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Look so many spikes before or after each of these, in the whole recording.

        Returns whether a spike lies there and near in time, (rows, steps), and those spikes.
        """
        own = self.rank[rows, None]
        near = (own >= 0) & (own + steps >= 0) & (own + steps < len(self.by_time))
        other = np.where(near, own + steps, own)
        near &= np.abs(self.times_s[other] - self.times_s[own]) < within_s
        return near, self.electrode.waveforms(self.by_time[other[near]])
