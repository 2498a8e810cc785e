"""The numbers behind a chart, as a table in which each column holds what its heading says.

A trace gives a row for each point or bar, under the titles of the axes. Its `meta` may add
`columns`, or give a whole `table` where its coordinates are only places in the drawing.
"""

import numpy as np
import pandas as pd

from dashboard.charts.export.values import Settings, title, words
from dashboard.charts.style import Figure, Trace
from dashboard.charts.timeline import TIME_TITLE


def numbers_of(figure: Figure) -> pd.DataFrame:
    layout, tables, bands = figure["layout"], [], []
    for trace in figure["data"]:
        if "table" in trace.get("meta", {}):
            tables.append(pd.DataFrame(trace["meta"]["table"]))
        elif trace.get("mode") == "none":
            bands.append(trace)
        elif bands or not _is_decoration(trace):
            tables.append(_rows(trace, bands, layout["xaxis"], title(layout["yaxis"])))
            bands = []
    whole = pd.concat([table for table in tables if len(table)] or [pd.DataFrame()])
    return whole.assign(outline=whole["outline"].cumsum()) if "outline" in whole else whole


def _is_decoration(trace: Trace) -> bool:
    """A line without a name or a reading only guides the eye, and a legend's key has no point."""
    silent = not trace.get("name") and "hovertemplate" not in trace
    unseen = trace.get("opacity") == 0 or pd.isna(trace["x"]).all()
    return unseen or (silent and "lines" in trace.get("mode", ""))


def _rows(trace: Trace, bands: list[Trace], across: Settings, y_title: str) -> pd.DataFrame:
    """`bands` are those drawn just before the trace, which reach one SD to either side of it."""
    x, y, marker = pd.Series(trace["x"]), np.asarray(trace["y"]), trace.get("marker", {})
    places, drawn = _along(x, across), x.notna() & pd.notna(y)
    if trace.get("line", {}).get("shape") == "hv":
        # Each point starts a bin, and the last only ends one.
        ((name, edges),) = places.items()
        places, drawn = {f"{name} from": edges, f"{name} to": edges.shift(-1)}, x.shift(-1).notna()
    columns = {"series": words(trace.get("name")), **places, y_title: y}
    if bands:
        outlines = pd.concat(pd.Series(band["y"], band["x"]) for band in bands).groupby(level=0)
        columns["SD"] = x.map((outlines.max() - outlines.min()) / 2)
    if trace.get("fill") == "toself":
        columns["outline"] = x.shift().isna()  # true where one starts, to be counted
    if "text" in trace:
        columns["label"] = [words(label) for label in trace["text"]]
    if "colorbar" in marker:
        columns[f"colour: {title(marker['colorbar'])}"] = marker["color"]
    return pd.DataFrame(columns | trace.get("meta", {}).get("columns", {}))[drawn]


def _along(x: pd.Series, axis: Settings) -> dict[str, pd.Series]:
    """Named ticks mark the middles of channels that lie side by side, or else powers of ten."""
    if title(axis) == TIME_TITLE:
        return {TIME_TITLE: x.where(x >= 0)}  # a spike without a time is drawn before the start
    if "ticktext" not in axis:
        return {title(axis): x}
    if not title(axis).startswith("Channel"):
        return {title(axis): 10**x}
    middles = np.asarray(axis["tickvals"])
    channels = np.searchsorted((middles[:-1] + middles[1:]) / 2, x)
    within = "Time (ms)" if " ms " in title(axis) else "Sample"
    return {"Channel": channels + 1, within: (x - (middles - middles[0])[channels]).round(4) + 0}
