"""Markers, each with its own colour, size, symbol and opacity."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path

from dashboard.charts.cloud import HOLLOW
from dashboard.charts.export.values import colour_map, colours, numbers, points
from dashboard.charts.style import Trace

# Beyond this many markers in a chart a vector file gets slow to open, so they become a picture.
MAX_VECTOR_MARKERS = 5000
# Beyond this many in a trace, those that look alike are stamped together, a batch at a time.
STAMPED_FROM, BATCHES, SHADES = 20_000, 12, 48
# A figure is smaller than a screen, and its markers would crowd it at their full size.
SHRUNK = 0.8
KEY_PIXELS, OUTLINE_PIXELS = 7, 1.2
_SHAPES = {
    **{"circle": "o", "square": "s", "diamond": "D", "cross": "P", "x": "X", "star": "*"},
    **{"triangle-up": "^", "triangle-down": "v", "triangle-left": "<", "triangle-right": ">"},
}


@dataclass(frozen=True)
class Markers:
    """An entry for each point, in the order of drawing."""

    places: np.ndarray  # (points, 2 or 3)
    faces: np.ndarray
    edges: np.ndarray
    sizes_pt: np.ndarray
    widths_pt: np.ndarray
    shapes: np.ndarray

    @classmethod
    def of(cls, trace: Trace) -> "Markers":
        marker = trace["marker"]
        places = np.column_stack([numbers(trace[name]) for name in "xyz" if name in trace])
        count, line = len(places), marker.get("line", {})
        symbols, which = np.unique(marker.get("symbol", "circle"), return_inverse=True)
        which = np.resize(which, count)
        shapes = np.array([_SHAPES[name.removesuffix(HOLLOW)] for name in symbols], str)
        hollow = np.array([name.endswith(HOLLOW) for name in symbols])[which]
        faces = _faces(marker, count)
        edges = np.where(hollow[:, None], faces, colours(line.get("color", "#444444"), count))
        opacity = trace.get("opacity", 1)
        faces[:, 3] *= opacity * ~hollow
        edges[:, 3] *= opacity
        widths = np.resize(numbers(line.get("width", 0)), count)
        widths = np.where(hollow & (widths == 0), OUTLINE_PIXELS, widths)
        sizes = np.resize(SHRUNK * points(marker.get("size", 6)), count)
        return cls(places, faces, edges, sizes, 0.85 * points(widths), shapes[which])

    @classmethod
    def joined(cls, parts: list["Markers"]) -> "Markers":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def take(self, rows: Any) -> "Markers":
        return Markers(*(values[rows] for values in vars(self).values()))

    def draw(self, axes: Any, dense: bool) -> None:
        shown = self.take(np.isfinite(self.places).all(axis=1))
        if len(shown.places) > STAMPED_FROM:
            for rows in np.array_split(np.arange(len(shown.places)), BATCHES):
                shown.take(rows)._stamp(axes)
        elif len(shown.places):
            shown._scatter(axes, dense)

    def key(self) -> dict[str, Any]:
        """Return how these look in a legend: never faint, and plain where their symbols differ."""
        row = int(self.faces[:, 3].argmax())
        face, edge = self.faces[row], self.edges[row]
        solid = {"markerfacecolor": face[:3] if face[3] else "none", "markeredgecolor": edge[:3]}
        plain = {"marker": "o"} if (self.shapes != self.shapes[0]).any() else {}
        return self._look(row) | solid | plain | {"markersize": 0.9 * float(points(KEY_PIXELS))}

    def _look(self, row: int) -> dict[str, Any]:
        return {
            "marker": self.shapes[row],
            "markersize": self.sizes_pt[row],
            "markerfacecolor": self.faces[row],
            "markeredgecolor": self.edges[row],
            "markeredgewidth": self.widths_pt[row],
        }

    def _scatter(self, axes: Any, dense: bool) -> None:
        drawn = axes.scatter(
            *self.places.T,
            s=self.sizes_pt**2,
            facecolors=self.faces,
            edgecolors=self.edges,
            linewidths=self.widths_pt,
            rasterized=dense,
        )
        paths = {shape: _path(shape) for shape in set(self.shapes)}
        drawn.set_paths([paths[shape] for shape in (self.shapes if len(paths) > 1 else paths)])

    def _stamp(self, axes: Any) -> None:
        looks = (255 * self.faces).astype(np.uint8).view(np.uint32).ravel().astype(np.int64)
        looks += self.shapes.astype("U1").view(np.uint32).astype(np.int64) << 32
        _, first, which = np.unique(looks, return_index=True, return_inverse=True)
        for kind in np.argsort(first):
            look = self._look(first[kind])
            look |= {"linestyle": "", "rasterized": True, "in_layout": False, "zorder": 1}
            axes.plot(*self.places[which == kind].T, **look)


def _faces(marker: dict[str, Any], count: int) -> np.ndarray:
    if "colorscale" not in marker:
        return colours(marker["color"], count)
    values, low, high = np.resize(numbers(marker["color"]), count), marker["cmin"], marker["cmax"]
    ramp = colour_map(marker["colorscale"])
    ramp = ramp.resampled(SHADES) if count > STAMPED_FROM else ramp
    return np.array(ramp((values - low) / (high - low or 1))).reshape(-1, 4)


def _path(shape: str) -> Path:
    """Squares and diamonds are trimmed, so that every symbol has about the same weight."""
    style = MarkerStyle(shape)
    scale = {"s": 0.9, "D": 0.85, "P": 1.15, "X": 1.15, "*": 1.3}.get(shape, 1)
    return style.get_path().transformed(style.scaled(scale).get_transform())
