"""Exports, Fst and sheets are made by jobs, once, and from the state that was asked for."""

import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dashboard.analysis import groups, tables
from dashboard.analysis.edits import NAMED
from dashboard.core.caching import OF_THE_PROCESS
from dashboard.core.selection import Circle
from dashboard.server import differences, editing, jobs
from tests.hosting.labs import current, ready
from tests.samples import spike_file, write_panel

PATIENT = {"Prefer": "respond-async"}


@pytest.fixture
def started(bench, monkeypatch):
    """The titles of the jobs that get a worker from now on."""
    titles, attend = [], bench.lab.jobs._attend
    monkeypatch.setattr(
        bench.lab.jobs, "_attend", lambda job, *more: (titles.append(job.title), attend(job, *more))
    )
    return titles


@contextmanager
def queue_held(bench):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jobs, "ERRANDS", 0)
        patch.setattr("dashboard.web.downloads.PATIENCE_S", 0)
        yield
    with bench.lab.jobs._lock:
        bench.lab.jobs._dispatch()


def spikes(bench, seed):
    spike_file(f"day{seed}.npz", 400, seed=seed)
    bench.shown(view := bench.drop(f"day{seed}.npz"))
    return view


def test_a_file_is_made_once_for_each_state(bench, started):
    view = spikes(bench, 1)
    started.clear()
    first, again = (bench.get(f"download/scores.csv{view.query()}").data for _ in range(2))
    assert first == again and started == ["Table of day1.npz"]
    bench.edit(view, "make", Circle((1, 2), (0, 0), 1e9))
    edited = pd.read_csv(io.BytesIO(bench.get(f"download/scores.csv{view.query()}").data))
    assert (edited["unit"] == 1).all()


def test_the_page_is_told_the_progress_and_can_cancel_and_ask_again(bench):
    address = f"download/scores.csv{spikes(bench, 2).query()}"
    with queue_held(bench):
        told = bench.send(address, **PATIENT)
        assert told.status_code == 202 and told.json["stage"] == "Waiting: number 1 in the queue"
        bench.send(f"jobs/{told.json['job']}/cancel", "POST")
        assert "Cancelled" in bench.send(told.json["address"], **PATIENT).json["error"]
        assert bench.send(address, **PATIENT).status_code == 202
    assert bench.get(told.json["address"]).data.startswith(b"id,PC1")


def test_a_made_file_that_was_cut_is_made_again(bench):
    address = f"download/scores.csv{spikes(bench, 3).query()}"
    whole = bench.get(address).data
    for path in (bench.lab.settings.workspace / "exports").glob("*/file"):
        path.write_bytes(whole[:100])
    assert bench.get(address).data == whole


def test_four_tabs_read_a_sheet_once_and_a_restart_does_not(bench, started):
    view = bench.drop(write_panel("four.vcf", 30, seed=4))
    Path("four.csv").write_text("id,site\n" + "".join(f"s4_{n},at{n % 2}\n" for n in range(30)))
    bench.lab.library.add_sheets(view.dataset, [Path("four.csv")], "batch")
    started.clear()
    for _ in range(2):
        with ThreadPoolExecutor(4) as pool:
            opened = list(pool.map(lambda _: ready(bench.lab.contents, view), range(4)))
        assert {one.recordings[0].annotations["site"][1] for one in opened} == {"at1"}
        OF_THE_PROCESS.clear()
    assert started == ["Reading the sheets of four.vcf"]


def test_fst_follows_the_named_groups(bench):
    view = bench.drop(write_panel("fst.vcf", 30, seed=5)).but(colour=NAMED)
    bench.name(view, np.arange(30) % 3 == 0, "first")
    for remainder in (1, 2):
        bench.name(view, np.arange(30) % 3 == remainder, "others")
        shown = bench.shown(view)
        found = ready(differences.fst_tables, bench.lab, shown, view)
        for by_job, direct in zip(found, groups.fst(shown, NAMED), strict=True):
            pd.testing.assert_frame_equal(by_job, direct)


def test_an_undo_brings_back_the_quality_without_measuring(bench, monkeypatch):
    view = spikes(bench, 6)
    bench.edit(view, "make", Circle((1, 2), (0, 0), 1e9))
    before = tables.units(bench.shown(view), 2)
    bench.edit(view, "split", Circle((1, 2), (0, 0), 1e9))
    assert len(tables.units(bench.shown(view), 2)) == len(before) + 1
    editing.undo_redo(bench.shown(view), current(bench.lab, view), "undo")
    monkeypatch.setattr(tables, "unit_quality", None)
    pd.testing.assert_frame_equal(tables.units(bench.shown(view), 2), before)
