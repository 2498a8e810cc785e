"""Each unit's template and waveforms beside its intervals."""

from typing import Any

from dash import Dash, Output, html

from dashboard.analysis.result import Analysis
from dashboard.analysis.selecting import unit_name
from dashboard.analysis.view import View
from dashboard.charts.named import spike_charts
from dashboard.core.wording import three_figures
from dashboard.server.lab import Lab
from dashboard.spikes.editing import NOISE
from dashboard.web import chart_cards, widgets
from dashboard.web.state import on_press


def opener() -> html.Div:
    hint = "Show each unit's waveforms and intervals (g)"
    button = widgets.button("Gallery", "open-gallery", "subtle", hint, key="g")
    dialog = widgets.dialog("gallery", "Units side by side", size="90%")
    return html.Div([button, dialog], className="export")


def register(app: Dash, lab: Lab) -> None:
    outputs = [Output("gallery", "opened"), Output("gallery", "children")]

    @on_press(app, "open-gallery", outputs=outputs)
    def open_gallery(view: View) -> list[Any]:
        analysis = lab.shown(view)
        columns = [_column(analysis, view, unit) for unit in analysis.sort.units]
        return [True, html.Div(columns or "There are no units yet.", className="gallery")]


def _column(analysis: Analysis, view: View, number: int) -> html.Div:
    spikes, unit = [spike_charts.of_unit(analysis, number)], analysis.sort.units[number]
    template = f"template, under {three_figures(unit.template.threshold)}" if unit.template else ""
    name = unit_name(analysis, number).capitalize()
    grade = "" if unit.grade == NOISE else unit.grade
    title = " · ".join(filter(None, [name, unit.name, grade, template]))
    waveforms = chart_cards.shown(spike_charts.waveforms, spikes)
    intervals = chart_cards.shown(spike_charts.intervals, spikes, view)
    upper = chart_cards.card(f"unit-{number}-waveforms", title, filled=waveforms)
    lower = chart_cards.card(f"unit-{number}-intervals", "Intervals", filled=intervals)
    return html.Div([upper, lower])
