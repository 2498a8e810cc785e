"""The workspace folder, as the server and its worker processes both open it."""

import json
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from dashboard.analysis.request import Cache
from dashboard.core.caching import Value
from dashboard.errors import EigenlensError
from dashboard.settings import Settings
from dashboard.store.cache import DiskCache
from dashboard.store.data_roots import DataRoots
from dashboard.store.exports import Exports
from dashboard.store.files import WORKSPACE_VERSION, read_record, write_record
from dashboard.store.library import Library
from dashboard.store.people import People
from dashboard.store.uploads import Uploads

EXPORTS_TO_CACHE = 10  # exports may take a tenth as much room


class Storage:
    def __init__(self, settings: Settings) -> None:
        root = settings.workspace
        try:
            _open_folder(root)
        except OSError as error:
            raise EigenlensError(
                f"{root} cannot be the workspace ({error.strerror}). "
                "Name a folder of your own in EIGENLENS_WORKSPACE."
            ) from error
        self.library = Library(root / "datasets")
        self.people = People(root / "people")
        self.uploads = Uploads(root / "uploads")
        self.cache = DiskCache(root / "cache", settings.cache_bytes)
        self.exports = Exports(root / "exports", settings.cache_bytes // EXPORTS_TO_CACHE)
        self.roots = DataRoots(settings)
        self.shards = root / "shards"  # what running jobs share with a cluster

    def tidy(self) -> None:
        """Clear away what a killed server left. No job may be running."""
        self.uploads.clear_abandoned()
        self.library.tidy()
        self.exports.trim()
        for folder in self.shards.iterdir():
            shutil.rmtree(folder, ignore_errors=True)
        # A full disk must not keep the server from starting.
        with suppress(OSError, sqlite3.Error):
            self.library.name_apart()
            self.cache.tidy()
            self.cache.trim()


open_storage = cache(Storage)  # once in each process


def _open_folder(root: Path) -> None:
    root.mkdir(0o700, parents=True, exist_ok=True)
    _claim(root / "workspace.json")
    # The folder may be one that others can already read, and a backup may have lost the modes.
    for name in ("datasets", "people", "uploads", "cache", "exports", "shards"):
        (root / name).mkdir(0o700, exist_ok=True)
        (root / name).chmod(0o700)
    with suppress(FileNotFoundError):
        (root / "token").chmod(0o600)


def _claim(record: Path) -> None:
    """Refuse a newer workspace, and shut older releases out before any journal is migrated."""
    if record.exists():
        read_record(record, WORKSPACE_VERSION)
        if json.loads(record.read_bytes())["format"] == WORKSPACE_VERSION:
            return
    write_record(record, {}, WORKSPACE_VERSION)


class JobCache(Cache):
    """The pipeline's cache in a job. Heavy steps run at once, and leave their results on disk."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._disk = open_storage(settings).cache

    def computed(self, key: str, title: str, step: Callable[..., Value], *arguments: Any) -> Value:
        if (value := self._disk.get(key)) is None:
            self._disk.put(key, value := step(self, *arguments))
        return value


def compute(settings: Settings, key: str, step: Callable[..., Any], *arguments: Any) -> None:
    """The job that runs a heavy step."""
    JobCache(settings).computed(key, "", step, *arguments)
