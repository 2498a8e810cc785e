"""Finds a gain that all neurons of an electrode follow over time, as when the electrode moves.

Within one shape, each neuron is a bump among the spikes' sizes. The gain at any moment is the
shift that lays its spikes onto the bumps of a reference stretch.
"""

from dataclasses import dataclass

import numpy as np

from dashboard.spikes.sorting import kernels
from dashboard.spikes.sorting.crossings import Crossings
from dashboard.spikes.sorting.electrodes import TrainingSample
from dashboard.spikes.sorting.model import SAME_SHAPE, SpikeCluster, SpikeModel

# Sizes and gains are natural logarithms, so 0.1 is about 10%.
STEP, MAX_STEPS, SMALLEST_CHANGE = 0.025, 32, 0.15
MIN_SPIKES, SCREENED_STRETCHES = 200, 12
REFERENCES, REFERENCE_SHARE, MIN_REFERENCE_SPIKES = 3, 0.04, 60
# How far one neuron may stray from the common gain, and how sharply sizes are seen at the end.
LEEWAY, SHARPNESS = 0.09, 0.04
# In log-likelihood. A spike that meets no bump costs about 4.
FLOOR, STEP_COST, JUMP_COST = 5e-4, 3.0, 40.0
# A gain must explain nearly all spikes of a stretch. If it explains only some, another neuron has
# taken over from one of them, and the stretch says nothing.
STRETCH_SPIKES, MAX_LOSS = 80, 1.2
# An electrode seldom jumps. Neurons of one shape that take many turns would look alike.
MAX_JUMPS = 6
# In log-likelihood for each spike: what a gain must win over all, and may cost any shape.
MIN_GAIN, MAX_HARM = 0.1, 0.15


@dataclass(frozen=True)
class _Sizes:
    """Spikes in order of time."""

    steps: np.ndarray  # each one's size, with room for any shift
    clusters: np.ndarray
    alike: np.ndarray  # (clusters, clusters): of one shape?

    def by_shape(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean of these values and their number, for each cluster's shape."""
        totals, counts = (
            self.alike @ np.bincount(self.clusters, weights, len(self.alike))
            for weights in (values, None)
        )
        return totals / np.maximum(counts, 1), counts

    def log_densities(self, among: slice, shifts: np.ndarray | int, blur: float) -> np.ndarray:
        """Return how common each size is in each cluster's shape, as (clusters, steps)."""
        from scipy.ndimage import gaussian_filter1d

        counts = np.zeros((len(self.alike), self.steps.max() + 2 * MAX_STEPS))
        np.add.at(counts, (self.clusters[among], (self.steps - shifts)[among]), 1)
        shares = gaussian_filter1d(self.alike @ counts / counts.sum(), blur / STEP, axis=1)
        return np.log(shares + FLOOR).astype(np.float32)


def common_gain(
    model: SpikeModel, sample: TrainingSample, crossings: Crossings, clusters: list[SpikeCluster]
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return times and the gains at them, or None where these clusters share no change."""
    clusters = [cluster for cluster in clusters if not crossings.are_noise(cluster.rows)]
    if not (clusters and sample.has_times):
        return None
    rows, index = sample.in_order([cluster.rows for cluster in clusters])
    if len(rows) < MIN_SPIKES:
        return None
    steps = np.rint(model.log_sizes(sample.waveforms[rows]) / STEP).astype(int)
    alike = (model.likeness(clusters) > SAME_SHAPE).astype(float)
    sizes = _Sizes(steps - steps.min() + MAX_STEPS, index, alike)
    if not _change_over_time(sizes):
        return None
    length = max(MIN_REFERENCE_SPIKES, int(REFERENCE_SHARE * len(rows)))
    starts = (np.arange(REFERENCES) + 0.5) / REFERENCES * (len(rows) - length)
    paths = [_path(sizes, slice(int(start), int(start) + length)) for start in starts]
    path = max(paths, key=lambda path: _tightness(sizes, path).mean())
    if not _helps(sizes, path, np.array([crossings.are_clear(c.rows) for c in clusters])):
        return None
    return sample.times_s[sample.rank[rows]], np.exp(STEP * (path - path.mean()))


def _change_over_time(sizes: _Sizes) -> bool:
    """A quick look, which spares steady electrodes the rest."""
    excess = sizes.steps - sizes.by_shape(sizes.steps)[0][sizes.clusters]
    means = [stretch.mean() for stretch in np.array_split(excess, SCREENED_STRETCHES)]
    return bool(STEP * np.ptp(means) > SMALLEST_CHANGE)


def _path(sizes: _Sizes, reference: slice) -> np.ndarray:
    """Return each spike's shift from the reference, in steps."""
    from scipy.ndimage import uniform_filter1d

    table, shifts = sizes.log_densities(reference, 0, LEEWAY), np.arange(-MAX_STEPS, MAX_STEPS + 1)
    scores = table[sizes.clusters[:, None], sizes.steps[:, None] - shifts]
    best = uniform_filter1d(scores, STRETCH_SPIKES, axis=0).max(axis=1)
    scores[best < scores[reference, MAX_STEPS].mean() - MAX_LOSS] = 0
    return shifts[kernels.best_path(scores, STEP_COST, JUMP_COST)]


def _tightness(sizes: _Sizes, shifts: np.ndarray | int) -> np.ndarray:
    """Return the log density of each spike among all, once they are shifted."""
    return sizes.log_densities(slice(None), shifts, SHARPNESS)[sizes.clusters, sizes.steps - shifts]


def _helps(sizes: _Sizes, path: np.ndarray, is_clear: np.ndarray) -> bool:
    """What the threshold shapes follows no gain, so only clear clusters can speak against one."""
    jumps = np.count_nonzero(STEP * np.abs(np.diff(path)) > SMALLEST_CHANGE)
    if STEP * np.ptp(path) < SMALLEST_CHANGE or jumps > MAX_JUMPS:
        return False
    won = _tightness(sizes, path) - _tightness(sizes, 0)
    means, counts = sizes.by_shape(won)
    harmed = is_clear & (means < -MAX_HARM) & (counts >= MIN_REFERENCE_SPIKES)
    return bool(won.mean() > MIN_GAIN and not harmed.any())
