"""The bar below the workbench: what is selected, and what can be done with it."""

from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import ALL, Dash, ctx, html

from dashboard.analysis import selecting
from dashboard.analysis.row_sets import decode_rows
from dashboard.analysis.view import View
from dashboard.core.dataset import Kind
from dashboard.errors import EigenlensError
from dashboard.server.lab import Lab
from dashboard.store.unit_export import FORMATS
from dashboard.web import widgets
from dashboard.web.explore import actions, groups, undoing
from dashboard.web.explore.moving import Mover
from dashboard.web.explore.redraw import RECORD, Record
from dashboard.web.explore.turn import Turn, follows, has_units
from dashboard.web.state import on_press, opens, part

_REFIT_ON = "Fit new axes to the selection alone (f)"
_REFIT_WITHOUT = "Fit new axes to all but the selection"
_IGNORE = "Take the selection out of the fit and out of the picture"
_KEYS = {
    "Escape": "Clear the selection",
    "f": "Refit on the selection",
    "b": "Undo the last refit",
    "Shift or Ctrl": "With a click in the legend, add that group to the selection",
    "0": "Reset the zoom",
    "?": "Show these keys",
}


def layout(lab: Lab, view: View) -> html.Div:
    analysis = lab.shown(view)
    sorting = has_units(analysis)
    refits = [
        widgets.button("Refit on these", "refit-on", key="f", hint=_REFIT_ON),
        widgets.button("Refit without", "refit-without", hint=_REFIT_WITHOUT),
    ]
    keys = _KEYS | undoing.KEYS | (actions.KEYS if sorting else {"/": "Find a sample by its id"})
    undo = "Undo refit"
    if analysis.dataset.kind is Kind.SCORES:
        refits, undo = [], "Show ignored" if view.hidden else undo
        keys["b"] = "Show the samples that were last ignored"
        del keys["f"]
    with_selection = [
        widgets.button("Clear", "clear", key="Escape"),
        *([] if analysis.dataset.snippets else groups.name_controls()),
        *refits,
        None if analysis.dataset.snippets else widgets.button("Ignore", "ignore", hint=_IGNORE),
        widgets.download("Selection as CSV", "selection.csv"),
    ]
    is_refit = view.earlier or view.subset or view.hidden
    undo_refit = widgets.button(undo, "undo-refit", key="b") if is_refit else None
    return widgets.row(
        html.Span(id="status", role="status"),
        widgets.row(*with_selection, id="with-selection", hidden=True),
        html.Span(className="spacer"),
        widgets.place("way-back", undo_refit),
        *(undoing.buttons() if analysis.is_editable else []),
        *(neighbours(lab, view) if sorting else []),
        unit_downloads() if analysis.dataset.snippets else None,
        widgets.download("Scores as CSV", "scores.csv"),
        widgets.button("Keys", "open-keys", "subtle", key="?"),
        widgets.dialog("keys", "Keys", widgets.facts_list(keys), size="lg"),
        class_name="status-bar",
    )


def unit_downloads() -> dmc.Menu:
    items = [widgets.fetch_item(f"Units as {kind.upper()}", f"units.{kind}") for kind in FORMATS]
    hint = "All electrodes, in the file's order"
    return widgets.menu("Export units", items, className="menu-button small", title=hint)


def register(app: Dash, lab: Lab, move: Mover) -> None:
    opens(app, "open-keys", "keys")
    _register_refits(app, lab, move)

    @on_press(app, part("neighbour", ALL), states=[RECORD])
    def change_electrode(view: View, record: Record | None) -> None:
        other = _electrode_at(lab, view, ctx.triggered_id["of"])
        move(view, view.unrefitted(electrode=other), record)


def _register_refits(app: Dash, lab: Lab, move: Mover) -> None:
    @on_press(app, "refit-on", "refit-without", states=[RECORD])
    def refit(view: View, record: Record) -> None:
        analysis = lab.shown(view)
        if (mask := selecting.selected(analysis, view.selection)) is None:
            return
        rows = analysis.in_whole(~mask)
        if view.selection and ctx.triggered_id == "refit-on":
            rows = selecting.selected_in_whole(analysis, view.selection)
        if ctx.triggered_id == "refit-without" and (before := lab.request(view).options.rows):
            rows &= decode_rows(before, len(rows))
        if np.count_nonzero(rows) < 2:
            raise EigenlensError("A refit needs at least two rows.")
        move(view, lab.refit(view, rows), record)

    @on_press(app, "undo-refit", states=[RECORD])
    def undo_refit(view: View, record: Record) -> None:
        move(view, view.before_refit() if view.earlier else view.unrefitted(), record)

    @on_press(app, "ignore", states=[RECORD])
    def ignore(view: View, record: Record) -> None:
        analysis = lab.shown(view)
        if (mask := selecting.selected(analysis, view.selection)) is None or not mask.any():
            return
        rows = analysis.in_whole(mask)
        if before := lab.request(view).options.ignored:
            rows |= decode_rows(before, len(rows))
        move(view, lab.ignore(view, rows), record)


@follows("selection")
def show_status(turn: Turn) -> None:
    turn.show("status", children=selecting.describe(turn.analysis, turn.view.selection))


@follows("selection")
def offer_actions(turn: Turn) -> None:
    turn.show("with-selection", hidden=not turn.view.selection)


def next_view(lab: Lab, view: View) -> View | None:
    other = _electrode_at(lab, view, 1)
    return None if other is None else view.unrefitted(electrode=other)


def neighbours(lab: Lab, view: View) -> list[Any]:
    def button(label: str, step: int, key: str, name: str) -> Any:
        hint = f"Electrode {_electrode_at(lab, view, step)} ({key})"
        more = widgets.named(name)
        return widgets.button(label, part("neighbour", step), hint=hint, key=key, **more)

    if _electrode_at(lab, view, 1) is None:
        return []
    return [button("‹", -1, "p", "Previous electrode"), button("Next ›", 1, "n", "Next electrode")]


def _electrode_at(lab: Lab, view: View, step: int) -> int | None:
    """Count on from the view's electrode, in the Array page's order if that led here."""
    present = lab.electrodes(view)
    current = next(iter(present), None) if view.electrode is None else view.electrode
    queue = [int(number) for number in view.queue.split(",")] if view.queue else []
    order = list(dict.fromkeys([number for number in queue if number in present] + present))
    if len(order) < 2 or not isinstance(current, int) or current not in order:
        return None
    return order[(order.index(current) + step) % len(order)]
