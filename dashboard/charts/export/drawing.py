"""Turns a figure into a file."""

import io
import threading
import warnings
from collections.abc import Sequence

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas

from dashboard.charts.export import fonts
from dashboard.charts.export.arranging import arrange
from dashboard.charts.export.paper import FORMATS, PanelFigure, Paper
from dashboard.errors import EigenlensError

MAX_PIXELS = 120_000_000
# Text is measured at this resolution, whatever that of the file.
_LAYOUT_DPI = 144
_STYLE = {
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "eigenlens",
    "text.parse_math": False,
    "text.hinting": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.facecolor": "none",
    "axes.linewidth": 0.5,
    "axes.labelpad": 2.5,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 7),
    **{f"{name}tick.{kind}.width": 0.5 for name in "xy" for kind in ("major", "minor")},
    **{f"{name}tick.major.{what}": 2 for name in "xy" for what in ("size", "pad")},
    **{f"{name}tick.minor.size": 1 for name in "xy"},
    "legend.frameon": False,
    "legend.loc": "upper left",
    "legend.handletextpad": 0.35,
    "legend.handlelength": 1.1,
    "legend.columnspacing": 0.9,
    "legend.labelspacing": 0.25,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
}
# Without a date, the same figure gives the same bytes.
_METADATA = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
# matplotlib's settings are shared by all threads.
_drawing = threading.Lock()


def render_all(figure: PanelFigure, formats: Sequence[str], paper: Paper) -> dict[str, bytes]:
    """Lay a figure out once, and return it in each format."""
    _require_drawable(figure, formats)
    style = {**_STYLE, "font.size": paper.font_pt, **fonts.settings(figure)}
    with _drawing, matplotlib.style.context(["default", style]), warnings.catch_warnings():
        # `fonts.shortfall` says this once, and in words for users.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        canvas = Canvas(dpi=_LAYOUT_DPI)
        FigureCanvasAgg(canvas)
        arrange(canvas, figure, paper)
        if canvas.get_size_inches().prod() * paper.dpi**2 > MAX_PIXELS:
            raise EigenlensError(
                "This would take too many pixels. Lower the resolution or the size."
            )
        return {name: _saved(canvas, name, paper.dpi) for name in formats}


def _saved(canvas: Canvas, file_format: str, dpi: int) -> bytes:
    buffer = io.BytesIO()
    canvas.savefig(buffer, format=file_format, dpi=dpi, metadata=_METADATA.get(file_format))
    return buffer.getvalue()


def _require_drawable(figure: PanelFigure, formats: Sequence[str]) -> None:
    for name in set(formats) - set(FORMATS):
        raise EigenlensError(f"A figure is saved as .pdf, .svg or .png, not as .{name}.")
    for panel in figure.lettered.values():
        if not panel.figure["data"]:
            reason = panel.figure["layout"].get("meta", {}).get("message", "")
            raise EigenlensError(f"There is nothing to draw. {reason}".strip())
