"""Undo and redo of what is saved."""

from contextlib import suppress
from typing import Any

from dash import Dash, Output, ctx, html

from dashboard.analysis.edits import REDO, UNDO
from dashboard.analysis.request import Request
from dashboard.analysis.view import View
from dashboard.errors import EigenlensError
from dashboard.server import auto_sorting, catching_up, editing
from dashboard.server.lab import Lab
from dashboard.server.logs import ElectrodeLog, log_of
from dashboard.server.people import is_mine, me
from dashboard.server.undoing import DONE
from dashboard.web import widgets
from dashboard.web.explore.redraw import RECORD, UNDOING, Painter, Record
from dashboard.web.explore.saving import saving
from dashboard.web.explore.turn import Turn, follows
from dashboard.web.state import notify, on_press, part, select

KEYS = {"Ctrl+z": "Undo", "Ctrl+Shift+z": "Redo"}
_PRESSED_BY = {UNDO: "Ctrl+z", REDO: "Ctrl+Z"}


def button(action: str, button_id: Any, **more: Any) -> Any:
    return widgets.button(action.capitalize(), button_id, key=_PRESSED_BY[action], **more)


def of_sorts(lab: Lab, request: Request, name: str) -> list[Any]:
    """Return the buttons that undo and redo the last sort of a whole recording."""
    offered = []
    for action in DONE:
        hint = f"{action.capitalize()} your last sort of {request.source.name}"
        idle = not auto_sorting.can_undo_redo(request, lab, action)
        offered.append(button(action, part(name, action), hint=hint, disabled=idle))
    return offered


def buttons() -> list[Any]:
    return [
        *(button(action, action, disabled=True) for action in DONE),
        html.Span(id="saved", className="muted"),
    ]


def warn_of_damage(lab: Lab, view: View) -> None:
    """Tell of damage to the edits of any dataset that an address names."""
    days = ",".join(filter(None, (view.dataset, view.other, view.days))).split(",")
    for dataset in dict.fromkeys(day.partition(":")[0] for day in days):
        with suppress(EigenlensError):
            for words in catching_up.unheeded_damage(lab.library.journal(dataset))[-1:]:
                notify(f"{lab.library.entry(dataset).name}: {words}", problem=True)


def register(app: Dash, lab: Lab, painter: Painter) -> None:
    @on_press(app, UNDO, REDO, outputs=Output(UNDOING, "title"), states=[RECORD])
    def undo_redo(view: View, record: Record) -> None:
        with saving(lab, view):
            shown = lab.shown(view)
            words = editing.undo_redo(shown, view, ctx.triggered_id)
            # After a colleague's edit, it is not plain which one this was.
            if not all(map(is_mine, shown.labelling.history.steps[-1:])):
                notify(words)
            select(view, None)
        painter.show_edit(view, record)


@follows("revision")
def offer(turn: Turn) -> None:
    if turn.analysis.is_editable:
        log = log_of(turn.analysis)
        for action in DONE:
            turn.show(action, disabled=not log.history.open_to(action, me().id))
        turn.show("saved", children=_saved(log))


def _saved(log: ElectrodeLog) -> Any:
    """A loss stays in sight until the user's next edit, as they may have missed its notice."""
    if damage := catching_up.unheeded_damage(log.journal):
        return html.Span("Edits were damaged", title=damage[-1], className="concern")
    if loss := catching_up.unheeded_loss(log):
        return html.Span("Your edit was replaced", title=loss, className="concern")
    return "Saved" if log.history.steps else ""
