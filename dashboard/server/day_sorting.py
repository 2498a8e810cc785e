"""Sorts that a comparison starts. They run in worker processes, and are one step to undo."""

from collections.abc import Sequence

import numpy as np

from dashboard.analysis import repeating
from dashboard.core.dataset import NO_UNIT, Dataset
from dashboard.errors import EigenlensError
from dashboard.server import auto_sorting, sorts, tasks
from dashboard.server.lab import Lab
from dashboard.server.series import Day
from dashboard.server.sorts import ElectrodeLog
from dashboard.server.storage import Storage, open_storage
from dashboard.settings import Settings
from dashboard.spikes.editing import Sort
from dashboard.spikes.snippet_format import format_of
from dashboard.spikes.templates import Template, assign, templates_of
from dashboard.store.sort_folders import SortTemplates

STILL_DESCRIBES = 0.98


def has_units(lab: Lab, day: Day) -> bool:
    dataset = lab.part(day.request)
    if not lab.revision(day.request):
        return bool(sorts.labels_of(dataset).any())
    tracks = sorts.tracks(lab.library.journal(day.entry.id), day.recording, dataset)
    return any(track.sort().neural_labels.any() for track in tracks)


def unsorted(lab: Lab, days: Sequence[Day]) -> tuple[Day, ...]:
    return tuple(day for day in days if not has_units(lab, day))


def sort_days(settings: Settings, days: tuple[Day, ...]) -> str:
    """Sort each of these days afresh, and say what was found."""
    return " ".join(
        f"{day.name}: {auto_sorting.sort_automatically(settings, day.request, True)}"
        for day in days
    )


def repeat_sort(settings: Settings, reference: Day, other: Day, adapt: bool) -> str:
    """Repeat the sort of each electrode that has units. On an array, edits by hand are kept."""
    storage = open_storage(settings)
    (source, known), (dataset, tracks) = (_opened(storage, day) for day in (reference, other))
    templates = {track.electrode: _templates(source, track) for track in known}
    if len(known) == len(tracks) == 1:
        templates = {tracks[0].electrode: templates[known[0].electrode]}
    histories = {track: track.history() for track in tracks if templates.get(track.electrode)}
    if not histories:
        raise EigenlensError(f"{reference.name} has no units on these electrodes. Sort it first.")
    by_hand = [t for t, history in histories.items() if auto_sorting.edited_by_hand(history.done)]
    kept = by_hand if len(tracks) > 1 else []
    if not (chosen := [track for track in histories if track not in kept]):
        return f"These electrodes of {other.name} have edits by hand, so none was sorted again."
    for track in kept:
        del templates[track.electrode]
    rows, labels = np.sort(np.concatenate([t.rows for t in chosen])), np.zeros(len(dataset), int)
    recipe = SortTemplates(
        format_of(source), False, {e: found for e, found in templates.items() if found}
    )
    part = dataset if len(rows) == len(dataset) else dataset.take(rows)
    labels[rows], notes = repeating.repeat(part, recipe, adapt)
    how = f"Repeated the sort of {reference.name} with {'adapting' if adapt else 'fixed'} templates"
    changes = {}
    for track in chosen:
        sort = Sort.of(labels[track.rows])
        words = (
            f"{how}. {_fates({one.unit for one in templates[track.electrode]}, set(sort.units))}"
        )
        rule = {"action": sorts.TOGETHER}
        changes[track.subject] = sorts.change_to(sort, histories[track].revision, words, rule)
    chosen[0].journal.append(changes)
    notes += [f"Electrodes with edits by hand stayed as they were: {len(kept)}."] * bool(kept)
    return " ".join([f"{how}.", *notes])


def _opened(storage: Storage, day: Day) -> tuple[Dataset, list[ElectrodeLog]]:
    dataset = tasks.part(storage, day.request)
    return dataset, sorts.tracks(storage.library.journal(day.entry.id), day.recording, dataset)


def _templates(dataset: Dataset, track: ElectrodeLog) -> tuple[Template, ...]:
    """A unit keeps the template that was set by hand, as long as that still describes it."""
    sort, spikes = track.sort(), dataset.take(track.rows)
    if (sort.neural_labels == NO_UNIT).all():
        return ()
    by_hand = (unit.template for unit in sort.units.values() if unit.template)
    kept = {one.unit: one for one in by_hand if _describes(one, spikes, sort.neural_labels)}
    return tuple(kept.get(one.unit, one) for one in templates_of(spikes, sort.neural_labels))


def _describes(template: Template, spikes: Dataset, labels: np.ndarray) -> bool:
    """It no longer does after edits by hand, nor if it was made on realigned spikes."""
    members = labels == template.unit
    caught = (assign(spikes, [template]) != NO_UNIT) & (members | (labels == NO_UNIT))
    return bool((caught & members).sum() >= STILL_DESCRIBES * (caught | members).sum())


def _fates(before: set[int], after: set[int]) -> str:
    fates = {"Units found again": before & after, "Lost": before - after, "New": after - before}
    return ". ".join(
        f"{fate}: {', '.join(map(str, sorted(units))) or 'none'}" for fate, units in fates.items()
    )
