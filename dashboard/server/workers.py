"""A warm process that runs one call at a time, and that can be killed without harm to others.

It is spawned, never forked: a fork beside a running matrix product can deadlock.
"""

import multiprocessing
import os
import pickle
import signal
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

import psutil

from dashboard.core import memory, progress
from dashboard.core.parallel import core_count
from dashboard.server.failures import RetryableError

REPORT_EVERY_S, LOOK_EVERY_S = 0.1, 0.05
# The rest of the memory stays with the page.
MEMORY_SHARE = 0.9
# Stacks and BLAS buffers count against a limit in full, however little of them is used.
RESERVED_PER_CORE = 128 << 20


class Worker:
    def __init__(self, niceness: int) -> None:
        self._niceness = niceness
        self._process: Any = None

    @property
    def is_alive(self) -> bool:
        return bool(self._process and self._process.is_alive())

    def start(self) -> None:
        if self.is_alive:
            return
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=[theirs], daemon=True)
        self._process.start()
        theirs.close()
        # Set from here, so that the imports and every thread of the process yield too.
        with suppress(psutil.NoSuchProcess):
            own = psutil.Process(self._process.pid)
            if psutil.WINDOWS:
                own.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
            else:
                own.nice(max(own.nice(), self._niceness))

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join()

    def run(
        self, call: Callable[[], Any], listener: progress.Listener, cancelled: threading.Event
    ) -> Any:
        try:
            self.start()
            self._pipe.send(partial(_within_memory, memory.budget(), call))
            kind, *reply = self._outcome(listener, cancelled)
        except (EOFError, ConnectionError) as error:
            self.stop()
            raise RetryableError(_why_stopped(self._process.exitcode)) from error
        if kind == "failed":
            reply[0].add_note(reply[1])
            raise reply[0]
        return reply[0]

    def _outcome(self, listener: progress.Listener, cancelled: threading.Event) -> tuple[Any, ...]:
        while not cancelled.is_set():
            if self._pipe.poll(LOOK_EVERY_S):
                if (message := self._pipe.recv())[0] != "progress":
                    return message
                listener(*message[1:])
        self.stop()
        raise RetryableError("Cancelled.")


def _why_stopped(exit_code: int) -> str:
    if psutil.POSIX and exit_code == -signal.SIGBUS:
        return "A file was cut short while this was reading it. Try again."
    return "The computation was stopped, most likely for lack of memory."


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_server, daemon=True).start()
    # With a budget, a fit that is too large works in blocks or is refused before it starts.
    budget_mb = MEMORY_SHARE * psutil.virtual_memory().total / memory.MB
    os.environ.setdefault(memory.BUDGET, f"{budget_mb:.0f}MB")
    for module in ("importing", "export_files"):
        import_module(f"dashboard.server.{module}")
    with suppress(EOFError, ConnectionError):  # the server has gone
        while True:
            _answer(pipe, pipe.recv_bytes())


def _answer(pipe: Any, call: bytes) -> None:
    try:
        with progress.listening(_reporter(pipe)):
            pipe.send(("done", pickle.loads(call)()))
    except Exception as error:  # noqa: BLE001 (the server raises it again)
        pipe.send(("failed", error, traceback.format_exc()))


def _within_memory(budget: float, call: Callable[[], Any]) -> Any:
    """Linux grants memory that it lacks and kills someone later. A limit makes it refuse."""
    if psutil.LINUX:
        own, free = psutil.Process(), MEMORY_SHARE * psutil.virtual_memory().available
        limit = own.memory_info().data + int(min(free, budget)) + RESERVED_PER_CORE * core_count()
        ceiling = own.rlimit(psutil.RLIMIT_DATA)[1]
        own.rlimit(psutil.RLIMIT_DATA, (limit if ceiling < 0 else min(limit, ceiling), ceiling))
    return call()


def _reporter(pipe: Any) -> progress.Listener:
    sending, last_s, last_stage = threading.Lock(), 0.0, ""

    def report(stage: str, fraction: float) -> None:
        nonlocal last_s, last_stage
        with sending:
            if stage != last_stage or time.monotonic() - last_s > REPORT_EVERY_S:
                last_s, last_stage = time.monotonic(), stage
                pipe.send(("progress", stage, float(fraction)))

    return report


def _exit_with_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)
