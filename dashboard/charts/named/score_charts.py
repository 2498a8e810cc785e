"""The charts of an analysis under a view, for the page and for files alike."""

from functools import lru_cache

import numpy as np
import pandas as pd

from dashboard.analysis.result import Analysis
from dashboard.analysis.view import NO_COLOUR, View
from dashboard.charts import density, group_marks, pairs, scatter
from dashboard.charts.cloud import Cloud
from dashboard.charts.colouring import Colouring, colour_by, shape_by
from dashboard.charts.scree import scree
from dashboard.charts.style import Figure
from dashboard.core.dataset import Kind
from dashboard.core.density import Range, extent
from dashboard.core.selection import columns, is_grouping
from dashboard.core.wording import percent

Ranges = tuple[Range, ...]


@lru_cache(maxsize=8)
def colourable(analysis: Analysis) -> pd.DataFrame:
    """Return the annotations, with what a fit measured of each sample."""
    annotations, samples = analysis.dataset.annotations, analysis.outcome.samples
    if samples is None:
        return annotations
    measures = {"missingness": 1 - samples.call_rate, "heterozygosity": samples.heterozygosity}
    return annotations.assign(**{k: v for k, v in measures.items() if k not in annotations})


def colour_name(analysis: Analysis, view: View) -> str | None:
    if view.colour in colourable(analysis):
        return view.colour
    return None if view.colour == NO_COLOUR else analysis.dataset.group


@lru_cache(maxsize=8)
def colouring(analysis: Analysis, name: str | None) -> Colouring:
    return colour_by(colourable(analysis), name)


def shaping(analysis: Analysis, name: str | None) -> Colouring | None:
    dataset = analysis.dataset
    return shape_by(dataset.annotations, name) if name and is_grouping(dataset, name) else None


def left_out(analysis: Analysis) -> np.ndarray | None:
    """Return the rows that a fit left out and projected, if there are any."""
    fitted = analysis.outcome.projection.fitted
    return ~fitted if fitted.any() and not fitted.all() else None


@lru_cache(maxsize=32)
def whole_ranges(analysis: Analysis, axes: tuple[int, ...]) -> Ranges:
    return tuple(extent(values) for values in columns(analysis.coordinates, axes))


def default_bins(analysis: Analysis) -> int:
    return int(np.clip(round(0.3 * np.sqrt(len(analysis.dataset)), -1), 20, 150))


def cloud(analysis: Analysis, view: View, ranges: Ranges | None = None) -> Cloud:
    ranges = ranges or whole_ranges(analysis, view.axes)
    looks = colour_name(analysis, view), view.shape
    return _cloud(analysis, view.axes, *looks, ranges, view.scales == "equal")


def main_chart(
    analysis: Analysis, view: View, mask: np.ndarray | None = None, ranges: Ranges | None = None
) -> Figure:
    if view.chart == "pairs":
        return _pairs(analysis, view.but(scales="stretched"), mask)
    points = cloud(analysis, view, ranges)
    if view.chart in ("density", "surface"):
        draw = density.heat_map if view.chart == "density" else density.surface
        bins, noun = view.bins or default_bins(analysis), analysis.dataset.kind.observations
        return draw(points, bins, view.counts == "log", noun, mask)
    if view.chart == "scatter3d":
        return scatter.scatter3d(points, mask)
    figure = scatter.scatter(points, mask)
    if view.marks in ("ellipses", "both"):
        figure["data"] += (rings := group_marks.ellipses(points, mask))
        if ranges is None:
            group_marks.widen(figure["layout"], rings)
    if view.marks in ("names", "both"):
        figure["layout"]["annotations"] = group_marks.names(points, mask)
    return figure


def scree_chart(analysis: Analysis) -> Figure:
    projection, verdict = analysis.outcome.projection, analysis.outcome.verdict
    # Among measurements, a weak component can still be the one that parts two clusters.
    if verdict is None or verdict.structured is None or analysis.dataset.kind is not Kind.GENOTYPES:
        return scree(projection.fractions, ~projection.basis.resolved)
    return scree(projection.fractions, ~verdict.above_noise, verdict.noise_fraction)


def _pairs(analysis: Analysis, view: View, mask: np.ndarray | None) -> Figure:
    def cell(pair: pairs.Pair) -> Cloud:
        return cloud(analysis, view.but(x=pair[0], y=pair[1]))

    return pairs.pairs_grid(cell, len(analysis.names), mask)


@lru_cache(maxsize=12)
def _cloud(
    analysis: Analysis,
    axes: tuple[int, ...],
    colour: str | None,
    shape: str | None,
    ranges: Ranges,
    equal: bool,
) -> Cloud:
    fractions = analysis.outcome.projection.fractions
    titles = [
        f"PC{axis} ({percent(fractions[axis - 1]) if axis <= len(fractions) else 'no variance'})"
        for axis in axes
    ]
    coordinates = columns(analysis.coordinates, axes)
    colours, symbols = colouring(analysis, colour), shaping(analysis, shape)
    ids = analysis.dataset.ids
    return Cloud(coordinates, titles, ranges, colours, ids, equal, symbols, left_out(analysis))
