"""New genotype samples on a reference panel's axes, as a chart, a table and counts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dashboard.analysis.comparing import Comparison
from dashboard.analysis.view import View
from dashboard.charts.cloud import Cloud
from dashboard.charts.colouring import Swatch
from dashboard.charts.named import score_charts
from dashboard.charts.scatter import MAX_MARKERS, scatter
from dashboard.charts.style import INK, WARNING, Figure, Trace, compact, curve, translucent
from dashboard.core.sampling import evenly
from dashboard.core.selection import Point, columns

SDS_95 = 1.96  # of a normal distribution, about its mean
# White with a dark edge stands out from every group's colour, on a light and on a dark page.
DIAMOND_FILL, DIAMOND_EDGE = "#ffffff", "#1c2129"
REFERENCE_OPACITY = 0.6
# More bars than this would hide the reference.
MAX_ERROR_BARS = 150


def chosen(comparison: Comparison, view: View) -> int | None:
    """Return the row of the new sample that is selected, if one is."""
    rule = view.selection
    if not isinstance(rule, Point) or view.selected_in != "projected":
        return None
    return rule.row if 0 <= rule.row < len(comparison.projected.dataset) else None


def nearest(comparison: Comparison, view: View, point: Sequence[float]) -> int:
    """Return the row of the new sample that lies nearest to a click."""
    scores = np.transpose(columns(comparison.projected.coordinates, (view.x, view.y)))
    return int(np.linalg.norm(scores - point, axis=1).argmin())


def chart(comparison: Comparison, view: View) -> tuple[Figure, str]:
    view, new = view.but(chart="scatter"), comparison.projected
    reach = SDS_95 * np.transpose(columns(new.errors[new.names].to_numpy(), view.axes))
    # A lone sample's bars should fit, but the worst of many must not shrink the picture.
    centres, typical = np.transpose(columns(new.coordinates, view.axes)), np.median(reach, axis=0)
    own = np.transpose([centres.min(axis=0) - 1.1 * typical, centres.max(axis=0) + 1.1 * typical])
    ranges = tuple(
        (float(min(low, wide[0])), float(max(high, wide[1])))
        for (low, high), wide in zip(comparison.ranges(view), own, strict=True)
    )
    clouds = [score_charts.cloud(side, view, ranges) for side in (comparison.reference, new)]
    figure = _over_reference(clouds[0], clouds[1], reach, chosen(comparison, view))
    caption = "Bars reach 1.96 standard errors each way."
    if len(centres) > MAX_ERROR_BARS:
        drawn = f"{MAX_MARKERS:,} samples are drawn and " if len(centres) > MAX_MARKERS else ""
        caption += f" {drawn}{MAX_ERROR_BARS} have bars; any that you select gets its own."
    return figure, caption


def table(comparison: Comparison, components: list[str] | None = None) -> pd.DataFrame:
    """Return `id`, `calls`, and each component with its standard error; all unless named."""
    new = comparison.projected
    found = {"id": new.dataset.ids, "calls": new.outcome.n_calls}
    errors = new.errors
    for index, name in enumerate(new.names):
        if components is None or name in components:
            found |= {name: new.coordinates[:, index], f"{name} SE": errors[name].to_numpy()}
    return pd.DataFrame(found)


def variant_counts(comparison: Comparison) -> dict[str, str]:
    """Say what became of the reference's variants; nothing where they have no names to match."""
    if (matches := comparison.projected.outcome.matches) is None:
        return {}
    used = {f"Matched by {matches.by}": f"{len(matches.new):,} of {len(matches.fates):,}"}
    return used | {fate[0].upper() + fate[1:]: f"{n:,}" for fate, n in matches.counts.items()}


def _over_reference(reference: Cloud, new: Cloud, reach: np.ndarray, chosen: int | None) -> Figure:
    """`reach` is (samples, 2): how far each error bar extends to either side."""
    figure, rows = scatter(reference), evenly(np.arange(len(new)), MAX_MARKERS)
    for trace in figure["data"]:
        trace["showlegend"] = bool(trace.get("name"))
        trace["opacity"] = min(trace.get("opacity", 1), REFERENCE_OPACITY)
    size = np.clip(24 * len(rows) ** -0.25, 4, 12)
    figure["data"].append(_bars(new, reach, evenly(rows, MAX_ERROR_BARS), translucent(INK, 0.7), 1))
    bars = {f"± {title}": compact(reach[rows, n]) for n, title in enumerate(reference.titles)}
    diamonds = _diamonds(new, rows, DIAMOND_FILL, size, "new samples")
    figure["data"].append(diamonds | {"meta": {"columns": bars}})
    if chosen is not None:
        row = np.array([chosen])
        figure["data"] += [_bars(new, reach, row, WARNING, 2.5), _diamonds(new, row, WARNING, 14)]
    figure["layout"] |= {"showlegend": True, "legend": {"itemsizing": "constant"}}
    return figure


def _diamonds(new: Cloud, rows: np.ndarray, fill: str, size: float, name: str = "") -> Trace:
    plain = replace(new, shaping=None, projected=None)
    trace = plain.markers(rows, Swatch(None, name, fill, "diamond"), float(size))
    trace["marker"]["line"] = {"color": DIAMOND_EDGE, "width": 1.2}
    return trace | {"showlegend": bool(name), "legendrank": 0, "hoverinfo": "text"}


def _bars(new: Cloud, reach: np.ndarray, rows: np.ndarray, colour: str, width: float) -> Trace:
    """Return all crosses as one line with gaps."""
    arms = np.array([[-1, 1, np.nan, 0, 0, np.nan], [0, 0, np.nan, -1, 1, np.nan]])
    centres = np.column_stack([values[rows] for values in new.coordinates])
    crosses = centres[:, None] + reach[rows, None] * arms.T  # (samples, corners, 2)
    x, y = compact(crosses.reshape(-1, 2).T)
    return curve(x, y, colour, width, showlegend=False)
