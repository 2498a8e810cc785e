"""Selection rules, with those that only spikes or genotypes have, and the rows that they select."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal

import numpy as np

from dashboard.analysis import regions
from dashboard.analysis.assigning import bar_order
from dashboard.analysis.axes import AMPLITUDE, SPIKE_NUMBER
from dashboard.analysis.result import Analysis
from dashboard.core import selection
from dashboard.core.caching import while_alive
from dashboard.core.dataset import NO_UNIT, TIME, UNIT, Dataset
from dashboard.core.selection import Axis, DenseRegion, Group, Hill, Point, Rows, Search
from dashboard.core.wording import listed, numbered
from dashboard.errors import EigenlensError
from dashboard.spikes.dataset import labels_of
from dashboard.spikes.proposal import Proposal, propose
from dashboard.spikes.summaries import crossing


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
    """How the first release's addresses hold a polygon on the axes `against_time`."""

    measure: int
    outline: selection.Polygon
    rule: Literal["time outline"] = "time outline"


@dataclass(frozen=True)
class TemplateMatch:
    """The spikes that would join a template made from `source`."""

    source: "Rule"
    threshold: float
    rule: Literal["template"] = "template"


@dataclass(frozen=True)
class Bars:
    """The samples from one ancestry bar to another, counted from 0."""

    first: int
    last: int
    rule: Literal["bars"] = "bars"


@dataclass(frozen=True)
class InRegion:
    """What a rule selects on a region's own PCA, where the karyotypes are the groups."""

    region: str
    picked: Group | selection.Polygon | selection.Circle
    rule: Literal["in region"] = "in region"


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Rule", ...]
    rule: Literal["any of"] = "any of"


OfWaveforms = WaveformBox | TimeOutline | TemplateMatch
Rule = selection.Rule | Units | OfWaveforms | Bars | InRegion | AnyOf


_HOW = {
    WaveformBox: "traces that cross the box",
    TemplateMatch: "they would join the template",
    **dict.fromkeys((Hill, DenseRegion), "the dense region around the click"),
    Bars: "a stretch of the ancestry bars",
    InRegion: "inside the outline on a region's own PCA",
}


def toggled(rule: Rule | None, group: Group) -> Rule | None:
    """Add a group to a selection, or take it out if it was added."""
    if whole_units(group) and (rule is None or whole_units(rule)):
        units = tuple(sorted({*whole_units(rule)} ^ {*whole_units(group)}))
        return Units(units) if units else None
    parts = rule.parts if isinstance(rule, AnyOf) else (rule,) if rule else ()
    parts = tuple(one for one in parts if one != group) if group in parts else (*parts, group)
    return AnyOf(parts) if len(parts) > 1 else next(iter(parts), None)


def selected(analysis: Analysis, rule: Rule | None) -> np.ndarray | None:
    return None if rule is None else _resolve(analysis, rule)


def selected_rows(analysis: Analysis, rule: Rule | None) -> np.ndarray:
    """With no selection, panels describe all rows."""
    mask = selected(analysis, rule)
    return np.arange(len(analysis.dataset)) if mask is None else np.flatnonzero(mask)


def scope(analysis: Analysis, rule: Rule | None) -> Analysis:
    """Return the rows that a selection is among. A unit is all its spikes, even after a refit."""
    units = whole_units(rule) if analysis.dataset.snippets else ()
    return analysis.whole if units and NO_UNIT not in units else analysis


def selected_in_whole(analysis: Analysis, rule: Rule) -> np.ndarray:
    """Return what a selection means for an edit: a mask of all rows, shown or not."""
    among = scope(analysis, rule)
    return among.in_whole(_resolve(among, rule))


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


def needs_data(rule: Rule | None) -> bool:
    """Does it take more than the scores and the annotations?"""
    if isinstance(rule, AnyOf):
        return any(map(needs_data, rule.parts))
    return isinstance(rule, OfWaveforms | InRegion)


@while_alive(2)
def proposal(analysis: Analysis, source: Rule) -> Proposal:
    if not (mask := selected_in_whole(analysis, source)).any():
        raise EigenlensError("A template needs at least one spike. Select some first.")
    return propose(analysis.whole.dataset, analysis.sort, mask)


