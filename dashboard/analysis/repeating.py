"""Repeats a whole recording's sort on a later day."""

import numpy as np

from dashboard.core.dataset import Dataset
from dashboard.core.wording import counted
from dashboard.spikes.alignment import realign
from dashboard.spikes.grouping import electrode_numbers, rows_by_label
from dashboard.spikes.harmonising import bring_into_line
from dashboard.spikes.repeating import Repeat, repeat_sort
from dashboard.spikes.sorting import sort_spikes
from dashboard.spikes.sorting.electrodes import on_threads
from dashboard.store.sort_folders import SortTemplates

MAX_NAMED = 12


def repeat(
    dataset: Dataset, recipe: SortTemplates, adapt: bool, seed: int = 0
) -> tuple[np.ndarray, list[str]]:
    """Return the labels, and sentences on what was changed, lost and newly found."""
    dataset, notes = bring_into_line(dataset, recipe.form)
    dataset = realign(dataset) if recipe.realigned else dataset
    electrodes, templates = rows_by_label(electrode_numbers(dataset)), dict(recipe.templates)
    if len(electrodes) == len(templates) == 1:
        # Files of one electrode each need not agree on its number.
        templates = dict(zip(electrodes, templates.values(), strict=True))
    labels, new = np.zeros(len(dataset), np.int32), []
    lost = [(e, one.unit) for e, known in templates.items() if e not in electrodes for one in known]
    clouds = sort_spikes(dataset, seed)

    def repeated(electrode: int) -> Repeat:
        rows = electrodes[electrode]
        return repeat_sort(dataset.take(rows), templates.get(electrode, ()), clouds[rows], adapt)

    repeats = on_threads("Repeating the sort", repeated, list(electrodes))
    for (electrode, rows), found in zip(electrodes.items(), repeats, strict=True):
        labels[rows] = found.labels
        lost += [(electrode, unit) for unit in found.lost]
        new += [(electrode, unit) for unit in found.new]
    several = len(electrodes.keys() | templates.keys()) > 1
    again = sum(map(len, templates.values())) - len(lost)
    return labels, [
        *notes,
        f"Found again: {counted(again, 'unit')}. Lost: {_named(lost, several)}. "
        f"New: {_named(new, several)}.",
    ]


def _named(units: list[tuple[int, int]], several: bool) -> str:
    names = [
        f"unit {unit}" + f" of electrode {electrode}" * several for electrode, unit in sorted(units)
    ]
    more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return ", ".join(names[:MAX_NAMED]) + more or "none"
