from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from dashboard.core.dataset import UNIT
from dashboard.errors import EigenlensError
from dashboard.readers.contract import ReadOptions
from dashboard.readers.formats import read
from dashboard.spikes.dataset import waveform_dataset
from dashboard.spikes.sorting import MAX_WIDTH, sort_spikes
from tests.spikes.recordings import Cell, accuracies, joined, random_cells, record

LARGE, SMALL = Cell((14,), 0.13), Cell((8,), 0.08)


@pytest.fixture(scope="module")
def pair():
    return record([LARGE, SMALL])


def assert_found(dataset, truth, at_least=0.95):
    labels = sort_spikes(dataset)
    assert accuracies(truth, labels).min() > at_least
    assert labels.max() == truth.max()


def test_units_are_numbered_by_falling_size_and_noise_is_in_none(pair):
    dataset, truth = pair
    assert (truth == 0).sum() > 300
    assert np.mean(sort_spikes(dataset) == truth) > 0.98


@pytest.mark.parametrize(("distant_hz", "share"), [(0, 0), (400, 0.15)])
def test_the_background_stays_in_no_unit(distant_hz, share):
    dataset, _ = record([], 30, threshold_sd=3.3, distant_hz=distant_hz)
    assert len(dataset) > 250
    assert np.mean(sort_spikes(dataset) > 0) <= share


@pytest.mark.parametrize(
    "cells",
    [
        pytest.param([replace(SMALL, rate_hz=40), replace(LARGE, rate_hz=0.3)], id="rare"),
        pytest.param([Cell((12,), 0.14, 0.5, 25), Cell((8,), 0.09, 0.2, 2)], id="rare-and-near"),
        pytest.param([Cell((10,), 0.1), Cell((10,), 0.135)], id="same-size"),
        pytest.param([replace(LARGE, drift=0.7), SMALL], id="drifting"),
        pytest.param([Cell((25,), 0.12, burst_share=0.4), SMALL], id="bursting"),
        pytest.param([Cell((70,), 0.1, 0.6), SMALL], id="echoing"),
    ],
)
def test_hard_neurons_are_one_unit_each(cells):
    assert_found(*record(cells), at_least=0.88)


def test_busy_neurons_keep_most_of_their_overlapping_spikes():
    dataset, truth = record([replace(LARGE, rate_hz=50), Cell((22,), 0.07, rate_hz=50)], 30)
    assert accuracies(truth, sort_spikes(dataset)).min() > 0.9


@pytest.mark.parametrize(("seed", "on_peaks", "burst_share"), [(1, False, 0), (2, True, 0.4)])
def test_tetrodes(seed, on_peaks, burst_share):
    cells = random_cells(np.random.default_rng(seed), 7, 4, burst_share=burst_share)
    assert_found(*record(cells, 40, seed, threshold_sd=4, on_peaks=on_peaks), at_least=0.85)


def test_units_learnt_from_a_sample_label_every_spike(monkeypatch):
    monkeypatch.setattr("dashboard.spikes.sorting.electrodes.TRAINING_SPIKES", 600)
    assert_found(*record([Cell((25,), 0.12, burst_share=0.4), SMALL]))


def test_an_electrode_sorts_alike_alone_and_in_its_array():
    rng = np.random.default_rng(3)
    parts = [record(random_cells(rng, 3), 20, seed)[0] for seed in range(3)]
    array, electrode = joined([*parts, parts[0].take(np.arange(3))])
    together = sort_spikes(array, seed=5)
    for number, part in enumerate(parts, 1):
        assert together[electrode == number].any()
        np.testing.assert_array_equal(together[electrode == number], sort_spikes(part, seed=5))


def test_labels_in_the_file_are_no_input(pair):
    dataset, truth = pair
    misled = replace(dataset, annotations=dataset.annotations.assign(**{UNIT: truth[::-1]}))
    np.testing.assert_array_equal(sort_spikes(misled), sort_spikes(dataset))


def with_gaps(waveforms):
    return np.where(np.random.default_rng(0).random(waveforms.shape) < 0.05, np.nan, waveforms)


