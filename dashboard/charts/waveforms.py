"""Waveforms, with their channels side by side: means, components, covariance and density."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dashboard.charts import style
from dashboard.charts.colouring import PLAIN, Swatch, unit_colouring
from dashboard.charts.raster import Pixels, picture
from dashboard.charts.style import GREY, Figure, Trace, axis, compact, curve, translucent
from dashboard.core.basis import Basis
from dashboard.core.dataset import Dataset, Snippets
from dashboard.core.density import Grid, Range, extent
from dashboard.core.sampling import evenly, keeping_rare_groups
from dashboard.core.wording import three_figures
from dashboard.spikes.summaries import MeanWaveform

MAX_PC_SHAPES = 3
MAX_COVARIANCE_SPIKES, MAX_COVARIANCE_SAMPLES = 20_000, 256
MAX_DENSITY_SPIKES, DENSITY_PIXELS = 4000, (400, 160)
# Zero is clear, so that the scale suits a light and a dark page.
DIVERGING = [[0, style.ACCENT], [0.5, "rgba(200,200,200,0.1)"], [1, style.WARNING]]


def mean_waveforms(summaries: Sequence[tuple[Swatch, MeanWaveform]], snippets: Snippets) -> Figure:
    """Draw means with their SD bands; a single mean also gets its example waveforms."""
    traces = []
    if len(summaries) == 1:
        traces.append(lines(summaries[0][1].examples, snippets, translucent(GREY, 0.22), 0.7))
    for swatch, summary in summaries:
        traces.append(band(summary, snippets, swatch.colour))
        traces.append(mean_line(swatch, summary, snippets))
    return frame(traces, snippets, legend=1 < len(summaries) <= style.MAX_LEGEND)


def lines(rows: np.ndarray, snippets: Snippets, colour: str, width: float, name: str = "") -> Trace:
    """Return all waveforms as one trace with gaps, which draws far faster than one each."""
    y = rows.reshape(-1, snippets.samples)
    x = np.tile(snippets.positions, (len(y) // snippets.channels, 1))
    x, y = (compact(np.pad(v, ((0, 0), (0, 1)), constant_values=np.nan).ravel()) for v in (x, y))
    trace = curve(x, y, colour, width, name=style.text(name), showlegend=bool(name))
    trace["line"]["simplify"] = False
    return trace | {"hoverinfo": "y" if name else "skip"}


def mean_line(swatch: Swatch, summary: MeanWaveform, snippets: Snippets, width: float = 2) -> Trace:
    table: dict[str, Any] = {"series": swatch.name}
    if snippets.channels > 1:
        table["Channel"] = np.arange(snippets.channels).repeat(snippets.samples) + 1
    across, up = _titles(snippets)
    table[across] = np.tile(snippets.positions[0].round(4), snippets.channels)
    table[up] = compact(summary.mean)
    table["SD"] = compact(np.where(np.isnan(summary.mean), np.nan, summary.sd))
    return style.tabled(lines(summary.mean, snippets, swatch.colour, width, swatch.name), table)


def band(summary: MeanWaveform, snippets: Snippets, colour: str) -> Trace:
    shape, outlines = (snippets.channels, snippets.samples), []
    means, sds = summary.mean.reshape(shape), summary.sd.reshape(shape)
    for channel in np.stack([snippets.positions, means, sds], axis=1):
        # A gap, where a day lacks samples, would break the band's outline in two.
        x, mean, sd = channel[:, np.isfinite(channel[1])]
        outlines += [[x, mean + sd], [x[::-1], (mean - sd)[::-1]], [[np.nan], [np.nan]]]
    x, y = np.hstack(outlines[:-1])
    return style.area(x, y, translucent(colour, 0.22))


def reach(summaries: Sequence[MeanWaveform]) -> Range:
    """Return the lowest and highest edge of these bands, and never an empty range."""
    edges = np.ravel([(one.mean - one.sd, one.mean + one.sd) for one in summaries])
    known = edges[np.isfinite(edges)]
    return extent(np.array([known.min(), known.max()]) if len(known) else known)


def scale_in_words(span: Range, snippets: Snippets) -> str:
    """For waveforms that are drawn without axes."""
    unit = "µV" if snippets.microvolts else "file units"
    return f"Full height: {three_figures(span[1] - span[0])} {unit}."


def _titles(snippets: Snippets) -> tuple[str, str]:
    across = "Time (ms)" if snippets.sampling_rate_hz else "Sample"
    return across, "µV" if snippets.microvolts else "File units"


def frame(traces: list[Trace], snippets: Snippets, legend: bool) -> Figure:
    x, y = map(axis, _titles(snippets))
    if snippets.channels > 1:
        each = f"{snippets.samples} samples"
        if snippets.sampling_rate_hz:
            each = f"{1000 * snippets.samples / snippets.sampling_rate_hz:.2g} ms"
        labels = [str(channel + 1) for channel in range(snippets.channels)]
        centres = snippets.positions.mean(axis=1)
        x = axis(f"Channel ({each} each)", tickvals=centres, ticktext=labels, showgrid=False)
    return style.panel(traces, legend, xaxis=x, yaxis=y)


def pc_shapes(basis: Basis, snippets: Snippets) -> Figure:
    # A sample that never varies is not in the basis, and has no weight.
    shapes = np.zeros((min(MAX_PC_SHAPES, len(basis)), snippets.channels * snippets.samples))
    shapes[:, basis.scaling.columns] = basis.components[:, : len(shapes)].T
    traces = [
        lines(shape, snippets, style.PALETTE[index], 1.8, f"PC{index + 1}")
        for index, shape in enumerate(shapes)
    ]
    figure = frame(traces, snippets, legend=True)
    figure["layout"]["yaxis"] = axis("Weight", nticks=4)
    return figure


def covariance_matrix(dataset: Dataset, rows: np.ndarray) -> Figure:
    """Draw the covariance of these rows; of many, that of an even sample."""
    assert dataset.snippets
    if len(rows) < 2:
        return style.message("A covariance needs at least two spikes.")
    columns = evenly(np.arange(dataset.matrix.shape[1]), MAX_COVARIANCE_SAMPLES)
    values = dataset.matrix.block(evenly(rows, MAX_COVARIANCE_SPIKES), columns)
    covariance = np.atleast_2d(np.cov(values, rowvar=False))
    places, reach = dataset.snippets.positions.ravel()[columns], float(covariance.max()) or 1.0
    title = "µV²" if dataset.snippets.microvolts else "Covariance"
    trace = {
        "type": "heatmap",
        "x": places,
        "y": places,
        "z": compact(covariance),
        "zmin": -reach,
        "zmax": reach,
        "colorscale": DIVERGING,
        "colorbar": style.colourbar(title, len=0.9, nticks=4),
        "hovertemplate": "%{z:,.3~r}<extra></extra>",
    }
    figure = frame([trace], dataset.snippets, legend=False)
    x = figure["layout"]["xaxis"] | {"showgrid": False, "constrain": "domain"}
    up = "Channel" if dataset.snippets.channels > 1 else x["title"]["text"]
    figure["layout"] |= {"xaxis": x, "yaxis": x | {"scaleanchor": "x", "title": axis(up)["title"]}}
    return figure


def waveform_density(dataset: Dataset, rows: np.ndarray, labels: np.ndarray | None) -> Figure:
    """Draw a sample of these rows: coloured by density, or with `labels` by unit."""
    assert dataset.snippets
    if not len(rows):
        return style.message("No spikes are selected.")
    if labels is None:
        rows, colouring = evenly(rows, MAX_DENSITY_SPIKES), PLAIN
    else:
        rows = rows[keeping_rare_groups(labels[rows], MAX_DENSITY_SPIKES)]
        colouring = unit_colouring(labels[rows])
    waveforms, x = dataset.matrix.block(rows), dataset.snippets.positions
    left, right = 0.0, float(x.max()) or 1.0
    bottom, top = extent(np.append(waveforms.min(axis=1), waveforms.max(axis=1)))
    grid = Grid(((left, right), (bottom, top)), DENSITY_PIXELS)
    columns, heights = _traces(waveforms, dataset.snippets, grid.centres(0))
    cells = grid.cells(np.tile(columns, len(rows)), heights.ravel())
    colouring = replace(colouring, codes=np.repeat(colouring.codes, len(columns)))
    figure = frame([style.anchor(left, bottom)], dataset.snippets, legend=False)
    layout = figure["layout"]
    layout["xaxis"]["range"], layout["yaxis"]["range"] = [left, right], [bottom, top]
    layout["images"] = [picture(grid.ranges, Pixels(grid, cells, colouring).png())]
    return figure


def _traces(
    waveforms: np.ndarray, snippets: Snippets, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns that lie within a channel, and each waveform's height at them."""
    x = snippets.positions
    columns = columns[((columns >= x[:, :1]) & (columns <= x[:, -1:])).any(axis=0)]
    # Each trace is read at its own place within a column, so that steep flanks leave no stripes.
    width = x.max() / DENSITY_PIXELS[0]
    offsets = np.random.default_rng(0).uniform(-width / 2, width / 2, (len(waveforms), 1))
    features = np.interp(columns, x.ravel(), np.arange(x.size))
    before = np.minimum(features.astype(np.intp), max(x.size - 2, 0))
    shares = features - before + offsets / (np.diff(x.ravel()[:2]).sum() or 1)
    return columns, waveforms[:, before] + shares * np.diff(waveforms, append=0)[:, before]
