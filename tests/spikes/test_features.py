import numpy as np
import pytest

from dashboard.spikes.dataset import waveform_dataset
from dashboard.spikes.features import measure, measure_wire

RATE_HZ = 30_000


def spikes(widths_ms, run_up=0.0, rebound=0.4):
    """Return (spikes, 1, 48): troughs of -100 at any phase of the clock, and a peak after each."""
    phases = np.random.default_rng(0).random((len(widths_ms), 1))
    ms = (np.arange(48) - 16 - phases) * 1000 / RATE_HZ
    lobes = ((-0.35, run_up), (0, -1), (np.asarray(widths_ms)[:, None], rebound))
    return 100 * sum(size * np.exp(-(((ms - at) / 0.1) ** 2)) for at, size in lobes)[:, None]


def test_heights_and_energy_are_those_of_the_samples_that_are_there():
    cube = np.random.default_rng(1).normal(size=(50, 4, 32))
    cube[::3, 1, 5:9], cube[1::3, 2, 0] = np.nan, np.inf
    found, known = measure(cube), np.ma.masked_invalid(cube)
    np.testing.assert_allclose(found.peak, known.max(axis=2))
    np.testing.assert_allclose(found.trough, known.min(axis=2))
    np.testing.assert_allclose(found.energy, np.sqrt((known**2).mean(axis=2)))
    assert (found.width > 0).all()


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("run_up", "rebound"), [(0, 0.4), (0.4, 0.2), (0, 1.3)])
def test_width_is_found_between_samples_whichever_way_a_spike_points(sign, run_up, rebound):
    widths_ms = np.linspace(0.35, 0.8, 200)
    found = measure(sign * spikes(widths_ms, run_up, rebound), RATE_HZ).width[:, 0]
    assert np.abs(found - widths_ms).max() < 0.1 * 1000 / RATE_HZ


def test_an_unsigned_file_measures_as_the_signed_one():
    signed = spikes(np.full(20, 0.5)).round()
    np.testing.assert_allclose(measure((signed + 32768).astype(np.uint16)), measure(signed))


def test_a_signal_that_crosses_zero_keeps_its_zero():
    cube = spikes([0.5]) + 30
    assert measure(cube).trough == cube.min()


def test_a_flat_wire_has_no_width_and_an_absent_one_no_measures():
    found = np.array(measure(np.array([[[0.0] * 8, [np.nan] * 8]])))[:, 0]
    np.testing.assert_array_equal(found.T, [[0, 0, 0, np.nan], [np.nan] * 4])


def test_a_snippet_that_ends_on_its_main_lobe_has_a_width():
    assert measure(np.array([[[0.0, 1, 0, -3, -9]]])).width == 3


def test_a_wire_of_a_long_recording_is_measured_in_blocks_alike():
    cube = np.random.default_rng(2).integers(1000, 3000, (9000, 2, 32), np.uint16)
    cube[:, :, 0] = 2048
    dataset = waveform_dataset(cube.transpose(0, 2, 1), sampling_rate_hz=RATE_HZ)
    found = measure_wire(dataset.matrix, dataset.snippets, 1)
    np.testing.assert_allclose(found, np.array(measure(cube, RATE_HZ))[..., 1], rtol=1e-6)
