"""Probabilities allow for look-alikes, for mixed units and for the time between days."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dashboard.spikes.dataset import electrode_numbers
from dashboard.spikes.matching import match_days
from dashboard.spikes.matching.assignment import Candidates
from dashboard.spikes.matching.learning import Model
from dashboard.spikes.matching.mixtures import chances_of_one_neuron
from dashboard.spikes.matching.units import MeasuredUnits
from tests.spikes.matching.arrays import DAILY, random_neurons, record


@pytest.mark.parametrize(("n_types", "least", "most"), [(4, 0.1, 0.4), (500, 0, 0.03)])
def test_the_share_of_look_alikes_is_learnt(n_types, least, most):
    """With four shapes, a quarter of all strangers are alike, and a like shape proves little."""
    rng = np.random.default_rng(0)
    shapes = random_neurons(rng, n_types, each=1)[0, :, 0, 1:4]
    first, newcomers = neurons = random_neurons(rng, 40)
    neurons[..., 1:4] = shapes[rng.integers(n_types, size=neurons.shape[:3])]
    later = np.where(rng.random((40, 2, 1)) < 0.7, first, newcomers)
    days = [record(rng, one + rng.normal(0, DAILY / 4, one.shape)) for one in (first, later)]
    units = MeasuredUnits(days)
    pairs = Candidates(units.table, units.table, 1, np.arange(2))
    shape = Model(units, pairs).traits[0]
    assert least < shape.shares.different[2:].sum() < most
    assert shape.shares.log_ratios(shape.likelihoods(pairs)).max() < np.log(2 * n_types) + 2


@pytest.fixture(scope="module")
def busy_day():
    rng = np.random.default_rng(1)
    neurons = random_neurons(rng, 12)[0]
    neurons[..., 4:] = np.log([25, 1])
    return record(rng, neurons)


def changed(day, **columns):
    return MeasuredUnits([replace(day, annotations=day.annotations.assign(**columns))])


def test_a_unit_of_two_neurons_is_doubted(busy_day):
    merged = np.where(electrode_numbers(busy_day) == 1, 1, busy_day.annotations["unit"])
    chances = chances_of_one_neuron(changed(busy_day, unit=pd.Categorical(merged)))
    assert chances[0] < 0.85 and (chances[1:] == 1).all()


def test_short_intervals_in_every_unit_raise_no_doubt(busy_day):
    times_s = np.random.default_rng(2).uniform(0, 40, len(busy_day))
    chances = chances_of_one_neuron(changed(busy_day, time_s=times_s))
    assert chances.min() > 0.9 and np.median(chances) == 1


def test_a_long_gap_lowers_the_odds_of_staying_but_allows_more_change():
    rng = np.random.default_rng(3)
    neuron = np.log([[[80, 0.1, 0.4, 0.4, 10, 3]]])
    first, steady, grown = (
        record(rng, neuron + np.log(factors)) for factors in (1, 1, [2, 1.3, 1.3, 1.3, 2, 1])
    )

    def probability(later, gap_days):
        return match_days([first, later], np.array([0, gap_days])).pairs.probability[0]

    undated = match_days([first, steady]).pairs.probability[0]
    assert probability(steady, 0) > probability(steady, 1) == undated > probability(steady, 30)
    assert probability(steady, -30) == probability(steady, 30) < 0.9
    assert probability(grown, 9) > probability(grown, 0)
