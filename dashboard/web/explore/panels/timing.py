"""Spikes and units against time, and against each other."""

from typing import Any

from dashboard.analysis import selecting
from dashboard.analysis.parts import open_choices
from dashboard.analysis.result import Analysis
from dashboard.analysis.selecting import AMPLITUDE, Rule, TimeOutline
from dashboard.analysis.view import View
from dashboard.charts.named import spike_charts
from dashboard.charts.scatter import scatter
from dashboard.charts.spike_times import firing_rates
from dashboard.core.selection import Polygon
from dashboard.server.lab import Lab
from dashboard.web import chart_cards, gestures, questions, widgets
from dashboard.web.explore.panel import Drawn, Panel
from dashboard.web.state import control


def _measures(analysis: Analysis, view: View) -> list[Any]:
    names = {AMPLITUDE: "Amplitude"} | dict(enumerate(analysis.names, 1))
    return [widgets.choice("measure", names, view.measure, "Measure", w=108)]


def _timeline(analysis: Analysis, view: View) -> Drawn:
    mask = selecting.selected(analysis, view.selection)
    figure = scatter(spike_charts.timeline(analysis, view.measure), mask)
    return figure, "Drift shows as a slope. Drag to select."


def _outlined(gesture: dict[str, Any], _analysis: Analysis, view: View) -> Rule | None:
    outline = gestures.outline_of(gesture, (0, 0))
    return TimeOutline(view.measure, outline) if isinstance(outline, Polygon) else None


def _rates(analysis: Analysis, view: View) -> Drawn:
    labels = analysis.sort.neural_labels[analysis.rows]
    return firing_rates(analysis.dataset, labels), "Spikes per second."


def interval_controls(analysis: Analysis, view: View) -> list[Any]:
    refractory = widgets.number(control("refractory_ms"), view.refractory_ms, min=0, step=0.1, w=42)
    longest = widgets.number(control("longest_ms"), view.longest_ms, min=1, w=42)
    return [widgets.inline("Refractory", refractory), widgets.inline("to", longest, "ms")]


def _intervals(analysis: Analysis, view: View) -> Drawn:
    return spike_charts.intervals(spike_charts.selection(analysis, view), view)


def _chart_or_question(lab: Lab, view: View) -> list[Any]:
    """An open question about the times holds up the intervals alone, so it is asked here."""
    waiting = open_choices(lab.contents(view))
    if waiting and lab.shown(view).dataset.times_s is None:
        return [questions.ask(waiting[0])]
    return chart_cards.body("intervals")


TIMELINE = Panel(
    "timeline",
    "Against time",
    _timeline,
    ("selection", "measure", "drag"),
    _measures,
    "lasso",
    _outlined,
)
RATES = Panel("rates", "Firing rate", _rates, ("revision",))
CORRELOGRAMS = Panel("correlograms", "Correlograms", spike_charts.correlograms, ("selection",))
INTERVALS = Panel(
    "intervals",
    "Intervals",
    _intervals,
    ("selection", "refractory_ms", "longest_ms"),
    interval_controls,
    quick=True,
    body=_chart_or_question,
)
