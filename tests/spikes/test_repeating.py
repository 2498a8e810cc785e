from dataclasses import replace

import numpy as np
import pytest

from dashboard.spikes.repeating import repeat_sort
from dashboard.spikes.sorting import sort_spikes
from dashboard.spikes.templates import assign, templates_of
from tests.spikes.recordings import Cell, record

STAYS, LEAVES, COMES = Cell((24,), 0.13), Cell((9,), 0.07), Cell((10,), 0.16, 0.6)


def repeated(first, labels, second, adapt):
    return repeat_sort(second, templates_of(first, labels), sort_spikes(second), adapt)


@pytest.mark.parametrize("adapt", [True, False])
def test_numbers_are_kept_and_never_reused(adapt):
    first, truth = record([STAYS, LEAVES], 30)
    second, later = record([STAYS, COMES], 30, seed=1)
    found = repeated(first, np.array([0, 4, 7])[truth], second, adapt)
    assert set(found) == {0, 4, 8}
    assert np.mean(found == np.array([0, 4, 8])[later]) > 0.95


def test_only_adapting_templates_follow_a_neuron_that_shrank():
    first, truth = record([STAYS], 30)
    second, later = record([replace(STAYS, depths_sd=(17,))], 30, seed=1)
    adapted, fixed = (repeated(first, truth, second, adapt) for adapt in (True, False))
    assert np.mean(adapted[later == 1] == 1) > 0.98
    assert np.mean(fixed[later == 1] == 1) < 0.7


def test_fixed_templates_are_applied_as_they_are():
    first, truth = record([STAYS, LEAVES], 30)
    second, _ = record([STAYS, LEAVES], 30, seed=1)
    expected = assign(second, templates_of(first, truth))
    np.testing.assert_array_equal(repeated(first, truth, second, False), expected)


def test_a_merge_by_hand_is_made_again():
    cells = [Cell((12,), 0.1), Cell((12,), 0.13)]
    (first, truth), (second, later) = record(cells, 30), record(cells, 30, seed=1)
    assert sort_spikes(second).max() == 2
    found = repeated(first, np.sign(truth), second, True)
    assert np.mean(found == np.sign(later)) > 0.97


def test_a_split_by_hand_is_made_again():
    (first, truth), (second, later) = record([STAYS], 30), record([STAYS], 30, seed=1)
    depths = [np.ptp(day.matrix.values, axis=1) for day in (first, second)]
    border = np.median(depths[0][truth == 1])
    found = repeated(first, truth * (1 + (depths[0] > border)), second, True)
    assert set(found) - {0} == {1, 2}
    assert np.mean((found == 1 + (depths[1] > border))[later == 1]) > 0.75


def test_a_unit_that_the_sorter_leaves_out_is_kept():
    (first, truth), (second, later) = record([STAYS], 30), record([STAYS], 30, seed=1)
    found = repeat_sort(second, templates_of(first, truth), np.zeros(len(later), np.int32), True)
    assert np.mean(found == later) > 0.97


@pytest.mark.parametrize("adapt", [True, False])
def test_noise_does_not_stand_in_for_a_lost_neuron(adapt):
    first, truth = record([Cell((6,), 0.08)], 30)
    found = repeated(first, truth, record([], 30, seed=1)[0], adapt)
    assert not found.any()
