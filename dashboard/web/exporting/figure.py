"""Saves a chart or the standard figure: at once, or from a dialog with sizes and a preview."""

import base64
import io
import secrets
from pathlib import Path
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, html
from PIL import Image

from dashboard.charts.export import paper
from dashboard.charts.export.paper import Paper
from dashboard.charts.raster import PNG_PREFIX
from dashboard.core.numerals import Numeral
from dashboard.errors import EigenlensError
from dashboard.server import export_files, ordering
from dashboard.server.exporting import Screen
from dashboard.server.lab import PATIENCE_S, Lab
from dashboard.store.exports import Label
from dashboard.web import downloads, typed, widgets
from dashboard.web.chart_cards import SAVE_FIGURE, SHAPE_FIGURE
from dashboard.web.resending import when_ready
from dashboard.web.state import on_press, part
from dashboard.web.widgets import Asked

FILE = "figure-file"
_LABELS = {
    "width_mm": "Width (mm)",
    "height_mm": "Height (mm)",
    "font_pt": "Font size (pt)",
    "dpi": "Resolution (dpi)",
}
_COLUMNS = {"One column": paper.ONE_COLUMN_MM, "Two columns": paper.TWO_COLUMNS_MM}
_SIZES = [part("paper", name) for name in _LABELS]


def dialog() -> dmc.Modal:
    presets = [
        widgets.button(f"{label}, {width} mm", part("preset", width), h=30)
        for label, width in _COLUMNS.items()
    ]
    sizes = [
        widgets.number(
            part("paper", name),
            getattr(Paper, name),
            label=label,
            placeholder="Automatic" if name == "height_mm" else str(getattr(Paper, name)),
            attributes={"input": {"title": "From {1} to {2} {3}".format(*paper.LIMITS[name])}},
        )
        for name, label in _LABELS.items()
    ]
    saves = [
        widgets.button(f"Save {name.upper()}", part("save", name), "filled", h=30)
        for name in paper.FORMATS
    ]
    hint = html.P("PDF and SVG keep their text editable.", className="muted")
    controls = html.Div([*presets, *sizes, html.Span(className="spacer"), hint, *saves])
    preview = html.Div([html.Div(id="preview"), html.P(id="preview-words", role="status")])
    look: Any = {"class_name": "figure-dialog", "size": "min(1080px, 94vw)", "centered": True}
    # It also opens from charts in other dialogs, whose level is 200.
    look |= {"zIndex": 250, "className": "in-front"}
    return widgets.dialog("figure-dialog", "Export a figure", controls, preview, **look)


def register(app: Dash, lab: Lab) -> None:
    def ordered(asked: Asked, what: str, write: ordering.Write, *arguments: Any) -> str:
        chart = (asked["of"], asked["figure"]) if "of" in asked else None
        return ordering.order(lab, Screen.asked(lab, asked), what, write, chart, *arguments)

    def saved(asked: Asked, file_format: str, size: Paper) -> dict[str, str]:
        with lab.trying_afresh():
            ticket = ordered(asked, "Figure", export_files.figure, file_format, size)
        return {"address": downloads.address_of(ticket), "once": secrets.token_hex(4)}

    app.clientside_callback("(file) => { saveFile(file.address); }", Input(FILE, "data"))

    @app.callback(Output(FILE, "data"), Input(SAVE_FIGURE, "data"))
    @when_ready
    def save_at_once(asked: Asked) -> Any:
        return saved(asked, asked["format"], Paper())

    @app.callback(
        Output(FILE, "data", allow_duplicate=True),
        [Input(part("save", name), "n_clicks") for name in paper.FORMATS],
        State(SHAPE_FIGURE, "data"),
        [State(size, "value") for size in _SIZES],
    )
    @when_ready
    def save_as_shaped(*values: Any) -> Any:
        asked, *sizes = values[len(paper.FORMATS) :]
        return saved(asked, ctx.triggered_id["of"], _paper(sizes))

    app.clientside_callback(
        "() => [true, null, '']",
        Output("figure-dialog", "opened"),
        *(Output(name, "children", allow_duplicate=True) for name in ("preview", "preview-words")),
        Input(SHAPE_FIGURE, "data"),
    )

    @on_press(app, part("preset", ALL), outputs=Output(_SIZES[0], "value"), with_view=False)
    def take_preset() -> str:
        return widgets.printed(ctx.triggered_id["of"])

    @app.callback(
        Output("preview", "children"),
        Output("preview-words", "children"),
        Input(SHAPE_FIGURE, "data"),
        [Input(size, "value") for size in _SIZES],
    )
    @when_ready
    def preview(asked: Asked, *sizes: Any) -> list[Any]:
        try:
            with lab.trying_afresh():
                ticket = ordered(asked, "Preview", export_files.preview, size := _paper(sizes))
                return _preview(*ordering.collect(lab, ticket, PATIENCE_S), size)
        except EigenlensError as error:
            return [html.P(str(error), role="alert"), ""]


def _paper(sizes: Any) -> Paper:
    """An empty field takes its default."""
    given: Any = {}
    for name, text in zip(_LABELS, sizes, strict=True):
        _, low, high, unit = paper.LIMITS[name]
        numeral = Numeral(whole=name == "dpi", units={unit: 1}, usual=(low, high))
        if not typed.is_empty(text):
            given[name] = numeral.read(text)
    return Paper(**given)


def _preview(path: Path, label: Label, size: Paper) -> list[Any]:
    png = path.read_bytes()
    width, height = Image.open(io.BytesIO(png)).size
    height_mm = size.height_mm or size.width_mm * height / width
    words = f"{size.width_mm:g} × {height_mm:.0f} mm, with text of {size.font_pt:g} pt. "
    source = PNG_PREFIX + base64.b64encode(png).decode()
    return [html.Img(src=source, alt="Preview of the figure"), words + label.note]
