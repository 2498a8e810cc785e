"""Has an errand make a file. Its key is the ticket for which the file is handed out."""

from collections.abc import Callable
from concurrent.futures import Future
from datetime import date
from pathlib import Path
from typing import Any

from dashboard.analysis.request import Request, cache_key
from dashboard.analysis.view import View
from dashboard.errors import EigenlensError
from dashboard.server import export_files
from dashboard.server.analyses import Analyses
from dashboard.server.exporting import Screen
from dashboard.server.lab import Lab
from dashboard.server.library_source import LibrarySource
from dashboard.server.people import me
from dashboard.settings import Settings
from dashboard.store.exports import Label

Write = Callable[..., Label]  # one of `export_files`
_WITHOUT_A_FIT = export_files.units, export_files.edits, export_files.originals


def order(lab: Lab, screen: Screen, what: str, write: Write, *arguments: Any) -> str:
    """Return the ticket. The same file of the same state is made only once."""
    if write not in _WITHOUT_A_FIT:
        # A fit that is lacking is a job of its own, which the page may be waiting for too.
        _ = screen.result
    requests = tuple(screen.requests)
    state = list(map(_state_of, requests)), date.today().isoformat()
    key = cache_key(write.__name__, arguments, screen.page, screen.view.model_dump_json(), state)

    def clear_away(ended: Future[Any]) -> None:
        if ended.exception():
            lab.storage.exports.discard(key)

    if not lab.storage.exports.find(key):
        if (job := lab.jobs.find(key)) and job.future.done() and not job.future.exception():
            lab.jobs.forget(key)  # its file has gone since
        title, task = f"{what} of {requests[-1].source.name}", (screen.page, screen.view, write)
        job = lab.jobs.submit(key, title, _make, key, *task, arguments, requests, errand_of=me().id)
        job.future.add_done_callback(clear_away)
    return key


def collect(lab: Lab, ticket: str, patience_s: float | None) -> tuple[Path, Label]:
    if job := lab.jobs.find(ticket):
        lab.jobs.linger(job, patience_s)
        job.result()
    if not (found := lab.storage.exports.find(ticket)):
        raise EigenlensError("This file is no longer on the server. Ask for it again.")
    return found


def _state_of(request: Request) -> object:
    source = request.source
    assert isinstance(source, LibrarySource)
    return request.key, source.entry, source.journal.revision()


def _make(
    settings: Settings,
    key: str,
    page: str,
    view: View,
    write: Write,
    arguments: tuple[Any, ...],
    _about: tuple[Request, ...],
) -> None:
    """The requests tell the queue which datasets this concerns."""
    lab = Analyses(settings)
    lab.storage.exports.trim()
    lab.storage.exports.make(key, lambda file: write(Screen(lab, page, view), file, *arguments))
