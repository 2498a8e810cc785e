"""One lab's workspace, as the page uses it. Nothing here blocks on a heavy step.

A method whose answer is not ready starts a job and raises Waiting.
"""

import io
import shutil
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import wait
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from pydantic import TypeAdapter, ValidationError

from dashboard.analysis.parts import choose, electrodes, with_sheets
from dashboard.analysis.result import Analysis
from dashboard.analysis.row_sets import decode_rows, encode_rows
from dashboard.analysis.sorted_analysis import with_sort
from dashboard.analysis.view import View
from dashboard.core.dataset import Dataset
from dashboard.errors import EigenlensError
from dashboard.readers.contract import Contents, ReadOptions
from dashboard.readers.limits import MAX_ARCHIVE_FILES, MAX_FILE_BYTES, require_size
from dashboard.server import importing, linked_files, sorts, tasks
from dashboard.server.failures import disk_full
from dashboard.server.jobs import Job, JobFailed, Jobs
from dashboard.server.memory_cache import MemoryCache, Value
from dashboard.server.naming import with_names
from dashboard.server.read_versions import note_reading
from dashboard.server.storage import Request, contents_key, open_storage
from dashboard.settings import Settings
from dashboard.store.cache import cache_key
from dashboard.store.entries import Entry
from dashboard.store.journal import Journal

OPEN_SHARE_OF_MEMORY = 0.125
# A job that ends within this time shows its result at once, with no flash of a progress bar.
PATIENCE_S = 0.3
ATTEMPTS = 3
_READ_OPTIONS = TypeAdapter(ReadOptions)


