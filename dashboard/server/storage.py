"""The workspace folder, as the server and its worker processes both open it."""

import shutil
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from dashboard.core.options import FitOptions
from dashboard.errors import EigenlensError
from dashboard.settings import Settings
from dashboard.store.cache import Cache, cache_key
from dashboard.store.data_roots import DataRoots
from dashboard.store.files import read_record, write_record
from dashboard.store.library import Entry, Library
from dashboard.store.uploads import Uploads


@dataclass(frozen=True)
class Storage:
    library: Library
    uploads: Uploads
    cache: Cache
    roots: DataRoots
    shards: Path  # what running jobs share with a cluster

    def tidy(self) -> None:
        """Clear away what a killed server left. No job may be running."""
        self.uploads.clear_abandoned()
        self.library.tidy()
        for folder in self.shards.iterdir():
            shutil.rmtree(folder, ignore_errors=True)
        # A full disk must not keep the server from starting.
        with suppress(OSError, sqlite3.Error):
            self.cache.tidy()
            self.cache.trim()


@cache
def open_storage(settings: Settings) -> Storage:
    root = settings.workspace
    try:
        _open_folder(root)
    except OSError as error:
        raise EigenlensError(
            f"{root} cannot be the workspace ({error.strerror}). "
            "Name a folder of your own in EIGENLENS_WORKSPACE."
        ) from error
    return Storage(
        Library(root / "datasets"),
        Uploads(root / "uploads"),
        Cache(root / "cache", settings.cache_bytes),
        DataRoots(settings),
        root / "shards",
    )


def _open_folder(root: Path) -> None:
    root.mkdir(0o700, parents=True, exist_ok=True)
    record = root / "workspace.json"
    if record.exists():
        read_record(record)
    else:
        write_record(record, {})
    # The folder may be one that others can already read, and a backup may have lost the modes.
    for name in ("datasets", "uploads", "cache", "shards"):
        (root / name).mkdir(0o700, exist_ok=True)
        (root / name).chmod(0o700)
    with suppress(FileNotFoundError):
        (root / "token").chmod(0o600)


def contents_key(entry: Entry) -> str:
    return reading_key(entry.content_hash, entry.answers)


def reading_key(content_hash: str, answers: dict[str, Any]) -> str:
    return cache_key("contents", content_hash, answers)


@dataclass(frozen=True)
class Request:
    """One analysis: a part of a library entry, fitted or put on the axes of another."""

    entry: Entry
    recording: int
    electrode: int | None
    options: FitOptions
    onto: "Request | None" = None
    realigned: bool = False

    @property
    def part_key(self) -> str:
        part = self.recording, self.electrode, self.realigned
        return cache_key("part", contents_key(self.entry), *part, self.onto and self.onto.part_key)

    @property
    def key(self) -> str:
        axes = self.onto.key if self.onto else self.options
        return cache_key("outcome", self.part_key, axes)
