"""Fst between all pairs of groups."""

import numpy as np
import pandas as pd

from dashboard.charts.style import COLOURSCALE, Figure, axis, colourbar, panel, shortened, text

MAX_NAMED, MAX_LETTERS = 14, 19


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
        "colorscale": COLOURSCALE,
        "colorbar": colourbar("Fst", len=1),
        "hovertemplate": "%{text}: %{z:.4f}<extra></extra>",
        "hoverongaps": False,
    }
    x, y = axis(f"{len(names)} groups", showticklabels=False), axis(showticklabels=False)
    if len(names) <= MAX_NAMED:
        short = [shortened(name, MAX_LETTERS) for name in names]
        numbered = [text(f"{name} ({number})") for number, name in enumerate(short, 1)]
        x = axis(tickvals=places, ticktext=[f"({n + 1})" for n in places], tickangle=0)
        y = axis(tickvals=places, ticktext=numbered)
    bare = {"showgrid": False, "ticks": ""}
    y |= {"range": [len(names) - 0.5, -0.5]}
    return panel([trace], xaxis=x | bare, yaxis=y | bare, margin={"l": 8, "r": 12, "t": 2, "b": 8})


def _by_likeness(fst: np.ndarray) -> np.ndarray:
    from scipy.cluster.hierarchy import leaves_list, linkage

    distances = np.nan_to_num(fst[np.triu_indices(len(fst), 1)], nan=1).clip(0)
    return leaves_list(linkage(distances, "average", optimal_ordering=True))
