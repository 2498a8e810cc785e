"""Redraws the quick parts of the workbench in one request.

Each Dash callback costs the browser as much as a small chart does, and a selection concerns many
parts. So one callback compares the view with the one that it last painted, and updates what
differs. An answer that arrives late is itself a difference, which the next turn mends.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from dash import ALL, Dash, Input, Output, State, dcc, html, no_update, set_props

from dashboard.analysis import selecting
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.server.lab import Lab
from dashboard.web import gestures, main_chart
from dashboard.web.state import BASE, ZOOM, on_view, part, select

MAIN, PAINTED, BUSY = "scores", "painted", "painting"
EDITING, UNDOING = "editing", "undoing"


@dataclass(frozen=True)
class Follower:
    """`update` gets the analysis, the view and the view before, and calls `set_props`."""

    fields: tuple[str, ...]
    update: Callable[[Analysis, View, View | None], None]
    chart: str | None = None  # it follows only while this chart is on the page


def stores() -> list[Any]:
    # Dash marks each while its callback runs. The charts then fade, and keys wait their turn.
    return [
        dcc.Store(PAINTED),
        *(html.Div(id=name, className="busy", hidden=True) for name in (BUSY, EDITING, UNDOING)),
    ]


def send(outputs: Sequence[Output], values: Sequence[Any]) -> None:
    for output, value in zip(outputs, values, strict=True):
        target: Any = output.component_id
        set_props(target, {output.component_property: value})


def register(app: Dash, lab: Lab, followers: Sequence[Follower]) -> None:
    fields = sorted({*main_chart.FIELDS, *(field for one in followers for field in one.fields)})
    inputs = [Input(PAINTED, "data"), Input(ZOOM, "data"), main_chart.gesture(MAIN)]
    inputs += [Input(part("caption", ALL), "id")]
    states = [State(BASE, "data"), main_chart.last_frame(MAIN)]

    @on_view(app, Output(BUSY, "hidden"), fields, [*inputs, *states])
    def paint(
        view: View, last: Any, zoom: Any, gesture: Any, ids: Any, base: str, frame: Any
    ) -> Any:
        last = last if last and last["base"] == base else {}
        analysis, charts = lab.shown(view), [name["of"] for name in ids]
        if gesture and gesture != last.get("gesture"):
            view = view.but(selection=gestures.rule_of(gesture, analysis, view))
            select(view, view.selection)
        now = {"base": base, "zoom": zoom, "gesture": gesture, "charts": charts}
        now["view"] = view.query(), view.revision
        before = (
            View.from_query(last["view"][0]).but(revision=last["view"][1], reading=view.reading)
            if last
            else None
        )
        if before == view and all(
            last[name] == now[name] for name in ("zoom", "gesture", "charts")
        ):
            return no_update
        set_props(PAINTED, {"data": now})
        drawn = gesture != last.get("gesture") or zoom != last.get("zoom")
        if drawn or _differs(view, before, main_chart.FIELDS):
            drawing = main_chart.Drawing(MAIN, view, frame if last else None, zoom)
            mask = selecting.selected(analysis, view.selection)
            send(main_chart.outputs(MAIN), drawing.values(analysis, mask))
        for one in (one for one in followers if one.chart in (None, *charts)):
            appeared = one.chart not in (None, *last.get("charts", ()))
            if appeared or _differs(view, before, one.fields):
                one.update(analysis, view, before)
        return no_update


def _differs(view: View, before: View | None, fields: Sequence[str]) -> bool:
    """What is selected can change with any edit, so `selection` stands for the revision too."""
    names = ({*fields, "revision"} if "selection" in fields else {*fields}) - {"base"}
    return before is None or any(getattr(view, name) != getattr(before, name) for name in names)