DAMAGE = {
    "upside-down": lambda w: -w,
    "volts": lambda w: w * 1e-7,
    "huge": lambda w: w * 1e20,
    "unsigned": lambda w: (w + 2048).astype(np.uint16),
    "coarse": lambda w: np.rint(w / 40).astype(np.int8),
    "clipped": lambda w: w.clip(-200, 200),
    "missing-samples": with_gaps,
    "constant-samples": lambda w: w * (np.arange(w.shape[1]) < 28),
    "infinite-samples": lambda w: np.where(np.isnan(with_gaps(w)), np.inf, w),
    "dead-channels": lambda w: np.stack([w * 0, w, w * np.nan], axis=2),
    "bridged-channels": lambda w: np.stack([w, w], axis=2),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_the_form_of_the_samples_does_not_matter(pair, damage):
    dataset, truth = pair
    waveforms = DAMAGE[damage](dataset.matrix.block())
    assert_found(waveform_dataset(waveforms, times_s=dataset.times_s), truth)


@pytest.mark.parametrize(
    "times", [lambda _: None, np.zeros_like, np.floor, with_gaps, lambda t: t * np.nan]
)
def test_useless_times_do_no_harm(pair, times):
    dataset, truth = pair
    assert_found(waveform_dataset(dataset.matrix.values, times_s=times(dataset.times_s)), truth)


def test_duplicate_rows_share_a_label_and_make_no_unit(pair):
    dataset, truth = pair
    rows = np.concatenate([np.arange(len(truth)).repeat(3), np.full(500, np.argmin(truth))])
    assert_found(dataset.take(rows), truth[rows])
    labels = sort_spikes(dataset.take(rows))[:-500].reshape(-1, 3)
    assert (labels == labels[:, :1]).all()


@pytest.mark.parametrize("blank", [0, np.nan])
def test_blank_rows_are_in_no_unit(pair, blank):
    dataset, truth = pair
    waveforms, is_blank = dataset.matrix.block(), np.arange(len(truth)) % 4 == 0
    waveforms[is_blank] = blank
    assert np.mean(sort_spikes(waveform_dataset(waveforms)) == truth * ~is_blank) > 0.98
    assert not sort_spikes(waveform_dataset(waveforms[is_blank])).any()


@pytest.mark.parametrize("count", range(11))
def test_a_handful_of_spikes(pair, count):
    labels = sort_spikes(pair[0].take(np.arange(count)))
    assert labels.shape == (count,)
    assert labels.max(initial=0) <= (count >= 8)


@settings(max_examples=60)
@given(
    st.tuples(st.integers(8, 60), st.integers(1, 9), st.integers(1, 2)).flatmap(
        lambda shape: arrays(np.float32, shape)
    )
)
def test_any_values_give_consecutive_units(waveforms):
    labels = sort_spikes(waveform_dataset(waveforms, times_s=np.arange(len(waveforms)) / 300))
    assert set(labels) | {0} == set(range(labels.max() + 1))


def test_spikes_too_wide_to_sort_in_time_are_refused():
    with pytest.raises(EigenlensError, match="fewer channels"):
        sort_spikes(waveform_dataset(np.zeros((20, MAX_WIDTH + 1))))


@pytest.mark.parametrize(
    ("file", "target"),
    [
        ("pittsburgh_labelled/Refine_original_waveforms.mat", 0.99),
        ("pittsburgh_labelled/Noisewaveforms_1.mat", 0.95),
        ("pittsburgh_labelled/Noisewaveforms_2.mat", 0.86),
        ("plexon_jaga/Sample_JAGA_acquisition.plx", 0.77),
        ("adamos_overlaps/spikes.mat", 0.96),
        ("neuralynx_tt3_klustakwik/TT3_1m.ntt", 0.53),
    ],
)
def test_public_recordings_agree_with_their_labels(public_data, file, target):
    dataset = read([public_data / "spikes" / file], ReadOptions()).recordings[0]
    adamos = np.repeat([1, 2, 0, 3], [300, 300, 50, 30])
    truth = np.asarray(dataset.annotations.get(UNIT, adamos), int)
    scores = [accuracies(truth, sort_spikes(dataset, seed)).mean() for seed in range(3)]
    assert np.median(scores) >= target
