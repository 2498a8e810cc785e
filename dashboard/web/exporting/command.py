"""The dialog with the commands that reproduce what is shown."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, html

from dashboard.server.command import script_of
from dashboard.server.exporting import Screen
from dashboard.server.lab import Lab
from dashboard.web import widgets
from dashboard.web.resending import when_ready

ASK = "show-command"
_WHERE = "Run this in a shell such as bash or zsh, in the folder that holds the files."


def dialog() -> dmc.Modal:
    text = dmc.Textarea(id="command", label="Commands", readOnly=True, autosize=True, maxRows=12)
    notes = html.Div(id="command-notes", className="notes")
    body = text, notes, widgets.copy_button("Copy", "command")
    return widgets.dialog("command-dialog", "Copy as command", *body, class_name="sheet", size="xl")


def register(app: Dash, lab: Lab) -> None:
    @app.callback(
        Output("command-dialog", "opened"),
        Output("command", "value"),
        Output("command-notes", "children"),
        Input(ASK, "data"),
    )
    @when_ready
    def open_dialog(asked: widgets.Asked) -> list[Any]:
        script = script_of(Screen.asked(lab, asked))
        notes: list[Any] = [html.P(note) for note in (_WHERE, *script.notes)]
        links = [html.Li(html.A(n, href=to, download=n)) for n, to in script.downloads.items()]
        if links:
            notes += [html.P("First save these files into that folder:"), html.Ul(links)]
        return [True, script.text, notes]
