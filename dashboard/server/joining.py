"""Makes one dataset of the library from several that are one recording. Runs in a worker."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from dashboard.analysis.description import listing
from dashboard.analysis.pipeline import screened
from dashboard.analysis.together import read_as_one
from dashboard.core import progress
from dashboard.errors import EigenlensError
from dashboard.readers.contract import ReadOptions
from dashboard.server.importing import Imported
from dashboard.server.library_source import contents_key, in_words
from dashboard.server.linked_files import require_unchanged
from dashboard.server.storage import open_storage
from dashboard.settings import Settings
from dashboard.store.entries import Entry, content_hash
from dashboard.store.library import MAX_NAME, link


def join_entries(settings: Settings, batch: str, entry_ids: Sequence[str]) -> Imported:
    """The datasets stay as they are. The new one shares their files, and has its own edits."""
    storage = open_storage(settings)
    entries, root = [storage.library.entry(one) for one in entry_ids], storage.uploads.folder(batch)
    answers = _common_answers(entries)
    # A table that came with several of them goes to the whole, which finds out whose it is.
    uses = Counter(sheet for entry in entries for sheet in entry.sheets)
    shared = {s: storage.library.paths(e, [s])[0] for e in entries for s in e.sheets if uses[s] > 1}
    names: list[str] = []
    originals: dict[str, str] = {}
    for number, entry in enumerate(entries, 1):
        require_unchanged(settings, entry)
        places = _places(entry, f"{number:03}", shared)
        for name, source in zip(places.values(), storage.library.paths(entry, places), strict=True):
            link(source, root / name)
        names += places.values()
        originals |= {places[stored]: stamp for stored, stamp in entry.originals.items()}
    progress.report("Reading")
    files = [root / name for name in names]
    contents, digest = screened(read_as_one(files, ReadOptions(**answers))), content_hash(files)
    storage.cache.put(contents_key(digest, answers | {"join": True}), contents)
    added = storage.library.add(
        root,
        files,
        list(shared.values()),
        name=f"Joined: {' + '.join(entry.name for entry in entries)}"[:MAX_NAME],
        content_hash=digest,
        simulated=any(entry.simulated for entry in entries),
        answers=answers,
        originals=originals,
        given_as={name: name for name in names},
        joined=True,
        **listing(contents),
    )
    return Imported((added.id,))


def _places(entry: Entry, folder: str, shared: Collection[str]) -> dict[str, str]:
    """Return the new name of each file. Events lie beside their spikes, whose clock they share."""
    places = {name: Path(folder, name) for name in entry.files}
    beside = places[entry.files[0]].parent
    places |= {name: beside / Path(name).name for name in entry.sheets if name not in shared}
    return {name: place.as_posix() for name, place in places.items()}


def _common_answers(entries: Sequence[Entry]) -> dict[str, Any]:
    """One reading serves all files, so another threshold on one would change the others' spikes."""
    first = entries[0]
    for entry in entries:
        if entry.joined:
            raise EigenlensError(f"{entry.name} is joined already. Choose the files themselves.")
        if entry.answers != first.answers:
            raise EigenlensError(
                f"{first.name} is read with {in_words(first.answers)}, and {entry.name} with "
                f"{in_words(entry.answers)}. Correct their reading in Explore, so that they agree."
            )
    return first.answers
