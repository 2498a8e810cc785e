"""The link to a view, and views that are kept under a name."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, html, no_update

from dashboard.analysis.view import View
from dashboard.errors import EigenlensError
from dashboard.server.lab import Lab
from dashboard.store.saved_views import MAX_NAME, SavedView, remove_view, save_view, saved_views
from dashboard.web import widgets
from dashboard.web.state import part

ASK = "share-view"


def dialog() -> dmc.Modal:
    link = widgets.text_box("share-link", label="Link to this view", readOnly=True, flex=1)
    hint = "The link holds no token. A colleague who has not signed in is asked for the server's."
    limit = {"maxLength": MAX_NAME}
    name = widgets.text_box("view-name", label="Name of this view", flex=1, inputProps=limit)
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
    return widgets.dialog("share-dialog", "Share", *body, class_name="sheet", size="lg")


def register(app: Dash, lab: Lab) -> None:
    @app.callback(
        Output("share-dialog", "opened"),
        Output("share-link", "value"),
        Output("view-saving", "hidden"),
        Input(ASK, "data"),
    )
    def open_dialog(asked: widgets.Asked) -> list[Any]:
        known = {entry.id for entry in lab.library.entries()}
        unknown = View.from_query(asked["query"]).dataset not in known
        return [True, asked["root"] + _address(asked), unknown]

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
    def keep_views(asked: Any, _clicks: Any, _enters: Any, removals: Any, name: str | None) -> Any:
        if not asked or not (dataset := View.from_query(asked["query"]).dataset):
            return no_update
        try:
            folder = lab.library.folder(lab.library.entry(dataset).id)
            if ctx.triggered_id in ("save-view", "view-name"):
                save_view(folder, name or "", _address(asked))
            elif any(removals) and ctx.triggered_id != ASK:
                remove_view(folder, ctx.triggered_id["of"])
            lines = [_line(view) for view in saved_views(folder)]
        except EigenlensError as error:
            return no_update, no_update, str(error)
        return lines or html.Li("This dataset has no saved views yet.", className="muted"), "", None


def _address(asked: widgets.Asked) -> str:
    """Rebuilt from the view, so that nothing else that the address had is passed on."""
    return asked["page"] + View.from_query(asked["query"]).but(job=None).query()


def _line(view: SavedView) -> html.Li:
    remove = widgets.button(
        "Remove", part("forget", view.key), "subtle", **widgets.named(f"Remove {view.name}")
    )
    when = html.Span(view.saved[:10], className="muted")
    return html.Li([widgets.link(view.name, view.address), when, remove], key=view.key)
