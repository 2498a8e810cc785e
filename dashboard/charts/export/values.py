"""Plotly's numbers, colours, text and lines in matplotlib's terms."""

import html
import re
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.colors import LinearSegmentedColormap, to_rgba

from dashboard.charts.style import INK

Settings = dict[str, Any]

# The page's text is this tall, and whatever is given in pixels keeps its size next to the text.
FONT_PIXELS = 11
THINNEST_PT = 0.25


def numbers(values: Any) -> np.ndarray:
    """A figure that has been to the browser has lists, with None for NaN."""
    return np.array(values, float)


def points(pixels: Any) -> Any:
    return numbers(pixels) * rcParams["font.size"] / FONT_PIXELS


def em(count: float = 1) -> float:
    """Return this many heights of the text, in inches."""
    return count * rcParams["font.size"] / 72


def words(label: str | None) -> str:
    """Users' text arrives escaped."""
    return printable(html.unescape(label or ""))


def printable(text: str) -> str:
    """Control codes have no glyph, and make an SVG file unreadable."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", " ", text)


def title(settings: Settings) -> str:
    return words(settings.get("title", {}).get("text"))


def colour(css: str, opacity: float = 1) -> tuple[float, ...]:
    if css.startswith("rgb"):
        red, green, blue, alpha = [*map(float, re.findall(r"[\d.]+", css)), 1][:4]
        return red / 255, green / 255, blue / 255, alpha * opacity
    *channels, alpha = to_rgba(css)
    return *channels, alpha * opacity


def colours(given: Any, count: int) -> np.ndarray:
    """Return (count, 4) from one colour, or from one for each point."""
    names, places = np.unique(given, return_inverse=True)
    return np.array([colour(name) for name in names]).reshape(-1, 4)[np.resize(places, count)]


def colour_map(scale: Any) -> LinearSegmentedColormap:
    steps: Any = [(step, colour(str(css))) for step, css in scale]
    return LinearSegmentedColormap.from_list("", steps)


def line_style(line: Settings, opacity: float = 1) -> dict[str, Any]:
    width = float(points(line.get("width", 2)))
    return {
        "color": colour(line.get("color", INK), opacity),
        "linewidth": width and max(0.85 * width, THINNEST_PT),
        "linestyle": ":" if line.get("dash") == "dot" else "-",
    }
