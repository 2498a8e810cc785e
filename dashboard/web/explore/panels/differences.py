"""How groups differ: Fst between all of them, and the variants that set a selection apart."""

from typing import Any

import pandas as pd
from dash import Dash, Output, html, no_update

from dashboard.analysis import groups, selecting
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.charts.groups import fst_matrix
from dashboard.errors import EigenlensError
from dashboard.server import differences
from dashboard.server.lab import Lab
from dashboard.web import chart_cards, tables, widgets
from dashboard.web.explore.panel import LOWEST_PLOT_PIXELS, Drawn, Panel
from dashboard.web.resending import when_ready
from dashboard.web.state import control, on_view

_REST = "(rest)"


def _matrix(lab: Lab, view: View) -> Drawn:
    analysis = lab.shown(view)
    with lab.trying_afresh():
        square = differences.fst_tables(lab, analysis, view)[0]
    table = widgets.download("Values as CSV", "fst.csv")
    pairs = widgets.download("With standard errors", "fst_pairs.csv")
    words = f"Hudson's Fst by {view.grouping(analysis)}. "
    return fst_matrix(square), [words, table, " ", pairs]


def _against(analysis: Analysis, view: View) -> list[Any]:
    options = _rivals(analysis, view)
    chosen = view.against if view.against in options else _REST
    return [widgets.inline("from", widgets.choice("against", options, chosen, w=120))]


def _frame(lab: Lab, view: View) -> list[Any]:
    return [html.Div(id="contrast", className="table-frame", tabIndex=0)]


def register(app: Dash, lab: Lab) -> None:
    outputs = [Output(control("against"), name) for name in ("data", "value")]

    @on_view(app, outputs, ("colour", "revision"))
    def offer_rivals(view: View) -> list[Any]:
        options = _rivals(lab.shown(view), view)
        return [widgets.select_data(options), no_update if view.against in options else _REST]

    @on_view(app, chart_cards.outputs(FST.name), ("base", "colour", "revision"))
    @when_ready
    def draw_matrix(view: View) -> list[Any]:
        values = chart_cards.shown(_matrix, lab, view)
        values[0]["layout"]["minreducedheight"] = LOWEST_PLOT_PIXELS
        return values

    @on_view(app, Output("contrast", "children"), ("base", "selection", "against", "colour"))
    @when_ready
    def list_variants(view: View) -> Any:
        try:
            return _contrast(lab, lab.shown(view), view)
        except EigenlensError as error:
            return html.P(str(error), className="muted")


def _rivals(analysis: Analysis, view: View) -> dict[str, str]:
    name = view.grouping(analysis)
    labels = analysis.dataset.annotations[name].cat.categories[: groups.MAX_GROUPS] if name else []
    return {_REST: "all others"} | {str(label): str(label) for label in labels}


def _contrast(lab: Lab, analysis: Analysis, view: View) -> list[Any]:
    if (chosen := selecting.selected(analysis, view.selection)) is None:
        raise EigenlensError("Select a cluster to see its Fst and the variants that set it apart.")
    others, name = ~chosen, view.grouping(analysis)
    if name and view.against not in (None, _REST):
        others &= (analysis.dataset.annotations[name].astype("str") == view.against).to_numpy()
    with lab.trying_afresh():
        fst, error, variants = differences.contrast(lab, analysis, chosen, others)
    sizes = f"{chosen.sum():,} and {others.sum():,} samples"
    words = f"Hudson's Fst is {fst:.4f} ± {error:.4f} between {sizes}."
    rows = [_row(*item) for item in variants.iterrows()]
    table = tables.plain(("Variant", "Allele", "Fst", "Selected", "Others"), rows)
    return [html.Div(words, role="status"), table]


def _row(number: Any, variant: pd.Series) -> list[Any]:
    place = f"{variant['chromosome']}:{variant['position']}" if variant["position"] else ""
    label = variant["id"].strip(".") or place or f"number {number + 1:,}"
    values = variant[["fst", "frequency", "frequency_in_others"]]
    return [html.Td(label, title=place), variant["counted"][:8], *(f"{one:.2f}" for one in values)]


# Each has a callback of its own, so that no other chart waits for its job.
FST = Panel("fst", "Fst", controls=lambda *_: [chart_cards.export_menu("fst")])
CONTRAST = Panel("contrast", "Variants that differ", controls=_against, body=_frame)
