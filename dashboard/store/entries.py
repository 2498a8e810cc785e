"""What the library notes of a dataset."""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import TypeAdapter

from dashboard.errors import EigenlensError
from dashboard.store.files import damaged, read_record

RECORD = "entry.json"
ID = re.compile(r"[0-9a-f]{12}")
# Every page lists the library, so this many records stay parsed.
MOST_REMEMBERED = 8192
# A record that is younger could change again within one tick of the file system's clock.
SETTLED_S = 2
# How the first release found the spikes of a continuous signal, which its edits are tied to.
FIRST_DETECTION = {"detection": "basic"}


class Arrival(StrEnum):
    """What an import did to a dataset."""

    ADDED = "added"
    RESTORED = "restored"
    SHEETS = "sheets"


@dataclass(frozen=True)
class Entry:
    id: str
    name: str
    files: list[str]  # relative to the entry's folder of files, the main one first
    content_hash: str
    added: str
    simulated: bool = False
    answers: dict[str, Any] = field(default_factory=dict)  # on how to read the files
    sheets: list[str] = field(default_factory=list)
    # All sheets in the order that they came, also those that were taken off or replaced.
    sheets_given: list[str] = field(default_factory=list)
    # What the files turned out to hold, so that a list need not read them.
    kind: str = ""
    summary: str = ""
    recordings: list[str] = field(default_factory=list)
    single: bool = False  # one sample or spike, which has no axes of its own
    started: str = ""  # when it was recorded, if the file says
    # For each set of answers so far, a name for the rows that it gave.
    readings: dict[str, str] = field(default_factory=dict)
    # The files that are links to originals in a data root, and each original's stamp.
    originals: dict[str, str] = field(default_factory=dict)
    # Where the user has each of the files and sheets: in which folder, or within which zip.
    given_as: dict[str, str] = field(default_factory=dict)
    # Answers that an earlier release took for granted. They become the user's where they matter.
    assumed: dict[str, Any] = field(default_factory=dict)
    joined: bool = False  # its files are datasets of their own, read as one recording
    read_by_first_release: bool = False  # and not yet by today's readers
    # Readings that are kept only because that release made them, each with what speaks against it.
    kept: dict[str, str] = field(default_factory=dict)
    # What each import did to it. It is saved with that change, so no crash can part the two.
    arrivals: dict[str, Arrival] = field(default_factory=dict)

    @property
    def given(self) -> list[str]:
        """The files and then the sheets, as the user has them.

        The first release did not note that, so the stored names have to tell.
        """
        files = {name: _as_given(name, bool(self.originals)) for name in self.files}
        sheets = {name: PurePosixPath(name).name for name in self.sheets}
        return [self.given_as.get(name, guess) for name, guess in (files | sheets).items()]

    @property
    def place(self) -> PurePosixPath:
        """Its file, below the folders and zips that are known. A joined dataset has only a name."""
        if self.joined or not self.files:
            return PurePosixPath(self.name)
        main = self.files[0]
        return _place(main, self.given_as.get(main), bool(self.originals), len(self.files))

    @property
    def folder(self) -> str:
        return "" if self.joined else "/".join(self.place.parts[:-1])

    @property
    def has_file_name(self) -> bool:
        return self.name == self.place.name

    @property
    def all_answers(self) -> dict[str, Any]:
        return self.assumed | self.answers

    @property
    def options(self) -> dict[str, Any]:
        """What a command needs to read the files as the page does."""
        return self.answers | ({"join": True} if self.joined else {})

    @property
    def reading(self) -> str:
        return _reading(self.all_answers)

    @property
    def rows_name(self) -> str | None:
        """The same for all readings that give the same rows; None until this one is read."""
        return self.readings.get(self.reading)


@dataclass(frozen=True)
class Unreadable:
    """A dataset's folder whose record is damaged, or too new."""

    id: str
    problem: str


_ENTRY = TypeAdapter(Entry)


def named_place(main: PurePosixPath, n_files: int) -> PurePosixPath:
    """Open Ephys calls every file waveforms.npy, and names the folder."""
    in_named_folder = main.name == "waveforms.npy" and n_files > 1 and main.parent.name
    return main.parent if in_named_folder else main


def _as_given(stored: str, is_in_place: bool) -> str:
    return re.sub(r"^\d+/[^/]+/" if is_in_place else r"^tmp\w{8}/\d+/", "", stored)


@lru_cache(MOST_REMEMBERED)
def _place(stored: str, given: str | None, is_in_place: bool, n_files: int) -> PurePosixPath:
    # The mirror of a data root has a number, and then the root's own name.
    root = stored.split("/")[1:2] if is_in_place else []
    return named_place(PurePosixPath(*root, given or _as_given(stored, is_in_place)), n_files)


def folders_in(shelf: Path) -> list[str]:
    """Return the datasets' folders as text, since a Path costs more than a look at its file."""
    with suppress(FileNotFoundError), os.scandir(shelf) as found:
        return [one.path for one in found if ID.fullmatch(one.name)]
    return []


def version_of(folder: Path | str, name: str) -> tuple[float, int, int] | None:
    """Return when a file last changed, its inode and its size; None if it is not there."""
    try:
        status = os.stat(f"{folder}/{name}")  # noqa: PTH116 (a Path would triple the time)
    except OSError:
        return None
    return max(status.st_mtime, status.st_ctime), status.st_ino, status.st_size


def read_entry(folder: Path | str) -> Entry:
    version = version_of(folder, RECORD)
    if version and time.time() - version[0] > SETTLED_S:
        return _remembered(str(folder), version)
    return _parsed(Path(folder))


@lru_cache(MOST_REMEMBERED)
def _remembered(folder: str, _version: object) -> Entry:
    return _parsed(Path(folder))


def _parsed(folder: Path) -> Entry:
    """The folder's name is the id, so that a copy from a backup can go under any."""
    try:
        record = read_record(folder / RECORD)
        entry = _ENTRY.validate_python(record | {"id": folder.name})
        datetime.fromisoformat(entry.added)
        if "read_by_first_release" not in record:
            entry = replace(entry, read_by_first_release=True)
        return entry if "assumed" in record else _of_first_release(entry)
    except (ValueError, TypeError, OSError) as error:
        raise damaged(folder / RECORD) from error


def _of_first_release(entry: Entry) -> Entry:
    """Its record does not say whether spikes were detected. One never opened has no edits."""
    readings = {
        _reading(FIRST_DETECTION | json.loads(answers)): rows
        for answers, rows in entry.readings.items()
    }
    return replace(entry, readings=readings, assumed=FIRST_DETECTION if readings else {})


def _reading(answers: dict[str, Any]) -> str:
    return json.dumps(answers, sort_keys=True)


def read_entries(folder: Path) -> tuple[list[Entry], list[Unreadable]]:
    """Return the entries in a folder, the newest first, and those that cannot be read."""
    entries, unreadable = [], []
    for own in folders_in(folder):
        try:
            entries.append(read_entry(own))
        except EigenlensError as error:
            if Path(own).is_dir():
                unreadable.append(Unreadable(Path(own).name, str(error)))
    return sorted(entries, key=lambda entry: entry.added, reverse=True), unreadable


def content_hash(paths: Iterable[Path]) -> str:
    """Names count too, because readers take partners and electrode numbers from them."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            name = path.name.encode(errors="surrogateescape")
            digest.update(name + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
