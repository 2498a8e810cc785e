"""The frame around every page: header, routing and notices."""

import logging
from typing import Any

import dash_mantine_components as dmc
from dash import ClientsideFunction, Dash, Input, Output, dcc, html

from dashboard.analysis.view import View
from dashboard.errors import EigenlensError
from dashboard.server.jobs import OWN_FAULT, Waiting
from dashboard.server.lab import Lab
from dashboard.web import (
    addresses,
    array,
    chart_tools,
    correcting,
    dataset_controls,
    dropping,
    exporting,
    identity,
    lookout,
    primer,
    waiting,
    widgets,
)
from dashboard.web.compare import page as compare
from dashboard.web.explore import page as explore
from dashboard.web.explore.redraw import RECORD
from dashboard.web.explore.undoing import warn_of_damage
from dashboard.web.library import page as library
from dashboard.web.state import GO, NOTICES, ROUTE, go, notify

PAGES = {
    "library": library,
    "explore": explore,
    "array": array,
    "compare": compare,
    "primer": primer,
}
_NO_DATASET = "Open a dataset to {}. Drop files here, or choose one in the library."
_USES = {
    "explore": "explore it",
    "array": "see its electrodes",
    "compare": "compare it with another",
}
_THEME: Any = {
    "primaryColor": "blue",
    "primaryShade": 8,
    "defaultRadius": "sm",
    "respectReducedMotion": True,
    "fontFamily": "Inter, system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif",
}
_log = logging.getLogger(__name__)


def install(app: Dash, lab: Lab) -> None:
    app.layout = _frame()
    for module in (*PAGES.values(), chart_tools, exporting, waiting, identity):
        module.register(app, lab)
    dataset_controls.register(app, lab, explore.mover(lab), RECORD)
    lookout.register(app, lab, {name: PAGES[name].follow_edits for name in _USES})
    dropping.register(app)
    app.clientside_callback(
        ClientsideFunction("navigation", "go"),
        Output(ROUTE, "data"),
        Input(GO, "data"),
        prevent_initial_call=False,
    )
    addresses.register(app)

    @app.callback(
        Output("page", "children"),
        Output("tabs", "children"),
        Output("switcher", "children"),
        Output("outlets", "children"),
        Output(lookout.SEEN, "data"),
        Input(ROUTE, "data"),
    )
    def show_page(route: dict[str, str]) -> list[Any]:
        name = route["page"] if route["page"] in PAGES else "library"
        view = View.from_query(route["query"])
        # Taken first, so that a change which is made meanwhile shows at the next look.
        seen = lookout.seen(lab, name, view)
        try:
            if name in _USES and not view.dataset:
                raise EigenlensError(_NO_DATASET.format(_USES[name]))
            page = PAGES[name].layout(lab, view)
            warn_of_damage(lab, view)
        except (Waiting, EigenlensError) as reason:
            page = waiting.obstacle(lab, reason, widgets.link("Go to the library", "library"))
        # A new key makes React start afresh, so that no control keeps a value from another page.
        return [
            html.Div(page, key=route["once"], className="page"),
            _tabs(name, view),
            dataset_controls.switcher(lab, view),
            exporting.buttons(lab, name, view),
            seen,
        ]


def report_error(error: Exception) -> Any:
    """Whatever a callback raises becomes a notice, never a blank page."""
    if isinstance(error, Waiting):
        go()
    elif isinstance(error, EigenlensError):
        notify(str(error), problem=True)
    else:
        _log.error("A callback failed", exc_info=error)
        notify(OWN_FAULT, problem=True)


def _frame() -> dmc.MantineProvider:
    brand = widgets.link(
        [html.Img(src="assets/icon.svg", alt=""), html.H1("Eigenlens")], "library", "brand"
    )
    theme = dmc.ColorSchemeToggle(
        lightIcon=html.Span(className="icon moon"),
        darkIcon=html.Span(className="icon sun"),
        variant="subtle",
        color="gray",
        **widgets.named("Switch between light and dark"),
    )
    add = widgets.button("Add files", "add-files", className="pick-files", h=30)
    places = html.Nav(id="tabs"), html.Div(id="switcher"), add, html.Div(id="outlets")
    header = html.Header([brand, *places, identity.name_box(), theme])
    return dmc.MantineProvider(
        [
            header,
            html.Main(id="page"),
            dmc.NotificationContainer(
                id=NOTICES, position="bottom-left", containerWidth=256, notificationMaxHeight=480
            ),
            *exporting.dialogs(),
            *lookout.stores(),
            dcc.Store(ROUTE),
            dcc.Store(GO),
            correcting.sign(),
        ],
        theme=_THEME,
        defaultColorScheme="auto",
    )


def _tabs(current: str, view: View) -> list[Any]:
    query, here = view.but(job=None).query(), {current: {"aria-current": "page"}}
    return [
        widgets.link(name.capitalize(), name + query, "carries-view", **here.get(name, {}))
        for name in PAGES
    ]
