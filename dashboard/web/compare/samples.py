"""New genotype samples over the reference panel, and how sure each one's place is."""

from typing import Any

from dash import Dash, Input, Output, ctx, html
from dash.exceptions import PreventUpdate

from dashboard.analysis.comparing import Comparison
from dashboard.analysis.notes import Topic
from dashboard.analysis.view import NO_COLOUR, View
from dashboard.charts.named import placements
from dashboard.core.selection import Point
from dashboard.core.wording import counted
from dashboard.server import comparing
from dashboard.server.lab import Lab
from dashboard.web import chart_cards, main_chart, tables, widgets
from dashboard.web.compare import cards
from dashboard.web.state import on_view, select

NAME, TITLE = "samples", "New samples"
CHART, GRID, STATUS = "placed", "placed-samples", "placed-status"
_ERROR = "The standard error of that score, from the calls that the sample has."


def layout(lab: Lab, view: View) -> tuple[list[Any], list[Any]]:
    comparison = comparing.compare(lab, view)
    reference, (first, second) = comparison.reference, comparison.names
    names = {number: f"PC{number}" for number in range(1, max(len(reference.names), 2) + 1)}
    tools = [widgets.inline(a, widgets.choice(a, names, getattr(view, a), w=74)) for a in "xy"]
    colours = {name: name for name in (NO_COLOUR, *reference.colourable)}
    colour = view.colour_of(reference) or NO_COLOUR
    tools.append(widgets.choice("colour", colours, colour, label="Colour by", w=200))
    counts = widgets.facts_list(placements.variant_counts(comparison))
    grid = tables.picker(GRID, [], "There are no samples.")
    notes = comparison.projected.notes_on(Topic.METHOD)
    variants = cards.words("The reference's variants", notes, counts)
    errors = widgets.card([html.H2("Each sample's uncertainty")], [grid], "main")
    chart = chart_cards.card(CHART, f"{second} on the axes of {first}", zoomable=True)
    status = cards.status_bar(
        html.Span(id=STATUS, role="status"),
        widgets.download("Projected scores as CSV", "projected.csv"),
        widgets.download("Standard errors as CSV", "uncertainty.csv"),
    )
    return tools, [cards.halves([chart], [variants, errors], "placing"), status]


def register(app: Dash, lab: Lab) -> None:
    drawn = [*chart_cards.outputs(CHART), Output(STATUS, "children")]

    @on_view(app, drawn, ("base", "selection", "x", "y", "colour"))
    def draw(view: View) -> list[Any]:
        comparison = comparing.compare(lab, view)
        figure, caption = placements.chart(comparison, view)
        frame = f"{CHART} {view.x} {view.y}"
        figure["layout"] |= {"meta": {"frame": frame}, "uirevision": frame, "dragmode": "pan"}
        return [figure, "", caption, _status(comparison, view)]

    @on_view(app, [Output(GRID, "columnDefs"), Output(GRID, "rowData")], ("base", "x", "y"))
    def list_samples(view: View) -> list[Any]:
        table = placements.table(comparing.compare(lab, view), [f"PC{view.x}", f"PC{view.y}"])
        table = table.assign(**{tables.KEY: table.index.astype("str")})
        return [[_column(name) for name in table if name != tables.KEY], tables.records(table)]

    picks = [main_chart.gesture(CHART), Input(GRID, "selectedRows")]

    @on_view(app, [Output(GRID, "selectedRows"), Output(GRID, "scrollTo")], (), picks)
    def choose_sample(view: View, gesture: Any, rows: Any) -> list[Any]:
        if ctx.triggered_id == GRID:
            if rows and (point := Point(int(rows[0][tables.KEY]))) != view.selection:
                select(view, point, "projected")
            raise PreventUpdate
        if not gesture or "click" not in gesture:
            raise PreventUpdate
        row = placements.nearest(comparing.compare(lab, view), view, gesture["click"])
        select(view, Point(row), "projected")
        return [{"ids": [str(row)]}, {"rowId": str(row), "rowPosition": "middle"}]


def _column(name: str) -> dict[str, Any]:
    if name == "id":
        return tables.column(name, "Sample", "As written in the file.", flex=2)
    if name == "calls":
        return tables.column(name, "Calls", "The matched variants at which it has a call.", ",")
    if name.endswith(" SE"):
        return tables.column(name, "± SE", _ERROR, ".2r")
    return tables.column(name, name, "Its score on the reference's axis.", ".3r")


def _status(comparison: Comparison, view: View) -> str:
    new = comparison.projected.dataset
    if (row := placements.chosen(comparison, view)) is not None:
        return f"Selected: sample {new.ids.iloc[row]}"
    return (
        f"{counted(len(new), 'new sample')} over "
        f"{len(comparison.reference.dataset):,} of the reference. Click one, here or in the table."
    )
