"""A stretch of one electrode's continuous signal, with its threshold and its detected spikes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dashboard.charts import style
from dashboard.charts.colouring import Swatch
from dashboard.charts.style import GREY, INK, WARNING, Figure, Trace, axis, compact, curve
from dashboard.spikes.detection.peaks import snippet_samples

MAX_COLUMNS = 2500  # beyond twice as many samples, each column shows only its extremes
LEAST_ROOM = 1.5  # thresholds, above and below each wire
MARK_MARGIN = 0.04  # of the height, for the marks above the spikes


@dataclass(frozen=True)
class Stretch:
    scores: np.ndarray  # (wires, samples), in noise SDs
    names: Sequence[str]  # of the wires
    start: int  # the first sample
    rate_hz: float

    def times_s(self, samples: np.ndarray) -> np.ndarray:
        return (self.start + samples) / self.rate_hz


def signal_chart(
    stretch: Stretch, thresholds: Sequence[float], spikes: Sequence[tuple[Swatch, np.ndarray]]
) -> Figure:
    """Draw the wires below each other. `spikes` has each unit's samples within the stretch."""
    scores, n_wires = stretch.scores, len(stretch.scores)
    room = max(LEAST_ROOM * abs(thresholds[0]), float(abs(scores).max()))
    levels = -2 * room * np.arange(n_wires)
    stacked, ends_s = scores + levels[:, None], stretch.times_s(np.array([0, scores.shape[1]]))
    top = room * (1 + 2 * n_wires * MARK_MARGIN)
    traces = [*(_wire(stretch, wire) for wire in stacked), _limits(ends_s, levels, thresholds)]
    for swatch, peaks in spikes:
        traces += _unit(stretch, stacked, swatch, peaks, (room + top) / 2)
    y = axis("Noise SDs", range=[levels[-1] - 1.05 * room, top])
    if n_wires > 1:
        y |= axis("Channel", tickvals=levels, ticktext=list(stretch.names))
    x = axis("Time since the start of the signal (s)", range=list(ends_s), tickformat=",.6~f")
    return style.panel(traces, legend=True, xaxis=x, yaxis=y)


def _wire(stretch: Stretch, wire: np.ndarray) -> Trace:
    at = _outline(wire)
    return _lines(stretch.times_s(at), wire[at], GREY, 0.8)


def _limits(ends_s: np.ndarray, levels: np.ndarray, thresholds: Sequence[float]) -> Trace:
    heights = np.add.outer(levels, thresholds).reshape(-1, 1).repeat(2, axis=1)
    trace = _lines(ends_s, heights, WARNING, 1, name="threshold")
    trace["line"]["dash"] = "dot"
    return trace


def _unit(
    stretch: Stretch, stacked: np.ndarray, swatch: Swatch, peaks: np.ndarray, height: float
) -> list[Trace]:
    """Return the snippets of these spikes, and a mark at this height above each."""
    at = (peaks[:, None] + snippet_samples(stretch.rate_hz)).clip(0, stacked.shape[1] - 1)
    # Spikes in no unit would have the colour of the signal itself.
    colour = INK if swatch.colour == GREY else swatch.colour
    marker = {"symbol": "triangle-down", "size": 9, "color": colour}
    about = {"name": style.text(swatch.name), "hovertemplate": "%{x:.4f} s"}
    return [
        _lines(stretch.times_s(at), stacked[:, at], colour, 1.5),
        style.dots(stretch.times_s(peaks), np.full(len(peaks), height), marker, **about),
    ]


def _outline(wire: np.ndarray) -> np.ndarray:
    """Return the samples that are enough to draw a wire."""
    if (step := len(wire) // MAX_COLUMNS) < 3:
        return np.arange(len(wire))
    starts = np.arange(0, len(wire), step)
    columns = wire[np.minimum(starts[:, None] + np.arange(step), len(wire) - 1)]
    return np.union1d(starts + columns.argmin(axis=1), starts + columns.argmax(axis=1))


def _lines(x: np.ndarray, y: np.ndarray, colour: str, width: float, name: str = "") -> Trace:
    """Return a line for each row along the last axis. Single precision would merge late times."""
    rows = (one.reshape(-1, y.shape[-1]) for one in np.broadcast_arrays(x, y))
    x, y = (np.pad(one, ((0, 0), (0, 1)), constant_values=np.nan).ravel() for one in rows)
    return curve(x, compact(y), colour, width, name=name, showlegend=bool(name))
