"""One chart on the canvas: its axes, traces, decorations and colour bar."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.transforms import Bbox

from dashboard.charts.export import decorations
from dashboard.charts.export.legends import Keys
from dashboard.charts.export.markers import MAX_VECTOR_MARKERS, colour_range
from dashboard.charts.export.subplots import Subplots, set_ticks
from dashboard.charts.export.three_d import draw_solid
from dashboard.charts.export.traces import Painter
from dashboard.charts.export.values import colour_map, numbers, title, words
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
            decorations.untangle(axes)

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
        stacked = layout.get("barmode") in ("stack", "relative")
        painters: dict[Any, Painter] = {}
        looks = []
        for trace in traces:
            axes = self._subplots.pair(trace.get("xaxis", "x"), trace.get("yaxis", "y"))
            painter = painters.setdefault(axes, Painter(axes, marks > MAX_VECTOR_MARKERS, stacked))
            looks.append(painter.draw(trace))
        for name, draw in (
            ("images", decorations.draw_picture),
            ("shapes", decorations.draw_shape),
            ("annotations", decorations.draw_annotation),
        ):
            for item in layout.get(name) or ():
                if item.get("visible", True):
                    draw(self._subplots, item)
        if not self._subplots.pairs:
            self._subplots.pair("x", "y")
        return looks

    def _colour_bar(self, trace: Trace) -> Any:
        marked = "colorscale" in trace.get("marker", {})
        scale = trace["marker"] if marked else trace
        if "colorbar" not in scale or not scale.get("showscale", True):
            return None
        letter = "z" if trace["type"] in ("heatmap", "contour") else "c"
        span = colour_range(scale, numbers(scale["color" if marked else "z"]), letter)
        ramp = ScalarMappable(Normalize(*span), colour_map(scale.get("colorscale")))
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