class Lab:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.storage = settings, open_storage(settings)
        self.library, self.uploads = self.storage.library, self.storage.uploads
        self.jobs = Jobs(settings)
        self._shelf = MemoryCache(int(OPEN_SHARE_OF_MEMORY * psutil.virtual_memory().total))

    def close(self) -> None:
        self.jobs.close()
        self.storage.cache.close()

    def begin_upload(self, n_files: int, n_bytes: int) -> str:
        if n_files > MAX_ARCHIVE_FILES:
            raise EigenlensError(f"Drop at most {MAX_ARCHIVE_FILES:,} files at once.")
        require_size(Path("The upload"), "it", n_bytes, MAX_FILE_BYTES)
        if n_bytes > shutil.disk_usage(self.settings.workspace).free:
            raise disk_full()
        return self.uploads.begin()

    def import_text(self, text: str) -> Job:
        if not text.strip():
            raise EigenlensError("Paste some rows first.")
        batch = self.uploads.begin()
        self.uploads.write(batch, "pasted.txt", 0, io.BytesIO(text.encode()))
        return self.import_files(batch)

    def import_files(self, batch: str, open_entry: str = "") -> Job:
        return self._import(batch, "Reading the files", importing.import_files, open_entry)

    def import_in_place(self, tickets: Sequence[str]) -> Job:
        chosen = [self.storage.roots.path(ticket) for ticket in tickets]
        if not chosen:
            raise EigenlensError("Tick the files or folders to open first.")
        return self._import(
            self.uploads.begin(), "Reading the files", importing.import_in_place, chosen
        )

    def import_demo(self, name: str) -> Job:
        return self._import(self.uploads.begin(), "Simulating a demo", importing.import_demo, name)

    def trash(self, entry_id: str) -> None:
        self.jobs.drop(entry_id)
        self.library.trash(entry_id)

    def answer(self, entry_id: str, option: str, value: Any) -> bool:
        """Note how an entry is to be read, and say whether that is news. No option forgets all."""
        entry = self.library.entry(entry_id)
        # What an array holds decides what the other questions mean.
        kept = {} if option in ("", "kind") else entry.answers
        try:
            checked = _READ_OPTIONS.validate_python(kept | ({option: value} if option else {}))
        except ValidationError as error:
            raise EigenlensError(
                f"This answer does not fit. {error.errors()[0]['msg']}."
            ) from error
        answers = {name: value for name, value in vars(checked).items() if value is not None}
        if answers == entry.answers:
            return False
        # A sort that is under way is one of the old reading's spikes.
        self.jobs.drop(entry_id)
        self.library.update(entry_id, answers=answers)
        return True

    def contents(self, entry: Entry) -> Contents:
        def load() -> Contents:
            title = f"Reading {entry.name}"
            contents = self.computed(contents_key(entry), title, tasks.read_entry, entry)
            note_reading(self.library, entry, contents)
            return with_sheets(contents, self.library.paths(entry, entry.sheets))

        self._require_unchanged(entry)
        return self.remembered((contents_key(entry), entry.id, *entry.sheets), load)

    def request(self, view: View) -> Request:
        entry = self.library.entry(view.dataset)
        contents, electrode = self.contents(entry), view.electrode
        if electrode is None:
            electrode = next(iter(electrodes(choose(contents, view.recording))), None)
        chosen = None if isinstance(electrode, str) else electrode  # all of them
        rows = self.library.subset(entry.id, view.subset) if view.subset else None
        options = replace(view.fit_options, rows=rows)
        return Request(
            entry, view.recording, chosen, options, realigned=view.alignment == "refined"
        )

    def part(self, request: Request) -> Dataset:
        if request.realigned:
            return self.computed(request.part_key, "Realigning", tasks.prepare_part, request)
        return choose(self.contents(request.entry), request.recording, request.electrode)

    def analysis(self, request: Request) -> Analysis:
        """Return the analysis, with the spikes' sort as it stands now."""

        def load() -> Analysis:
            title = f"{'Projecting' if request.onto else 'PCA of'} {request.entry.name}"
            outcome = self.computed(request.key, title, tasks.analyse, request)
            return Analysis(self.part(request), outcome)

        key = request.key, request.entry.id
        plain = self.remembered((key, *request.entry.sheets), load)
        edited = with_sort if plain.dataset.snippets else with_names
        journal, revision = self._journal(request), self.revision(request)
        return self._shelf.get(
            key, lambda: edited(plain, journal, request.recording), (plain, revision)
        )

    def revision(self, request: Request) -> int:
        subjects = sorts.prefix(request.recording, request.electrode)
        return self._journal(request).revision(subjects)

    def rows_of_fit(self, view: View) -> np.ndarray:
        """Return the rows that the user chose to fit on; filters may leave more of them out."""
        count, rows = len(self.shown(view).dataset), self.request(view).options.rows
        return decode_rows(rows, count) if rows else np.ones(count, bool)

    def refit(self, view: View, rows: np.ndarray) -> View:
        """Return the view of a fit on these rows alone."""
        subset = self.library.keep_subset(view.dataset, encode_rows(rows))
        return view.refitted(subset=subset)

    def start(self, title: str, task: Callable[..., str], *arguments: Any) -> Job:
        """Run a task that changes the library and says what it did."""
        key = cache_key(task.__name__, *(getattr(item, "key", item) for item in arguments))
        self.jobs.forget(key)
        return self._awaited(key, title, task, *arguments)

    def shown(self, view: View) -> Analysis:
        return self.analysis(self.request(view))

    def remembered(self, key: Hashable, load: Callable[[], Value]) -> Value:
        """Keep what was opened last in memory, so that each gesture finds it ready."""
        return self._shelf.get(key, load)

    def computed(self, key: str, title: str, task: Callable[..., None], *arguments: Any) -> Any:
        """Return what the task leaves in the cache under this key."""
        for _ in range(ATTEMPTS):
            if (value := self.storage.cache.get(key)) is not None:
                return value
            self._awaited(key, title, task, *arguments).result()
            # If the result has since left the cache, the next turn computes it again.
            self.jobs.forget(key)
        raise JobFailed(key, "The result did not stay in the cache. Give the cache more room.")

    def _awaited(self, key: str, title: str, task: Callable[..., Any], *arguments: Any) -> Job:
        job = self.jobs.submit(key, title, task, *arguments)
        wait([job.future], PATIENCE_S)
        return job

    def _journal(self, request: Request) -> Journal:
        return self.library.journal(request.entry.id, request.entry.reading)

    def _require_unchanged(self, entry: Entry) -> None:
        if (stamps := linked_files.stamps(self.storage, entry)) != entry.originals:
            key = cache_key("originals", entry.id, stamps)
            self._awaited(key, f"Checking {entry.name}", linked_files.check, entry).result()
            # Whatever failed while the original was not itself may work now.
            for job in self.jobs.about(entry.id):
                self.jobs.forget(job.key)

    def _import(self, batch: str, title: str, task: Callable[..., Any], argument: Any) -> Job:
        job = self.jobs.submit(batch, title, task, batch, argument)
        # Here and not in the worker, so that a cancelled or killed import leaves nothing either.
        job.future.add_done_callback(lambda _: self.uploads.discard(batch))
        return job
