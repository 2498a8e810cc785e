"""The table of units: their quality, and their names, grades and notes."""

from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import ALL, Dash, Input, Output, ctx, html, set_props

from dashboard.analysis import selecting
from dashboard.analysis.result import Analysis
from dashboard.analysis.selecting import Units
from dashboard.analysis.tables import units as quality_of
from dashboard.analysis.view import View
from dashboard.charts.named.spike_charts import swatch_of
from dashboard.core.dataset import UNIT
from dashboard.core.selection import Group
from dashboard.server import editing
from dashboard.server.lab import Lab
from dashboard.spikes.editing import GRADES, NOISE
from dashboard.spikes.quality import METRICS, Metric
from dashboard.web import tables, widgets
from dashboard.web.state import on_press, on_view, part, saving, select

_NO_UNITS = "There are no units yet. Press Auto-sort, or select a cluster and make it a unit."
_UNGRADED = "–"
_GRADES = {grade: grade for grade in (_UNGRADED, *GRADES)}


def table() -> html.Div:
    return html.Div(id="units", className="table-frame")


def register(app: Dash, lab: Lab) -> None:
    @on_view(app, Output("units", "children"), ("base", "revision", "refractory_ms"))
    def list_units(view: View) -> Any:
        shown = lab.shown(view)
        if not shown.sort.units:
            return html.P(_NO_UNITS, className="muted")
        ticked = selecting.whole_units(view.selection)
        measured = quality_of(shown, view.refractory_ms)
        metrics = {} if measured is None else measured.set_index(UNIT).to_dict("index")
        # Noise has no quality to speak of.
        metrics |= {n: {"count": (shown.sort.labels == n).sum()} for n in shown.sort.noise_units}
        headings = [html.Th(metric.label, title=metric.explanation) for metric in METRICS]
        numbers = *shown.sort.neurons, *shown.sort.noise_units
        rows = [_row(shown, number, metrics[number], number in ticked) for number in numbers]
        return tables.plain(["Unit", "Grade", *headings, "Name", "Note"], rows)

    @on_press(app, part("tick", ALL))
    def tick(view: View) -> None:
        units = sorted(set(selecting.whole_units(view.selection)) ^ {ctx.triggered_id["of"]})
        one = Group(UNIT, str(units[0])) if units else None
        select(view, Units(tuple(units)) if len(units) > 1 else one)

    @on_view(app, [], (), [Input({"describe": ALL, "unit": ALL}, "value")])
    def describe(view: View, _texts: Any) -> None:
        if len(ctx.triggered) != 1 or not ctx.triggered_id:
            return
        field, number = ctx.triggered_id["describe"], ctx.triggered_id["unit"]
        shown, text = lab.shown(view), (ctx.triggered[0]["value"] or "").strip()
        text = "" if field == "grade" and text == _UNGRADED else text
        if text != getattr(shown.sort.units.get(number), field, None):
            with saving(lab, view):
                editing.describe_unit(shown, view, number, field, text)


def show_ticks(analysis: Analysis, view: View, before: View | None) -> None:
    """After an edit the table is made anew, with its ticks."""
    has_table = analysis.dataset.snippets and analysis.is_editable
    if has_table and before and before.revision == view.revision:
        now, then = (set(selecting.whole_units(one.selection)) for one in (view, before))
        for unit in (now ^ then) & analysis.sort.units.keys():
            set_props(part("tick", unit), {"aria-checked": str(unit in now).lower()})


def _row(shown: Analysis, number: int, metrics: dict[str, Any], ticked: bool) -> list[Any]:
    unit, name = shown.sort.units[number], selecting.unit_name(shown, number)

    def text(field: str, width: int) -> dmc.TextInput:
        box_id, label = {"describe": field, "unit": number}, f"{field.capitalize()} of {name}"
        return widgets.text_box(box_id, label, value=getattr(unit, field), debounce=True, w=width)

    box = html.Span(className="tick", style={"--colour": swatch_of(shown, number).colour})
    label = f"{'Noise' if unit.grade == NOISE else number} {unit.name}"
    state: Any = widgets.named(name.capitalize()) | {"aria-checked": str(ticked).lower()}
    tick = html.Button([box, label], part("tick", number), role="checkbox", **state)
    grade_id = {"describe": "grade", "unit": number}
    grade = widgets.dropdown(grade_id, _GRADES, unit.grade or _UNGRADED, f"Grade of {name}", w=78)
    values = [_cell(metric, metrics.get(metric.key, np.nan)) for metric in METRICS]
    return [tick, grade, *values, text("name", 90), text("note", 180)]


def _cell(metric: Metric, value: float) -> html.Td:
    words = format(value, metric.number_format) if np.isfinite(value) else "–"
    return html.Td(words, title=metric.explanation, className="number")
