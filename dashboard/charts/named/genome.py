"""Loadings along the genome, and the regions that are picked from them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.charts import style
from dashboard.charts.components import by_column
from dashboard.charts.style import Figure, Trace, axis
from dashboard.core.caching import while_alive
from dashboard.core.flags import Cause
from dashboard.core.matrix import ALL
from dashboard.core.parallel import spans
from dashboard.errors import EigenlensError
from dashboard.genetics.contigs import genome_order, in_regions, numbered_contigs

# A screen shows the lowest and the highest loading of each of this many stretches.
STRETCHES, MAX_CONTIG_TICKS, MAX_NAMED_CONTIGS = 700, 11, 60
# A cell of this grid is under half as wide as a dot in a panel of the standard figure.
PAPER_COLUMNS, PAPER_ROWS = 800, 500
_VARIANT_HEADINGS = {"Chromosome": "chromosome", "Position": "position", "Variant": "id"}


@dataclass(frozen=True, eq=False)
class GenomeLayout:
    """Variants evenly spaced, contig after contig and by position."""

    variants: pd.DataFrame  # in that order, and indexed by their rows in the basis
    contigs: np.ndarray  # numbered as they first appear
    names: list[str]


def loadings_chart(analysis: Analysis, component: int, for_screen: bool = True) -> Figure:
    model, number = analysis.outcome.model, min(component, len(analysis.names))
    assert model.listed is not None
    loadings, title = model.basis.components[:, number - 1], f"Loading on PC{number}"
    if "chromosome" not in model.listed:
        return by_column(model.some_features(ALL)["name"], loadings, title)
    layout = _layout(analysis)
    variants = layout.variants
    values = pd.Series(loadings, copy=False).take(variants.index).to_numpy()
    places = _extremes(values) if for_screen else _distinct(values)
    shades = layout.contigs[places] % 2
    if peak := peak_region(analysis, number):
        shades[in_regions(variants, peak)[places]] = 2
    size, traces = float(np.clip(20 * len(places if for_screen else values) ** -0.25, 1.3, 5)), []
    for shade, colour in enumerate((*style.CONTIG_COLOURS, style.WARNING)):
        own = places[shades == shade]
        trace = style.dots(own + 1, style.compact(values[own]), {"color": colour, "size": size})
        if for_screen:
            trace |= {"text": _labels(variants.iloc[own]), "hoverinfo": "text"}
        traces.append(trace)
    if not for_screen:
        table = {heading: variants[name].array for heading, name in _VARIANT_HEADINGS.items()}
        traces = list(map(style.tabled, traces, [table | {title: values}, {}, {}]))
    elif len(places) < len(values):
        traces = [*map(_stems, traces), *traces]
    x = _contig_axis(layout) | {"showgrid": False, "range": [0, len(values) + 1]}
    # A panel is too low for the longer title.
    y = axis(f"PC{number} loading" if for_screen else title)
    return style.panel(traces, xaxis=x, yaxis=y, selectdirection="h")


def peak_region(analysis: Analysis, component: int) -> str:
    peaks = (flag for flag in analysis.flags if flag.cause == Cause.REGION)
    return next((flag.subject for flag in peaks if flag.component == component), "")


def region_between(analysis: Analysis, ends: tuple[float, float]) -> str:
    """Return what lies between two places of the chart, as the option `exclude` takes it."""
    variants = _layout(analysis).variants
    places = np.arange(1, len(variants) + 1)
    variants = variants[(places >= ends[0]) & (places <= ends[1])]
    if not (variants["position"] > 0).all():
        raise EigenlensError("These variants have no positions, so they form no region.")
    positions = variants.groupby("chromosome", observed=True, sort=False)["position"]
    return ",".join(f"{contig}:{own.min()}-{own.max()}" for contig, own in positions)


def without(analysis: Analysis, view: View, region: str) -> View:
    """Return the view of a refit that leaves this region out too."""
    if not (region.strip() and in_regions(analysis.outcome.model.features, region).any()):
        raise EigenlensError("Drag across a peak first, or type a region that holds variants.")
    return view.refitted(exclude=",".join(filter(None, [view.exclude, region])))


def has_positions(analysis: Analysis) -> bool:
    variants = analysis.outcome.model.listed
    return variants is not None and "position" in variants and bool(variants["position"].any())


@while_alive(4)
def _layout(analysis: Analysis) -> GenomeLayout:
    variants = analysis.outcome.model.features
    assert variants is not None
    variants = variants.take(genome_order(variants))
    contigs, names = numbered_contigs(variants)
    return GenomeLayout(variants, contigs, list(names))


def _extremes(values: np.ndarray) -> np.ndarray:
    width = -(-len(values) // STRETCHES)
    rows = np.pad(values, (0, -len(values) % width), mode="edge").reshape(-1, width)
    starts = width * np.arange(len(rows))
    return np.union1d(starts + rows.argmin(axis=1), starts + rows.argmax(axis=1))


def _distinct(values: np.ndarray) -> np.ndarray:
    """Return the places of the dots that paper can tell apart: one in each cell of a grid."""
    if len(values) <= PAPER_COLUMNS * PAPER_ROWS // 4:
        return np.arange(len(values))
    low, height = values.min(), np.ptp(values) / PAPER_ROWS or 1
    places = []
    for column in spans(len(values), -(-len(values) // PAPER_COLUMNS)):
        cells = np.full(PAPER_ROWS + 1, -1)
        cells[((values[column] - low) / height).astype(int)] = np.arange(column.start, column.stop)
        places.append(cells[cells >= 0])
    return np.concatenate(places)


def _stems(tips: Trace) -> Trace:
    """Lines from zero stand for the variants that lie between the extremes."""
    x = np.repeat(tips["x"], 3)
    y = style.compact(np.outer(tips["y"], [0, 1, np.nan]).ravel())
    return style.curve(x, y, tips["marker"]["color"], 1)


def _labels(variants: pd.DataFrame) -> list[str]:
    named = variants[["id", "chromosome", "position"]].itertuples()
    return [
        style.text(f"{name.strip('.')} {contig}:{at:,}" if at else name or f"variant {row + 1:,}")
        for row, name, contig, at in named
    ]


def _contig_axis(layout: GenomeLayout) -> Figure:
    if not 1 < len(layout.names) <= MAX_NAMED_CONTIGS:
        return axis("Variant")
    sizes = np.bincount(layout.contigs)
    return contig_axis(layout.names, np.cumsum(sizes) - sizes / 2, sizes.sum())


def contig_axis(contigs: list[str], centres: np.ndarray, width: float) -> Figure:
    labels = [style.text(name).removeprefix("chr") for name in contigs]
    # Labels go to the first contig in each stretch that is wide enough for one.
    room = width / MAX_CONTIG_TICKS * max(0.8, max(map(len, labels), default=0) / 4)
    shown, reached = [], -np.inf
    for index, centre in enumerate(centres):
        if centre - reached >= room:
            shown.append(index)
            reached = centre
    names = [labels[index] for index in shown]
    return axis("Chromosome", tickvals=centres[shown], ticktext=names, tickangle=0)
