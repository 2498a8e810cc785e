"""Turns a sorter's labels into a sort, in which artefacts and what users marked are noise."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from dashboard.core.dataset import NO_UNIT, Dataset
from dashboard.spikes.artefacts import shared_share
from dashboard.spikes.dataset import rows_by_label, train_of
from dashboard.spikes.editing import NOISE, Sort, Unit
from dashboard.spikes.rhythms import has_fine_clock, mains_lock, share_in_step

# A unit is an artefact if this share of its spikes are. A weak event reaches too few electrodes.
SHARED_SHARE, MAINS_SHARE = 0.6, 0.8
MAX_GROUPS = 3  # of one reason, which can be taken back one by one


def artefact_units(dataset: Dataset, rows: np.ndarray, labels: np.ndarray) -> dict[int, str]:
    """Return the reason for each unit that is no neuron. `rows` are one electrode's."""
    units = {unit: rows[own] for unit, own in rows_by_label(labels).items() if unit != NO_UNIT}
    often = (unit for unit, own in units.items() if shared_share(dataset, own) > SHARED_SHARE)
    reasons = dict.fromkeys(often, "Events on many electrodes at once")
    if has_fine_clock(train_of(dataset, rows)):
        reasons |= _mains_units({unit: train_of(dataset, own) for unit, own in units.items()})
    return reasons


def _mains_units(trains_s: dict[int, np.ndarray]) -> dict[int, str]:
    """A few odd ticks have no rhythm by themselves, but fall in step with the others."""
    reasons: dict[int, str] = {}
    for unit, ticks_s in trains_s.items():
        locked, hz = mains_lock(ticks_s)
        if locked > MAINS_SHARE:
            in_step = (
                n for n, own in trains_s.items() if share_in_step(own, ticks_s, hz) > MAINS_SHARE
            )
            reasons |= dict.fromkeys([unit, *in_step], f"Ticks of the {hz} Hz mains")
    return reasons


def with_artefacts_marked(
    labels: np.ndarray, reasons: dict[int, str], kept: Collection[int] = ()
) -> Sort:
    """Noise takes the last numbers, so that the neurons' have no gaps. `kept` units stay."""
    labels = _pooled(labels, {unit: why for unit, why in reasons.items() if unit not in kept})
    free = np.setdiff1d(labels, [NO_UNIT, *kept]).tolist()
    numbers = dict(zip(sorted(free, key=lambda unit: unit in reasons), free, strict=True))
    present, places = np.unique(labels, return_inverse=True)
    renumbered = np.array([numbers.get(unit, unit) for unit in present.tolist()], np.int32)[places]
    noise = {
        new: Unit(grade=NOISE, reason=reasons[old])
        for old, new in numbers.items()
        if old in reasons
    }
    return Sort(labels, noise).relabelled(renumbered)


def _pooled(labels: np.ndarray, reasons: dict[int, str]) -> np.ndarray:
    """An artefact that falls into many clusters would fill the table of units."""
    for reason in set(reasons.values()):
        if len(units := [unit for unit in reasons if reasons[unit] == reason]) > MAX_GROUPS:
            labels = np.where(np.isin(labels, units), units[0], labels)
    return labels


def with_marks_of(before: Sort, sort: Sort) -> Sort:
    """Carry over the noise that users marked, with its names and notes."""
    for unit in before.marked_units:
        number = sort.next_unit
        sort = sort.moved(before.labels == unit, number)
        sort = replace(sort, units={**sort.units, number: before.units[unit]})
    return sort
