import numpy as np
import pandas as pd
import pytest
from spikeinterface import core as si
from spikeinterface.metrics.quality import misc_metrics, pca_metrics

from dashboard.spikes.dataset import waveform_dataset
from dashboard.spikes.quality import dead_time_ms, leading_scores, unit_table
from dashboard.spikes.quality.concerns import concerns
from dashboard.spikes.quality.metrics import EXPLANATIONS
from tests.spikes.electrodes import awkward, only_times, public, simulated

RATE_HZ = 30_000
SHAPE = -np.exp(-0.5 * (np.arange(-12, 20) / 2) ** 2)


def detected(contamination, dead_ms, duration_s=3000, other_hz=60):
    """A 30 Hz unit with this share of noise, among other spikes, seen by a blinking detector."""
    rng = np.random.default_rng(1)
    own_hz = 30 * (1 - contamination)
    own = np.cumsum(0.003 + rng.exponential(1 / own_hz - 0.003, int(own_hz * duration_s)))
    stray, others = (
        rng.uniform(0, own[-1], int(hz * duration_s)) for hz in (30 - own_hz, other_hz)
    )
    ticks = np.rint(np.concatenate([own, stray, others]) * RATE_HZ)
    kept, free, dead = [], 0, round(dead_ms * RATE_HZ / 1000)
    for row, tick in zip(np.argsort(ticks).tolist(), np.sort(ticks).tolist(), strict=True):
        if tick >= free:
            kept.append(row)
            free = tick + dead
    kept = rng.permutation(kept)
    return only_times(9000 + ticks[kept] / RATE_HZ), (kept < len(own) + len(stray)).astype(int)


def test_separation_agrees_with_spikeinterface_on_a_real_tetrode(public_data):
    dataset = public(public_data, "neuralynx_tt3_klustakwik/TT3_1m.ntt")
    labels, values = dataset.annotations["unit"].to_numpy(int), dataset.matrix.block()
    left, sizes, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    pcs, table = (left * sizes)[:, :8], unit_table(dataset, labels)
    assert len(table) == 8
    for unit, row in table.iterrows():
        distance, l_ratio = pca_metrics.mahalanobis_metrics(pcs, labels, unit)
        assert row.isolation_distance == pytest.approx(distance)
        assert row.l_ratio == pytest.approx(l_ratio, rel=2e-3)
        assert row.d_prime == pytest.approx(abs(pca_metrics.d_prime_metric(pcs, labels, unit)))


@pytest.mark.parametrize("components", [2, 8, 12])
def test_given_scores_do_not_change_the_table(components):
    dataset, labels = simulated(1500)
    given = unit_table(dataset, labels, scores=leading_scores(dataset, components))
    pd.testing.assert_frame_equal(given, unit_table(dataset, labels))


