"""Who was present when: a row for each neuron, a point for each day that it was seen."""

import numpy as np
import pandas as pd

from dashboard.charts import style
from dashboard.charts.style import ACCENT, GREY, SECOND, Figure, Trace, axis, figure, message

MAX_NEURON_TICKS, MAX_DAY_TICKS = 24, 20
# Points are sized to fit a chart of about this height.
HEIGHT_PX = 320
_COLUMNS = ("neuron", "day", "electrode", "unit")


def presence(neurons: pd.DataFrame, n_days: int, selected: int | None = None) -> Figure:
    """Draw a table of day, electrode, unit and neuron. Each point's customdata is its neuron."""
    if neurons.empty:
        return message("There are no units to follow. Sort the days first.")
    # By arrival and then by length of stay, so that losses read as a staircase.
    stays = neurons.groupby("neuron")["day"].agg(["min", "max"])
    stays = stays.sort_values(["min", "max"], ascending=[True, False], kind="stable")
    rows = pd.Series(np.arange(1, len(stays) + 1), stays.index)
    points = neurons.assign(row=neurons["neuron"].map(rows)).sort_values(["row", "day"])
    size = float(np.clip(HEIGHT_PX / len(rows), 2.5, 11))
    once = ~points["neuron"].duplicated(keep=False)
    traces = [
        *_stays(points, float(np.clip(0.6 * HEIGHT_PX / len(rows), 0.5, 3))),
        _points(points[once], GREY, size),
        _points(points[~once], ACCENT, size),
        style.tabled(_points(points[points["neuron"] == selected], SECOND, size + 4), {}),
    ]
    days = list(range(1, n_days + 1, -(-n_days // MAX_DAY_TICKS)))
    margin = max(0.5, len(rows) / 80)
    y = axis("Neurons, in order of arrival", range=[len(rows) + margin, 1 - margin], showgrid=False)
    if len(rows) <= MAX_NEURON_TICKS:
        y |= axis("Neuron", tickvals=rows.tolist(), ticktext=list(map(str, rows.index)))
    x = axis("Day", tickvals=days, range=[0.6, n_days + 0.4], showgrid=False)
    return figure([trace for trace in traces if len(trace["x"])], xaxis=x, yaxis=y)


def _stays(points: pd.DataFrame, width: float) -> list[Trace]:
    """Join each neuron's days; the line is dotted across days that it missed."""
    steps = points.assign(until=points.groupby("row")["day"].shift(-1), pause=np.nan).dropna(
        subset="until"
    )
    bridged = steps["until"] > steps["day"] + 1
    traces = []
    for part in (steps[~bridged], steps[bridged]):
        x = part[["day", "until", "pause"]].to_numpy(np.float32).ravel()
        y = part[["row", "row", "pause"]].to_numpy(np.float32).ravel()
        traces.append(style.curve(x, y, ACCENT, width))
    traces[1]["line"]["dash"] = "dot"
    return traces


def _points(points: pd.DataFrame, colour: str, size: float) -> Trace:
    table = {name.capitalize(): points[name].tolist() for name in _COLUMNS}
    labels = zip(*table.values(), strict=True)
    trace = style.dots(
        points["day"].tolist(),
        points["row"].tolist(),
        {"color": colour, "size": size},
        customdata=points["neuron"].tolist(),
        hovertext=["Neuron {}, day {}: electrode {}, unit {}".format(*row) for row in labels],
        hoverinfo="text",
    )
    return style.tabled(trace, table)
