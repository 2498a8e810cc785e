"""The queue of heavy steps, with progress and cancel.

An errand is a job that is usually short, such as an export. Errands have places of their own, so
they neither wait for a long computation nor hold one up.
"""

import logging
import secrets
import shutil
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any

from dashboard.core.caching import OF_THE_PROCESS
from dashboard.core.doors import Door, through
from dashboard.core.pca import spreading
from dashboard.errors import EigenlensError
from dashboard.server import cluster, heap
from dashboard.server.failures import RetryableError, explained
from dashboard.server.sharding import sharded_product
from dashboard.server.storage import open_storage
from dashboard.server.workers import Worker
from dashboard.settings import Settings
from dashboard.store.entries import Entry
from dashboard.store.job_roll import JobRoll

# Each job uses all cores. A second worker keeps a small job from waiting behind a large one.
WORKERS = 2
# One person's errands on one dataset take only some of the places, however many and large they are.
ERRANDS, ERRANDS_EACH = 5, 2
MOST_IDLE = 3
# So many requests may wait for a job at once. The server has threads for them besides its usual.
SEATS = 16
# The page comes before any job, and any job before work that nobody waits for.
JOB_NICENESS, CHORE_NICENESS = 10, 19
FINISHED_JOBS_KEPT = 200
OWN_FAULT = "Eigenlens ran into a fault of its own. The server's log has the details."
_log = logging.getLogger(__name__)


class Waiting(Exception):
    """The answer is being computed by this job."""

    def __init__(self, job: "Job") -> None:
        self.job = job


class JobFailed(EigenlensError):
    """The job was cancelled or broke down, so trying again may help."""

    def __init__(self, key: str, reason: str) -> None:
        super().__init__(reason)
        self.key = key


@dataclass(eq=False)
class Job:
    key: str
    title: str
    task: Callable[..., Any]
    arguments: tuple[Any, ...]  # until it has ended, as they may be large
    datasets: frozenset[str] = frozenset()  # that it concerns
    errand_of: str | None = None  # the person who asked, if it is an errand
    future: Future[Any] = field(default_factory=Future)
    cancelled: threading.Event = field(default_factory=threading.Event)
    report: tuple[str, float] = ("Starting", 0.0)
    then: Callable[[], object] = lambda: None  # done by the server, if the task succeeds
    interrupted: bool = False  # by the end of the server's last run

    @property
    def is_errand(self) -> bool:
        return self.errand_of is not None

    def result(self) -> Any:
        """Return what the job returned, or raise an error that a user can read."""
        if not self.future.done():
            raise Waiting(self)
        match error := self.future.exception():
            case None:
                return self.future.result()
            case RetryableError():
                raise JobFailed(self.key, str(error))
            case EigenlensError():
                # Each raise would otherwise add its frames, and keep their arrays alive.
                raise error.with_traceback(None)
        raise JobFailed(self.key, OWN_FAULT)


