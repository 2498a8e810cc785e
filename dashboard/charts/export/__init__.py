"""Draws Plotly figures with matplotlib: vector files, editable text, and no browser needed."""

from typing import Any

from dashboard.charts.export.paper import PanelFigure, Paper


def render(figure: dict[str, Any] | PanelFigure, file_format: str, **sizes: Any) -> bytes:
    """Return one chart, or a figure of several, as the bytes of a PDF, SVG or PNG file.

    `sizes` are the fields of Paper.
    """
    # matplotlib is slow to import, and most commands and visits draw no file.
    from dashboard.charts.export.drawing import render_all

    panels = figure if isinstance(figure, PanelFigure) else PanelFigure.of(figure)
    return render_all(panels, [file_format], Paper(**sizes))[file_format]
