"""The charts of the primer. A point keeps its place in all three frames of the cloud."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dashboard.charts import style
from dashboard.charts.style import ACCENT, GREY, SECOND, WARNING, Figure, Trace, translucent
from dashboard.core.wording import percent

REACH, FLATNESS = 4.9, 0.8
ARROW_SDS = 2
AXIS_COLOURS = (WARNING, style.PALETTE[2])


def cloud(
    points: np.ndarray,
    directions: np.ndarray,
    variances: np.ndarray,
    titles: Sequence[str],
    fresh: np.ndarray | None = None,
) -> Figure:
    """Draw points about the origin, with an arrow along each column of `directions`."""
    traces = [_dots(points, translucent(ACCENT, 0.55))]
    if fresh is not None:
        traces.append(_dots(fresh, SECOND, size=5, symbol="diamond-open"))
    tips = (directions * ARROW_SDS * np.sqrt(variances)).T
    arrows = [note for place, tip in enumerate(tips) for note in _arrow(tip, place)]
    return _framed(traces, titles, annotations=arrows)


def flattened(points: np.ndarray, kept: np.ndarray) -> Figure:
    """Join each point to where one component puts it."""
    x, y = np.stack([points, kept, np.full_like(points, np.nan)], axis=1).reshape(-1, 2).T
    lost = style.curve(x, y, translucent(GREY, 0.45), 1)
    dots = (
        _dots(points, translucent(GREY, 0.6), size=4),
        _dots(kept, translucent(WARNING, 0.6), size=4),
    )
    return _framed([lost, *dots], ("x", "y"))


def people(scores: np.ndarray, fractions: np.ndarray, names: Sequence[str]) -> Figure:
    """People with the same scores share a label."""
    points = np.pad(scores, ((0, 0), (0, 1)))[:, :2]
    places, which = np.unique(points.round(6) + 0, axis=0, return_inverse=True)
    labels = [", ".join(np.array(names)[which.ravel() == place]) for place in range(len(places))]
    named = {"mode": "markers+text", "text": labels, "textposition": "top center"}
    shares = [*map(percent, fractions), "no variance"]
    titles = [f"PC{number} ({share})" for number, share in enumerate(shares[:2], 1)]
    reach = max(3.0, 1.5 * float(np.abs(points).max()))
    return _framed([_dots(places, ACCENT, size=11) | named], titles, reach)


def _dots(points: np.ndarray, colour: str, **marker: Any) -> Trace:
    x, y = points.T.round(4).tolist()
    return style.dots(x, y, {"color": colour, "size": 6, **marker}, hoverinfo="skip")


def _arrow(tip: np.ndarray, place: int) -> list[dict[str, Any]]:
    colour, (x, y) = AXIS_COLOURS[place], tip
    tail = {"ax": 0, "ay": 0, "axref": "x", "ayref": "y", "text": ""}
    pen = {"arrowcolor": colour, "arrowwidth": 2.5, "arrowhead": 2}
    left, up = tip * (1 + 0.62 / np.hypot(x, y))
    label = {"text": f"<b>PC{place + 1}</b>", "font": {"color": colour, "size": 13}}
    return [{"x": x, "y": y, **tail, **pen}, {"x": left, "y": up, "showarrow": False, **label}]


def _framed(
    traces: list[Trace], titles: Sequence[str], reach: float = REACH, **layout: Any
) -> Figure:
    x, y = (
        style.axis(title, range=[-far, far], constrain="domain", fixedrange=True)
        for title, far in zip(titles, (reach, FLATNESS * reach), strict=True)
    )
    margin = {"l": 40, "r": 8, "t": 4, "b": 38}
    return style.figure(traces, xaxis=x, yaxis=y | {"scaleanchor": "x"}, margin=margin, **layout)
