"""Automatic sorts of library entries. They run in worker processes and are one step to undo."""

import numpy as np

from dashboard.core import progress
from dashboard.core.wording import counted
from dashboard.server import sorts, tasks
from dashboard.server.sharding import sort_electrodes
from dashboard.server.sorts import AUTOMATIC, TOGETHER, ElectrodeLog
from dashboard.server.storage import Request, open_storage
from dashboard.settings import Settings
from dashboard.spikes.editing import Sort
from dashboard.store.journal import UNDO, Edit, History


def sort_automatically(settings: Settings, request: Request, keep_edited: bool) -> str:
    """Sort the request's electrode, or all of them. Return what was done, in words."""
    storage = open_storage(settings)
    dataset = tasks.part(storage, request)
    journal = storage.library.journal(request.entry.id)
    everything = sorts.tracks(journal, request.recording, dataset)
    histories = {track: track.history() for track in everything}
    chosen = [t for t in everything if not (keep_edited and edited_by_hand(histories[t].done))]
    if not chosen:
        return "Every electrode has edits by hand, so none was sorted again."
    rows = np.sort(np.concatenate([track.rows for track in chosen]))
    labels = np.zeros(len(dataset), np.int32)
    labels[rows] = sort_electrodes(dataset if len(rows) == len(dataset) else dataset.take(rows))
    progress.report("Saving")
    found = {track: Sort.of(labels[track.rows]) for track in chosen}
    rule = {"action": TOGETHER if len(everything) > 1 else AUTOMATIC}
    changes = {
        track.subject: sorts.change_to(sort, histories[track].revision, _words(sort), rule)
        for track, sort in found.items()
    }
    journal.append(changes)
    units = sum(len(sort.units) for sort in found.values())
    where = f" on {len(chosen)} electrodes" if len(everything) > 1 else ""
    kept = len(everything) - len(chosen)
    replaced = any(track.carried.any() and not histories[track].done for track in chosen)
    return (
        f"Found {counted(units, 'unit')}{where}."
        + " They replace the file's own sort, which Undo brings back." * replaced
        + f" {kept} with edits by hand stayed as they were." * bool(kept)
    )


def edited_by_hand(done: tuple[Edit, ...]) -> bool:
    return bool(done) and done[-1].method not in (AUTOMATIC, TOGETHER)


def undo_redo_together(tracks: list[ElectrodeLog], action: str) -> str:
    """Undo or redo the last sort of the whole array, where nothing was done on top of it."""
    changes = {
        track.subject: h.undo_redo(action, h.revision) for track, h in last_together(tracks, action)
    }
    tracks[0].journal.append(changes)
    return f"{'Undid' if action == UNDO else 'Redid'} the sort of {len(changes)} electrodes."


def last_together(tracks: list[ElectrodeLog], action: str) -> list[tuple[ElectrodeLog, History]]:
    tops = {}
    for track in tracks:
        history = track.history()
        edits = history.done if action == UNDO else history.undone
        if edits and edits[-1].method == TOGETHER:
            tops[track] = history, edits[-1].at
    latest = (max if action == UNDO else min)((at for _, at in tops.values()), default=None)
    return [(track, history) for track, (history, at) in tops.items() if at == latest]


def _words(sort: Sort) -> str:
    return f"Sorted automatically into {counted(len(sort.units), 'unit')}"
