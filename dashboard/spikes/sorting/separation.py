"""Finds the cut that best parts a set of aligned, whitened spikes in two."""

from dataclasses import dataclass

import numpy as np

from dashboard.spikes.sorting.cut_kernels import MIN_SPIKES, PROMISING, first_cuts, refined
from dashboard.spikes.sorting.kernels import scatter

# Few spikes in many dimensions can always be parted, so each component must be earned.
MAX_COMPONENTS, SPIKES_PER_COMPONENT = 6, 20
# In log-likelihood. One cloud of 16 to 1,000 spikes, normal or heavy-tailed, reaches it in at most
# about 1% of trials.
SIGNIFICANT = 15.0
MIN_SEPARATION_SD = 1.8
SEARCHED_COMPONENTS, STARTS = 4, 2
# A spike pulls on the axes no harder than one at this multiple of the median squared distance.
PULL_CAP = 3.0


@dataclass(frozen=True)
class Cut:
    upper: np.ndarray  # a mask of one side
    evidence: float  # log-likelihood of two bumps over one
    separation_sd: float
    valley_z: float  # how sure it is that the density dips between them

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
    scores, weights = _principal_scores(features, np.empty(0, bool))
    starts = zip(scores, *first_cuts(scores[:SEARCHED_COMPONENTS]).tolist(), strict=False)
    for along, border, evidence in sorted(starts, key=lambda start: -start[2])[:STARTS]:
        if evidence > PROMISING:
            cut = Cut(*refined(scores, weights, along > border, 0))
            if cut.is_significant:
                return cut.upper
    return None


def cut_between(features: np.ndarray, first: np.ndarray, trends: np.ndarray) -> Cut:
    """Return the best cut near the one that parts `first` from the rest.

    What `trends` (covariates, spikes) explain within each side is taken off. That closes the gap
    between the ends of one drifting neuron, but not between two neurons that take turns.
    """
    scores, weights = _principal_scores(features, first)
    return Cut(*refined(np.vstack([scores, trends], dtype=np.float32), weights, first, len(trends)))


def _principal_scores(features: np.ndarray, side: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return scores (components, spikes) and weights. The way to `side` is kept, however rare."""
    centred, weights, products = scatter(features, PULL_CAP, side)
    kept = min(MAX_COMPONENTS, 1 + len(features) // SPIKES_PER_COMPONENT)
    return np.linalg.eigh(products)[1].T[::-1][:kept].copy() @ centred.T, weights
