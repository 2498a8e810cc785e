"""What the library notes of a dataset."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from dashboard.errors import EigenlensError
from dashboard.store.files import damaged, read_record

RECORD = "entry.json"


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
    # What the files turned out to hold, so that a list need not read them.
    kind: str = ""
    summary: str = ""
    recordings: list[str] = field(default_factory=list)
    # For each set of answers so far, a name for the rows that it gave.
    readings: dict[str, str] = field(default_factory=dict)
    # The files that are links to originals in a data root, and each original's stamp.
    originals: dict[str, str] = field(default_factory=dict)
    # Where the user has each of the files and sheets: in which folder, or within which zip.
    given_as: dict[str, str] = field(default_factory=dict)

    @property
    def reading(self) -> str:
        return json.dumps(self.answers, sort_keys=True)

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


def read_entry(folder: Path) -> Entry:
    """The folder's name is the id, so that a copy from a backup can go under any."""
    try:
        entry = _ENTRY.validate_python(read_record(folder / RECORD) | {"id": folder.name})
        datetime.fromisoformat(entry.added)
    except (ValueError, OSError) as error:
        raise damaged(folder / RECORD) from error
    return entry


def read_entries(folder: Path) -> tuple[list[Entry], list[Unreadable]]:
    """Return the entries in a folder, the newest first, and those that cannot be read."""
    entries, unreadable = [], []
    for own in folder.glob("[0-9a-f]" * 12):
        try:
            entries.append(read_entry(own))
        except EigenlensError as error:
            if own.is_dir():
                unreadable.append(Unreadable(own.name, str(error)))
    return sorted(entries, key=lambda entry: entry.added, reverse=True), unreadable


def content_hash(paths: Iterable[Path]) -> str:
    """Names count too, because readers take partners and electrode numbers from them."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            name = path.name.encode(errors="surrogateescape")
            digest.update(name + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
