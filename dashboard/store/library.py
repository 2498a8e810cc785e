"""The durable list of datasets: each is a folder with its files as they came, and a record."""

import hashlib
import secrets
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dashboard.errors import EigenlensError
from dashboard.store.entries import (
    ID,
    RECORD,
    Arrival,
    Entry,
    Unreadable,
    content_hash,
    folders_in,
    read_entries,
    read_entry,
    version_of,
)
from dashboard.store.files import locked, make_durable, move, read_record, replacing, write_record
from dashboard.store.journal import Journal
from dashboard.store.namesakes import names_apart
from dashboard.store.saved_views import FOLDER as VIEWS

FILES, SUBSETS, TRASH = "files", "subsets", "trash"
MAX_NAME = 120


class Absent(EigenlensError):
    """A dataset that is asked for is not in the library. It has a name while it is in the trash."""

    def __init__(self, entry_id: str, name: str | None = None) -> None:
        super().__init__(entry_id, name)
        self.entry_id, self.name = entry_id, name

    def __str__(self) -> str:
        if self.name is None:
            return "This link is to a dataset that is not in the library. It may have been deleted."
        return f"{self.name} is in the trash. Restoring it brings back all its edits."


class Library:
    def __init__(self, folder: Path) -> None:
        self._folder, self._trash = folder, folder / TRASH

    def entries(self) -> list[Entry]:
        """Return all entries that can be read, the newest first."""
        return read_entries(self._folder)[0]

    def listing(self, trashed: bool = False) -> tuple[list[Entry], list[Unreadable]]:
        return read_entries(self._trash if trashed else self._folder)

    def entry(self, entry_id: str) -> Entry:
        if _holds(self._folder, entry_id):
            return read_entry(self.folder(entry_id))
        if _holds(self._trash, entry_id):
            raise Absent(entry_id, read_entry(self._trash / entry_id).name)
        raise Absent(entry_id)

    def stamp(self) -> str:
        """Return text that changes with any record, the trash and the saved views."""
        folders = sorted(folders_in(self._folder) + folders_in(self._trash))
        marks = [(own, version_of(own, RECORD), version_of(own, VIEWS)) for own in folders]
        return hashlib.sha256(repr(marks).encode()).hexdigest()[:16]

    def folder(self, entry_id: str) -> Path:
        return self._folder / entry_id

    def journal(self, entry_id: str, reading: str | None = None) -> Journal:
        """Return the edits of the rows that this reading gives; by default, the present one."""
        entry = self.entry(entry_id)
        rows = entry.readings.get(reading or entry.reading, "unread")
        return Journal(self.folder(entry_id) / f"edits-{rows}.journal")

    def keep_subset(self, entry_id: str, rows: str) -> str:
        """Store which rows a refit is on, and return a name short enough for an address."""
        name = subset_name(rows)
        folder = self.folder(self.entry(entry_id).id) / SUBSETS
        folder.mkdir(exist_ok=True)
        write_record(folder / f"{name}.json", {"rows": rows})
        return name

    def subset(self, entry_id: str, name: str) -> str:
        path = self.folder(entry_id) / SUBSETS / f"{name}.json"
        if not ID.fullmatch(name) or not path.is_file():
            raise EigenlensError("This refit is not on the server. Open the dataset afresh.")
        return read_record(path)["rows"]

    def paths(self, entry: Entry, names: Iterable[str]) -> list[Path]:
        return [self.folder(entry.id) / FILES / name for name in names]

    def add(
        self, root: Path, files: Iterable[Path], sheets: Sequence[Path] = (), **about: Any
    ) -> Entry:
        """Take in files from below `root`. The entry appears whole and durable, or not at all.

        Files that the library holds already only bring their sheets to that entry, which returns
        from the trash if it is there. `root` has the name of the import.
        """
        names = [path.relative_to(root).as_posix() for path in files]
        now = datetime.now(UTC).isoformat()
        entry = Entry(secrets.token_hex(6), files=names, added=now, **about)
        entry = _arrived(entry, root.name, Arrival.ADDED)
        # Assembled among the uploads, which are cleared away if this is interrupted.
        staged = root / f".{entry.id}"
        for name in names:
            link(root / name, staged / FILES / name)
        entry = _with_sheets(entry, staged, sheets)
        for path in (path for path in staged.rglob("*") if not path.is_symlink()):
            make_durable(path)
        with self._lock():
            kept = self.entries()
            if not (same := _same(entry, kept) or self._from_trash(entry, kept, root.name)):
                return self._shelve(entry, staged, kept)
            # Originals that moved, or came as a copy, serve the entry from their new place.
            for new, old in zip(names, same.files, strict=True) if same.originals else ():
                move(staged / FILES / new, self.folder(same.id) / FILES / old)
        moved = zip(names, same.files, strict=True) if same.originals else ()
        originals = {old: entry.originals[new] for new, old in moved if new in entry.originals}
        self.update(same.id, originals=originals)
        return self.add_sheets(same.id, sheets, root.name)

    def add_sheets(self, entry_id: str, sheets: Sequence[Path], batch: str) -> Entry:
        def with_these(old: Entry) -> Entry:
            new = _with_sheets(old, self.folder(entry_id), sheets)
            return new if {*new.sheets} == {*old.sheets} else _arrived(new, batch, Arrival.SHEETS)

        return self.change(entry_id, with_these)

    def take_off(self, entry_id: str, sheet: str) -> Entry:
        """The sheet's file stays, as the user may have no other copy."""
        return self.change(entry_id, lambda entry: _switched(entry, sheet, is_on=False))

    def put_back(self, entry_id: str, sheet: str) -> Entry:
        return self.change(entry_id, lambda entry: _switched(entry, sheet, is_on=True))

    def rename(self, entry_id: str, name: str) -> Entry:
        if not 0 < len(name := " ".join(name.split())) <= MAX_NAME:
            raise EigenlensError(f"A name needs 1 to {MAX_NAME} characters.")

        def renamed(entry: Entry) -> Entry:
            if any(other.name == name and other.id != entry_id for other in self.entries()):
                raise EigenlensError("Another dataset has this name. Choose one that differs.")
            return replace(entry, name=name)

        return self.change(entry_id, renamed)

    def update(self, entry_id: str, **changes: Any) -> Entry:
        return self.change(entry_id, lambda entry: replace(entry, **changes))

    def change(self, entry_id: str, changed: Callable[[Entry], Entry]) -> Entry:
        with self._lock():
            if (entry := changed(before := self.entry(entry_id))) != before:
                write_record(self.folder(entry_id) / RECORD, asdict(entry))
        return entry

    def trash(self, entry_id: str) -> None:
        """The whole folder goes, with whatever is kept in it."""
        self._trash.mkdir(exist_ok=True)
        self._move(entry_id, self._folder, self._trash / entry_id)

    def restore(self, entry_id: str) -> None:
        self._move(entry_id, self._trash, self.folder(entry_id))
        self.name_apart()

    def name_apart(self) -> None:
        """Rename datasets that share a name, as one from the trash or an earlier release may."""
        with self._lock():
            earlier: list[Entry] = []
            for entry in self.entries()[::-1]:
                if any(one.name == entry.name for one in earlier):
                    others = [one for one in self.entries() if one.id != entry.id]
                    self._rename_all(names_apart(self.entry(entry.id), others))
                earlier.append(entry)

    def delete(self, entry_id: str) -> None:
        """Delete a dataset from the trash for good. Originals in a data root stay."""
        # Hidden first, so that a half-deleted dataset can never be restored.
        self._move(entry_id, self._trash, self._trash / f".{entry_id}")
        self.tidy()

    def tidy(self) -> None:
        for folder in self._trash.glob(".*"):
            shutil.rmtree(folder, ignore_errors=True)

    def _from_trash(self, entry: Entry, kept: Sequence[Entry], batch: str) -> Entry | None:
        if not (same := _same(entry, self.listing(trashed=True)[0])):
            return None
        return self._shelve(_arrived(same, batch, Arrival.RESTORED), self._trash / same.id, kept)

    def _shelve(self, entry: Entry, folder: Path, kept: Sequence[Entry]) -> Entry:
        """Move an entry's folder in among these, under a name that none of them has."""
        names = names_apart(entry, kept)
        entry = replace(entry, name=names.pop(entry.id, entry.name))
        write_record(folder / RECORD, asdict(entry))
        move(folder, self.folder(entry.id))
        self._rename_all(names)
        return entry

    def _rename_all(self, names: Mapping[str, str]) -> None:
        for entry_id, name in names.items():
            renamed = replace(self.entry(entry_id), name=name)
            write_record(self.folder(entry_id) / RECORD, asdict(renamed))

    def _move(self, entry_id: str, folder: Path, target: Path) -> None:
        with self._lock():
            if not _holds(folder, entry_id) or target.exists():
                raise EigenlensError("Someone else has moved this dataset meanwhile.")
            move(folder / entry_id, target)

    def _lock(self) -> Any:
        return locked(self._folder / ".lock")


