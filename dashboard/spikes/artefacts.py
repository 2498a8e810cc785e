"""Spikes that the converter cut off, and events that are no spikes at all."""

from itertools import compress

import numpy as np

from dashboard.core.dataset import Dataset
from dashboard.core.matrix import BLOCK_CELLS, DenseMatrix
from dashboard.core.parallel import spans
from dashboard.core.sampling import evenly
from dashboard.spikes.dataset import rows_by_electrode, train_of
from dashboard.spikes.ranks import of_ordered

ARTEFACT = "artefact"  # the annotation
CLIPPED, SHARED = "clipped", "on many electrodes"

# Even an 8-bit converter's rail is twice this many steps from the middle of its range.
MIN_RAIL_STEPS = 60
# A smooth peak that is level for three samples falls by a few steps in the next, not by this many.
CORNER_STEPS = 20
LEVELS_COMPARED, PILE_UP_SDS = 5, 4
SPIKES_INSPECTED = 200

COINCIDENCE_S = 0.0005
# One neuron can reach a few neighbouring electrodes, but not this many. Single wires need one
# more, as some systems store a tetrode as four electrodes.
MIN_ELECTRODES, MIN_ELECTRODE_SHARE = 4, 0.2
CHANCE = 1e-4
# Rates are also taken from this long before and after an event, as a whole array can burst, and
# neurons can answer a stimulus within a millisecond of each other.
SURROUNDINGS_S = (0.01, COINCIDENCE_S)


def clipped(dataset: Dataset) -> np.ndarray:
    """Mark the spikes that reach a rail. Each channel of each electrode has its own two."""
    assert dataset.snippets and isinstance(dataset.matrix, DenseMatrix)
    cube = dataset.matrix.values.reshape(-1, dataset.snippets.channels, dataset.snippets.samples)
    marked = np.zeros(len(dataset), bool)
    for rows in rows_by_electrode(dataset).values():
        own = cube if len(rows) == len(cube) else cube.take(rows, axis=0)
        # NumPy finds the extremes of a whole block many times sooner than those of each row.
        blocks = spans(len(rows), BLOCK_CELLS // cube.shape[2])
        for stored in own.swapaxes(0, 1):
            reaches = np.array([_reaches(stored[block]) for block in blocks])
            middle, step = _middle_and_step(stored)
            for sign, tops in zip((-1.0, 1.0), reaches.T, strict=True):
                top = np.fmax.reduce(tops)
                # Snippets are padded with zeros, so those prove nothing.
                if top != 0 and step < np.inf and top - sign * middle >= MIN_RAIL_STEPS * step:
                    reaching = list(compress(blocks, tops == top))
                    marked[rows[_at_rail(stored, reaching, top, sign, step)]] = True
    return marked


def _middle_and_step(stored: np.ndarray) -> tuple[float, float]:
    """Return the median value, and the converter's step; that is infinite if nothing varies."""
    usual = np.sort(evenly(stored, SPIKES_INSPECTED).astype(float), axis=None)
    if not len(usual := usual[~np.isnan(usual)]):
        return 0.0, np.inf
    rises = usual[1:] > usual[:-1]
    steps = usual[1:][rises] - usual[:-1][rises]
    return float(of_ordered(usual, 0.5)[0]), steps.min(initial=np.inf)


def _reaches(values: np.ndarray) -> tuple[float, float]:
    """Return how far the values that are present reach downwards and upwards."""
    return -float(np.fmin.reduce(values, axis=None)), float(np.fmax.reduce(values, axis=None))


def _at_rail(
    stored: np.ndarray, reaching: list[slice], top: float, sign: float, step: float
) -> np.ndarray:
    """Return the rows of these blocks that reach `top`, if that is a rail and not merely a peak."""
    level, samples = stored.dtype.type(sign * top), stored.shape[1]
    found = [rows.start + np.flatnonzero(stored[rows] == level) // samples for rows in reaching]
    highest = np.unique(np.concatenate(found))
    if stored.dtype.kind == "i" and top >= np.iinfo(stored.dtype).max:
        return highest
    inspected = sign * stored[evenly(highest, SPIKES_INSPECTED)].astype(float)
    # A gap is neither level nor a cliff, and must not make copies differ.
    drops = np.nan_to_num((top - inspected) / step, nan=-1)
    drops = np.array(list({row.tobytes(): row for row in drops}.values()))
    if _has_corner(drops):
        return highest
    if len(drops) <= 1 + PILE_UP_SDS:  # too few for a pile, whatever the other spikes' heights
        return highest[:0]
    heights = sign * (np.fmax if sign > 0 else np.fmin).reduce(stored, axis=1)
    return highest if _piles_up(drops, heights[~np.isnan(heights)]) else highest[:0]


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
    trains = [_onsets(train_of(dataset, rows)) for rows in rows_by_electrode(dataset).values()]
    assert dataset.snippets
    fewest = MIN_ELECTRODES + (dataset.snippets.channels == 1)
    if len(trains) < fewest:
        return marked
    starts_s = _event_starts(np.sort(np.concatenate(trains)), len(trains), fewest)
    if not len(starts_s):
        return marked
    latest = np.searchsorted(starts_s, times_s, side="right") - 1
    return (latest >= 0) & (times_s <= starts_s[latest] + COINCIDENCE_S)


def shared_share(dataset: Dataset, rows: np.ndarray) -> float:
    """Return the share of these rows that were found to come on many electrodes at once."""
    column = dataset.annotations.get(ARTEFACT)
    return 0.0 if column is None else float(np.mean(column.array[rows] == SHARED))


def _onsets(train_s: np.ndarray) -> np.ndarray:
    """Drop spikes that closely follow another, so that no window holds an electrode twice."""
    return train_s[np.diff(train_s, prepend=-np.inf) > COINCIDENCE_S]


def _event_starts(times_s: np.ndarray, electrodes: int, fewest: int) -> np.ndarray:
    """Return those of these sorted times that open a window with too many electrodes in it."""
    from scipy.special import bdtrc

    gaps_s = np.diff(times_s)
    if not gaps_s.any():
        return times_s[:0]
    # On a coarse clock, spikes of one tick can really be a whole tick apart.
    width_s = COINCIDENCE_S + gaps_s[gaps_s > 0].min()
    others = max(fewest, int(np.ceil(MIN_ELECTRODE_SHARE * electrodes))) - 1
    first = np.flatnonzero(times_s[others:] <= times_s[:-others] + COINCIDENCE_S)
    starts_s = times_s[first]
    last = np.searchsorted(times_s, starts_s + COINCIDENCE_S, side="right")
    reach_s = np.array(SURROUNDINGS_S)[:, None]
    before = np.searchsorted(times_s, starts_s - reach_s)
    after = np.searchsorted(times_s, starts_s + COINCIDENCE_S + reach_s, side="right")
    local_hz = (np.maximum(first - before, after - last) / reach_s).max(axis=0)
    rate_hz = np.maximum(local_hz, len(times_s) / np.ptp(times_s)) / electrodes
    # Equal rates give a wider spread of counts than unequal ones, so this errs towards chance.
    hit = np.minimum(rate_hz * width_s, 1)
    return starts_s[bdtrc(last - first - 2, electrodes - 1, hit) < CHANCE]
