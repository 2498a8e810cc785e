"""The scree plot: each component's share of the whole variance, and the running total."""

import numpy as np

from dashboard.charts.style import ACCENT, GREY, INK, SECOND, Figure, axis, curve, panel, tabled


def scree(fractions: np.ndarray, noise: np.ndarray, noise_fraction: float | None = None) -> Figure:
    """The total has an axis of its own, as it would flatten shares of one percent."""
    numbers, shares = np.arange(1, len(fractions) + 1), 100 * fractions
    bars = {
        "type": "bar",
        "name": "share",
        "x": numbers,
        "y": shares,
        "marker": {"color": [GREY if is_noise else ACCENT for is_noise in noise]},
        "hovertemplate": "PC%{x}: %{y:.3g}%<extra></extra>",
    }
    hover, dot = "PC1 to PC%{x}: %{y:.3g}%<extra></extra>", {"color": SECOND, "size": 5}
    total = curve(numbers, np.cumsum(shares), SECOND, 1.5, hovertemplate=hover, yaxis="y2")
    total |= {"name": "running total", "mode": "lines+markers", "marker": dot}
    table = {"Component": numbers, "Share (%)": shares, "Running total (%)": total["y"]}
    in_percent = {"rangemode": "tozero", "ticksuffix": "%", "nticks": 4}
    beside = {"overlaying": "y", "side": "right", "showgrid": False, "tickmode": "auto"}
    return panel(
        [tabled(bars, table), tabled(total, {})],
        xaxis=axis("Component", showgrid=False, tickvals=numbers[:: -(-len(numbers) // 12)]),
        yaxis=axis("Share", **in_percent),
        yaxis2=axis("Total", **beside, **in_percent),
        shapes=[_noise_line(100 * noise_fraction)] if noise_fraction and noise.any() else [],
    )


def _noise_line(share: float) -> Figure:
    ends = {"xref": "paper", "x0": 0, "x1": 1, "y0": share, "y1": share}
    return {"type": "line", **ends, "line": {"color": INK, "width": 1, "dash": "dot"}}
