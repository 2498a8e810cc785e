"""Turns what is clicked or drawn on a chart into a selection rule."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dashboard.analysis.result import Analysis
from dashboard.analysis.selecting import Rule
from dashboard.analysis.view import View
from dashboard.charts import pairs
from dashboard.charts.named import score_charts
from dashboard.core import selection
from dashboard.core.density import Range
from dashboard.core.selection import Axis, Circle, Polygon, Sight

# Keeps the address of the page short; a hand-drawn lasso loses nothing visible.
MAX_CORNERS, DIGITS, RADIUS_DIGITS = 200, 5, 3
ELLIPSE_CORNERS = 96
# Scales this nearly equal are equal.
ASPECT_TOLERANCE = 0.01


def rule_of(gesture: Mapping[str, Any], analysis: Analysis, view: View) -> Rule | None:
    """Return the rule that a gesture means; None for a click on nothing."""
    view = view.within(analysis)
    if view.chart == "pairs":
        cell = gesture.get("drawn", gesture).get("xref")
        if not (pair := pairs.pair_at(cell, len(analysis.names))):
            return None
        view = view.but(x=pair[0], y=pair[1], scales="stretched")
    axes = view.axes
    match gesture:
        case {"click": at}:
            return _clicked(tuple(at[: len(axes)]), _sight(gesture, analysis, view), analysis, view)
        case {"drawn": {"type": "circle"} as drawn, "aspect": aspect}:
            if abs(aspect - 1) > ASPECT_TOLERANCE or not analysis.share_a_unit(axes):
                return _ellipse(drawn, aspect, (axes[0], axes[1]))
    return outline_of(gesture, (axes[0], axes[1]))


def _clicked(point: tuple[float, ...], sight: Sight, analysis: Analysis, view: View) -> Rule | None:
    if view.click == "point":
        return selection.point_at(analysis.along, view.axes, point, sight)
    # A histogram shows no groups.
    colour = None if sight.bins else view.colour_of(analysis)
    return selection.cluster_at(analysis.dataset, analysis.along, view.axes, point, colour, sight)


def _sight(gesture: Mapping[str, Any], analysis: Analysis, view: View) -> Sight:
    """A chart's clicks bring the spans that it was drawn with, which a zoom narrows."""
    spans = gesture.get("spans") if view.chart != "pairs" else None
    spans = spans or score_charts.spans(score_charts.cloud(analysis, view), view)
    is_binned = view.chart in score_charts.BINNED
    return Sight(tuple(spans), score_charts.bins_of(analysis, view) if is_binned else None)


def outline_of(gesture: Mapping[str, Any], axes: tuple[Axis, Axis]) -> Polygon | Circle | None:
    match gesture:
        case {"drawn": {"type": "path", "path": path}}:
            x, y = np.array([corner.split(",") for corner in path.strip("MZ").split("L")], float).T
            step = -(-len(x) // MAX_CORNERS)
            return Polygon(axes, _rounded(x)[::step], _rounded(y)[::step])
        case {"drawn": {"type": "rect", "x0": x0, "x1": x1, "y0": y0, "y1": y1}}:
            return Polygon(axes, _rounded([x0, x1, x1, x0]), _rounded([y0, y0, y1, y1]))
        case {"drawn": {"type": "circle", "x0": x0, "x1": x1, "y0": y0, "y1": y1}}:
            # It is centred on the press, and passes through the release.
            radius = np.hypot(x1 - x0, y1 - y0)
            decimals = RADIUS_DIGITS - int(np.ceil(np.log10(radius or 1)))
            x, y, radius = (round(float(value), decimals) for value in (x0, y0, radius))
            return Circle(axes, (x, y), radius)
    return None


def box_of(gesture: Mapping[str, Any]) -> tuple[Range, Range] | None:
    if not isinstance(outline := outline_of(gesture, (0, 0)), Polygon):
        return None
    return (min(outline.x), max(outline.x)), (min(outline.y), max(outline.y))


def _ellipse(drawn: Mapping[str, Any], aspect: float, axes: tuple[Axis, Axis]) -> Polygon:
    """Unlike scales have no radius, so this is round on screen, where one x is `aspect` y."""
    x0, x1, y0, y1 = (drawn[name] for name in ("x0", "x1", "y0", "y1"))
    turns = np.exp(2j * np.pi * np.arange(ELLIPSE_CORNERS) / ELLIPSE_CORNERS)
    ring = turns * np.hypot(x1 - x0, (y1 - y0) / aspect)
    x, y = x0 + ring.real, y0 + aspect * ring.imag
    return Polygon(axes, _rounded(x), _rounded(y))


def _rounded(values: Sequence[float] | np.ndarray) -> tuple[float, ...]:
    decimals = DIGITS - int(np.ceil(np.log10(np.ptp(values) or 1)))
    return tuple(round(float(value), decimals) for value in values)
