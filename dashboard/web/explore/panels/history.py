"""The edits of an electrode's sort or of the named groups, the latest first."""

from datetime import datetime
from typing import Any

from dash import Dash, Output, html

from dashboard.analysis.edits import Edit, History
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.server.lab import Lab
from dashboard.web.state import on_view

MAX_LINES = 500


class HistoryPanel:
    name, title = "history", "History"

    def head(self, analysis: Analysis, view: View) -> list[Any]:
        return []

    def body(self, lab: Lab, view: View) -> list[Any]:
        return [html.Ol(id="history", className="history", tabIndex=0)]

    def register(self, app: Dash, lab: Lab) -> None:
        @on_view(app, Output("history", "children"), ("base", "revision"))
        def list_steps(view: View) -> list[Any]:
            shown = lab.shown(view)
            if not shown.is_editable or not (history := shown.labelling.history).steps:
                return [html.Li("Your edits will be listed here.", className="muted")]
            return [_line(step, history) for step in history.steps[::-1][:MAX_LINES]]


def _line(step: Edit, history: History) -> html.Li:
    when = html.Span(
        f"{datetime.fromisoformat(step.at).astimezone():%d %b %H:%M}", className="muted"
    )
    return html.Li([when, html.Span(step.words)], className="" if step in history.done else "muted")


PANEL = HistoryPanel()
