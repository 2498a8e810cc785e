"""Selection rules that only spikes have."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from dashboard.analysis.result import Analysis
from dashboard.analysis.sorted_analysis import one_electrode
from dashboard.charts.cloud import Cloud
from dashboard.charts.timeline import time_cloud
from dashboard.charts.waveforms import positions
from dashboard.core import selection
from dashboard.errors import EigenlensError
from dashboard.server import sorts
from dashboard.spikes.proposal import Proposal, propose
from dashboard.spikes.summaries import crossing

AMPLITUDE = 0  # as a measure against time; 1, 2, … are components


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


@lru_cache(maxsize=16)
def resolve(analysis: Analysis, rule: Rule) -> np.ndarray:
    match rule:
        case Units():
            return np.isin(sorts.labels_of(analysis.dataset), rule.units)
        case WaveformBox():
            return _in_box(analysis, rule) & (resolve(analysis, rule.among) if rule.among else True)
        case TimeOutline():
            x, y = timeline(analysis, rule.measure).coordinates
            return selection.inside_polygon(x, y, np.transpose([rule.outline.x, rule.outline.y]))
        case TemplateMatch():
            members = proposal(analysis, rule.source).members(rule.threshold)
            return members[one_electrode(analysis).rows]
    return rule.mask(analysis.dataset, analysis.coordinates)


@lru_cache(maxsize=2)
def proposal(analysis: Analysis, source: Rule) -> Proposal:
    shown, mask = one_electrode(analysis), resolve(analysis, source)
    if not mask.any():
        raise EigenlensError("A template needs at least one spike. Select some first.")
    return propose(shown.electrode.dataset, shown.sort, shown.on_electrode(mask))


@lru_cache(maxsize=2)
def timeline(analysis: Analysis, measure: int) -> Cloud:
    shown = one_electrode(analysis)
    if measure == AMPLITUDE:
        microvolts = shown.dataset.snippets and shown.dataset.snippets.microvolts
        values, title = shown.amplitudes, "Peak to peak" + " (µV)" * bool(microvolts)
    else:
        (values,), title = selection.columns(shown.coordinates, (measure,)), f"PC{measure}"
    return time_cloud(shown.dataset, shown.labels, values, title)


def _in_box(analysis: Analysis, box: WaveformBox) -> np.ndarray:
    dataset, (left, right) = analysis.dataset, sorted(box.x)
    mask = np.zeros(len(dataset), bool)
    for channel, x in enumerate(positions(dataset.snippets) if dataset.snippets else ()):
        if left <= x[-1] and right >= x[0]:
            start, end = channel * len(x) + np.interp([left, right], x, np.arange(len(x)))
            mask |= crossing(dataset, start, end, min(box.y), max(box.y))
    return mask