def _holds(folder: Path, entry_id: str) -> bool:
    return bool(ID.fullmatch(entry_id)) and (folder / entry_id).is_dir()


def subset_name(rows: str) -> str:
    return hashlib.sha256(rows.encode()).hexdigest()[:12]


def _same(entry: Entry, among: Iterable[Entry]) -> Entry | None:
    files = entry.content_hash, entry.joined
    return next((one for one in among if (one.content_hash, one.joined) == files), None)


def _arrived(entry: Entry, batch: str, how: Arrival) -> Entry:
    return replace(entry, arrivals={batch: how} | entry.arrivals)


def link(source: Path, target: Path) -> None:
    """A link costs nothing, and lets two datasets share a partner file."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_symlink():
        target.symlink_to(source.readlink())
    else:
        target.hardlink_to(source)


def _with_sheets(entry: Entry, folder: Path, sheets: Sequence[Path]) -> Entry:
    """Copy sample sheets to an entry, each in place of an earlier one of the same name."""
    for sheet in sheets:
        name = f"sheets/{content_hash([sheet])[:12]}/{sheet.name}"
        (path := folder / FILES / name).parent.mkdir(parents=True, exist_ok=True)
        with sheet.open("rb") as source, replacing(path) as copy:
            shutil.copyfileobj(source, copy)
        for above in path.parents[1:3]:
            make_durable(above)
        others = [other for other in all_sheets(entry) if other != name]
        entry = _switched(replace(entry, sheets_given=[*others, name]), name, is_on=True)
    return entry


def all_sheets(entry: Entry) -> list[str]:
    """Return the sheets that are on and those that are off, in the order that they came."""
    return list(dict.fromkeys([*entry.sheets_given, *entry.sheets]))


def _switched(entry: Entry, sheet: str, is_on: bool) -> Entry:
    """A sheet returns to its old place, as the order decides whose column keeps a shared name."""
    if sheet not in (given := all_sheets(entry)):
        raise EigenlensError("This dataset has no such sheet. Reload the page.")
    if is_on:
        on = {sheet, *(other for other in entry.sheets if Path(other).name != Path(sheet).name)}
    else:
        on = {*entry.sheets} - {sheet}
    return replace(entry, sheets=[name for name in given if name in on], sheets_given=given)
