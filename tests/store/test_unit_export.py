import io
from dataclasses import replace

import numpy as np
import pynwb
import pytest
from scipy.io import loadmat
from spikeinterface.extractors import read_waveclus, waveclustextractors
from spikeinterface.extractors.nwbextractors import NwbSortingExtractor

from dashboard.analysis.edits import How, Method
from dashboard.analysis.units import sorted_as
from dashboard.errors import EigenlensError
from dashboard.spikes.dataset import waveform_dataset
from dashboard.spikes.editing import Unit
from dashboard.store.files import replacing
from dashboard.store.unit_export import unit_files

TIMES_S = [9411.5, 9411.0001, 9412.25, 9411.25, 9413.0, np.nan]
ELECTRODES, LABELS = [7, 2, 7, 7, 2, 2], np.array([1, 1, 0, 1, 3, 3])
DESCRIBED = Unit(name="Größe µ", grade="single", note="=1+1\nsecond\0 line")


def recording(times_s=TIMES_S, electrode=ELECTRODES, rate_hz=30_000):
    return waveform_dataset(
        np.zeros((6, 4)), times_s=times_s, electrode=electrode, sampling_rate_hz=rate_hz
    )


def exported(dataset, file_format, labels=LABELS):
    edits = sorted_as(dataset, labels, How(Method.IMPORT))
    if 7 in edits and 1 in edits[7].sort.units:
        edits[7].sort.units[1] = DESCRIBED
    return dict(unit_files(dataset, edits, file_format))[""]


def test_csv_keeps_the_files_order_and_clock():
    lines = exported(recording(), "csv").decode().splitlines()
    assert lines[:4] == ["electrode,time_s,unit", "7,9411.5,1", "2,9411.0001,1", "7,9412.25,0"]
    assert lines[-1] == "2,,3"
    assert exported(recording(None, None), "csv").decode().split()[1:] == [
        f"1,,{u}" for u in LABELS
    ]


def test_mat_has_cluster_class_and_grades():
    mat = loadmat(io.BytesIO(exported(recording(), "mat")), simplify_cells=True)
    np.testing.assert_array_equal(
        mat["cluster_class"].T, [[3, 1, 0, 3, 2, 2], 1000 * np.array(TIMES_S)]
    )
    np.testing.assert_array_equal(
        [mat["electrode"], mat["unit"], mat["time_s"]], [ELECTRODES, LABELS, TIMES_S]
    )
    units = mat["units"]
    assert (units["electrode"].tolist(), units["unit"].tolist()) == ([2, 2, 7], [1, 3, 1])
    assert [units[key][2] for key in ("name", "grade", "note")] == [
        "Größe µ",
        "single",
        "=1+1\nsecond line",
    ]


def test_mat_needs_neither_times_nor_units():
    mat = loadmat(io.BytesIO(exported(recording(None, None), "mat", 0 * LABELS)))
    np.testing.assert_array_equal(mat["cluster_class"], [[0, np.nan]] * 6)


@pytest.mark.parametrize("rate_hz", [30_000, None])
def test_nwb_is_valid_and_loads_in_spikeinterface(tmp_path, rate_hz):
    with replacing(path := tmp_path / "units.nwb") as file:
        file.write(exported(recording(rate_hz=rate_hz), "nwb"))
    assert pynwb.validate(path=path) == []
    for use_pynwb in (False, True):
        sorting = NwbSortingExtractor(path, use_pynwb=use_pynwb)
        assert sorting.sampling_frequency == pytest.approx(rate_hz or 1e6)
        trains = [sorting.get_unit_spike_train(u) / (rate_hz or 1e6) for u in sorting.unit_ids]
        assert [train.tolist() for train in trains] == [[9411.0001], [9413], [9411.25, 9411.5]]
        assert sorting.get_property("electrode").tolist() == [2, 2, 7]
        assert sorting.get_property("unit").tolist() == [1, 3, 1]
        assert sorting.get_property("label").tolist() == ["", "", "Größe µ"]


def test_nwb_without_units_is_an_empty_table(tmp_path):
    (path := tmp_path / "units.nwb").write_bytes(exported(recording(), "nwb", 0 * LABELS))
    assert pynwb.validate(path=path) == []
    with pynwb.NWBHDF5IO(path) as file:
        assert len(file.read().units) == 0


def test_what_cannot_be_written_is_explained():
    with pytest.raises(EigenlensError, match="CSV or MAT"):
        exported(recording(None), "nwb")
    with pytest.raises(EigenlensError, match=r"not as \.xls"):
        exported(recording(), "xls")


@pytest.fixture(scope="module")
def tetrodes():
    """Two tetrodes, each with a unit 1 and a unit 2 whose waveforms say who they are."""
    rng, count = np.random.default_rng(0), 400
    electrode, labels = rng.choice([3, 8], count), rng.integers(3, size=count)
    shape = -np.exp(-0.5 * (np.arange(32) - 9) ** 2 / 4)[:, None] * [1, 0.5, 0.25, 0.1]
    waves = shape * (20 * electrode + 50 * labels)[:, None, None] + rng.normal(size=(count, 32, 4))
    times_s = np.sort(rng.choice(3_000_000, count, replace=False)) / 30_000
    dataset = waveform_dataset(
        waves, times_s=times_s, electrode=electrode, sampling_rate_hz=30_000, microvolts=True
    )
    own = [(electrode == e) & (labels == u) for e in (3, 8) for u in (1, 2)]
    return replace(dataset, started="2026-03-05T09:30:00+00:00"), labels, waves, own


def test_mat_loads_in_read_waveclus_with_each_electrodes_units_apart(
    tmp_path, tetrodes, monkeypatch
):
    # The reader calls float() on a 1 × 1 array, which NumPy refuses from 2.4 on, for any MAT file.
    monkeypatch.setattr(waveclustextractors, "float", lambda one: one.item().item(), raising=False)
    dataset, labels, _, own = tetrodes
    (path := tmp_path / "units.mat").write_bytes(exported(dataset, "mat", labels))
    sorting = read_waveclus(path)
    assert sorting.sampling_frequency == 30_000
    for unit, rows in zip(sorting.unit_ids, own, strict=True):
        np.testing.assert_array_equal(
            sorting.get_unit_spike_train(unit), np.rint(30_000 * dataset.times_s[rows])
        )


def test_nwb_has_the_start_electrodes_mean_waveforms_and_quality(tmp_path, tetrodes):
    dataset, labels, waves, own = tetrodes
    (path := tmp_path / "units.nwb").write_bytes(exported(dataset, "nwb", labels))
    assert pynwb.validate(path=path) == []
    with pynwb.NWBHDF5IO(path) as file:
        nwb = file.read()
        units = nwb.units.to_dataframe()
    assert nwb.session_start_time.isoformat() == dataset.started
    assert [w["group_name"].tolist() for w in units["electrodes"]] == [
        [f"electrode {e}"] * 4 for e in (3, 3, 8, 8)
    ]
    np.testing.assert_allclose(
        list(units["waveform_mean"]), [waves[r].mean(axis=0) / 1e6 for r in own], atol=1e-9
    )
    assert units["count"].tolist() == [rows.sum() for rows in own]
    np.testing.assert_allclose(units["amplitude"], [110, 160, 210, 260], atol=1)
