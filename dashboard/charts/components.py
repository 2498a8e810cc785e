"""Charts of the components: each one's share of the variance, and its loadings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dashboard.charts import style
from dashboard.charts.style import Figure, Trace, axis

MAX_COLUMNS, MAX_COLUMN_LETTERS = 10, 18
# A screen shows the lowest and the highest loading of each of this many stretches.
STRETCHES, MAX_CONTIG_TICKS, MAX_NAMED_CONTIGS = 700, 11, 60
_CONTIG_COLOURS = (style.ACCENT, "#8fbfe0")
_VARIANT_HEADINGS = {"Chromosome": "chromosome", "Position": "position", "Variant": "id"}


@dataclass(frozen=True, eq=False)
class GenomeLayout:
    """Variants evenly spaced, contig after contig and by position."""

    variants: pd.DataFrame
    order: np.ndarray
    contigs: np.ndarray  # numbered as they first appear, for each place
    names: list[str]

    @classmethod
    def of(cls, variants: pd.DataFrame) -> "GenomeLayout":
        codes, names = pd.factorize(variants["chromosome"])
        order = np.lexsort((variants["position"], codes))
        return cls(variants, order, codes[order], list(names))

    def between(self, start: float, end: float) -> pd.DataFrame:
        places = np.arange(1, len(self.order) + 1)
        return self.variants.iloc[self.order[(places >= start) & (places <= end)]]


def along_genome(
    layout: GenomeLayout,
    loadings: np.ndarray,
    title: str,
    marked: np.ndarray | None = None,
    for_screen: bool = True,
) -> Figure:
    values = loadings[layout.order]
    places = _extremes(values) if for_screen else np.arange(len(values))
    shades = layout.contigs[places] % 2
    if marked is not None:
        shades[marked[layout.order[places]]] = 2
    size, traces = float(np.clip(20 * len(places) ** -0.25, 1.3, 5)), []
    for shade, colour in enumerate((*_CONTIG_COLOURS, style.WARNING)):
        own = places[shades == shade]
        trace = style.dots(own + 1, style.compact(values[own]), {"color": colour, "size": size})
        if for_screen:
            trace |= {"text": _labels(layout.variants.iloc[layout.order[own]]), "hoverinfo": "text"}
        traces.append(trace)
    if not for_screen:
        variants = layout.variants.iloc[layout.order]
        table = {heading: variants[name].tolist() for heading, name in _VARIANT_HEADINGS.items()}
        tables = [table | {title: values}, {}, {}]
        traces = list(map(style.tabled, traces, tables))
    traces = [*map(_stems, traces), *traces] if len(places) < len(values) else traces
    x = _contig_axis(layout) | {"showgrid": False, "range": [0, len(values) + 1]}
    return style.panel(traces, xaxis=x, yaxis=axis(title), selectdirection="h")


def by_column(names: pd.Series, loadings: np.ndarray, title: str) -> Figure:
    """Draw the weightiest columns."""
    top = np.argsort(-np.abs(loadings), kind="stable")[:MAX_COLUMNS]
    labels = [style.text(style.shortened(name, MAX_COLUMN_LETTERS)) for name in names.iloc[top]]
    places = np.arange(len(top))
    bars = {"type": "bar", "orientation": "h", "x": loadings[top], "y": places, "hoverinfo": "x"}
    bars = style.tabled(bars, {"Column": names.iloc[top].tolist(), title: loadings[top]})
    y = axis(tickvals=places, ticktext=labels, range=[len(top) - 0.2, -0.8])
    return style.panel(
        [bars | {"marker": {"color": style.ACCENT}}], xaxis=axis(title, zeroline=True), yaxis=y
    )


def _extremes(values: np.ndarray) -> np.ndarray:
    width = -(-len(values) // STRETCHES)
    rows = np.pad(values, (0, -len(values) % width), mode="edge").reshape(-1, width)
    starts = width * np.arange(len(rows))
    return np.union1d(starts + rows.argmin(axis=1), starts + rows.argmax(axis=1))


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
    centres = np.cumsum(sizes) - sizes / 2
    labels = [style.text(name).removeprefix("chr") for name in layout.names]
    # Labels go to the first contig in each stretch that is wide enough for one.
    room = sizes.sum() / MAX_CONTIG_TICKS * max(0.6, max(map(len, labels)) / 4)
    shown, reached = [], -np.inf
    for index, centre in enumerate(centres):
        if centre - reached >= room:
            shown.append(index)
            reached = centre
    return axis(
        "Chromosome", tickvals=centres[shown], ticktext=[labels[i] for i in shown], tickangle=0
    )


def scree(fractions: np.ndarray, noise: np.ndarray, noise_fraction: float | None = None) -> Figure:
    """The total has an axis of its own, as it would flatten shares of one percent."""
    numbers, shares = np.arange(1, len(fractions) + 1), 100 * fractions
    bars = {
        "type": "bar",
        "name": "share",
        "x": numbers,
        "y": shares,
        "marker": {"color": [style.GREY if is_noise else style.ACCENT for is_noise in noise]},
        "hovertemplate": "PC%{x}: %{y:.3g}%<extra></extra>",
    }
    hover, dot = "PC1 to PC%{x}: %{y:.3g}%<extra></extra>", {"color": style.SECOND, "size": 5}
    total = style.curve(
        numbers, np.cumsum(shares), style.SECOND, 1.5, hovertemplate=hover, yaxis="y2"
    )
    total |= {"name": "running total", "mode": "lines+markers", "marker": dot}
    table = {"Component": numbers, "Share (%)": shares, "Running total (%)": total["y"]}
    in_percent = {"rangemode": "tozero", "ticksuffix": "%", "nticks": 4}
    beside = {"overlaying": "y", "side": "right", "showgrid": False, "tickmode": "auto"}
    return style.panel(
        [style.tabled(bars, table), style.tabled(total, {})],
        xaxis=axis("Component", showgrid=False, tickvals=numbers[:: -(-len(numbers) // 12)]),
        yaxis=axis("Share", **in_percent),
        yaxis2=axis("Total", **beside, **in_percent),
        shapes=[_noise_line(100 * noise_fraction)] if noise_fraction and noise.any() else [],
    )


def _noise_line(share: float) -> Figure:
    ends = {"xref": "paper", "x0": 0, "x1": 1, "y0": share, "y1": share}
    return {"type": "line", **ends, "line": {"color": style.INK, "width": 1, "dash": "dot"}}
