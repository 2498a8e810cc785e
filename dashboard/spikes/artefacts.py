"""Spikes that the converter cut off, and events that are no spikes at all."""

import numpy as np

from dashboard.core.dataset import Dataset
from dashboard.core.matrix import DenseMatrix
from dashboard.core.sampling import evenly
from dashboard.spikes.dataset import rows_by_electrode

# Even an 8-bit converter's rail is twice this many steps from the middle of its range.
MIN_RAIL_STEPS = 60
# A smooth peak that is level for three samples falls by a few steps in the next, not by this many.
CORNER_STEPS = 20
LEVELS_COMPARED, PILE_UP_SDS = 5, 4
SPIKES_INSPECTED = 200

COINCIDENCE_S = 0.0005
# One neuron can reach a few neighbouring electrodes, but not this many.
MIN_ELECTRODES, MIN_ELECTRODE_SHARE = 4, 0.2
CHANCE = 1e-4
# Rates are also taken from this long before and after an event, as a whole array can burst.
SURROUNDINGS_S = 0.01


def clipped(dataset: Dataset) -> np.ndarray:
    """Mark the spikes that reach a rail. Each channel of each electrode has its own two."""
    assert dataset.snippets and isinstance(dataset.matrix, DenseMatrix)
    cube = dataset.matrix.values.reshape(-1, dataset.snippets.channels, dataset.snippets.samples)
    electrodes, marked = rows_by_electrode(dataset), np.zeros(len(dataset), bool)
    for sign, peaks in ((1.0, cube.max(axis=2)), (-1.0, cube.min(axis=2))):
        for rows in electrodes.values():
            for channel in range(dataset.snippets.channels):
                heights = sign * peaks[rows, channel].astype(float)
                marked[_at_rail(cube[:, channel], rows, heights, sign)] = True
    return marked


def _at_rail(stored: np.ndarray, rows: np.ndarray, heights: np.ndarray, sign: float) -> np.ndarray:
    """Return the rows that reach the greatest height, if that is a rail and not merely a peak."""
    top = heights.max()
    highest, none = rows[heights == top], rows[:0]
    usual = sign * stored[evenly(rows, SPIKES_INSPECTED)].astype(float)
    step = np.diff(np.unique(usual)).min(initial=np.inf)
    # Snippets are padded with zeros, so those prove nothing.
    if top == 0 or top - np.median(usual) < MIN_RAIL_STEPS * step:
        return none
    if stored.dtype.kind == "i" and top >= np.iinfo(stored.dtype).max:
        return highest
    inspected = sign * stored[evenly(highest, SPIKES_INSPECTED)].astype(float)
    drops = (top - np.unique(inspected, axis=0)) / step
    return highest if _has_corner(drops) or _piles_up(drops, heights) else none


def _has_corner(drops: np.ndarray) -> bool:
    """Is a waveform level at the top for three samples, with a cliff on either side?"""
    level, cliff = drops == 0, drops > CORNER_STEPS
    three = level[:, :-2] & level[:, 1:-1] & level[:, 2:]
    return bool((three[:, 1:] & cliff[:, :-3]).any() or (three[:, :-1] & cliff[:, 3:]).any())


def _piles_up(drops: np.ndarray, heights: np.ndarray) -> bool:
    """Do far more peaks have the greatest height than any of the next ones?"""
    counts = np.unique(heights, return_counts=True)[1]
    flat_share = np.mean(np.count_nonzero(drops == 0, axis=1) > 1)
    # Waveforms that were scaled to one height all reach it, but with a single sample.
    if counts[-1] > len(heights) / 2 and flat_share < 0.25:
        return False
    # Copies of one waveform are one piece of evidence.
    found = counts[-1] if len(drops) > SPIKES_INSPECTED / 2 else len(drops)
    expected = counts[-1 - LEVELS_COMPARED : -1].max(initial=1)
    return bool(found > expected + PILE_UP_SDS * np.sqrt(expected))


def coincident(dataset: Dataset) -> np.ndarray:
    """Mark the spikes of events that reach many electrodes at once, and more than chance would."""
    marked = np.zeros(len(dataset), bool)
    if (times_s := dataset.times_s) is None:
        return marked
    trains = [_onsets(times_s[rows]) for rows in rows_by_electrode(dataset).values()]
    if len(trains) < MIN_ELECTRODES:
        return marked
    starts_s = _event_starts(np.sort(np.concatenate(trains)), len(trains))
    if not len(starts_s):
        return marked
    latest = np.searchsorted(starts_s, times_s, side="right") - 1
    return (latest >= 0) & (times_s <= starts_s[latest] + COINCIDENCE_S)


def _onsets(times_s: np.ndarray) -> np.ndarray:
    """Drop spikes that closely follow another, so that no window holds an electrode twice."""
    train_s = np.sort(times_s[np.isfinite(times_s)], kind="stable")
    return train_s[np.diff(train_s, prepend=-np.inf) > COINCIDENCE_S]


def _event_starts(times_s: np.ndarray, electrodes: int) -> np.ndarray:
    """Return those of these sorted times that open a window with too many electrodes in it."""
    from scipy.special import bdtrc

    gaps_s = np.diff(times_s)
    if not gaps_s.any():
        return times_s[:0]
    # On a coarse clock, spikes of one tick can really be a whole tick apart.
    width_s = COINCIDENCE_S + gaps_s[gaps_s > 0].min()
    others = max(MIN_ELECTRODES, int(np.ceil(MIN_ELECTRODE_SHARE * electrodes))) - 1
    first = np.flatnonzero(times_s[others:] <= times_s[:-others] + COINCIDENCE_S)
    starts_s = times_s[first]
    before = np.searchsorted(times_s, starts_s - SURROUNDINGS_S)
    last, after = (
        np.searchsorted(times_s, starts_s + reach_s, side="right")
        for reach_s in (COINCIDENCE_S, COINCIDENCE_S + SURROUNDINGS_S)
    )
    local_hz = np.maximum(first - before, after - last) / SURROUNDINGS_S
    rate_hz = np.maximum(local_hz, len(times_s) / np.ptp(times_s)) / electrodes
    # Equal rates give a wider spread of counts than unequal ones, so this errs towards chance.
    hit = np.minimum(rate_hz * width_s, 1)
    return starts_s[bdtrc(last - first - 2, electrodes - 1, hit) < CHANCE]
