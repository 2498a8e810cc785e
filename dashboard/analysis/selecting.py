"""Turns gestures into selection rules, and rules into rows."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dashboard.analysis.result import Analysis
from dashboard.analysis.spike_rules import Rule, TemplateMatch, Units, WaveformBox, resolve
from dashboard.analysis.view import View
from dashboard.charts import pairs
from dashboard.charts.named.score_charts import colour_name
from dashboard.core import selection
from dashboard.core.density import Range
from dashboard.core.selection import Circle, DenseRegion, Group, Point, Polygon, Rows, Search

# Keeps the address of the page short; a hand-drawn lasso loses nothing visible.
MAX_CORNERS, DIGITS = 200, 5
# All panels ask for the same rows at once, and only the first should compute them.
_resolving = threading.Lock()


def selected(analysis: Analysis, rule: Rule | None) -> np.ndarray | None:
    if rule is None:
        return None
    with _resolving:
        return resolve(analysis, rule)


def selected_rows(analysis: Analysis, rule: Rule | None) -> np.ndarray:
    """With no selection, panels describe all rows."""
    mask = selected(analysis, rule)
    return np.arange(len(analysis.dataset)) if mask is None else np.flatnonzero(mask)


def grouping(analysis: Analysis, view: View) -> str | None:
    """Return the annotation that says what a cluster is: the colours, where they are groups."""
    name = colour_name(analysis, view)
    return name if selection.is_grouping(analysis.dataset, name) else analysis.dataset.group


def rule_of(gesture: Mapping[str, Any], analysis: Analysis, view: View) -> Rule | None:
    """Return the rule that a gesture means; None for a click on nothing."""
    axes = view.axes
    if view.chart == "pairs":
        cell = gesture.get("drawn", gesture).get("xref")
        if not (pair := pairs.pair_at(cell, len(analysis.names))):
            return None
        axes = pair
    match gesture:
        case {"click": at} if view.click == "point":
            return selection.point_at(analysis.coordinates, axes, tuple(at[: len(axes)]))
        case {"click": at}:
            point, name = tuple(at[: len(axes)]), grouping(analysis, view)
            return selection.cluster_at(analysis.dataset, analysis.coordinates, axes, point, name)
    return outline_of(gesture, (axes[0], axes[1]))


def outline_of(gesture: Mapping[str, Any], axes: tuple[int, int]) -> Polygon | Circle | None:
    match gesture:
        case {"drawn": {"type": "path", "path": path}}:
            x, y = np.array([corner.split(",") for corner in path.strip("MZ").split("L")], float).T
            step = -(-len(x) // MAX_CORNERS)
            return Polygon(axes, _rounded(x)[::step], _rounded(y)[::step])
        case {"drawn": {"type": "rect", "x0": x0, "x1": x1, "y0": y0, "y1": y1}}:
            return Polygon(axes, _rounded([x0, x1, x1, x0]), _rounded([y0, y0, y1, y1]))
        case {"drawn": {"type": "circle", "x0": x0, "x1": x1, "y0": y0, "y1": y1}}:
            # Plotly centres its ellipse on the press, and this circle passes through the release.
            radius = np.hypot(x1 - x0, y1 - y0) / np.sqrt(8)
            x, y, radius = (float(f"{v:.4g}") for v in ((x0 + x1) / 2, (y0 + y1) / 2, radius))
            return Circle(axes, (x, y), radius)
    return None


def box_of(gesture: Mapping[str, Any]) -> tuple[Range, Range] | None:
    """Plotly reports a box without width as a path, so this takes the bounds of either."""
    if not isinstance(outline := outline_of(gesture, (0, 0)), Polygon):
        return None
    return (min(outline.x), max(outline.x)), (min(outline.y), max(outline.y))


def describe(analysis: Analysis, rule: Rule | None) -> str:
    dataset = analysis.dataset
    whole = dataset.kind.counted(len(dataset))
    if rule is None:
        return f"All {whole}. Click a cluster, or drag around it."
    rows = selected_rows(analysis, rule)
    match rule:
        case Group():
            how = f"{rule.annotation} {rule.label}"
        case Point() | Search() if len(rows) == 1:
            how = f"{dataset.kind.observations[:-1]} {dataset.ids.iloc[rows[0]]}"
        case Search():
            how = f"ids with “{rule.text}”"
        case Rows():
            how = ", ".join(map(str, dataset.ids.iloc[rows]))
        case Units():
            how = f"units {', '.join(map(str, rule.units))}"
        case WaveformBox():
            how = "traces that cross the box"
        case TemplateMatch():
            how = "they would join the template"
        case DenseRegion():
            how = "the dense region around the click"
        case _:
            how = "inside the outline"
    return f"{len(rows):,} of {whole} selected: {how}"


def _rounded(values: Sequence[float]) -> tuple[float, ...]:
    decimals = DIGITS - int(np.ceil(np.log10(np.ptp(values) or 1)))
    return tuple(round(float(value), decimals) for value in values)
