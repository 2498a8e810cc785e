"""Lays panels out on a canvas of an exact size. All lengths are in inches."""

from collections import ChainMap
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.transforms import Bbox

from dashboard.charts.export.chart import Chart
from dashboard.charts.export.legends import Keys, Legend
from dashboard.charts.export.paper import MM_PER_INCH, PanelFigure, Paper, Row, Subfigure
from dashboard.charts.export.values import printable
from dashboard.errors import EigenlensError

PASSES = 3
# A legend stands beside a lone chart if it takes at most this share of the width.
BESIDE_SHARE = 0.18
# In heights of the text:
EDGE, GAP, HEADING, SMALLEST_PLOT = 0.3, 1.1, 1.7, 2.5
_CRAMPED = "The labels leave no room for the chart. Make the figure larger, or the font smaller."


@dataclass
class _Band:
    """A row of panels, with the legends below or beside it."""

    row: Row
    charts: list[Chart]
    legends: list[Legend | None]  # one for each chart, or one for all
    beside: bool
    cell_width: float

    @property
    def legend_height(self) -> float:
        heights = [legend.height for legend in self.legends if legend and not self.beside]
        return max(heights) + 0.5 * _em() if heights else 0


def arrange(canvas: Any, figure: PanelFigure, paper: Paper) -> None:
    edge, gap = EDGE * _em(), GAP * _em()
    width, lettered = paper.width_mm / MM_PER_INCH, len(figure.lettered) > 1
    bands = [_band(canvas, row, width - 2 * edge, lettered) for row in figure.rows]
    heading = HEADING * _em() * lettered
    fixed = 2 * edge - gap + sum(band.legend_height + heading + gap for band in bands)
    heights = np.array([band.cell_width * band.row.aspect for band in bands])
    height = paper.height_mm / MM_PER_INCH if paper.height_mm else fixed + heights.sum()
    heights *= (height - fixed) / heights.sum()
    canvas.set_size_inches(width, height)
    top, letters = height - edge, iter(figure.lettered)
    for band, tall in zip(bands, heights, strict=True):
        lefts = edge + np.arange(len(band.charts)) * (band.cell_width + gap)
        bottom = top - heading - tall
        cells = [Bbox.from_bounds(left, bottom, band.cell_width, tall) for left in lefts]
        _fit(band.charts, cells)
        _place_legends(band, cells, width)
        for panel, chart, left in zip(band.row.panels, band.charts, lefts, strict=True):
            chart.settle()
            if lettered:
                _head(
                    canvas,
                    panel,
                    next(letters),
                    (left, chart.frame.x0, left + band.cell_width),
                    top,
                )
        top = bottom - band.legend_height - gap


def _em() -> float:
    return rcParams["font.size"] / 72


def _band(canvas: Any, row: Row, width: float, lettered: bool) -> _Band:
    charts = [Chart(canvas, panel.figure) for panel in row.panels]
    cell_width = (width + GAP * _em()) / len(charts) - GAP * _em()
    if not lettered and charts[0].keys:
        column = Legend(canvas, charts[0].keys, 0)
        if column.width < BESIDE_SHARE * width and column.height < 0.65 * row.aspect * width:
            return _Band(row, charts, [column], True, width - column.width - GAP * _em())
        column.remove()
    groups: list[Keys] = [chart.keys for chart in charts]
    if row.one_legend:
        groups = [dict(ChainMap(*groups))]
    room = width if row.one_legend else cell_width
    legends = [Legend(canvas, keys, room) if keys else None for keys in groups]
    return _Band(row, charts, legends, False, cell_width)


def _fit(charts: list[Chart], cells: list[Bbox]) -> None:
    """Widen the margins until all labels are inside. Neighbours share a floor and a ceiling."""
    margins = np.zeros((len(charts), 2, 2))  # left and bottom, right and top
    inward = np.array([[1], [-1]])
    for turn in range(PASSES + 1):
        for chart, cell, margin in zip(charts, cells, margins, strict=True):
            area = Bbox(cell.get_points() + inward * margin)
            if min(area.size) < SMALLEST_PLOT * _em():
                raise EigenlensError(_CRAMPED)
            chart.place(area)
            if turn < PASSES:
                # Measured from the frame, which equal scales may have made smaller than the area.
                labels = inward * (chart.frame.get_points() - chart.extent.get_points())
                margin[:] = np.maximum(labels, margin * (turn > 1))
        margins[:, :, 1] = margins[:, :, 1].max(axis=0)


def _place_legends(band: _Band, cells: list[Bbox], width: float) -> None:
    for legend, chart, cell in zip(band.legends, band.charts, cells, strict=False):
        if legend and band.beside:
            legend.place(chart.extent.x1 + GAP * _em(), chart.frame.y1)
        elif legend:
            if legend.width > width:
                raise EigenlensError(_CRAMPED)
            left, right = cell.x0, cells[-1].x1 if band.row.one_legend else cell.x1
            centre = (chart.frame.x0 + right) / 2
            start = max(left, min(centre - legend.width / 2, right - legend.width))
            legend.place(min(start, width - legend.width), cell.y0 - 0.5 * _em())


def _head(canvas: Any, panel: Subfigure, letter: str, lefts: tuple[float, ...], top: float) -> None:
    """`lefts` are where the letter starts, where the title starts, and where it has to end."""
    size, baseline = rcParams["font.size"], top - 1.05 * _em()
    look = {"transform": canvas.dpi_scale_trans, "va": "baseline"}
    canvas.text(lefts[0], baseline, letter, fontsize=size * 8 / 7, fontweight="bold", **look)
    words = printable(panel.title)
    title = canvas.text(max(lefts[1], lefts[0] + 1.4 * _em()), baseline, words, **look)
    # Names of files differ most often at their ends.
    while words and title.get_window_extent().x1 > lefts[2] * canvas.dpi:
        title.set_text(f"…{(words := words[2:])}")
