import json

import numpy as np
import pytest
from neo.rawio.openephysrawio import make_spikes_dtype

from dashboard.errors import InputError
from dashboard.readers.snippets import open_ephys
from tests.readers.snippets.checks import assert_microvolts, column, only, waveforms
from tests.readers.snippets.writers import open_ephys_folder, simulate


def test_real_spikes_file_agrees_with_neos_record(public_data):
    path = public_data / "spikes/openephys_spikes/Stereotrode1_example-data.spikes"
    records = np.fromfile(path, make_spikes_dtype(path), offset=1024)
    dataset = only(path)
    assert_microvolts(dataset, (records["samples"].reshape(174, 2, 40) - 32_768.0) * 0.05)
    np.testing.assert_array_equal(dataset.times_s, records["timestamp"] / 40_000)


def test_real_folders_become_electrodes(public_data):
    paths = sorted((public_data / "spikes/openephys_npy").glob("*/waveforms.npy"))
    dataset = only(*paths)
    expected = np.concatenate([np.load(path) for path in paths])
    np.testing.assert_array_equal(waveforms(dataset), expected, strict=True)
    assert np.bincount(column(dataset, "electrode")).tolist() == [0, 189, 184]
    assert dataset.snippets.sampling_rate_hz == 40_000
    assert len(only(paths[0].with_name("clusters.npy"))) == 189


def test_the_structure_opens_every_electrode_with_its_gain(tmp_path):
    truth = simulate(5, 4)
    for number in (10, 2):
        open_ephys_folder(tmp_path, truth, number)
    dataset = only(tmp_path / "structure.oebin")
    assert column(dataset, "electrode").tolist() == [2] * 5 + [10] * 5
    assert_microvolts(dataset, np.concatenate([truth.steps * 0.5, truth.steps * 2.5]))


def test_two_days_are_not_joined(tmp_path):
    days = [open_ephys_folder(tmp_path / day, simulate(5, 4)) for day in "ab"]
    assert len(only(*days)) == 5
    copies = [path.parent.rename(tmp_path / f"day{n}") / path.name for n, path in enumerate(days)]
    assert len(only(*copies)) == 5


def test_unsynchronised_times_come_from_sample_numbers(tmp_path):
    truth = simulate(5, 4)
    path = open_ephys_folder(tmp_path, truth)
    np.save(path.with_name("timestamps.npy"), np.full(5, -1.0))
    np.testing.assert_allclose(only(path).times_s, truth.ticks / 30_000)
    (tmp_path / "structure.oebin").unlink()
    assert only(path).times_s is None
    np.testing.assert_allclose(only(path, sampling_rate=20_000).times_s, truth.ticks / 20_000)


def test_names_before_version_0_6(tmp_path):
    truth, folder = simulate(30, electrodes=3), tmp_path / "spikes/Sorter-104.0/spike_group_1"
    folder.mkdir(parents=True)
    np.save(folder / "spike_waveforms.npy", truth.steps[:, 0])
    np.save(folder / "spike_times.npy", truth.ticks)
    np.save(folder / "spike_electrode_indices.npy", truth.electrode)
    entry = {"folder_name": "Sorter-104.0/spike_group_1/", "sample_rate": 25_000}
    (tmp_path / "structure.oebin").write_text(json.dumps({"spikes": [entry]}))
    dataset = only(folder / "spike_waveforms.npy")
    np.testing.assert_array_equal(waveforms(dataset), truth.steps)
    np.testing.assert_array_equal(column(dataset, "electrode"), truth.electrode)
    np.testing.assert_allclose(dataset.times_s, truth.ticks / 25_000)


def test_bad_partners_are_named(tmp_path):
    path = open_ephys_folder(tmp_path, simulate(5, 4))
    np.save(path.with_name("clusters.npy"), np.zeros(4, int))
    with pytest.raises(InputError, match=r"clusters\.npy: it has 4 values for 5"):
        only(path)
    np.save(path.with_name("clusters.npy"), np.array([{}] * 5))
    with pytest.raises(InputError, match=r"clusters\.npy"):
        only(path)
    path.unlink()
    with pytest.raises(InputError, match=r"waveforms\.npy is missing"):
        only(path.with_name("timestamps.npy"))


def test_someones_own_arrays_are_not_claimed(tmp_path):
    for name in ("timestamps.npy", "clusters.npy", "waveforms.npy"):
        np.save(tmp_path / name, np.zeros(3))
    path = tmp_path / "waveforms.npy"
    assert not open_ephys.BINARY.recognises(path, path.read_bytes())
