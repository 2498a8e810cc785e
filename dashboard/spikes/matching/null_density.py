"""How densely units lie under the null, in which a pair is two neurons.

Likeness says more of two unusual units than of two that resemble half of the array.
"""

import numpy as np
import pandas as pd

from dashboard.core.parallel import spans
from dashboard.core.sampling import evenly
from dashboard.spikes.matching.spreads import NullSpreads, log_density, relative_axes
from dashboard.spikes.matching.traits import Trait

MAX_STRANGERS = 500
# The smooth null counts as much as this many strangers, and is all there is on one electrode.
SMOOTH_STRANGERS = 30
UNITS_AT_ONCE = 64
# Look at least this far around a unit, as a share of strangers' variance, or none would be met.
MIN_REACH = 0.05


class Typicality:
    """How common each unit's kind is, in one trait."""

    def __init__(
        self, trait: Trait, null: NullSpreads, drift: np.ndarray, table: pd.DataFrame
    ) -> None:
        self.trait = trait
        self.null = null
        ratios, axes = relative_axes(drift, null.strangers)
        self.crowding, self.trust = _crowding(trait, axes * ratios.clip(MIN_REACH) @ axes.T, table)

    def correction(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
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
        ratios[known] = -own / (2 - own) * crowded
        return ratios


def _crowding(
    trait: Trait, reach: np.ndarray, table: pd.DataFrame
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
            each = log_density(values[rows, None] - values[others], 2 * noise[rows], reach)
            density[way, rows] = np.exp(each).sum(axis=1, where=elsewhere)
    # Later days mostly repeat the same neurons.
    one_day = count * len(known) / max(len(others), 1) / table["day"].nunique()
    return density / np.maximum(count, 1), one_day / (one_day + SMOOTH_STRANGERS)
