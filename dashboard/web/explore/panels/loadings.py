"""What a component is made of, with a way to leave a peak out."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, ctx, html, no_update

from dashboard.analysis import selecting
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.charts.named import genome
from dashboard.server.lab import Lab
from dashboard.web import widgets
from dashboard.web.panel import Drawn, Panel
from dashboard.web.state import go, on_view, part


def _controls(analysis: Analysis, view: View) -> list[Any]:
    names, chosen = dict(enumerate(analysis.names, 1)), min(view.component, len(analysis.names))
    return [widgets.choice("component", names, chosen, w=78, **widgets.named("Loadings of"))]


def _draw(analysis: Analysis, view: View) -> Drawn:
    return genome.loadings_chart(analysis, view.component), ""


class _Loadings(Panel):
    def body(self, lab: Lab, view: View) -> list[Any]:
        if not genome.has_positions(lab.shown(view)):
            return super().body(lab, view)
        region = dmc.TextInput(
            id="region",
            placeholder="Drag across a peak, or type a region",
            size="xs",
            flex=1,
            **widgets.named("Region"),
        )
        leave_out = widgets.row(region, widgets.button("Leave out", "leave-out", hint="And refit"))
        return [*super().body(lab, view), html.Div(leave_out, className="caption")]

    def register(self, app: Dash, lab: Lab) -> None:
        super().register(app, lab)
        gesture = part("gesture", self.name)

        @on_view(app, Output("region", "value"), ("component",), [Input(gesture, "data")])
        def offer_region(view: View, dragged: dict[str, Any] | None) -> Any:
            if ctx.triggered_id != gesture:
                return genome.peak_region(lab.shown(view), view.component)
            if not (box := selecting.box_of(dragged or {})):
                return no_update
            return genome.region_between(lab.shown(view), box[0])

        clicked = [Input("leave-out", "n_clicks"), Input("region", "n_submit")]

        @on_view(app, [], (), [*clicked, State("region", "value")], prevent_initial_call=True)
        def leave_out(view: View, clicks: int | None, submits: int | None, region: str) -> None:
            if clicks or submits:
                go(f"explore{genome.without(lab.shown(view), view, region or '').query()}")


PANEL = _Loadings("loadings", "Loadings", _draw, ("component",), _controls, "select")
