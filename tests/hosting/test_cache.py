import os
import pickle
import shutil

import diskcache
import numpy as np
import pandas as pd
import psutil
import pytest

from dashboard.analysis import pipeline
from dashboard.core.matrix import DenseMatrix
from dashboard.core.memory import mapping_of
from dashboard.store.cache import DiskCache
from dashboard.store.parcels import read_parcel, write_parcel
from tests.hosting.labs import dropped, ready
from tests.samples import spike_file

VALUES = np.arange(600.0).reshape(20, 30)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "cache"


@pytest.mark.parametrize(
    "array",
    [
        VALUES,
        VALUES.T,
        VALUES[::2, ::-3],
        VALUES[:0],
        VALUES[:, :0],
        VALUES.astype(">i2"),
        VALUES > 9,
        np.array(3.5),
        np.array(["a", "bc"]),
    ],
)
def test_arrays_come_back_equal_and_mapped(tmp_path, array):
    write_parcel(tmp_path / "parcel", ("odd", DenseMatrix(array)))
    found = read_parcel(tmp_path / "parcel")[1].values
    np.testing.assert_array_equal(found, array, strict=True)
    assert np.isfortran(found) == np.isfortran(array)
    assert mapping_of(found) is not None and found.flags.aligned


@pytest.mark.parametrize("copied_up_to", [0, 10**6])
def test_any_flipped_or_missing_byte_is_noticed(tmp_path, copied_up_to):
    write_parcel(tmp_path / "whole", (np.arange(5), pd.Series(["a", "b"])))
    whole = (tmp_path / "whole").read_bytes()
    for place in range(0, len(whole), 7):
        flipped = whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :]
        for name, damaged in ((f"flipped{place}", flipped), (f"cut{place}", whole[:place])):
            (tmp_path / name).write_bytes(damaged)
            with pytest.raises(ValueError, match="damaged"):
                read_parcel(tmp_path / name, copied_up_to)


def test_a_pickle_is_never_loaded(folder):
    (cache := DiskCache(folder, 10**6)).put("key", VALUES)
    next(folder.glob("*.val")).write_bytes(pickle.dumps(VALUES))
    assert cache.get("key") is None


def in_database(change):
    return lambda folder: (folder / "cache.db").write_bytes(
        change((folder / "cache.db").read_bytes())
    )


@pytest.mark.parametrize(
    "damage",
    [
        shutil.rmtree,
        in_database(lambda data: b""),
        in_database(lambda data: data[::-1]),
        in_database(lambda data: data[:4096].ljust(len(data), b"\xa5")),
        in_database(lambda data: data.replace(b"disk_min", b"disk_mix")),
        in_database(lambda data: data.replace(b"TRIGGER", b"TRIGG\xc5R")),
        in_database(lambda data: data.replace(b"old", b"odd", 1)),
    ],
)
def test_two_users_of_a_damaged_database_meet_again(folder, damage):
    (worker := DiskCache(folder, 10**6)).put("old", 1)
    worker.close()
    damage(folder)
    server = DiskCache(folder, 10**6)
    assert server.get("old") is None
    worker.put("new", 2)
    assert server.get("new") == 2


def test_the_least_recently_used_go_until_the_limit_is_met(folder):
    cache = DiskCache(folder, 3_500_000)
    for key in "abcde":
        cache.put(key, np.zeros(125_000))
    cache.get("a")
    (folder / "left by a killed job").write_bytes(bytes(10**6))
    cache.tidy()
    cache.trim()
    assert [key for key in "abcde" if cache.get(key) is not None] == ["a", "d", "e"]
    assert (
        sum(path.stat().st_size for path in folder.iterdir() if "cache.db" not in path.name)
        < 3_500_000
    )


@pytest.mark.parametrize("deleted", [False, True])
def test_what_the_cache_lost_is_computed_again(lab, tmp_path, deleted):
    spike_file(tmp_path / "day.npz", 300, seed=10 + deleted)
    view = dropped(lab, tmp_path / "day.npz")
    scores = ready(lab.shown, view).coordinates.copy()
    for path in (lab.settings.workspace / "cache").glob("*.val"):
        damaged = path.read_bytes().replace(scores[0, 0].tobytes(), bytes(8))
        path.unlink()
        path.write_bytes(damaged)
    if deleted:
        shutil.rmtree(lab.settings.workspace / "cache")
    request = lab.request(view)
    outcome = ready(pipeline.outcome_of, request, lab)
    np.testing.assert_array_equal(outcome.projection.scores, scores)


@pytest.mark.parametrize("copied_bytes", [0, 10**6])
def test_files_that_are_cut_while_they_are_open_do_no_harm(
    lab, tmp_path, monkeypatch, copied_bytes
):
    """If this fails, it may well take the whole process along."""
    monkeypatch.setattr("dashboard.server.lab.COPIED_BYTES", copied_bytes)
    waveforms = spike_file(tmp_path / "day.npz", 3000, seed=20 + copied_bytes)[0]
    view = dropped(lab, tmp_path / "day.npz")
    scores = ready(lab.shown, view).coordinates.copy()
    for path in (lab.settings.workspace / "cache").iterdir():
        os.truncate(path, 0)
    shown = ready(lab.shown, view)
    np.testing.assert_array_equal(shown.dataset.matrix.block(), waveforms)
    np.testing.assert_array_equal(shown.coordinates, scores)


@pytest.mark.skipif(not psutil.LINUX, reason="the list of mapped files is Linux's")
def test_the_database_is_not_mapped_even_if_it_was_made_with_a_log(folder):
    diskcache.Cache(folder, sqlite_journal_mode="wal").close()
    (cache := DiskCache(folder, 10**6)).put("key", 1)
    assert cache.get("key") == 1
    assert not [
        one for one in psutil.Process().memory_maps() if str(folder / "cache.db") in one.path
    ]
