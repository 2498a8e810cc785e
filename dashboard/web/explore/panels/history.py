"""The edits of an electrode's sort or of the named groups, the latest first."""

from datetime import datetime

from dash import Dash, Output, html

from dashboard.analysis.edits import Edit, History
from dashboard.analysis.view import View
from dashboard.server.lab import Lab
from dashboard.web.explore.panel import Panel
from dashboard.web.state import on_view

MAX_LINES = 500
_LIST = html.Ol(id="history", className="history", tabIndex=0)
PANEL = Panel("history", "History", body=lambda lab, view: [_LIST])


def register(app: Dash, lab: Lab) -> None:
    @on_view(app, Output("history", "children"), ("base", "revision"))
    def list_steps(view: View) -> list[html.Li]:
        shown = lab.shown(view)
        if not shown.is_editable or not (history := shown.labelling.history).steps:
            return [html.Li("Your edits will be listed here.", className="muted")]
        return [_line(step, history) for step in history.steps[::-1][:MAX_LINES]]


def _line(step: Edit, history: History) -> html.Li:
    when = f"{datetime.fromisoformat(step.at).astimezone():%d %b %H:%M}"
    content = [html.Span(when, className="muted"), html.Span(step.words)]
    return html.Li(content, className="" if step in history.done else "muted")
