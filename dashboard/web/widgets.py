"""The few kinds of control and card that every page is made of."""

from collections.abc import Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html

from dashboard.web.state import control

MOST_UNSEARCHED = 12  # options of a menu
Options = Mapping[Any, str]
Asked = dict[str, Any]  # by a click; see assets/exporting.js


def named(name: str) -> dict[str, Any]:
    """Give a control without a visible label a name for screen readers."""
    return {"aria-label": name} if name else {}


def data(**attributes: str) -> dict[str, Any]:
    return {f"data-{name}": value for name, value in attributes.items() if value}


def link(label: Any, address: str, class_name: str = "", **more: Any) -> html.A:
    """Return a link that assets/navigation.js follows without reloading."""
    return html.A(label, href=address, className=f"route {class_name}", **more)


def link_button(label: str, address: str, key: str, **more: Any) -> html.A:
    return link(label, address, "download-link", **data(key=key), **more)


def download(label: str, file: str) -> html.A:
    """Return a link to a file made from the current view; assets/navigation.js keeps it current."""
    address = f"download/{file}"
    return html.A(label, href=address, download="", className="carries-view download-link")


def button(
    label: str, button_id: Any, variant: Any = "default", hint: str = "", key: str = "", **more: Any
) -> dmc.Button:
    """`key` presses the button; see assets/keys.js."""
    more |= {"attributes": {"root": {"title": hint}}, **data(key=key)}
    return dmc.Button(
        label, id=button_id, variant=variant, size="compact-sm", fz=12, fw=500, **more
    )


def copy_button(label: str, source_id: str) -> dmc.Button:
    return button(label, f"copy-{source_id}", "filled", h=30, **data(copy=source_id))


def dialog(dialog_id: str, title: str, *body: Any, class_name: str = "", **more: Any) -> dmc.Modal:
    more["closeButtonProps"] = named("Close")
    return dmc.Modal(html.Div(list(body), className=class_name), id=dialog_id, title=title, **more)


def select_data(options: Options) -> Any:
    return [{"value": str(key), "label": label} for key, label in options.items()]


def dropdown(box_id: Any, options: Options, value: Any, name: str = "", **more: Any) -> dmc.Select:
    return dmc.Select(
        id=box_id,
        data=select_data(options),
        value=None if value is None else str(value),
        size="xs",
        allowDeselect=False,
        selectFirstOptionOnChange=len(options) > MOST_UNSEARCHED,
        searchable=len(options) > MOST_UNSEARCHED,
        comboboxProps={"width": "max-content", "position": "bottom-start", "keepMounted": False},
        **named(name) | more,
    )


def choice(field: str, options: Options, value: Any, name: str = "", **more: Any) -> dmc.Select:
    return dropdown(control(field), options, value, name, **more)


def segments(field: str, options: Options, value: str, name: str) -> dmc.SegmentedControl:
    return dmc.SegmentedControl(
        id=control(field), data=select_data(options), value=value, size="xs", **named(name)
    )


def unseen(field: str, value: str | None) -> dcc.Input:
    """Return the control of a field that only callbacks set."""
    return dcc.Input(id=control(field), value=value, type="hidden", style={"display": "none"})


def number(
    box_id: Any, value: float | str | None, name: str = "", step: float = 0, **more: Any
) -> dmc.TextInput:
    """Return a field for a number, which `typed.py` reads.

    It holds text, because a number input drops the keys that it does not expect, and clamps.
    With a `step` it has arrows, which assets/keys.js works.
    """
    settings: dict[str, Any] = {"debounce": 350, "className": "number-field", "autoComplete": "off"}
    if step:
        settings |= {"rightSection": _arrows(step), "rightSectionWidth": 18}
    return text_box(box_id, name, value=printed(value), **settings | more)


def printed(value: float | str | None) -> str:
    return f"{value:.15g}" if isinstance(value, int | float) else value or ""


def _arrows(step: float) -> html.Div:
    buttons = [
        html.Button(tabIndex=-1, **named(label), **data(step=str(by)))
        for label, by in (("More", step), ("Less", -step))
    ]
    return html.Div(buttons, className="arrows")


def text_box(box_id: Any, name: str = "", **more: Any) -> dmc.TextInput:
    return dmc.TextInput(id=box_id, size="xs", **named(name), **more)


def saved_text(box_id: Any, name: str, store: str, longest: int, **more: Any) -> dmc.TextInput:
    """assets/typing.js puts the text in the store when the field is left; Escape takes it back."""
    return text_box(box_id, name, inputProps={"maxLength": longest, **data(saves=store)}, **more)


def search_box(box_id: str, name: str, **more: Any) -> dmc.TextInput:
    return text_box(box_id, name, placeholder=name, **more)


def badge(words: str, colour: str = "blue") -> dmc.Badge:
    return dmc.Badge(words, variant="light", size="sm", color=colour)


def inline(label: str, *controls: Any, **more: Any) -> html.Label:
    return html.Label([label, *controls], className="inline", **more)


def row(*children: Any, class_name: str = "", **more: Any) -> html.Div:
    return html.Div(list(children), className=f"row {class_name}", **more)


def place(place_id: str, *children: Any) -> html.Div:
    """Return a holder that takes no room, whose children can be replaced without their siblings."""
    return html.Div(list(children), place_id, className="place")


def section(title: str, *children: Any) -> html.Section:
    return html.Section([html.H2(title), *children])


def fold(title: str, *children: Any, is_open: bool = False) -> html.Details:
    return html.Details([html.Summary(title), *children], open=is_open, className="fold")


def facts_list(facts: Mapping[str, str]) -> html.Dl:
    pairs = [html.Div([html.Dt(label), html.Dd(text)]) for label, text in facts.items()]
    return html.Dl(pairs, className="facts")


def card(head: Sequence[Any], body: Sequence[Any], class_name: str = "") -> html.Div:
    return html.Div([row(*head, class_name="head"), *body], className=f"card {class_name}")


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


def fetch_item(label: str, file: str) -> dmc.MenuItem:
    """Return a menu's item that saves a file made from the current view."""
    return dmc.MenuItem(label, **data(fetch=f"download/{file}"))
