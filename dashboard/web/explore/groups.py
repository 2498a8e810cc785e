"""Finds samples, names groups of them, and suggests clusters."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, State, html, set_props

from dashboard.analysis import selecting
from dashboard.analysis.view import View
from dashboard.core.selection import Group, Search
from dashboard.server import naming
from dashboard.server.lab import Lab
from dashboard.server.naming import NAMED
from dashboard.web import widgets
from dashboard.web.state import go, notify, on_view, saving, select


def search_box() -> html.Label:
    box = dmc.TextInput(
        id="search", placeholder="Find an id", size="xs", **widgets.named("Find an id")
    )
    return html.Label(box, className="search", **widgets.data(key="/"))


def name_box() -> dmc.TextInput:
    return dmc.TextInput(
        id="group-name",
        placeholder="Name these, then Enter",
        size="xs",
        w=170,
        **widgets.named("Name for the selection"),
    )


def suggest_button() -> dmc.Button:
    hint = "Name the groups that gaps in the data part. Undo takes the names back"
    return widgets.button("Suggest clusters", "suggest", hint=hint)


def register(app: Dash, lab: Lab) -> None:
    def entered(field: str) -> list[Any]:
        return [Input(field, "n_submit"), State(field, "value")]

    @on_view(app, [], (), entered("search"), prevent_initial_call=True)
    def search(view: View, submits: int | None, text: str | None) -> None:
        if submits:
            select(view, Search(text.strip()) if text and text.strip() else None)

    @on_view(app, [], (), entered("group-name"), prevent_initial_call=True)
    def name_selection(view: View, submits: int | None, text: str | None) -> None:
        shown, name = naming.of_rows(lab.shown(view)), (text or "").strip()
        if submits and (mask := selecting.selected(shown, view.selection)) is not None:
            with saving(lab, view):
                naming.name_group(shown, view.revision, mask, name)
                set_props("group-name", {"value": ""})
                _show_names(view.but(selection=Group(NAMED, name) if name else None))

    @on_view(app, [], (), [Input("suggest", "n_clicks")], prevent_initial_call=True)
    def suggest(view: View, clicks: int | None) -> None:
        if clicks:
            with saving(lab, view):
                count = naming.name_clusters(naming.of_rows(lab.shown(view)), view.revision)
                notify(f"Named {count} clusters. Select one and type a name to rename it.")
                _show_names(view.but(selection=None))


def _show_names(view: View) -> None:
    go(f"explore{view.but(colour=NAMED).query()}", replace=True)
