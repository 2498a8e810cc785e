import numpy as np
import pytest
from scipy.signal import butter, sosfiltfilt

from dashboard.spikes.detection import detect_spikes
from tests.readers.arrays.samples import recording


def assert_finds(samples, peaks):
    distance = abs(samples[:, None] - peaks)
    assert distance.min(axis=0).max() <= 2
    assert len(samples) <= 1.05 * len(peaks)


@pytest.mark.parametrize("rate_hz", [10_000, 30_000])
@pytest.mark.parametrize(("sign", "polarity"), [(-1, "negative"), (1, "positive")])
def test_either_polarity_is_found(rate_hz, sign, polarity):
    signal, peaks = recording(rate_hz=rate_hz, sign=sign)
    found = detect_spikes(signal, rate_hz)
    assert found.polarities == (polarity,)
    assert found.waveforms.shape[1:] == (16 * rate_hz // 10_000, 1)
    assert_finds(found.peak_samples, peaks)


def test_both_polarities_count_each_spike_once():
    (down, peaks), (up, _) = recording(), recording(sign=1, seed=1)
    found = detect_spikes(np.r_[down, up], 30_000, polarity="both")
    assert_finds(found.peak_samples, np.r_[peaks, peaks + len(down)])


@pytest.mark.parametrize("chunk_cells", [2400, 7919, 50_000])
def test_chunks_change_nothing(monkeypatch, chunk_cells):
    signal, _ = recording(1, 4)
    whole = detect_spikes(signal, 30_000, threshold=3)
    monkeypatch.setattr("dashboard.spikes.detection.CHUNK_CELLS", chunk_cells)
    chunked = detect_spikes(signal, 30_000, threshold=3)
    np.testing.assert_array_equal(chunked.peak_samples, whole.peak_samples)
    np.testing.assert_allclose(chunked.waveforms, whole.waveforms, atol=1e-4)


def test_snippets_and_noise_are_those_of_the_filtered_signal():
    signal, _ = recording(channels=2)
    filtered = sosfiltfilt(butter(2, (300, 6000), "band", fs=3e4, output="sos"), signal, axis=0)
    found = detect_spikes(signal, 30_000)
    expected = filtered[found.peak_samples[:, None] + np.arange(-15, 33)]
    np.testing.assert_allclose(found.waveforms, expected, atol=1e-3)
    np.testing.assert_allclose(found.noise_sd, np.median(abs(filtered), 0) / 0.6745, rtol=0.03)


def test_many_channels_are_separate_electrodes_each_with_its_polarity():
    (down, peaks), (up, _) = recording(channels=4), recording(sign=1)
    found = detect_spikes(np.c_[down, up, np.full(len(up), 7)], 30_000)
    assert found.polarities[:5] == ("negative",) * 4 + ("positive",)
    assert set(found.electrode) == set(range(5))
    for electrode in range(5):
        assert_finds(found.peak_samples[found.electrode == electrode], peaks)


@pytest.mark.parametrize("filler", [1000, np.nan])
def test_a_blank_stretch_does_not_lower_the_threshold(filler):
    signal, peaks = recording(1)
    padded = np.r_[signal, np.full((90_000, 1), filler)]
    assert_finds(detect_spikes(padded, 30_000).peak_samples, peaks)


def test_the_lobes_of_a_huge_spike_are_no_spikes():
    signal, peaks = recording()
    clean = np.zeros(len(signal))
    clean[peaks[::4]] = -5000
    huge = signal[:, 0] + np.convolve(clean, np.hanning(15), "same")
    assert_finds(detect_spikes(huge[:, None], 30_000).peak_samples, peaks)
