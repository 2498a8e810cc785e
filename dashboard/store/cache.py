"""The disk cache. Deleting or damaging it loses nothing, also while the server runs."""

import hashlib
import shutil
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import diskcache
from diskcache.core import DBNAME, MODE_BINARY, UNKNOWN

from dashboard.store.files import LOCK_TIMEOUT_S, locked
from dashboard.store.parcels import read_parcel, write_parcel

# SQLite's words for a file that is no longer its database, or lacks our tables.
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_IOERR_SHORT_READ")
_SETTINGS: dict[str, Any] = {
    # Only `trim` evicts, so that a job's result is there when the job ends.
    "cull_limit": 0,
    "eviction_policy": "least-recently-used",
    # To touch a mapped file that was cut kills a process, and a write-ahead log maps its index.
    "sqlite_mmap_size": 0,
    "sqlite_journal_mode": "truncate",
    # A database that a power cut has damaged is simply made anew.
    "sqlite_synchronous": 0,
}


class _ParcelDisk(diskcache.Disk):
    """diskcache's own disks unpickle what they find, so a planted file would run code."""

    def store(self, value: Any, read: bool, key: Any = UNKNOWN) -> tuple[int, int, Any, Any]:
        # Named for its key, so that a damaged row cannot lead to another key's value.
        path = Path(self._directory, f"{_stem(key)}-{Path(self.filename()[0]).name}")
        write_parcel(path, value)
        return path.stat().st_size, MODE_BINARY, path.name, None

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        """The database is locked meanwhile, so the file is read afterwards."""
        return filename

    def get(self, key: Any, raw: bool) -> Any:
        return key

    def remove(self, file_path: str) -> None:
        with suppress(OSError, ValueError):
            Path(self._directory, Path(str(file_path)).name).unlink()


class DiskCache:
    """Stores trees of this package's dataclasses. Their arrays come back memory-mapped."""

    def __init__(self, folder: Path, size_limit: int) -> None:
        self._folder, self._size_limit = folder, size_limit
        self._opened: tuple[int | None, diskcache.Cache] | None = None

    def put(self, key: str, value: object) -> None:
        self._using(lambda disk: disk.set(key, value, retry=True))

    def get(self, key: str, copied_up_to: int = 0) -> Any:
        """Return None for an entry that is absent or damaged."""
        with suppress(ValueError, TypeError, OSError, ImportError, sqlite3.Error):
            name = self._using(lambda disk: disk.get(key, retry=True))
            if str(name).startswith(_stem(key)):
                return read_parcel(self._folder / name, copied_up_to)
        return None

    def trim(self) -> None:
        """Evict what was used least recently, down to the limit."""

        def evict(disk: diskcache.Cache) -> None:
            # diskcache's own cull takes ten entries at a time, however large they are.
            oldest = "SELECT key FROM Cache ORDER BY access_time LIMIT 1"
            while disk.volume() > self._size_limit and (row := disk._sql(oldest).fetchone()):
                if not disk.delete(row[0], retry=True):
                    return

        self._using(evict)

    def tidy(self) -> None:
        """Remove files that killed jobs left half written. No job may be running."""
        self._using(lambda disk: disk.check(fix=True, retry=True))

    def close(self) -> None:
        self._disk().close()

    def _using(self, use: Callable[[diskcache.Cache], Any]) -> Any:
        try:
            return use(self._disk())
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if not getattr(error, "sqlite_errorname", _DAMAGE[0]).startswith(_DAMAGE):
                raise
        with self._lock():
            shutil.rmtree(self._folder, ignore_errors=True)
            self._opened = None
        return use(self._disk())

    def _disk(self) -> diskcache.Cache:
        """Open the database anew whenever someone has replaced it."""
        opened = self._opened
        if opened is None or opened[0] != self._identity():
            with self._lock():
                self._folder.mkdir(0o700, exist_ok=True)
                disk = _open(self._folder)
                self._opened = opened = self._identity(), disk
        return opened[1]

    def _identity(self) -> int | None:
        with suppress(FileNotFoundError):
            return (self._folder / DBNAME).stat().st_ino
        return None

    def _lock(self) -> Any:
        return locked(self._folder.with_name(f".{self._folder.name}.lock"))


def _open(folder: Path) -> diskcache.Cache:
    try:
        disk = _once_unlocked(lambda: diskcache.Cache(folder, disk=_ParcelDisk, **_SETTINGS))
    except (TypeError, AttributeError, ValueError) as error:
        raise sqlite3.DatabaseError("its settings are damaged") from error
    if disk._sql("PRAGMA integrity_check").fetchall() != [("ok",)]:
        raise sqlite3.DatabaseError("its index is damaged")
    return disk


def _once_unlocked(attempt: Callable[[], diskcache.Cache]) -> diskcache.Cache:
    """While diskcache opens a database, one of its statements does not wait for other writers."""
    deadline = time.monotonic() + LOCK_TIMEOUT_S
    while True:
        try:
            return attempt()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                raise


def _stem(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:16]
