"""The standard figures: of a population, of an electrode, and of one set on another's axes."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.charts.cloud import Cloud
from dashboard.charts.colouring import Swatch, unit_swatch
from dashboard.charts.correlograms import MAX_UNITS, correlogram_grid
from dashboard.charts.days import shares
from dashboard.charts.export.paper import PanelFigure, Row, Subfigure
from dashboard.charts.export.points import sharpened
from dashboard.charts.intervals import isi_histogram
from dashboard.charts.named import day_charts, genome, placements, score_charts
from dashboard.charts.pairs import pair_at
from dashboard.charts.scatter import scatter
from dashboard.charts.style import ACCENT, Figure
from dashboard.charts.timeline import time_cloud
from dashboard.charts.waveforms import mean_waveforms
from dashboard.core.dataset import NO_UNIT, Kind
from dashboard.errors import EigenlensError
from dashboard.reports.studies import Study
from dashboard.server.comparing import Comparison
from dashboard.server.sorts import labels_of
from dashboard.spikes.correlograms import correlograms
from dashboard.spikes.grouping import electrode_numbers
from dashboard.spikes.summaries import intervals_ms

LARGE, SMALL = 0.85, 0.72  # the height of a row, as a share of a panel's width


def standard(study: Study, view: View) -> PanelFigure:
    """The view gives the axes and the colours."""
    view = view.but(chart="scatter", selection=None)
    analysis, first = study.analysis, study.reference
    if first is None and analysis.dataset.snippets:
        return _electrode(study, view)
    if first is None:
        return _population(analysis, view, partial(_scores, analysis))
    names = (first.name or "Reference", study.name or "New data")
    both = Comparison(names, first.analysis, analysis, None)
    if analysis.dataset.kind is Kind.GENOTYPES:
        return _population(first.analysis, view, partial(_placed, both))
    return _side_by_side(first, study, both, view)


def cloud_chart(
    analysis: Analysis,
    view: View,
    mask: np.ndarray | None = None,
    ranges: score_charts.Ranges | None = None,
) -> Figure:
    """Return the main chart with every point in it, where the page would send a picture."""
    figure = score_charts.main_chart(analysis, view, mask, ranges)
    return sharpened(figure, partial(cloud_on, analysis, view, ranges), mask)


def cloud_on(
    analysis: Analysis, view: View, ranges: score_charts.Ranges | None, axis: str
) -> Cloud:
    """Return the points of the main chart, or of the cell of its grid that has this x axis."""
    if view.chart == "pairs" and (pair := pair_at(axis, len(analysis.names))):
        return score_charts.cloud(analysis, view.but(x=pair[0], y=pair[1], scales="stretched"))
    return score_charts.cloud(analysis, view.but(chart="scatter"), ranges)


def _population(analysis: Analysis, view: View, scores: Callable[[View], Subfigure]) -> PanelFigure:
    count = len(analysis.names)
    others = [number for number in range(1, count + 1) if number not in view.axes][:2]
    views = [view, *([view.but(x=[view.x, *others][-2], y=others[-1])] if others else [])]
    weights = [_loadings(analysis, number) for number in view.axes if number <= count]
    top = Row(tuple(map(scores, views)), LARGE if others else 0.5, one_legend=True)
    return PanelFigure((top, Row((_scree(analysis), *weights), SMALL)))


def _electrode(study: Study, view: View) -> PanelFigure:
    analysis = study.analysis
    top = (_scores(analysis, view), _waveforms(study))
    timing = possible(
        lambda: _intervals(study, view),
        lambda: _correlograms(study, view),
        lambda: _drift(analysis),
    )
    below = (*timing, _scree(analysis))
    rows = [Row(below, SMALL if timing else 0.25)]
    if len(below) > 3:
        rows = [Row(below[:2], 0.6), Row(below[2:], 0.5)]
    return PanelFigure((Row(top, 0.75, one_legend=True), *rows))


def _side_by_side(first: Study, second: Study, both: Comparison, view: View) -> PanelFigure:
    (one, other), ranges = both.names, both.ranges(view)
    left, right = (_scores(study.analysis, view, ranges) for study in (first, second))
    caption = f"{right.caption} They are those of {other}, projected onto the axes of {one}."
    caption += " Each has its own unit numbers." * (
        NO_UNIT not in (*first.shapes, *second.shapes) and bool(first.shapes)
    )
    overlay, contours = day_charts.both_densities(both, view, ranges)
    top = (
        replace(left, title=one),
        Subfigure(right.figure, f"{other}, projected", caption),
        Subfigure(overlay, "", f"Both on the same axes. {contours}"),
    )
    fractions = [study.analysis.outcome.projection.fractions for study in (first, second)]
    days = [(s, name) for s, name in zip((first, second), both.names, strict=True) if s.shapes]
    below = (
        *(replace(_waveforms(study), title=name) for study, name in days),
        Subfigure(
            shares(both.names, fractions), "", "The share of each one's variance on each axis."
        ),
    )
    return PanelFigure((Row(top, 0.95), Row(below, SMALL if days else 0.22)))


def _placed(both: Comparison, view: View) -> Subfigure:
    counts = (f"{len(side.dataset):,}" for side in (both.projected, both.reference))
    caption = "{} samples projected onto a panel of {}".format(*counts)
    caption += f", on PC{view.x} and PC{view.y}. Bars reach {placements.SDS_95} standard errors."
    return Subfigure(
        sharpened(placements.chart(both, view)[0], partial(cloud_on, both.reference, view, None)),
        "",
        caption,
    )


def possible(*drawings: Callable[[], Subfigure]) -> list[Subfigure]:
    """Leave out the panels that the data does not allow, as a file without times has no ISIs."""
    panels = []
    for draw in drawings:
        with suppress(EigenlensError):
            panels.append(draw())
    return panels


def _scores(analysis: Analysis, view: View, ranges: score_charts.Ranges | None = None) -> Subfigure:
    dataset, colour = analysis.dataset, score_charts.colour_name(analysis, view)
    caption = f"Scores of {len(dataset):,} {dataset.kind.observations} on PC{view.x} and PC{view.y}"
    caption += f", coloured by {colour}." if colour else "."
    if outside := score_charts.cloud(analysis, view, ranges).outside:
        caption += f" {outside:,} lie outside the frame."
    return Subfigure(cloud_chart(analysis, view, ranges=ranges), "", caption)


def _scree(analysis: Analysis) -> Subfigure:
    figure, caption = (
        score_charts.scree_chart(analysis),
        "Each component's share of the total variance.",
    )
    caption += " Noise reaches the dotted line." * bool(figure["layout"].get("shapes"))
    return Subfigure(_without_legend(figure), "", caption)


def _loadings(analysis: Analysis, number: int) -> Subfigure:
    along = " along the genome" * (analysis.dataset.kind is Kind.GENOTYPES)
    figure = genome.loadings_chart(analysis, number, for_screen=False)
    return Subfigure(figure, "", f"Loadings of PC{number}{along}.")


def _swatch(unit: int) -> Swatch:
    return unit_swatch(unit) if unit != NO_UNIT else Swatch(None, "", ACCENT)


def _waveforms(study: Study) -> Subfigure:
    assert study.analysis.dataset.snippets
    summaries = [(_swatch(unit), shape) for unit, shape in study.shapes.items()]
    counts = "; ".join(f"{shape.count:,}" for shape in study.shapes.values())
    whose = "all spikes" if NO_UNIT in study.shapes else "each unit"
    figure = mean_waveforms(summaries, study.analysis.dataset.snippets)
    for band in (trace for trace in figure["data"] if trace.get("fill")):
        band |= {name: band[name][np.isfinite(band["y"])] for name in "xy"}
    return Subfigure(figure, "", f"Mean waveform ± SD of {whose} (n = {counts}).")


def _intervals(study: Study, view: View) -> Subfigure:
    dataset, labels = study.analysis.dataset, labels_of(study.analysis.dataset)
    gaps = [(_swatch(u), intervals_ms(dataset, np.flatnonzero(labels == u))) for u in study.shapes]
    figure = isi_histogram(gaps, view.refractory_ms, view.longest_ms)
    caption = f"Interspike intervals; the first {view.refractory_ms:g} ms are shaded."
    return Subfigure(_without_legend(figure), "", caption)


def _correlograms(study: Study, view: View) -> Subfigure:
    dataset, units = study.analysis.dataset, [unit for unit in study.shapes if unit != NO_UNIT]
    if not units or len(np.unique(electrode_numbers(dataset))) > 1:
        raise EigenlensError("Correlograms compare the units of one electrode.")
    found = correlograms(dataset, labels_of(dataset), units[:MAX_UNITS])
    caption = "Auto- and cross-correlograms, each to its own scale."
    return Subfigure(correlogram_grid(found, view.refractory_ms), "", caption)


def _drift(analysis: Analysis) -> Subfigure:
    dataset = analysis.dataset
    if dataset.times_s is None:
        raise EigenlensError("This file gives no spike times.")
    cloud = time_cloud(dataset, labels_of(dataset), analysis.coordinates[:, 0], "PC1")
    return Subfigure(
        _without_legend(sharpened(scatter(cloud), lambda _: cloud)), "", "PC1 against time."
    )


def _without_legend(figure: Figure) -> Figure:
    """The first row's legend, or the titles of its axes, say it already."""
    return figure | {"data": [trace | {"showlegend": False} for trace in figure["data"]]}
