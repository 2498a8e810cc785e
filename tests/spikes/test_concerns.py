"""A unit is flagged for what is wrong with it, and a sound one is not."""

from dataclasses import replace

import numpy as np
import pytest

from dashboard.core.matrix import DenseMatrix
from dashboard.spikes.quality import unit_table
from dashboard.spikes.quality.concerns import all_clear
from tests.spikes.recordings import Cell, record
from tests.spikes.scenes import NARROW, WIDE, Source, poisson, scene

RNG = np.random.default_rng(0)
ONE_S, OTHER_S = poisson(RNG, 8, 100), poisson(RNG, 4, 100)


def judged(dataset, labels):
    return unit_table(dataset, labels)


@pytest.fixture(scope="module")
def pair():
    return scene([Source(WIDE, ONE_S, 18), Source(WIDE, OTHER_S, 11)])


def test_two_sound_units_have_no_concern_and_known_measures(pair):
    table = judged(*pair)
    assert table["concerns"].tolist() == table["failing"].tolist() == ["", ""]
    np.testing.assert_allclose(table["amplitude"], np.ptp(WIDE) * np.array([18, 11]), rtol=0.02)
    np.testing.assert_allclose(table["width_ms"], 11.3 / 30, atol=0.02)


def test_two_neurons_in_one_unit_are_two_clouds(pair):
    dataset, truth = pair
    unit = judged(dataset, np.ones_like(truth)).loc[1]
    assert unit["second_cloud"] == pytest.approx(np.mean(truth == 2), abs=0.01)
    assert "second_cloud" in unit["failing"] and "two clouds" in unit["concerns"]


def two_sizes(kind):
    if kind == "jump":
        return scene([Source(WIDE, ONE_S[ONE_S < 60], 18), Source(WIDE, ONE_S[ONE_S > 60], 11)])
    return scene([Source(WIDE, OTHER_S, 18), Source(WIDE, OTHER_S[::2] + 0.005, 11)])


@pytest.mark.parametrize("kind", ["jump", "burst"])
def test_one_neuron_of_two_sizes_is_one_cloud_and_its_parts_are_a_pair(kind):
    dataset, parts = two_sizes(kind)
    assert judged(dataset, np.ones_like(parts))["second_cloud"].tolist() == [0]
    assert judged(dataset, parts)["merge_with"].tolist() == [2, 1]


def test_the_burst_index_counts_both_spikes_of_a_short_interval():
    dataset, parts = two_sizes("burst")
    assert judged(dataset, np.ones_like(parts)).loc[1, "burst_index"] == pytest.approx(
        2 / 3, abs=0.02
    )


@pytest.mark.parametrize("share", [0.5, 0.85])
def test_a_cut_through_one_cloud_is_a_pair_to_merge(pair, share):
    dataset, truth = pair
    depths = dataset.matrix.values[:, 8]
    labels = np.where((truth == 1) & (depths > np.quantile(depths[truth == 1], share)), 3, truth)
    assert judged(dataset, labels)["merge_with"].fillna(0).tolist() == [3, 0, 1]


def test_unlike_neurons_that_take_turns_are_no_pair():
    sources = Source(WIDE, ONE_S[ONE_S < 60], 15), Source(NARROW, ONE_S[ONE_S > 60], 15)
    assert judged(*scene(sources))["merge_with"].isna().all()


def test_only_a_unit_that_the_threshold_cuts_sits_on_it():
    dataset, truth = record([Cell((7.5,), 0.13), Cell((4,), 0.08)], 30, threshold_sd=4)
    assert judged(dataset, truth)["failing"].str.contains("threshold_margin").tolist() == [
        False,
        True,
    ]
    # Without any crossings to show the threshold, the smallest unit still ends by itself.
    clear = np.flatnonzero(truth == 1)
    assert "threshold_margin" not in judged(dataset.take(clear), truth[clear]).loc[1, "failing"]


def test_untold_contamination_has_a_bound_that_holds():
    held, bounds = [], []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        own_s, foreign_s = poisson(rng, 14, 40), rng.uniform(0, 40, 140)
        dataset, truth = scene(
            [
                Source(WIDE, np.append(own_s, foreign_s), 12),
                Source(NARROW, poisson(rng, 60, 40), 12),
            ]
        )
        table = unit_table(dataset, np.where(truth == 1, 1, 0), refractory_ms=1.6)
        assert np.isnan(table.loc[1, "contamination"])
        bounds.append(table.loc[1, "contamination_bound"])
        held.append(bounds[-1] >= 140 / (140 + len(own_s)))
    assert np.mean(held) >= 0.9 and np.median(bounds) < 1
    assert "untold" in all_clear(table)


def test_a_missing_sample_changes_no_measure(pair):
    dataset, truth = pair
    gappy = dataset.matrix.values.copy()
    gappy[9, [2, 8]] = np.nan
    found = unit_table(replace(dataset, matrix=DenseMatrix(gappy)), truth)
    columns = ["snr", "amplitude", "width_ms", "amplitude_cutoff"]
    np.testing.assert_allclose(found[columns], unit_table(*pair)[columns], rtol=0.01, atol=0.002)
