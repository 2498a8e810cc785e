"""A raster of spikes around events, above their histogram."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dashboard.charts import style
from dashboard.charts.colouring import Swatch
from dashboard.charts.style import INK, Figure, Trace, axis, compact
from dashboard.core.sampling import evenly
from dashboard.spikes import responses
from dashboard.spikes.responses import Window

# More would only blacken the raster. The histogram always counts all.
MAX_TICKS, MAX_ROWS = 8000, 300
# Of the raster's height, so that a tick stays visible among many rows.
SHORTEST_TICK = 0.01
MAX_BANDS_NAMED = 5
BAND = 0.92  # of the distance between two bands


@dataclass(frozen=True)
class Aligned:
    """The spikes of one unit, day or selection, and the trials to align them to."""

    swatch: Swatch
    train_s: np.ndarray
    onsets_s: np.ndarray


def raster_trials(sets: Sequence[Aligned], window: Window) -> int:
    """Return how many trials of each set the raster has room for."""
    most = MAX_ROWS // len(sets)
    per_row = sum(
        responses.spikes_in_windows(one.train_s, onsets_s, window) / len(onsets_s)
        for one in sets
        for onsets_s in [evenly(one.onsets_s, most)]
    )
    return int(np.clip(MAX_TICKS / max(per_row, 1), 1, most))


def response_figure(sets: Sequence[Aligned], window: Window, event: str, n_rows: int) -> Figure:
    """Each set has a band of the raster, with its first trial at the top."""
    fill = 0.5 if len(sets) == 1 else 0.08
    traces = [_histogram(one, window, fill) for one in sets]
    traces += [_raster(one, window, n_rows, band, len(sets)) for band, one in enumerate(sets)]
    span = window.edges_ms[[0, -1]].tolist()
    onset = {"type": "line", "x0": 0, "x1": 0, "yref": "paper", "y0": 0, "y1": 1}
    onset |= {"line": {"color": INK, "width": 1, "dash": "dot"}}
    return style.panel(
        traces,
        xaxis=axis(f"Time from {style.text(style.shortened(event, 40))} (ms)", range=span),
        yaxis=axis("Spikes/s", rangemode="tozero", domain=[0, 0.44]),
        xaxis2={"range": span, "anchor": "y2", "visible": False, "matches": "x"},
        yaxis2=_bands(sets) | {"domain": [0.49, 1], "anchor": "x2", "range": [-len(sets), 0]},
        shapes=[onset, onset | {"xref": "x2", "yref": "y2", "y0": -len(sets), "y1": 0}],
    )


def _histogram(one: Aligned, window: Window, fill: float) -> Trace:
    counts, edges_ms = responses.histogram(one.train_s, one.onsets_s, window), window.edges_ms
    rates_hz = responses.rates_hz(counts, len(one.onsets_s), window)
    hover = "from %{x:,.6~r} ms: %{y:,.3~r} spikes/s"
    look = {"name": style.text(one.swatch.name), "hovertemplate": hover}
    return style.steps(edges_ms, rates_hz, one.swatch.colour, 1.3, fill, **look)


def _raster(one: Aligned, window: Window, n_rows: int, band: int, n_bands: int) -> Trace:
    """One line with gaps costs a browser far less than a marker for each spike."""
    onsets_s = evenly(one.onsets_s, n_rows)
    trials, lags_s = responses.lags(one.train_s, onsets_s, window)
    drawn = evenly(np.arange(len(trials)), 2 * MAX_TICKS)
    row = BAND / len(onsets_s)
    half = max(0.45 * row, n_bands * SHORTEST_TICK / 2)
    middles = -band - (1 - BAND) / 2 - (trials[drawn] + 0.5) * row
    x = np.outer(1000 * lags_s[drawn], [1, 1, np.nan]).ravel()
    y = np.add.outer(middles, [-half, half, np.nan]).ravel()
    place = {"xaxis": "x2", "yaxis": "y2", "showlegend": False}
    return style.curve(compact(x), compact(y), one.swatch.colour, 1, **place)


def _bands(sets: Sequence[Aligned]) -> Figure:
    names = [style.text(one.swatch.name) for one in sets]
    if not 1 < len(sets) <= MAX_BANDS_NAMED:
        return axis("Trials", showticklabels=False, showgrid=False, tickvals=[], ticktext=[])
    return axis(tickvals=-0.5 - np.arange(len(sets)), ticktext=names, showgrid=False)
