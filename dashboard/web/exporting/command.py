"""The dialog with the commands that reproduce what is shown."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, html

from dashboard.analysis.view import View
from dashboard.server import command
from dashboard.server.lab import Lab
from dashboard.web import widgets
from dashboard.web.exporting.parts import Asked, copy_button, screen_of

ASK = "show-command"
_WHERE = "Run this in a shell such as bash or zsh, in the folder that holds the files."
_SIMULATED = "This dataset is a demo, whose file only the server has."


def dialog() -> dmc.Modal:
    text = dmc.Textarea(id="command", label="Commands", readOnly=True, autosize=True, maxRows=12)
    body = [text, html.Div(id="command-notes", className="notes"), copy_button("Copy", "command")]
    return widgets.dialog(
        "command-dialog", "Copy as command", html.Div(body, className="sheet"), size="xl"
    )


def register(app: Dash, lab: Lab) -> None:
    @app.callback(
        Output("command-dialog", "opened"),
        Output("command", "value"),
        Output("command-notes", "children"),
        Input(ASK, "data"),
        prevent_initial_call=True,
    )
    def open_dialog(asked: Asked) -> list[Any]:
        screen = screen_of(lab, asked)
        script = command.script(screen)
        where = _SIMULATED if screen.requests[0].entry.simulated else _WHERE
        notes = [html.P(note) for note in (where, *script.caveats)]
        for name, request in script.made.items():
            source = {"dataset": request.entry.id, "recording": request.recording}
            query = View.leniently(source).query()
            link = html.A(
                name, href=f"download/{command.made_table(request)}.csv{query}", download=name
            )
            notes.append(
                html.P(["It needs what was made in this page. Save that there too: ", link])
            )
        return [True, script.text, notes]
