"""New genotype samples over the reference panel, and how sure each one's place is."""

from typing import Any

import numpy as np
from dash import Dash, Input, Output, ctx, html, no_update
from dash.exceptions import PreventUpdate

from dashboard.analysis.assigning import NO_GROUP, summary
from dashboard.analysis.comparing import Comparison
from dashboard.analysis.notes import Topic
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.charts.named import ancestry, placements
from dashboard.charts.screen import on_screen
from dashboard.core.selection import Point
from dashboard.core.wording import counted, listed
from dashboard.server import comparing
from dashboard.server.lab import Lab
from dashboard.web import assigning, chart_cards, chart_tools, main_chart, tables, widgets
from dashboard.web.chart_cards import Drawn
from dashboard.web.compare import cards
from dashboard.web.state import on_press, on_view, select

NAME, TITLE = "samples", "New samples"
CHART, GRID, STATUS = "placed", "placed-samples", "placed-status"
BARS, CONFUSION = "placed-ancestry", "placed-confusion"
_MARKS = "selectedRows", "scrollTo"
_COLUMNS = {
    "id": ("Sample", "As written in the file.", ""),
    "calls": ("Calls", "The matched variants at which it has a call.", ","),
    "group": ("Group", "The likeliest of the reference's groups, if any fits.", ""),
    "probability": ("P", "Its probability, against the other groups and against none.", ".2f"),
}
_ERROR = "The standard error of that score, from the calls that the sample has."


def layout(lab: Lab, view: View) -> tuple[list[Any], list[Any]]:
    comparison = comparing.compare(lab, view)
    new, (first, second) = comparison.projected, comparison.names
    counts = widgets.facts_list(placements.variant_counts(comparison))
    variants = cards.words("The reference's variants", new.notes_on(Topic.METHOD), counts)
    grid = tables.picker(GRID, [], "There are no samples.")
    left = [chart_cards.card(CHART, f"{second} on the axes of {first}", zoomable=True)]
    right = [variants, widgets.card([html.H2("Each sample")], [grid], "main")]
    if view.assign:
        left.append(chart_cards.card(BARS, "Ancestry", assigning.downloads("compare")))
        right.append(chart_cards.card(CONFUSION, "Which groups can be told apart"))
    status = cards.status_bar(
        html.Span(id=STATUS, role="status"),
        widgets.button("Clear", "clear", key="Escape"),
        widgets.download("Projected scores as CSV", "projected.csv"),
        widgets.download("Standard errors as CSV", "uncertainty.csv"),
    )
    return _tools(comparison, view), [cards.halves(left, right, "placing"), status]


def _tools(comparison: Comparison, view: View) -> list[Any]:
    reference, new = comparison.reference, comparison.projected

    def colours(field: str, label: str, side: Analysis, current: str | None) -> Any:
        return cards.colour_picker(view, field, label, side.colourable, current)

    return [
        widgets.row(*chart_tools.axis_controls(view, "xy", reference, new)),
        colours("colour", "Colour by", reference, placements.colour_of_reference(comparison, view)),
        colours("colour_new", "New samples by", new, placements.colour_of_new(comparison, view)),
        assigning.picker(reference, view),
    ]


def register(app: Dash, lab: Lab) -> None:
    drawn = [*chart_cards.outputs(CHART), Output(STATUS, "children")]

    @on_view(app, drawn, ("base", "selection", "x", "y", "colour", "colour_new"))
    def draw(view: View) -> list[Any]:
        comparison = comparing.compare(lab, view)
        figure, caption = placements.chart(comparison, view)
        frame = f"{CHART} {view.x} {view.y}"
        figure["layout"]["uirevision"] = frame
        chart_cards.give_tool(figure, frame, "pan")
        return [on_screen(figure), "", caption, _status(comparison, view)]

    listing = [Output(GRID, name) for name in ("columnDefs", "rowData", *_MARKS)]

    @on_view(app, listing, ("base", "x", "y"))
    def list_samples(view: View) -> list[Any]:
        components = [f"PC{axis}" for axis in (view.x, view.y) if isinstance(axis, int)]
        table = placements.table(comparing.compare(lab, view), components)
        table = table.assign(**{tables.KEY: table.index.astype("str")})
        if "group" in table:
            doubts = [table.pop(name) for name in ("too_few_calls", "poorly_explained")]
            warning = np.select(doubts, [" (few calls)", " (poor fit)"], "")
            table["group"] = table["group"].astype("str").fillna(NO_GROUP) + warning
        columns = [_column(name) for name in table if name != tables.KEY]
        return [columns, tables.records(table), *_marks(view)]

    @on_view(app, chart_cards.outputs(BARS), ("base", "selection"))
    def draw_bars(view: View) -> list[Any]:
        return chart_cards.shown(_bars, comparing.compare(lab, view), view)

    @on_view(app, chart_cards.outputs(CONFUSION), ("base", "revision"))
    def draw_confusion(view: View) -> list[Any]:
        return chart_cards.shown(ancestry.confusion_chart, comparing.compare(lab, view).projected)

    _register_choosing(app, lab)


def _register_choosing(app: Dash, lab: Lab) -> None:
    @on_press(app, main_chart.gesture(CHART))
    def choose_on_chart(view: View) -> None:
        if at := ctx.triggered[0]["value"].get("click"):
            row = placements.nearest(comparing.compare(lab, view), view, at)
            select(view, Point(row), "projected")

    @on_press(app, main_chart.gesture(BARS))
    def choose_on_bars(view: View) -> None:
        new = comparing.compare(lab, view).projected
        select(view, assigning.picked_bars(ctx.triggered[0]["value"], new, view), "projected")

    marks = [Output(GRID, name, allow_duplicate=True) for name in _MARKS]

    @on_view(app, marks, ("selection",), [Input(GRID, "selectedRows")])
    def keep_row(view: View, rows: Any) -> list[Any]:
        """A row that is chosen is selected, and a selected sample's row is marked."""
        marked = Point(int(rows[0][tables.KEY])) if rows else None
        if ctx.triggered_id == GRID and marked not in (None, view.selection):
            select(view, marked, "projected")
        if ctx.triggered_id == GRID or marked == view.selection:
            raise PreventUpdate
        return _marks(view)


def _marks(view: View) -> list[Any]:
    if not (isinstance(view.selection, Point) and view.selected_in == "projected"):
        return [[], no_update]
    key = str(view.selection.row)
    return [[{tables.KEY: key}], {"rowId": key, "rowPosition": "middle"}]


def _bars(comparison: Comparison, view: View) -> Drawn:
    new = comparison.projected
    figure = ancestry.bars_chart(new, placements.chosen(comparison, view))[0]
    chart_cards.give_tool(figure, BARS, "select")
    return figure, summary(new.assigned)


def _column(name: str) -> dict[str, Any]:
    if name in _COLUMNS:
        return tables.column(name, *_COLUMNS[name])
    if name.endswith(" SE"):
        return tables.column(name, "± SE", _ERROR, ".2r")
    return tables.column(name, name, "Its score on the reference's axis.", ".3r")


def _status(comparison: Comparison, view: View) -> str:
    new = comparison.projected.dataset
    if (mask := placements.chosen(comparison, view)) is not None:
        ids = new.ids[mask]
        how_many = "sample" if len(ids) == 1 else f"{len(ids):,} samples, namely"
        return f"Selected: {how_many} {listed(ids, 6)}"
    return (
        f"{counted(len(new), 'new sample')} over "
        f"{len(comparison.reference.dataset):,} of the reference. Click one, here or in the table."
    )
