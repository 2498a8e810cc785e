"""Redraws the quick parts of the workbench in one request.

Each Dash callback costs the browser as much as a small chart does, and a selection concerns many
parts. So one callback compares the view with the one that it last painted, and sends what differs.
Each answer brings on one more turn, which mends whatever a late answer has left.
"""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from dash import ALL, Dash, Input, Output, Patch, State, dcc, html, no_update, set_props

from dashboard.analysis import selecting
from dashboard.analysis.view import View
from dashboard.server.lab import Lab
from dashboard.web import addresses, gestures, main_chart
from dashboard.web.explore.panel import Panel
from dashboard.web.explore.saving import caught_up
from dashboard.web.explore.turn import Follower, Turn
from dashboard.web.sending import fingerprint, plain
from dashboard.web.state import BASE, ZOOM, as_changed, on_press, on_view, part, select

MAIN, PAINTED, BUSY = "scores", "painted", "painting"
EDITING, UNDOING = "editing", "undoing"
NAMED_UNIT, NAMED_GROUP = "typed-on-unit", "typed-on-group"  # the stores of `saved_text`
# assets/outlines.js puts an outline here while it is still being drawn.
SKETCH = part("sketch", MAIN)
# A callback that paints takes this state, and hands it on as `record`.
RECORD = State(PAINTED, "data", allow_optional=True)
Record = dict[str, Any]


def stores() -> list[Any]:
    # Dash marks each while its callback runs. The charts then fade, and buttons ignore clicks.
    return [
        dcc.Store(PAINTED, data={"sum": 0, "last": {}}),
        dcc.Store(SKETCH),
        *map(dcc.Store, (NAMED_UNIT, NAMED_GROUP)),
        *(html.Div(id=name, className="busy", hidden=True) for name in (BUSY, EDITING, UNDOING)),
    ]


@dataclass(frozen=True)
class Painter:
    lab: Lab
    followers: Sequence[Follower]
    panels: Sequence[Panel]
    status: Follower  # which follows an outline while it is drawn, as the `live` panels do

    def register(self, app: Dash, on_arrival: Callable[[View], None]) -> None:
        """`on_arrival` hears of each analysis, once it is painted."""
        outputs = [Output(BUSY, "hidden"), Output(addresses.OF_WORKBENCH, "data")]
        inputs = [Input(PAINTED, "data"), Input(ZOOM, "data"), main_chart.gesture(MAIN)]
        inputs += [Input(part("caption", ALL), "id")]
        states = [State(BASE, "data"), State(addresses.OF_WORKBENCH, "data")]

        @on_view(app, outputs, (*addresses.FIELDS, "listing"), [*inputs, *states])
        def paint(
            view: View, record: Record, zoom: Any, gesture: Any, ids: Any, base: str, noted: Any
        ) -> list[Any]:
            view = caught_up(self.lab, view)
            if _is_new(gesture, record) and not gesture.get("cancelled"):
                view = view.but(selection=gestures.rule_of(gesture, self.lab.shown(view), view))
                select(view, view.selection)
            scene = {"base": fingerprint(base), "zoom": zoom, "gesture": fingerprint(gesture)}
            if self._paint(view, record, scene | {"charts": [name["of"] for name in ids]}):
                return [no_update, no_update]
            address = addresses.note(view, base, noted)
            if address["base"] != (noted or {}).get("base"):
                on_arrival(view)
            return [no_update, address]

        @on_press(app, Input(SKETCH, "data"), states=[State(SKETCH, "data"), RECORD])
        def preview(view: View, sketch: Any, record: Record) -> None:
            analysis = self.lab.shown(view)
            view = view.but(selection=gestures.rule_of(sketch, analysis, view))
            turn = Turn(analysis, view, None, {}, True)
            self.status.paint(turn)
            for panel in self.panels:
                if panel.live and panel.name in record["last"].get("charts", ()):
                    panel.paint(turn)

    def show_edit(self, view: View, record: Record) -> None:
        """Paint what this callback has changed, which would otherwise take another request."""
        if record["last"]:
            self._paint(as_changed(view), record, {})

    def show_other(self, view: View, record: Record) -> None:
        """Paint another analysis on the same page."""
        zoom = record["last"]["zoom"]
        if (unzoomed := main_chart.unzoomed(zoom)) != zoom:
            set_props(ZOOM, {"data": unzoomed})
        set_props(part("gesture", MAIN), {"data": None})
        scene = {"base": fingerprint(view.query()), "zoom": unzoomed, "gesture": fingerprint(None)}
        self._paint(view, record, scene)

    def _paint(self, view: View, record: Record, scene: dict[str, Any]) -> bool:
        """Return whether anything had to be painted. `scene` holds what is no part of the view."""
        last = record["last"]
        now = last | scene | {"view": view.model_dump_json()}
        # Answers that crossed were each made for a page without the other.
        is_whole = record["sum"] != last.get("sum") or now["base"] != last["base"]
        if now == last and not is_whole:
            return False
        before = View.model_validate_json(last["view"]) if last else None
        sent = {} if is_whole else dict(last["sent"])
        turn = Turn(self.lab.shown(view), view, before, sent, is_whole)
        # A preview may have been painted, so what follows an outline is sent in any case.
        is_drawn = now["gesture"] != last.get("gesture")
        if is_drawn or now["zoom"] != last.get("zoom") or turn.concerns(main_chart.FIELDS):
            now["frame"] = _paint_main(turn, now["zoom"], None if is_whole else last["frame"])
        for follower in self.followers:
            if turn.concerns(follower.fields):
                follower.paint(turn)
        if is_drawn or turn.concerns(self.status.fields):
            self.status.paint(turn.forgetting("status") if is_drawn else turn)
        for panel in (panel for panel in self.panels if panel.name in now["charts"]):
            if panel.name not in last.get("charts", ()) or (is_drawn and panel.live):
                panel.paint(turn.forgetting(panel.name))
            elif turn.concerns(panel.fields):
                panel.paint(turn)
        set_props(PAINTED, {"data": _recorded(record, now | {"sent": sent}, is_whole)})
        return True


def _is_new(gesture: Any, record: Record) -> bool:
    return bool(gesture) and fingerprint(gesture) != record["last"].get("gesture")


def _paint_main(turn: Turn, zoom: Any, frame: Any) -> Any:
    mask = selecting.selected(turn.analysis, turn.view.selection)
    figure, words, caption, frame = main_chart.draw(
        MAIN, turn.analysis, turn.view, mask, zoom, frame
    )
    set_props(part("graph", MAIN), {"figure": plain(figure)})
    turn.show(part("message", MAIN), children=words)
    turn.show(part("caption", MAIN), children=caption)
    return frame


def _recorded(record: Record, now: dict[str, Any], is_whole: bool) -> Any:
    """Each turn adds to a sum in the browser, which comes out otherwise if another got between."""
    addend = secrets.randbits(32)
    if is_whole:
        return {"sum": addend, "last": now | {"sum": addend}}
    patch = Patch()
    patch["sum"] += addend
    patch["last"] = now | {"sum": record["sum"] + addend}
    return plain(patch)
