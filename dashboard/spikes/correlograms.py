"""Auto- and cross-correlograms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dashboard.core.dataset import Dataset
from dashboard.errors import EigenlensError

WINDOW_MS, BIN_MS = 30.0, 1.0
MAX_PAIRS = 50_000_000
# Far beyond any recording, and short of where nanoseconds overflow.
LONGEST_S = 4e9


@dataclass(frozen=True)
class Correlograms:
    units: tuple[int, ...]
    lags_ms: np.ndarray  # centres of the bins, with 0 in the middle
    # [a, b, bin] counts the spikes of units[b] at this lag after a spike of units[a].
    counts: np.ndarray
    exact: bool  # otherwise scaled up from a sample of the spikes


def correlograms(dataset: Dataset, labels: np.ndarray, units: Sequence[int]) -> Correlograms:
    """Count pairs of spikes of one electrode, at lags up to WINDOW_MS either way.

    No spike pairs with itself, and a lag on the edge between two bins goes to the outer one.
    """
    from dashboard.spikes.correlogram_kernel import count_later_spikes

    if dataset.times_s is None:
        raise EigenlensError("This file gives no spike times, so there are no correlograms.")
    units = tuple(dict.fromkeys(map(int, units)))
    reach, bin_ns = round(WINDOW_MS / BIN_MS), round(BIN_MS * 1e6)
    times_ns, codes = _in_order(dataset.times_s, pd.Index(units, "int64").get_indexer(labels))
    firsts, share = _affordable(times_ns, reach * bin_ns + bin_ns // 2)
    later = np.zeros((len(units), len(units), reach + 1), np.int64)
    count_later_spikes(times_ns, codes, firsts, bin_ns, later)
    counts = np.pad(np.rint(later / share).astype(np.int64), ((0, 0), (0, 0), (reach, 0)))
    counts = counts + counts.transpose(1, 0, 2)[:, :, ::-1]
    return Correlograms(units, BIN_MS * np.arange(-reach, reach + 1), counts, share == 1)


def _in_order(times_s: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the wanted spikes by time, in whole nanoseconds so that equal lags compare equal."""
    rows = np.flatnonzero((codes >= 0) & np.isfinite(times_s))
    rows = rows[np.argsort(times_s[rows], kind="stable")]
    since_s = np.minimum(times_s[rows] - times_s[rows[:1]], LONGEST_S)
    return np.rint(since_s * 1e9).astype(np.int64), codes[rows]


def _affordable(times_ns: np.ndarray, reach_ns: int) -> tuple[np.ndarray, float]:
    """Return the spikes whose successors are counted, and their share of all."""
    spikes = np.arange(len(times_ns))
    pairs = int((np.searchsorted(times_ns, times_ns + reach_ns) - spikes - 1).sum())
    if pairs <= MAX_PAIRS:
        return spikes, 1.0
    # At random, since a regular stride could fall in step with the units.
    count = max(1, len(spikes) * MAX_PAIRS // pairs)
    return np.sort(np.random.default_rng(0).choice(spikes, count, False)), count / len(spikes)
