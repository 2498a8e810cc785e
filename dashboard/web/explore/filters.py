"""Each filter beside its histogram, and the ledger of what they left out."""

from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import ALL, Dash, Input, Output, State, html, no_update

from dashboard.analysis import tables
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.charts.filters import filter_histogram
from dashboard.charts.named.genome import require_sound
from dashboard.charts.style import message
from dashboard.core.ledger import FEATURES, ROWS, Ledger, Step
from dashboard.core.options import OPTIONS
from dashboard.errors import EigenlensError
from dashboard.server.lab import Lab
from dashboard.web import widgets
from dashboard.web.state import go, on_view
from dashboard.web.widgets import export_menu

# What each threshold means, and whether it keeps the values above it.
_THRESHOLDS = {
    "variant_call_rate": ("At least", "0 is off", True),
    "maf": ("At least", "0 is off", True),
    "prune_r2": ("r² at most", "1 is off", False),
    "sample_call_rate": ("At least", "0 is off", True),
    "kinship": ("Kinship at most", "0.5 is off", False),
    "outlier_sd": ("SDs at most", "0 is off", False),
}
_PLACES = {
    "chromosomes": ("Only these chromosomes", "All; or such as 1-22"),
    "exclude": ("Leave out regions", "Such as 6:25000000-35000000"),
}
_SWITCHES = {
    "drop_failed": "Leave out variants that fail the file's FILTER",
    "drop_sex_contigs": "Leave out sex and organelle contigs known by name",
}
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

    @on_view(app, outputs, (), [Input("open-filters", "n_clicks")], prevent_initial_call=True)
    def open_filters(view: View, clicks: int | None) -> list[Any]:
        return [True, _sheet(lab.shown(view), view)] if clicks else [no_update] * 2

    fields = [State({"filter": ALL}, "id"), State({"filter": ALL}, "value")]
    fields += [State({"switch": ALL}, "id"), State({"switch": ALL}, "checked")]

    @on_view(
        app,
        Output("filter-problem", "children"),
        (),
        [Input("apply-filters", "n_clicks"), *fields],
        prevent_initial_call=True,
    )
    def apply(view: View, clicks: int | None, *given: Any) -> Any:
        if not clicks:
            return no_update
        ids, values, switch_ids, ticks = given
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
    require_sound(View.strictly(dict(view) | changes).fit_options, analysis)
    return changes


def _ledger(analysis: Analysis) -> Ledger:
    assert analysis.outcome.ledger
    return analysis.outcome.ledger


def _sheet(analysis: Analysis, view: View) -> html.Div:
    ledger, kind = _ledger(analysis), analysis.dataset.kind
    nouns = {FEATURES: kind.features, ROWS: kind.observations}
    steps = map(ledger.step, _THRESHOLDS)
    cards = [_card(step, nouns[step.axis], getattr(view, step.name)) for step in steps]
    places = [
        dmc.TextInput(
            id={"filter": name},
            value=getattr(view, name) or "",
            label=label,
            placeholder=example,
            size="xs",
        )
        for name, (label, example) in _PLACES.items()
    ]
    switches = [
        dmc.Checkbox(id={"switch": name}, checked=not ledger.step(name).off, label=label, size="xs")
        for name, label in _SWITCHES.items()
    ]
    apply = widgets.button("Apply and refit", "apply-filters", "filled")
    problem = html.P(id="filter-problem", role="alert", className="concern")
    side = [*places, *switches, widgets.row(apply, problem), *_account(analysis)]
    return html.Div([html.Div(cards), html.Div(side)], className="filters")


def _card(step: Step, noun: str, given: float | None) -> html.Div:
    words, off, keeps_high = _THRESHOLDS[step.name]
    fate = "left out" if step.axis == FEATURES else "projected"
    caption = "Off." if step.off else f"{step.left_out:,} {noun} {fate}."
    if step.histogram and step.histogram.counts.any():
        counted = "pairs" if step.name == "kinship" else noun
        filled = filter_histogram(step.histogram, step.threshold, keeps_high, counted), "", caption
    else:
        absent = "Off. Type a threshold to measure this." if step.off else "Nothing was measured."
        filled = message(absent), absent, ""
    if step.skipped:
        filled = message(""), f"Skipped, as {step.skipped}.", ""
    field = widgets.number(
        {"filter": step.name},
        given,
        min=(OPTIONS[step.name].limits or (0, 1))[0],
        max=(OPTIONS[step.name].limits or (0, 1))[1],
        placeholder="off" if step.threshold is None else f"{step.threshold:g}",
        debounce=False,
        w=72,
        **widgets.named(f"{step.title}: {words}"),
    )
    setting = widgets.row(widgets.inline(words, field), html.Span(off, className="muted"))
    name = step.name.replace("_", "-")
    body = [html.Div(setting, className="caption"), *widgets.chart_body(name, filled=filled)]
    return widgets.card([html.H2(step.title), export_menu(name)], body)


def _account(analysis: Analysis) -> list[Any]:
    found = tables.tables(analysis)
    lines: pd.DataFrame = found["ledger"]
    head = html.Tr(
        [html.Th("Step"), *(html.Th(h, className="number") for h in ("Left out", "Remain"))]
    )
    rows = [
        html.Tr(
            [
                html.Td(html.Strong(f"{line.of.capitalize()} as read") if first else line.step),
                html.Td(
                    "" if first else line.note.split(",")[0] or f"{line.left_out:,}",
                    className="number",
                ),
                html.Td(f"{line.remaining:,}", className="number"),
            ]
        )
        for line, first in zip(lines.itertuples(), ~lines["of"].duplicated(), strict=True)
    ]
    links = [
        widgets.download(label, f"ledger/{name}.csv")
        for name, label in _LISTS.items()
        if found[name] is not None
    ]
    table = html.Table([html.Thead(head), html.Tbody(rows)], id="ledger")
    return [html.Div(table, className="table-frame"), widgets.row(*links, class_name="wrapping")]
