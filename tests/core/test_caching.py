import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from dashboard.core.caching import (
    FEWEST_OF_A_KIND,
    OF_THE_PROCESS,
    Allowance,
    MemoryCache,
    while_alive,
)


class Owner:
    pass


def test_a_result_is_computed_once_and_goes_with_its_owner():
    calls = []

    @while_alive(2)
    def zeros(owner, size):
        calls.append(size)
        return np.zeros(size)

    one, other = Owner(), Owner()
    assert zeros(one, 3) is zeros(one, 3) is not zeros(other, 3)
    assert calls == [3, 3]
    gone, kept = weakref.ref(zeros(one, 3)), weakref.ref(zeros(other, 3))
    del one
    assert gone() is None and kept() is not None
    zeros(other, 4), zeros(other, 5)
    assert kept() is None


def test_threads_that_ask_at_once_share_one_load_and_hold_up_no_other():
    cache, loads, begun, may_end = MemoryCache(), [], threading.Event(), threading.Event()

    def load():
        loads.append(None)
        begun.set()
        may_end.wait()
        return object()

    with ThreadPoolExecutor(4) as pool:
        answers = [pool.submit(cache.remembered, "slow", load) for _ in range(4)]
        begun.wait()
        assert cache.at_hand("slow") is None and cache.remembered("quick", int) == 0
        may_end.set()
    assert len(loads) == len({answer.result() for answer in answers}) == 1


def test_a_failure_is_not_remembered():
    cache = MemoryCache()
    with pytest.raises(ZeroDivisionError):
        cache.remembered("key", lambda: 1 / 0)
    assert cache.remembered("key", lambda: 1) == 1


def test_what_was_used_least_recently_in_any_cache_makes_room():
    allowance = Allowance(3000)
    one, other = (MemoryCache(fewest_items=0, allowance=allowance) for _ in range(2))
    for cache, key in ((one, "a"), (other, "b"), (one, "c"), (one, "a"), (one, "d")):
        cache.remembered(key, lambda: np.zeros(1000, np.uint8))
    assert list(one.items) == ["c", "a", "d"] and not other.items


def test_the_results_of_functions_count_against_the_limit_of_the_process(monkeypatch):
    monkeypatch.setattr(OF_THE_PROCESS, "max_bytes", 0)
    zeros, owner = while_alive(10)(lambda owner, size: np.zeros(size)), Owner()
    results = [weakref.ref(zeros(owner, size)) for size in range(1, 9)]
    assert sum(result() is not None for result in results) == FEWEST_OF_A_KIND
