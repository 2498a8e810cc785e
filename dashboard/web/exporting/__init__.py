"""Getting work out: the header's Share and Export, and their dialogs."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, dcc, html

from dashboard.analysis.view import View
from dashboard.core.dataset import Kind
from dashboard.server.exporting import COMPARE, EXPLORE
from dashboard.server.lab import Lab
from dashboard.web import widgets
from dashboard.web.chart_cards import SAVE_FIGURE, SHAPE_FIGURE
from dashboard.web.exporting import command, figure, share
from dashboard.web.state import ROUTE

_DIALOGS = figure, share, command
_OTHER_TOOLS = {
    "eigenvec": "PLINK .eigenvec",
    "eigenval": "PLINK .eigenval",
    "evec": "smartpca .evec",
}


def buttons(lab: Lab, page: str, view: View) -> list[Any]:
    entry = next((entry for entry in lab.library.entries() if entry.id == view.dataset), None)
    exportable = bool(entry) and page in (EXPLORE, COMPARE)
    hint = "" if exportable else "Open a dataset in Explore or Compare to export it"
    items = [
        dmc.MenuLabel("Standard figure"),
        dmc.MenuItem("Figure as PDF", **widgets.data(ask=SAVE_FIGURE, format="pdf")),
        dmc.MenuItem("Figure, size and preview…", **widgets.data(ask=SHAPE_FIGURE)),
        dmc.MenuLabel("Report"),
        widgets.fetch_item("Report as one HTML file", "report.html"),
        widgets.fetch_item("Everything as a zip", "report.zip"),
    ]
    if entry and entry.kind == Kind.GENOTYPES:
        items.append(dmc.MenuLabel("Scores for other tools"))
        items += [
            widgets.fetch_item(label, f"scores.{ending}") for ending, label in _OTHER_TOOLS.items()
        ]
    items += [dmc.MenuDivider(), dmc.MenuItem("Copy as command…", **widgets.data(ask=command.ASK))]
    look: Any = {"className": "menu-button", "title": hint, "disabled": not exportable}
    export = widgets.menu(html.Span("Export"), items, **look)
    return [widgets.button("Share", "share", h=30, **widgets.data(ask=share.ASK)), export]


def dialogs() -> list[Any]:
    stores = SAVE_FIGURE, SHAPE_FIGURE, figure.FILE, share.ASK, command.ASK
    return [*(module.dialog() for module in _DIALOGS), *map(dcc.Store, stores)]


def register(app: Dash, lab: Lab) -> None:
    for module in _DIALOGS:
        module.register(app, lab)
    # A dialog is about the page that it was opened on.
    names = ("figure-dialog", "share-dialog", "command-dialog")
    opened = [Output(name, "opened", allow_duplicate=True) for name in names]
    app.clientside_callback("() => [false, false, false]", opened, Input(ROUTE, "data"))
