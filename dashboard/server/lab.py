"""One lab's workspace, as the page uses it. Nothing here blocks on a heavy step.

A method whose answer is not ready starts a job and raises Waiting.
"""

import io
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from pydantic import TypeAdapter, ValidationError

from dashboard.analysis.request import cache_key
from dashboard.analysis.row_sets import encode_rows
from dashboard.analysis.view import View
from dashboard.core.caching import OF_THE_PROCESS, Value
from dashboard.core.numerals import NOISE_SDS, RATE_HZ, Numeral
from dashboard.errors import EigenlensError
from dashboard.readers.contract import AUTO, ReadOptions
from dashboard.readers.limits import MAX_ARCHIVE_FILES, MAX_FILE_BYTES, require_size
from dashboard.server import importing, joining, linked_files, people
from dashboard.server.analyses import Analyses
from dashboard.server.earlier_readings import carry_over
from dashboard.server.failures import disk_full
from dashboard.server.jobs import Job, JobFailed, Jobs
from dashboard.server.library_source import LibrarySource
from dashboard.server.loose_tables import Origin
from dashboard.server.storage import compute
from dashboard.settings import Settings
from dashboard.store.entries import Entry
from dashboard.store.parcels import let_go_of_changed

OPEN_SHARE_OF_MEMORY = 0.125
# A result of up to this size is read whole, so that nothing done to its file can harm the server.
COPIED_BYTES = 32 << 20
# A job that ends within this time shows its result at once, with no flash of a progress bar.
PATIENCE_S = 0.3
ATTEMPTS = 3
PASTED, MAX_PASTED_BYTES = "pasted.txt", 32 << 20
_READING = "Reading the files"
_READ_OPTIONS = TypeAdapter(ReadOptions)
_COUNT = Numeral(1, whole=True, usual=(2, 100_000))
_TYPED_ANSWERS = {
    "sampling_rate": RATE_HZ,
    "threshold": NOISE_SDS,
    "channels": _COUNT,
    "channels_per_electrode": _COUNT,
}


