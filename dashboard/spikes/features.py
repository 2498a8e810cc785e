"""The peak, trough, energy and width of waveforms on each wire, by which spikes are cut by hand.

Peak and trough are the highest and lowest sample. Energy is the root mean square, as in MClust.
Width is the time from trough to peak, or from peak to trough if the spike points up.
"""

from typing import NamedTuple

import numpy as np

from dashboard.core.dataset import Snippets
from dashboard.core.matrix import NEAR_CELLS, Matrix
from dashboard.core.parallel import spans, thread_map
from dashboard.core.sampling import evenly

LEVEL_SPIKES = 2500
# A first lobe below this share of the second is only the run-up to the spike.
RUN_UP = 0.5


class Measures(NamedTuple):
    """Each is (spikes, channels). NaN stands for a wire without samples, or a flat one's width."""

    peak: np.ndarray
    trough: np.ndarray
    energy: np.ndarray
    width: np.ndarray  # in ms, or in samples without a rate


def measure(
    cube: np.ndarray, sampling_rate_hz: float | None = None, level: np.ndarray | None = None
) -> Measures:
    """Measure (spikes, channels, samples) from each channel's `level`, without missing samples."""
    level = resting_level(cube) if level is None else level
    waves = np.subtract(cube, level[:, None], dtype=float).reshape(-1, cube.shape[2])
    squares, counts = np.einsum("ij,ij->i", waves, waves), np.full(len(waves), waves.shape[1])
    if len(gappy := np.flatnonzero(~np.isfinite(squares))):
        present = np.isfinite(waves[gappy])
        waves[gappy] = np.where(present, waves[gappy], np.nan)
        squares[gappy], counts[gappy] = np.nansum(waves[gappy] ** 2, axis=1), present.sum(axis=1)
    highest, lowest = waves.argmax(axis=1), waves.argmin(axis=1)
    highest[gappy], lowest[gappy] = _highest(waves[gappy]), _highest(-waves[gappy])
    peak, trough = _at(waves, highest), _at(waves, lowest)
    energy = np.sqrt(squares / np.where(counts, counts, np.nan))
    step = 1000 / sampling_rate_hz if sampling_rate_hz else 1
    width = np.where(peak > trough, step * _width(waves, highest, lowest), np.nan)
    return Measures(*(one.reshape(cube.shape[:2]) for one in (peak, trough, energy, width)))


def resting_level(cube: np.ndarray) -> np.ndarray:
    """Return each channel's zero. A signal that is never negative was stored with an offset."""
    levels = np.zeros(cube.shape[1])
    for channel, waves in enumerate(cube.transpose(1, 0, 2)):
        present = np.isfinite(waves)
        if present.any() and waves[present].min() >= 0:
            levels[channel] = np.nanmedian(_at(waves, present.argmax(axis=1)))
    return levels


def measure_wire(matrix: Matrix, snippets: Snippets, wire: int) -> np.ndarray:
    """Return float32 (measures, spikes) of one wire, counted from 0."""
    n_spikes, own = matrix.shape[0], slice(wire * snippets.samples, (wire + 1) * snippets.samples)
    level = resting_level(matrix.block(evenly(np.arange(n_spikes), LEVEL_SPIKES), own)[:, None])
    found = np.empty((len(Measures._fields), n_spikes), np.float32)

    def fill(rows: slice) -> None:
        cube = matrix.block(rows, own)[:, None]
        found[:, rows] = np.hstack(measure(cube, snippets.sampling_rate_hz, level)).T

    list(thread_map(fill, spans(n_spikes, NEAR_CELLS // snippets.samples)))
    return found


def _width(waves: np.ndarray, highest: np.ndarray, lowest: np.ndarray) -> np.ndarray:
    """Return the samples from a spike's main lobe to the opposite one after it."""
    start, end = np.minimum(highest, lowest), np.maximum(highest, lowest)
    first, second = _at(waves, start), _at(waves, end)
    late = np.flatnonzero(np.abs(first) < RUN_UP * np.abs(second))
    after = np.arange(waves.shape[1]) > end[late, None]
    rebound = _highest(np.where(after, -np.sign(second[late, None]) * waves[late], np.nan))
    # A snippet that ends with its main lobe has only the run-up to measure from.
    late, rebound = late[rebound > 0], rebound[rebound > 0]
    start[late], end[late] = end[late], rebound
    return _between_samples(waves, end) - _between_samples(waves, start)


def _between_samples(waves: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Return where the parabola through each extreme and its two neighbours turns."""
    last = waves.shape[1] - 1
    before, at, after = (_at(waves, (places + step).clip(0, last)) for step in (-1, 0, 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        shift = (after - before) / (2 * (2 * at - before - after))
    return places + np.where((np.abs(shift) <= 0.5) & (places > 0) & (places < last), shift, 0)


def _highest(waves: np.ndarray) -> np.ndarray:
    """Return where each row is highest; 0 if it has no samples."""
    return np.fmax(waves, -np.inf).argmax(axis=1)


def _at(waves: np.ndarray, places: np.ndarray) -> np.ndarray:
    return waves.take(np.arange(len(waves)) * waves.shape[1] + places)
