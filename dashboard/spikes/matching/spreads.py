"""How far apart units lie if they are one neuron, and if they are two.

Either way a trait's differences follow a Student's t distribution about zero. A spread is its
scale matrix, which starts at the trait's prior and moves as far as the data justify.
"""

from dataclasses import dataclass
from math import lgamma

import numpy as np
import pandas as pd

from dashboard.spikes.matching.traits import Differences, Trait

# Heavy tails, so that one trait that jumps does not outweigh all the others.
DEGREES_OF_FREEDOM = 8
# A prior counts as much as this many independent pairs.
PRIOR_PAIRS = 10
# The variance between neighbours on one electrode, as a share of that between strangers.
PRIOR_NEIGHBOUR_SHARE = 0.5
MAX_NULL_PAIRS = 10_000
NULL_ROUNDS = 10
# So many pairs show as well as a prior how large a spread is, though not yet its form.
SIZE_PAIRS = 3
MIN_PRIOR_SHARE = 0.01


@dataclass(frozen=True)
class KnownDifferent:
    """Pairs of units, as rows of their table, that cannot be one neuron."""

    a: np.ndarray
    b: np.ndarray
    independent: float  # how many pairs they are worth, as each unit is in several


@dataclass(frozen=True)
class NullSpreads:
    """The spreads of two different neurons."""

    strangers: np.ndarray
    neighbours: np.ndarray  # the strangers', narrowed wherever one electrode's units are more alike


def known_different(table: pd.DataFrame) -> tuple[KnownDifferent, KnownDifferent]:
    """Return strangers, which are on different electrodes, and neighbours of one day."""
    rng = np.random.default_rng(0)
    electrode = table["electrode"].to_numpy()
    a, b = rng.integers(len(table), size=(2, MAX_NULL_PAIRS))
    apart = electrode[a] != electrode[b]
    rows = table.reset_index()
    close = rows.merge(rows, on=["day", "electrode"]).query("index_x < index_y")
    close = close.sample(min(len(close), MAX_NULL_PAIRS), random_state=rng)
    # Later days mostly repeat the same neurons, so only one day's worth counts.
    counts = table.groupby(["electrode", "day"]).size().groupby("electrode").mean()
    strangers = KnownDifferent(a[apart], b[apart], counts.sum() - counts.max())
    first, second = close[["index_x", "index_y"]].to_numpy().T
    return strangers, KnownDifferent(first, second, (counts - 1).sum())


def null_spreads(
    trait: Trait, strangers: KnownDifferent, neighbours: KnownDifferent
) -> NullSpreads:
    typical = np.broadcast_to(trait.prior.strangers, trait.values.shape[-1])
    correlations = np.maximum(np.eye(len(typical)), trait.prior.correlation)
    wide = _fitted(trait, strangers, correlations * np.outer(typical, typical))
    narrow = _fitted(trait, neighbours, PRIOR_NEIGHBOUR_SHARE * wide)
    # A sort only separates neighbours that differ, which can make them seem further apart.
    ratios, axes = relative_axes(narrow, wide)
    return NullSpreads(wide, axes * ratios.clip(max=1) @ axes.T)


def refitted(
    spread: np.ndarray, differences: Differences, weights: np.ndarray, prior: np.ndarray
) -> np.ndarray:
    """Take one step of expectation-maximisation, in which each pair counts as its weight."""
    known = differences.known
    values, weights = differences.values[known], weights[known]
    distances = _distances(values[:, None], _scales(spread, differences.noise[known]))[:, 0]
    trust = (DEGREES_OF_FREEDOM + len(spread)) / (DEGREES_OF_FREEDOM + distances)
    scatter = (values.T * weights * trust) @ values
    count = weights.sum()
    # Variances add, so a prior that is too wide would swamp even hundreds of close pairs.
    size = np.clip(len(prior) / np.trace(np.linalg.solve(spread, prior)), MIN_PRIOR_SHARE, 1)
    prior = prior * size ** (count / (count + SIZE_PAIRS))
    return (scatter + PRIOR_PAIRS * prior) / (count + PRIOR_PAIRS)


def log_density(
    values: np.ndarray, noise: np.ndarray, spread: np.ndarray, freedom: int = DEGREES_OF_FREEDOM
) -> np.ndarray:
    """Of (rows, differences, measures) with noise (rows, measures). Rows may have own spreads."""
    scales = _scales(spread, noise)
    distances, log_volume = _distances(values, scales), np.linalg.slogdet(scales)[1]
    measures = values.shape[-1]
    power = (freedom + measures) / 2
    height = lgamma(power) - lgamma(freedom / 2) - measures / 2 * np.log(freedom * np.pi)
    return height - power * np.log1p(distances / freedom) - log_volume[:, None] / 2


def relative_axes(spread: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return ratios and axes: `spread` is axes × ratios @ axes.T, and `other` is axes @ axes.T."""
    root = np.linalg.cholesky(other)
    ratios, directions = np.linalg.eigh(np.linalg.solve(root, np.linalg.solve(root, spread).T))
    return ratios, root @ directions


def _fitted(trait: Trait, pairs: KnownDifferent, prior: np.ndarray) -> np.ndarray:
    differences = trait.differences(pairs.a, pairs.b)
    spread = prior
    weights = np.full(len(pairs.a), pairs.independent / max(len(pairs.a), 1))
    for _ in range(NULL_ROUNDS):
        spread = refitted(spread, differences, weights, prior)
    return spread


def _scales(spread: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Return the spread with each pair's own noise."""
    return spread + noise[:, :, None] * np.eye(noise.shape[1])


def _distances(values: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Return squared Mahalanobis distances."""
    if values.shape[1] > 1:
        return np.einsum("ijk,ijk->ij", values @ np.linalg.inv(scales), values)
    return np.einsum("ijk,ikj->ij", values, np.linalg.solve(scales, values.swapaxes(1, 2)))
