"""Keeps the address bar at the view, and says which changes the Back button retraces."""

from typing import Any

from dash import ClientsideFunction, Dash, Input, Output, State

from dashboard.analysis.view import OF_THE_TAB, View
from dashboard.web import dataset_controls
from dashboard.web.sending import fingerprint
from dashboard.web.state import ADDRESS, BASE, on_view

# The workbench fills a store of its own as it paints, which saves it a callback.
OF_WORKBENCH = "workbench-address"
# The other fields lead to another page.
FIELDS = ("base", *sorted(View.model_fields.keys() - {*dataset_controls.FIELDS, *OF_THE_TAB}))


def note(view: View, base: str, last: dict[str, Any] | None) -> dict[str, Any]:
    began = fingerprint(base)
    step = last and (began != last["base"] or view.is_step_from(View.from_query(last["query"])))
    return {"query": view.query(), "base": began, "step": bool(step)}


def register(app: Dash) -> None:
    on_view(app, Output(ADDRESS, "data"), FIELDS, [State(BASE, "data"), State(ADDRESS, "data")])(
        note
    )
    for store in (ADDRESS, OF_WORKBENCH):
        app.clientside_callback(ClientsideFunction("navigation", "note"), Input(store, "data"))
