"""Learns from the days themselves how much a neuron changes, and how alike two neurons are."""

import numpy as np

from dashboard.core import progress
from dashboard.spikes.matching import assignment, likeness, spreads
from dashboard.spikes.matching.assignment import MAX_ROUNDS, SETTLED, SURVIVAL_PRIOR, Candidates
from dashboard.spikes.matching.null_density import Typicality
from dashboard.spikes.matching.spreads import NullSpreads
from dashboard.spikes.matching.traits import Trait, measure_traits
from dashboard.spikes.matching.units import MeasuredUnits

# While learning, the chance that the animal's state has changed all firing. It starts high, so that
# waveforms can find the pairs from which such a change is learnt.
OTHER_STATE = (0.5, 0.3, 0.1, 0.03)
# With fewer measures the rungs overlap too much for their shares to be learnt.
MIN_MEASURES_FOR_SHARES = 3


class TraitModel:
    """What is known about one trait. It starts at the priors, and each `refit` moves it on."""

    def __init__(self, trait: Trait, null: NullSpreads) -> None:
        self.trait = trait
        self.null = null
        self.drift = trait.prior_drift  # one neuron's spread from a day to the next
        self.shares = likeness.PRIOR_SHARES

    def likelihoods(self, pairs: Candidates) -> np.ndarray:
        differences = self.trait.differences(pairs.a, pairs.b)
        return likeness.likelihoods(differences, self.drift, self.null.neighbours, pairs.growth)

    def refit(self, pairs: Candidates, likelihoods: np.ndarray, probability: np.ndarray) -> None:
        differences = self.trait.differences(pairs.a, pairs.b)
        if len(self.drift) >= MIN_MEASURES_FOR_SHARES:
            same = probability * differences.known
            # Each unit is in several pairs, which together are worth one.
            different = (1 - probability) * differences.known / pairs.more
            self.shares = self.shares.refitted(likelihoods, same, different)
        daily = differences.shrunk(pairs.growth)
        self.drift = spreads.refitted(self.drift, daily, probability, self.trait.prior_drift)


class Model:
    """All traits, learnt from the pairs of consecutive days."""

    def __init__(self, units: MeasuredUnits, pairs: Candidates) -> None:
        strangers, neighbours = spreads.known_different(units.table)
        self.traits = [
            TraitModel(trait, spreads.null_spreads(trait, strangers, neighbours))
            for trait in measure_traits(units)
        ]
        self._learn(pairs)
        self.typicalities = [
            Typicality(one.trait, one.null, one.drift, units.table) for one in self.traits
        ]

    def log_ratios(self, pairs: Candidates) -> np.ndarray:
        """Return the log likelihood of one neuron over that of two."""
        alike = [one.shares.log_ratios(one.likelihoods(pairs)) for one in self.traits]
        unusual = [one.correction(pairs.a, pairs.b) for one in self.typicalities]
        return np.sum(alike + unusual, axis=0)

    def _learn(self, pairs: Candidates) -> None:
        """Alternate between who is who and what that says of neurons, until both settle."""
        probability = 0.5 / pairs.more
        for done in range(MAX_ROUNDS):
            progress.report("Matching units", done / MAX_ROUNDS)
            other_state = OTHER_STATE[: done + 1][-1]
            found = {one: one.likelihoods(pairs) for one in self.traits}
            ratios = [
                one.trait.tempered(one.shares.log_ratios(likelihoods), other_state)
                for one, likelihoods in found.items()
            ]
            survival = assignment.survivals(pairs, probability, SURVIVAL_PRIOR)
            previous = probability
            probability = assignment.probabilities(pairs, np.sum(ratios, axis=0), survival)
            if np.abs(probability - previous).max(initial=0) < SETTLED:
                break
            for one, likelihoods in found.items():
                one.refit(pairs, likelihoods, probability)
