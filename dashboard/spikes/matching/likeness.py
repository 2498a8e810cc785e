"""Weighs how alike two units are, given that two neurons sometimes look like one.

One bell curve for each case is far too sure: neurons fall into a few types, so look-alikes are
much commoner than a wide curve allows, and a sort can change a unit more than a day does. Both
cases are therefore mixtures over one ladder of spreads, which narrows from that of two neighbours
to that of one neuron.
"""

from dataclasses import dataclass

import numpy as np

from dashboard.spikes.matching.spreads import PRIOR_PAIRS, log_density, relative_axes
from dashboard.spikes.matching.traits import Differences

# How far each rung lies towards one neuron's spread, on a logarithmic scale.
RUNGS = np.linspace(0, 1, 4)
# One more rung, with light tails, is for very steady neurons. Their spread is mostly noise already,
# so it has only these shares of that spread and of each pair's own noise.
STEADY_SPREAD, STEADY_NOISE, STEADY_FREEDOM = 0.75, 0.2, 100
# A sort merges the neighbours that are most alike, so these shares of pairs are never seen.
UNSEEN_LOOK_ALIKES = np.array([0, 0, 0.01, 0.001, 0.0003])
# How common look-alikes are differs so much between preparations that its prior counts for little.
LOOK_ALIKE_PRIOR_PAIRS = 3
SHARE_ROUNDS = 10


@dataclass(frozen=True)
class Shares:
    """The share of pairs on each rung."""

    same: np.ndarray
    different: np.ndarray

    def log_ratios(self, likelihoods: np.ndarray) -> np.ndarray:
        """Return the log likelihood of one neuron over that of two."""
        return np.log(likelihoods @ self.same) - np.log(likelihoods @ self.different)

    def refitted(
        self, likelihoods: np.ndarray, same: np.ndarray, different: np.ndarray
    ) -> "Shares":
        """Each pair counts as so many pairs of either kind."""
        prior, count = PRIOR_SHARES, different.sum()
        unseen = UNSEEN_LOOK_ALIKES * count**2 / (count + PRIOR_PAIRS)
        return Shares(
            _refitted(self.same, likelihoods, same, PRIOR_PAIRS * prior.same),
            _refitted(
                self.different,
                likelihoods,
                different,
                LOOK_ALIKE_PRIOR_PAIRS * prior.different + unseen,
            ),
        )


PRIOR_SHARES = Shares(
    np.array([0, 0.003, 0.027, 0.92, 0.05]), np.array([0.94, 0.05, 0.009, 0.0007, 0.0003])
)


def likelihoods(
    differences: Differences, drift: np.ndarray, neighbours: np.ndarray, growth: np.ndarray
) -> np.ndarray:
    """Return (pairs, rungs), relative to each pair's likeliest; all 1 where the trait is unknown.

    One neuron's spread is `drift` times the pair's `growth`.
    """
    known = differences.known
    values, noise = differences.values[known, None], differences.noise[known]
    ratios, axes = relative_axes(neighbours, drift)
    narrowest = growth[known, None, None]
    # A large difference must never speak for one neuron.
    widest = np.maximum(ratios, narrowest)
    spreads = [axes * (widest ** (1 - rung) * narrowest**rung) @ axes.T for rung in RUNGS]
    steady = log_density(values, STEADY_NOISE * noise, STEADY_SPREAD * spreads[-1], STEADY_FREEDOM)
    found = np.zeros((len(known), len(RUNGS) + 1))
    found[known] = np.hstack([*(log_density(values, noise, one) for one in spreads), steady])
    return np.exp(found - found.max(axis=1, keepdims=True))


def _refitted(
    shares: np.ndarray, likelihoods: np.ndarray, weights: np.ndarray, imagined: np.ndarray
) -> np.ndarray:
    """Expectation-maximisation, with `imagined` more pairs on each rung."""
    for _ in range(SHARE_ROUNDS):
        counts = imagined + shares * ((weights / (likelihoods @ shares)) @ likelihoods)
        shares = counts / counts.sum()
    return shares
