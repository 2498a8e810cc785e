"""The main charts, which take clicks, outlines and zoom."""

import secrets
from functools import reduce
from operator import getitem
from typing import Any

import numpy as np
from dash import Input, Output, Patch, State

from dashboard.analysis.result import Analysis, Ranges
from dashboard.analysis.view import ChartPart, View
from dashboard.charts import found, pairs
from dashboard.charts.cloud import Cloud, Size
from dashboard.charts.named import score_charts
from dashboard.charts.scatter import MAX_MARKERS_3D, outline
from dashboard.charts.screen import on_screen
from dashboard.charts.stipple import MAX_MARKERS
from dashboard.charts.style import MARGIN, Figure
from dashboard.core.wording import joined
from dashboard.web import chart_cards
from dashboard.web.sending import fingerprint
from dashboard.web.state import part

FIELDS = ("base", "selection", "drag", *ChartPart.model_fields)
FRAME_LIMITS_PX = 80, 2400
_SOLID = ("scatter3d", "surface")
_AROUND_PX = MARGIN["l"] + MARGIN["r"], MARGIN["t"] + MARGIN["b"]
_FRAME_KEYS = ("xaxis", "yaxis", "uirevision")
_SCENE_KEYS = ("zaxis", "annotations", "aspectratio")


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
    if not (zoom and zoom.get("frame") == frame_of(view)):
        return None
    return tuple((float(min(zoom[name])), float(max(zoom[name]))) for name in "xy")


def unzoomed(zoom: Any) -> Any:
    return {"sizes": zoom["sizes"]} if zoom and "sizes" in zoom else None


def _frame_px(name: str, view: View, zoom: Any) -> Size:
    """The browser tells a chart's size where that matters; see assets/gestures.js."""
    if not (size := (zoom or {}).get("sizes", {}).get(name)):
        return score_charts.USUAL_FRAME_PX
    around = (0, 0) if view.chart in _SOLID else _AROUND_PX
    width, height = np.clip(np.subtract(size, around), *FRAME_LIMITS_PX).tolist()
    return width, height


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
    frame_px = _frame_px(name, view, zoom)
    figure = on_screen(score_charts.main_chart(analysis, view, mask, ranges, frame_px))
    if not figure["data"]:
        return [figure, figure["layout"]["meta"]["message"], "", None]
    cloud = score_charts.cloud(analysis, view, ranges, frame_px)
    # A picture of dots is made for the chart's size, as names and a 3D box are.
    is_pictured = view.chart in ("scatter", "pairs") and cloud.crowd > _most_markers(view)
    is_sized = is_pictured or view.chart in _SOLID or bool(figure["layout"].get("annotations"))
    spans = score_charts.spans(cloud, view)
    chart_cards.tell_scripts(figure, frame=frame, spans=spans, sized=is_sized)
    figure["layout"]["uirevision"] = secrets.token_hex(4)
    if view.chart not in _SOLID:
        shapes = outline(view.selection, view.axes) if outlined and view.flat else []
        figure["layout"]["shapes"] = shapes
        chart_cards.give_tool(figure, frame, view.drag)
    if view.flat:
        # assets/frames.js returns to these when the chart is resized.
        asked = [figure["layout"][axis]["range"] for axis in ("xaxis", "yaxis")]
        chart_cards.tell_scripts(figure, ranges=asked)
    pieces = _pieces(figure)
    marks = {path: fingerprint(piece) for path, piece in pieces.items()}
    sent = {"frame": frame, "ranges": f"{ranges} {view.marks}", "pieces": marks}
    zoomed_here = zoomed(view, zoom) and zoom["chart"] == name
    stays = last and last["frame"] == frame and (zoomed_here or last["ranges"] == sent["ranges"])
    caption = _caption(analysis, view, cloud, mask)
    if not stays:
        return [figure, "", caption, sent]
    return [_patch(pieces, last["pieces"], marks), "", caption, sent]


def _most_markers(view: View) -> int:
    return pairs.MAX_MARKERS if view.chart == "pairs" else MAX_MARKERS


def _pieces(figure: Figure) -> dict[str, Any]:
    """Return a figure's parts by path, but for its axes, which the user may be zooming still."""
    layout = {"annotations": [], **figure["layout"]}
    scene, images = layout.pop("scene", None), layout.pop("images", [])
    return {
        "data": figure["data"],
        **{f"layout.{key}": layout[key] for key in layout if key not in _FRAME_KEYS},
        **{f"layout.scene.{key}": scene[key] for key in (_SCENE_KEYS if scene else ())},
        **{f"layout.images.{n}": image for n, image in enumerate(images)},
    }


def _patch(pieces: dict[str, Any], had: dict[str, str], has: dict[str, str]) -> Patch:
    patch = Patch()
    for path in [*has, *reversed([path for path in had if path not in has])]:
        *way, key = (int(step) if step.isdecimal() else step for step in path.split("."))
        holder = reduce(getitem, way, patch)
        if path not in has:
            del holder[key]
        elif has[path] != had.get(path):
            holder[key] = pieces[path]
    return patch


def _caption(analysis: Analysis, view: View, cloud: Cloud, mask: np.ndarray | None) -> str:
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
    if not cloud.outside:
        return joined(unplaced, hint)
    chosen = int(found.are_outside(cloud, found.found_rows(cloud, mask)).sum())
    among = f", with {chosen} of the selected" if chosen else ""
    return joined(unplaced, f"{cloud.outside:,} of the {noun} lie farther out{among}.", hint)
