"""Undo and redo of what is saved, and a lookout for colleagues' edits."""

from contextlib import suppress
from typing import Any

from dash import Dash, Input, Output, ctx, dcc, html

from dashboard.analysis.sorted_analysis import SortedAnalysis
from dashboard.analysis.view import View
from dashboard.errors import EigenlensError
from dashboard.server import editing, naming
from dashboard.server.lab import Lab
from dashboard.server.naming import NamedAnalysis
from dashboard.store.journal import REDO, UNDO
from dashboard.web import widgets
from dashboard.web.explore.redraw import TRAVELLING
from dashboard.web.state import on_view, saving, select, show_revision

LOOK_FOR_EDITS_MS = 3000
KEYS = {"Ctrl+z": "Undo", "Ctrl+Shift+z": "Redo"}


def buttons() -> list[Any]:
    return [
        widgets.button("Undo", UNDO, key="Ctrl+z", disabled=True),
        widgets.button("Redo", REDO, key="Ctrl+Z", disabled=True),
        html.Span(id="saved", className="muted"),
        dcc.Interval("look-for-edits", LOOK_FOR_EDITS_MS),
    ]


def register(app: Dash, lab: Lab) -> None:
    def editable(view: View) -> SortedAnalysis | NamedAnalysis:
        shown = lab.shown(view)
        return shown if isinstance(shown, SortedAnalysis) else naming.of_rows(shown)

    @on_view(
        app,
        Output(TRAVELLING, "title"),
        (),
        [Input(UNDO, "n_clicks"), Input(REDO, "n_clicks")],
        prevent_initial_call=True,
    )
    def undo_redo(view: View, *clicks: int | None) -> None:
        if any(clicks):
            with saving(lab, view):
                editing.undo_redo(editable(view), view, ctx.triggered_id)
                select(view, None)

    @on_view(app, [], (), [Input("look-for-edits", "n_intervals")], prevent_initial_call=True)
    def look_for_edits(view: View, _ticks: int) -> None:
        with suppress(EigenlensError):
            show_revision(lab, view)

    outputs = [Output(UNDO, "disabled"), Output(REDO, "disabled"), Output("saved", "children")]

    @on_view(app, outputs, ("base", "revision"))
    def offer(view: View) -> list[Any]:
        history = editable(view).history
        return [not history.done, not history.undone, "Saved" if history.steps else ""]