class Jobs:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._roll = JobRoll(open_storage(settings).shards)
        self._jobs = {key: _interrupted(key, title) for key, title in self._roll.left_over()}
        self._queue: list[Job] = []
        self._running: list[Job] = []
        self._idle = [Worker(JOB_NICENESS) for _ in range(WORKERS)]
        self._lock = threading.RLock()
        self._seats = threading.Semaphore(SEATS)
        self._keeps_spare = False
        self._closed = threading.Event()

    def warm_up(self) -> None:
        """Keep a worker started from now on, so that no job waits for its imports."""
        self._keeps_spare = True
        self._start_idle()

    def chore(self, work: Callable[[], None]) -> None:
        """Do something that nobody waits for, in a process of its own outside the queue."""

        def run(worker: Worker) -> None:
            try:
                worker.run(work, lambda *_: None, self._closed)
            except RetryableError as error:
                _log.info("A chore ended early: %s", error)
            finally:
                worker.stop()

        threading.Thread(target=run, args=[Worker(CHORE_NICENESS)], daemon=True).start()

    def submit(
        self,
        key: str,
        title: str,
        task: Callable[..., Any],
        *arguments: Any,
        then: Callable[[], object] = lambda: None,
        errand_of: str | None = None,
    ) -> Job:
        """Run `task(settings, *arguments)`. The same key twice is one job."""
        with self._lock:
            if key not in self._jobs or self._jobs[key].interrupted:
                finished = [old for old, job in self._jobs.items() if job.future.done()]
                for old in finished[:-FINISHED_JOBS_KEPT]:
                    del self._jobs[old]
                datasets = frozenset(_datasets_in(arguments))
                self._jobs[key] = Job(key, title, task, arguments, datasets, errand_of, then=then)
                self._roll.enter(key, title)
                self._queue.append(self._jobs[key])
                self._dispatch()
            return self._jobs[key]

    def linger(self, job: Job, seconds: float | None) -> None:
        """Wait for a job's end, unless so many wait already that the page would be held up."""
        if self._seats.acquire(blocking=False):
            wait([job.future], seconds)
            self._seats.release()

    def find(self, key: str) -> Job | None:
        return self._jobs.get(key)

    def unfinished(self) -> list[Job]:
        return [job for job in list(self._jobs.values()) if not job.future.done()]

    def progress(self, job: Job) -> tuple[str, float]:
        with self._lock:
            if job in self._queue:
                alike = [one for one in self._queue if one.is_errand == job.is_errand]
                return f"Waiting: number {alike.index(job) + 1} in the queue", 0.0
        return job.report

    def cancel(self, key: str) -> None:
        """Return once the job has ended. A running job's worker is killed and replaced."""
        if job := self.find(key):
            with self._lock:
                job.cancelled.set()
                if job in self._queue:
                    self._queue.remove(job)
                    self._strike(job)
                    job.future.set_exception(RetryableError("Cancelled."))
            wait([job.future])

    def about(self, entry_id: str) -> list[Job]:
        return [job for job in list(self._jobs.values()) if entry_id in job.datasets]

    def drop(self, entry_id: str) -> None:
        """Cancel and forget whatever concerns this dataset, the queued before the running."""
        for job in reversed(self.about(entry_id)):
            self.cancel(job.key)
            self.forget(job.key)

    def forget(self, key: str) -> None:
        with self._lock:
            if key in self._jobs and self._jobs[key].future.done():
                del self._jobs[key]

    def close(self) -> None:
        self._closed.set()
        for job in reversed(self.unfinished()):
            self.cancel(job.key)
        with self._lock:
            for worker in self._idle:
                worker.stop()

    def _strike(self, job: Job) -> None:
        """What a stopping server cancels stays on the roll, for the next run to tell of."""
        job.arguments = ()
        if not (self._closed.is_set() and job.cancelled.is_set()):
            self._roll.strike(job.key)

    def _dispatch(self) -> None:
        for job in filter(self._has_room, list(self._queue)):
            self._queue.remove(job)
            self._running.append(job)
            worker = self._idle.pop() if self._idle else Worker(JOB_NICENESS)
            threading.Thread(target=self._attend, args=(job, worker), daemon=True).start()

    def _has_room(self, job: Job) -> bool:
        alike = [one for one in self._running if one.is_errand == job.is_errand]
        if not job.is_errand:
            return len(alike) < WORKERS
        own = [(one.errand_of, one.datasets) for one in alike].count((job.errand_of, job.datasets))
        return len(alike) < ERRANDS and own < ERRANDS_EACH

    def _start_idle(self) -> None:
        with self._lock:
            if self._keeps_spare and not self._closed.is_set():
                self._idle = self._idle or [Worker(JOB_NICENESS)]
                for worker in self._idle:
                    worker.start()

    @through(Door.PAGE)
    def _attend(self, job: Job, worker: Worker) -> None:
        scratch = open_storage(self._settings).shards / secrets.token_hex(8)
        call = partial(_run, self._settings, scratch, job.task, job.arguments)
        try:
            self._start_idle()
            result = worker.run(call, lambda *now: setattr(job, "report", now), job.cancelled)
            job.then()
            finish = partial(job.future.set_result, result)
        except Exception as error:  # noqa: BLE001 (whoever waits for the job gets it)
            if not isinstance(failure := explained(error), EigenlensError):
                _log.exception("%s failed", job.title)
            finish = partial(job.future.set_exception, failure)
        shutil.rmtree(scratch, ignore_errors=True)
        self._strike(job)
        with self._lock:
            # A worker that has to start again is the last to be asked.
            self._idle.insert(len(self._idle) if worker.is_alive else 0, worker)
            self._running.remove(job)
            self._dispatch()
            surplus, self._idle = self._idle[:-MOST_IDLE], self._idle[-MOST_IDLE:]
        finish()
        for unneeded in surplus:
            unneeded.stop()
        self._start_idle()


def _interrupted(key: str, title: str) -> Job:
    job = Job(key, title, lambda: None, (), interrupted=True)
    job.future.set_exception(RetryableError(f"A restart of the server cut short “{title}”."))
    return job


def compile_kernels() -> None:
    """A chore. The import is here, so that the server itself does not wait for the compiler."""
    from dashboard.server.precompile import compile_ahead

    compile_ahead()


def _datasets_in(argument: object) -> Iterator[str]:
    if isinstance(argument, Entry):
        yield argument.id
    elif is_dataclass(argument):
        yield from _datasets_in(tuple(vars(argument).values()))
    elif isinstance(argument, tuple):
        for item in argument:
            yield from _datasets_in(item)


@through(Door.PAGE)
def _run(
    settings: Settings, scratch: Path, task: Callable[..., Any], arguments: tuple[Any, ...]
) -> Any:
    open_storage(settings).cache.trim()
    try:
        with cluster.at_hand(settings.scheduler, scratch), spreading(sharded_product):
            return task(settings, *arguments)
    finally:
        OF_THE_PROCESS.clear()
        heap.give_back()
