"""The table of units: their quality, and their names, grades and notes."""

import json
from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import ALL, Dash, Input, ctx, html, set_props

from dashboard.analysis import selecting
from dashboard.analysis.result import Analysis
from dashboard.analysis.selecting import Units
from dashboard.analysis.tables import units as quality_of
from dashboard.analysis.view import View
from dashboard.charts.named.spike_charts import swatch_of
from dashboard.core.dataset import UNIT
from dashboard.core.selection import Group
from dashboard.core.wording import joined
from dashboard.server import editing
from dashboard.server.describing import MAX_TEXT
from dashboard.server.lab import Lab
from dashboard.spikes.editing import GRADES, NOISE
from dashboard.spikes.quality.concerns import MERGE_WITH, Concern, concerns_of
from dashboard.spikes.quality.metrics import METRICS, Metric
from dashboard.web import tables, widgets
from dashboard.web.explore.actions import edit_id
from dashboard.web.explore.redraw import NAMED_UNIT
from dashboard.web.explore.saving import saving
from dashboard.web.explore.turn import Turn, follows
from dashboard.web.sending import plain
from dashboard.web.state import on_press, part, select

_NO_UNITS = "There are no units yet. Press Auto-sort, or select a cluster and make it a unit."
_UNGRADED = "–"
_GRADES = {grade: grade for grade in (_UNGRADED, *GRADES)}


def table() -> html.Div:
    return html.Div(id="units", className="table-frame")


@follows("revision", "refractory_ms")
def list_units(turn: Turn) -> None:
    """Users tick and type in the table, so it is sent even if it is as it was sent before."""
    if turn.has_units:
        set_props("units", {"children": plain(_table(turn.analysis, turn.view))})


def _table(shown: Analysis, view: View) -> Any:
    if not shown.sort.units:
        return html.P(_NO_UNITS, className="muted")
    ticked = selecting.whole_units(view.selection)
    measured = quality_of(shown, view.refractory_ms)
    metrics = {} if measured is None else measured.set_index(UNIT).to_dict("index")
    found = concerns_of(metrics)
    # Noise has no quality to speak of.
    metrics |= {n: {"count": (shown.sort.labels == n).sum()} for n in shown.sort.noise_units}
    headings = [html.Th(metric.label, title=metric.explanation) for metric in METRICS]
    numbers = *shown.sort.neurons, *shown.sort.noise_units
    rows = [
        _row(shown, n, metrics[n], [c for c in found if c.unit == n], n in ticked) for n in numbers
    ]
    return tables.plain(["Unit", "Name", "Grade", "Concerns", *headings, "Note"], rows)


def register(app: Dash, lab: Lab) -> None:
    @on_press(app, part("tick", ALL), Input({"describe": "grade", "unit": ALL}, "value"))
    def tick_or_grade(view: View) -> None:
        if "describe" in ctx.triggered_id:
            grade = ctx.triggered[0]["value"]
            _describe(lab, view, ctx.triggered_id, "" if grade == _UNGRADED else grade)
            return
        units = sorted(set(selecting.whole_units(view.selection)) ^ {ctx.triggered_id["of"]})
        one = Group(UNIT, str(units[0])) if units else None
        select(view, Units(tuple(units)) if len(units) > 1 else one)

    @on_press(app, Input(NAMED_UNIT, "data"))
    def save_text(view: View) -> None:
        typed = ctx.triggered[0]["value"]
        _describe(lab, view, json.loads(typed["field"]), typed["text"].strip())


def _describe(lab: Lab, view: View, field_id: dict[str, Any], text: str) -> None:
    shown, field, number = lab.shown(view), field_id["describe"], field_id["unit"]
    if text != getattr(shown.sort.units.get(number), field, None):
        with saving(lab, view):
            editing.describe_unit(shown, view, number, field, text)


@follows("selection")
def show_ticks(turn: Turn) -> None:
    """A table that is made anew has its ticks."""
    analysis, view, before = turn.analysis, turn.view, turn.before
    if turn.has_units and before and not turn.concerns(list_units.fields):
        now, then = (set(selecting.whole_units(one.selection)) for one in (view, before))
        for unit in (now ^ then) & analysis.sort.units.keys():
            set_props(part("tick", unit), {"aria-checked": str(unit in now).lower()})


def _row(
    shown: Analysis, number: int, metrics: dict[str, Any], concerns: list[Concern], ticked: bool
) -> list[Any]:
    unit, name = shown.sort.units[number], selecting.unit_name(shown, number)

    def text(field: str, width: int) -> dmc.TextInput:
        box_id, label = {"describe": field, "unit": number}, f"{field.capitalize()} of {name}"
        look = {"value": getattr(unit, field), "debounce": True, "w": width}
        return widgets.saved_text(box_id, label, NAMED_UNIT, MAX_TEXT, **look)

    box = html.Span(className="tick", style={"--colour": swatch_of(shown, number).colour})
    label = "Noise" if unit.grade == NOISE else str(number)
    state: Any = widgets.named(name.capitalize()) | {"aria-checked": str(ticked).lower()}
    tick = html.Button([box, label], part("tick", number), role="checkbox", **state)
    grade_id = {"describe": "grade", "unit": number}
    grade = widgets.dropdown(grade_id, _GRADES, unit.grade or _UNGRADED, f"Grade of {name}", w=78)
    failing = {concern.key: concern.sentence for concern in concerns}
    values = [_cell(metric, metrics, failing.get(metric.key)) for metric in METRICS]
    if unit.reason:
        values[1:] = [_reason(number, unit.reason)]
    return [tick, text("name", 90), grade, _doubts(concerns, metrics), *values, text("note", 180)]


def _reason(number: int, reason: str) -> html.Td:
    """It takes the place of the measures, which noise does not have."""
    hint = "Make these spikes a unit again"
    back = widgets.button("Not noise", edit_id("restore", number), "subtle", hint=hint)
    return html.Td(
        [html.Span(reason, className="muted"), back], className="doubts", colSpan=len(METRICS) - 1
    )


def _doubts(concerns: list[Concern], metrics: dict[str, Any]) -> html.Td:
    """The cell names the gravest, and its tooltip tells all of them."""
    labels = [concern.label for concern in concerns if concern.key != MERGE_WITH]
    more = f" +{len(labels) - 1}" if len(labels) > 1 else ""
    content = [html.Span(labels[0] + more, className="concern")] if labels else []
    for concern in (concern for concern in concerns if concern.key == MERGE_WITH):
        pair = edit_id("pair", f"{concern.unit},{metrics[MERGE_WITH]}")
        content.insert(
            0,
            widgets.button(
                f"Merge with {metrics[MERGE_WITH]}", pair, "light", hint=concern.sentence
            ),
        )
    return html.Td(content, title="\n".join(one.sentence for one in concerns), className="doubts")


def _cell(metric: Metric, metrics: dict[str, Any], failure: str | None) -> html.Td:
    value, bound = (metrics.get(key, np.nan) for key in (metric.key, f"{metric.key}_bound"))
    words = "–"
    if np.isfinite(value):
        words = format(value, metric.number_format)
    elif np.isfinite(bound):
        words = f"≤ {bound:{metric.number_format}}"
    title = joined(failure or "", metric.explanation)
    return html.Td(words, title=title, className="number failing" if failure else "number")
