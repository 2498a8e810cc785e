"""The numbers behind a chart, as a table in which each column holds what its heading says.

A trace gives a row for each point or bar, under the titles of the axes. Its `meta` may add
`columns`, or give a whole `table` where its coordinates are only places in the drawing.
"""

import numpy as np
import pandas as pd

from dashboard.charts.export.values import Settings, title, words
from dashboard.charts.style import Figure, Trace


def numbers_of(figure: Figure) -> pd.DataFrame:
    tables = []
    for trace in figure["data"]:
        if "table" in trace.get("meta", {}):
            tables.append(pd.DataFrame(trace["meta"]["table"]))
        elif not _is_decoration(trace):
            tables.append(_rows(trace, figure["layout"]["xaxis"], figure["layout"]["yaxis"]))
    whole = pd.concat([table for table in tables if len(table)] or [pd.DataFrame()])
    return whole.assign(outline=whole["outline"].cumsum()) if "outline" in whole else whole


def _is_decoration(trace: Trace) -> bool:
    """A line without a name or a reading only guides the eye, and a legend's key has no point."""
    silent = not trace.get("name") and "hovertemplate" not in trace
    unseen = trace.get("opacity") == 0 or pd.isna(trace["x"]).all()
    return unseen or (silent and "line" in trace)


def _rows(trace: Trace, across: Settings, up: Settings) -> pd.DataFrame:
    x, y, marker = pd.Series(trace["x"]), np.asarray(trace["y"]), trace.get("marker", {})
    name, drawn = title(across), x.notna() & pd.notna(y)
    places = {name: x}
    if trace.get("line", {}).get("shape") == "hv":
        # Each point starts a bin, and the last only ends one.
        places, drawn = {f"{name} from": x, f"{name} to": x.shift(-1)}, x.shift(-1).notna()
    columns = {"series": words(trace.get("name")), **places, title(up): y}
    if trace.get("fill") == "toself":
        columns["outline"] = x.shift().isna()  # true where one starts, to be counted
    if "text" in trace:
        columns["label"] = [words(label) for label in trace["text"]]
    if "colorbar" in marker:
        columns[f"colour: {title(marker['colorbar'])}"] = marker["color"]
    return pd.DataFrame(columns | trace.get("meta", {}).get("columns", {}))[drawn]
