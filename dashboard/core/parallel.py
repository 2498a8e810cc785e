"""Threads for work that releases the interpreter lock: NumPy, inflation, `nogil` kernels."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import ContextVar, copy_context
from functools import lru_cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from dashboard.core import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

# Within one of many jobs on threads, further threads would only wait for each other.
_are_cores_busy = ContextVar("are_cores_busy", default=False)


def core_count() -> int:
    """Return the cores that this process may use, which a cluster's scheduler can limit."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_map(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield `work(item)` for each item, in order, computed on all cores."""
    cores, count = core_count(), len(items) if isinstance(items, Sized) else None
    if count == 1 or _are_cores_busy.get():
        yield from map(work, items)
        return

    def run(item: Item) -> Result:
        _are_cores_busy.set((count or 0) > 2 * cores)
        return work(item)

    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(cores) as pool:
        for item in items:
            # The copied context carries the progress listener into the thread.
            pending.append(pool.submit(copy_context().run, run, item))
            # Running only a little ahead keeps few results in memory.
            if len(pending) > 2 * cores:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def on_threads(stage: str, work: Callable[[Item], Result], jobs: Sequence[Item]) -> list[Result]:
    """Return `work(job)` for each job, and report how far the stage is."""
    results = []
    progress.report(stage)
    with single_threaded_blas():
        for result in thread_map(work, jobs):
            results.append(result)
            progress.report(stage, len(results) / len(jobs))
    return results


def single_threaded_blas() -> AbstractContextManager[object]:
    """Use around `thread_map` work: idle BLAS threads spin, and would halve its speed."""
    return _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas")


@lru_cache(maxsize=1)
def _thread_pools(_n_modules: int) -> ThreadpoolController:
    """Finding the libraries takes milliseconds, and only an import can bring a new one."""
    return ThreadpoolController()


def spans(length: int, step: int) -> list[slice]:
    """Cut `range(length)` into slices of `step` items; the last may be shorter."""
    step = max(step, 1)
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]
