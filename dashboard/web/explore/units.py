"""The table of units: their quality, and their names, grades and notes."""

from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import ALL, Dash, Input, Output, ctx, html, set_props

from dashboard.analysis import selecting, tables
from dashboard.analysis.result import Analysis
from dashboard.analysis.selecting import Units
from dashboard.analysis.view import View
from dashboard.charts.named.spike_charts import swatch_of
from dashboard.core.dataset import UNIT
from dashboard.core.selection import Group
from dashboard.server import editing
from dashboard.server.lab import Lab
from dashboard.spikes.editing import GRADES, NOISE
from dashboard.spikes.quality import METRICS
from dashboard.web import widgets
from dashboard.web.explore.redraw import Follower
from dashboard.web.state import on_press, on_view, part, saving, select

_NO_UNITS = "There are no units yet. Press Auto-sort, or select a cluster and make it a unit."
_UNGRADED = "–"


def table() -> html.Div:
    return html.Div(id="units", className="table-frame")


def register(app: Dash, lab: Lab) -> None:
    @on_view(app, Output("units", "children"), ("base", "revision", "refractory_ms"))
    def list_units(view: View) -> Any:
        shown = lab.shown(view)
        if not shown.sort.units:
            return html.P(_NO_UNITS, className="muted")
        ticked, measured = (
            selecting.whole_units(view.selection),
            tables.units(shown, view.refractory_ms),
        )
        metrics = {} if measured is None else measured.set_index(UNIT).to_dict("index")
        # Noise has no quality to speak of.
        metrics |= {n: {"count": (shown.sort.labels == n).sum()} for n in shown.sort.noise_units}
        headings = [html.Th(metric.label, title=metric.explanation) for metric in METRICS]
        head = html.Tr(
            [html.Th("Unit"), html.Th("Grade"), *headings, html.Th("Name"), html.Th("Note")]
        )
        rows = [
            _row(shown, n, metrics[n], n in ticked)
            for n in (*shown.sort.neurons, *shown.sort.noise_units)
        ]
        return html.Table([html.Thead(head), html.Tbody(rows)])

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


def _show_ticks(analysis: Analysis, view: View, before: View | None) -> None:
    """After an edit the table is made anew, with its ticks."""
    if (
        analysis.dataset.snippets
        and analysis.is_editable
        and before
        and before.revision == view.revision
    ):
        now, then = (set(selecting.whole_units(one.selection)) for one in (view, before))
        for unit in (now ^ then) & analysis.sort.units.keys():
            set_props(part("tick", unit), {"aria-checked": str(unit in now).lower()})


def _row(shown: Analysis, number: int, metrics: dict[str, Any], ticked: bool) -> html.Tr:
    unit, name = shown.sort.units[number], selecting.unit_name(shown, number)

    def described(field: str) -> dict[str, Any]:
        return {"describe": field, "unit": number}

    def text(field: str, width: int) -> dmc.TextInput:
        label = widgets.named(f"{field.capitalize()} of {name}")
        return dmc.TextInput(
            id=described(field),
            value=getattr(unit, field),
            debounce=True,
            size="xs",
            w=width,
            **label,
        )

    swatch = swatch_of(shown, number)
    state: dict[str, Any] = {
        "aria-checked": str(ticked).lower(),
        **widgets.named(name.capitalize()),
    }
    box = html.Span(className="tick", style={"--colour": swatch.colour})
    tick = html.Button(
        [box, f"{'Noise' if unit.grade == NOISE else number} {unit.name}"],
        part("tick", number),
        role="checkbox",
        **state,
    )
    grades = {grade: grade for grade in (_UNGRADED, *GRADES)}
    grade = widgets.dropdown(
        described("grade"),
        grades,
        unit.grade or _UNGRADED,
        w=78,
        **widgets.named(f"Grade of {name}"),
    )
    values = [
        html.Td(
            _formatted(metrics.get(m.key, np.nan), m.number_format),
            title=m.explanation,
            className="number",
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
