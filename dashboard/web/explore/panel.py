"""What a panel is, and the callback that keeps its chart current."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from dash import Dash, Input, ctx

from dashboard.analysis import selecting
from dashboard.analysis.result import Analysis
from dashboard.analysis.selecting import Rule
from dashboard.analysis.view import View
from dashboard.charts.screen import on_screen
from dashboard.server.lab import Lab
from dashboard.web import chart_cards
from dashboard.web.chart_cards import Drawn
from dashboard.web.explore.turn import Turn
from dashboard.web.state import on_press, on_view, part, select

LOWEST_PLOT_PIXELS = 24


@dataclass(frozen=True)
class Panel:
    name: str
    title: str
    # A panel without a chart has a `body`, which `fill` or a callback of its module fills.
    draw: Callable[[Analysis, View], Drawn] | None = None
    # The fields of the view that the chart depends on.
    fields: tuple[str, ...] = ()
    controls: Callable[[Analysis, View], list[Any]] | None = None
    # What dragging on the chart draws, and the selection that such a gesture means.
    drag: str | None = None
    rule_of: Callable[[dict[str, Any], Analysis, View], Rule | None] | None = None
    # A quick panel is painted along with the main chart; a slow one would hold that up.
    quick: bool = False
    # It follows an outline while that is being drawn, too.
    live: bool = field(default=False, kw_only=True)
    fill: Callable[[Turn], None] | None = field(default=None, kw_only=True)  # a quick `body`
    # Such a panel has the rows of the main chart. Others have a ticked unit whole.
    draws_points: bool = field(default=False, kw_only=True)
    body: Callable[[Lab, View], list[Any]] | None = None  # in the place of the bare chart

    def content(self, lab: Lab, view: View) -> list[list[Any]]:
        """Return what stands beside the title, and what below it."""
        controls = self.controls(lab.shown(view), view) if self.controls else []
        head = [*controls, chart_cards.export_menu(self.name)] if self.draw else controls
        return [head, self.body(lab, view) if self.body else chart_cards.body(self.name)]

    def drawn(self, analysis: Analysis, view: View) -> Drawn:
        assert self.draw
        if "selection" in self.fields and not self.draws_points:
            analysis = selecting.scope(analysis, view.selection)
        return self.draw(analysis, view)

    def values(self, analysis: Analysis, view: View) -> list[Any]:
        values = chart_cards.shown(self.drawn, analysis, view)
        # Plotly would rather overprint a low chart's labels than let it be under 64 pixels.
        values[0]["layout"]["minreducedheight"] = LOWEST_PLOT_PIXELS
        if self.drag and values[0]["data"]:
            tool = "select" if view.drag == "select" else self.drag
            chart_cards.give_tool(values[0], self.name, tool)
        return [on_screen(values[0]), *values[1:]]

    def paint(self, turn: Turn) -> None:
        if self.fill:
            return self.fill(turn)
        values = self.values(turn.analysis, turn.view)
        for output, value in zip(chart_cards.outputs(self.name), values, strict=True):
            turn.show(output.component_id, **{output.component_property: value})
        return None

    def register(self, app: Dash, lab: Lab) -> None:
        if self.draw and not self.quick:
            redraw = on_view(app, chart_cards.outputs(self.name), ("base", *self.fields))
            redraw(lambda view: self.values(lab.shown(view), view))

        if (rule_of := self.rule_of) is None:
            return

        @on_press(app, Input(part("gesture", self.name), "data"))
        def take_gesture(view: View) -> None:
            if rule := rule_of(ctx.triggered[0]["value"], lab.shown(view), view):
                select(view, rule)
