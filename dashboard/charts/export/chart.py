"""One chart on the canvas: its axes, traces, decorations and colour bar."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.transforms import Bbox

from dashboard.charts.export import labels
from dashboard.charts.export.legends import Keys
from dashboard.charts.export.markers import MAX_VECTOR_MARKERS
from dashboard.charts.export.subplots import Subplots, set_ticks
from dashboard.charts.export.three_d import draw_solid
from dashboard.charts.export.traces import NAME, Painter, draw_name, draw_picture, draw_shape
from dashboard.charts.export.values import colour_map, title, words
from dashboard.charts.style import Figure, Trace


class Chart:
    def __init__(self, canvas: Any, figure: Figure) -> None:
        self._canvas, layout = canvas, figure["layout"]
        traces = [
            trace
            for trace in figure["data"]
            if trace.get("opacity") != 0 and trace.get("visible", True) is True
        ]
        self._subplots = Subplots(canvas, layout)
        if "scene" in layout:
            axes = self._subplots.pair("x", "y")
            looks, self._subplots.layout = draw_solid(axes, {"data": traces, "layout": layout})
        else:
            looks = self._draw_flat(traces, layout)
        self._subplots.finish()
        self.keys = _keys(traces, looks)
        self._bar = next(filter(None, map(self._colour_bar, traces)), None)

    def place(self, area: Bbox) -> None:
        """Put the plotting area here, in inches."""
        self._subplots.place(area.transformed(self._to_fractions))
        if self._bar:
            drawn, em = self.frame, rcParams["font.size"] / 72
            bar = Bbox.from_bounds(drawn.x1 + em, drawn.y0, 0.7 * em, drawn.height)
            self._bar.ax.set_position(bar.expanded(1, 0.7).transformed(self._to_fractions))

    def settle(self) -> None:
        """Do what needs the chart's final size."""
        for axes in self._subplots.pairs.values():
            labels.untangle([text for text in axes.texts if text.get_label() == NAME])

    @property
    def frame(self) -> Bbox:
        """What the axes cover, in inches."""
        return self._in_inches([axes.bbox for axes in self._subplots.pairs.values()])

    @property
    def extent(self) -> Bbox:
        """What the axes cover with all their labels, in inches."""
        every = [*self._subplots.pairs.values(), *([self._bar.ax] if self._bar else [])]
        return self._in_inches([axes.get_tightbbox(for_layout_only=True) for axes in every])

    @property
    def _to_fractions(self) -> Any:
        return self._canvas.dpi_scale_trans - self._canvas.transFigure

    def _in_inches(self, boxes: list[Bbox]) -> Bbox:
        return Bbox(Bbox.union(boxes).get_points() / self._canvas.dpi)

    def _draw_flat(self, traces: list[Trace], layout: dict[str, Any]) -> list[Any]:
        marks = sum(len(trace["x"]) for trace in traces if "markers" in trace.get("mode", ""))
        painter = Painter(marks > MAX_VECTOR_MARKERS, layout.get("barmode") == "stack")
        looks = [
            painter.draw(self._subplots.pair(t.get("xaxis", "x"), t.get("yaxis", "y")), t)
            for t in traces
        ]
        drawers = {"images": draw_picture, "shapes": draw_shape, "annotations": draw_name}
        for name, draw in drawers.items():
            for item in layout.get(name) or ():
                draw(self._subplots.holding(item), item)
        if not self._subplots.pairs:
            self._subplots.pair("x", "y")
        return looks

    def _colour_bar(self, trace: Trace) -> Any:
        scale = trace.get("marker", trace)
        if "colorbar" not in scale or not scale.get("showscale", True):
            return None
        span = (scale["cmin"], scale["cmax"]) if "cmin" in scale else (scale["zmin"], scale["zmax"])
        ramp = ScalarMappable(Normalize(*span), colour_map(scale["colorscale"]))
        bar = self._canvas.colorbar(ramp, self._canvas.add_axes((0, 0, 1, 1)))
        bar.set_label(title(scale["colorbar"]))
        bar.outline.set_visible(False)
        set_ticks(bar.long_axis, scale["colorbar"])
        bar.ax.set_ylim(*np.sort([bar.vmin, bar.vmax]))
        return bar


def _keys(traces: list[Trace], looks: list[Any]) -> Keys:
    """The page lists groups beside its charts and hides their legends, which paper needs."""
    keys: Keys = {}
    for trace, look in zip(traces, looks, strict=True):
        if look is not None and trace.get("name") and trace.get("showlegend", True):
            ink = (trace.get("marker") or trace.get("line") or {}).get("color")
            keys.setdefault((words(trace["name"]), ink if isinstance(ink, str) else None), look)
    return keys if len(keys) > 1 else {}
