import numpy as np
import pytest
from scipy.signal import butter, sosfiltfilt

from dashboard.spikes.detection import detect_spikes, find_wiring
from tests.readers.arrays.samples import recording
from tests.spikes.signals import RATE_HZ, add, noise, shape, train


def detect(signal, rate_hz, **options):
    return detect_spikes(signal, rate_hz, find_wiring(signal, rate_hz), **options)


def assert_finds(samples, peaks):
    distance = abs(samples[:, None] - peaks)
    assert distance.min(axis=0).max() <= 2
    assert len(samples) <= 1.05 * len(peaks)


@pytest.mark.parametrize("rate_hz", [10_000, 30_000])
@pytest.mark.parametrize("sign", [-1, 1])
def test_either_polarity_is_found(rate_hz, sign):
    signal, peaks = recording(rate_hz=rate_hz, sign=sign)
    found = detect(signal, rate_hz)
    assert set(found.signs) == {sign}
    assert found.waveforms.shape[1:] == (16 * rate_hz // 10_000, 1)
    assert_finds(found.peak_samples, peaks)


def test_both_polarities_count_each_spike_once():
    (down, peaks), (up, _) = recording(), recording(sign=1, seed=1)
    found = detect(np.r_[down, up], 30_000, polarity="both")
    assert_finds(found.peak_samples, np.r_[peaks, peaks + len(down)])


@pytest.mark.parametrize("chunk_cells", [2400, 7919, 50_000])
def test_chunks_change_nothing(monkeypatch, chunk_cells):
    signal, _ = recording(1, 4)
    whole = detect(signal, 30_000, threshold=3)
    monkeypatch.setattr("dashboard.spikes.detection.CHUNK_CELLS", chunk_cells)
    chunked = detect(signal, 30_000, threshold=3)
    np.testing.assert_array_equal(chunked.peak_samples, whole.peak_samples)
    np.testing.assert_allclose(chunked.waveforms, whole.waveforms, atol=1e-4)


def test_snippets_and_noise_are_those_of_the_filtered_signal():
    signal, _ = recording(channels=2)
    filtered = sosfiltfilt(butter(2, (300, 6000), "band", fs=3e4, output="sos"), signal, axis=0)
    found = detect(signal, 30_000)
    expected = filtered[found.peak_samples[:, None] + np.arange(-15, 33)]
    np.testing.assert_allclose(found.waveforms, expected, atol=1e-3)
    (noise_sd,) = find_wiring(signal, 30_000).noise_sd
    np.testing.assert_allclose(noise_sd, np.median(abs(filtered), 0) / 0.6745, rtol=0.03)


def test_each_electrode_has_its_dominant_polarity():
    (down, peaks), (up, _) = recording(channels=4), recording(sign=1)
    signal = np.c_[down, up, np.full(len(up), 7)]
    wiring = find_wiring(signal, 30_000, width=1, subtract=False)
    found = detect_spikes(signal, 30_000, wiring, polarity="dominant")
    np.testing.assert_array_equal(found.signs, np.where(found.electrode == 4, 1, -1))
    assert set(found.electrode) == set(range(5))
    for electrode in range(5):
        assert_finds(found.peak_samples[found.electrode == electrode], peaks)


@pytest.mark.parametrize("filler", [1000, np.nan])
def test_a_blank_stretch_does_not_lower_the_threshold(filler):
    signal, peaks = recording(1)
    padded = np.r_[signal, np.full((90_000, 1), filler)]
    assert_finds(detect(padded, 30_000).peak_samples, peaks)


def test_the_lobes_of_a_huge_spike_are_no_spikes():
    signal, peaks = recording()
    clean = np.zeros(len(signal))
    clean[peaks[::4]] = -5000
    huge = signal[:, 0] + np.convolve(clean, np.hanning(15), "same")
    assert_finds(detect(huge[:, None], 30_000).peak_samples, peaks)


def test_each_neuron_is_timed_at_its_own_peak_unless_a_polarity_is_given():
    signal = noise(rng := np.random.default_rng(0), 1, 10)
    peaks = train(rng, signal, 30)
    for first, size in enumerate((-30, 16, 10)):
        add(signal, peaks[first::3], [size], shape(0.7))
    assert_finds(detect(signal, RATE_HZ).peak_samples, peaks)
    downward = detect(signal, RATE_HZ, polarity="negative").peak_samples
    assert abs(downward[:, None] - peaks[::3]).min() > 5


@pytest.mark.parametrize("second", [0.97, 1, 1.03, 1.06])
@pytest.mark.parametrize(("size", "after_ms"), [(10, 0.4), (-12, 0.7), (25, 1.2)])
def test_equal_lobes_give_one_spike_always_at_the_same_lobe(second, size, after_ms):
    signal = noise(rng := np.random.default_rng(1), 1, 5)
    peaks = add(signal, train(rng, signal, 30), [size], shape(second, after_ms))
    lags = detect(signal, RATE_HZ).peak_samples[:, None] - peaks
    lags = lags[abs(lags) < 40]
    assert len(lags) == len(peaks)
    assert np.ptp(lags) <= 5


def test_noise_crosses_one_way_only_but_a_small_upward_neuron_is_kept():
    signal = noise(rng := np.random.default_rng(2), 1, 10)
    peaks = train(rng, signal, 20)
    add(signal, peaks[::2], [20])
    assert len(detect(signal, RATE_HZ, threshold=3.5, polarity="positive").signs) > 150
    assert (detect(signal, RATE_HZ, threshold=3.5).signs > 0).sum() < 3
    add(signal, peaks[1::2], [-9])
    assert (detect(signal, RATE_HZ).signs > 0).sum() == pytest.approx(100, abs=5)
