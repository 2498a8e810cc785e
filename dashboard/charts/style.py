"""What all charts share. The colours work on a light and on a dark page."""

import html
from typing import Any

import numpy as np

Figure = dict[str, Any]
Trace = dict[str, Any]

# Okabe and Ito's colour-blind-safe set, continued with Paul Tol's.
PALETTE = (
    *("#0f7fc4", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"),
    *("#7a68c9", "#999933", "#b44ca2", "#44aa99", "#b0703c", "#ee8866"),
)
ACCENT, SECOND, WARNING, GREY, INK = PALETTE[0], PALETTE[1], PALETTE[3], "#9aa1ab", "#747c88"
# For groups beyond the palette: each as far as can be from all before it, at a like lightness.
MORE_COLOURS = (
    *("#58d060", "#f898f8", "#a890f8", "#687800", "#b0c088", "#f0a8b8"),
    *("#906880", "#00d0c8", "#c04858", "#407880", "#f05868", "#5890f8"),
    *("#b0b8f0", "#50a818", "#c060d0", "#b8c000", "#7888b8", "#788860"),
    *("#009028", "#f870c0", "#b89068", "#e8b080", "#008058", "#00a0c8"),
)
FOUND = "#e0218a"  # no group has it
CONTIG_COLOURS = (ACCENT, "#8fbfe0")
GRID = "rgba(128,136,148,0.18)"
# The hues of viridis, between the darkest that shows on a dark page and the lightest on a light.
RAMP = ("#6a67ce", "#3585c5", "#1c9ba3", "#27ad7c", "#62bf52", "#a9c92c", "#e8ce1c")
# From a lone point without a group to a crowd of them.
CROWD_RAMP = (ACCENT, *RAMP[2:])
COLOURSCALE, CROWD_SCALE = (
    list[list[Any]]([step / (len(ramp) - 1), colour] for step, colour in enumerate(ramp))
    for ramp in (RAMP, CROWD_RAMP)
)
FONT = "Inter, system-ui, -apple-system, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif"
FAINT = 0.2  # opacity of what is not selected
# Opacities of a cloud's points, which do not add up where they overlap.
MARKER_OPACITY, DIMMED = 0.85, 0.4
MARGIN = {"l": 52, "r": 12, "t": 8, "b": 38}
# A longer legend would crowd out a small chart.
MAX_LEGEND = 3
LEGEND_ABOVE = {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"}


def text(value: object) -> str:
    """Plotly reads labels as HTML, so users' text is escaped."""
    return html.escape(str(value), quote=False)


def rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))


def along_ramp(shares: np.ndarray, ramp: tuple[str, ...] = RAMP) -> np.ndarray:
    """Return (shares, 3): red, green and blue at these places of the ramp, from 0 to 1."""
    stops, channels = np.linspace(0, 1, len(ramp)), np.transpose([rgb(stop) for stop in ramp])
    return np.transpose([np.interp(shares, stops, channel) for channel in channels])


def translucent(colour: str, opacity: float) -> str:
    return f"rgba({','.join(map(str, rgb(colour)))},{opacity})"


def compact(values: np.ndarray) -> np.ndarray:
    """Single precision is ample for drawing, and halves what is sent."""
    return np.ascontiguousarray(values, np.float32)


def shortened(name: object, most: int) -> str:
    whole = str(name)
    return whole if len(whole) <= most else whole[: most - 1] + "…"


def dots(x: Any, y: Any, marker: dict[str, Any], **more: Any) -> Trace:
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker, **more}


def bars(x: Any, y: Any, colour: str | list[str], **more: Any) -> Trace:
    return {"type": "bar", "x": x, "y": y, "marker": {"color": colour}, **more}


def anchor(x: float, y: float) -> Trace:
    """Return an unseen point, for a chart that would otherwise have pictures but no trace."""
    return dots([x], [y], {"size": 1}, opacity=0, hoverinfo="skip", showlegend=False)


def curve(x: Any, y: Any, colour: str, width: float, **more: Any) -> Trace:
    """Return a line, which NaN breaks. It answers the pointer only if given a `hovertemplate`."""
    hover = {} if "hovertemplate" in more else {"hoverinfo": "skip"}
    line = {"color": colour, "width": width}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, **hover, **more}


def area(x: Any, y: Any, colour: str) -> Trace:
    """Return the inside of an outline, or of several with NaN between them."""
    look = {"mode": "none", "fill": "toself", "fillcolor": colour, "showlegend": False}
    return curve(compact(x), compact(y), colour, 0, **look)


def steps(edges: Any, heights: Any, colour: str, width: float, fill: float, **more: Any) -> Trace:
    """Return the outline of a histogram. `fill` is the opacity of its inside."""
    trace = curve(edges, np.append(heights, 0), colour, width, **more)
    trace["line"]["shape"] = "hv"
    return trace | {"fill": "tozeroy", "fillcolor": translucent(colour, fill)}


def tabled(trace: Trace, table: dict[str, Any]) -> Trace:
    """Give a trace the columns that a report has in its stead. With none, it has no rows."""
    return trace | {"meta": {"table": table}}


def axis(title: str = "", **more: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "standoff": 6, "font": {"size": 12}},
        "gridcolor": GRID,
        "zeroline": False,
        "automargin": True,
        "ticklabelstandoff": 3,
        # The margins make room, and it is slow to measure each label against them.
        "ticklabeloverflow": "allow",
        **more,
    }


def colourbar(title: str, **more: Any) -> dict[str, Any]:
    heading = {"text": text(title), "side": "right"}
    return {"title": heading, "thickness": 10, "len": 0.5, "outlinewidth": 0, **more}


def figure(traces: list[Trace], **layout: Any) -> Figure:
    return {
        "data": traces,
        "layout": {
            "font": {"family": FONT, "size": 11, "color": INK},
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
            "margin": dict(MARGIN),
            "showlegend": False,
            "hovermode": "closest",
            "dragmode": False,
            **layout,
        },
    }


def panel(traces: list[Trace], legend: bool = False, **layout: Any) -> Figure:
    """Return a small chart, with its legend in one line above it."""
    return figure(traces, showlegend=legend, legend=LEGEND_ABOVE, **layout)


def message(words: str) -> Figure:
    """Return a figure that has nothing to draw, and the reason, for the page to show."""
    return figure([], xaxis={"visible": False}, yaxis={"visible": False}, meta={"message": words})
