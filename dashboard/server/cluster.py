"""A job's way to a Dask cluster that shares the workspace folder.

The job itself stays on the server, which alone writes to the library and the cache: SQLite is not
safe across a network. Inputs travel as files, so that Dask can redo whatever a lost worker held.
"""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import Any

from dashboard.core import progress
from dashboard.errors import EigenlensError
from dashboard.server.failures import RetryableError
from dashboard.store.parcels import read_parcel, write_parcel

CONNECT_TIMEOUT_S = 10
_current: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)


class Cluster:
    """Connects when it is first needed, so that small jobs never depend on the cluster."""

    def __init__(self, address: str, scratch: Path, closing: ExitStack) -> None:
        self._address, self._scratch, self._closing = address, scratch, closing

    @cached_property
    def client(self) -> Any:
        client = connect(self._address)
        self._closing.callback(client.close)
        return client

    def workers(self) -> list[str]:
        """A batch system may start them long after they were asked for."""
        while not (workers := sorted(self.client.nthreads())):
            progress.report("Waiting for the cluster's workers")
            self.client.wait_for_workers(1)
        return workers

    def share(self, value: object) -> Path:
        """Return a file from which a task can `fetch` the value."""
        self._scratch.mkdir(0o700, exist_ok=True)
        write_parcel(path := self._scratch / secrets.token_hex(8), value)
        return path

    def results(self, futures: Sequence[Any], stage: str = "") -> list[Any]:
        from distributed import KilledWorker, as_completed
        from distributed.client import FutureCancelledError

        try:
            for done, future in enumerate(as_completed(futures, loop=self.client.loop), 1):
                future.result()
                if stage:
                    progress.report(stage, done / len(futures))
            return self.client.gather(futures)
        except KilledWorker as error:
            raise RetryableError(
                "The cluster's workers keep dying. Give them more memory."
            ) from error
        except (FutureCancelledError, OSError) as error:
            raise RetryableError(
                f"The connection to the cluster at {self._address} broke."
            ) from error


def current() -> Cluster | None:
    return _current.get()


@contextmanager
def at_hand(address: str | None, scratch: Path) -> Iterator[None]:
    """If the process is killed instead, the scheduler drops its tasks: that is how to cancel."""
    with ExitStack() as closing:
        cluster = Cluster(address, scratch, closing) if address else None
        closing.callback(_current.reset, _current.set(cluster))
        yield


def connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise EigenlensError("A cluster needs Dask: pip install 'eigenlens[cluster]'.") from error
    try:
        return Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RetryableError(
            f"No Dask scheduler answers at {address}. Start it, then try again."
        ) from error


def fetch(path: Path) -> Any:
    try:
        return read_parcel(path)
    except OSError as error:
        raise RetryableError(
            f"A worker of the cluster cannot read {path.parents[1]}. "
            "It needs the workspace under the same path, as the same user."
        ) from error
