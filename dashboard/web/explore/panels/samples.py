"""Who is selected: by group, and one by one."""

from typing import Any

import dash_ag_grid as dag
import pandas as pd
from dash import Dash, Output, html

from dashboard.analysis import selecting
from dashboard.analysis.result import Analysis
from dashboard.analysis.selecting import selected_rows
from dashboard.analysis.view import View
from dashboard.charts.groups import makeup
from dashboard.charts.named import score_charts
from dashboard.errors import EigenlensError
from dashboard.server.lab import Lab
from dashboard.web import widgets
from dashboard.web.panel import Drawn, Panel
from dashboard.web.state import on_view, part

MAX_ROWS, COMPONENTS_SHOWN = 2000, 4


def _makeup(analysis: Analysis, view: View) -> Drawn:
    name, noun = view.grouping(analysis), analysis.dataset.kind.observations
    mask = selecting.selected(analysis, view.selection)
    if name is None:
        raise EigenlensError("There are no groups yet. Drop a sample sheet here; it joins by id.")
    if mask is not None and not mask.any():
        raise EigenlensError(f"No {noun} are selected.")
    whose = "All" if mask is None else "The selected"
    return makeup(score_charts.colouring(analysis, name), mask, noun), f"{whose} {noun} by {name}."


class _Table:
    name, title = "samples", "Samples"

    def head(self, analysis: Analysis, view: View) -> list[Any]:
        return []

    def body(self, lab: Lab, view: View) -> list[Any]:
        table = _table(lab.shown(view), slice(0))
        # Columns go by number, because the grid reads a dot in a field as a path.
        columns = [
            {
                "field": str(index),
                "headerName": name,
                "headerTooltip": name,
                "minWidth": 104 if index < 2 else 76,
            }
            for index, name in enumerate(table)
        ]
        options = {
            "rowHeight": 24,
            "headerHeight": 26,
            "enableCellTextSelection": True,
            "animateRows": False,
        }
        grid = dag.AgGrid(
            id=part("grid", self.name),
            columnDefs=columns,
            defaultColDef={"flex": 1, "cellDataType": False},
            dashGridOptions=options,
            style={"height": "100%"},
        )
        caption = html.Div(id=part("caption", self.name), className="caption")
        return [html.Div(grid, className="grid"), caption]

    def register(self, app: Dash, lab: Lab) -> None:
        outputs = [
            Output(part("grid", self.name), "rowData"),
            Output(part("caption", self.name), "children"),
        ]

        @on_view(app, outputs, ("base", "selection"))
        def refill(view: View) -> list[Any]:
            analysis = lab.shown(view)
            rows = selected_rows(analysis, view.selection)
            table = _table(analysis, rows[:MAX_ROWS])
            table = table.set_axis(map(str, range(table.shape[1])), axis=1)
            caption = f"{analysis.dataset.kind.counted(len(rows))}."
            if len(rows) > MAX_ROWS:
                caption += f" The first {MAX_ROWS:,} are listed; the CSV has all."
            return [widgets.records(table), caption]


def _table(analysis: Analysis, rows: Any) -> pd.DataFrame:
    dataset, names = analysis.dataset, analysis.names[:COMPONENTS_SHOWN]
    annotations = dataset.annotations.iloc[rows]
    annotations = annotations[sorted(annotations, key=lambda name: name != dataset.group)]
    scores = pd.DataFrame(analysis.coordinates[rows, : len(names)], annotations.index, names)
    rounded = scores.map(lambda value: float(f"{value:.4g}"))
    return pd.concat([dataset.ids.iloc[rows].rename("id"), annotations, rounded], axis=1)


MAKEUP = Panel("makeup", "Make-up", _makeup, ("selection", "colour"), quick=True)
TABLE = _Table()
