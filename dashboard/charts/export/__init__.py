"""Draws Plotly figures with matplotlib: vector files, editable text, and no browser needed."""

from dashboard.charts.export.paper import PanelFigure, Paper


def render(figure: PanelFigure, file_format: str, paper: Paper) -> bytes:
    """Return a figure as the bytes of a PDF, SVG or PNG file."""
    # matplotlib is slow to import, and most commands and visits draw no file.
    from dashboard.charts.export.drawing import render_all

    return render_all(figure, [file_format], paper)[file_format]