class Lab(Analyses):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        OF_THE_PROCESS.max_bytes = OPEN_SHARE_OF_MEMORY * psutil.virtual_memory().total
        self.uploads = self.storage.uploads
        self.jobs = Jobs(settings)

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
        self.uploads.write(batch, PASTED, 0, io.BytesIO(text.encode()))
        return self._import(batch, _READING, importing.import_files, Origin(), only_copy=True)

    def pasted(self, batch: str) -> str:
        """Return rows that were pasted and are not in the library yet, or were refused."""
        with (
            suppress(EigenlensError, OSError),
            (self.uploads.folder(batch) / PASTED).open("rb") as file,
        ):
            return file.read(MAX_PASTED_BYTES).decode(errors="replace")
        return ""

    def import_files(self, batch: str, open_entry: str = "", in_view: bool = True) -> Job:
        origin = Origin(open_entry, in_view and bool(open_entry))
        return self._import(batch, _READING, importing.import_files, origin)

    def import_in_place(
        self, tickets: Sequence[str], open_entry: str = "", in_view: bool = False
    ) -> Job:
        chosen = [self.storage.roots.path(ticket) for ticket in tickets]
        if not chosen:
            raise EigenlensError("Tick the files or folders to open first.")
        origin = Origin(open_entry, in_view)
        return self._import(
            self.uploads.begin(), _READING, importing.import_in_place, chosen, origin
        )

    def place_tables(self, batch: str, entry_id: str) -> Job:
        """Answer the question on a drop with a dataset, or with "" for a dataset of its own."""
        if not self.uploads.question(batch):
            raise EigenlensError(
                "This question is no longer open. Drop the files again if need be."
            )
        self.jobs.forget(batch)
        return self._import(batch, _READING, importing.import_as_answered, entry_id)

    def has_taken(self, batch: str) -> bool:
        return bool(self.jobs.find(batch) or self.uploads.question(batch))

    def abandon(self, batch: str) -> None:
        self.jobs.cancel(batch)
        self.uploads.discard(batch)

    def join(self, entry_ids: Sequence[str]) -> Job:
        return self._import(
            self.uploads.begin(), "Joining the files", joining.join_entries, tuple(entry_ids)
        )

    def import_demo(self, name: str) -> Job:
        return self._import(self.uploads.begin(), "Simulating a demo", importing.import_demo, name)

    def trash(self, entry_id: str) -> None:
        self.jobs.drop(entry_id)
        self.library.trash(entry_id)

    def answer(self, entry_id: str, option: str, value: Any) -> bool:
        """Note how an entry is to be read, and say whether that is news.

        An empty value forgets that answer, and no option forgets all.
        """
        entry = self.library.entry(entry_id)
        if (answers := self.answers_with(entry, option, value)) == entry.answers:
            return False
        # A sort that is under way is one of the old reading's spikes.
        self.jobs.drop(entry_id)
        self.library.update(entry_id, answers=answers)
        return True

    def answers_with(self, entry: Entry, option: str, value: Any) -> dict[str, Any]:
        if value == "" or (value == AUTO and option in ("detection", "channels_per_electrode")):
            value = None
        if isinstance(value, str) and option in _TYPED_ANSWERS:
            value = _TYPED_ANSWERS[option].read(value)
        kept = _answers_beside(entry, option)
        try:
            checked = _READ_OPTIONS.validate_python(kept | ({option: value} if option else {}))
        except ValidationError as error:
            raise EigenlensError(
                f"This answer does not fit. {error.errors()[0]['msg']}."
            ) from error
        return {name: value for name, value in vars(checked).items() if value is not None}

    def source(self, entry_id: str) -> LibrarySource:
        let_go_of_changed(OF_THE_PROCESS.clear)
        entry = self.library.entry(entry_id)
        if (stamps := linked_files.stamps(self.storage, entry)) != entry.originals:
            key, title = cache_key("originals", entry.id, stamps), f"Checking {entry.name}"
            self._awaited(key, title, linked_files.require_unchanged, entry).result()
            # Whatever failed while the original was not itself may work now.
            for job in self.jobs.about(entry.id):
                self.jobs.forget(job.key)
        if entry.read_by_first_release:
            key = cache_key("carried over", entry)
            self._awaited(key, f"Reading {entry.name}", carry_over, entry).result()
            entry = self.library.entry(entry_id)
        return LibrarySource(self.settings, entry)

    def refit(self, view: View, rows: np.ndarray) -> View:
        """Return the view of a fit on these rows alone."""
        subset = self.library.keep_subset(view.dataset, encode_rows(rows))
        return view.refitted(subset=subset)

    def ignore(self, view: View, rows: np.ndarray) -> View:
        """Return the view of a fit and a picture without these rows."""
        return view.refitted(hidden=self.library.keep_subset(view.dataset, encode_rows(rows)))

    def start(self, title: str, task: Callable[..., str], *arguments: Any) -> Job:
        """Run a task that changes the library and says what it did."""
        key = cache_key(task.__name__, *(getattr(item, "key", item) for item in arguments))
        self.jobs.forget(key)
        return self._awaited(key, title, people.on_behalf, people.me(), task, *arguments)

    def computed(self, key: str, title: str, step: Callable[..., Value], *arguments: Any) -> Value:
        """Here a heavy step is a job, whose result comes back through the disk cache."""
        return self._by_job(None, key, title, step, arguments)

    def errand(self, key: str, title: str, step: Callable[..., Value], *arguments: Any) -> Value:
        return self._by_job(people.me().id, key, title, step, arguments)

    @contextmanager
    def trying_afresh(self) -> Iterator[None]:
        """Tell of a job's failure only once, where the page has no button to try again."""
        try:
            yield
        except JobFailed as failure:
            self.jobs.forget(failure.key)
            raise

    def _by_job(
        self,
        errand_of: str | None,
        key: str,
        title: str,
        step: Callable[..., Value],
        arguments: tuple[Any, ...],
    ) -> Value:
        for _ in range(ATTEMPTS):
            if (value := self.storage.cache.get(key, COPIED_BYTES)) is not None:
                return value
            self._awaited(key, title, compute, key, step, *arguments, errand_of=errand_of).result()
            # If the result has since left the cache, the next turn computes it again.
            self.jobs.forget(key)
        raise JobFailed(key, "The result did not stay in the cache. Give the cache more room.")

    def _awaited(
        self,
        key: str,
        title: str,
        task: Callable[..., Any],
        *arguments: Any,
        errand_of: str | None = None,
    ) -> Job:
        job = self.jobs.submit(key, title, task, *arguments, errand_of=errand_of)
        self.jobs.linger(job, PATIENCE_S)
        return job

    def _import(
        self,
        batch: str,
        title: str,
        task: Callable[..., Any],
        *arguments: Any,
        only_copy: bool = False,
    ) -> Job:
        """The user's `only_copy` outlasts a failure, until it counts as abandoned."""

        def clear_away(ended: Future[Any]) -> None:
            if not (self.uploads.question(batch) or (only_copy and ended.exception())):
                self.uploads.discard(batch)

        job = self.jobs.submit(batch, title, task, batch, *arguments)
        # Here and not in the worker, so that a cancelled or killed import leaves nothing either.
        job.future.add_done_callback(clear_away)
        return job


def _answers_beside(entry: Entry, option: str) -> dict[str, Any]:
    """Return the answers that still hold. What a file holds decides what most of them mean."""
    if option != "kind":
        return entry.answers if option else {}
    # While nothing has been read, the question of the kind is about the variable just chosen.
    lasting = ("header", "decimal", *(() if entry.rows_name else ("variable",)))
    return {name: value for name, value in entry.answers.items() if name in lasting}
