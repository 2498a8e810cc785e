"""How densely units lie under the null, in which a pair is two neurons.

Likeness says more of two unusual units than of two that resemble half of the array.
"""

import numpy as np
import pandas as pd

from dashboard.core.parallel import spans
from dashboard.core.sampling import evenly
from dashboard.spikes.matching.assignment import Candidates
from dashboard.spikes.matching.spreads import KnownDifferent, NullSpreads, log_density, log_ratios
from dashboard.spikes.matching.traits import Trait

MAX_STRANGERS = 500
# The smooth null counts as much as this many strangers, and is all there is on one electrode.
SMOOTH_STRANGERS = 30
UNITS_AT_ONCE = 64


class TraitModel:
    """What has been learnt about one trait."""

    def __init__(
        self,
        trait: Trait,
        null: NullSpreads,
        drift: np.ndarray,
        table: pd.DataFrame,
        strangers: KnownDifferent,
    ) -> None:
        self.trait = trait
        self.null = null
        self.drift = drift  # one neuron's spread from a day to the next
        self.crowding, self.trust = _crowding(trait, drift, table)
        self.offset = 0.0
        differences = trait.differences(strangers.a, strangers.b)
        if differences.known.any():
            ratios = log_ratios(differences, drift, NullSpreads(null.strangers, null.strangers))
            ratios += self.density_correction(strangers.a, strangers.b)
            # A true likelihood ratio averages 1 over the null, whatever shape the spreads have.
            average, trust = np.exp(ratios[differences.known]).mean(), self.trust.max()
            self.offset = -np.log(trust * average + 1 - trust)

    def log_ratios(self, pairs: Candidates, days_apart: int = 1) -> np.ndarray:
        differences = self.trait.differences(pairs.a, pairs.b)
        # Daily changes add up as in a random walk.
        alike = log_ratios(differences, days_apart * self.drift, self.null)
        return alike + self.density_correction(pairs.a, pairs.b)

    def density_correction(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Return what to add to log ratios, to have the actual strangers for a null."""
        differences = self.trait.differences(a, b)
        null = self.null
        known = differences.known
        a, b = a[known], b[known]
        way = self.trait.way_up(a, b)
        trust = self.trust[a]
        actual = np.sqrt(self.crowding[way, a] * self.crowding[way, b])
        values, noise = differences.values[known, None], differences.noise[known]
        # Units far apart cannot both be typical. This takes that out, and leaves their midpoint's.
        ends = log_density(np.hstack([values, np.zeros_like(values)]), noise, null.strangers)
        smooth = np.exp(ends.mean(axis=1))
        # It may be the electrode that is unusual. With normal spreads, this much is the neuron.
        own = np.trace(np.linalg.solve(null.strangers, null.neighbours)) / len(null.strangers)
        ratios = np.zeros(len(known))
        crowded = np.log(trust * actual / smooth + 1 - trust)
        ratios[known] = trust * self.offset - own / (2 - own) * crowded
        return ratios


def _crowding(
    trait: Trait, drift: np.ndarray, table: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """Return how readily each unit would pass as a stranger's next day, each way up: (2, units).

    Also return the trust in that, for each unit, from 0 to 1.
    """
    electrode = table["electrode"].to_numpy()
    known = np.flatnonzero(np.isfinite(trait.values + trait.noise).all(axis=(0, 2)))
    others = evenly(known, MAX_STRANGERS)
    density, count = np.zeros((2, len(table))), np.zeros(len(table))
    for part in spans(len(known), UNITS_AT_ONCE):
        rows = known[part]
        elsewhere = electrode[rows, None] != electrode[others]
        count[rows] = elsewhere.sum(axis=1)
        for way, (values, noise) in enumerate(zip(trait.values, trait.noise, strict=True)):
            each = log_density(values[rows, None] - values[others], 2 * noise[rows], drift)
            density[way, rows] = np.exp(each).sum(axis=1, where=elsewhere)
    # Later days mostly repeat the same neurons.
    one_day = count * len(known) / max(len(others), 1) / table["day"].nunique()
    return density / np.maximum(count, 1), one_day / (one_day + SMOOTH_STRANGERS)
