"""Heavy steps. They run in worker processes and leave their results in the disk cache."""

from dataclasses import replace

from dashboard.analysis import fitting, projecting
from dashboard.analysis.artefacts import with_artefacts
from dashboard.analysis.parts import choose
from dashboard.analysis.result import Outcome
from dashboard.core import progress
from dashboard.core.dataset import Dataset
from dashboard.readers.contract import Contents, ReadOptions
from dashboard.readers.formats import read
from dashboard.server.linked_files import require_unchanged
from dashboard.server.read_versions import note_reading
from dashboard.server.storage import Request, Storage, contents_key, open_storage
from dashboard.settings import Settings
from dashboard.spikes.alignment import realign
from dashboard.store.library import Entry


def read_entry(settings: Settings, entry: Entry) -> None:
    contents(open_storage(settings), entry)


def prepare_part(settings: Settings, request: Request) -> None:
    part(open_storage(settings), request)


def analyse(settings: Settings, request: Request) -> None:
    _outcome(open_storage(settings), request)


def compile_kernels() -> None:
    # Imported here, so that the server itself does not wait for the compiler.
    from dashboard.server.precompile import compile_ahead

    compile_ahead()


def contents(storage: Storage, entry: Entry) -> Contents:
    if (found := storage.cache.get(contents_key(entry))) is None:
        require_unchanged(storage, entry)
        progress.report("Reading")
        files = storage.library.paths(entry, entry.files)
        found = with_artefacts(read(files, ReadOptions(**entry.answers)))
        require_unchanged(storage, entry)
        storage.cache.put(contents_key(entry), found)
    note_reading(storage.library, entry, found)
    return found


def part(storage: Storage, request: Request) -> Dataset:
    """Return the rows that a request is about. They are cached apart only if they were changed."""
    if request.realigned and (found := storage.cache.get(request.part_key)):
        return found
    dataset = choose(contents(storage, request.entry), request.recording, request.electrode)
    if request.realigned:
        progress.report("Realigning")
        storage.cache.put(request.part_key, dataset := realign(dataset))
    return dataset


def _outcome(storage: Storage, request: Request) -> Outcome:
    if (outcome := storage.cache.get(request.key)) is not None:
        return outcome
    dataset = part(storage, request)
    if request.onto:
        outcome = projecting.project(dataset, _outcome(storage, request.onto).model)
    else:
        outcome = fitting.fit(dataset, request.options)
    if request.options.rows and not request.onto:
        on_all_rows = replace(request, options=replace(request.options, rows=None))
        outcome = fitting.signed_like(outcome, _outcome(storage, on_all_rows))
    storage.cache.put(request.key, outcome)
    return outcome
