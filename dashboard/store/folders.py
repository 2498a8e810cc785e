"""Puts a result into a folder whole or not at all, and touches no file that is not ours.

The files are written into a hidden folder. Renaming that folder commits them. They then change
places with the earlier result's, and if a kill cuts those few renames short, whoever opens the
folder next finishes them. A result's record lists its files with their checksums.
"""

import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from dashboard.core.doors import mention
from dashboard.errors import InputError
from dashboard.store.csv_export import write_csv
from dashboard.store.files import checksum, make_durable, read_record, write_record
from dashboard.store.first_format import unlisted_files

ANALYSIS, SORT, MATCH = RECORDS = "result.json", "sort.json", "match.json"
_ABSENT = {
    ANALYSIS: "this is not a result folder. Make one with `eigenlens pca`.",
    SORT: "this is not the folder of a sort. Make one with `eigenlens sort`.",
    MATCH: "this is not the folder of a match. Make one with `eigenlens match`.",
}
_STAGING, _COMMITTED, _REPLACED = ".eigenlens-writing-", ".eigenlens-written", ".replaced"
# What reading a result can run into, if its files were removed or changed.
DAMAGE = (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile)
Arrays = dict[str, np.ndarray]


@dataclass
class NewResult:
    folder: Path
    record: dict[str, Any] = field(default_factory=dict)

    def open(self, name: str) -> IO[bytes]:
        return (self.folder / name).open("xb")

    def write_tables(self, tables: Mapping[str, pd.DataFrame]) -> None:
        for name, table in tables.items():
            with self.open(f"{name}.csv") as file:
                write_csv(table, file)

    def write_arrays(self, name: str, arrays: Mapping[str, Any]) -> None:
        np.savez(self.folder / name, allow_pickle=False, **arrays)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = f"cannot be written ({error.strerror or error}). Choose another place."
        raise InputError(path, problem) from error


@contextmanager
def new_result(folder: Path, record: str, inputs: Iterable[Path]) -> Iterator[NewResult]:
    """Yield a result to fill, which then replaces the folder's earlier one with this record."""
    for path in (path.resolve() for path in inputs):
        if path.parent == folder.resolve() and path.name in _own_files(folder, record):
            remedy = f"Give another {mention('out')}."
            raise InputError(path, f"the result would overwrite this input. {remedy}")
    with writing(folder), _staging(folder) as staged:
        yield (result := NewResult(staged))
        files = sorted(staged.iterdir())
        with ThreadPoolExecutor(1) as beside:
            checksums = beside.submit(lambda: {path.name: checksum(path) for path in files})
            for path in files:
                make_durable(path)
        write_record(staged / record, result.record | {"files": checksums.result()})
        _finish(folder)
        earlier = _replaceable(folder, staged, record)
        staged.rename(folder / _COMMITTED)
        make_durable(folder)
        _change_places(folder, earlier, record)


def latest_record(folder: Path) -> str:
    """Name the record of a folder's result; of the latest, if several commands wrote there."""
    with writing(folder):
        _finish(folder)
    if not (found := [folder / name for name in RECORDS if (folder / name).is_file()]):
        problem = "this is not a result folder. Make one with `eigenlens pca`, `sort` or `match`."
        raise InputError(folder, problem)
    return max(found, key=lambda path: path.stat().st_mtime_ns).name


@contextmanager
def reading(folder: Path, name: str) -> Iterator[dict[str, Any]]:
    """Yield the record of a result, whose `files` names those that are its own."""
    with writing(folder):
        _finish(folder)
    if not (folder / name).is_file():
        raise InputError(folder, _ABSENT[name])
    record = read_record(folder / name)
    try:
        yield record if "files" in record else record | {"files": unlisted_files(folder, record)}
    except DAMAGE as error:
        problem = "the result is incomplete or damaged. Compute it again."
        raise InputError(folder, problem) from error


def read_arrays(path: Path, prefix: str = "") -> Arrays:
    """Return the arrays whose names start like this, without that start."""
    with np.load(path) as arrays:
        return {
            name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)
        }


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    existed = folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    # What a killed run left. Renamed first, so that one that still runs cannot commit a part.
    for left in folder.glob(f"{_STAGING}*"):
        shutil.rmtree(left.rename(folder / f"{_STAGING}{secrets.token_hex(4)}"))
    (staged := folder / f"{_STAGING}{secrets.token_hex(4)}").mkdir()
    try:
        yield staged
    finally:
        shutil.rmtree(staged, ignore_errors=True)
        # Only an interruption leaves anything to finish, and only a failure an empty folder.
        _finish(folder)
        if not existed:
            with suppress(OSError):
                folder.rmdir()


def _replaceable(folder: Path, new: Path, record: str) -> list[str]:
    """Return the earlier result's files, its record last. Any other file in the way is refused."""
    earlier = _own_files(folder, record)
    for name in sorted(path.name for path in new.iterdir()):
        if name not in earlier and ((folder / name).exists() or (folder / name).is_symlink()):
            raise InputError(
                folder / name,
                "the result would overwrite this file, which is not as an earlier result of this "
                f"command wrote it. Move it away, or give another {mention('out')}.",
            )
    return earlier


def _own_files(folder: Path, name: str) -> list[str]:
    try:
        record = read_record(folder / name)
        listed = record["files"] if "files" in record else unlisted_files(folder, record)
        # Looking from the folder, so that no name in a record can lead out of it.
        present = (path for path in folder.iterdir() if path.name in listed and path.is_file())
        return [*(p.name for p in present if listed[p.name] in (None, checksum(p))), name]
    except (InputError, *DAMAGE):
        return []


def _finish(folder: Path) -> None:
    if (new := folder / _COMMITTED).is_dir():
        if record := next((name for name in RECORDS if (new / name).exists()), None):
            _change_places(folder, _replaceable(folder, new, record), record)
        else:
            shutil.rmtree(new)


def _change_places(folder: Path, earlier: list[str], record: str) -> None:
    """All old files go before any new one comes, so the two are never seen side by side."""
    new = folder / _COMMITTED
    (new / _REPLACED).mkdir(exist_ok=True)
    names = sorted({path.name for path in new.iterdir()} - {_REPLACED, record})
    for name in earlier:
        (folder / name).replace(new / _REPLACED / name)
    for name in (*names, record):
        (new / name).replace(folder / name)
    make_durable(folder)
    shutil.rmtree(new)
