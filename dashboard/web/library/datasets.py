"""The list of datasets, with search, rename and the trash."""

import secrets
from functools import partial
from pathlib import Path
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, set_props

from dashboard.analysis.view import View
from dashboard.errors import EigenlensError
from dashboard.server.lab import Lab
from dashboard.store.entries import Entry
from dashboard.store.library import MAX_NAME
from dashboard.web import dataset_controls, widgets
from dashboard.web.library import outcome, whose_sheet
from dashboard.web.library.rows import action_id, entry_row, unreadable_row
from dashboard.web.state import ROUTE, notify, on_press

# Stores: the dataset that a dialog is about, and one that is set whenever the list has changed.
CHOSEN, CHANGED = "library-chosen", "library-changed"
KEPT, TRASH = "kept", "trash"
# Each row costs the browser a few milliseconds whenever the list changes.
FIRST_ROWS, MORE_ROWS = 50, 200
_FOR_GOOD = (
    " will be deleted for everyone, with its sorts and saved views. This cannot be undone. "
    "Originals in the server's folders stay."
)


def of_import(lab: Lab, view: View) -> html.Div:
    return html.Div(_of_import(lab, view), id="of-import")


def section(lab: Lab) -> html.Section:
    rows, shelves, is_whole = _listing(lab, "", KEPT, FIRST_ROWS)
    head = widgets.row(
        html.H2("Datasets", className="spacer"),
        widgets.search_box("library-search", "Search datasets", w=240, debounce=150),
        dmc.SegmentedControl(
            id="library-shelf", data=shelves, value=KEPT, size="xs", **widgets.named("Which list")
        ),
    )
    listed = html.Ul(rows, id="library-rows", className="card entries")
    more = html.Div(widgets.button("Show more", "more-datasets"), "library-more", hidden=is_whole)
    return html.Section([head, listed, more, *_dialogs(), dcc.Store(CHOSEN), dcc.Store(CHANGED)])


def register(app: Dash, lab: Lab) -> None:
    @app.callback(
        Output("library-rows", "children"),
        Output("library-shelf", "data"),
        Output("library-more", "hidden"),
        Output("library-rows", "data-words"),
        Input("library-search", "value"),
        Input("library-shelf", "value"),
        Input("more-datasets", "n_clicks"),
        Input(CHANGED, "modified_timestamp"),
        State(ROUTE, "data"),
    )
    def show(
        words: str | None, shelf: str, more: int | None, _at: int, route: dict[str, str]
    ) -> list[Any]:
        if f"{CHANGED}.modified_timestamp" in ctx.triggered_prop_ids:
            _show_around_the_list(lab, View.from_query(route["query"]))
        n_rows = FIRST_ROWS + MORE_ROWS * (more or 0)
        return [*_listing(lab, words or "", shelf, n_rows), words or ""]

    @on_press(app, action_id(ALL, ALL), with_view=False)
    def act() -> None:
        _act(lab, ctx.triggered_id["shelve"], ctx.triggered_id["entry"])

    typed = [State("new-name", "value"), State(CHOSEN, "data")]

    @on_press(app, "rename", Input("new-name", "n_submit"), states=typed, with_view=False)
    def rename(name: str, entry_id: str) -> None:
        try:
            lab.library.rename(entry_id, name)
        except EigenlensError as error:
            set_props("new-name", {"error": str(error)})
        else:
            set_props("rename-dialog", {"opened": False})
            show_changes()

    @on_press(app, "delete", states=[State(CHOSEN, "data")], with_view=False)
    def delete(entry_id: str) -> None:
        set_props("delete-dialog", {"opened": False})
        show_changes()
        lab.library.delete(entry_id)


def show_changes() -> None:
    set_props(CHANGED, {"data": secrets.token_hex(4)})


def _show_around_the_list(lab: Lab, view: View) -> None:
    set_props("of-import", {"children": _of_import(lab, view)})
    # The menu itself stays, as someone may be searching in it.
    menu = dataset_controls.switcher(lab, view)
    set_props(menu.id, {name: getattr(menu, name) for name in ("data", "value", "disabled")})


def _of_import(lab: Lab, view: View) -> list[Any]:
    return [
        card for card in (outcome.card(lab, view), whose_sheet.card(lab, view)) if card is not None
    ]


def _act(lab: Lab, action: str, entry_id: str) -> None:
    set_props(CHOSEN, {"data": entry_id})
    if action == "rename":
        set_props("new-name", {"value": lab.library.entry(entry_id).name, "error": None})
        set_props("rename-dialog", {"opened": True})
    elif action == "delete":
        names = {entry.id: entry.name for entry in lab.library.listing(trashed=True)[0]}
        set_props("doomed", {"children": names.get(entry_id, "This dataset")})
        set_props("delete-dialog", {"opened": True})
    else:
        show_changes()
        (lab.trash if action == "trash" else lab.library.restore)(entry_id)
        notify(f"{'Moved to the trash' if action == 'trash' else 'Restored'}, with all its edits.")


def _listing(lab: Lab, words: str, shelf: str, n_rows: int) -> tuple[list[Any], Any, bool]:
    """Return the rows, the names of the two lists with their counts, and whether none is left."""
    shelves = {KEPT: lab.library.listing(), TRASH: lab.library.listing(trashed=True)}
    (entries, unreadable), trashed = shelves[shelf], shelf == TRASH
    found = [entry for entry in entries if _matches(entry, words)]
    rows = [unreadable_row(item, trashed) for item in unreadable if not words]
    rows += [entry_row(lab, entry, trashed) for entry in found[:n_rows]]
    if not rows:
        rows.append(html.Li(_why_empty(words, trashed), className="muted remark", key="remark"))
    labels = {KEPT: "Library", TRASH: "Trash"}
    counts = {name: len(sound) + len(unsound) for name, (sound, unsound) in shelves.items()}
    names = [{"value": name, "label": f"{labels[name]} ({counts[name]})"} for name in labels]
    return rows, names, len(found) <= n_rows


def _matches(entry: Entry, words: str) -> bool:
    about = [entry.name, entry.kind, entry.summary, entry.folder, *entry.files, *entry.recordings]
    about += [Path(sheet).name for sheet in entry.sheets]
    return all(word in " ".join(about).casefold() for word in words.casefold().split())


def _why_empty(words: str, trashed: bool) -> str:
    if words:
        return f"Nothing here matches “{words}”."
    if trashed:
        return "The trash is empty. What you move here stays until you delete it."
    return "Files that you add stay here, and reopen without computing again."


def _dialogs() -> list[dmc.Modal]:
    look: Any = {"inputProps": {"maxLength": MAX_NAME}, "data-autofocus": ""}
    # The text is then sent with Enter itself, which could otherwise overtake the last letters.
    name = dmc.TextInput(id="new-name", label="Name", debounce=True, **look)
    warning = html.P([html.Strong(id="doomed"), _FOR_GOOD])
    delete = dmc.Button("Delete for good", id="delete", color="red.9")
    form = partial(widgets.dialog, class_name="short-form")
    return [
        form("rename-dialog", "Rename", name, dmc.Button("Rename", id="rename")),
        form("delete-dialog", "Delete for good?", warning, delete),
    ]
