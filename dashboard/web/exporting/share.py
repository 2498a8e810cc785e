"""The link to a view, and views that are kept under a name."""

from pathlib import Path
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, html, no_update

from dashboard.errors import EigenlensError
from dashboard.server.exporting import Screen
from dashboard.server.lab import Lab
from dashboard.store.saved_views import MAX_NAME, SavedView, remove_view, save_view, saved_views
from dashboard.web import widgets
from dashboard.web.state import part
from dashboard.web.widgets import Asked

ASK = "share-view"


def dialog() -> dmc.Modal:
    link = dmc.TextInput(
        id="share-link", label="Link to this view", readOnly=True, size="xs", flex=1
    )
    hint = "The link holds no token. A colleague who has not signed in is asked for the server's."
    name = dmc.TextInput(
        id="view-name",
        label="Name of this view",
        size="xs",
        flex=1,
        inputProps={"maxLength": MAX_NAME},
    )
    saving = widgets.section(
        "Saved views",
        widgets.row(name, widgets.button("Save view", "save-view", h=30), class_name="field"),
        html.Ul(id="saved-views"),
    )
    body = [
        widgets.row(link, widgets.copy_button("Copy link", "share-link"), class_name="field"),
        html.P(hint, className="muted"),
        html.Div(saving, id="view-saving"),
    ]
    return widgets.dialog("share-dialog", "Share", html.Div(body, className="sheet"), size="lg")


def register(app: Dash, lab: Lab) -> None:
    def folder(asked: Asked) -> Path:
        return lab.library.folder(lab.library.entry(Screen.asked(lab, asked).view.dataset).id)

    def address(asked: Asked) -> str:
        """Rebuilt from the view, so that nothing else that the address had is passed on."""
        return asked["page"] + Screen.asked(lab, asked).view.but(job=None).query()

    @app.callback(
        Output("share-dialog", "opened"),
        Output("share-link", "value"),
        Output("view-saving", "hidden"),
        Input(ASK, "data"),
    )
    def open_dialog(asked: Asked) -> list[Any]:
        known = Screen.asked(lab, asked).view.dataset in {
            entry.id for entry in lab.library.entries()
        }
        return [True, asked["root"] + address(asked), not known]

    @app.callback(
        Output("saved-views", "children"),
        Output("view-name", "value"),
        Output("view-name", "error"),
        Input(ASK, "data"),
        Input("save-view", "n_clicks"),
        Input("view-name", "n_submit"),
        Input(part("forget", ALL), "n_clicks"),
        State("view-name", "value"),
    )
    def keep_views(
        asked: Asked, _clicks: Any, _enters: Any, removals: list[Any], name: str | None
    ) -> list[Any]:
        if not asked or not Screen.asked(lab, asked).view.dataset:
            return [no_update] * 3
        try:
            if ctx.triggered_id in ("save-view", "view-name"):
                save_view(folder(asked), name or "", address(asked))
            elif any(removals) and ctx.triggered_id != ASK:
                remove_view(folder(asked), ctx.triggered_id["of"])
            lines = [_line(view) for view in saved_views(folder(asked))]
        except EigenlensError as error:
            return [no_update, no_update, str(error)]
        return [
            lines or html.Li("This dataset has no saved views yet.", className="muted"),
            "",
            None,
        ]


def _line(view: SavedView) -> html.Li:
    remove = widgets.button(
        "Remove", part("forget", view.key), "subtle", **widgets.named(f"Remove {view.name}")
    )
    when = html.Span(view.saved[:10], className="muted")
    return html.Li([widgets.link(view.name, view.address), when, remove], key=view.key)
