"""Spikes around events: the trials that a recording covers, their raster and their histogram."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from dashboard.core.dataset import EVENT, TIME
from dashboard.core.parallel import spans
from dashboard.spikes.events import RECORDED_AFTER, RECORDED_BEFORE

ALL_TYPES = "(all events)"
MAX_BINS = 100
# Spikes and events share a clock's ticks, so many lags lie on an edge, but for rounding.
ON_EDGE_S = 1e-7
TRIALS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Window:
    before_ms: float = 200
    after_ms: float = 500

    @cached_property
    def bin_ms(self) -> float:
        """The finest of 0.1, 0.2, 0.5, 1, 2, … that needs no more than about MAX_BINS."""
        widths = np.outer(10.0 ** np.arange(-1, 5), [1, 2, 5]).ravel()
        return float(widths[widths.searchsorted((self.before_ms + self.after_ms) / MAX_BINS)])

    @cached_property
    def edges_ms(self) -> np.ndarray:
        """The window grows to whole bins, so that one of them starts at the event."""
        before, after = np.ceil(
            np.round([self.before_ms, self.after_ms] / np.array(self.bin_ms), 9)
        )
        return np.round(np.arange(-before, max(after, 1) + 1) * self.bin_ms, 9) + 0.0

    @property
    def edges_s(self) -> np.ndarray:
        """A bin holds the lags on its left edge."""
        return self.edges_ms / 1000 - ON_EDGE_S


def of_type(events: pd.DataFrame, name: str) -> pd.DataFrame:
    return events.drop_duplicates(TIME) if name == ALL_TYPES else events[events[EVENT] == name]


def covered_onsets(events: pd.DataFrame, window: Window) -> np.ndarray:
    """Return the times of the events whose whole window was recorded."""
    first_s, last_s = window.edges_s[[0, -1]]
    covered = (events[RECORDED_BEFORE] >= -first_s) & (events[RECORDED_AFTER] >= last_s)
    return events[TIME].to_numpy()[covered]


def _bounds(train_s: np.ndarray, onsets_s: np.ndarray, window: Window) -> np.ndarray:
    return train_s.searchsorted(onsets_s + window.edges_s[[0, -1], np.newaxis])


def lags(
    train_s: np.ndarray, onsets_s: np.ndarray, window: Window
) -> tuple[np.ndarray, np.ndarray]:
    """Return the trial and the lag in seconds of each spike in a window. The train is in order."""
    starts, stops = _bounds(train_s, onsets_s, window)
    sizes = stops - starts
    trials = np.repeat(np.arange(len(onsets_s)), sizes)
    spikes = np.arange(len(trials)) + np.repeat(starts - (sizes.cumsum() - sizes), sizes)
    return trials, train_s[spikes] - onsets_s[trials]


def spikes_in_windows(train_s: np.ndarray, onsets_s: np.ndarray, window: Window) -> int:
    starts, stops = _bounds(train_s, onsets_s, window)
    return int((stops - starts).sum())


def histogram(train_s: np.ndarray, onsets_s: np.ndarray, window: Window) -> np.ndarray:
    """Return the spikes in each bin, summed over the trials."""
    edges_s = window.edges_s
    counts = np.zeros(len(edges_s) - 1, np.int64)
    for some in (onsets_s[span] for span in spans(len(onsets_s), TRIALS_AT_ONCE)):
        # Where a trial has more spikes than bins, it is quicker to look up the edges.
        if spikes_in_windows(train_s, some, window) > len(some) * len(counts):
            counts += np.diff([train_s.searchsorted(some + edge).sum() for edge in edges_s])
        else:
            bins = (lags(train_s, some, window)[1] - edges_s[0]) * (1000 / window.bin_ms)
            counts += np.bincount(bins.astype(int).clip(0, len(counts) - 1), minlength=len(counts))
    return counts


def rates_hz(counts: np.ndarray, n_trials: np.ndarray | int, window: Window) -> np.ndarray:
    return counts * 1000 / (window.bin_ms * n_trials)
