"""The main charts, which take clicks, outlines and zoom."""

import secrets
from dataclasses import dataclass
from typing import Any

import numpy as np
from dash import Input, Output, Patch, State

from dashboard.analysis.result import Analysis, Ranges
from dashboard.analysis.view import ChartPart, View
from dashboard.charts.named import score_charts
from dashboard.charts.scatter import MAX_MARKERS_3D, outline
from dashboard.charts.style import INK, Figure
from dashboard.web.panel import chart_outputs
from dashboard.web.state import part

FIELDS = ("base", "selection", "drag", *ChartPart.model_fields)
_FRAME_KEYS = ("xaxis", "yaxis", "uirevision")


def outputs(name: str) -> list[Output]:
    return [*chart_outputs(name), Output(part("frame", name), "data")]


def last_frame(name: str) -> State:
    return State(part("frame", name), "data")


def gesture(name: str) -> Input:
    return Input(part("gesture", name), "data")


@dataclass(frozen=True)
class Drawing:
    """One redraw of a main chart, given the frame that the browser has and the latest zoom."""

    name: str
    view: View
    last: dict[str, Any] | None
    zoom: dict[str, Any] | None

    def values(
        self,
        analysis: Analysis,
        mask: np.ndarray | None,
        whole: Ranges | None = None,
        outlined: bool = True,
    ) -> list[Any]:
        """Return values for `outputs`."""
        view, ranges = self.view, self._zoomed or whole
        figure = score_charts.main_chart(analysis, view, mask, ranges)
        if not figure["data"]:
            return [figure, figure["layout"]["meta"]["message"], "", None]
        figure["layout"] |= {"meta": {"frame": self._frame}, "uirevision": secrets.token_hex(4)}
        if view.flat or view.chart == "pairs":
            figure["layout"] |= self._tools(outlined and view.flat)
        sent = {"frame": self._frame, "ranges": f"{ranges} {view.marks}"}
        return [self._keeping_frame(figure, sent), "", _caption(analysis, view, ranges), sent]

    @property
    def _frame(self) -> str:
        view = self.view
        return f"{'flat' if view.flat else view.chart} {view.axes} {view.scales}"

    @property
    def _zoomed(self) -> Ranges | None:
        if not (self.zoom and self.zoom["frame"] == self._frame):
            return None
        return tuple((float(min(self.zoom[name])), float(max(self.zoom[name]))) for name in "xy")

    def _tools(self, outlined: bool) -> dict[str, Any]:
        # The outline is ours to draw, so Plotly's own is dropped with each redraw.
        fresh = secrets.token_hex(4)
        return {
            "dragmode": self.view.drag,
            "newshape": {"line": {"color": INK, "width": 1.5}},
            "shapes": outline(self.view.selection, self.view.axes) if outlined else [],
            "selections": [],
            "selectionrevision": fresh,
            "editrevision": fresh,
        }

    def _keeping_frame(self, figure: Figure, sent: dict[str, Any]) -> Figure | Patch:
        """Leave the axes alone where the user has them, who may be zooming or rotating still."""
        zoomed_here = self._zoomed and self.zoom and self.zoom["chart"] == self.name
        if (
            not self.last
            or self.last["frame"] != self._frame
            or not (zoomed_here or self.last == sent)
        ):
            return figure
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
    if view.chart == "scatter3d" and count > MAX_MARKERS_3D:
        return f"Up to {MAX_MARKERS_3D:,} of {count:,} {noun} are drawn; selections use all. {hint}"
    outside = score_charts.cloud(analysis, view, ranges).outside
    return f"{outside:,} of the {noun} lie farther out. {hint}" if outside else hint
