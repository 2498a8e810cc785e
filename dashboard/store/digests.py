"""The SHA-256 of input files, which can begin on an idle core long before it is needed.

This module loads no large library, so that it can begin while those load.
"""

import hashlib
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from dashboard.core.context import holding

# Each block waits twice for the interpreter lock.
BLOCK_BYTES = 8 << 20

_begun: ContextVar[dict[Path, Future[str]] | None] = ContextVar("digests", default=None)


def sha256(path: Path) -> str:
    begun = (_begun.get() or {}).get(path)
    return begun.result() if begun else _digest(path, threading.Event())


@contextmanager
def ahead(paths: Iterable[Path]) -> Iterator[None]:
    """Within this context, `sha256` finds these files done or under way."""
    earlier, unwanted = _begun.get() or {}, threading.Event()
    new: dict[Path, Future[str]] = {}
    for path in paths:
        with suppress(OSError):  # the reader will say what is wrong with it
            if path not in earlier and path.is_file():
                new[path] = Future()

    def work() -> None:
        for path, digest in new.items():
            try:
                digest.set_result(_digest(path, unwanted))
            except OSError as error:
                digest.set_exception(error)

    (thread := threading.Thread(target=work)).start()
    try:
        with holding(_begun, earlier | new):
            yield
    finally:
        unwanted.set()
        thread.join()


def _digest(path: Path, unwanted: threading.Event) -> str:
    digest = hashlib.sha256()
    with path.open("rb", buffering=0) as file:
        block = memoryview(bytearray(min(BLOCK_BYTES, path.stat().st_size + 1)))
        while not unwanted.is_set() and (n_bytes := file.readinto(block)):
            digest.update(block[:n_bytes])
    return digest.hexdigest()
