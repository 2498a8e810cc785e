"""The selection's interspike intervals."""

from typing import Any

from dashboard.analysis.parts import open_choices
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.charts.named import spike_charts
from dashboard.server.lab import Lab
from dashboard.web import questions, widgets
from dashboard.web.panel import Drawn, Panel
from dashboard.web.state import control


def controls(analysis: Analysis, view: View) -> list[Any]:
    refractory = widgets.number(control("refractory_ms"), view.refractory_ms, min=0, step=0.1, w=42)
    longest = widgets.number(control("longest_ms"), view.longest_ms, min=1, w=42)
    return [widgets.inline("Refractory", refractory), widgets.inline("to", longest, "ms")]


def _draw(analysis: Analysis, view: View) -> Drawn:
    return spike_charts.intervals(spike_charts.selection(analysis, view), view)


class _Intervals(Panel):
    def body(self, lab: Lab, view: View) -> list[Any]:
        """An open question about the times holds up this panel alone, so it is asked here."""
        waiting = open_choices(lab.contents(lab.library.entry(view.dataset)))
        if waiting and lab.shown(view).dataset.times_s is None:
            return [questions.ask(waiting[0])]
        return super().body(lab, view)


FIELDS = ("selection", "refractory_ms", "longest_ms")
PANEL = _Intervals("intervals", "Intervals", _draw, FIELDS, controls, quick=True)
