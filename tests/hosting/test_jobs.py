from functools import partial

import numpy as np
import psutil
import pytest

from dashboard.analysis.request import Request
from dashboard.core.caching import FEWEST_ITEMS, Allowance, MemoryCache
from dashboard.core.memory import BUDGET
from dashboard.core.parallel import core_count
from dashboard.server.jobs import CHORE_NICENESS, ERRANDS_EACH, JOB_NICENESS, JobFailed
from dashboard.server.library_source import LibrarySource
from dashboard.server.workers import RESERVED_PER_CORE
from dashboard.store.entries import Entry
from dashboard.store.parcels import read_parcel, write_parcel
from tests.hosting import chores
from tests.hosting.labs import ready
from tests.hosting.serving import eventually


@pytest.fixture
def hold(lab, tmp_path):
    """Submit jobs that end when the file `gate` exists."""
    yield lambda key, *about, **how: lab.jobs.submit(
        f"{tmp_path}{key}", "Holding", chores.hold, tmp_path / "gate", *about, **how
    )
    (tmp_path / "gate").touch()
    eventually(lambda: not lab.jobs.unfinished())


def worker_of(lab, job):
    eventually(lambda: lab.jobs.progress(job)[1] == 0.5)
    return psutil.Process(int(lab.jobs.progress(job)[0].split()[-1]))


def test_jobs_queue_show_their_place_and_can_be_cancelled(lab, hold, tmp_path):
    first, second, third, fourth, fifth = jobs = [hold(key) for key in "abcde"]
    assert hold("d") is fourth and lab.jobs.unfinished() == jobs
    assert lab.jobs.progress(fifth)[0] == "Waiting: number 3 in the queue"
    lab.jobs.cancel(third.key)
    worker = worker_of(lab, first)
    assert worker.nice() >= JOB_NICENESS
    lab.jobs.cancel(first.key)
    assert not worker.is_running()
    assert lab.jobs.progress(fifth)[0] == "Waiting: number 1 in the queue"
    (tmp_path / "gate").touch()
    assert all(ready(job.result) for job in (second, fourth, fifth))
    for job in (first, third):
        with pytest.raises(JobFailed, match="Cancelled"):
            job.result()


def test_errands_wait_neither_for_computations_nor_for_all_of_a_colleagues(lab, hold):
    jobs = [hold(key) for key in "ab"]
    jobs += [hold(number, errand_of="Ann") for number in range(ERRANDS_EACH + 1)]
    jobs.append(hold("c", errand_of="Ben"))
    waiting = [job for job in jobs if lab.jobs.progress(job)[0].startswith("Waiting")]
    assert waiting == [jobs[-2]]
    for job in jobs[::-1]:
        lab.jobs.cancel(job.key)


def test_a_worker_may_be_killed_at_work_or_at_rest(lab, hold, tmp_path):
    worker_of(lab, job := hold("a")).kill()
    with pytest.raises(JobFailed, match="was stopped"):
        ready(job.result)
    lab.jobs.forget(job.key)
    (tmp_path / "gate").touch()
    (resting := psutil.Process(ready(hold("a").result))).kill()
    eventually(lambda: resting.status() == psutil.STATUS_ZOMBIE and resting.num_threads() == 1)
    assert ready(hold("b").result) != resting.pid


def test_dropping_a_dataset_cancels_its_jobs_and_no_others(lab, hold):
    entry = Entry("0" * 12, "", [], "", "")
    other, own = hold("a"), hold("b", (Request(LibrarySource(lab.settings, entry)),))
    lab.jobs.drop(entry.id)
    assert own.future.done() and lab.jobs.unfinished() == [other]


def test_a_bug_is_logged_and_not_shown(lab, caplog):
    with pytest.raises(JobFailed, match="fault of its own"):
        ready(lab.jobs.submit("bug", "Dividing", chores.divide, 0).result)
    assert "return 1 / divisor" in caplog.text


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux grants memory that it lacks")
def test_more_memory_than_a_job_may_have_is_refused_at_once(lab, monkeypatch):
    def allocate(n_bytes):
        return ready(lab.jobs.submit(str(n_bytes), "Allocating", chores.allocate, n_bytes).result)

    monkeypatch.setenv(BUDGET, "100MB")
    too_many = 200 * 10**6 + RESERVED_PER_CORE * core_count()
    with pytest.raises(JobFailed, match="more memory"):
        allocate(too_many)
    assert allocate(10**6) == 10**6
    monkeypatch.delenv(BUDGET)
    assert allocate(too_many + 1) == too_many + 1


def test_a_chore_takes_no_place_in_the_queue(lab, hold, tmp_path):
    before = set(psutil.Process().children())
    lab.jobs.chore(partial(chores.hold, None, tmp_path / "gate"))
    eventually(
        lambda: [
            one
            for one in psutil.Process().children()
            if one not in before and one.nice() == CHORE_NICENESS
        ]
    )
    assert len({worker_of(lab, job) for job in (hold("a"), hold("b"))}) == 2


def test_the_shelf_weighs_what_is_in_memory_and_keeps_one_version(tmp_path):
    shelf, loads = MemoryCache(allowance=Allowance(10_000)), []
    write_parcel(tmp_path / "mapped", np.zeros(10_000))

    def reloads(count, load, version=None):
        loads.clear()
        for key in reversed(range(count)):
            shelf.remembered(key, load, version)
        for key in range(count):
            shelf.remembered(key, lambda: loads.append(None), version)
        return len(loads)

    assert reloads(20, lambda: read_parcel(tmp_path / "mapped")) == 0
    assert reloads(20, lambda: (np.zeros(10_000)[:1],), "heavy") == 20 - FEWEST_ITEMS
    assert shelf.remembered(19, lambda: "again") == "again"
