"""Lays panels and their legends out on a canvas of an exact size. All lengths are in inches."""

from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from dashboard.charts.export.chart import Chart, Keys
from dashboard.charts.export.paper import MM_PER_INCH, PanelFigure, Paper, Row
from dashboard.charts.export.values import em, printable
from dashboard.errors import EigenlensError

# Margins may shrink in the first passes. After those they only grow, so that they come to rest.
FREE_PASSES, MAX_PASSES = 2, 8
# A legend stands beside a lone chart if it takes at most this share of the width.
BESIDE_SHARE = 0.18
SMALLER_FROM_KEYS, MAX_KEYS, SMALLEST_PT = 24, 300, 5
# In heights of the text:
EDGE, GAP, HEADING, SMALLEST_PLOT = 0.3, 1.1, 1.7, 2.5
_CRAMPED = "The labels leave no room for the chart. Make the figure larger, or the font smaller."


class _Legend:
    """A legend in the fewest lines that fit a width, readable however many groups there are."""

    def __init__(self, canvas: Any, keys: Keys, width: float) -> None:
        if (more := len(keys) - MAX_KEYS) > 0:
            keys = dict(islice(keys.items(), MAX_KEYS))
            keys[f"and {more:,} more", None] = Line2D([], [], linestyle="")
        size = rcParams["font.size"]
        if len(keys) >= SMALLER_FROM_KEYS:
            size = max(0.85 * size, min(SMALLEST_PT, size))

        def make(columns: int) -> None:
            names = [name for name, _ in keys]
            self.artist = canvas.legend(list(keys.values()), names, ncols=columns, fontsize=size)
            self.width, self.height = self.artist.get_window_extent().size / canvas.dpi

        make(1)
        widest = self.width + rcParams["legend.columnspacing"] * size / 72
        for columns in range(min(len(keys), int(width // widest) + 2), 0, -1):
            self.artist.remove()
            make(columns)
            if self.width <= width:
                break

    def place(self, left: float, top: float) -> None:
        self.artist.set_bbox_to_anchor((left, top), self.artist.figure.dpi_scale_trans)


@dataclass
class _Band:
    """Panels that stand side by side, with the legends below or beside them."""

    charts: list[Chart]
    legends: list[_Legend | None]  # one for each chart, or one for all
    cell_width: float
    height: float
    beside: bool = False

    @property
    def legend_height(self) -> float:
        heights = [legend.height for legend in self.legends if legend and not self.beside]
        return max(heights) + em(0.5) if heights else 0


def arrange(canvas: Any, figure: PanelFigure, paper: Paper) -> None:
    width, edge, gap = paper.width_mm / MM_PER_INCH, em(EDGE), em(GAP)
    if len(figure.lettered) > 1:
        bands = [band for row in figure.rows for band in _wrapped(canvas, row, width - 2 * edge)]
        heading = em(HEADING)
    else:
        bands, heading = [_alone(canvas, figure.rows[0], width - 2 * edge)], 0
    fixed = 2 * edge - gap + sum(band.legend_height + heading + gap for band in bands)
    heights = np.array([band.height for band in bands])
    height = paper.height_mm / MM_PER_INCH if paper.height_mm else fixed + heights.sum()
    heights *= (height - fixed) / heights.sum()
    canvas.set_size_inches(width, height)
    top, panels = height - edge, iter(figure.lettered.items())
    for band, tall in zip(bands, heights, strict=True):
        lefts = edge + np.arange(len(band.charts)) * (band.cell_width + gap)
        bottom = top - heading - tall
        cells = [Bbox.from_bounds(left, bottom, band.cell_width, tall) for left in lefts]
        _fit(band.charts, cells)
        _place_legends(band, cells, width)
        for chart, cell, (letter, panel) in zip(band.charts, cells, panels, strict=False):
            chart.settle(cell)
            if heading:
                _head(canvas, letter, panel.title, cell, chart.frame.x0)
        top = bottom - band.legend_height - gap


def _alone(canvas: Any, row: Row, width: float) -> _Band:
    chart = Chart(canvas, row.panels[0].figure)
    if column := _legend(canvas, chart.keys, 0):
        if column.width < BESIDE_SHARE * width and column.height < 0.65 * row.aspect * width:
            rest = width - column.width - em(GAP)
            return _Band([chart], [column], rest, rest * row.aspect, beside=True)
        column.artist.remove()
    return _Band([chart], [_legend(canvas, chart.keys, width)], width, width * row.aspect)


def _wrapped(canvas: Any, row: Row, width: float) -> Iterator[_Band]:
    """Break a row where its panels would be too narrow to read."""

    def share(count: int) -> float:
        return (width + em(GAP)) / count - em(GAP)

    charts = [Chart(canvas, panel.figure) for panel in row.panels]
    shared = dict(ChainMap(*(chart.keys for chart in charts)))
    least = np.array([chart.least_size() for chart in charts])
    for size, chart in zip(least, charts, strict=True):
        if not row.one_legend and (column := _legend(canvas, chart.keys, 0)):
            size[0] = max(size[0], column.width)
            column.artist.remove()
    while charts:
        fitting = (n for n in range(1, len(charts) + 1) if least[:n, 0].max() <= share(n))
        count = max(fitting, default=1)
        line, charts = charts[:count], charts[count:]
        if row.one_legend:
            legends = [None if charts else _legend(canvas, shared, width)]
        else:
            legends = [_legend(canvas, chart.keys, share(count)) for chart in line]
        # A panel that is left alone takes the whole width, but is no taller than one of a pair.
        shaped = row.aspect * share(max(count, min(len(row.panels), 2)))
        yield _Band(line, legends, share(count), max(shaped, least[:count, 1].max()))
        least = least[count:]


def _legend(canvas: Any, keys: Keys, width: float) -> _Legend | None:
    return _Legend(canvas, keys, width) if keys else None


def _fit(charts: list[Chart], cells: list[Bbox]) -> None:
    """Widen the margins until all labels are inside. Neighbours share a floor and a ceiling."""
    margins = np.zeros((len(charts), 2, 2))  # left and bottom, right and top
    inward = np.array([[1], [-1]])
    for turn in range(MAX_PASSES):
        for chart, cell, margin in zip(charts, cells, margins, strict=True):
            area = Bbox(cell.get_points() + inward * margin)
            if min(area.size) < em(SMALLEST_PLOT):
                raise EigenlensError(_CRAMPED)
            chart.place(area)
        # Measured from the frame, which equal scales may have made smaller than the area.
        needed = inward * [chart.frame.get_points() - chart.extent.get_points() for chart in charts]
        needed[:, :, 1] = needed[:, :, 1].max(axis=0)
        if turn >= FREE_PASSES and (needed < margins + em(0.05)).all():
            return
        margins = needed if turn < FREE_PASSES else np.maximum(needed, margins)


def _place_legends(band: _Band, cells: list[Bbox], width: float) -> None:
    for legend, chart, cell in zip(band.legends, band.charts, cells, strict=False):
        if legend and band.beside:
            legend.place(chart.extent.x1 + em(GAP), chart.frame.y1)
        elif legend:
            if legend.width > width:
                raise EigenlensError(_CRAMPED)
            left, right = cell.x0, cells[-1].x1 if len(band.legends) == 1 else cell.x1
            centre = (chart.frame.x0 + right) / 2
            start = max(left, min(centre - legend.width / 2, right - legend.width))
            legend.place(min(start, width - legend.width), cell.y0 - em(0.5))


def _head(canvas: Any, letter: str, title: str, cell: Bbox, indent: float) -> None:
    size, baseline = rcParams["font.size"], cell.y1 + em(HEADING - 1.05)
    look = {"transform": canvas.dpi_scale_trans, "va": "baseline"}
    canvas.text(cell.x0, baseline, letter, fontsize=size * 8 / 7, fontweight="bold", **look)
    words = printable(title)
    text = canvas.text(max(indent, cell.x0 + em(1.4)), baseline, words, **look)
    # Names of files differ most often at their ends.
    while words and text.get_window_extent().x1 > cell.x1 * canvas.dpi:
        text.set_text(f"…{(words := words[2:])}")
