"""Repeats a whole recording's sort on a later day."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dashboard.analysis.units import paired_electrodes
from dashboard.core.dataset import Dataset
from dashboard.core.model import SnippetFormat
from dashboard.core.parallel import on_threads
from dashboard.core.wording import counted, listed
from dashboard.spikes.alignment import realign
from dashboard.spikes.dataset import rows_by_electrode
from dashboard.spikes.harmonising import bring_into_line
from dashboard.spikes.repeating import Repeat, repeat_sort
from dashboard.spikes.sorting import sort_spikes
from dashboard.spikes.templates import Template

MAX_NAMED = 12


@dataclass(frozen=True)
class SortTemplates:
    form: SnippetFormat
    realigned: bool
    templates: Mapping[int, tuple[Template, ...]]  # by electrode


def repeat(
    dataset: Dataset, earlier: SortTemplates, adapt: bool, seed: int = 0
) -> tuple[np.ndarray, list[str]]:
    """Return the labels, and sentences on what was changed, lost and newly found."""
    dataset, notes = bring_into_line(dataset, earlier.form)
    dataset = realign(dataset) if earlier.realigned else dataset
    electrodes = rows_by_electrode(dataset)
    here = paired_electrodes(list(earlier.templates), list(electrodes))
    templates = {here[electrode]: found for electrode, found in earlier.templates.items()}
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
    names = (f"unit {u} of electrode {e}" if several else f"unit {u}" for e, u in sorted(units))
    return listed(names, MAX_NAMED) or "none"