def test_timing_agrees_with_spikeinterface_without_dead_time():
    dataset, labels = detected(0.2, 0, duration_s=600)
    ticks = np.rint((dataset.times_s - dataset.times_s.min()) * RATE_HZ).astype(int)
    labels[(labels == 0) & (ticks < ticks.max() / 3)] = 2
    trains = {unit: np.sort(ticks[labels == unit]) for unit in (1, 2)}
    duration_s, table = ticks.max() / RATE_HZ, unit_table(dataset, labels)
    analyzer = si.create_sorting_analyzer(
        si.NumpySorting.from_unit_dict(trains, RATE_HZ),
        si.generate_recording(1, RATE_HZ, [duration_s + 1 / RATE_HZ]),
        sparse=False,
    )
    expected = misc_metrics.compute_refrac_period_violations(analyzer, refractory_period_ms=1.5)
    edges = np.linspace(0, ticks.max(), int(duration_s // 60) + 1)
    for unit, train in trains.items():
        row, short = table.loc[unit], misc_metrics.isi_violations([train], duration_s, 45)[2]
        assert row["count"] == len(train)
        assert row.rate_hz == pytest.approx(len(train) / duration_s)
        assert row.short_isi_share == pytest.approx(short / (len(train) - 1))
        assert row.presence_ratio == misc_metrics.presence_ratio(train, edges)
        # spikeinterface also counts lags of exactly the refractory period, one tick in 45.
        assert row.contamination == pytest.approx(expected.rp_contamination[unit], abs=0.01)
    assert table.presence_ratio[2] < 0.5


@pytest.mark.parametrize("offset", [0, 2048])
def test_snr_agrees_with_spikeinterface_on_the_continuous_signal(offset):
    rng, ticks = np.random.default_rng(0), np.arange(1, 1501) * 100
    labels, signal = 1 + np.arange(1500) % 2, rng.normal(0, [5, 10], (151_000, 2))
    windows = ticks[:, None] + np.arange(-12, 20)
    signal[windows] += SHAPE[:, None] * np.array([[60, 20], [-10, -70]])[labels - 1, None]
    recording = si.NumpyRecording(signal, RATE_HZ)
    recording.set_dummy_probe_from_locations(np.array([[0, 0], [0, 20]]))
    sorting = si.NumpySorting.from_samples_and_labels([ticks], [labels], RATE_HZ)
    analyzer = si.create_sorting_analyzer(sorting, recording, sparse=False, peak_sign="both")
    analyzer.compute(
        {
            "random_spikes": {"seed": 0},
            "templates": {"ms_before": 0.4, "ms_after": 0.6},
            "noise_levels": {},
        }
    )
    snr = unit_table(waveform_dataset(signal[windows] + offset), labels).snr.tolist()
    assert snr == pytest.approx([12, 7], rel=0.05)
    # The spikes themselves raise the noise level of the whole signal.
    assert snr == pytest.approx(list(misc_metrics.compute_snrs(analyzer).values()), rel=0.15)


@pytest.mark.parametrize(("threshold", "lost"), [(0, 0), (33.5, 0.097), (37.5, 0.309)])
@pytest.mark.parametrize("step", [1e-6, 1])
def test_amplitude_cutoff_agrees_with_spikeinterface_and_ignores_coarse_steps(
    threshold, lost, step
):
    amplitudes = np.random.default_rng(0).normal(40, 5, 50_000)
    amplitudes = amplitudes[amplitudes >= threshold]
    dataset = waveform_dataset(np.rint(amplitudes[:, None] * SHAPE[8:16] / step))
    found = unit_table(dataset, np.ones(len(dataset), int)).amplitude_cutoff[1]
    assert found == pytest.approx(
        misc_metrics.amplitude_cutoff(amplitudes), abs=0.03 if step == 1 else 0.003
    )
    assert found == pytest.approx(lost, abs=0.05)


@pytest.mark.parametrize("contamination", [0, 0.1, 0.3])
@pytest.mark.parametrize(("dead_ms", "refractory_ms"), [(0.5, 1.5), (1.3, 1.5), (1.3, 2.5)])
def test_known_contamination_is_found_behind_a_dead_time(contamination, dead_ms, refractory_ms):
    dataset, labels = detected(contamination, dead_ms)
    assert dead_time_ms(dataset) == pytest.approx(dead_ms, abs=1e-3)
    found = unit_table(dataset, labels, refractory_ms).contamination[1]
    assert found == pytest.approx(contamination, rel=0.15)


@pytest.mark.parametrize(("dead_ms", "duration_s"), [(1.6, 300), (1.4, 300), (1.0, 10)])
def test_contamination_is_untold_without_evidence(dead_ms, duration_s):
    assert np.isnan(unit_table(*detected(0.3, dead_ms, duration_s)).contamination[1])


def test_dead_time_ignores_copies_strays_and_other_electrodes():
    times_s = detected(0, 1.3, 100)[0].times_s
    spoilt = np.concatenate([times_s, times_s[:2000], times_s[:5] + 0.0002])
    assert dead_time_ms(only_times(spoilt)) == pytest.approx(1.3)
    both = only_times(np.append(times_s, times_s + 1e-4), np.repeat([1, 2], len(times_s)))
    assert dead_time_ms(both) == pytest.approx(1.3)
    assert dead_time_ms(only_times(np.arange(100.0))) is None


@pytest.mark.parametrize("case", awkward())
def test_awkward_electrodes_give_a_whole_table_and_plain_reasons(case):
    dataset, labels = awkward()[case]
    table = unit_table(dataset, labels)
    assert table.columns.tolist() == list(EXPLANATIONS)
    assert table.index.name == "unit"
    assert table["count"].to_dict() == pd.Series(labels[labels > 0]).value_counts().to_dict()
    assert not np.isinf(table.select_dtypes("number").astype(float)).any(axis=None)
    score, reasons = concerns(table)
    assert np.isfinite(score)
    assert "nan" not in " ".join(reasons)


def test_a_wrong_sort_ranks_above_a_right_one():
    dataset, labels = simulated(6000)
    right, _ = concerns(unit_table(dataset, labels))
    merged, reasons = concerns(unit_table(dataset, np.where(labels == 3, 1, labels)))
    halves = np.where((labels == 2) & (np.arange(6000) % 2 == 0), 4, labels)
    assert right == 0 < min(merged, concerns(unit_table(dataset, halves))[0])
    assert reasons[0].startswith("Unit 1 ")
