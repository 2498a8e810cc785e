"""Mean waveforms, and one spike with its reconstruction. Channels lie side by side."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dashboard.charts.colouring import Swatch
from dashboard.charts.style import (
    ACCENT,
    GREY,
    PALETTE,
    SECOND,
    Figure,
    Trace,
    axis,
    compact,
    panel,
    text,
    translucent,
)
from dashboard.core.basis import Basis
from dashboard.core.dataset import Snippets
from dashboard.core.wording import counted
from dashboard.spikes.summaries import MeanWaveform


def mean_waveforms(summaries: Sequence[tuple[Swatch, MeanWaveform]], snippets: Snippets) -> Figure:
    """Draw means with their SD bands; a single mean also gets its example waveforms."""
    traces = []
    if len(summaries) == 1:
        traces.append(lines(summaries[0][1].examples, snippets, translucent(GREY, 0.22), 0.7))
    for swatch, summary in summaries:
        traces += _bands(summary, snippets, translucent(swatch.colour, 0.22))
        traces.append(lines(summary.mean, snippets, swatch.colour, 2, swatch.name))
    return frame(traces, snippets, legend=len(summaries) > 1)


def reconstruction(
    waveform: np.ndarray, rebuilt: np.ndarray, count: int, snippets: Snippets
) -> Figure:
    traces = [
        lines(waveform, snippets, ACCENT, 2, "spike"),
        lines(rebuilt, snippets, SECOND, 2, f"from {counted(count, 'PC')}"),
    ]
    return frame(traces, snippets, legend=True)


def positions(snippets: Snippets) -> np.ndarray:
    return snippets.positions


def lines(rows: np.ndarray, snippets: Snippets, colour: str, width: float, name: str = "") -> Trace:
    """Return all waveforms as one trace with gaps, which draws far faster than one each."""
    y = rows.reshape(-1, snippets.samples)
    x = np.tile(positions(snippets), (len(y) // snippets.channels, 1))
    x, y = (compact(np.pad(v, ((0, 0), (0, 1)), constant_values=np.nan).ravel()) for v in (x, y))
    return {
        "type": "scatter",
        "mode": "lines",
        "x": x,
        "y": y,
        "name": text(name),
        "showlegend": bool(name),
        "line": {"color": colour, "width": width, "simplify": False},
        "hoverinfo": "y" if name else "skip",
    }


def _bands(summary: MeanWaveform, snippets: Snippets, colour: str) -> list[Trace]:
    shape = (snippets.channels, snippets.samples)
    rows = zip(
        snippets.positions, summary.mean.reshape(shape), summary.sd.reshape(shape), strict=True
    )
    # A gap, where a day lacks samples, would break the band's outline in two.
    channels = [np.array(row)[:, np.isfinite(row[1])] for row in rows]
    return [
        {
            "type": "scatter",
            "mode": "none",
            "x": compact(np.append(x, x[::-1])),
            "y": compact(np.append(mean + sd, (mean - sd)[::-1])),
            "fill": "toself",
            "fillcolor": colour,
            "showlegend": False,
            "hoverinfo": "skip",
        }
        for x, mean, sd in channels
    ]


def frame(traces: list[Trace], snippets: Snippets, legend: bool) -> Figure:
    x: dict[str, Any] = axis("Time (ms)" if snippets.sampling_rate_hz else "Sample")
    if snippets.channels > 1:
        each = f"{snippets.samples} samples"
        if snippets.sampling_rate_hz:
            each = f"{1000 * snippets.samples / snippets.sampling_rate_hz:.2g} ms"
        labels = [str(channel + 1) for channel in range(snippets.channels)]
        centres = positions(snippets).mean(axis=1)
        x = axis(f"Channel ({each} each)", tickvals=centres, ticktext=labels, showgrid=False)
    y = axis("µV" if snippets.microvolts else "File units")
    return panel(traces, legend, xaxis=x, yaxis=y)


def pc_shapes(basis: Basis, snippets: Snippets, count: int = 3) -> Figure:
    # A sample that never varies is not in the basis, and has no weight.
    shapes = np.zeros((min(count, len(basis)), snippets.channels * snippets.samples))
    shapes[:, basis.scaling.columns] = basis.components[:, : len(shapes)].T
    traces = [
        lines(shape, snippets, PALETTE[index % len(PALETTE)], 1.8, f"PC{index + 1}")
        for index, shape in enumerate(shapes)
    ]
    figure = frame(traces, snippets, legend=True)
    figure["layout"]["yaxis"] = axis("Weight")
    return figure
