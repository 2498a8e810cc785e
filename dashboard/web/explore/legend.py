"""The list of groups in the sidebar. It is the legend, and a click on a line selects its group."""

from dataclasses import replace
from typing import Any

from dash import ALL, Dash, Input, ctx, dcc, html, set_props

from dashboard.analysis import selecting
from dashboard.analysis.result import Analysis
from dashboard.analysis.units import ELECTRODE_UNIT
from dashboard.analysis.view import NO_COLOUR, View
from dashboard.charts.colouring import SYMBOLS, Swatch
from dashboard.charts.named import score_charts
from dashboard.charts.scatter import PROJECTED
from dashboard.core.dataset import UNIT
from dashboard.core.selection import Group, is_grouping
from dashboard.server.lab import Lab
from dashboard.web import widgets
from dashboard.web.explore.turn import Turn, follows
from dashboard.web.state import control, on_press, select

MAX_LINES = 300
# assets/gestures.js puts the id of a line here that is clicked with Shift or Ctrl.
ADDED = "legend-added"
_NOTHING = {NO_COLOUR: "Nothing"}
_MARKS = {"none": "No", "names": "Names", "ellipses": "Ellipses", "both": "Both"}


def colour_section(analysis: Analysis, view: View) -> html.Section:
    picker = widgets.choice("colour", *_colours(analysis, view), "Colour by")
    legend = html.Div(id="legend", className="legend")
    return widgets.section("Colour by", picker, legend, dcc.Store(ADDED), *_looks(analysis, view))


@follows("revision")
def offer_columns(turn: Turn) -> None:
    """Named groups are a column that comes and goes with edits."""
    analysis, view, before = turn.analysis, turn.view, turn.before
    if analysis.dataset.snippets or before is None or before.revision == view.revision:
        return
    for field, choices in (("colour", _colours), ("shape", _shapes)):
        names, current = choices(analysis, view)
        # A choice that still holds is left alone, as the user may have made another by now.
        lapsed = {} if current == getattr(view, field) else {"value": current}
        set_props(control(field), {"data": widgets.select_data(names), **lapsed})


def _colours(analysis: Analysis, view: View) -> tuple[dict[str, str], str]:
    """Return what the menu offers, and its choice."""
    names = _NOTHING | {name: name for name in analysis.colourable if name != ELECTRODE_UNIT}
    if analysis.dataset.snippets:
        # Chosen even before there are units, so that the first one shows when it is made.
        return names | {UNIT: UNIT}, view.colour if view.colour and view.colour in names else UNIT
    return names, view.colour_of(analysis) or NO_COLOUR


def _shapes(analysis: Analysis, view: View) -> tuple[dict[str, str], str]:
    dataset = analysis.dataset
    names = _NOTHING | {name: name for name in dataset.annotations if is_grouping(dataset, name)}
    return names, view.shape if view.shape and view.shape in names else NO_COLOUR


@follows("shape", "revision")
def list_shapes(turn: Turn) -> None:
    if turn.analysis.dataset.snippets:
        return
    shaping = score_charts.shaping(turn.analysis, turn.view.shape)
    hollow = score_charts.left_out(turn.analysis)
    groups = list(zip(shaping.swatches, shaping.counts(), strict=True)) if shaping else []
    groups = groups[:MAX_LINES] + ([] if hollow is None else [(PROJECTED, hollow.sum())])
    lines = [_line(replace(swatch, label=None), n, n) for swatch, n in groups if n]
    turn.show("shapes", children=lines)


def register(app: Dash, lab: Lab) -> None:
    @on_press(app, {"group": ALL})
    def select_group(view: View) -> None:
        if name := view.colour_of(lab.shown(view)):
            rule = _group(name, ctx.triggered_id)
            select(view, None if rule == view.selection else rule)

    @on_press(app, Input(ADDED, "data"))
    def add_group(view: View) -> None:
        if name := view.colour_of(lab.shown(view)):
            select(view, selecting.toggled(view.selection, _group(name, ctx.triggered[0]["value"])))


def _group(annotation: str, line_id: dict[str, str]) -> Group:
    return Group(annotation, bytes.fromhex(line_id["group"]).decode())


@follows("selection", "colour", "shape")
def list_groups(turn: Turn) -> None:
    analysis, view = turn.analysis, turn.view
    colouring = score_charts.colouring(analysis, view.colour_of(analysis))
    lines = []
    if colouring.grouped:
        mask = selecting.selected(analysis, view.selection)
        swatches = colouring.swatches
        if score_charts.shaping(analysis, view.shape):
            swatches = tuple(replace(swatch, symbol=SYMBOLS[0]) for swatch in swatches)
        groups = zip(swatches, colouring.counts(), colouring.counts(mask), strict=True)
        lines = [_line(*group) for group in groups if group[1]]
    if (more := len(lines) - MAX_LINES) > 0:
        lines[MAX_LINES:] = [html.P(f"and {more:,} more", className="muted")]
    turn.show("legend", children=lines)


def _looks(analysis: Analysis, view: View) -> list[Any]:
    if analysis.dataset.snippets:
        return []
    shape = widgets.choice("shape", *_shapes(analysis, view), label="Shape by")
    marks = widgets.choice("marks", _MARKS, view.marks, label="Mark groups")
    return [widgets.row(shape, marks), html.Div(id="shapes", className="legend")]


def _line(swatch: Swatch, total: int, chosen: int) -> Any:
    mark = html.Span(className=f"swatch {swatch.symbol}", style={"background": swatch.colour})
    count = f"{total:,}" if chosen in (0, total) else f"{chosen:,} of {total:,}"
    content = [mark, html.Span(swatch.name, className="name"), html.Span(count, className="count")]
    look = "line" if chosen else "line faint"
    if swatch.label is None:
        return html.Div(content, className=look)
    # Dash splits ids at dots and quotes, so users' text goes in as hexadecimal.
    line_id = {"group": swatch.label.encode().hex()}
    return html.Button(content, line_id, className=look, title=swatch.name)
