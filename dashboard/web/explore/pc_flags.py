"""Why is this PC here? Each finding comes with the step that follows from it."""

from typing import Any

from dash import ALL, Dash, ctx, html, set_props

from dashboard.analysis.notes import Topic
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.core.flags import Cause, Flag, summarised
from dashboard.core.selection import Rows
from dashboard.server.lab import Lab
from dashboard.web import widgets
from dashboard.web.explore.panels.components import leave_out
from dashboard.web.explore.turn import Turn, follows
from dashboard.web.state import control, on_press, select

_HUMAN_CODES = -1


def section() -> html.Div:
    return html.Div(id="causes", className="causes")


@follows("revision")
def list_causes(turn: Turn) -> None:
    if turn.analysis.dataset.snippets:
        return
    flags = summarised(turn.analysis.flags)
    findings = [_finding(number, flag) for number, flag in enumerate(flags)]
    warnings = [flag for flag in flags if flag.warning]
    title = f"Why is this PC here? ({len(warnings)})" if warnings else "Why is this PC here?"
    fold = [widgets.fold(title, *findings, is_open=bool(warnings))] if findings else []
    turn.show("causes", children=[*_offer(turn.analysis), *fold])


def register(app: Dash, lab: Lab) -> None:
    @on_press(app, {"cause": ALL})
    def follow_up(view: View) -> None:
        analysis, number = lab.shown(view), ctx.triggered_id["cause"]
        if number == _HUMAN_CODES:
            leave_out(analysis, view, _human_codes(analysis))
        elif (flag := summarised(analysis.flags)[number]).cause is Cause.REGION:
            leave_out(analysis, view, flag.subject)
        else:
            if flag.component not in view.axes:
                set_props(control("y"), {"value": str(flag.component)})
            if flag.rows:
                select(view, Rows(flag.rows))
            else:
                set_props(control("colour"), {"value": flag.subject})


def _human_codes(analysis: Analysis) -> str:
    return next((n.subject for n in analysis.outcome.notes if n.topic is Topic.HUMAN_CODES), "")


def _offer(analysis: Analysis) -> list[Any]:
    if not (codes := _human_codes(analysis)):
        return []
    words = f"Chromosomes {codes.replace(',', ', ')} look like PLINK's human X, Y, XY and MT."
    return [_line(words, "Leave them out", _HUMAN_CODES, warning=True)]


def _finding(number: int, flag: Flag) -> html.P:
    action = {Cause.REGION: "Leave it out", Cause.SAMPLES: "Select them"}.get(flag.cause, "Show")
    return _line(flag.text, action, number, flag.warning)


def _line(words: str, action: str, number: int, warning: bool) -> html.P:
    button = html.Button(action, id={"cause": number}, className="as-link")
    return html.P([words, " ", button], className="finding warning" if warning else "finding")
