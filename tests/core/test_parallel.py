import threading

from dashboard.core import parallel
from dashboard.core.parallel import thread_map


def uses_other_threads(_job):
    return set(thread_map(lambda _: threading.get_ident(), range(3))) != {threading.get_ident()}


def test_a_job_starts_threads_of_its_own_only_if_cores_are_free(monkeypatch):
    monkeypatch.setattr(parallel, "core_count", lambda: 4)
    assert not any(thread_map(uses_other_threads, range(20)))
    assert all(thread_map(uses_other_threads, range(2)))
