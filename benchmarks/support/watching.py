"""Follows the memory of a running server."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass

import psutil

from tests.hosting.serving import Host

LOOK_EVERY_S = 0.02


@dataclass(frozen=True)
class Watched:
    seconds: float
    memory_mb: list[float]


def watched(host: Host, work: Callable[[], object]) -> Watched:
    server = psutil.Process(host.process.pid)
    memory_mb, start = [private_mb(server)], time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        while wait([working], LOOK_EVERY_S).not_done:
            memory_mb.append(private_mb(server))
        working.result()
    return Watched(time.perf_counter() - start, memory_mb)


def private_mb(process: psutil.Process) -> float:
    """Without the pages of mapped files, which the system takes back when it needs them."""
    memory = process.memory_info()
    return (memory.rss - getattr(memory, "shared", 0)) / 1e6


def await_rest(host: Host) -> None:
    """A server that has just started is still compiling, and starting its workers."""
    while any(worker.status() == psutil.STATUS_RUNNING for worker in host.workers()):
        time.sleep(0.5)
