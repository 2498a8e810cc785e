"""Many waveforms at once, as a picture of where their traces run."""

from dataclasses import replace

import numpy as np

from dashboard.charts.colouring import colour_by, unit_colouring
from dashboard.charts.raster import Pixels, picture
from dashboard.charts.style import Figure, anchor, message
from dashboard.charts.waveforms import frame
from dashboard.core.dataset import Dataset, Snippets
from dashboard.core.density import Grid, extent
from dashboard.core.sampling import evenly, keeping_rare_groups

WIDTH_PIXELS, HEIGHT_PIXELS = 400, 160
MAX_TRACES = 4000


def waveform_density(
    dataset: Dataset, rows: np.ndarray | None = None, labels: np.ndarray | None = None
) -> Figure:
    """Draw a sample of these rows, or of all: coloured by density, or with `labels` by unit."""
    assert dataset.snippets
    rows = np.arange(len(dataset)) if rows is None else rows
    if not len(rows):
        return message("No spikes are selected.")
    if labels is None:
        rows = evenly(rows, MAX_TRACES)
    else:
        rows = rows[keeping_rare_groups(labels[rows], MAX_TRACES)]
    waveforms, x = dataset.matrix.block(rows), dataset.snippets.positions
    left, right = 0.0, float(x.max()) or 1.0
    bottom, top = extent(np.append(waveforms.min(axis=1), waveforms.max(axis=1)))
    grid = Grid(((left, right), (bottom, top)), (WIDTH_PIXELS, HEIGHT_PIXELS))
    columns, heights = _traces(waveforms, dataset.snippets, grid.centres(0))
    cells = grid.cells(np.tile(columns, len(rows)), heights.ravel())
    colouring = (
        colour_by(dataset.annotations.iloc[:0], None)
        if labels is None
        else unit_colouring(labels[rows])
    )
    colouring = replace(colouring, codes=np.repeat(colouring.codes, len(columns)))
    figure = frame([anchor(left, bottom)], dataset.snippets, legend=False)
    layout = figure["layout"]
    layout["xaxis"]["range"], layout["yaxis"]["range"] = [left, right], [bottom, top]
    layout["images"] = [picture(grid, Pixels(grid, cells, colouring).png())]
    return figure


def _traces(
    waveforms: np.ndarray, snippets: Snippets, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns that lie within a channel, and each waveform's height at them."""
    x = snippets.positions
    columns = columns[((columns >= x[:, :1]) & (columns <= x[:, -1:])).any(axis=0)]
    # Each trace is read at its own place within a column, so that steep flanks leave no stripes.
    width = x.max() / WIDTH_PIXELS
    offsets = np.random.default_rng(0).uniform(-width / 2, width / 2, (len(waveforms), 1))
    features = np.interp(columns, x.ravel(), np.arange(x.size))
    before = np.minimum(features.astype(np.intp), max(x.size - 2, 0))
    shares = features - before + offsets / (np.diff(x.ravel()[:2]).sum() or 1)
    return columns, waveforms[:, before] + shares * np.diff(waveforms, append=0)[:, before]
