"""How far spikes lie from a template, and the threshold under which they join its unit."""

import numpy as np

from dashboard.charts.style import ACCENT, GREY, WARNING, Figure, axis, curve, message, panel, steps
from dashboard.core.density import extent

BINS = 80
MIN_DECADES = 0.5


def error_histogram(
    errors: np.ndarray, threshold: float, colour: str = ACCENT, microvolts: bool = False
) -> Figure:
    """x is log10 of the error, since a unit's errors and the others' lie decades apart."""
    errors = errors[np.isfinite(errors)]
    if not len(errors):
        return message("There are no spikes to compare with the template.")
    low, high = _decades(errors, threshold)
    edges = np.linspace(low, high, BINS + 1)
    # The outer bins also hold what lies beyond them, such as a template's own error of 0.
    places = np.clip(np.log10(np.maximum(errors, 10**low)), low, high)
    counts, inside = (
        np.histogram(p, BINS, (low, high))[0] for p in (places, places[errors < threshold])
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
    margin = max(MIN_DECADES - (high - low), 0) / 2
    return float(low - margin), float(high + margin)


def _ticks(low: float, high: float) -> dict[str, list]:
    leads = (1, 2, 5) if high - low < 2.5 else (1, 3) if high - low < 4 else (1,)
    powers = range(int(np.floor(low)), int(high) + 1, 1 + int((high - low) // 8))
    marks = [m for p in powers for lead in leads if low <= np.log10(m := lead * 10.0**p) <= high]
    return {"tickvals": np.log10(marks).tolist(), "ticktext": [f"{mark:,g}" for mark in marks]}
