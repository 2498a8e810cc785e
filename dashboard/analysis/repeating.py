"""Repeats a whole recording's sort on a later day."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dashboard.analysis.auto_sorts import Sorts, sorts_of
from dashboard.analysis.units import paired_electrodes
from dashboard.core.dataset import Dataset
from dashboard.core.model import SnippetFormat
from dashboard.core.parallel import on_threads
from dashboard.core.wording import counted, listed
from dashboard.spikes.alignment import realign
from dashboard.spikes.dataset import rows_by_electrode
from dashboard.spikes.editing import Sort
from dashboard.spikes.harmonising import bring_into_line
from dashboard.spikes.repeating import repeat_sort
from dashboard.spikes.sorting import sort_spikes
from dashboard.spikes.templates import Template

MAX_NAMED = 12


@dataclass(frozen=True)
class SortTemplates:
    form: SnippetFormat
    realigned: bool
    templates: Mapping[int, tuple[Template, ...]]  # by electrode


def repeat(
    dataset: Dataset,
    earlier: SortTemplates,
    adapt: bool,
    seed: int = 0,
    before: Mapping[int, Sort] | None = None,
    keep_artefacts: bool = False,
) -> tuple[Sorts, list[str]]:
    """Return the sorts, and sentences on what was changed, lost and newly found."""
    here = paired_electrodes(list(earlier.templates), list(before or rows_by_electrode(dataset)))
    templates = {here[electrode]: found for electrode, found in earlier.templates.items()}
    known = {electrode: [one.unit for one in found] for electrode, found in templates.items()}
    notes: list[str] = []

    def sorter(spikes: Dataset) -> np.ndarray:
        spikes, notes[:] = bring_into_line(spikes, earlier.form)
        return _labels(realign(spikes) if earlier.realigned else spikes, templates, adapt, seed)

    sorts = sorts_of(dataset, sorter, before, keep_artefacts=keep_artefacts, known=known)
    then = {(electrode, unit) for electrode, units in known.items() for unit in units}
    now = {(electrode, unit) for electrode, sort in sorts.items() for unit in sort.neurons}
    several = len(sorts.keys() | templates.keys()) > 1
    return sorts, [
        *notes,
        f"Found again: {counted(len(then & now), 'unit')}. Lost: {_named(then - now, several)}. "
        f"New: {_named(now - then, several)}.",
    ]


def _labels(
    dataset: Dataset, templates: Mapping[int, tuple[Template, ...]], adapt: bool, seed: int
) -> np.ndarray:
    clouds, labels = sort_spikes(dataset, seed), np.zeros(len(dataset), np.int32)

    def repeated(job: tuple[int, np.ndarray]) -> None:
        electrode, rows = job
        own = templates.get(electrode, ())
        labels[rows] = repeat_sort(dataset.take(rows), own, clouds[rows], adapt)

    on_threads("Repeating the sort", repeated, list(rows_by_electrode(dataset).items()))
    return labels


def _named(units: set[tuple[int, int]], several: bool) -> str:
    names = (f"unit {u} of electrode {e}" if several else f"unit {u}" for e, u in sorted(units))
    return listed(names, MAX_NAMED) or "none"
