"""What an awake animal does to a recording, each beside the case that only looks like it."""

import numpy as np
import pandas as pd
import pytest

import dashboard
from dashboard.spikes.sorting import sort_spikes
from tests.spikes.recordings import accuracies
from tests.spikes.scenes import CHEW, NARROW, TICK, WIDE, Source, array_of, poisson, scene

SECONDS = 200


def sorted_scene(*sources):
    dataset, truth = scene(sources)
    labels = sort_spikes(dataset)
    return accuracies(truth, labels), labels.max()


def assert_sorted(*sources, at_least=0.95):
    found, units = sorted_scene(*sources)
    assert (found.min() > at_least, units) == (True, len(sources)), found


def train(seed, rate_hz=6, seconds=SECONDS):
    return poisson(np.random.default_rng(seed), rate_hz, seconds)


def answers(seed, latency_s, jitter_s=0.002, every_s=0.5):
    rng, stimuli_s = np.random.default_rng(seed), np.arange(1, SECONDS - 1, every_s)
    return rng.normal(stimuli_s[rng.random(len(stimuli_s)) < 0.8] + latency_s, jitter_s)


def test_alike_neurons_that_answer_in_turn_are_two():
    late_s = np.append(answers(2, 0.02), train(3, 0.3))
    assert_sorted(Source(WIDE, answers(1, 0.012), 17), Source(WIDE, late_s, 11))


def test_a_smaller_spike_that_never_comes_alone_is_the_same_neuron():
    first_s = answers(1, 0.012)
    second_s = first_s[::2] + np.random.default_rng(0).uniform(0.004, 0.01, len(first_s[::2]))
    sizes = np.repeat([17, 11], [len(first_s), len(second_s)])
    assert_sorted(Source(WIDE, np.append(first_s, second_s), sizes))


COURSES = {
    "jump": lambda t: t > 0.4 * SECONDS,
    "there and back": lambda t: (t > 0.3 * SECONDS) & (t < 0.6 * SECONDS),
    "wander": lambda t: np.sin(2 * np.pi * t / SECONDS) ** 2,
}


@pytest.mark.parametrize("course", COURSES.values(), ids=COURSES)
def test_neurons_are_followed_even_through_each_others_sizes(course):
    cells = (WIDE, 25, 0.35), (WIDE, 16, 0.3), (NARROW, 13, 0.4)
    trains = [train(seed) for seed in range(3)]
    assert_sorted(
        *(
            Source(shape, t, size * (1 - depth * course(t)))
            for (shape, size, depth), t in zip(cells, trains, strict=True)
        )
    )


def test_one_neuron_can_wander_by_itself():
    times_s = train(1)
    sizes = 26 * (1 - 0.45 * COURSES["wander"](times_s))
    assert_sorted(Source(WIDE, times_s, sizes), Source(NARROW, train(2), 10))


@pytest.mark.parametrize("second", [WIDE, NARROW], ids=["alike", "unlike"])
def test_neurons_that_take_turns_beside_a_steady_one_stay_apart(second):
    early_s, late_s = train(1), train(2)
    assert_sorted(
        Source(WIDE, early_s[early_s < 90], 26),
        Source(second, late_s[late_s > 90], 17),
        Source(NARROW, train(3), 9),
    )


def test_alike_neurons_that_take_many_turns_stay_apart():
    one_s, other_s = train(1, 10), train(2, 10)
    assert_sorted(
        Source(WIDE, one_s[one_s % 20 < 10], 22), Source(WIDE, other_s[other_s % 20 > 10], 14)
    )


@pytest.mark.parametrize("shape", [WIDE, NARROW], ids=["alike", "unlike"])
@pytest.mark.parametrize("learnt_from", [1500, 20_000])
def test_a_sparse_neuron_is_found_beside_a_busy_one(monkeypatch, shape, learnt_from):
    monkeypatch.setattr("dashboard.spikes.sorting.electrodes.TRAINING_SPIKES", learnt_from)
    assert_sorted(Source(WIDE, train(1, 70), 12), Source(shape, train(2, 0.2), 22), at_least=0.9)


def with_neurons(extra):
    """Six electrodes, each with a neuron and whatever `extra` adds to it."""
    return array_of([[Source(WIDE, train(e, 3), 15), *extra(e)] for e in range(6)])


@pytest.fixture(scope="module")
def disturbed():
    chews_s, ticks_s = train(50, 1.5), np.arange(0.1, SECONDS, 1 / 59.95)[::3]
    ticks_s = ticks_s + np.random.default_rng(0).integers(3, size=len(ticks_s)) / 59.95
    return with_neurons(
        lambda e: [Source(CHEW, chews_s, 9 + e), *[Source(TICK, ticks_s, 20)] * (e == 2)]
    )


def test_chewing_and_mains_are_noise_with_a_reason(disturbed, tmp_path):
    arrays, truth = disturbed
    result = dashboard.sort(arrays, tmp_path / "out")
    assert result.units[["electrode", "unit"]].to_numpy().tolist() == [[e, 1] for e in range(1, 7)]
    assert np.mean(result.unit_of_spike == (truth == 1)) > 0.99
    reasons = pd.read_csv(tmp_path / "out/noise.csv").groupby("reason")["electrode"].agg(set)
    assert reasons.to_dict() == {
        "Events on many electrodes at once": {1, 2, 3, 4, 5, 6},
        "Ticks of the 60 Hz mains": {3},
    }
    assert len(dashboard.sort(arrays, like=result).units) == 6


