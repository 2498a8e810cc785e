"""Histograms with a threshold: of what a filter judges by, and of a template's errors."""

import numpy as np

from dashboard.charts import style
from dashboard.charts.style import ACCENT, GREY, WARNING, Figure, axis, curve, message, panel, steps
from dashboard.core.density import extent
from dashboard.core.ledger import Histogram

# Beyond this ratio between the fullest bin and a typical one, the tails would be invisible.
LOG_FROM_RATIO = 30
ERROR_BINS, MIN_ERROR_DECADES = 80, 0.5


def filter_histogram(
    histogram: Histogram, threshold: float | None, keeps_high: bool, noun: str
) -> Figure:
    edges, counts = histogram.edges, histogram.counts
    centres, shapes = (edges[:-1] + edges[1:]) / 2, []
    kept = np.ones(len(counts), bool)
    if threshold is not None:
        kept = (centres >= threshold) == keeps_high
        line = {"color": WARNING, "width": 1.5}
        ends = {"x0": threshold, "x1": threshold, "yref": "paper", "y0": 0, "y1": 1}
        shapes.append({"type": "line", **ends, "line": line})
    filled = counts > 0
    colours = np.where(kept, ACCENT, GREY)[filled].tolist()
    bars = style.bars(centres[filled], counts[filled], colours, width=float(edges[1] - edges[0]))
    bars["marker"]["line"] = {"width": 0}
    bars["hovertemplate"] = "%{y:,} near %{x:.3g}<extra></extra>"
    margin, y = 0.01 * np.ptp(edges), axis(noun.capitalize())
    if counts.max() > LOG_FROM_RATIO * counts[filled].min():
        top = np.log10(counts.max())
        marks = 10 ** np.arange(0, int(top) + 1, 1 + int(top) // 4)
        y |= {"type": "log", "range": [-0.3, top + 0.1], "tickvals": marks.tolist()}
    measure = histogram.measure[0].upper() + histogram.measure[1:].partition(":")[0]
    x = axis(measure, range=[edges[0] - margin, edges[-1] + margin], showgrid=False)
    return panel([bars], xaxis=x, yaxis=y, shapes=shapes)


def error_histogram(errors: np.ndarray, threshold: float, colour: str, microvolts: bool) -> Figure:
    """x is log10 of the error, since a unit's errors and the others' lie decades apart."""
    errors = errors[np.isfinite(errors)]
    if not len(errors):
        return message("There are no spikes to compare with the template.")
    low, high = _decades(errors, threshold)
    edges = np.linspace(low, high, ERROR_BINS + 1)
    # The outer bins also hold what lies beyond them, such as a template's own error of 0.
    places = np.clip(np.log10(np.maximum(errors, 10**low)), low, high)
    counts, inside = (
        np.histogram(p, ERROR_BINS, (low, high))[0] for p in (places, places[errors < threshold])
    )
    at, top = float(np.log10(max(threshold, 10**low))), 1.05 * counts.max()
    traces = [
        steps(edges, heights, ink, 1, 0.55, name=name, hovertemplate="%{y:,}")
        for heights, ink, name in ((counts, GREY, "all spikes"), (inside, colour, "within"))
    ]
    title = "Mean squared error (µV²)" if microvolts else "Mean squared error"
    return panel(
        [*traces, curve([at, at], [0, top], WARNING, 2, name="threshold")],
        xaxis=axis(title, range=[low, high], **_ticks(low, high)),
        yaxis=axis("Spikes", range=[0, top]),
    )


def _decades(errors: np.ndarray, threshold: float) -> tuple[float, float]:
    """Return a range that holds the errors, and only moves when the threshold leaves it."""
    # What is far under the typical error is 0, but for rounding.
    positive = errors[errors > max(1e-9 * np.median(errors), 0)]
    low, high = extent(np.log10(positive)) if len(positive) else (-1.0, 1.0)
    if threshold > 0:
        low, high = min(low, np.log10(threshold) - 0.05), max(high, np.log10(threshold) + 0.05)
    margin = max(MIN_ERROR_DECADES - (high - low), 0) / 2
    return float(low - margin), float(high + margin)


def _ticks(low: float, high: float) -> dict[str, list]:
    leads = (1, 2, 5) if high - low < 2.5 else (1, 3) if high - low < 4 else (1,)
    powers = range(int(np.floor(low)), int(high) + 1, 1 + int((high - low) // 8))
    marks = [m for p in powers for lead in leads if low <= np.log10(m := lead * 10.0**p) <= high]
    return {"tickvals": np.log10(marks).tolist(), "ticktext": [f"{mark:,g}" for mark in marks]}
