"""Scatter plots of scores, in two and three dimensions."""

from typing import Any

import numpy as np

from dashboard.charts import found
from dashboard.charts.cloud import Cloud
from dashboard.charts.colouring import Swatch
from dashboard.charts.raster import picture
from dashboard.charts.stipple import MAX_MARKERS, dot_px
from dashboard.charts.style import DIMMED, FAINT, GREY, INK, MARKER_OPACITY, Figure, Trace, tabled
from dashboard.core.sampling import keeping_rare_groups
from dashboard.core.selection import Axis, Circle, Polygon

MAX_MARKERS_3D, SMALLEST_PX_3D = 12_000, 1.75
CALM_FROM_SHARE, CALM_OPACITY, CALM_SIZE = 0.1, 0.5, 0.85
PROJECTED = Swatch(None, "projected", INK, "circle-open")


def scatter(cloud: Cloud, mask: np.ndarray | None = None, most: int = MAX_MARKERS) -> Figure:
    """Rows that a fit left out lie in front. If many, the others step back until a selection."""
    marks, mask = found.flat_marks(cloud, mask), found.undimmed(mask)
    hollow = np.zeros(len(cloud), bool) if cloud.projected is None else cloud.projected
    is_calm = mask is None and hollow.mean() >= CALM_FROM_SHARE
    front = _markers(cloud, np.flatnonzero(hollow & (hollow.sum() <= MAX_MARKERS)), mask)
    for trace in front:
        trace["marker"]["line"] = {"width": cloud.dot_px / 5}
    if cloud.crowd <= most:
        behind = _markers(cloud, np.flatnonzero(~hollow), mask)
        behind = list(map(calm, behind)) if is_calm else behind
        return cloud.flat_figure([*behind, *front, *_shape_keys(cloud), *marks])
    # A picture has no symbols, so the rows that a fit left out are drawn on top of it.
    unnamed = [tabled(trace | {"name": "", "hoverinfo": "text"}, {}) for trace in front]
    legend = [_key(cloud, swatch) for swatch in cloud.colouring.present()]
    pictures = _pictures(cloud, mask)
    pictures = list(map(calm, pictures)) if is_calm and front else pictures
    return cloud.flat_figure([*legend, *unnamed, *marks], images=pictures)


def calm(layer: Trace) -> Trace:
    """Let a trace or a picture of the reference step back."""
    if "marker" in layer:
        layer = layer | {"marker": layer["marker"] | {"size": CALM_SIZE * layer["marker"]["size"]}}
    return layer | {"opacity": CALM_OPACITY * layer.get("opacity", 1)}


def scatter3d(cloud: Cloud, mask: np.ndarray | None = None) -> Figure:
    """Draws a sample that keeps rare groups and small selections."""
    few, mask = found.found_rows(cloud, mask), found.undimmed(mask)
    marks, labels = found.solid_marks(cloud, few, found.within_frame(cloud, few))
    chosen = np.ones(len(cloud), bool) if mask is None else mask
    rows, codes = np.flatnonzero(cloud.placed), np.where(chosen, cloud.colouring.codes, -1)
    drawn = rows[keeping_rare_groups(codes[rows], MAX_MARKERS_3D)]
    size = max(dot_px(len(drawn)) / 2, SMALLEST_PX_3D)
    traces = [cloud.markers(*group, size) for group in by_swatch(cloud, drawn[chosen[drawn]])]
    if len(others := drawn[~chosen[drawn]]):
        traces.append(cloud.markers(others, Swatch(None, "", GREY), size) | {"opacity": FAINT})
    widths = cloud.sides if cloud.equal_scales else np.ones(3)
    axes = [
        {"title": {"text": title}, "range": list(span), "nticks": 6}
        for title, span in zip(cloud.titles, cloud.ranges, strict=True)
    ]
    return cloud.solid_figure([*traces, *_shape_keys(cloud), *marks], axes, widths, labels)


def outline(rule: object, axes: tuple[Axis, ...]) -> list[dict[str, Any]]:
    """Return the shape that was drawn, where it was drawn on these axes."""
    line = {"line": {"color": INK, "width": 1.5, "dash": "dot"}}
    if isinstance(rule, Circle) and rule.axes == axes:
        (x, y), r = rule.centre, rule.radius
        return [{"type": "circle", "x0": x - r, "x1": x + r, "y0": y - r, "y1": y + r, **line}]
    if isinstance(rule, Polygon) and rule.axes == axes:
        corners = "L".join(f"{x},{y}" for x, y in zip(rule.x, rule.y, strict=False))
        return [{"type": "path", "path": f"M{corners}Z", **line}]
    return []


def _markers(cloud: Cloud, rows: np.ndarray, mask: np.ndarray | None) -> list[Trace]:
    """Dimmed rows have traces of their own, where their opacity does not add up to a bright one."""
    bright = np.ones(len(rows), bool) if mask is None else mask[rows]
    dim = _by_group(cloud, rows[~bright], DIMMED * MARKER_OPACITY)
    lit = _by_group(cloud, rows[bright], MARKER_OPACITY)
    if any("colorbar" in trace["marker"] for trace in lit):
        dim = [trace | {"marker": trace["marker"] | {"showscale": False}} for trace in dim]
    return [*dim, *lit]


def _by_group(cloud: Cloud, rows: np.ndarray, opacity: float) -> list[Trace]:
    look = {"opacity": opacity}
    return [cloud.markers(*group, cloud.dot_px) | look for group in by_swatch(cloud, rows)]


def _shape_keys(cloud: Cloud) -> list[Trace]:
    keys = cloud.shaping.present() if cloud.shaping else []
    if cloud.projected is not None:
        keys.append(PROJECTED)
    return [_key(cloud, swatch) for swatch in keys]


def _key(cloud: Cloud, swatch: Swatch) -> Trace:
    """Return a trace without points, which gives a legend its entry or a picture its colour bar."""
    trace = cloud.markers(np.arange(0), swatch, 7)
    if "colorscale" in trace["marker"]:
        trace["marker"]["color"] = [trace["marker"]["cmin"]]
    return trace | {name: [None] for name in "xyz" if name in trace}


def by_swatch(cloud: Cloud, rows: np.ndarray) -> list[tuple[np.ndarray, Swatch]]:
    """Return each swatch's rows. Grey comes first, so that it lies beneath the colours."""
    rows = rows[cloud.placed[rows]]
    codes, swatches = cloud.colouring.codes[rows], cloud.colouring.swatches
    groups = [(rows[codes == code], swatches[code]) for code in np.unique(codes)]
    return sorted(groups, key=lambda group: group[1].colour != GREY)


def _pictures(cloud: Cloud, mask: np.ndarray | None) -> list[dict[str, Any]]:
    whole = picture(cloud.stipple.pixels.grid.ranges, cloud.picture)
    if mask is None:
        return [whole]
    part = cloud.stipple.around(mask)
    chosen = picture(part.pixels.grid.ranges, part.png(mask))
    # Plotly takes two pictures in exactly the same place for one.
    return [whole | {"opacity": DIMMED}, chosen | {"sizex": chosen["sizex"] * (1 + 1e-9)}]
