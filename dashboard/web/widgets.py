"""The few kinds of control and card that every page is made of."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import dcc, html

from dashboard.charts.style import Figure, message
from dashboard.web.state import control, part

Options = Mapping[Any, str]
Asked = dict[str, Any]  # by a click; see assets/exporting.js


def named(label: str) -> dict[str, Any]:
    """Give a control without a visible label a name for screen readers."""
    return {"aria-label": label}


def link(label: Any, address: str, class_name: str = "", **more: Any) -> html.A:
    """Return a link that assets/navigation.js follows without reloading."""
    return html.A(label, href=address, className=f"route {class_name}", **more)


def download(label: str, file: str, **more: Any) -> html.A:
    """Return a link to a file made from the current view; assets/navigation.js keeps it current."""
    return html.A(
        label, href=f"download/{file}", download="", className="carries-view download-link", **more
    )


def button(
    label: str, button_id: Any, variant: Any = "default", hint: str = "", key: str = "", **more: Any
) -> dmc.Button:
    """`key` presses the button; see assets/keys.js."""
    extras: dict[str, Any] = {
        "attributes": {"root": {"title": hint}},
        **(data(key=key) if key else {}),
    }
    return dmc.Button(
        label, id=button_id, variant=variant, size="compact-sm", fz=12, fw=500, **extras, **more
    )


def dialog(dialog_id: str, title: str, *children: Any, **more: Any) -> dmc.Modal:
    close: Any = named("Close")
    return dmc.Modal(list(children), id=dialog_id, title=title, closeButtonProps=close, **more)


def select_data(options: Options) -> Any:
    return [{"value": str(key), "label": label} for key, label in options.items()]


def dropdown(control_id: Any, options: Options, value: Any, **more: Any) -> dmc.Select:
    return dmc.Select(
        id=control_id,
        data=select_data(options),
        value=None if value is None else str(value),
        size="xs",
        allowDeselect=False,
        searchable=len(options) > 12,
        comboboxProps={"width": "max-content", "position": "bottom-start", "keepMounted": False},
        **more,
    )


def choice(field: str, options: Options, value: Any, **more: Any) -> dmc.Select:
    return dropdown(control(field), options, value, **more)


def segments(field: str, options: Options, value: str, label: str) -> dmc.SegmentedControl:
    return dmc.SegmentedControl(
        id=control(field), data=select_data(options), value=value, size="xs", **named(label)
    )


def number(control_id: Any, value: float | None, **more: Any) -> dmc.NumberInput:
    settings: dict[str, Any] = {"size": "xs", "debounce": 350, "hideControls": True}
    return dmc.NumberInput(id=control_id, value=value, **settings | more)


def inline(label: str, *controls: Any, **more: Any) -> html.Label:
    return html.Label([label, *controls], className="inline", **more)


def row(*children: Any, class_name: str = "", **more: Any) -> html.Div:
    return html.Div(list(children), className=f"row {class_name}", **more)


def section(title: str, *children: Any) -> html.Section:
    return html.Section([html.H2(title), *children])


def fold(title: str, *children: Any, is_open: bool = False) -> html.Details:
    return html.Details([html.Summary(title), *children], open=is_open, className="fold")


def facts_list(facts: Mapping[str, str]) -> html.Dl:
    pairs = ((html.Dt(label), html.Dd(text)) for label, text in facts.items())
    return html.Dl([html.Div(list(pair)) for pair in pairs], className="facts")


def notes_list(notes: Iterable[str]) -> html.Div:
    return html.Div([html.P(note) for note in notes], className="notes")


def graph(graph_id: Any, figure: Figure | None = None, zoomable: bool = False) -> dcc.Graph:
    """Every graph is made here, so that none offers to send data to Plotly's cloud."""
    config: Any = {
        "showSendToCloud": False,
        "displaylogo": False,
        "displayModeBar": False,
        "showTips": False,
        "scrollZoom": zoomable,
        "doubleClick": False,
    }
    blank = figure or message("")
    return dcc.Graph(
        graph_id,
        figure=blank,
        config=config,
        responsive=True,
        className="graph",
    )


def chart_body(
    name: str, zoomable: bool = False, filled: Sequence[Any] = (None, "", "")
) -> list[Any]:
    """Return a graph with a place for a plain message in its stead, and a caption below."""
    figure, words, caption = filled
    layers = [
        graph(part("graph", name), figure, zoomable),
        html.Div(words, id=part("message", name), className="message"),
    ]
    return [
        html.Div(layers, className="chart", **data(chart=name)),
        html.Div(caption, id=part("caption", name), className="caption"),
        dcc.Store(part("gesture", name)),
        dcc.Store(part("frame", name)),
    ]


def data(**attributes: str) -> dict[str, Any]:
    return {f"data-{name}": value for name, value in attributes.items()}


def card(head: Sequence[Any], body: Sequence[Any], class_name: str = "") -> html.Div:
    return html.Div([row(*head, class_name="head"), *body], className=f"card {class_name}")


EXPORT_FORMATS = {"png": "PNG image", "svg": "SVG drawing", "pdf": "PDF"}
# Stores that assets/exporting.js fills with the address, and the chart, of the moment of a click.
SAVE_FIGURE, SHAPE_FIGURE = "save-figure", "shape-figure"


def export_menu(name: str) -> Any:
    items = [
        dmc.MenuItem(label, **data(ask=SAVE_FIGURE, of=name, format=key))
        for key, label in EXPORT_FORMATS.items()
    ]
    items += [
        dmc.MenuDivider(),
        dmc.MenuItem("Size and preview…", **data(ask=SHAPE_FIGURE, of=name)),
    ]
    icon = html.Span(className="icon download")
    look = {"className": "icon-button", **named(f"Download the {name} chart")}
    return html.Div(menu(icon, items, **look), className="export")


class _Menu(dmc.Menu):
    """Mantine would put an empty stop for the focus among the items, and dmc cannot say no."""

    def to_plotly_json(self) -> Any:
        described = super().to_plotly_json()
        described["props"]["withInitialFocusPlaceholder"] = False
        return described


def menu(label: Any, items: list[Any], mounted: bool = False, **button: Any) -> dmc.Menu:
    """The element that says whether the menu is open has to be the button itself."""
    own: Any = {"component": "button", "type": "button", **button}
    target = dmc.MenuTarget(label, boxWrapperProps=own)
    return _Menu([target, dmc.MenuDropdown(items)], position="bottom-end", keepMounted=mounted)


def copy_button(label: str, source_id: str) -> dmc.Button:
    return button(label, f"copy-{source_id}", "filled", h=30, **data(copy=source_id))


def records(table: pd.DataFrame) -> list[Any]:
    return table.astype(object).where(table.notna(), None).to_dict("records")
