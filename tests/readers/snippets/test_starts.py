"""When a recording began, as each format's header says it."""

import h5py
import numpy as np
import pytest

from tests.readers.snippets import writers
from tests.readers.snippets.checks import only, recordings

TRUTH = writers.simulate(20)


@pytest.mark.parametrize(
    ("name", "started"),
    [
        ("neuralynx_nse/STet4b.nse", "2013-09-11T17:50:22"),
        ("neuralynx_ntt_samples/Sample3.ntt", "2005-10-19T13:34:03"),
        ("plexon_jaga/Sample_JAGA_acquisition.plx", "2014-12-13T17:30:21"),
        ("axona_dvh/DVH_2013103103.set", "2013-10-31T17:20:11"),
        ("openephys_spikes/Stereotrode1_example-data.spikes", "2025-04-03T13:38:45"),
        ("openephys_npy/Stereotrode 1/waveforms.npy", ""),
    ],
)
def test_real_headers(public_data, name, started):
    assert only(public_data / "spikes" / name).started == started


@pytest.mark.parametrize(("version", "offset"), [((2, 1), ""), ((2, 3), "+00:00")])
def test_blackrock_has_utc_since_2_2(version, offset, tmp_path):
    path = writers.nev(tmp_path / "a.nev", TRUTH, version)
    assert only(path).started == f"2020-01-01T00:00:00{offset}"


def test_the_start_after_a_reset_is_not_known(tmp_path):
    ticks = np.r_[TRUTH.ticks[:10] + 10**6, TRUTH.ticks[:10]]
    parts = recordings(writers.nev(tmp_path / "a.nev", TRUTH.but(ticks=ticks)))
    assert [bool(part.started) for part in parts] == [True, False]


@pytest.mark.parametrize(
    ("written", "started"),
    [("2019/07/12 13:21:32", "2019-07-12T13:21:32"), ("2019/13/12 13:21:32", ""), (None, "")],
)
def test_newer_neuralynx_headers(written, started, tmp_path):
    path = writers.neuralynx(tmp_path / "a.nse", TRUTH, TimeCreated=written)
    assert only(path).started == started


def test_open_ephys_has_it_in_its_messages(tmp_path):
    path = writers.open_ephys_folder(tmp_path, TRUTH)
    line = "Software Time (milliseconds since midnight Jan 1st 1970 UTC): 1600000000123\n"
    (tmp_path / "sync_messages.txt").write_text(line)
    assert only(path).started == "2020-09-13T12:26:40+00:00"


@pytest.mark.parametrize(
    ("written", "kept"),
    [("2021-03-04T05:06:07-08:00", True), ("1970-01-01T00:00:00+00:00", False), ("soon", False)],
)
def test_nwb_keeps_its_offset_and_no_placeholder(written, kept, tmp_path):
    path = writers.nwb(tmp_path / "a.nwb", TRUTH)
    with h5py.File(path, "a") as file:
        file["session_start_time"] = written
    assert only(path).started == (written if kept else "")
