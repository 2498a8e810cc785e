"""Finds the cut that best parts a set of aligned, whitened spikes in two."""

from dataclasses import dataclass

import numpy as np

from dashboard.spikes.sorting.kernels import two_bumps
from dashboard.spikes.sorting.model import middle_of, squares

MIN_SPIKES = 8
# Few spikes in many dimensions can always be parted, so each component must be earned.
MAX_COMPONENTS, SPIKES_PER_COMPONENT = 6, 20
# In log-likelihood. One cloud of 16 to 1,000 spikes, normal or heavy-tailed, reaches the first
# in at most about 1% of trials. A cut below the second is not worth refining.
SIGNIFICANT, PROMISING = 15.0, 2.0
MIN_SEPARATION_SD = 1.8
SEARCHED_COMPONENTS, STARTS, REFINEMENTS = 4, 2, 8
# A spike pulls on the axes no harder than one at this multiple of the median squared distance.
PULL_CAP = 3


@dataclass(frozen=True)
class Cut:
    upper: np.ndarray  # a mask of one side
    evidence: float = 0.0  # log-likelihood of two bumps over one
    separation_sd: float = 0.0
    valley_z: float = 0.0  # how sure it is that the density dips between them

    @property
    def has_two_sides(self) -> bool:
        return bool(MIN_SPIKES <= np.count_nonzero(self.upper) <= len(self.upper) - MIN_SPIKES)

    @property
    def is_significant(self) -> bool:
        apart = self.evidence > SIGNIFICANT and self.separation_sd > MIN_SEPARATION_SD
        return apart and self.has_two_sides


def divide(features: np.ndarray) -> np.ndarray | None:
    """Return a mask of one side, if two clouds describe these spikes better than one."""
    if len(features) < 2 * MIN_SPIKES:
        return None
    scores, weights = _principal_scores(features)
    starts = sorted(map(_cut, scores[:SEARCHED_COMPONENTS]), key=lambda cut: -cut.evidence)
    for start in starts[:STARTS]:
        if start.evidence > PROMISING and (cut := _refined(scores, weights, start)).is_significant:
            return cut.upper
    return None


def cut_between(features: np.ndarray, first: np.ndarray, trends: np.ndarray) -> Cut:
    """Return the best cut near the one that parts `first` from the rest.

    What `trends` (covariates, spikes) explain within each side is taken off. That closes the gap
    between the ends of one drifting neuron, but not between two neurons that take turns.
    """
    scores, weights = _principal_scores(features, first)
    return _refined(np.vstack([scores, trends], dtype=np.float32), weights, Cut(first), len(trends))


def _principal_scores(
    features: np.ndarray, side: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return scores (components, spikes) and weights. The way to `side` is kept, however rare."""
    count = len(features)
    centred = features - np.full(count, 1 / count, np.float32) @ features
    distance = squares(centred) + 1e-6
    weights = np.minimum(1, PULL_CAP * middle_of(distance) / distance)
    scatter = centred.T @ (centred * weights[:, None])
    if side is not None:
        way = centred[side].mean(axis=0) - centred[~side].mean(axis=0)
        scatter += count * np.outer(way, way)
    kept = min(MAX_COMPONENTS, 1 + count // SPIKES_PER_COMPONENT)
    return np.linalg.eigh(scatter)[1].T[::-1][:kept].copy() @ centred.T, weights


def _refined(values: np.ndarray, weights: np.ndarray, cut: Cut, trends: int = 0) -> Cut:
    """Alternate between Fisher's discriminant and a new cut. The last rows are the trends."""
    total = weights.sum()
    values = values - (values @ weights / total)[:, None]
    weighted = values * weights
    # The ridge keeps constant rows harmless.
    scatter = weighted @ values.T + np.eye(len(values)) / 2
    scatter[np.diag_indices(len(values))] *= 1 + 1e-4
    for _ in range(REFINEMENTS):
        if not cut.has_two_sides:
            break
        upper = cut.upper.astype(np.float32)
        gap, mass = (weighted @ upper).astype(np.float64), float(weights @ upper)
        within = scatter
        if trends:
            within = scatter - np.outer(gap, gap) * (1 / mass + 1 / max(total - mass, 1e-9))
            gap -= within[:, -trends:] @ np.linalg.solve(within[-trends:, -trends:], gap[-trends:])
        direction = np.linalg.solve(within, gap)
        direction /= np.sqrt(direction @ direction) + 1e-30
        before, cut = cut.upper, _cut(direction.astype(np.float32) @ values)
        if cut.evidence < PROMISING or np.count_nonzero(cut.upper != before) <= len(before) // 200:
            break
    return cut


def _cut(values: np.ndarray) -> Cut:
    border, *measures = two_bumps(values)
    return Cut(values > border, *measures)
