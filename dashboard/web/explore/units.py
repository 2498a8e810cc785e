"""The table of units: their quality, and their names, grades and notes."""

from typing import Any

import dash_mantine_components as dmc
import numpy as np
import pandas as pd
from dash import ALL, Dash, Input, Output, ctx, html, set_props

from dashboard.analysis.result import Analysis
from dashboard.analysis.sorted_analysis import SortedAnalysis, one_electrode
from dashboard.analysis.spike_rules import Units
from dashboard.analysis.view import View
from dashboard.charts.colouring import unit_swatch
from dashboard.core.dataset import UNIT
from dashboard.core.selection import Group
from dashboard.server import editing
from dashboard.server.lab import Lab
from dashboard.spikes.editing import GRADES, Unit
from dashboard.spikes.quality import METRICS
from dashboard.web import widgets
from dashboard.web.explore.redraw import Follower
from dashboard.web.state import on_view, part, saving, select

_NO_UNITS = "There are no units yet. Press Auto-sort, or select a cluster and make it a unit."
_UNGRADED = "–"


def table() -> html.Div:
    return html.Div(id="units", className="table-frame")


def register(app: Dash, lab: Lab) -> None:
    @on_view(app, Output("units", "children"), ("base", "revision", "refractory_ms"))
    def list_units(view: View) -> Any:
        shown = one_electrode(lab.shown(view))
        if not shown.sort.units:
            return html.P(_NO_UNITS, className="muted")
        metrics, ticked = shown.unit_table(view.refractory_ms), editing.whole_units(view.selection)
        headings = [html.Th(metric.label, title=metric.explanation) for metric in METRICS]
        head = html.Tr(
            [html.Th("Unit"), html.Th("Grade"), *headings, html.Th("Name"), html.Th("Note")]
        )
        rows = [_row(n, unit, metrics.loc[n], n in ticked) for n, unit in shown.sort.units.items()]
        return html.Table([html.Thead(head), html.Tbody(rows)])

    @on_view(app, [], (), [Input(part("tick", ALL), "n_clicks")], prevent_initial_call=True)
    def tick(view: View, _clicks: Any) -> None:
        if len(ctx.triggered) == 1 and ctx.triggered[0]["value"]:
            units = sorted(set(editing.whole_units(view.selection)) ^ {ctx.triggered_id["of"]})
            one = Group(UNIT, str(units[0])) if units else None
            select(view, Units(tuple(units)) if len(units) > 1 else one)

    @on_view(
        app, [], (), [Input({"describe": ALL, "unit": ALL}, "value")], prevent_initial_call=True
    )
    def describe(view: View, _texts: Any) -> None:
        if len(ctx.triggered) != 1 or not ctx.triggered_id:
            return
        field, number = ctx.triggered_id["describe"], ctx.triggered_id["unit"]
        shown, text = one_electrode(lab.shown(view)), (ctx.triggered[0]["value"] or "").strip()
        text = "" if field == "grade" and text == _UNGRADED else text
        if text != getattr(shown.sort.units.get(number), field, None):
            with saving(lab, view):
                editing.describe_unit(shown, view, number, field, text)


def _show_ticks(analysis: Analysis, view: View, before: View | None) -> None:
    """After an edit the table is made anew, with its ticks."""
    if isinstance(analysis, SortedAnalysis) and before and before.revision == view.revision:
        now, then = (set(editing.whole_units(one.selection)) for one in (view, before))
        for unit in (now ^ then) & analysis.sort.units.keys():
            set_props(part("tick", unit), {"aria-checked": str(unit in now).lower()})


def _row(number: int, unit: Unit, metrics: pd.Series, ticked: bool) -> html.Tr:
    def described(field: str) -> dict[str, Any]:
        return {"describe": field, "unit": number}

    def text(field: str, width: int) -> dmc.TextInput:
        label = widgets.named(f"{field.capitalize()} of unit {number}")
        return dmc.TextInput(
            id=described(field),
            value=getattr(unit, field),
            debounce=True,
            size="xs",
            w=width,
            **label,
        )

    swatch = unit_swatch(number)
    state: dict[str, Any] = {"aria-checked": str(ticked).lower(), **widgets.named(f"Unit {number}")}
    box = html.Span(className="tick", style={"--colour": swatch.colour})
    tick = html.Button(
        [box, f"{number} {unit.name}"], part("tick", number), role="checkbox", **state
    )
    grades = {grade: grade for grade in (_UNGRADED, *GRADES)}
    grade = widgets.dropdown(
        described("grade"),
        grades,
        unit.grade or _UNGRADED,
        w=78,
        **widgets.named(f"Grade of unit {number}"),
    )
    values = [
        html.Td(
            _formatted(metrics[m.key], m.number_format), title=m.explanation, className="number"
        )
        for m in METRICS
    ]
    return html.Tr(
        [
            html.Td(tick),
            html.Td(grade),
            *values,
            html.Td(text("name", 90)),
            html.Td(text("note", 180)),
        ]
    )


def _formatted(value: float, number_format: str) -> str:
    return format(value, number_format) if np.isfinite(value) else "–"


FOLLOWER = Follower(("selection",), _show_ticks)
