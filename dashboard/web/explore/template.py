"""The threshold of a new template, as a slider over the histogram of errors."""

from dataclasses import replace

import dash_mantine_components as dmc
import numpy as np
from dash import Dash, Input, html, set_props

from dashboard.analysis import selecting
from dashboard.analysis.selecting import TemplateMatch
from dashboard.analysis.view import View
from dashboard.charts.colouring import unit_swatch
from dashboard.charts.thresholds import error_histogram
from dashboard.core.wording import three_figures
from dashboard.server.lab import Lab
from dashboard.web import chart_cards, widgets
from dashboard.web.explore.actions import edit_id
from dashboard.web.explore.turn import Turn, follows
from dashboard.web.state import on_press, on_view, part, select

NAME, SLIDER, STEPS = "errors", "threshold", 400
# Fixed, so that the slider's track lies exactly under the histogram's axis.
MARGIN = {"l": 52, "r": 12, "t": 2, "b": 36}


def strip() -> html.Div:
    slider = dmc.Slider(
        id=SLIDER, label=None, size="sm", updatemode="drag", thumbLabel="Threshold", precision=6
    )
    apply = widgets.button("Apply", edit_id("apply"), "filled", key="Enter")
    cancel = widgets.button("Cancel", "cancel-template")
    side = [html.P(id="template-words"), widgets.row(apply, cancel, chart_cards.export_menu(NAME))]
    halves = [html.Div([chart_cards.graph(NAME), slider]), html.Div(side)]
    return html.Div(halves, id="template", className="template", hidden=True)


def register(app: Dash, lab: Lab) -> None:
    @on_view(app, [], (), [Input(SLIDER, "value")])
    def move_threshold(view: View, position: float | None) -> None:
        if position is None or not isinstance(rule := view.selection, TemplateMatch):
            return
        if not np.isclose(10**position, rule.threshold):
            select(view, replace(rule, threshold=10**position))

    @on_press(app, "cancel-template")
    def cancel(view: View) -> None:
        if isinstance(view.selection, TemplateMatch):
            select(view, view.selection.source)


@follows("selection")
def show_errors(turn: Turn) -> None:
    analysis, rule = turn.analysis, turn.view.selection
    was = turn.before.selection if turn.before else None
    if turn.has_units:
        turn.show("template", hidden=not isinstance(rule, TemplateMatch))
    if not isinstance(rule, TemplateMatch):
        return
    proposal, snippets = selecting.proposal(analysis, rule.source), analysis.dataset.snippets
    colour, microvolts = unit_swatch(proposal.unit).colour, bool(snippets and snippets.microvolts)
    figure = error_histogram(proposal.errors, rule.threshold, colour, microvolts)
    figure["layout"]["margin"] = MARGIN
    figure["layout"]["yaxis"]["automargin"] = False
    count = np.count_nonzero(proposal.members(rule.threshold))
    limit = three_figures(rule.threshold)
    words = f"{count:,} spikes have an error under {limit} and no nearer unit."
    set_props(part("graph", NAME), {"figure": figure})
    set_props("template-words", {"children": f"{words} They become unit {proposal.unit}."})
    # Later on, the user is holding the slider, which must not be pulled from under them.
    if not isinstance(was, TemplateMatch):
        low, high = figure["layout"]["xaxis"]["range"]
        track = {"min": low, "max": high, "step": (high - low) / STEPS}
        set_props(SLIDER, track | {"value": float(np.log10(rule.threshold))})
