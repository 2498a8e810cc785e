import numpy as np
import pytest
import scipy.io

from dashboard.errors import InputError
from tests.readers.tables.writers import chosen, lines, spikes

WAVES, TIMES_S, UNITS = spikes(200)
NAMES = [f"s{k}" for k in range(32)]


def beside(*columns):
    return [[*first, *wave] for *first, wave in zip(*columns, WAVES, strict=True)]


def assert_waves(dataset):
    assert dataset.kind == "waveforms"
    np.testing.assert_equal(dataset.matrix.block(), WAVES)


@pytest.mark.parametrize(
    "rows",
    [
        WAVES,
        WAVES.T,
        [NAMES, *WAVES],
        [range(32), *WAVES],
        [["", *range(32)], *beside(range(200))],
        [np.round(np.arange(32) / 30 - 0.25, 2), *WAVES],
        [[f"spike{k}" for k in range(200)], *WAVES.T],
        [["time_ms", *range(200)], *([k / 40, *row] for k, row in enumerate(WAVES.T))],
        [[k / 40, *row] for k, row in enumerate(WAVES.T)],
    ],
)
def test_rows_or_columns_of_samples(opened, rows):
    dataset = opened(lines(rows))
    assert_waves(dataset)
    assert dataset.times_s is None


@pytest.mark.parametrize(
    "header",
    [
        ["Channel", "Unit", "Timestamp (s)", *NAMES],
        ["electrode", "cluster", "time_s", *range(32)],
        ["Channel", "Unit", "Timestamp"],
        [],
    ],
)
def test_times_units_and_electrodes(opened, header):
    dataset = opened(lines([header, *beside([7] * 200, UNITS, TIMES_S)]))
    assert_waves(dataset)
    np.testing.assert_equal(dataset.times_s, TIMES_S)
    assert dataset.annotations["unit"].tolist() == UNITS.tolist()
    assert set(dataset.annotations["electrode"]) == {7}


def test_offline_sorter_features_and_repeated_headers(opened):
    header = ["Channel", "Unit", "Timestamp", "PC 1", "Peak-Valley"]
    rows = beside(["sig001"] * 100 + ["sig002"] * 100, UNITS, TIMES_S, TIMES_S * 9, UNITS * 90)
    dataset = opened(lines([header, *rows[:100], header, *rows[100:]]))
    assert_waves(dataset)
    assert dataset.annotations["electrode"].tolist() == [1] * 100 + [2] * 100
    assert dataset.facts["Not samples"] == "PC 1 and Peak-Valley"


def test_named_rows_of_times_and_units(opened):
    rows = [["time_s", *TIMES_S], ["unit", *UNITS]]
    dataset = opened(lines(rows + [[name, *row] for name, row in zip(NAMES, WAVES.T, strict=True)]))
    assert_waves(dataset)
    np.testing.assert_equal(dataset.times_s, TIMES_S)


def test_channels_named_in_the_header(opened):
    dataset = opened(lines([[f"ch{c}_s{k}" for c in (1, 2) for k in range(16)], *WAVES]))
    assert_waves(dataset)
    assert (dataset.snippets.samples, dataset.snippets.channels) == (16, 2)


def test_time_units(contents):
    rows = beside((TIMES_S * 30_000).round().astype(int))
    unknown = contents(lines([["time", *NAMES], *rows]))
    assert (unknown.recordings[0].times_s, chosen(unknown)["time_unit"]) == (None, None)
    told = contents(lines([["time", *NAMES], *rows]), time_unit="samples", sampling_rate=30_000)
    np.testing.assert_allclose(told.recordings[0].times_s, TIMES_S, atol=2e-5)
    named = contents(lines([["Time [µs]", *NAMES], *beside(TIMES_S * 1e6)]))
    np.testing.assert_allclose(named.recordings[0].times_s, TIMES_S)


def test_ids_and_lettered_units(opened):
    letters = np.array(["", "unsorted", "a"])[UNITS]
    dataset = opened(lines([["id", "unit", *NAMES], *beside(range(500, 700), letters)]))
    assert_waves(dataset)
    assert dataset.ids[0] == "500"
    assert dataset.annotations["unit"].tolist() == (UNITS - 1).tolist()


def test_a_spike_without_a_time_names_its_line(opened):
    with pytest.raises(InputError, match="line 3: this spike has no time"):
        opened(lines([["time", "unit", *NAMES], *beside([0.0, "", *TIMES_S[2:]], UNITS)]))


def test_kind_forces_the_reading(contents):
    text = lines([["time", *NAMES], *beside(TIMES_S)])
    forced = contents(text, kind="table")
    assert chosen(forced)["kind"] == "table"
    np.testing.assert_equal(forced.recordings[0].matrix.block(), np.c_[TIMES_S, WAVES])


def test_a_column_of_signal(opened):
    signal = np.random.default_rng(0).normal(0, 5, 30_000)
    for start in range(500, 29_000, 1000):
        signal[start : start + 32] += WAVES[UNITS == 2][0]
    dataset = opened(lines(signal.round(1)[:, None]), kind="continuous", sampling_rate=30_000)
    assert len(dataset) == 29


def test_real_noisy_waveforms(opened, public_data):
    stored = scipy.io.loadmat(public_data / "spikes/pittsburgh_labelled/Noisewaveforms_2.mat")
    waves = next(v for v in stored.values() if getattr(v, "shape", ()) == (32, 3310))[:, ::5]
    for rows in (waves, waves.T):
        dataset = opened(lines(rows))
        assert dataset.kind == "waveforms"
        np.testing.assert_equal(dataset.matrix.block(), waves.T)