def test_artefacts_can_be_kept_and_are_then_flagged(disturbed):
    result = dashboard.sort(disturbed[0], keep_artefacts=True)
    assert (len(result.units), len(result.noise)) == (13, 0)
    assert result.units.query("failing.str.contains('mains_share')")["electrode"].tolist() == [3]
    assert result.units["failing"].str.contains("coincident_share").sum() == 6
    # What was kept on one day is kept on the next.
    assert len(dashboard.sort(disturbed[0], like=result).units) == 13


def test_noise_is_never_matched(disturbed):
    matches = dashboard.match([disturbed[0], dict(disturbed[0])])
    assert len(matches.units) == 12


@pytest.mark.parametrize("jitter_s", [0.002, 0.0004])
def test_neurons_that_answer_one_stimulus_on_every_electrode_stay(jitter_s):
    arrays, _ = with_neurons(lambda e: [Source(NARROW, answers(9 + e, 0.01, jitter_s), 10)])
    assert len(dashboard.sort(arrays).units) == 12


def test_a_tetrode_stored_as_four_electrodes_keeps_its_neurons():
    arrays, _ = array_of([[Source(WIDE, train(1), 10 + e)] for e in range(4)])
    assert len(dashboard.sort(arrays).units) == 4


LOOK_ALIKES = {
    "a stimulus at 10 Hz": answers(1, 0.01, 0.00005, 0.1),
    "a burst for each stimulus at 10 Hz": np.append(
        answers(1, 0.01, 0.00005, 0.1), answers(1, 0.02, 0.001, 0.1)
    ),
    "a fast neuron": train(1, 150, 30),
    "a pacemaker at 50 Hz": np.random.default_rng(1).normal(0.02, 0.001, 3000).cumsum(),
}


@pytest.mark.parametrize("times_s", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_regular_neuron_is_no_mains(times_s):
    units = dashboard.sort(array_of([[Source(WIDE, times_s, 12)]])[0]).units
    assert units["mains_share"].tolist() == [0]


def test_times_on_a_coarse_grid_are_no_mains():
    arrays, _ = array_of([[Source(WIDE, train(1, 10), 12)]])
    assert len(dashboard.sort(arrays | {"times": arrays["times"].round(2)}).units) == 1


def test_a_few_odd_ticks_are_mains_and_as_few_spikes_are_not():
    ticks_s = np.arange(0.1, 60, 0.02)
    is_odd = np.random.default_rng(0).random(len(ticks_s)) < 0.012
    sources = Source(TICK, ticks_s[~is_odd], 10), Source(CHEW, ticks_s[is_odd], 20)
    arrays, truth = array_of([[*sources, Source(WIDE, train(1, 0.6, 60), 20)]])
    assert np.mean(dashboard.sort(arrays).unit_of_spike == (truth == 3)) > 0.998


@pytest.mark.parametrize("phases_s", [[0, 0.002], [0, 0.0093], [0, 0.003, 0.0075]], ids=str)
def test_ticks_at_several_phases_of_the_cycle_are_mains(phases_s):
    ticks_s = np.add.outer(np.arange(0.1, 40, 0.02), phases_s).ravel()
    ticks_s += np.random.default_rng(0).normal(0, 0.00003, len(ticks_s))
    ticks_s = ticks_s[np.random.default_rng(1).random(len(ticks_s)) < 0.7]
    arrays, truth = array_of([[Source(TICK, ticks_s, 10), Source(WIDE, train(1, 6, 40), 20)]])
    result = dashboard.sort(arrays)
    assert set(result.noise["reason"]) == {"Ticks of the 50 Hz mains"}
    assert len(result.units) == 1
    assert np.mean(result.unit_of_spike == (truth == 2)) > 0.98


# The seed, and even a processor's rounding, decides how these ticks fall into clusters.
@pytest.mark.parametrize("seed", [0, 5, 8, 18])
def test_a_real_electrode_full_of_mains_ticks_is_noise(public_data, seed):
    result = dashboard.sort(public_data / "spikes/neuralynx_nse/STet4b.nse", seed=seed)
    assert set(result.noise["reason"]) == {"Ticks of the 50 Hz mains"}
    assert np.mean(result.unit_of_spike > 0) < 0.05
    # Faint ticks join no cluster, and so are not counted as noise.
    assert result.noise["count"].sum() > 0.6 * len(result.labels)


def test_a_real_burst_stays_one_unit_though_its_small_spikes_also_come_alone(public_data):
    """It does on four seeds in five, and a processor's rounding decides on which."""
    file = public_data / "spikes/jclust_tetrode/spike_waveforms_and_timestamps.mat"
    sorts = (dashboard.sort(file, seed=seed).units for seed in range(9))
    tallest = (units[units["count"] > 100].iloc[0] for units in sorts)
    assert sum(unit["count"] > 1000 and unit["burst_index"] > 0.2 for unit in tallest) >= 4
