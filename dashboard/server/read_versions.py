"""Ties a sort, or named groups, to the rows that they were made on.

A corrected reading may give other spikes, even as many as before. They get a journal of their own,
and the earlier one returns with the earlier reading. A corrected clock leaves the sort in place.
"""

import hashlib
import json
from dataclasses import replace

import numpy as np
from pandas.api.types import is_numeric_dtype

from dashboard.analysis.description import listing
from dashboard.core.sampling import evenly
from dashboard.readers.contract import Contents
from dashboard.spikes.grouping import electrode_numbers
from dashboard.store.entries import Entry
from dashboard.store.library import Library

COMPARED = 256  # rows, and columns


def note_reading(library: Library, entry: Entry, contents: Contents) -> None:
    """Record what the entry's answers gave."""

    # A name once given stays, so that a release which rounds otherwise finds the same sort.
    name = entry.readings.get(entry.reading) or _rows_name(contents)

    def noted(now: Entry) -> Entry:
        readings = {entry.reading: name} | now.readings
        about = listing(contents) if now.answers == entry.answers else {}
        return replace(now, readings=readings, **about)

    if noted(entry) != entry:
        library.change(entry.id, noted)


def edited_otherwise(library: Library, entry: Entry) -> list[str]:
    """Return in words the answers of each reading that gave other rows, and has edits on them."""
    others = {name: answers for answers, name in entry.readings.items() if name != entry.rows_name}
    return [
        ", ".join(f"{k.replace('_', ' ')} {v}" for k, v in json.loads(answers).items())
        or "no answers"
        for answers in others.values()
        if library.journal(entry.id, answers).revision()
    ]


def _rows_name(contents: Contents) -> str:
    """Rows are known by their ids where the file has any, and otherwise by their values."""
    digest = hashlib.sha256()
    for dataset in contents.recordings:
        rows, columns = (evenly(np.arange(size), COMPARED) for size in dataset.matrix.shape)
        digest.update(repr((len(dataset), dataset.ids.iloc[rows].tolist())).encode())
        if dataset.snippets:
            digest.update(electrode_numbers(dataset)[rows].astype("<i8").tobytes())
        if dataset.snippets or is_numeric_dtype(dataset.ids):
            digest.update(np.nan_to_num(dataset.matrix.block(rows, columns)).tobytes())
    return digest.hexdigest()[:12]
