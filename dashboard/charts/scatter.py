"""Scatter plots of scores, in two and three dimensions."""

from typing import Any

import numpy as np

from dashboard.charts.cloud import Cloud, solid_figure
from dashboard.charts.colouring import Swatch
from dashboard.charts.raster import picture
from dashboard.charts.style import FAINT, GREY, INK, WARNING, Figure, Trace, tabled
from dashboard.core.sampling import keeping_rare_groups
from dashboard.core.selection import Circle, Polygon

# More markers than this make a browser slow, so larger sets are drawn as a picture.
MAX_MARKERS = 5000
MAX_MARKERS_3D = 12_000
PROJECTED = Swatch(None, "projected", INK, "circle-open")


def scatter(cloud: Cloud, mask: np.ndarray | None = None, max_markers: int = MAX_MARKERS) -> Figure:
    lone = _lone_point(cloud, mask)
    mask = None if lone else mask
    if len(cloud) <= max_markers:
        traces = _markers(cloud, np.arange(len(cloud)), mask)
        return cloud.flat_figure([*traces, *_shape_keys(cloud), *lone])
    # A picture has no symbols, so the rows that a fit left out are drawn on top of it.
    hollow = np.empty(0, int) if cloud.projected is None else np.flatnonzero(cloud.projected)
    marked = _markers(cloud, hollow, mask) if len(hollow) <= max_markers else []
    unnamed = [tabled(trace | {"name": "", "hoverinfo": "text"}, {}) for trace in marked]
    legend = [_key(cloud, swatch) for swatch in cloud.colouring.present()]
    return cloud.flat_figure([*legend, *unnamed, *lone], images=_pictures(cloud, mask))


def scatter3d(cloud: Cloud, mask: np.ndarray | None = None) -> Figure:
    """Draws a sample that keeps rare groups and small selections."""
    lone = _lone_point(cloud, mask)
    chosen = np.ones(len(cloud), bool) if mask is None or lone else mask
    drawn = keeping_rare_groups(np.where(chosen, cloud.colouring.codes, -1), MAX_MARKERS_3D)
    size = _marker_size(len(drawn)) / 2
    traces = [cloud.markers(*group, size) for group in _by_swatch(cloud, drawn[chosen[drawn]])]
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


def outline(rule: object, axes: tuple[int, ...]) -> list[dict[str, Any]]:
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
    traces = []
    for members, swatch in _by_swatch(cloud, rows):
        trace = cloud.markers(members, swatch, _marker_size(len(cloud))) | {"opacity": 0.85}
        if mask is not None:
            trace["selectedpoints"] = np.flatnonzero(mask[members]).tolist()
            trace["unselected"] = {"marker": {"opacity": FAINT}}
        traces.append(trace)
    return traces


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


def _marker_size(count: int) -> float:
    return float(np.clip(30 * count**-0.25, 3.5, 11))


def _by_swatch(cloud: Cloud, rows: np.ndarray) -> list[tuple[np.ndarray, Swatch]]:
    """Return each swatch's rows. Grey comes first, so that it lies beneath the colours."""
    codes, swatches = cloud.colouring.codes[rows], cloud.colouring.swatches
    groups = [(rows[codes == code], swatches[code]) for code in np.unique(codes)]
    return sorted(groups, key=lambda group: group[1].colour != GREY)


def _lone_point(cloud: Cloud, mask: np.ndarray | None) -> list[Trace]:
    """A single selected row would be lost among the others, so it gets a ring."""
    if mask is None or np.count_nonzero(mask) != 1:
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
