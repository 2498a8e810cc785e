"""What a panel is, and the callback that keeps its chart current."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from dash import Dash, Input, Output, ctx

from dashboard.analysis.result import Analysis
from dashboard.analysis.selecting import Rule
from dashboard.analysis.view import View
from dashboard.charts.style import Figure, message
from dashboard.errors import EigenlensError
from dashboard.server.lab import Lab
from dashboard.web import widgets
from dashboard.web.state import on_press, on_view, part, select
from dashboard.web.widgets import export_menu

Drawn = tuple[Figure, Any]  # a chart and its caption


def chart_outputs(name: str) -> list[Output]:
    return [
        Output(part("graph", name), "figure"),
        Output(part("message", name), "children"),
        Output(part("caption", name), "children"),
    ]


def shown(draw: Callable[[], Drawn]) -> list[Any]:
    """Return values for `chart_outputs`. Where a chart cannot be drawn, its place says why."""
    try:
        figure, caption = draw()
    except EigenlensError as error:
        return [message(str(error)), str(error), ""]
    return [figure, figure["layout"].get("meta", {}).get("message", ""), caption]


def nothing(analysis: Analysis, view: View) -> Sequence[Any]:
    return ()


@dataclass(frozen=True)
class Panel:
    name: str
    title: str
    draw: Callable[[Analysis, View], Drawn]
    # The fields of the view that the chart depends on.
    fields: tuple[str, ...] = ()
    controls: Callable[[Analysis, View], Sequence[Any]] = nothing
    # What dragging on the chart draws, and the selection that such a gesture means.
    drag: str | None = None
    rule_of: Callable[[dict[str, Any], View], Rule | None] | None = None

    # A quick panel is painted along with the main chart; a slow one would hold that up.
    quick: bool = False

    def head(self, analysis: Analysis, view: View) -> list[Any]:
        return [*self.controls(analysis, view), export_menu(self.name)]

    def body(self, lab: Lab, view: View) -> list[Any]:
        return widgets.chart_body(self.name)

    def values(self, analysis: Analysis, view: View) -> list[Any]:
        values = shown(lambda: self.draw(analysis, view))
        if self.drag and values[0]["data"]:
            tools = {
                "dragmode": "select" if view.drag == "select" else self.drag,
                "selections": [],
                "meta": {"frame": self.name},
            }
            # Plotly would otherwise stretch a narrow box across the whole chart.
            values[0]["layout"] = {"selectdirection": "d"} | values[0]["layout"] | tools
        return values

    def register(self, app: Dash, lab: Lab) -> None:
        if not self.quick:
            redraw = on_view(app, chart_outputs(self.name), ("base", *self.fields))
            redraw(lambda view: self.values(lab.shown(view), view))

        @on_press(app, Input(part("gesture", self.name), "data"))
        def take_gesture(view: View) -> None:
            if self.rule_of and (rule := self.rule_of(ctx.triggered[0]["value"], view)):
                select(view, rule)
