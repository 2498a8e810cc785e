from contextlib import contextmanager
from datetime import UTC, datetime

import h5py
import numpy as np
import pytest
from pynwb import NWBHDF5IO, NWBFile
from pynwb.ecephys import ElectricalSeries, SpikeEventSeries
from pynwb.misc import Units

from dashboard.errors import InputError
from dashboard.readers.hdf5 import NWB
from tests.readers.snippets import writers
from tests.readers.snippets.checks import assert_microvolts, column, only, recordings, waveforms

TRUTH = writers.simulate(40, 4)
TIMES_S = TRUTH.ticks / 30_000


@contextmanager
def new_file(path):
    """Yield an NWB file with eight channels, numbered from 10, that pynwb then writes."""
    file = NWBFile("test", "test", datetime(2020, 1, 1, tzinfo=UTC))
    group = file.create_electrode_group("shank", "test", "CA1", file.create_device("probe"))
    for channel in range(8):
        file.add_electrode(id=10 + channel, group=group, location="CA1")
    yield file
    with NWBHDF5IO(path, "w") as io:
        io.write(file)


def add_series(file, name, channels, data, kind=SpikeEventSeries, **more):
    electrodes = file.create_electrode_table_region(channels, "wires")
    more = {"timestamps": TIMES_S} | more
    series = kind(name=name, data=data, electrodes=electrodes, **more)
    file.add_acquisition(series)
    return series


def test_series_are_electrodes_with_the_sort_of_the_units_table(tmp_path):
    with new_file(tmp_path / "a.nwb") as file:
        first = add_series(file, "a", [0, 1, 2, 3], TRUTH.steps, conversion=2e-6, offset=1e-5)
        add_series(file, "b", [4, 5, 6, 7], TRUTH.steps * 1e-6, timestamps=first)  # a soft link
        for unit in (1, 2, 3):
            file.add_unit(spike_times=TIMES_S[TRUTH.unit == unit], electrodes=[0, 1, 2, 3])
    with h5py.File(tmp_path / "a.nwb", "a") as file:
        file["acquisition/a/channel_conversion"] = [1.0, 2.0, 3.0, 4.0]
    dataset = only(tmp_path / "a.nwb")
    scaled = TRUTH.steps * 2 * np.arange(1, 5)[:, np.newaxis] + 10
    assert_microvolts(dataset, np.concatenate([scaled, TRUTH.steps]))
    assert column(dataset, "electrode").tolist() == [10] * 40 + [14] * 40
    assert column(dataset, "unit").tolist() == TRUTH.unit.tolist() + [0] * 40
    np.testing.assert_array_equal(dataset.times_s, np.tile(TIMES_S, 2))


@pytest.mark.filterwarnings("ignore:SpikeEventSeries.*second dimension")
def test_series_of_different_shapes_are_separate_recordings(tmp_path):
    with new_file(tmp_path / "a.nwb") as file:
        add_series(file, "a", [0, 1, 2, 3], TRUTH.steps * 1e-6)
        add_series(file, "b", [4], TRUTH.steps[:, 0] * 1e-6)
    names = [dataset.name for dataset in recordings(tmp_path / "a.nwb")]
    assert names == ["Electrode 10 (4 × 32 samples)", "Electrode 14 (32 samples)"]


@pytest.mark.filterwarnings("ignore:Shape of data")  # pynwb flattens single-wire spikes
@pytest.mark.parametrize("wires", [slice(None), 0])
def test_units_table_with_waveforms(wires, tmp_path):
    with new_file(tmp_path / "a.nwb") as file:
        file.units = Units(name="units", waveform_rate=30_000.0, electrode_table=file.electrodes)
        for unit in range(4):
            own = TRUTH.unit == unit
            volts = TRUTH.steps[own, wires] * 1e-6
            file.add_unit(spike_times=TIMES_S[own], waveforms=volts, electrodes=[5, 4, 6, 7])
    dataset, order = only(tmp_path / "a.nwb"), TRUTH.unit.argsort(kind="stable")
    assert_microvolts(dataset, TRUTH.steps[order, wires].reshape(40, -1, 32))
    np.testing.assert_array_equal(dataset.times_s, TIMES_S[order])
    np.testing.assert_array_equal(column(dataset, "unit"), TRUTH.unit[order] + 1)
    assert set(column(dataset, "electrode")) == {14}
    assert dataset.snippets.sampling_rate_hz == 30_000


def test_steps_labelled_as_volts_stay_as_stored(tmp_path):
    with new_file(tmp_path / "a.nwb") as file:
        add_series(file, "a", [0, 1, 2, 3], TRUTH.steps)
    dataset = only(tmp_path / "a.nwb")
    assert not dataset.snippets.microvolts
    np.testing.assert_array_equal(waveforms(dataset), TRUTH.steps, strict=True)


def test_a_continuous_signal_is_left_to_the_hdf5_reader(tmp_path):
    path = tmp_path / "a.nwb"
    with new_file(path) as file:
        add_series(file, "raw", [0, 1], np.zeros((40, 2)), ElectricalSeries)
        file.add_unit(spike_times=TIMES_S)
    assert not NWB.recognises(path, path.read_bytes())


def test_units_without_waveforms_say_so(tmp_path):
    with new_file(tmp_path / "a.nwb") as file:
        file.add_unit(spike_times=TIMES_S)
    with pytest.raises(InputError, match="no waveform for each spike"):
        only(tmp_path / "a.nwb")


@pytest.mark.parametrize("way", ["link", "soft link", "storage", "virtual", "loop", "unwritten"])
def test_data_that_is_not_in_the_file_is_refused(way, tmp_path):
    path, other = (writers.nwb(tmp_path / name, TRUTH) for name in ("a.nwb", "b.nwb"))
    name, shape = "/acquisition/spikes/data", TRUTH.steps.shape
    with h5py.File(path, "a") as file:
        del file[name]
        if way == "link":
            file[name] = h5py.ExternalLink(other, name)
        elif way == "soft link":
            file["outside"] = h5py.ExternalLink(other, "/")
            file[name] = h5py.SoftLink("/outside" + name)
        elif way == "storage":
            file.create_dataset(name, shape, "i2", external=str(other))
        elif way == "virtual":
            layout = h5py.VirtualLayout(shape, "i2")
            layout[:] = h5py.VirtualSource(other, name, shape)
            file.create_virtual_dataset(name, layout)
        elif way == "loop":
            file[name] = h5py.SoftLink(name)
        else:
            file.create_dataset(name, (10**7, 4, 32), "i2", chunks=True)
    with pytest.raises(InputError, match=r"links out of the file|never written"):
        only(path)


def test_a_name_in_another_encoding_is_still_text(tmp_path):
    path = writers.nwb(tmp_path / "a.nwb", TRUTH)
    with h5py.File(path, "a") as file:
        file.move("acquisition/spikes", "acquisition/tétrode".encode("latin-1"))
    assert only(path).facts["Series"] == "/acquisition/t\ufffdtrode"
