"""Weighs pairs of units: on consecutive days first, then across the days that a neuron missed."""

import numpy as np
import pandas as pd

from dashboard.spikes.matching import cofiring
from dashboard.spikes.matching.assignment import RETURN_PRIOR, SURVIVAL_PRIOR, Candidates, settled
from dashboard.spikes.matching.learning import Model
from dashboard.spikes.matching.mixtures import chances_of_one_neuron
from dashboard.spikes.matching.units import MeasuredUnits
from dashboard.spikes.matching.verdicts import DIFFERENT, SAME, decide

MAX_DAYS_APART = 6
LINK_TYPES = {"a": int, "b": int, "probability": float, "verdict": str, "similarity": float}


def link_units(units: MeasuredUnits, calendar: np.ndarray) -> pd.DataFrame:
    """Return all pairs of consecutive days, then the plausible ones for each longer gap.

    `a` and `b` are rows of the units' table, and `similarity` is that of their co-firing.
    """
    if units.table.empty:
        return pd.DataFrame(columns=list(LINK_TYPES)).astype(LINK_TYPES)
    pairs = Candidates(units.table, units.table, 1, calendar)
    model, single = Model(units, pairs), chances_of_one_neuron(units)
    log_ratios = model.log_ratios(pairs)
    probability = settled(pairs, log_ratios, SURVIVAL_PRIOR)
    similarity = cofiring.similarities(units, pairs, probability)
    log_ratios += cofiring.log_ratios(similarity, probability)
    found = _judged(pairs, log_ratios, SURVIVAL_PRIOR, single).assign(similarity=similarity)
    for days_apart in range(2, min(MAX_DAYS_APART, np.ptp(units.table["day"])) + 1):
        lost, new = _unclaimed(found, len(units.table))
        pairs = Candidates(units.table[lost > 0], units.table[new > 0], days_apart, calendar)
        log_ratios = np.log(lost[pairs.a] * new[pairs.b]) + model.log_ratios(pairs)
        bridges = _judged(pairs, log_ratios, RETURN_PRIOR, single)
        found = pd.concat([found, bridges[bridges["verdict"] != DIFFERENT]], ignore_index=True)
    return found


def _unclaimed(links: pd.DataFrame, n_units: int) -> list[np.ndarray]:
    """Return each unit's chance of having no later partner yet, and no earlier one."""
    taken = np.where(links["verdict"] == SAME, 1, links["probability"])
    return [1 - np.bincount(links[side], taken, n_units) for side in "ab"]


def _judged(
    pairs: Candidates, log_ratios: np.ndarray, prior: tuple[float, float], single: np.ndarray
) -> pd.DataFrame:
    probability = settled(pairs, log_ratios, prior) * np.minimum(single[pairs.a], single[pairs.b])
    links = pd.DataFrame({"a": pairs.a, "b": pairs.b, "probability": probability})
    return links.assign(verdict=decide(probability, log_ratios, pairs.step))
