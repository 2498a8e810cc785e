"""Days on top of each other: their densities, and their units' waveforms, intervals and places."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from dashboard.charts import style
from dashboard.charts.cloud import Cloud
from dashboard.charts.colouring import Swatch
from dashboard.charts.style import Figure, Trace, axis
from dashboard.charts.waveforms import frame, mean_line, mean_waveforms
from dashboard.core.dataset import Snippets
from dashboard.core.sampling import evenly
from dashboard.spikes.summaries import MeanWaveform

# Each contour encloses this share of a day's points.
ENCLOSED = (0.95, 0.75, 0.4)
CONTOUR_BINS = 96
MAX_LEGEND, MAX_LEGEND_LETTERS = 3, 18
MAX_POINTS = 1500
PROBABILITY_BINS = 20
_VERDICT_COLOURS = {"same": style.ACCENT, "unsure": style.SECOND, "different": style.GREY}
MAX_NEURON_TICKS, MAX_DAY_TICKS = 24, 20
# Sightings are sized to fit a chart of about this height.
PRESENCE_HEIGHT_PX = 320
_SIGHTING_COLUMNS = ("neuron", "day", "electrode", "unit")


def swatches(names: Sequence[str]) -> list[Swatch]:
    """Two days contrast; more run along a ramp."""
    colours = [style.ACCENT, style.SECOND]
    if len(names) > len(colours):
        steps, ramp = (
            np.linspace(0, len(style.RAMP) - 1.5, len(names)),
            np.array(list(map(style.rgb, style.RAMP))),
        )
        mixed = np.column_stack([np.interp(steps, range(len(style.RAMP)), part) for part in ramp.T])
        colours = [f"#{row.tobytes().hex()}" for row in mixed.round().astype(np.uint8)]
    return [
        Swatch(None, _short(name), colour) for name, colour in zip(names, colours, strict=False)
    ]


def densities(days: Sequence[tuple[Swatch, Cloud]]) -> Figure:
    """Draw contours, in the frame of the first cloud."""
    traces = [trace for swatch, cloud in days for trace in _contours(swatch, cloud)]
    legend = style.panel([])["layout"]["legend"] | {"yanchor": "top"}
    figure = days[0][1].flat_figure(traces, showlegend=True, legend=legend | {"itemclick": False})
    for trace in figure["data"]:
        trace.setdefault("showlegend", False)
    return figure


def waveforms(days: Sequence[tuple[Swatch, MeanWaveform]], snippets: Snippets) -> Figure:
    """Many bands would hide each other, so only two days have theirs."""
    if len(days) > 2:
        traces = [mean_line(*day, snippets, 1.5) for day in days]
        return frame(traces, snippets, legend=len(days) <= MAX_LEGEND)
    return mean_waveforms(days, snippets)


def intervals(days: Sequence[tuple[Swatch, np.ndarray]], edges_ms: np.ndarray) -> Figure:
    """Draw shares of intervals on a logarithmic scale, which shows bursts and pauses alike."""
    traces = [_shares(*day, edges_ms, filled=len(days) <= 2) for day in days]
    powers = list(range(int(np.log10(edges_ms[-1])) + 1))
    x = axis("Interval (ms)", tickvals=powers, ticktext=[f"{10**power:,}" for power in powers])
    y = axis("% of intervals", rangemode="tozero")
    return style.panel(traces, 1 < len(days) <= MAX_LEGEND, xaxis=x, yaxis=y)


def places(
    days: Sequence[tuple[Swatch, np.ndarray]], others: np.ndarray, titles: Sequence[str]
) -> Figure:
    """Draw each day's (points, 2) among the electrode's other spikes, and join their centres."""
    traces = [_points(evenly(others, MAX_POINTS), Swatch(None, "", style.GREY), 0.3)]
    traces += [_points(evenly(xy, MAX_POINTS // len(days)), swatch, 0.55) for swatch, xy in days]
    x, y = np.transpose([np.median(xy, axis=0) for _, xy in days])
    colours = [swatch.colour for swatch, _ in days]
    marker = {"color": colours, "size": 9, "line": {"color": "#1c2129", "width": 1}}
    path = style.curve(x, y, style.INK, 1.5, mode="lines+markers", marker=marker, showlegend=False)
    path |= {"hovertext": [style.text(swatch.name) for swatch, _ in days], "hoverinfo": "text"}
    # Overlaps and artefacts lie far out, and would squeeze the clusters.
    low, high = np.quantile(np.concatenate([others, *(xy for _, xy in days)]), [0.005, 0.995], 0)
    margin = 0.1 * (high - low) + 1e-9
    spans = np.transpose([low - margin, high + margin]).tolist()
    return style.panel(
        [*traces, path],
        1 < len(days) <= MAX_LEGEND,
        xaxis=axis(titles[0], range=spans[0]),
        yaxis=axis(titles[1], range=spans[1], scaleanchor="x"),
    )


def _shares(swatch: Swatch, shares: np.ndarray, edges_ms: np.ndarray, filled: bool) -> Trace:
    """The steps of many histograms would tangle, so those are lines through their bins' middles."""
    edges, look = (
        np.log10(edges_ms),
        {"name": style.text(swatch.name), "hovertemplate": "%{y:.2f}%"},
    )
    trace = style.curve((edges[:-1] + edges[1:]) / 2, 100 * shares, swatch.colour, 1.3, **look)
    if filled:
        trace = style.steps(edges, 100 * shares, swatch.colour, 1.3, 0.2, **look)
    bins = {"Interval (ms) from": edges_ms[:-1], "Interval (ms) to": edges_ms[1:]}
    return style.tabled(trace, {"series": swatch.name, **bins, "% of intervals": 100 * shares})


