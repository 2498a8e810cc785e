"""Whether the selection, or each unit, answers an event."""

from typing import Any

from dashboard.analysis import selecting
from dashboard.analysis.responses import type_counts
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.charts.named import response_charts
from dashboard.errors import EigenlensError
from dashboard.server.lab import Lab
from dashboard.web import chart_cards, event_controls, widgets
from dashboard.web.explore.panel import Drawn, Panel

NAME = "responses"


def _draw(analysis: Analysis, view: View) -> Drawn:
    if analysis.dataset.times_s is None:
        raise EigenlensError("This file gives no spike times, so there are no responses to show.")
    if analysis.dataset.events is None:
        raise EigenlensError(f"This recording has no events. {event_controls.HOW_TO_ADD}")
    return response_charts.of_selection(
        analysis, view, selecting.selected(analysis, view.selection)
    )


def _body(lab: Lab, view: View) -> list[Any]:
    controls = event_controls.controls(type_counts([lab.shown(view).dataset]), view)
    return [widgets.row(*controls, class_name="event-controls"), *chart_cards.body(NAME)]


PANEL = Panel(
    NAME,
    "Responses",
    _draw,
    ("selection", *event_controls.FIELDS),
    lambda _analysis, _view: [event_controls.add_button("Add events…")],
    body=_body,
)
