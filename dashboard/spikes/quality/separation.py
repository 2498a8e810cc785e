"""How well a unit stands apart from all other spikes in the space of the leading components."""

from functools import cache

import numpy as np

from dashboard.core import pca
from dashboard.core.dataset import Dataset
from dashboard.core.parallel import spans
from dashboard.core.scaling import centred, varying

# Distances grow with the number of dimensions, so it is the same for every electrode.
COMPONENTS = 8
MIN_SPIKES_PER_COMPONENT = 2
SINGULAR_BELOW = 1e-12  # smallest over largest variance
# The χ² tail is looked up at these squared distances; beyond the last it is under 1e-26.
TAIL_STEP, TAIL_STEPS = 0.01, 15_000
CHUNK_SPIKES = 8192


def leading_scores(dataset: Dataset, count: int = COMPONENTS) -> np.ndarray:
    """Return the scores of up to `count` components; none where the spikes do not vary."""
    if len(dataset) > 1:
        moments = dataset.matrix.moments()
        if len(columns := np.flatnonzero(varying(moments))):
            return pca.fit(dataset.matrix, centred(moments, columns), moments, count).scores
    return np.zeros((len(dataset), 0))


class ScoreSpace:
    """All spikes of an electrode as centred `points` (components, spikes), and what units share."""

    def __init__(self, dataset: Dataset, scores: np.ndarray | None) -> None:
        if scores is None or scores.shape[1] < COMPONENTS:
            scores = leading_scores(dataset)
        self.points = np.array(scores[:, :COMPONENTS].T, np.float64, order="C")
        self.points -= self.points.mean(axis=1, keepdims=True)
        self.scatter = self.points @ self.points.T


@cache
def _tail(dimensions: int) -> np.ndarray:
    from scipy.special import chdtrc

    return chdtrc(dimensions, TAIL_STEP * (np.arange(TAIL_STEPS) + 0.5))


def separation_metrics(space: ScoreSpace, rows: np.ndarray) -> dict[str, float]:
    dimensions, total = space.points.shape
    count, others = len(rows), total - len(rows)
    if not dimensions or count < MIN_SPIKES_PER_COMPONENT * dimensions or others < 2:
        return {}
    own = space.points.take(rows, axis=1)
    mean = own.mean(axis=1)
    own -= mean[:, None]
    scatter = own @ own.T
    variances, axes = np.linalg.eigh(scatter / (count - 1))
    if variances[0] <= SINGULAR_BELOW * space.scatter.max() / total:
        return {}
    distances = _squared_distances(space.points, mean, (axes / np.sqrt(variances)).T)
    distances[rows] = np.inf
    near = distances.compress(distances < TAIL_STEP * (TAIL_STEPS - 1))
    nth = np.partition(distances, count - 1)[count - 1] if count <= others else np.nan
    return {
        "isolation_distance": nth,
        "l_ratio": _tail(dimensions).take((near / TAIL_STEP).astype(np.intp)).sum() / count,
        "d_prime": _d_prime(space, mean, scatter, count),
    }


def _squared_distances(points: np.ndarray, mean: np.ndarray, whitening: np.ndarray) -> np.ndarray:
    distances, centre = np.empty(points.shape[1]), (whitening @ mean)[:, None]
    for chunk in spans(len(distances), CHUNK_SPIKES):
        white = whitening @ points[:, chunk]
        white -= centre
        np.einsum("ij,ij->j", white, white, out=distances[chunk])
    return distances


def _d_prime(space: ScoreSpace, mean: np.ndarray, scatter: np.ndarray, count: int) -> float:
    """Along Fisher's discriminant. The others' moments are what the unit leaves of the whole."""
    total = space.points.shape[1]
    others = total - count
    gap = mean * total / others
    within = space.scatter - np.outer(gap, gap) * count * others / total
    direction = np.linalg.solve(within, gap)
    variance = direction @ (scatter / count + (within - scatter) / others) @ direction / 2
    return float(direction @ gap / np.sqrt(variance)) if variance > 0 else 0.0
