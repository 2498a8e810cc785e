"""A chart on the page: its graph, its caption, and the menu that saves it."""

from collections.abc import Callable, Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import Output, dcc, html

from dashboard.charts.style import Figure, message
from dashboard.errors import EigenlensError
from dashboard.web import panes, widgets
from dashboard.web.state import part

Drawn = tuple[Figure, Any]  # a chart and its caption
_FORMATS = {"png": "PNG image", "svg": "SVG drawing", "pdf": "PDF"}
# Stores that assets/exporting.js fills with the address, and the chart, of the moment of a click.
SAVE_FIGURE, SHAPE_FIGURE = "save-figure", "shape-figure"
# Every graph is made here, so that none offers to send data to Plotly's cloud.
_CONFIG: Any = {
    "showSendToCloud": False,
    "displaylogo": False,
    "displayModeBar": False,
    "showTips": False,
    "doubleClick": False,
}


def graph(
    name: str, *layers: Any, figure: Figure | None = None, zoomable: bool = False, **more: Any
) -> html.Div:
    look = {"config": _CONFIG | {"scrollZoom": zoomable}, "responsive": True, "className": "graph"}
    plot = dcc.Graph(part("graph", name), figure=figure or message(""), **look)
    return html.Div([plot, *layers], className="chart", **widgets.data(chart=name), **more)


def body(name: str, zoomable: bool = False, filled: Sequence[Any] = (None, "", "")) -> list[Any]:
    """Return a graph with a place for a plain message in its stead, and a caption below."""
    figure, words, caption = filled
    instead = html.Div(words, id=part("message", name), className="message")
    return [
        graph(name, instead, figure=figure, zoomable=zoomable),
        html.Div(caption, id=part("caption", name), className="caption"),
        dcc.Store(part("gesture", name)),
        dcc.Store(part("frame", name)),
    ]


def card(name: str, title: str, *controls: Any, zoomable: bool = False) -> html.Div:
    head = [html.H2(title, title=title), *controls, export_menu(name), panes.enlarger(name, title)]
    return widgets.card(head, body(name, zoomable), "cloud" if zoomable else "")


def part_of_card(name: str, zoomable: bool = False) -> html.Div:
    """Return one of several charts in a card, with its menu in its corner."""
    return html.Div([*body(name, zoomable), export_menu(name)], className="slot")


def export_menu(name: str) -> html.Div:
    items = [
        dmc.MenuItem(label, **widgets.data(ask=SAVE_FIGURE, of=name, format=key))
        for key, label in _FORMATS.items()
    ]
    shape = dmc.MenuItem("Size and preview…", **widgets.data(ask=SHAPE_FIGURE, of=name))
    icon = html.Span(className="icon download")
    look = {"className": "icon-button", **widgets.named(f"Download the {name} chart")}
    menu = widgets.menu(icon, [*items, dmc.MenuDivider(), shape], **look)
    return html.Div(menu, className="export")


def give_tool(figure: Figure, frame: str, drag: str) -> None:
    """Say what dragging does. Plotly pans, and assets/outlines.js draws the outlines."""
    figure["layout"]["dragmode"] = drag if drag == "pan" else False
    tell_scripts(figure, frame=frame, draws=None if drag == "pan" else drag)


def tell_scripts(figure: Figure, **facts: Any) -> None:
    """Plotly ignores this key. An object in its own `meta` would make it redraw all, every time."""
    figure["layout"].setdefault("handling", {}).update(facts)


def outputs(*names: str) -> list[Output]:
    """Return the figure, the message and the caption of each chart."""
    places = {"graph": "figure", "message": "children", "caption": "children"}
    return [Output(part(place, name), prop) for name in names for place, prop in places.items()]


def shown(draw: Callable[..., Drawn], *arguments: Any) -> list[Any]:
    """Return values for `outputs`. Where a chart cannot be drawn, its place says why."""
    try:
        figure, caption = draw(*arguments)
    except EigenlensError as error:
        return absent(str(error))
    meta = figure["layout"].get("meta", {})
    return [figure, meta.get("message") or _strut(meta.get("least_height")), caption]


def _strut(height: int | None) -> Any:
    """It holds a chart open to this height, and lets the keyboard scroll it."""
    if height is None:
        return ""
    name: Any = widgets.named("Rows of the chart")
    return html.Div(
        className="strut", style={"minHeight": height}, role="group", tabIndex=0, **name
    )


def absent(reason: str) -> list[Any]:
    return [message(reason), reason, ""]
