"""Who is selected: by group, and one by one."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from dashboard.analysis import selecting
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.charts.groups import makeup
from dashboard.charts.named import score_charts
from dashboard.errors import EigenlensError
from dashboard.server.lab import Lab
from dashboard.web import tables, widgets
from dashboard.web.explore.panel import Drawn, Panel
from dashboard.web.explore.turn import Turn
from dashboard.web.sending import fingerprint
from dashboard.web.state import part

MAX_ROWS, COMPONENTS_SHOWN = 2000, 4
# A selection brings enough rows to fill the grid. Once a user scrolls or sorts it, all come.
FIRST_ROWS = 60
_ASKING_FOR_ALL = {event: ["listAll(params)"] for event in ("bodyScroll", "sortChanged")}
GRID, CAPTION = part("grid", "samples"), part("caption", "samples")


def _makeup(analysis: Analysis, view: View) -> Drawn:
    name, noun = view.grouping(analysis), analysis.dataset.kind.observations
    mask = selecting.selected(analysis, view.selection)
    if name is None:
        raise EigenlensError("There are no groups yet. Drop a sample sheet here; it joins by id.")
    if mask is not None and not mask.any():
        raise EigenlensError(f"No {noun} are selected.")
    whose = "All" if mask is None else "The selected"
    return makeup(score_charts.colouring(analysis, name), mask, noun), f"{whose} {noun} by {name}."


def _grid(lab: Lab, view: View) -> list[Any]:
    # Rows keep their names, so that the grid stays where it is when more of them come.
    look = {"getRowId": "params.data[0] + ''", "eventListeners": _ASKING_FOR_ALL}
    grid = tables.grid(GRID, [], {"enableCellTextSelection": True}, **look)
    return [
        grid,
        html.Div(id=CAPTION, className="caption"),
        widgets.unseen("listing", view.listing),
    ]


def _column(place: int, name: Any) -> dict[str, Any]:
    """The grid knows a column by its id. A row is a list that starts with its own id."""
    names = {"colId": fingerprint(name), "headerName": name, "headerTooltip": name}
    return {"field": str(place + 1), **names, "minWidth": 104 if place < 2 else 76}


def _fill(turn: Turn) -> None:
    analysis = turn.analysis
    rows = selecting.selected_rows(analysis, turn.view.selection)
    listed = rows[: MAX_ROWS if turn.view.listing else FIRST_ROWS]
    table = _table(analysis, listed)
    caption = f"{analysis.dataset.kind.counted(len(rows))}."
    if len(rows) > MAX_ROWS:
        caption += f" The first {MAX_ROWS:,} are listed; the CSV has all."
    cells = np.column_stack([np.arange(len(listed)), table.to_numpy(object, na_value=None)])
    columns = [_column(*one) for one in enumerate(table)]
    turn.show(GRID, columnDefs=columns, rowData=cells.tolist())
    turn.show(CAPTION, children=caption)


def _table(analysis: Analysis, rows: Any) -> pd.DataFrame:
    dataset, names = analysis.dataset, analysis.names[:COMPONENTS_SHOWN]
    annotations = dataset.annotations.iloc[rows]
    annotations = annotations[sorted(annotations, key=lambda name: name != dataset.group)]
    scores = pd.DataFrame(analysis.coordinates[rows, : len(names)], annotations.index, names)
    measures = analysis.colourable.iloc[rows].drop(columns=list(annotations))
    rounded = (table.map(_rounded) for table in (scores, measures))
    return pd.concat([dataset.ids.iloc[rows].rename("id"), annotations, *rounded], axis=1)


def _rounded(value: Any) -> Any:
    return float(f"{value:.4g}") if isinstance(value, float) else value


MAKEUP = Panel("makeup", "Make-up", _makeup, ("selection", "colour"), quick=True, live=True)
TABLE = Panel(
    "samples", "Samples", None, ("selection", "listing"), quick=True, body=_grid, fill=_fill
)
