"""Each unit's template and waveforms beside its intervals."""

from functools import partial
from typing import Any

from dash import Dash, Output, html

from dashboard.analysis.result import Analysis
from dashboard.analysis.selecting import unit_name
from dashboard.analysis.view import View
from dashboard.charts.named import spike_charts
from dashboard.core.wording import three_figures
from dashboard.server.lab import Lab
from dashboard.spikes.editing import NOISE
from dashboard.web import widgets
from dashboard.web.panel import shown
from dashboard.web.state import on_press
from dashboard.web.widgets import export_menu


def opener() -> html.Div:
    button = widgets.button(
        "Gallery",
        "open-gallery",
        "subtle",
        key="g",
        hint="Show each unit's waveforms and intervals (g)",
    )
    return html.Div(
        [button, widgets.dialog("gallery", "Units side by side", size="90%")], className="export"
    )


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
    name, grade = (
        unit_name(analysis, number).capitalize(),
        "" if unit.grade == NOISE else unit.grade,
    )
    title = " · ".join(filter(None, [name, unit.name, grade, template]))
    charts = {
        "waveforms": partial(spike_charts.waveforms, spikes),
        "intervals": partial(spike_charts.intervals, spikes, view),
    }
    cards = []
    for kind, draw in charts.items():
        name, heading = f"unit-{number}-{kind}", title if kind == "waveforms" else "Intervals"
        cards.append(
            widgets.card(
                [html.H2(heading), export_menu(name)],
                widgets.chart_body(name, filled=shown(draw)),
            )
        )
    return html.Div(cards)
