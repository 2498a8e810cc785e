import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from dashboard.errors import EigenlensError
from dashboard.readers.contract import ReadOptions
from dashboard.readers.formats import read
from dashboard.spikes.dataset import waveform_dataset
from dashboard.spikes.harmonising import bring_into_line, format_of
from dashboard.spikes.simulate import simulate_day

FIRST, SECOND = (simulate_day(number, 2000)[0].astype(float) for number in (1, 2))


def day(waves, rate_hz=30_000, **more):
    return waveform_dataset(waves, sampling_rate_hz=rate_hz, **more)


def smooth_spikes(rate_hz, samples, trough_ms):
    ms = np.arange(samples) * 1000 / rate_hz - trough_ms
    wave = 0.4 * np.exp(-(((ms - 0.4) / 0.25) ** 2)) - np.exp(-((ms / 0.15) ** 2))
    return day(np.linspace(50, 100, 300)[:, None, None] * wave[:, None] * [1, 0.5], rate_hz)


def triggered(width, before):
    """Cut each spike where it first passes a threshold, as an acquisition system does."""
    rng = np.random.default_rng(0)
    lags = np.arange(120) - 60 + rng.random((1500, 1))
    traces = rng.normal(0, 3, lags.shape) - 80 * np.exp(-0.5 * (lags / width) ** 2)
    starts = (traces < -25).argmax(axis=1) - before
    return day(sliding_window_view(traces, 48, axis=1)[np.arange(len(traces)), starts])


@pytest.mark.parametrize("moved", [-2, 0, 2])
def test_ordinary_days_come_through_untouched(moved):
    second = day(np.roll(SECOND, moved, axis=1))
    found, notes = bring_into_line(second, format_of(day(FIRST)))
    assert found is second and notes == ()


def test_the_threshold_crossing_tells_the_rig_from_the_neurons():
    reference, broader = format_of(triggered(2, before=10)), triggered(5, before=10)
    assert format_of(broader).trough > reference.trough + 4
    assert bring_into_line(broader, reference)[1] == ()
    found, notes = bring_into_line(triggered(5, before=12), reference)
    np.testing.assert_allclose(
        found.matrix.values[:, :46], broader.matrix.values[:, :46], atol=1e-4
    )
    assert "Moved 2 samples earlier" in notes[0]


def test_a_broader_neuron_is_no_shift_even_in_few_spikes():
    narrow, broad = (triggered(width, before=10).take(np.arange(90)) for width in (2, 5))
    assert format_of(broad).crossing is None
    assert bring_into_line(broad, format_of(narrow))[1] == ()


def test_a_spike_that_moved_as_a_whole_is_moved_back():
    found, notes = bring_into_line(day(np.roll(SECOND, 5, axis=1)), format_of(day(FIRST)))
    np.testing.assert_allclose(found.matrix.values[:, :43], SECOND[:, :43], atol=1e-4)
    assert "5 samples earlier" in notes[0]


def test_lobes_that_trade_places_are_no_change_of_polarity():
    def biphasic(rebound):
        lobes = np.exp(-((np.arange(48) - [[11], [22]]) ** 2) / 10)
        return np.linspace(50, 100, 300)[:, None] * ([-1, rebound] @ lobes)

    reference = format_of(day(biphasic(0.9)))
    assert bring_into_line(day(biphasic(1.1)), reference)[1] == ()
    with pytest.raises(EigenlensError, match="polarity"):
        bring_into_line(day(-biphasic(0.9)), reference)


def test_a_shorter_snippet_is_placed_and_padded():
    values = FIRST[:, 3:35].copy()
    values[0, 5] = np.nan
    found, notes = bring_into_line(day(values), format_of(day(FIRST)))
    expected = np.pad(values, ((0, 0), (3, 13)), constant_values=np.nan)
    np.testing.assert_allclose(found.matrix.values, expected, atol=1e-4)
    assert "3 samples later" in notes[0] and "lack 16 samples" in notes[1]
    assert format_of(found).trough == pytest.approx(11, abs=0.5)


def test_a_longer_snippet_is_cropped():
    found, notes = bring_into_line(day(FIRST), format_of(day(FIRST[:, :32])))
    np.testing.assert_allclose(found.matrix.values, FIRST[:, :32], atol=1e-4)
    assert notes == ("Cut 16 samples that the reference's snippets do not cover.",)


@pytest.mark.parametrize(("rate_hz", "samples"), [(20_000, 44), (40_000, 90)])
def test_another_rate_is_resampled(rate_hz, samples):
    reference = smooth_spikes(30_000, 48, 0.4)
    found, notes = bring_into_line(smooth_spikes(rate_hz, samples, 0.6), format_of(reference))
    assert found.snippets == reference.snippets
    np.testing.assert_allclose(found.matrix.values, reference.matrix.values, atol=0.2)
    assert notes[0].startswith("Resampled") and "6 samples earlier" in notes[1]


def test_stated_gains_are_named_and_real_sizes_kept():
    first, second = (
        day(size * FIRST, microvolts=True, facts={"Gain": f"{size} µV per stored unit"})
        for size in (1, 3)
    )
    found, (note,) = bring_into_line(second, format_of(first))
    assert found is second and "3 µV" in note


def test_a_file_that_states_its_inversion_is_turned(public_data, tmp_path):
    stored = (public_data / "spikes/neuralynx_tt3_klustakwik/TT3_1m.ntt").read_bytes()
    path = tmp_path / "no_gain.ntt"
    path.write_bytes(stored.replace(b"-ADBitVolts", b"-Irrelevant"))
    (inverted,) = read([path], ReadOptions()).recordings
    upright = -inverted.matrix.block()
    reference = replace(inverted, matrix=replace(inverted.matrix, values=upright), facts={})
    found, (note,) = bring_into_line(inverted, format_of(reference))
    np.testing.assert_allclose(found.matrix.values, upright, atol=1e-2)
    assert "upside down" in note


@pytest.mark.parametrize(
    ("other", "named"),
    [
        (day(-SECOND), "polarity"),
        (day(4 * SECOND), "gain"),
        (day(SECOND / 4), "gain"),
        (day(SECOND, microvolts=True), "microvolts"),
        (day(SECOND[:, :32], rate_hz=None), "sampling rate"),
        (day(SECOND[:, 4:20]), "cover only 16"),
        (day(np.dstack([SECOND, SECOND])), "2 channels"),
    ],
)
def test_what_the_files_do_not_explain_is_refused(other, named):
    with pytest.raises(EigenlensError, match=named):
        bring_into_line(other, format_of(day(FIRST)))


@pytest.mark.parametrize("waves", [FIRST, FIRST[:1], np.zeros((300, 8))])
def test_a_form_is_plain_json(waves):
    form = asdict(format_of(day(waves)))
    assert json.loads(json.dumps(form, allow_nan=False)) == form
