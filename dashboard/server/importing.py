"""Takes dropped or picked files into the library. Runs in a worker process."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dashboard.analysis import pipeline
from dashboard.analysis.description import listing
from dashboard.analysis.sessions import order_as_days
from dashboard.core import progress
from dashboard.core.dataset import Dataset
from dashboard.errors import EigenlensError, InputError
from dashboard.readers.archives import Unpacker
from dashboard.readers.contract import Contents, ReadOptions
from dashboard.readers.drops import Found, read_drop
from dashboard.server import demos
from dashboard.server.library_source import LibrarySource, contents_key
from dashboard.server.linked_files import checked_stamp
from dashboard.server.storage import JobCache, Storage, open_storage
from dashboard.settings import Settings
from dashboard.store.entries import Entry, content_hash

MAX_PROBLEMS_SHOWN = 8


@dataclass(frozen=True)
class Imported:
    entries: tuple[str, ...]
    problems: tuple[str, ...] = ()
    days: tuple[str, ...] = ()  # the entries in order, if they are the days of one preparation


def import_files(settings: Settings, batch: str, open_entry: str) -> Imported:
    """Sample sheets that come alone are joined to `open_entry`."""
    root = open_storage(settings).uploads.folder(batch)
    # A hidden folder is what an interrupted import left.
    given = [path for path in root.iterdir() if path.is_file() or not path.name.startswith(".")]
    return _Intake(settings, root).take(sorted(given), open_entry)


def import_in_place(settings: Settings, batch: str, chosen: list[Path]) -> Imported:
    storage = open_storage(settings)
    root = storage.uploads.folder(batch)
    given = storage.roots.mirror(chosen, root)
    stamps = {link: checked_stamp(storage, link) for link in root.rglob("*") if link.is_symlink()}
    return _Intake(settings, root, stamps).take(given, "")


def import_demo(settings: Settings, batch: str, name: str) -> Imported:
    storage, demo = open_storage(settings), demos.DEMOS[name]
    for entry in storage.library.entries():
        if entry.simulated and entry.name == demo.title:
            return Imported((entry.id,))
    progress.report("Simulating")
    root = storage.uploads.folder(batch)
    (found,) = read_drop(demo.write(root), ReadOptions()).found
    return Imported((_Intake(settings, root).add(found, demo.title, simulated=True).id,))


@dataclass(frozen=True)
class _Intake:
    settings: Settings
    root: Path
    stamps: dict[Path, str] = field(default_factory=dict)  # of originals, before they were read

    @property
    def storage(self) -> Storage:
        return open_storage(self.settings)

    def take(self, given: list[Path], open_entry: str) -> Imported:
        progress.report("Reading")
        opened = self._recordings(open_entry)
        unpacker = Unpacker(self.root)
        drop = read_drop(unpacker.expand(given), ReadOptions(), opened)
        entries = [
            self._traced(self.add(f, _name(f)), f.files, f.sheets, unpacker) for f in drop.found
        ]
        days = tuple(entries[place] for place in self._order_as_days(drop.found))
        if sheets := drop.sheets_for_open:
            entry = self.storage.library.add_sheets(open_entry, sheets)
            entries = [self._traced(entry, (), sheets, unpacker)]
        problems = list(dict.fromkeys(map(str, drop.refused.values())))
        if (more := len(problems) - MAX_PROBLEMS_SHOWN) > 0:
            problems[MAX_PROBLEMS_SHOWN:] = [f"{more} more files could not be used."]
        if not entries:
            raise EigenlensError("\n".join(problems) or "No files arrived. Drop them again.")
        return Imported(tuple(entries), tuple(problems), days)

    def add(self, found: Found, name: str, simulated: bool = False) -> Entry:
        progress.report(f"Storing {name}")
        library, digest = self.storage.library, content_hash(found.files)
        about: dict[str, Any] = {"content_hash": digest, "originals": self._originals(found)}
        contents = found.contents if isinstance(found.contents, Contents) else None
        if contents:
            # The cache comes first, so that a full disk leaves no entry behind.
            self.storage.cache.put(contents_key(digest, {}), pipeline.screened(contents))
            about |= listing(contents)
        return library.add(
            self.root, found.files, found.sheets, name=name, simulated=simulated, **about
        )

    def _traced(
        self, entry: Entry, files: Sequence[Path], sheets: Sequence[Path], unpacker: Unpacker
    ) -> str:
        """Note where the user has the files, for the copied command. Return the entry's id."""
        stored = {Path(name).name: name for name in entry.sheets}
        paths = dict(zip(entry.files, files, strict=False)) | {stored[s.name]: s for s in sheets}
        # The mirror of a data root lies two folders deep.
        start = 2 if self.stamps else 0
        given_as = {
            name: "/".join(unpacker.given_as(path).relative_to(self.root).parts[start:])
            for name, path in paths.items()
        }
        return self.storage.library.update(entry.id, given_as=entry.given_as | given_as).id

    def _order_as_days(self, found: Sequence[Found]) -> list[int]:
        """A file with several recordings is a series by itself, and an unread one is no day yet."""
        recordings = [
            one.contents.recordings[0]
            for one in found
            if isinstance(one.contents, Contents) and len(one.contents.recordings) == 1
        ]
        if len(recordings) < len(found):
            return []
        return order_as_days(recordings, [one.files[0] for one in found])

    def _originals(self, found: Found) -> dict[str, str]:
        links = [path for path in found.files if path in self.stamps]
        for link in links:
            if checked_stamp(self.storage, link) != self.stamps[link]:
                raise InputError(link, "the file is still being written. Open it when it is whole.")
        return {link.relative_to(self.root).as_posix(): self.stamps[link] for link in links}

    def _recordings(self, entry_id: str) -> tuple[Dataset, ...]:
        """A dataset that is gone or cannot be read must not keep new files out."""
        with suppress(EigenlensError):
            if (entry := self.storage.library.entry(entry_id)).kind:
                return LibrarySource(self.settings, entry).read(JobCache(self.settings)).recordings
        return ()


def _name(found: Found) -> str:
    """Open Ephys calls every file waveforms.npy, and names the folder."""
    main = found.files[0]
    return main.parent.name if main.name == "waveforms.npy" and len(found.files) > 1 else main.name