def against_time(analysis: Analysis, measure: Axis) -> tuple[Axis, Axis]:
    """Return the axes of a measure against time; without times, against the spikes' numbers."""
    time = TIME if analysis.has_axis(TIME) else SPIKE_NUMBER
    return time, measure if measure and analysis.has_axis(measure) else AMPLITUDE


def describe(analysis: Analysis, rule: Rule | None) -> str:
    dataset = analysis.dataset
    whole = dataset.kind.counted(len(dataset))
    if rule is None:
        hidden = 0 if dataset.snippets else len(analysis.whole.dataset) - len(dataset)
        whole += f", besides {hidden:,} ignored or without calls" if hidden else ""
        return f"All {whole}. Click a cluster, or drag around it."
    among, n_shown = scope(analysis, rule), len(selected_rows(analysis, rule))
    n_selected, how = len(selected_rows(among, rule)), _how(analysis, rule)
    if n_selected > n_shown:
        whole = dataset.kind.counted(len(among.dataset))
        how += f"; {n_shown:,} shown in this refit"
    return f"{n_selected:,} of {whole} selected: {how}"


def _how(analysis: Analysis, rule: Rule) -> str:
    dataset, rows = analysis.dataset, selected_rows(analysis, rule)
    match rule:
        case Group() | Units() if dataset.snippets and whole_units(rule):
            return units_in_words(analysis, whole_units(rule))
        case Group():
            return f"{rule.annotation} {rule.label}"
        case Point() | Search() | Bars() | InRegion() if len(rows) == 1:
            return f"{dataset.kind.observations[:-1]} {dataset.ids.iloc[rows[0]]}"
        case Search():
            return f"ids with “{rule.text}”"
        case Rows():
            return ", ".join(map(str, dataset.ids.iloc[rows]))
        case InRegion(picked=Group(label=karyotype)):
            return f"karyotype {karyotype} at {rule.region}"
        case AnyOf():
            return _how_together(analysis, rule.parts)
    return _HOW.get(type(rule), "inside the outline")


def _how_together(analysis: Analysis, parts: tuple[Rule, ...]) -> str:
    groups = [part for part in parts if isinstance(part, Group)]
    if len(groups) == len(parts) and len({group.annotation for group in groups}) == 1:
        return f"{groups[0].annotation} {listed(group.label for group in groups)}"
    return listed(_how(analysis, part) for part in parts)


@while_alive(16)
def _resolve(analysis: Analysis, rule: Rule) -> np.ndarray:
    dataset = analysis.dataset
    if isinstance(rule, OfWaveforms) and not (analysis.as_read and dataset.snippets):
        raise EigenlensError("This selection needs the spikes' waveforms, which are not here.")
    match rule:
        case Units() | Group() if dataset.snippets and whole_units(rule):
            return unit_rows(analysis, whole_units(rule))
        case Units():
            return np.zeros(len(dataset), bool)
        case WaveformBox():
            return _in_box(dataset, rule) & (_resolve(analysis, rule.among) if rule.among else True)
        case TimeOutline():
            rule = replace(rule.outline, axes=against_time(analysis, rule.measure))
        case TemplateMatch():
            return proposal(analysis, rule.source).members(rule.threshold)[analysis.rows]
        case Bars():
            order = bar_order(analysis.assignment) if analysis.assignment else np.arange(0)
            return np.isin(np.arange(len(dataset)), order[max(rule.first, 0) : rule.last + 1])
        case InRegion():
            own = regions.own_pca(analysis, rule.region)
            return rule.picked.mask(replace(dataset, annotations=own.table), own.scores)
        case AnyOf():
            masks = (_resolve(analysis, part) for part in rule.parts)
            return reduce(np.logical_or, masks, np.zeros(len(dataset), bool))
    return rule.mask(dataset, analysis.along)


def _in_box(dataset: Dataset, box: WaveformBox) -> np.ndarray:
    assert dataset.snippets
    left, right = sorted(box.x)
    mask = np.zeros(len(dataset), bool)
    for channel, x in enumerate(dataset.snippets.positions):
        if left <= x[-1] and right >= x[0]:
            start, end = channel * len(x) + np.interp([left, right], x, np.arange(len(x)))
            mask |= crossing(dataset, start, end, min(box.y), max(box.y))
    return mask
