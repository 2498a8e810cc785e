"""Mean waveforms, and one spike with its reconstruction. Channels lie side by side."""

from collections.abc import Iterator, Sequence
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
    curve,
    panel,
    tabled,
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
        traces.append(mean_line(swatch, summary, snippets))
    return frame(traces, snippets, legend=len(summaries) > 1)


def reconstruction(
    waveform: np.ndarray, rebuilt: np.ndarray, count: int, snippets: Snippets
) -> Figure:
    traces = [
        lines(waveform, snippets, ACCENT, 2, "spike"),
        lines(rebuilt, snippets, SECOND, 2, f"from {counted(count, 'PC')}"),
    ]
    return frame(traces, snippets, legend=True)


def lines(rows: np.ndarray, snippets: Snippets, colour: str, width: float, name: str = "") -> Trace:
    """Return all waveforms as one trace with gaps, which draws far faster than one each."""
    y = rows.reshape(-1, snippets.samples)
    x = np.tile(snippets.positions, (len(y) // snippets.channels, 1))
    x, y = (compact(np.pad(v, ((0, 0), (0, 1)), constant_values=np.nan).ravel()) for v in (x, y))
    trace = curve(x, y, colour, width, name=text(name), showlegend=bool(name))
    trace["line"]["simplify"] = False
    return trace | {"hoverinfo": "y" if name else "skip"}


def mean_line(swatch: Swatch, summary: MeanWaveform, snippets: Snippets, width: float = 2) -> Trace:
    table: dict[str, Any] = {"series": swatch.name}
    if snippets.channels > 1:
        table["Channel"] = np.arange(snippets.channels).repeat(snippets.samples) + 1
    across, up = _titles(snippets)
    table[across] = np.tile(snippets.positions[0].round(4), snippets.channels)
    table |= {
        up: compact(summary.mean),
        "SD": compact(np.where(np.isnan(summary.mean), np.nan, summary.sd)),
    }
    return tabled(lines(summary.mean, snippets, swatch.colour, width, swatch.name), table)


def _bands(summary: MeanWaveform, snippets: Snippets, colour: str) -> Iterator[Trace]:
    shape = (snippets.channels, snippets.samples)
    for channel in np.stack(
        [snippets.positions, summary.mean.reshape(shape), summary.sd.reshape(shape)], 1
    ):
        # A gap, where a day lacks samples, would break the band's outline in two.
        x, mean, sd = channel[:, np.isfinite(channel[1])]
        outline = compact(np.append(x, x[::-1])), compact(np.append(mean + sd, (mean - sd)[::-1]))
        yield curve(
            *outline, colour, 0, mode="none", fill="toself", fillcolor=colour, showlegend=False
        )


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
