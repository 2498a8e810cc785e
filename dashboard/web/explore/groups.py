"""Finds samples, names groups of them, and suggests clusters."""

import dash_mantine_components as dmc
from dash import Dash, Input, State, html, set_props

from dashboard.analysis import selecting
from dashboard.analysis.edits import NAMED
from dashboard.analysis.view import View
from dashboard.core.selection import Group, Search
from dashboard.server import editing
from dashboard.server.lab import Lab
from dashboard.web import widgets
from dashboard.web.state import go, notify, on_press, saving, select


def search_box() -> html.Label:
    box = widgets.search_box("search", "Find an id")
    return html.Label(box, className="search", **widgets.data(key="/"))


def name_box() -> dmc.TextInput:
    hint = "Name these, then Enter"
    return widgets.text_box("group-name", "Name for the selection", placeholder=hint, w=170)


def suggest_button() -> dmc.Button:
    hint = "Name the groups that gaps in the data part. Undo takes the names back"
    return widgets.button("Suggest clusters", "suggest", hint=hint)


def register(app: Dash, lab: Lab) -> None:
    @on_press(app, Input("search", "n_submit"), states=[State("search", "value")])
    def search(view: View, text: str | None) -> None:
        select(view, Search(text.strip()) if text and text.strip() else None)

    @on_press(app, Input("group-name", "n_submit"), states=[State("group-name", "value")])
    def name_selection(view: View, text: str | None) -> None:
        shown, name = lab.shown(view), (text or "").strip()
        if (mask := selecting.selected(shown, view.selection)) is not None:
            with saving(lab, view):
                editing.name_group(shown, view.revision, mask, name)
                set_props("group-name", {"value": ""})
                _show_names(view.but(selection=Group(NAMED, name) if name else None))

    @on_press(app, "suggest")
    def suggest(view: View) -> None:
        with saving(lab, view):
            count = editing.name_clusters(lab.shown(view), view.revision)
            notify(f"Named {count} clusters. Select one and type a name to rename it.")
            _show_names(view.but(selection=None))


def _show_names(view: View) -> None:
    go(f"explore{view.but(colour=NAMED).query()}", replace=True)
