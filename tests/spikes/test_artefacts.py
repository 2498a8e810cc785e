import numpy as np
import pytest

from dashboard.spikes.artefacts import clipped, coincident
from dashboard.spikes.dataset import waveform_dataset
from dashboard.spikes.simulate import simulate_day
from tests.spikes.electrodes import awkward, only_times, public


def smooth(count=4000, seed=0):
    waveforms = simulate_day(1, count, seed)[0]
    return waveforms + np.random.default_rng(seed).uniform(-0.5, 0.5, waveforms.shape)


def test_real_clipping_is_what_reaches_the_headers_input_range(public_data):
    dataset = public(public_data, "neuralynx_nse/STet4b.nse")
    assert clipped(dataset).tolist() == (np.abs(dataset.matrix.block()) >= 500).any(axis=1).tolist()
    assert clipped(dataset).mean() == pytest.approx(0.11, abs=0.01)


@pytest.mark.parametrize(
    "name",
    [
        "axona_dvh/DVH_2013103103.2",
        "plexon_jaga/Sample_JAGA_acquisition.plx",
        "neuralynx_tt3_klustakwik/TT3_1m.ntt",
        "adamos_overlaps/spikes.mat",
    ],
)
def test_unclipped_recordings_raise_no_alarm(public_data, name):
    assert not clipped(public(public_data, name)).any()


def test_each_channel_of_each_electrode_has_its_own_rail():
    counts = np.rint(np.stack([smooth(), 0.5 * smooth(seed=1), -smooth(seed=2)], axis=2) * 26)
    electrode = np.arange(len(counts)) % 2
    gains = np.array([[0.3, 1.1, -0.07], [0.9, 0.2, 0.5]], np.float32)[electrode, None]
    stored = np.clip(counts, -2048, 2047)
    found = clipped(waveform_dataset(stored.astype(np.float32) * gains, electrode=electrode))
    assert found.any()
    assert found.tolist() == ((counts <= -2048) | (counts >= 2047)).any(axis=(1, 2)).tolist()


def test_a_single_clipped_spike_is_found():
    waveforms = smooth()
    waveforms[7, 9:14] = -400
    floats = np.clip(waveforms, -150, None)

    assert np.flatnonzero(clipped(waveform_dataset(floats))).tolist() == [7]
    waveforms = simulate_day(1, 100)[0]
    waveforms[3, 11] = -128
    assert np.flatnonzero(clipped(waveform_dataset(waveforms))).tolist() == [3]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rail", [-150, -95])
def test_gaps_hide_no_clipping(rail):
    waveforms = smooth(30_000)
    waveforms[7, 9:14] = -400
    waveforms = np.clip(waveforms, rail, None)
    waveforms[:, -3:] = waveforms[::9, 30] = waveforms[20] = np.nan
    with_dead_channel = np.stack([waveforms, np.nan * waveforms], axis=2)
    found = clipped(waveform_dataset(with_dead_channel))
    assert found.tolist() == (waveforms == rail).any(axis=1).tolist()


@pytest.mark.parametrize("step", [0.1, 0.7, 1, 1.5, 4, 15, 40, 90])
@pytest.mark.parametrize("count", [30, 500, 10_000])
def test_coarse_steps_are_no_rail(step, count):
    assert not clipped(waveform_dataset(np.rint(smooth(count) / step) * 0.195)).any()


def test_copies_padding_and_scaling_are_no_rail():
    waveforms = smooth()
    largest = waveforms[[waveforms.min(axis=1).argmin()] * 3000]
    scaled = waveforms / -waveforms.min(axis=1, keepdims=True)
    for values in (np.vstack([waveforms, largest]), np.pad(waveforms + 200, (0, 4)), scaled):
        assert not clipped(waveform_dataset(values)).any()


def background(electrodes, rate_hz, duration_s=30, seed=0):
    rng, count = np.random.default_rng(seed), electrodes * rate_hz * duration_s
    shares = rng.gamma(2, size=electrodes)
    return rng.uniform(0, duration_s, count), rng.choice(electrodes, count, p=shares / shares.sum())


@pytest.mark.parametrize(("electrodes", "hit", "rate_hz"), [(5, 5, 10), (16, 10, 30), (96, 40, 50)])
def test_events_on_many_electrodes_are_found(electrodes, hit, rate_hz):
    rng, (times_s, electrode) = np.random.default_rng(1), background(electrodes, rate_hz)
    events_s = np.arange(1.0, 21).repeat(hit) + rng.uniform(0, 3e-4, 20 * hit)
    struck = np.concatenate([rng.permutation(electrodes)[:hit] for _ in range(20)])
    found = coincident(
        only_times(5000 + np.append(events_s, times_s), np.append(struck, electrode))
    )
    assert found[: 20 * hit].mean() > 0.94
    assert found[20 * hit :][np.abs(times_s - times_s.round()) > 0.001].mean() < 0.001


@pytest.mark.parametrize(("electrodes", "rate_hz"), [(4, 200), (16, 100), (96, 20), (96, 300)])
@pytest.mark.parametrize("kind", ["steady", "bursts", "coarse clock"])
def test_chance_is_no_event(electrodes, rate_hz, kind):
    times_s, electrode = background(electrodes, rate_hz, 10)
    if kind == "bursts":
        times_s = times_s // 0.05 * 0.5 + times_s % 0.05
    if kind == "coarse clock":
        times_s = np.round(times_s / 0.002) * 0.002
    assert coincident(only_times(times_s, electrode)).mean() < 0.002


def test_one_electrode_that_rings_is_no_event():
    times_s, electrode = background(8, 5)
    dataset = only_times(
        np.append(times_s, np.linspace(3, 3.0004, 12)), np.append(electrode, [0] * 12)
    )
    assert not coincident(dataset).any()


@pytest.mark.parametrize("case", awkward())
def test_awkward_electrodes_have_no_artefacts(case):
    dataset, _ = awkward()[case]
    assert clipped(dataset).tolist() == coincident(dataset).tolist() == [False] * len(dataset)
    if dataset.times_s is not None:
        assert not coincident(only_times(dataset.times_s, np.arange(len(dataset)) % 5)).any()
