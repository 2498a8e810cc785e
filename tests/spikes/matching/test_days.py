from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dashboard
from dashboard.core.matrix import DenseMatrix
from dashboard.errors import EigenlensError
from dashboard.spikes.dataset import waveform_dataset
from dashboard.spikes.matching import EVIDENCE, PAIR_KEY, identities, match_days, overruled
from dashboard.spikes.matching.verdicts import false_match_rate
from dashboard.spikes.simulate import simulate_day
from dashboard.store.cache import DiskCache
from tests.spikes.matching.arrays import DAILY, claims, random_neurons, record, two_days, without

COLUMNS = [*PAIR_KEY, "probability", "verdict", *(evidence.key for evidence in EVIDENCE)]


@pytest.mark.parametrize("spread", [0.5, 1, 1.5])
def test_survivors_are_found_whatever_their_drift(spread):
    days, truth = two_days(1, spread=spread)
    matching = match_days(days)
    found = claims(matching)
    assert len(found - truth) <= 0.05 * len(found)
    assert len(found & truth) >= 0.9 * len(truth)
    assert 0 < false_match_rate(matching.pairs) < 0.05
    assert len(matching.pairs) == 48 * 4
    for unit in ("unit_a", "unit_b"):
        assert matching.pairs.groupby(["electrode", unit]).probability.sum().max() < 1 + 1e-9


@pytest.mark.parametrize("own_share", [1, 0.3, 0.05])
def test_alike_neighbours_do_not_pass_as_survivors(own_share):
    days, _ = two_days(2, survival=0, own_share=own_share)
    assert len(claims(match_days(days))) <= 0.05 * 96


def test_one_electrode_says_that_it_rests_on_priors():
    days, truth = two_days(3, n_electrodes=1, survival=1, spread=0.5)
    matching = match_days([without(day, "electrode") for day in days])
    assert claims(matching) == truth
    assert any("stated priors" in note for note in matching.notes)


def test_twins_are_unsure():
    rng = np.random.default_rng(4)
    twins = random_neurons(rng, 1, each=1)[0].repeat(2, axis=1)
    pairs = match_days([record(rng, twins), record(rng, twins)]).pairs
    assert set(pairs.verdict) == {"unsure"}


def test_evidence_is_in_users_terms():
    rng = np.random.default_rng(5)
    neuron = np.log([[[80, 0.1, 0.4, 0.4, 10, 3]]])
    days = [record(rng, neuron), record(rng, neuron + np.log([1.5, 1, 1, 1, 0.5, 1]))]
    (pair,) = match_days(days).pairs.itertuples()
    assert pair.shape_correlation > 0.999
    assert pair.amplitude_ratio == pytest.approx(1.5, rel=0.02)
    assert pair.rate_ratio == pytest.approx(0.5, rel=0.15)
    assert 0.4 < pair.isi_overlap < 0.8


def test_cofiring_tells_apart_what_waveforms_cannot():
    """Each electrode has twins; every neuron follows its own mixture of a few shared signals."""
    rng = np.random.default_rng(6)
    neurons = random_neurons(rng, 30)[0]
    neurons[:10, 1] = neurons[:10, 0]
    neurons[..., 4] = np.log(15)
    tuning = rng.normal(size=(30, 2, 6))
    tuning /= np.linalg.norm(tuning, axis=2, keepdims=True)
    days = []
    for _ in range(2):
        day, signals = record(rng, neurons), rng.normal(size=(80, 6))
        electrode, unit = (
            day.annotations[name].to_numpy(int) - 1 for name in ("electrode", "unit")
        )
        drive = (tuning[electrode, unit] * signals[(2 * day.times_s).astype(int)]).sum(axis=1)
        days.append(day.take(np.flatnonzero(drive > 0)))
    matching = match_days(days)
    assert claims(matching) == {(e, unit, unit) for e in range(1, 31) for unit in (1, 2)}
    assert matching.pairs.query("verdict == 'same'").correlation_similarity.median() > 0.7


def test_a_neuron_bridges_the_days_that_it_missed():
    rng = np.random.default_rng(7)
    neurons = random_neurons(rng, 12)[0]
    days = [record(rng, neurons + rng.normal(0, DAILY / 3, neurons.shape)) for _ in range(5)]
    days[1] = days[1].take(np.flatnonzero(days[1].annotations.electrode.to_numpy() > 3))
    days[3] = without(days[3], "unit")
    matching = match_days(days)
    found = identities(matching.pairs, matching.units)
    assert (found.neuron == 2 * (found.electrode - 1) + found.unit).all()
    assert "There are no units on day 4." in matching.notes


def test_missing_samples_times_and_upturned_spikes_still_match():
    (first, second), truth = two_days(8, n_electrodes=16, survival=1, spread=0.5)
    values = -second.matrix.values
    values[:, :3] = values[:, 40:] = values[::50, 20] = np.nan
    first = replace(first, matrix=DenseMatrix(-first.matrix.values))
    matching = match_days([first, without(replace(second, matrix=DenseMatrix(values)), "time_s")])
    assert claims(matching) == truth
    assert matching.pairs.rate_ratio.isna().all()
    assert any("no spike times on day 2" in note for note in matching.notes)


@pytest.mark.parametrize("channels", [1, 4])
@pytest.mark.parametrize("count", [1, 4, 50])
def test_units_that_show_nothing_are_never_the_same(count, channels):
    flat = waveform_dataset(
        np.zeros((count, 16, channels)), unit=np.ones(count), times_s=np.zeros(count)
    )
    assert match_days([flat, flat]).pairs.verdict.tolist() == ["unsure"]


def test_days_with_nothing_to_pair_give_an_empty_table():
    (first, second), _ = two_days(9, n_electrodes=2)
    moved = second.annotations.electrode.cat.rename_categories([7, 8])
    elsewhere = replace(second, annotations=second.annotations.assign(electrode=moved))
    bare = without(first, "unit")
    for days in ([bare, bare], [first, bare], [first, elsewhere]):
        matching = match_days(days)
        assert matching.pairs.empty and list(matching.pairs) == COLUMNS
        assert false_match_rate(matching.pairs) is None and matching.notes
        found = identities(overruled(matching.pairs, {(1, 1, 1, 2, 1): "same"}), matching.units)
        assert found.neuron.tolist() == list(range(1, len(found) + 1))


def test_days_must_be_several_and_in_line():
    day = simulate_day(1, 100)[0]
    with pytest.raises(EigenlensError, match="takes two"):
        dashboard.match([day])
    with pytest.raises(EigenlensError, match="cannot be compared"):
        dashboard.match([day, day[:, :40]])


def test_a_matching_survives_the_cache(tmp_path):
    matching = match_days(two_days(10, n_electrodes=3)[0])
    cache = DiskCache(tmp_path, 10**8)
    cache.put("key", matching)
    stored = cache.get("key")
    cache.close()
    pd.testing.assert_frame_equal(stored.pairs, matching.pairs)
    assert (stored.notes, false_match_rate(stored.pairs)) == (
        matching.notes,
        false_match_rate(matching.pairs),
    )


def test_the_demo_keeps_two_neurons_and_replaces_the_third():
    days = [
        waveform_dataset(waves, times_s=times_s, unit=unit)
        for waves, times_s, unit in (simulate_day(day, 5000) for day in (1, 2))
    ]
    assert claims(match_days(days)) == {(1, 1, 1), (1, 2, 2)}
