"""Weighs pairs of units: on consecutive days first, then across the days that a neuron missed."""

import numpy as np
import pandas as pd

from dashboard.core import progress
from dashboard.spikes.matching import assignment, cofiring, spreads
from dashboard.spikes.matching.assignment import Candidates
from dashboard.spikes.matching.null_density import TraitModel
from dashboard.spikes.matching.spreads import NullSpreads
from dashboard.spikes.matching.traits import Trait, measure_traits
from dashboard.spikes.matching.units import MeasuredUnits
from dashboard.spikes.matching.verdicts import DIFFERENT, SAME, decide

# Imagined units with and without a partner, which keep a share of few units from 0 and 1.
SURVIVAL_PRIOR, RETURN_PRIOR = (1.0, 1.0), (0.2, 1.8)
MAX_DAYS_APART = 6
MAX_ROUNDS, SETTLED = 40, 0.005
LINK_TYPES = {"a": int, "b": int, "probability": float, "verdict": str, "similarity": float}


def link_units(units: MeasuredUnits) -> pd.DataFrame:
    """Return all pairs of consecutive days, then the plausible ones for each longer gap.

    `a` and `b` are rows of the units' table, and `similarity` is that of their co-firing.
    """
    if units.table.empty:
        return pd.DataFrame(columns=list(LINK_TYPES)).astype(LINK_TYPES)
    pairs = Candidates(units.table, units.table, 1)
    models = _learn(units, pairs)
    log_ratios = np.sum([model.log_ratios(pairs) for model in models], axis=0)
    probability = _settled(pairs, log_ratios, SURVIVAL_PRIOR)
    similarity = cofiring.similarities(units, pairs, probability)
    log_ratios += cofiring.log_ratios(similarity, probability)
    probability = _settled(pairs, log_ratios, SURVIVAL_PRIOR)
    found = _judged(pairs, probability, log_ratios).assign(similarity=similarity)
    for days_apart in range(2, min(MAX_DAYS_APART, np.ptp(units.table["day"])) + 1):
        found = pd.concat([found, _bridges(units, models, found, days_apart)], ignore_index=True)
    return found


def _learn(units: MeasuredUnits, pairs: Candidates) -> list[TraitModel]:
    traits = measure_traits(units)
    strangers, neighbours = spreads.known_different(units.table)
    nulls = [spreads.null_spreads(trait, strangers, neighbours) for trait in traits]
    return [
        TraitModel(trait, null, drift, units.table, strangers)
        for trait, null, drift in zip(traits, nulls, _drifts(traits, nulls, pairs), strict=True)
    ]


def _drifts(traits: list[Trait], nulls: list[NullSpreads], pairs: Candidates) -> list[np.ndarray]:
    """Alternate between who is who and how much a neuron changes, until both settle."""
    differences = [trait.differences(pairs.a, pairs.b) for trait in traits]
    drifts = priors = [trait.prior_drift for trait in traits]
    probability = 0.5 / pairs.more
    for done in range(MAX_ROUNDS):
        progress.report("Matching units", done / MAX_ROUNDS)
        each = map(spreads.log_ratios, differences, drifts, nulls)
        log_ratios = np.sum(list(map(Trait.tempered, traits, each)), axis=0)
        survival = assignment.survivals(pairs, probability, SURVIVAL_PRIOR)
        previous, probability = probability, assignment.probabilities(pairs, log_ratios, survival)
        if np.abs(probability - previous).max(initial=0) < SETTLED:
            break
        drifts = [
            spreads.refitted(drift, observed, probability, prior)
            for drift, observed, prior in zip(drifts, differences, priors, strict=True)
        ]
    return drifts


def _settled(pairs: Candidates, log_ratios: np.ndarray, prior: tuple[float, float]) -> np.ndarray:
    """Return probabilities that agree with the survival that they imply."""
    probability = prior[0] / sum(prior) / pairs.more
    for _ in range(MAX_ROUNDS):
        survival = assignment.survivals(pairs, probability, prior)
        previous, probability = probability, assignment.probabilities(pairs, log_ratios, survival)
        if np.abs(probability - previous).max(initial=0) < SETTLED:
            break
    return probability


def _bridges(
    units: MeasuredUnits, models: list[TraitModel], shorter: pd.DataFrame, days_apart: int
) -> pd.DataFrame:
    """Pair units that were lost with units that are new so many days later."""
    taken = np.where(shorter["verdict"] == SAME, 1, shorter["probability"])
    # Each unit's chance of having no later partner yet, and no earlier one; at most 0 if it has.
    lost, new = (1 - np.bincount(shorter[side], taken, len(units.table)) for side in "ab")
    pairs = Candidates(units.table[lost > 0], units.table[new > 0], days_apart)
    log_ratios = np.log(lost[pairs.a] * new[pairs.b])
    log_ratios += sum(model.log_ratios(pairs, days_apart) for model in models)
    links = _judged(pairs, _settled(pairs, log_ratios, RETURN_PRIOR), log_ratios)
    return links[links["verdict"] != DIFFERENT]


def _judged(pairs: Candidates, probability: np.ndarray, log_ratios: np.ndarray) -> pd.DataFrame:
    links = pd.DataFrame({"a": pairs.a, "b": pairs.b, "probability": probability})
    return links.assign(verdict=decide(probability, log_ratios, pairs.step))