def _points(xy: np.ndarray, swatch: Swatch, opacity: float) -> Trace:
    look = {"name": style.text(swatch.name), "showlegend": bool(swatch.name), "hoverinfo": "skip"}
    x, y = style.compact(xy.T)
    return style.dots(x, y, {"color": swatch.colour, "size": 3.5}, opacity=opacity, **look)


def _contours(swatch: Swatch, cloud: Cloud) -> list[Trace]:
    from contourpy import contour_generator
    from scipy.ndimage import gaussian_filter

    grid = cloud.grid(CONTOUR_BINS)
    counts = grid.count(grid.cells(*cloud.coordinates)).T.astype(float)
    if not counts.any():
        return []
    # Fewer points need more smoothing. An empty border closes every contour.
    density = np.pad(gaussian_filter(counts, 6 * counts.sum() ** (-1 / 6)), 1)
    x, y = (np.pad(grid.centres(n), 1, "reflect", reflect_type="odd") for n in (0, 1))
    falling = np.sort(density, axis=None)[::-1]
    levels = falling[np.searchsorted(np.cumsum(falling) / falling.sum(), ENCLOSED)] * 0.999
    tracer: Any = contour_generator(x, y, density)
    traces = []
    for share, level in zip(ENCLOSED, levels, strict=True):
        xy = np.concatenate([np.vstack([loop, [np.nan] * 2]) for loop in tracer.lines(level)])
        across, up = style.compact(xy.T)
        trace = style.curve(across, up, swatch.colour, 1.2, name=style.text(swatch.name))
        trace |= {"fill": "toself", "fillcolor": style.translucent(swatch.colour, 0.16)}
        trace |= {
            "showlegend": share == ENCLOSED[0],
            "meta": {"columns": {"Share enclosed": share}},
        }
        traces.append(trace)
    return traces


def _short(name: str) -> str:
    """Days differ most often at the end of their names."""
    return name if len(name) <= MAX_LEGEND_LETTERS else f"…{name[1 - MAX_LEGEND_LETTERS :]}"


def shares(names: Sequence[str], fractions: Sequence[np.ndarray]) -> Figure:
    """Two sets' variance along the same axes, side by side."""
    numbers = np.arange(1, len(fractions[0]) + 1)
    bars = [
        {
            "type": "bar",
            "name": style.text(swatch.name),
            "x": numbers,
            "y": 100 * values,
            "width": 0.4,
        }
        | {"offset": offset, "marker": {"color": swatch.colour}}
        for swatch, values, offset in zip(swatches(names), fractions, (-0.4, 0), strict=True)
    ]
    return style.panel(
        bars, True, xaxis=axis("Component", tickvals=numbers), yaxis=axis("% of variance")
    )


def probabilities(pairs: pd.DataFrame) -> Figure:
    """The histogram of match probabilities, stacked by verdict."""
    edges = np.linspace(0, 1, PROBABILITY_BINS + 1)
    bars = [
        {"type": "bar", "name": verdict, "x": (edges[:-1] + edges[1:]) / 2, "width": 0.9 * edges[1]}
        | {"y": np.histogram(pairs["probability"][pairs["verdict"] == verdict], edges)[0]}
        | {"marker": {"color": colour}}
        for verdict, colour in _VERDICT_COLOURS.items()
    ]
    x, y = (
        axis("Probability of being one neuron", range=[0, 1]),
        axis("Pairs of units", tickformat="d"),
    )
    return style.panel(bars, True, xaxis=x, yaxis=y, barmode="stack")


def presence(neurons: pd.DataFrame, n_days: int, selected: int | None = None) -> Figure:
    """Draw a table of day, electrode, unit and neuron. Each point's customdata is its neuron."""
    if neurons.empty:
        return style.message("There are no units to follow. Sort the days first.")
    # By arrival and then by length of stay, so that losses read as a staircase.
    stays = neurons.groupby("neuron")["day"].agg(["min", "max"])
    stays = stays.sort_values(["min", "max"], ascending=[True, False], kind="stable")
    rows = pd.Series(np.arange(1, len(stays) + 1), stays.index)
    points = neurons.assign(row=neurons["neuron"].map(rows)).sort_values(["row", "day"])
    size = float(np.clip(PRESENCE_HEIGHT_PX / len(rows), 2.5, 11))
    once = ~points["neuron"].duplicated(keep=False)
    traces = [
        *_stays(points, float(np.clip(0.6 * PRESENCE_HEIGHT_PX / len(rows), 0.5, 3))),
        _sightings(points[once], style.GREY, size),
        _sightings(points[~once], style.ACCENT, size),
        style.tabled(_sightings(points[points["neuron"] == selected], style.SECOND, size + 4), {}),
    ]
    days = list(range(1, n_days + 1, -(-n_days // MAX_DAY_TICKS)))
    margin = max(0.5, len(rows) / 80)
    y = axis("Neurons, in order of arrival", range=[len(rows) + margin, 1 - margin], showgrid=False)
    if len(rows) <= MAX_NEURON_TICKS:
        y |= axis("Neuron", tickvals=rows.tolist(), ticktext=list(map(str, rows.index)))
    x = axis("Day", tickvals=days, range=[0.6, n_days + 0.4], showgrid=False)
    return style.figure([trace for trace in traces if len(trace["x"])], xaxis=x, yaxis=y)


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
        traces.append(style.curve(x, y, style.ACCENT, width))
    traces[1]["line"]["dash"] = "dot"
    return traces


def _sightings(points: pd.DataFrame, colour: str, size: float) -> Trace:
    table = {name.capitalize(): points[name].tolist() for name in _SIGHTING_COLUMNS}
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
