"""Where the genome tells another story: its track, and the own PCA of what is clicked there."""

from typing import Any

import numpy as np
from dash import Dash, Input, Output, Patch, State, ctx, dcc, html, set_props

from dashboard.analysis import regions, selecting
from dashboard.analysis.result import Analysis
from dashboard.analysis.selecting import InRegion
from dashboard.analysis.view import View
from dashboard.charts.named import region_charts
from dashboard.core.selection import Group, Point, point_at
from dashboard.server.lab import Lab
from dashboard.web import chart_cards, gestures, widgets
from dashboard.web.explore.panel import Drawn, Panel
from dashboard.web.state import control, on_press, on_view, part

TRACK, WHOLE_GENOME = "genome", "whole-genome"
# assets/gestures.js keeps the stretch that is in sight here.
SPAN = part("span", TRACK)
_NO_TRACK = "A track along the genome needs hundreds of variants with positions, and ten samples."


def content(analysis: Analysis, view: View) -> list[list[Any]]:
    """Return what stands in the head of the wide panel, and what below it."""
    if analysis.outcome.regions is None:
        return [[], [html.P(_NO_TRACK, className="muted")]]
    links = [
        widgets.download(f"{name.capitalize()} as CSV", f"{name}.csv")
        for name in ("regions", "karyotypes")
        if len(analysis.regions)
    ]
    head = [widgets.button("Whole genome", WHOLE_GENOME, display="none"), *links]
    charts = chart_cards.part_of_card(TRACK, zoomable=True), chart_cards.part_of_card(OWN_PCA.name)
    return [head, [*charts, widgets.unseen("region", view.region), dcc.Store(SPAN)]]


def register(app: Dash, lab: Lab) -> None:
    OWN_PCA.register(app, lab)

    @on_view(app, chart_cards.outputs(TRACK), ("base", "region"), [State(SPAN, "data")])
    def draw_track(view: View, span: Any) -> list[Any]:
        return chart_cards.shown(_track, lab.shown(view), view, span)

    follows = [Output(part("graph", TRACK), "figure", allow_duplicate=True)]

    @on_view(app, [*follows, Output(WHOLE_GENOME, "display")], (), [Input(SPAN, "data")])
    def label_stretch(view: View, span: Any) -> list[Any]:
        track, figure = region_charts.track_of(lab.shown(view)), Patch()
        # The range stays the user's, who may be zooming still.
        whole = {} if span else {"range": list(track.whole)}
        figure["layout"]["xaxis"].update(track.axis(span) | whole)
        return [figure, "block" if span else "none"]

    on_press(app, WHOLE_GENOME, outputs=Output(SPAN, "data"), with_view=False)(lambda: None)

    @on_press(app, Input(part("gesture", TRACK), "data"), states=[State(SPAN, "data")])
    def choose_region(view: View, span: Any) -> None:
        if at := ctx.triggered[0]["value"].get("click"):
            region = region_charts.track_of(lab.shown(view)).region_at(at[0], span)
            set_props(control("region"), {"value": region})


def _track(analysis: Analysis, view: View, span: Any) -> Drawn:
    figure, caption = region_charts.track_chart(analysis, _region(analysis, view))
    figure["layout"] |= {"dragmode": "pan", "clickanywhere": True}
    chart_cards.tell_scripts(figure, frame=TRACK, keepsSpan=True)
    if span:
        figure["layout"]["xaxis"] |= region_charts.track_of(analysis).axis(span) | {"range": span}
    return figure, f"{caption} Click a stretch; scroll to zoom."


def _region(analysis: Analysis, view: View) -> str | None:
    return view.region or regions.strongest(analysis)


def _own_pca(analysis: Analysis, view: View) -> Drawn:
    mask = selecting.selected(analysis, view.selection)
    return region_charts.region_chart(analysis, view.region, mask)


def _picked(gesture: dict[str, Any], analysis: Analysis, view: View) -> InRegion | Point | None:
    """A click means its karyotype, where there are any."""
    if not (region := _region(analysis, view)):
        return None
    if outline := gestures.outline_of(gesture, (1, 2)):
        return InRegion(region, outline)
    own = regions.own_pca(analysis, region)
    rows = np.flatnonzero(np.isfinite(own.scores[:, 0]))
    if "click" not in gesture or not (near := point_at(own.scores[rows], (1, 2), gesture["click"])):
        return None
    row = int(rows[near.row])
    if own.codes[row] < 0 or view.click == "point":
        return Point(row)
    return InRegion(region, Group(region_charts.KARYOTYPE, own.table["karyotype"][row]))


OWN_PCA = Panel("region", "", _own_pca, ("selection", "region"), drag="lasso", rule_of=_picked)
