"""The main charts, which take clicks, outlines and zoom."""

import secrets
from typing import Any

import numpy as np
from dash import Input, Output, Patch, State

from dashboard.analysis.result import Analysis, Ranges
from dashboard.analysis.view import ChartPart, View
from dashboard.charts.named import score_charts
from dashboard.charts.scatter import MAX_MARKERS_3D, outline
from dashboard.charts.style import INK, Figure
from dashboard.core.wording import joined
from dashboard.web import chart_cards
from dashboard.web.state import part

FIELDS = ("base", "selection", "drag", *ChartPart.model_fields)
_FRAME_KEYS = ("xaxis", "yaxis", "uirevision")


def outputs(name: str) -> list[Output]:
    return [*chart_cards.outputs(name), Output(part("frame", name), "data")]


def last_frame(name: str) -> State:
    return State(part("frame", name), "data")


def gesture(name: str) -> Input:
    return Input(part("gesture", name), "data")


def frame_of(view: View) -> str:
    """Name the axes. A zoom holds for the frame that it was made in."""
    return f"{'flat' if view.flat else view.chart} {view.axes} {view.scales}"


def zoomed(view: View, zoom: Any) -> Ranges | None:
    if not (zoom and zoom["frame"] == frame_of(view)):
        return None
    return tuple((float(min(zoom[name])), float(max(zoom[name]))) for name in "xy")


def draw(
    name: str,
    analysis: Analysis,
    view: View,
    mask: np.ndarray | None,
    zoom: Any,
    last: Any,
    whole: Ranges | None = None,
    outlined: bool = True,
) -> list[Any]:
    """Return values for `outputs`, given the latest zoom and the frame that was last sent."""
    view = view.within(analysis)
    frame, ranges = frame_of(view), zoomed(view, zoom) or whole
    figure = score_charts.main_chart(analysis, view, mask, ranges)
    if not figure["data"]:
        return [figure, figure["layout"]["meta"]["message"], "", None]
    figure["layout"] |= {"meta": {"frame": frame}, "uirevision": secrets.token_hex(4)}
    if view.flat or view.chart == "pairs":
        figure["layout"] |= _tools(view, outlined and view.flat)
    sent = {"frame": frame, "ranges": f"{ranges} {view.marks}"}
    zoomed_here = zoomed(view, zoom) and zoom["chart"] == name
    stays = last and last["frame"] == frame and (zoomed_here or last == sent)
    return [_within_frame(figure) if stays else figure, "", _caption(analysis, view, ranges), sent]


def _tools(view: View, outlined: bool) -> dict[str, Any]:
    # The outline is ours to draw, so Plotly's own is dropped with each redraw.
    fresh = secrets.token_hex(4)
    return {
        "dragmode": view.drag,
        "newshape": {"line": {"color": INK, "width": 1.5}},
        "shapes": outline(view.selection, view.axes) if outlined else [],
        "selections": [],
        "selectionrevision": fresh,
        "editrevision": fresh,
    }


def _within_frame(figure: Figure) -> Patch:
    """Leave the axes alone where the user has them, who may be zooming or rotating still."""
    patch, layout = Patch(), {"images": [], "annotations": [], **figure["layout"]}
    patch["data"] = figure["data"]
    if scene := layout.pop("scene", None):
        patch["layout"]["scene"]["zaxis"] = scene["zaxis"]
    patch["layout"].update({key: layout[key] for key in layout if key not in _FRAME_KEYS})
    return patch


def _caption(analysis: Analysis, view: View, ranges: Ranges | None) -> str:
    count, noun = len(analysis.dataset), analysis.dataset.kind.observations
    hint = "Scroll to zoom." if view.flat else "Drag to rotate; scroll to zoom."
    if view.chart == "pairs":
        return "Each cell has its own scales. Click or drag in any of them."
    if view.chart == "scatter" and view.marks in ("ellipses", "both"):
        hint = f"Ellipses hold 95% of a normal group. {hint}"
    unplaced = score_charts.unplaced(analysis, view.axes)
    if view.chart == "scatter3d" and count > MAX_MARKERS_3D:
        some = f"Up to {MAX_MARKERS_3D:,} of {count:,} {noun} are drawn; selections use all."
        return joined(unplaced, some, hint)
    outside = score_charts.cloud(analysis, view, ranges).outside
    return joined(unplaced, f"{outside:,} of the {noun} lie farther out." if outside else "", hint)
