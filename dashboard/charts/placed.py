"""New samples over the reference that they were placed on, with their uncertainty."""

from dataclasses import replace

import numpy as np

from dashboard.charts.cloud import Cloud
from dashboard.charts.colouring import Swatch
from dashboard.charts.scatter import MAX_MARKERS, scatter
from dashboard.charts.style import INK, WARNING, Figure, Trace, compact, curve, translucent
from dashboard.core.sampling import evenly

# White with a dark edge stands out from every group's colour, on a light and on a dark page.
FILL, EDGE = "#ffffff", "#1c2129"
REFERENCE_OPACITY = 0.6
# More bars than this would hide the reference.
MAX_BARS = 150


def over_reference(
    reference: Cloud, new: Cloud, reach: np.ndarray, name: str, chosen: int | None = None
) -> Figure:
    """`reach` is (samples, 2): how far each error bar extends to either side."""
    figure, rows = scatter(reference), evenly(np.arange(len(new)), MAX_MARKERS)
    for trace in figure["data"]:
        trace["showlegend"] = bool(trace.get("name"))
        trace["opacity"] = min(trace.get("opacity", 1), REFERENCE_OPACITY)
    size = np.clip(24 * len(rows) ** -0.25, 4, 12)
    figure["data"].append(_bars(new, reach, evenly(rows, MAX_BARS), translucent(INK, 0.7), 1))
    bars = {f"± {title}": compact(reach[rows, n]) for n, title in enumerate(reference.titles)}
    figure["data"].append(_diamonds(new, rows, FILL, size, name) | {"meta": {"columns": bars}})
    if chosen is not None:
        row = np.array([chosen])
        figure["data"] += [_bars(new, reach, row, WARNING, 2.5), _diamonds(new, row, WARNING, 14)]
    figure["layout"] |= {"showlegend": True, "legend": {"itemsizing": "constant"}}
    return figure


def _diamonds(new: Cloud, rows: np.ndarray, fill: str, size: float, name: str = "") -> Trace:
    plain = replace(new, shaping=None, projected=None)
    trace = plain.markers(rows, Swatch(None, name, fill, "diamond"), float(size))
    trace["marker"]["line"] = {"color": EDGE, "width": 1.2}
    return trace | {"showlegend": bool(name), "legendrank": 0, "hoverinfo": "text"}


def _bars(new: Cloud, reach: np.ndarray, rows: np.ndarray, colour: str, width: float) -> Trace:
    """Return all crosses as one line with gaps."""
    arms = np.array([[-1, 1, np.nan, 0, 0, np.nan], [0, 0, np.nan, -1, 1, np.nan]])
    x, y = (
        compact((values[rows, None] + reach[rows, index, None] * arms[index]).ravel())
        for index, values in enumerate(new.coordinates)
    )
    return curve(x, y, colour, width, showlegend=False)
