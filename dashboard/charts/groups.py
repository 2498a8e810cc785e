"""Charts that compare groups: what a selection is made of, and Fst between all pairs."""

import numpy as np
import pandas as pd

from dashboard.charts import style
from dashboard.charts.colouring import Colouring
from dashboard.charts.style import GREY, Figure, axis, panel, shortened, text

MAX_BARS, MAX_BAR_LETTERS = 9, 22
MAX_NAMES, MAX_LETTERS = 14, 19


def makeup(colouring: Colouring, mask: np.ndarray | None, noun: str) -> Figure:
    counts, totals = colouring.counts(mask), colouring.counts()
    order = [code for code in np.argsort(-counts, kind="stable") if counts[code]]
    shown = order if len(order) <= MAX_BARS else order[: MAX_BARS - 1]
    bars = [
        (colouring.swatches[code].name, counts[code], totals[code], colouring.swatches[code].colour)
        for code in shown
    ]
    if rest := order[len(shown) :]:
        bars.append((f"{len(rest)} more groups", counts[rest].sum(), totals[rest].sum(), GREY))
    names, sizes, wholes, colours = zip(*bars, strict=True)
    trace = style.bars(np.array(sizes), np.arange(len(bars)), list(colours), orientation="h")
    trace |= {
        "text": [
            f"{size:,}" if mask is None else f"{size:,} of {whole:,}"
            for size, whole in zip(sizes, wholes, strict=True)
        ],
        "textposition": "outside",
        "cliponaxis": False,
        "hovertext": [text(name) for name in names],
        "hoverinfo": "text",
    }
    labels = [text(shortened(name, MAX_BAR_LETTERS)) for name in names]
    rows = axis(tickvals=trace["y"], ticktext=labels, range=[max(len(bars), 4) - 0.4, -0.6])
    across = axis(noun.capitalize(), range=[0, 1.35 * max(sizes)])
    return panel([trace], xaxis=across, yaxis=rows | {"showgrid": False})


def fst_matrix(fst: pd.DataFrame) -> Figure:
    """Alike groups stand together."""
    order = _by_likeness(fst.to_numpy())
    values, names = fst.to_numpy()[np.ix_(order, order)], [str(fst.index[i]) for i in order]
    np.fill_diagonal(values, np.nan)
    places = np.arange(len(names))
    trace = {
        "type": "heatmap",
        "x": places,
        "y": places,
        "z": values,
        "text": [[text(f"{one} and {other}") for other in names] for one in names],
        "zmin": 0,
        "zmax": float(np.nanmax(values, initial=1e-6)),
        "colorscale": style.COLOURSCALE,
        "colorbar": style.colourbar("Fst", len=1),
        "hovertemplate": "%{text}: %{z:.4f}<extra></extra>",
        "hoverongaps": False,
    }
    x, y = square_axes(names)
    return panel([trace], xaxis=x, yaxis=y, margin={"l": 8, "r": 12, "t": 2, "b": 8})


def square_axes(names: list[str], most: int = MAX_NAMES) -> tuple[Figure, Figure]:
    """Return the axes of a table of groups against groups, whose columns go by number."""
    x, y = axis(f"{len(names)} groups", showticklabels=False), axis(showticklabels=False)
    if len(names) <= most:
        places, short = np.arange(len(names)), [shortened(name, MAX_LETTERS) for name in names]
        numbered = [text(f"{name} ({number})") for number, name in enumerate(short, 1)]
        x = axis(tickvals=places, ticktext=[f"({n + 1})" for n in places], tickangle=0)
        y = axis(tickvals=places, ticktext=numbered)
    bare = {"showgrid": False, "ticks": ""}
    return x | bare, y | bare | {"range": [len(names) - 0.5, -0.5]}


def _by_likeness(fst: np.ndarray) -> np.ndarray:
    from scipy.cluster.hierarchy import leaves_list, linkage

    distances = np.nan_to_num(fst[np.triu_indices(len(fst), 1)], nan=1).clip(0)
    return leaves_list(linkage(distances, "average", optimal_ordering=True))
