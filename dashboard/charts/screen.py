"""Gives a browser a figure's many points and lines as one image, in the place of an element each.

The image is SVG, so it is sharp on any screen, and its symbols keep their size however it is
stretched. Traces without markers stay behind for the pointer to find.
"""

import base64
from collections import defaultdict
from itertools import pairwise
from typing import Any

import numpy as np
import orjson

from dashboard.charts.cloud import HOLLOW, is_cloud
from dashboard.charts.raster import picture
from dashboard.charts.style import INK, Figure, Trace, along_ramp
from dashboard.core.density import Range

SVG_PREFIX = "data:image/svg+xml;base64,"
# An image has this many steps along each side. It reaches this many frames beyond its chart,
# for a wide card and for panning, and this share of a frame beyond its points, for their rims.
STEPS, LINE_STEPS, REACH, RIM = 9999, 999, 2, 0.1
MANY_LINES, FEW_MARKERS = 20, 100
_CAPS = {"circle": "round", "square": "square"}
# The corners of each symbol lie at these radii in turn, from this angle in degrees.
_PLUS = (1.26, 1.26, 0.57)
_OUTLINES = {
    "circle": ((1,) * 24, 0),
    "square": ((2**0.5,) * 4, 45),
    "diamond": ((1.3,) * 4, 0),
    "cross": (_PLUS * 4, -15),
    "x": (_PLUS * 4, 30),
    "star": ((1.4, 0.55) * 5, -90),
    **{
        f"triangle-{way}": ((1.2,) * 3, angle)
        for way, angle in (("right", 0), ("down", 90), ("left", 180), ("up", -90))
    },
}


def on_screen(figure: Figure) -> Figure:
    traces, images = [], list(figure["layout"].get("images", ()))
    clouds: dict[tuple[str, str], list[Trace]] = defaultdict(list)
    for trace in figure["data"]:
        if is_cloud(trace) and not _stands_out(trace):
            clouds[trace.get("xaxis", "x"), trace.get("yaxis", "y")].append(trace)
        elif _is_tangle(trace):
            image, corners = _tangle(trace)
            images.append(image)
            traces.append(trace | corners | {"mode": "none"})
        else:
            traces.append(trace)
    for (across, up), layers in clouds.items():
        frame = [figure["layout"][f"{axis[0]}axis{axis[1:]}"]["range"] for axis in (across, up)]
        images.append(_dots(layers, frame) | {"xref": across, "yref": up})
        traces[:0] = [*_unmarked(layers), *_keys(layers)]
    return {"data": traces, "layout": figure["layout"] | {"images": images}}


def _stands_out(trace: Trace) -> bool:
    """A few markers with an edge stay in front of the lines, where no image can be."""
    return "color" in trace["marker"].get("line", {}) and len(trace["text"]) <= FEW_MARKERS


def has_image_of_traces(figure: Figure) -> bool:
    return any(one["source"].startswith(SVG_PREFIX) for one in figure["layout"].get("images", ()))


def _is_tangle(trace: Trace) -> bool:
    is_plain = trace.get("mode") == "lines" and trace.get("hoverinfo") == "skip"
    is_solid = is_plain and "fill" not in trace and "dash" not in trace["line"]
    if not (is_solid and "xaxis" not in trace and isinstance(trace["y"], np.ndarray)):
        return False
    return MANY_LINES < np.isnan(trace["y"]).sum() < len(trace["y"])


def _tangle(trace: Trace) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return an image of a trace's lines, and two corners that give the axes their ranges."""
    known = np.isfinite(trace["x"]) & np.isfinite(trace["y"])
    places = np.array([trace["x"][known], trace["y"][known]]).T
    low, high = places.min(axis=0), places.max(axis=0)
    ranges = _padded(low, high, RIM * np.where(high > low, high - low, 1))
    steps = np.rint(LINE_STEPS * _shares(places, ranges)).astype(np.int16)
    numbers, ends = steps.ravel(), (2 * np.cumsum(known)[~known]).tolist()
    runs = [numbers[start:end] for start, end in pairwise([0, *ends, len(numbers)]) if start < end]
    # Each line is an element of its own, so that their opacities add up.
    points = _listed(runs)[1:-1].replace("],[", '"/><polyline points="')
    lines = f'<polyline points="{points}"/>'
    look = f'fill="none" stroke="{trace["line"]["color"]}" stroke-width="{trace["line"]["width"]}"'
    corners = {"x": [low[0], high[0]], "y": [low[1], high[1]]}
    return _image(_stretched(lines, look, LINE_STEPS), ranges), corners


def _dots(layers: list[Trace], frame: list[Range]) -> dict[str, Any]:
    places = [np.column_stack([layer["x"], layer["y"]]).astype(float) for layer in layers]
    every, (start, end) = np.concatenate(places), np.transpose(frame)
    # Equal scales widen the shorter axis, and reach is given for that at little cost.
    reach = REACH * (end - start).max()
    low, high = (np.clip(edge, start - reach, end + reach) for edge in (every.min(0), every.max(0)))
    ranges = _padded(low, high, RIM * (end - start))
    drawn = (
        _layer(layer, _shares(some, ranges), number)
        for number, (layer, some) in enumerate(zip(layers, places, strict=True))
    )
    return _image("".join(drawn), ranges)


