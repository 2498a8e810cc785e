"""The histogram of interspike intervals."""

from collections.abc import Sequence

import numpy as np

from dashboard.charts.colouring import Swatch
from dashboard.charts.style import GREY, WARNING, Figure, axis, panel, steps, text, translucent

BINS, CROWDED_BINS = 100, 50


def isi_histogram(
    intervals_ms: Sequence[tuple[Swatch, np.ndarray]],
    refractory_ms: float,
    longest_ms: float,
    dead_time_ms: float | None = None,
) -> Figure:
    """Several sets are drawn as shares of their intervals, so that their shapes compare.

    The dead time, in which no interval can be seen, is grey; the refractory period after it is red.
    """
    several, crowded = len(intervals_ms) > 1, len(intervals_ms) > 2
    bins = CROWDED_BINS if crowded else BINS
    edges = np.linspace(0, longest_ms, bins + 1)
    fill = 0.06 if crowded else 0.2 if several else 0.55
    traces, hover = [], {"hovertemplate": "%{x:.3g} ms: %{y:,.4~r}<extra></extra>"}
    for swatch, intervals in intervals_ms:
        counts = np.histogram(intervals, bins, (0, longest_ms))[0]
        heights = counts * (100 / max(len(intervals), 1) if several else 1)
        name = text(swatch.name)
        traces.append(steps(edges, heights, swatch.colour, 1.2, fill, name=name, **hover))
    blind_ms = dead_time_ms or 0
    bands = [
        (0, blind_ms, translucent(GREY, 0.45)),
        (blind_ms, refractory_ms, translucent(WARNING, 0.25)),
    ]
    return panel(
        traces,
        legend=several,
        xaxis=axis("Interval (ms)", range=[0, longest_ms]),
        yaxis=axis("% of intervals" if several else "Intervals", rangemode="tozero"),
        shapes=[_band(start, end, colour) for start, end, colour in bands if end > start],
    )


def _band(start: float, end: float, colour: str) -> Figure:
    """Return a shape that shades this stretch of x from bottom to top."""
    corners = {"x0": start, "x1": end, "yref": "paper", "y0": 0, "y1": 1}
    return {"type": "rect", **corners, "fillcolor": colour, "line": {"width": 0}}
