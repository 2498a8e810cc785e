"""Turns a sorter's labels into a sort, in which artefacts and what users marked are noise."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from dashboard.core.dataset import NO_UNIT, Dataset
from dashboard.spikes.artefacts import ARTEFACT, SHARED
from dashboard.spikes.dataset import rows_by_label, train_of
from dashboard.spikes.editing import NOISE, Sort, Unit
from dashboard.spikes.rhythms import has_fine_clock, mains_lock

# A unit is an artefact if this share of its spikes are. A weak event reaches too few electrodes.
SHARED_SHARE, MAINS_SHARE = 0.6, 0.8


def artefact_units(dataset: Dataset, rows: np.ndarray, labels: np.ndarray) -> dict[int, str]:
    """Return the reason for each unit that is no neuron. `rows` are one electrode's."""
    shared = np.zeros(len(rows), bool)
    if ARTEFACT in dataset.annotations:
        shared = (dataset.annotations[ARTEFACT].iloc[rows] == SHARED).to_numpy()
    can_tick, reasons = has_fine_clock(train_of(dataset, rows)), {}
    for unit, own in rows_by_label(labels).items():
        if unit == NO_UNIT:
            continue
        locked, hz = mains_lock(train_of(dataset, rows[own])) if can_tick else (0, 0)
        if locked > MAINS_SHARE:
            reasons[unit] = f"Ticks with the {hz} Hz mains"
        elif shared[own].mean() > SHARED_SHARE:
            reasons[unit] = "Comes on many electrodes at once"
    return reasons


def with_artefacts_marked(
    labels: np.ndarray, reasons: dict[int, str], kept: Collection[int] = ()
) -> Sort:
    """Noise takes the last numbers, so that the neurons' have no gaps. `kept` units stay."""
    free = np.setdiff1d(labels, [NO_UNIT, *kept]).tolist()
    numbers = dict(zip(sorted(free, key=lambda unit: unit in reasons), free, strict=True))
    table = np.arange(labels.max(initial=0) + 1)
    table[list(numbers)] = list(numbers.values())
    noise = {
        new: Unit(grade=NOISE, reason=reasons[old])
        for old, new in numbers.items()
        if old in reasons
    }
    return Sort(labels, noise).relabelled(table[labels])


def with_marks_of(before: Sort, sort: Sort) -> Sort:
    """Carry over the noise that users marked, with its names and notes."""
    for unit in before.marked_units:
        number = sort.next_unit
        sort = sort.moved(before.labels == unit, number)
        sort = replace(sort, units={**sort.units, number: before.units[unit]})
    return sort