def _layer(trace: Trace, shares: np.ndarray, number: int) -> str:
    marker, inside = trace["marker"], ((shares >= 0) & (shares <= 1)).all(axis=1)
    symbol, colour, opacity = marker["symbol"], marker["color"], trace.get("opacity", 1)
    if isinstance(colour, str) and isinstance(symbol, str) and symbol in _CAPS:
        # The cap of a line without length is a dot, and all of them are one element.
        steps = np.rint(STEPS * shares[inside]).astype(np.int16)
        path = _listed(steps)[1:-1].replace("],[", "h0M")
        look = f'stroke="{colour}" stroke-opacity="{opacity}" stroke-width="{marker["size"]:.2f}"'
        dots = f'<path d="M{path}h0" stroke-linecap="{_CAPS[symbol]}"/>' if len(steps) else ""
        return _stretched(dots, look, STEPS)
    kinds, which = np.unique(np.resize(symbol, len(shares))[inside], return_inverse=True)
    shapes = "".join(_symbol(kind, f"s{number}-{n}", marker) for n, kind in enumerate(kinds))
    tints = np.resize(_tints(marker), len(shares))[inside]
    each = zip(which.tolist(), (100 * shares[inside]).tolist(), tints.tolist(), strict=True)
    uses = "".join(
        f'<use href="#s{number}-{n}" x="{x:.2f}%" y="{y:.2f}%"{tint}/>' for n, (x, y), tint in each
    )
    shared = f' color="{colour}"' if isinstance(colour, str) else ""
    return f'<defs>{shapes}</defs><g opacity="{opacity}"{shared}>{uses}</g>'


def _tints(marker: dict[str, Any]) -> list[str]:
    if isinstance(marker["color"], str):
        return [""]
    shares = (marker["color"] - marker["cmin"]) / (marker["cmax"] - marker["cmin"] or 1)
    return [f' color="#{bytes(rgb).hex()}"' for rgb in along_ramp(shares).astype(np.uint8)]


def _symbol(kind: str, name: str, marker: dict[str, Any]) -> str:
    radii, start = _OUTLINES[kind.removesuffix(HOLLOW)]
    angles = np.radians(start) + 2 * np.pi * np.arange(len(radii)) / len(radii)
    corners = marker["size"] / 2 * np.multiply(radii, [np.cos(angles), np.sin(angles)]).T
    edge, is_hollow = marker.get("line", {}), kind.endswith(HOLLOW)
    fill, stroke = ("none", "currentColor") if is_hollow else ("currentColor", edge.get("color"))
    look = f'fill="{fill}" stroke="{stroke or "none"}" stroke-width="{edge.get("width", 1):.2f}"'
    return f'<polygon id="{name}" points="{_listed(corners.round(2).ravel())}" {look}/>'


def _unmarked(layers: list[Trace]) -> list[Trace]:
    """Return a trace for each group that is the same whatever is selected, and so is sent once."""
    groups: dict[str, list[Trace]] = defaultdict(list)
    for layer in layers:
        groups[layer["name"]].append(layer)
    traces = []
    for _, parts in sorted(groups.items()):
        x, y, labels = (np.concatenate([one[key] for one in parts]) for key in ("x", "y", "text"))
        order, colour = np.lexsort((y, x)), parts[0]["marker"]["color"]
        kept = ("type", "name", "hoverinfo", "xaxis", "yaxis")
        look = {key: parts[0][key] for key in kept if key in parts[0]}
        label = parts[0]["hoverlabel"] | {"bgcolor": colour if isinstance(colour, str) else INK}
        points = {"x": x[order], "y": y[order], "text": labels[order].tolist()}
        traces.append(look | points | {"mode": "none", "hoverlabel": label, "showlegend": False})
    return traces


def _keys(layers: list[Trace]) -> list[Trace]:
    """Plotly gives a trace its colour bar, or its line of a legend, even if it has no points."""
    keys = []
    for layer in layers:
        marker, is_listed = layer["marker"], layer.get("showlegend", False)
        if "colorbar" in marker:
            marker = marker | {"color": [marker["cmin"]]}
        if is_listed or marker.get("showscale", "colorbar" in marker):
            look = {key: layer[key] for key in layer.keys() & {"name", "opacity", "legendrank"}}
            look["marker"] = marker | {"symbol": np.ravel(marker["symbol"])[0].item()}
            keys.append(
                look | {"mode": "markers", "x": [None], "y": [None], "showlegend": is_listed}
            )
    return keys


def _padded(low: np.ndarray, high: np.ndarray, margins: np.ndarray) -> tuple[Range, ...]:
    return tuple(zip((low - margins).tolist(), (high + margins).tolist(), strict=True))


def _shares(places: np.ndarray, ranges: tuple[Range, ...]) -> np.ndarray:
    """Return (places, 2): how far across an image each is, and how far down."""
    (left, right), (bottom, top) = ranges
    return (places - (left, top)) / (right - left, bottom - top)


def _listed(numbers: np.ndarray | list[np.ndarray]) -> str:
    return orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode()


def _stretched(lines: str, look: str, steps: int) -> str:
    return f'<svg viewBox="0 0 {steps} {steps}" preserveAspectRatio="none" {look}>{lines}</svg>'


def _image(content: str, ranges: tuple[Range, ...]) -> dict[str, Any]:
    style = "<style>path,polyline{vector-effect:non-scaling-stroke}</style>"
    document = f'<svg xmlns="http://www.w3.org/2000/svg">{style}{content}</svg>'
    return picture(ranges, SVG_PREFIX + base64.b64encode(document.encode()).decode())
