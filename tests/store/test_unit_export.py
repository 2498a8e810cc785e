import io

import numpy as np
import pynwb
import pytest
from scipy.io import loadmat
from spikeinterface.extractors.nwbextractors import NwbSortingExtractor

from dashboard.analysis.edits import How, Method
from dashboard.analysis.units import sorted_as
from dashboard.errors import EigenlensError
from dashboard.spikes.dataset import waveform_dataset
from dashboard.spikes.editing import Unit
from dashboard.store.files import replacing
from dashboard.store.unit_export import write_units

TIMES_S = [9411.5, 9411.0001, 9412.25, 9411.25, 9413.0, np.nan]
ELECTRODES, LABELS = [7, 2, 7, 7, 2, 2], np.array([1, 1, 0, 1, 3, 3])
DESCRIBED = Unit(name="Größe µ", grade="single", note="=1+1\nsecond\0 line")


def recording(times_s=TIMES_S, electrode=ELECTRODES, rate_hz=30_000):
    return waveform_dataset(
        np.zeros((6, 4)), times_s=times_s, electrode=electrode, sampling_rate_hz=rate_hz
    )


def exported(dataset, file_format, labels=LABELS):
    file = io.BytesIO()
    edits = sorted_as(dataset, labels, How(Method.IMPORT))
    if 7 in edits and 1 in edits[7].sort.units:
        edits[7].sort.units[1] = DESCRIBED
    write_units(dataset, edits, file_format, file)
    return file.getvalue()


def test_csv_keeps_the_files_order_and_clock():
    lines = exported(recording(), "csv").decode().splitlines()
    assert lines[:4] == ["electrode,time_s,unit", "7,9411.5,1", "2,9411.0001,1", "7,9412.25,0"]
    assert lines[-1] == "2,,3"
    assert exported(recording(None, None), "csv").decode().split()[1:] == [
        f"1,,{u}" for u in LABELS
    ]


def test_mat_has_cluster_class_and_grades():
    mat = loadmat(io.BytesIO(exported(recording(), "mat")), simplify_cells=True)
    np.testing.assert_array_equal(mat["cluster_class"].T, [LABELS, 1000 * np.array(TIMES_S)])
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
