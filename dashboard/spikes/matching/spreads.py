"""How far apart units lie if they are one neuron, and if they are two.

Either way a trait's differences follow a Student's t distribution about zero. A spread is its
scale matrix, which starts at the trait's prior and moves as far as the data justify.
"""

from dataclasses import dataclass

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
NULL_ROUNDS = 5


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
    return NullSpreads(wide, _clipped(narrow, wide, at_most=1))


def refitted(
    spread: np.ndarray, differences: Differences, weights: np.ndarray, prior: np.ndarray
) -> np.ndarray:
    """Take one step of expectation-maximisation, in which each pair counts as its weight."""
    known = differences.known
    values, weights = differences.values[known], weights[known]
    distances = _distances(values[:, None], differences.noise[known], spread)[0][:, 0]
    trust = (DEGREES_OF_FREEDOM + len(spread)) / (DEGREES_OF_FREEDOM + distances)
    scatter = (values.T * weights * trust) @ values
    return (scatter + PRIOR_PAIRS * prior) / (weights.sum() + PRIOR_PAIRS)


def log_ratios(differences: Differences, drift: np.ndarray, null: NullSpreads) -> np.ndarray:
    """Return the log likelihood of one neuron over that of two; 0 where the trait is unknown."""
    known = differences.known
    values, noise = differences.values[known, None], differences.noise[known]
    # A large difference must never speak for one neuron.
    apart = _clipped(null.neighbours, drift, at_least=1)
    ratios = np.zeros(len(known))
    ratios[known] = (log_density(values, noise, drift) - log_density(values, noise, apart))[:, 0]
    return ratios


def log_density(values: np.ndarray, noise: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Of (rows, differences, measures) with noise (rows, measures), up to a constant."""
    distances, log_volume = _distances(values, noise, spread)
    tail = (DEGREES_OF_FREEDOM + len(spread)) * np.log1p(distances / DEGREES_OF_FREEDOM)
    return -(tail + log_volume[:, None]) / 2


def _fitted(trait: Trait, pairs: KnownDifferent, prior: np.ndarray) -> np.ndarray:
    differences = trait.differences(pairs.a, pairs.b)
    spread = prior
    weights = np.full(len(pairs.a), pairs.independent / max(len(pairs.a), 1))
    for _ in range(NULL_ROUNDS):
        spread = refitted(spread, differences, weights, prior)
    return spread


def _distances(
    values: np.ndarray, noise: np.ndarray, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return squared Mahalanobis distances and log determinants, with each pair's own noise."""
    scales = spread + noise[:, :, None] * np.eye(len(spread))
    return (values @ np.linalg.inv(scales) * values).sum(axis=2), np.linalg.slogdet(scales)[1]


def _clipped(
    spread: np.ndarray, other: np.ndarray, at_least: float = 0, at_most: float = np.inf
) -> np.ndarray:
    """Keep the variance in every direction within these multiples of the other spread's."""
    root = np.linalg.cholesky(other)
    ratios, directions = np.linalg.eigh(np.linalg.solve(root, np.linalg.solve(root, spread).T))
    axes = root @ directions
    return axes * ratios.clip(at_least, at_most) @ axes.T
