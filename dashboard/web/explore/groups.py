"""Finds samples, names groups of them, and suggests clusters."""

from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import Dash, Input, State, ctx, html, set_props

from dashboard.analysis import selecting
from dashboard.analysis.edits import NAMED
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.core.dataset import NO_UNIT
from dashboard.core.selection import Group, Search
from dashboard.server import editing
from dashboard.server.lab import Lab
from dashboard.web import widgets
from dashboard.web.explore.redraw import NAMED_GROUP
from dashboard.web.explore.saving import saving
from dashboard.web.explore.turn import Turn, follows
from dashboard.web.state import control, notify, on_press, select

SEARCH, NAME_BOX, UNNAME = "search", "group-name", "unname"


def search_box() -> html.Label:
    box = widgets.search_box(SEARCH, "Find an id", debounce=True)
    return html.Label(box, className="search", **widgets.data(key="/"))


def name_controls() -> list[Any]:
    hint = "Take the selection out of its named groups"
    longest, look = editing.MAX_GROUP_NAME, {"placeholder": "Name, then Enter", "w": 130}
    return [
        widgets.saved_text(NAME_BOX, "Name for the selection", NAMED_GROUP, longest, **look),
        widgets.button("Unname", UNNAME, hint=hint, display="none"),
    ]


def suggest_button() -> dmc.Button:
    hint = "Name the groups that gaps in the data part. Undo takes the names back"
    return widgets.button("Suggest clusters", "suggest", hint=hint)


def register(app: Dash, lab: Lab) -> None:
    @on_press(app, Input(SEARCH, "n_submit"), states=[State(SEARCH, "value")])
    def search(view: View, text: str | None) -> None:
        select(view, Search(text.strip()) if text and text.strip() else None)

    @on_press(app, Input(NAMED_GROUP, "data"), UNNAME, "suggest")
    def name(view: View) -> None:
        act = {NAMED_GROUP: _name, UNNAME: _unname, "suggest": _suggest}[ctx.triggered_id]
        with saving(lab, view):
            act(lab.shown(view), view)


@follows("selection")
def show_names(turn: Turn) -> None:
    analysis, view, before = turn.analysis, turn.view, turn.before
    if analysis.dataset.snippets:
        return
    turn.show(UNNAME, display="block" if _named_rows(analysis, view).any() else "none")
    if (text := _searched(view)) != (_searched(before) if before else ""):
        set_props(SEARCH, {"value": text})


def _searched(view: View) -> str:
    return view.selection.text if isinstance(view.selection, Search) else ""


def _chosen(shown: Analysis, view: View) -> np.ndarray:
    mask = selecting.selected(shown, view.selection)
    return np.zeros(len(shown.dataset), bool) if mask is None else mask


def _named_rows(shown: Analysis, view: View) -> np.ndarray:
    return _chosen(shown, view) & (shown.sort.labels[shown.rows] != NO_UNIT)


def _name(shown: Analysis, view: View) -> None:
    typed, mask = ctx.triggered[0]["value"], _chosen(shown, view)
    if not (name := typed["text"].strip()):
        if typed.get("entered"):
            notify("Type a name first. Nothing was changed.")
        return
    editing.name_group(shown, view.revision, mask, name)
    set_props(NAME_BOX, {"value": ""})
    if typed.get("entered"):
        _colour_by_names(view, Group(NAMED, name))
    else:
        # The user has gone on to something else, which must stay as it is.
        notify(f"Named {shown.dataset.kind.counted(int(mask.sum()))} “{name}”.")


def _unname(shown: Analysis, view: View) -> None:
    mask = _named_rows(shown, view)
    editing.name_group(shown, view.revision, mask, "")
    notify(f"Took the name from {shown.dataset.kind.counted(int(mask.sum()))}. Undo gives it back.")
    select(view, None)


def _suggest(shown: Analysis, view: View) -> None:
    count = editing.name_clusters(shown, view.revision)
    notify(f"Named {count} clusters. Select one and type a name to rename it.")
    _colour_by_names(view, None)


def _colour_by_names(view: View, selection: Group | None) -> None:
    select(view, selection)
    set_props(control("colour"), {"value": NAMED})
