"""Scatter plots of scores, in two and three dimensions."""

from typing import Any

import numpy as np

from dashboard.charts.cloud import Cloud, solid_figure
from dashboard.charts.colouring import Swatch
from dashboard.charts.raster import picture
from dashboard.charts.style import FAINT, GREY, INK, WARNING, Figure, Trace, tabled
from dashboard.core.sampling import keeping_rare_groups
from dashboard.core.selection import Axis, Circle, Polygon

# More markers than this make a browser slow, so larger sets are drawn as a picture.
MAX_MARKERS = 5000
MAX_MARKERS_3D = 12_000
CALM_FROM_SHARE, CALM_OPACITY, CALM_SIZE = 0.1, 0.5, 0.85
PROJECTED = Swatch(None, "projected", INK, "circle-open")


def scatter(cloud: Cloud, mask: np.ndarray | None = None, scale: float = 1) -> Figure:
    """Rows that a fit left out lie in front. If many, the others step back until a selection."""
    lone = _lone_point(cloud, mask)
    mask = None if lone else mask
    hollow = np.zeros(len(cloud), bool) if cloud.projected is None else cloud.projected
    size = scale * marker_size(len(cloud))
    is_calm = mask is None and hollow.mean() >= CALM_FROM_SHARE
    front = _markers(cloud, np.flatnonzero(hollow & (hollow.sum() <= MAX_MARKERS)), mask, size)
    for trace in front:
        trace["marker"]["line"] = {"width": size / 5}
    if len(cloud) <= MAX_MARKERS:
        behind = _markers(cloud, np.flatnonzero(~hollow), mask, size)
        behind = list(map(calm, behind)) if is_calm else behind
        return cloud.flat_figure([*behind, *front, *_shape_keys(cloud), *lone])
    # A picture has no symbols, so the rows that a fit left out are drawn on top of it.
    unnamed = [tabled(trace | {"name": "", "hoverinfo": "text"}, {}) for trace in front]
    legend = [_key(cloud, swatch) for swatch in cloud.colouring.present()]
    pictures = _pictures(cloud, mask)
    pictures = list(map(calm, pictures)) if is_calm and front else pictures
    return cloud.flat_figure([*legend, *unnamed, *lone], images=pictures)


def calm(layer: Trace) -> Trace:
    """Let a trace or a picture of the reference step back."""
    if "marker" in layer:
        layer = layer | {"marker": layer["marker"] | {"size": CALM_SIZE * layer["marker"]["size"]}}
    return layer | {"opacity": CALM_OPACITY * layer.get("opacity", 1)}


def scatter3d(cloud: Cloud, mask: np.ndarray | None = None) -> Figure:
    """Draws a sample that keeps rare groups and small selections."""
    lone = _lone_point(cloud, mask)
    chosen = np.ones(len(cloud), bool) if mask is None or lone else mask
    rows, codes = np.flatnonzero(cloud.placed), np.where(chosen, cloud.colouring.codes, -1)
    drawn = rows[keeping_rare_groups(codes[rows], MAX_MARKERS_3D)]
    size = marker_size(len(drawn)) / 2
    traces = [cloud.markers(*group, size) for group in by_swatch(cloud, drawn[chosen[drawn]])]
    if len(others := drawn[~chosen[drawn]]):
        traces.append(cloud.markers(others, Swatch(None, "", GREY), size) | {"opacity": FAINT})
    widths = np.ptp(cloud.ranges, axis=1) if cloud.equal_scales else np.ones(3)
    axes = [
        {"title": {"text": title}, "range": list(span), "nticks": 6}
        for title, span in zip(cloud.titles, cloud.ranges, strict=True)
    ]
    return solid_figure(
        [*traces, *_shape_keys(cloud), *lone],
        axes,
        (1.25 * widths / np.sqrt(widths.max() * widths.mean())).tolist(),
    )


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


def _markers(cloud: Cloud, rows: np.ndarray, mask: np.ndarray | None, size: float) -> list[Trace]:
    return [
        cloud.markers(members, swatch, size) | {"opacity": 0.85} | selected_among(members, mask)
        for members, swatch in by_swatch(cloud, rows)
    ]


def selected_among(rows: np.ndarray, mask: np.ndarray | None) -> Trace:
    """Return the settings that fade those of a trace's rows that are not selected."""
    if mask is None:
        return {}
    chosen = np.flatnonzero(mask[rows]).tolist()
    return {"selectedpoints": chosen, "unselected": {"marker": {"opacity": FAINT}}}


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


def marker_size(count: int) -> float:
    return float(np.clip(30 * count**-0.25, 3.5, 11))


def by_swatch(cloud: Cloud, rows: np.ndarray) -> list[tuple[np.ndarray, Swatch]]:
    """Return each swatch's rows. Grey comes first, so that it lies beneath the colours."""
    rows = rows[cloud.placed[rows]]
    codes, swatches = cloud.colouring.codes[rows], cloud.colouring.swatches
    groups = [(rows[codes == code], swatches[code]) for code in np.unique(codes)]
    return sorted(groups, key=lambda group: group[1].colour != GREY)


def _lone_point(cloud: Cloud, mask: np.ndarray | None) -> list[Trace]:
    """A single selected row would be lost among the others, so it gets a ring."""
    if mask is None or np.count_nonzero(mask) != 1 or not cloud.placed[mask].all():
        return []
    ring = cloud.markers(np.flatnonzero(mask), Swatch(None, "", WARNING, "circle-open"), 14)
    ring["marker"]["line"] = {"width": 2.5, "color": WARNING}
    return [ring]


def _pictures(cloud: Cloud, mask: np.ndarray | None) -> list[dict[str, Any]]:
    whole = picture(cloud.pixels.grid, cloud.picture)
    if mask is None:
        return [whole]
    # Plotly takes two pictures in exactly the same place for one.
    chosen = {"source": cloud.pixels.png(mask), "sizex": whole["sizex"] * (1 + 1e-9)}
    return [whole | {"opacity": FAINT}, whole | chosen]
