"""One electrode's sort, and the edits that lead from one sort to the next."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from dashboard.core.dataset import NO_UNIT, Dataset
from dashboard.errors import EigenlensError
from dashboard.spikes.quality import leading_scores
from dashboard.spikes.templates import Template

GRADES = ("single", "multi", "noise")
NOISE = "noise"
SPLIT_COMPONENTS, SPLIT_ROUNDS = 4, 30


@dataclass(frozen=True)
class Unit:
    name: str = ""
    grade: str = ""
    note: str = ""
    template: Template | None = None
    reason: str = ""  # why the sorter took it for noise, until someone grades it


@dataclass(frozen=True, eq=False)
class Sort:
    labels: np.ndarray
    units: Mapping[int, Unit] = field(default_factory=dict)
    # Numbers are never used twice, so the history and a colleague's notes stay unambiguous.
    next_unit: int = 1

    @classmethod
    def of(cls, labels: np.ndarray, templates: Iterable[Template] = ()) -> "Sort":
        units = {template.unit: Unit(template=template) for template in templates}
        return cls(labels, units).relabelled(labels)

    def relabelled(self, labels: np.ndarray) -> "Sort":
        """Return the sort with these labels. A unit that has no spikes left is gone."""
        present = [unit for unit in np.unique(labels).tolist() if unit != NO_UNIT]
        units = {unit: self.units.get(unit, Unit()) for unit in present}
        return Sort(labels.astype(np.int32), units, max([self.next_unit - 1, *present]) + 1)

    def moved(self, mask: np.ndarray, unit: int) -> "Sort":
        return self.relabelled(np.where(mask, unit, self.labels))

    def described(self, unit: int, **changes: Any) -> "Sort":
        self.require(unit)
        if changes.get("grade", "") not in ("", *GRADES):
            raise EigenlensError(f"A grade is {', '.join(GRADES)} or blank.")
        if "grade" in changes:
            changes["reason"] = ""
        return replace(self, units={**self.units, unit: replace(self.units[unit], **changes)})

    def require(self, unit: int) -> None:
        if unit not in self.units:
            raise EigenlensError(f"There is no unit {unit} on this electrode.")

    @property
    def noise_units(self) -> list[int]:
        return [number for number, unit in self.units.items() if unit.grade == NOISE]

    @property
    def marked_units(self) -> list[int]:
        """The noise that users marked, which outlasts any automatic sort."""
        return [number for number in self.noise_units if not self.units[number].reason]

    @property
    def neurons(self) -> list[int]:
        return [number for number, unit in self.units.items() if unit.grade != NOISE]

    @cached_property
    def neural_labels(self) -> np.ndarray:
        """Return the labels with noise in no unit, so that no program takes it for a neuron."""
        return np.where(np.isin(self.labels, self.noise_units), NO_UNIT, self.labels)

    def sparing_noise(self, mask: np.ndarray) -> np.ndarray:
        """Take noise out of a selection, unless it is most of it, and so what was meant."""
        rest = mask & (self.labels == self.neural_labels)
        return rest if 2 * rest.sum() >= mask.sum() else mask

    def mostly_within(self, mask: np.ndarray) -> list[int]:
        """Return the units with over half of their spikes in the mask, the largest first.

        Noise is no unit, so an outline around units never takes it along.
        """
        sizes = {unit: np.count_nonzero(self.labels == unit) for unit in self.neurons}
        inside = self.labels[mask]
        held = [unit for unit, size in sizes.items() if 2 * np.count_nonzero(inside == unit) > size]
        return sorted(held, key=lambda unit: -sizes[unit])


def merge(sort: Sort, units: list[int]) -> Sort:
    """Join units into the first. Their notes stay; grade and template no longer hold."""
    notes = "; ".join(filter(None, (sort.units[unit].note for unit in units)))
    name = next(filter(None, (sort.units[unit].name for unit in units)), "")
    merged = sort.moved(np.isin(sort.labels, units), units[0])
    return merged.described(units[0], name=name, note=notes, grade="", template=None)


def mark_noise(sort: Sort, mask: np.ndarray) -> Sort:
    if sort.marked_units:
        return sort.moved(mask, sort.marked_units[0])
    return sort.moved(mask, sort.next_unit).described(sort.next_unit, grade=NOISE)


def smaller_half(dataset: Dataset, mask: np.ndarray) -> np.ndarray:
    """Cut these spikes in two by k-means on their own components, and return the smaller part."""
    rows = np.flatnonzero(mask)
    scores = leading_scores(dataset.take(rows), SPLIT_COMPONENTS)
    side = scores[:, 0] > scores[:, 0].mean() if scores.size else np.zeros(len(rows), bool)
    for _ in range(SPLIT_ROUNDS):
        if side.all() or not side.any():
            raise EigenlensError("These spikes are all alike, so there is nothing to split.")
        one, other = scores[side].mean(axis=0), scores[~side].mean(axis=0)
        side, before = (scores - (one + other) / 2) @ (one - other) > 0, side
        if np.array_equal(side, before):
            break
    part = np.zeros(len(mask), bool)
    part[rows[side if 2 * side.sum() < len(side) else ~side]] = True
    return part
