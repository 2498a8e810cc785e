"""Finds a population that a reference lacks, where it lands at the edge of a group that it has.

Any one of its samples could be an extreme member of that group, but not dozens at the same spot.
"""

import numpy as np

from dashboard.core.sampling import evenly

MIN_CROWD, MIN_MEMBERS, MAX_ANCHORS = 8, 20, 1000
# In standard deviations of the usual group. With this width, one such cloud has one top.
KERNEL_SD, CLIMBS = 1.0, 12
# A crowd reaches this many of its interquartile ranges from its middle, toward the group.
REACH = 2
# The share of a group that may be mislabelled, and does not count toward its range.
STRAY_SHARE = 0.005
CHANCE = 1e-4


def beyond_the_edge(new: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Mark the new samples in a crowd whose middle lies outside the range of a group's members.

    Both are scores in standard deviations of the usual group.
    """
    marked = np.zeros(len(new), bool)
    if len(new) < MIN_CROWD or len(members) < MIN_MEMBERS:
        return marked
    centre = members.mean(axis=0)
    tops, left = _tops(new), np.ones(len(new), bool)
    while left.any():
        crowd = left & (np.linalg.norm(tops - tops[left.argmax()], axis=1) <= KERNEL_SD)
        if crowd.sum() >= MIN_CROWD:
            marked[crowd] = _outside(new[crowd] - centre, members - centre)
        left &= ~crowd
    return marked


def _tops(points: np.ndarray) -> np.ndarray:
    """Let each point climb the density of all, by mean shift."""
    from scipy.spatial.distance import cdist
    from scipy.special import softmax

    tops = anchors = evenly(points, MAX_ANCHORS)
    for _ in range(CLIMBS):
        tops = softmax(cdist(tops, anchors, "sqeuclidean") / (-2 * KERNEL_SD**2), axis=1) @ anchors
    return tops[cdist(points, anchors).argmin(axis=1)]


def _outside(crowd: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Mark a crowd if half of it lies further out than the members, and that is no chance."""
    from scipy.stats import hypergeom

    way = np.median(crowd, axis=0)
    own, along = crowd @ way, members @ way
    edge = np.quantile(along, 1 - STRAY_SHARE, method="higher")
    outside, strays = (own > edge).sum(), (along > edge).sum()
    chance = hypergeom.sf(outside - 1, len(own) + len(along), len(own), outside + strays)
    low, middle, high = np.quantile(own, [0.25, 0.5, 0.75])
    return (own > middle - REACH * (high - low)) & (middle > edge) & (chance < CHANCE)
