"""New genotype samples on a reference panel's axes, as a chart, a table and counts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dashboard.analysis import selecting
from dashboard.analysis.comparing import Comparison
from dashboard.analysis.view import NO_COLOUR, View
from dashboard.charts.alike import in_colours_of
from dashboard.charts.cloud import Cloud
from dashboard.charts.colouring import Colouring, Swatch
from dashboard.charts.named import score_charts
from dashboard.charts.scatter import MAX_MARKERS, by_swatch, calm, scatter
from dashboard.charts.style import (
    FAINT,
    FOUND,
    INK,
    WARNING,
    Figure,
    Trace,
    compact,
    curve,
    translucent,
)
from dashboard.core.sampling import keeping_rare_groups
from dashboard.core.selection import columns
from dashboard.core.wording import joined

SDS_95 = 1.96  # of a normal distribution, about its mean
# White with a dark edge stands out from every group's colour, on a light and on a dark page.
# A crowd of those would be all edges, so it gets a colour that no group has.
LONE_FILL, CROWD_FILL, DIAMOND_EDGE = "#ffffff", FOUND, "#1c2129"
# More bars than this would hide the reference.
MAX_ERROR_BARS = 100
NEW = "new samples"


def chosen(comparison: Comparison, view: View) -> np.ndarray | None:
    """Return a mask of the new samples that are selected, if any are."""
    rule = view.selection if view.selected_in == "projected" else None
    mask = selecting.selected(comparison.projected, rule)
    return mask if mask is not None and mask.any() else None


def colour_of_new(comparison: Comparison, view: View) -> str | None:
    return view.but(colour=view.colour_new).colour_of(comparison.projected)


def colour_of_reference(comparison: Comparison, view: View) -> str | None:
    """Unless it is chosen, the reference shows the groups that the samples are assigned to."""
    assignment = comparison.projected.assignment
    colour = view.colour or (assignment and assignment.column)
    return view.but(colour=colour).colour_of(comparison.reference)


def nearest(comparison: Comparison, view: View, point: Sequence[float]) -> int:
    """Return the row of the new sample that lies nearest to a click."""
    new, view = comparison.projected, behind(comparison, view)
    offsets = np.transpose(columns(new.along, view.axes)) - point
    if not new.share_a_unit(view.axes):
        offsets /= np.ptp(comparison.ranges(view), axis=1)
    return int(np.fmin(np.linalg.norm(offsets, axis=1), np.inf).argmin())


def chart(comparison: Comparison, view: View) -> tuple[Figure, str]:
    new = comparison.projected
    view = behind(comparison, view)
    # Only components have errors.
    reach = SDS_95 * np.transpose(columns(new.errors[new.names].to_numpy(), view.axes))
    # A lone sample's bars should fit, but the worst of many must not shrink the picture.
    centres, room = np.transpose(columns(new.along, view.axes)), 1.1 * np.median(reach, axis=0)
    own = np.transpose([np.fmin.reduce(centres) - room, np.fmax.reduce(centres) + room])
    ranges = tuple(
        (float(min(low, wide[0])), float(max(high, wide[1])))
        for (low, high), wide in zip(comparison.ranges(view), own, strict=True)
    )
    reference = score_charts.cloud(comparison.reference, view, ranges)
    colouring = _new_colours(comparison, view, reference.colouring)
    placed = replace(score_charts.cloud(new, view, ranges), colouring=colouring, shaping=None)
    figure = _over_reference(reference, placed, reach, chosen(comparison, view))
    caption = "New samples are diamonds"
    caption += f", coloured by {colouring.title}." if colouring.title else "."
    if len(centres) > MAX_MARKERS:
        caption += f" {MAX_MARKERS:,} of them are drawn."
    whose = "Bars" if len(centres) <= MAX_ERROR_BARS else "The bars of a selected sample"
    bars = f"{whose} reach 1.96 standard errors each way." if reach.any() else ""
    return figure, joined(caption, bars, *_unplaced(comparison, view))


def behind(comparison: Comparison, view: View) -> View:
    """Return the view that the reference is drawn with."""
    view = view.but(chart="scatter", colour=colour_of_reference(comparison, view) or NO_COLOUR)
    return view.within(comparison.reference, comparison.projected)


def table(comparison: Comparison, components: list[str] | None = None) -> pd.DataFrame:
    """Return `id`, `calls`, any assignment, and each component with its standard error;"""
    new = comparison.projected
    found = {"id": new.dataset.ids, "calls": new.outcome.n_calls}
    if new.assignment:
        found |= dict(
            new.assignment.table[
                ["group", "probability", "poorly_explained", "too_few_calls"]
            ].items()
        )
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


def _unplaced(comparison: Comparison, view: View) -> list[str]:
    sides = {"the reference": comparison.reference, "the new samples": comparison.projected}
    counts = {whose: score_charts.unplaced(side, view.axes) for whose, side in sides.items()}
    return [f"{words[:-1]}, of {whose}." for whose, words in counts.items() if words]


def _new_colours(comparison: Comparison, view: View, theirs: Colouring) -> Colouring:
    """A group of the reference keeps its colour, and any other gets one that is still free."""
    name, new = colour_of_new(comparison, view), comparison.projected
    own = score_charts.colouring(new, name)
    if own.values is not None:
        return own
    if not own.grouped:
        fill = LONE_FILL if len(new.dataset) <= MAX_ERROR_BARS else CROWD_FILL
        return replace(own, swatches=(Swatch(None, NEW, fill),))
    return in_colours_of(own, [theirs, own])


def _over_reference(
    reference: Cloud, new: Cloud, reach: np.ndarray, mask: np.ndarray | None
) -> Figure:
    """`reach` is (samples, 2): how far each error bar extends to either side."""
    figure = scatter(replace(reference, projected=None))
    traces = [calm(trace) | {"showlegend": bool(trace.get("name"))} for trace in figure["data"]]
    pictures = list(map(calm, figure["layout"].get("images", ())))
    named = {trace.get("name") for trace in traces}
    rows = keeping_rare_groups(new.colouring.codes, MAX_MARKERS)
    if len(rows) <= MAX_ERROR_BARS:
        traces.append(_bars(new, reach, rows, translucent(INK, 0.7), 1))
    size = float(np.clip(28 * len(rows) ** -0.25, 5, 12))
    fading = mask if mask is not None and mask.sum() > 1 else None
    with_errors = [(n, title) for n, title in enumerate(new.titles) if reach[:, n].any()]
    for members, swatch, opacity in _layers(new, rows, fading):
        bars = {f"± {title}": compact(reach[members, n]) for n, title in with_errors}
        series = f"{swatch.name} (new)" if new.colouring.grouped else NEW
        trace = _diamonds(new, members, swatch, size) | {
            "meta": {"columns": {"series": series, **bars}}
        }
        trace["showlegend"] = bool(swatch.name) and trace["name"] not in named
        named.add(trace["name"])
        traces.append(trace | {"opacity": opacity})
    if new.colouring.title:
        key = _diamonds(new, rows[:0], Swatch(None, NEW, LONE_FILL), size)
        traces.append(key | {"x": [None], "y": [None], "showlegend": True})
    if mask is not None and len(picked := np.flatnonzero(mask & new.placed)) <= MAX_ERROR_BARS:
        traces.append(_bars(new, reach, picked, WARNING, 2.5 if len(picked) == 1 else 1))
        if len(picked) == 1:
            traces.append(_diamonds(new, *by_swatch(new, picked)[0], 16) | {"name": ""})
    legend = {"itemsizing": "constant", "itemclick": False, "itemdoubleclick": False}
    layout = {"showlegend": True, "legend": legend, "images": pictures}
    return {"data": traces, "layout": figure["layout"] | layout}


def _layers(
    new: Cloud, rows: np.ndarray, mask: np.ndarray | None
) -> list[tuple[np.ndarray, Swatch, float]]:
    """Return rows of one look, and their opacity. Those that a selection leaves out lie behind."""
    is_lit = np.ones(len(rows), bool) if mask is None else mask[rows]
    parts = (rows[~is_lit], FAINT), (rows[is_lit], 1)
    return [(*group, opacity) for some, opacity in parts for group in by_swatch(new, some)]


def _diamonds(new: Cloud, rows: np.ndarray, swatch: Swatch, size: float) -> Trace:
    trace = new.markers(rows, swatch, size)
    edge = {"color": DIAMOND_EDGE, "width": (size - 2) / 8}
    trace["marker"] |= {"symbol": "diamond", "line": edge}
    return trace | {"showlegend": False, "legendrank": 0}


def _bars(new: Cloud, reach: np.ndarray, rows: np.ndarray, colour: str, width: float) -> Trace:
    """Return all crosses as one line with gaps."""
    arms = np.array([[-1, 1, np.nan, 0, 0, np.nan], [0, 0, np.nan, -1, 1, np.nan]])
    centres = np.column_stack([values[rows] for values in new.coordinates])
    crosses = centres[:, None] + reach[rows, None] * arms.T  # (samples, corners, 2)
    x, y = new.to_draw(crosses.reshape(-1, 2).T)
    return curve(x, y, colour, width, showlegend=False)
