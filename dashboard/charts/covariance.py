"""The covariance of every sample of a waveform with every other, which PCA takes apart."""

import numpy as np

from dashboard.charts.style import ACCENT, WARNING, Figure, colourbar, compact, message
from dashboard.charts.waveforms import frame
from dashboard.core.dataset import Dataset
from dashboard.core.sampling import evenly

MAX_SPIKES, MAX_FEATURES = 20_000, 256
# Zero is clear, so that the scale suits a light and a dark page.
DIVERGING = [[0, ACCENT], [0.5, "rgba(200,200,200,0.1)"], [1, WARNING]]


def covariance_matrix(dataset: Dataset, rows: np.ndarray | None = None) -> Figure:
    """Draw the covariance of these rows, or of all; of many, that of an even sample."""
    assert dataset.snippets
    rows = np.arange(len(dataset)) if rows is None else rows
    if len(rows) < 2:
        return message("A covariance needs at least two spikes.")
    columns = evenly(np.arange(dataset.matrix.shape[1]), MAX_FEATURES)
    values = dataset.matrix.block(evenly(rows, MAX_SPIKES), columns)
    covariance = np.atleast_2d(np.cov(values, rowvar=False))
    places, reach = dataset.snippets.positions.ravel()[columns], float(covariance.max()) or 1.0
    trace = {
        "type": "heatmap",
        "x": places,
        "y": places,
        "z": compact(covariance),
        "zmin": -reach,
        "zmax": reach,
        "colorscale": DIVERGING,
        "colorbar": colourbar("µV²" if dataset.snippets.microvolts else "Covariance", len=0.9),
        "hovertemplate": "%{z:,.3~r}<extra></extra>",
    }
    figure = frame([trace], dataset.snippets, legend=False)
    x = figure["layout"]["xaxis"] | {"showgrid": False, "constrain": "domain"}
    figure["layout"] |= {"xaxis": x, "yaxis": x | {"scaleanchor": "x"}}
    return figure
