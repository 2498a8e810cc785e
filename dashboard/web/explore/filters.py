"""Each filter beside its histogram, and the ledger of what they left out."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Output, State, html

from dashboard.analysis import tables
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.charts.style import message
from dashboard.charts.thresholds import filter_histogram
from dashboard.core.ledger import FEATURES, ROWS, Ledger, Step
from dashboard.core.options import OPTIONS
from dashboard.errors import EigenlensError
from dashboard.genetics.contigs import in_regions
from dashboard.server.lab import Lab
from dashboard.web import widgets
from dashboard.web.state import go, on_press
from dashboard.web.widgets import export_menu

_THRESHOLDS, _PLACES, _SWITCHES = (
    [one for one in OPTIONS.values() if one.is_filter and one.value_type in types]
    for types in ((float, int), (str,), (bool,))
)
_LISTS = {
    "left_out_samples": "Samples left out",
    "left_out_variants": "Variants left out",
    "relatives": "Relatives",
}


def opener() -> html.Div:
    dialog = widgets.dialog("filters", "Filters and ledger", size="min(1240px, 96%)", yOffset="2vh")
    return html.Div(
        [
            widgets.button("Filters", "open-filters", hint="Thresholds, histograms and the ledger"),
            dialog,
        ]
    )


def register(app: Dash, lab: Lab) -> None:
    outputs = [Output("filters", "opened"), Output("filters", "children")]

    @on_press(app, "open-filters", outputs=outputs)
    def open_filters(view: View) -> list[Any]:
        return [True, _sheet(lab.shown(view), view)]

    fields = [State({"filter": ALL}, "id"), State({"filter": ALL}, "value")]
    fields += [State({"switch": ALL}, "id"), State({"switch": ALL}, "checked")]

    @on_press(app, "apply-filters", outputs=Output("filter-problem", "children"), states=fields)
    def apply(view: View, ids: Any, values: Any, switch_ids: Any, ticks: Any) -> str:
        typed = {name["filter"]: value for name, value in zip(ids, values, strict=True)}
        ticked = {name["switch"]: tick for name, tick in zip(switch_ids, ticks, strict=True)}
        try:
            changes = _changes(lab.shown(view), view, typed, ticked)
        except EigenlensError as error:
            return str(error)
        go(f"explore{view.refitted(**changes).query()}")
        return ""


def _changes(
    analysis: Analysis, view: View, typed: dict[str, Any], ticked: dict[str, bool]
) -> dict[str, Any]:
    """An empty field takes the default, and so does a box that was left as it stood."""
    ledger = _ledger(analysis)
    changes = {name: None if value == "" else value for name, value in typed.items()}
    changes |= {name: tick for name, tick in ticked.items() if tick == ledger.step(name).off}
    changes = {name: value for name, value in changes.items() if value != getattr(view, name)}
    if not changes:
        raise EigenlensError("Nothing was changed.")
    # A mistyped region is refused now, while the user can still mend it.
    options = view.but(**changes).fit_options
    for regions in filter(None, (options.chromosomes, options.exclude)):
        in_regions(analysis.dataset.features, regions)
    return changes


def _ledger(analysis: Analysis) -> Ledger:
    assert analysis.outcome.ledger
    return analysis.outcome.ledger


def _sheet(analysis: Analysis, view: View) -> html.Div:
    ledger, kind = _ledger(analysis), analysis.dataset.kind
    nouns = {FEATURES: kind.features, ROWS: kind.observations}
    steps = (ledger.step(option.name) for option in _THRESHOLDS)
    cards = [_card(step, nouns[step.axis], getattr(view, step.name)) for step in steps]
    places = [
        dmc.TextInput(
            id={"filter": option.name},
            value=getattr(view, option.name) or "",
            label=option.label,
            placeholder=f"Such as {option.example}",
            size="xs",
        )
        for option in _PLACES
    ]
    switches = [
        dmc.Checkbox(
            id={"switch": one.name},
            checked=not ledger.step(one.name).off,
            label=one.label,
            size="xs",
        )
        for one in _SWITCHES
    ]
    apply = widgets.button("Apply and refit", "apply-filters", "filled")
    problem = html.P(id="filter-problem", role="alert", className="concern")
    side = [*places, *switches, widgets.row(apply, problem), *_account(analysis)]
    return html.Div([html.Div(cards), html.Div(side)], className="filters")


def _card(step: Step, noun: str, given: float | None) -> html.Div:
    option = OPTIONS[step.name]
    low, high = option.limits or (None, None)
    fate = "left out" if step.axis == FEATURES else "projected"
    caption = "Off." if step.off else f"{step.left_out:,} {noun} {fate}."
    if step.histogram and step.histogram.counts.any():
        counted = "pairs" if step.name == "kinship" else noun
        filled = (
            filter_histogram(step.histogram, step.threshold, option.keeps_high, counted),
            "",
            caption,
        )
    else:
        absent = "Off. Type a threshold to measure this." if step.off else "Nothing was measured."
        filled = message(absent), absent, ""
    if step.skipped:
        filled = message(""), f"Skipped, as {step.skipped}.", ""
    field = widgets.number(
        {"filter": step.name},
        given,
        min=low,
        max=high,
        placeholder="off" if step.threshold is None else f"{step.threshold:g}",
        debounce=False,
        w=72,
        **widgets.named(f"{step.title}: {option.label}"),
    )
    setting = widgets.row(
        widgets.inline(option.label, field), html.Span(f"{option.off:g} is off", className="muted")
    )
    name = step.name.replace("_", "-")
    body = [html.Div(setting, className="caption"), *widgets.chart_body(name, filled=filled)]
    return widgets.card([html.H2(step.title), export_menu(name)], body)


def _account(analysis: Analysis) -> list[Any]:
    found, ledger, kind = tables.accounts(analysis), _ledger(analysis), analysis.dataset.kind
    head = html.Tr(
        [html.Th("Step"), *(html.Th(h, className="number") for h in ("Left out", "Remain"))]
    )
    rows = []
    for axis, noun in ((FEATURES, kind.features), (ROWS, kind.observations)):
        rows.append(
            _line(html.Strong(f"{noun.capitalize()} as read"), "", len(getattr(ledger, axis)))
        )
        for step, remaining in ledger.running(axis):
            state = "off" if step.off else "skipped" if step.skipped else f"{step.left_out:,}"
            rows.append(_line(step.title, state, remaining))
    links = [
        widgets.download(label, f"ledger/{name}.csv")
        for name, label in _LISTS.items()
        if found[name] is not None
    ]
    table = html.Table([html.Thead(head), html.Tbody(rows)], id="ledger")
    return [html.Div(table, className="table-frame"), widgets.row(*links, class_name="wrapping")]


def _line(title: Any, left_out: str, remaining: int) -> html.Tr:
    numbers = (html.Td(text, className="number") for text in (left_out, f"{remaining:,}"))
    return html.Tr([html.Td(title), *numbers])
