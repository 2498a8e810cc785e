"""Selection rules, with those that only spikes have, and the rows that they select."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dashboard.analysis.result import Analysis
from dashboard.core import selection
from dashboard.core.caching import while_alive
from dashboard.core.dataset import NO_UNIT, UNIT, Dataset
from dashboard.core.selection import DenseRegion, Group, Point, Rows, Search
from dashboard.core.wording import listed, numbered
from dashboard.errors import EigenlensError
from dashboard.spikes.dataset import labels_of
from dashboard.spikes.proposal import Proposal, propose
from dashboard.spikes.quality.amplitudes import peak_to_peak
from dashboard.spikes.summaries import crossing, time_axis

AMPLITUDE = 0  # as a measure against time; 1, 2, … are components
# All panels ask for the same rows at once, and only the first should compute them.
_resolving = threading.Lock()


@dataclass(frozen=True)
class Units:
    units: tuple[int, ...]
    rule: Literal["units"] = "units"


@dataclass(frozen=True)
class WaveformBox:
    """Those of the spikes on the waveform chart whose traces cross a box, in its coordinates."""

    x: tuple[float, float]
    y: tuple[float, float]
    among: "Rule | None" = None
    rule: Literal["waveform box"] = "waveform box"


@dataclass(frozen=True)
class TimeOutline:
    measure: int
    outline: selection.Polygon
    rule: Literal["time outline"] = "time outline"


@dataclass(frozen=True)
class TemplateMatch:
    """The spikes that would join a template made from `source`."""

    source: "Rule"
    threshold: float
    rule: Literal["template"] = "template"


Rule = selection.Rule | Units | WaveformBox | TimeOutline | TemplateMatch


def selected(analysis: Analysis, rule: Rule | None) -> np.ndarray | None:
    if rule is None:
        return None
    with _resolving:
        return _resolve(analysis, rule)


def selected_rows(analysis: Analysis, rule: Rule | None) -> np.ndarray:
    """With no selection, panels describe all rows."""
    mask = selected(analysis, rule)
    return np.arange(len(analysis.dataset)) if mask is None else np.flatnonzero(mask)


def whole_units(rule: Rule | None) -> tuple[int, ...]:
    """Return the units that a selection names as such."""
    if isinstance(rule, Group) and rule.annotation == UNIT and rule.label.lstrip("-").isdecimal():
        return (int(rule.label),)
    return rule.units if isinstance(rule, Units) else ()


def unit_rows(analysis: Analysis, units: tuple[int, ...]) -> np.ndarray:
    """Noise is unit 0 to the eye, but its row in the table of units can still be ticked."""
    mask = np.isin(labels_of(analysis.dataset), units)
    if noise := [unit for unit in units if unit in noise_units(analysis)]:
        mask |= np.isin(analysis.sort.labels[analysis.rows], noise)
    return mask


def unit_name(analysis: Analysis, unit: int) -> str:
    if unit in noise_units(analysis):
        return "noise"
    return "in no unit" if unit == NO_UNIT else f"unit {unit}"


def units_in_words(analysis: Analysis, units: Iterable[int]) -> str:
    names = {unit: unit_name(analysis, unit) for unit in units}
    neurons = [unit for unit in names if unit != NO_UNIT and unit not in noise_units(analysis)]
    others = dict.fromkeys(name for unit, name in names.items() if unit not in neurons)
    return listed([numbered("unit", neurons), *others] if neurons else others)


def noise_units(analysis: Analysis) -> list[int]:
    return analysis.sort.noise_units if analysis.is_editable else []


def needs_waveforms(rule: Rule | None) -> bool:
    return isinstance(rule, WaveformBox | TimeOutline | TemplateMatch)


@while_alive(2)
def proposal(analysis: Analysis, source: Rule) -> Proposal:
    if not (mask := _resolve(analysis, source)).any():
        raise EigenlensError("A template needs at least one spike. Select some first.")
    return propose(analysis.whole.dataset, analysis.sort, analysis.in_whole(mask))


def measured(analysis: Analysis, measure: int) -> np.ndarray:
    """Return what is drawn against time."""
    if measure == AMPLITUDE:
        assert analysis.as_read
        return _amplitudes(analysis.as_read)[analysis.rows]
    return selection.columns(analysis.coordinates, (measure,))[0]


def describe(analysis: Analysis, rule: Rule | None) -> str:
    dataset = analysis.dataset
    whole = dataset.kind.counted(len(dataset))
    if rule is None:
        return f"All {whole}. Click a cluster, or drag around it."
    rows = selected_rows(analysis, rule)
    match rule:
        case Group() | Units() if dataset.snippets and whole_units(rule):
            how = units_in_words(analysis, whole_units(rule))
        case Group():
            how = f"{rule.annotation} {rule.label}"
        case Point() | Search() if len(rows) == 1:
            how = f"{dataset.kind.observations[:-1]} {dataset.ids.iloc[rows[0]]}"
        case Search():
            how = f"ids with “{rule.text}”"
        case Rows():
            how = ", ".join(map(str, dataset.ids.iloc[rows]))
        case WaveformBox():
            how = "traces that cross the box"
        case TemplateMatch():
            how = "they would join the template"
        case DenseRegion():
            how = "the dense region around the click"
        case _:
            how = "inside the outline"
    return f"{len(rows):,} of {whole} selected: {how}"


@while_alive(16)
def _resolve(analysis: Analysis, rule: Rule) -> np.ndarray:
    dataset = analysis.dataset
    if needs_waveforms(rule) and not (analysis.as_read and dataset.snippets):
        raise EigenlensError("This selection needs the spikes' waveforms, which are not here.")
    match rule:
        case Units() | Group() if dataset.snippets and whole_units(rule):
            return unit_rows(analysis, whole_units(rule))
        case Units():
            return np.zeros(len(dataset), bool)
        case WaveformBox():
            return _in_box(dataset, rule) & (_resolve(analysis, rule.among) if rule.among else True)
        case TimeOutline():
            corners = np.transpose([rule.outline.x, rule.outline.y])
            return selection.inside_polygon(
                time_axis(dataset), measured(analysis, rule.measure), corners
            )
        case TemplateMatch():
            return proposal(analysis, rule.source).members(rule.threshold)[analysis.rows]
    return rule.mask(dataset, analysis.coordinates)


_amplitudes = while_alive(4)(peak_to_peak)


def _in_box(dataset: Dataset, box: WaveformBox) -> np.ndarray:
    assert dataset.snippets
    left, right = sorted(box.x)
    mask = np.zeros(len(dataset), bool)
    for channel, x in enumerate(dataset.snippets.positions):
        if left <= x[-1] and right >= x[0]:
            start, end = channel * len(x) + np.interp([left, right], x, np.arange(len(x)))
            mask |= crossing(dataset, start, end, min(box.y), max(box.y))
    return mask
