"""An answer on how to read a file is tried first, and kept only if the file can be read so.

One that fails thus costs nobody their picture or their sort.
"""

from dataclasses import replace
from functools import partial
from typing import Any

from dashboard.analysis.request import cache_key
from dashboard.errors import EigenlensError
from dashboard.readers.contract import NeedsAnswer
from dashboard.server.jobs import Job
from dashboard.server.lab import PATIENCE_S, Lab
from dashboard.server.library_source import LibrarySource
from dashboard.server.storage import JobCache, open_storage
from dashboard.settings import Settings


def propose(lab: Lab, entry_id: str, option: str, value: Any) -> Job | None:
    """Return the job that tries an answer and keeps it, or None if the answer is no news."""
    entry, key = lab.library.entry(entry_id), cache_key("correction", entry_id, option)
    answers = lab.answers_with(entry, option, value)
    # A typed answer can come twice, and must not cancel itself.
    if (job := lab.jobs.find(key)) and job.arguments == (entry_id, answers, option):
        lab.jobs.linger(job, PATIENCE_S)
        return job
    # An earlier answer to the same question must not overtake this one.
    lab.jobs.cancel(key)
    lab.jobs.forget(key)
    if answers == entry.answers:
        return None
    # It gets the id and not the entry, as keeping an answer drops all jobs about the entry.
    keep = partial(lab.answer, entry_id, option, value)
    job = lab.jobs.submit(key, f"Reading {entry.name}", _try, entry_id, answers, option, then=keep)
    lab.jobs.linger(job, PATIENCE_S)
    return job


def _try(settings: Settings, entry_id: str, answers: dict[str, Any], option: str) -> None:
    entry = replace(open_storage(settings).library.entry(entry_id), answers=answers)
    try:
        LibrarySource(settings, entry).unnoted(JobCache(settings))
    except NeedsAnswer as asked:
        # The next question is progress, but the same number asked for again is a refusal.
        if asked.choice.option == option and option in answers and not asked.choice.candidates:
            raise EigenlensError(asked.choice.question) from asked
