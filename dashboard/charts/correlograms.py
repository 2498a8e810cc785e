"""The grid of correlograms: a unit with itself on the diagonal, and with the others beside it."""

import numpy as np

from dashboard.charts import style
from dashboard.charts.colouring import unit_swatch
from dashboard.charts.style import GREY, GRID, WARNING, Figure, Trace, axis, compact, translucent
from dashboard.spikes.correlograms import Correlograms
from dashboard.spikes.summaries import REFRACTORY_MS

MAX_UNITS = 8
CELL_WIDTH, CELL_HEIGHT = 0.92, 0.86  # of the distance between cells


def correlogram_grid(found: Correlograms, refractory_ms: float = REFRACTORY_MS) -> Figure:
    """Each cell has its own scale, and shows the column's unit around spikes of the row's."""
    if not found.units:
        return style.message(
            "There are no units yet. Sort the spikes, or make a unit from a selection."
        )
    size, step_ms = min(len(found.units), MAX_UNITS), found.lags_ms[1] - found.lags_ms[0]
    edges_ms = np.append(found.lags_ms - step_ms / 2, found.lags_ms[-1] + step_ms / 2)
    per_ms = CELL_WIDTH / np.ptp(edges_ms)
    traces = [
        _boxes(size, CELL_WIDTH / 2, GRID.replace("0.18", "0.08")),
        _boxes(size, min(refractory_ms * per_ms, CELL_WIDTH / 2), translucent(WARNING, 0.2)),
        *(_cell(found, row, column, edges_ms * per_ms) for row, column in np.ndindex(size, size)),
    ]
    names, places = [str(unit) for unit in found.units[:size]], np.arange(size)
    title = f"Unit (lags of ±{found.lags_ms[-1]:g} ms)"
    if size < len(found.units):
        title += f", first {size} of {len(found.units)}"
    ticks = {"ticktext": names, "showgrid": False}
    return style.panel(
        traces,
        xaxis=axis(title, tickvals=places, range=[-0.5, size - 0.5], **ticks),
        yaxis=axis("Unit", tickvals=CELL_HEIGHT / 2 - places, range=[0.95 - size, 0.95], **ticks),
    )


def _cell(found: Correlograms, row: int, column: int, edges: np.ndarray) -> Trace:
    counts = found.counts[row, column]
    # The outline rises from the floor, crosses each bin, and comes down again.
    outline = np.pad(np.repeat(counts, 2), 1)
    lags_ms = np.pad(np.repeat(found.lags_ms, 2), 1, mode="edge")
    colour = unit_swatch(found.units[row]).colour if row == column else GREY
    about = "" if found.exact else "about "
    first, second = int(found.units[row]), int(found.units[column])
    trace = style.curve(
        compact(column + np.repeat(edges, 2)),
        compact(CELL_HEIGHT * outline / max(counts.max(), 1) - row),
        colour,
        0.5,
        fill="toself",
        fillcolor=translucent(colour, 0.85),
        customdata=compact(np.column_stack([lags_ms, np.pad(outline[1:-1], 1, mode="edge")])),
        hoveron="points",
        hovertemplate=f"unit {second}, %{{customdata[0]:.3~f}} ms after unit {first}: "
        f"{about}%{{customdata[1]:,d}}<extra></extra>",
    )
    table = {"Reference unit": first, "Unit": second, "Lag (ms)": found.lags_ms}
    return style.tabled(trace, table | {"Count" if found.exact else "Estimated count": counts})


def _boxes(size: int, half_width: float, colour: str) -> Trace:
    """Shade the middle of every cell, in one trace with gaps."""
    rows, columns = np.indices((size, size)).reshape(2, -1, 1)
    x = compact((columns + half_width * np.array([-1, 1, 1, -1, -1, np.nan])).ravel())
    y = compact((CELL_HEIGHT * np.array([0, 0, 1, 1, 0, np.nan]) - rows).ravel())
    return style.curve(x, y, colour, 0, mode="none", fill="toself", fillcolor=colour)
