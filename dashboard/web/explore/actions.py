"""The buttons and keys that edit a sort."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Output, ctx, html

from dashboard.analysis.view import View
from dashboard.server import auto_sorting, editing
from dashboard.server.lab import Lab
from dashboard.web import dropping, widgets
from dashboard.web.explore.redraw import EDITING, RECORD, Painter, Record
from dashboard.web.explore.saving import saving
from dashboard.web.explore.turn import Turn, follows
from dashboard.web.state import follow, on_press, part, select

_EDITS = {
    "make": ("Make unit", "u", "Make a new unit of the selected spikes"),
    "remove": ("Remove", "r", "Take the selected spikes out of their units"),
    "split": ("Split", "s", "Split the selected part off its unit, or a whole unit in two"),
    "merge": ("Merge", "m", "Merge the units that are ticked or lie inside the outline"),
    "noise": ("Noise", "x", "Mark the selected spikes as noise"),
    "template": ("Template", "t", "Sort by the selection's mean waveform"),
}
_GRADES = {"single": "q", "multi": "w"}
KEYS = {
    **{key: explanation for _, key, explanation in _EDITS.values()},
    "1 to 9": "Add the selected spikes to that unit",
    **{key: f"Grade the selected unit as {grade}" for grade, key in _GRADES.items()},
    "g": "Show the units side by side",
    "n, p": "Go to the next or the previous electrode",
}


def edit_id(action: str, argument: object = "") -> dict[str, str]:
    return {"edit": action, "argument": str(argument)}


def edit_buttons() -> list[Any]:
    buttons = [
        widgets.button(label, edit_id(action), hint=f"{explanation} ({key})", key=key)
        for action, (label, key, explanation) in _EDITS.items()
    ]
    # The items stay on the page while the menu is shut, as the digit keys press them.
    add = widgets.menu("Add to…", [html.Div(id="add-targets")], True, className="menu-button small")
    grades = [
        html.Button(id=edit_id("grade", grade), hidden=True, **widgets.data(key=key))
        for grade, key in _GRADES.items()
    ]
    hint = "Find this electrode's units afresh. One undo brings the present sort back"
    automatic = widgets.button("Auto-sort", "auto-sort", "filled", hint=hint)
    return [automatic, buttons[0], add, *buttons[1:], *grades, dropping.dialog()]


def register(app: Dash, lab: Lab, painter: Painter) -> None:
    @on_press(
        app, {"edit": ALL, "argument": ALL}, outputs=Output(EDITING, "title"), states=[RECORD]
    )
    def edit(view: View, record: Record) -> None:
        action, shown = ctx.triggered_id["edit"], lab.shown(view)
        argument = ctx.triggered_id["argument"]
        if action == "template":
            select(view, editing.start_template(shown, view))
            return
        with saving(lab, view):
            if action == "pair":
                select(view, editing.merge_units(shown, view, list(map(int, argument.split(",")))))
            elif action == "restore":
                editing.describe_unit(shown, view, int(argument), "grade", "")
            else:
                select(view, editing.edit(shown, view, action, argument))
        painter.show_edit(view, record)

    @on_press(app, "auto-sort", part("auto-sort", ALL))
    def sort_automatically(view: View) -> None:
        losses = auto_sorting.dropped_by_sort(lab.request(view), lab)
        if not dropping.is_agreed(losses, "auto-sort", "afresh"):
            return
        job = lab.start("Sorting", auto_sorting.sort_automatically, lab.request(view), False)
        follow(job, "explore", view.unrefitted())


@follows("revision")
def offer_targets(turn: Turn) -> None:
    if turn.has_units:
        sort = turn.analysis.sort
        targets = [_target(n, unit.name) for n, unit in sort.units.items() if n in sort.neurons]
        turn.show("add-targets", children=targets or dmc.MenuLabel("There are no units yet"))


def _target(unit: int, name: str) -> dmc.MenuItem:
    label = f"Unit {unit} {name}"
    return dmc.MenuItem(label, id=edit_id("add", unit), **widgets.data(key=str(unit)))
