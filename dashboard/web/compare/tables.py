"""The Compare page's tables: on the screen, where they may be long, and as files."""

import io
from collections.abc import Sequence
from typing import Any

import dash_ag_grid as dag
import pandas as pd
from dash import Dash, html
from flask import request, send_file

from dashboard.analysis.view import View
from dashboard.charts.named import placements
from dashboard.server import comparing, matching
from dashboard.server.lab import Lab
from dashboard.store import match_folders
from dashboard.store.csv_export import write_csv

KEY = "key"  # the field that names a row
MIN_WIDTH_PX, LETTER_PX = 54, 6
# The arrow keys move the selection, and not the focus alone.
_FOLLOW_FOCUS = (
    "params.rowIndex !== null && params.api.getDisplayedRowAtIndex(params.rowIndex)"
    ".setSelected(true, true)"
)


def column(field: str, label: str, explanation: str, d3: str = "", **more: Any) -> dict[str, Any]:
    """A column of numbers has a d3 format. Its explanation shows on hover."""
    hint = {"headerTooltip": explanation, "tooltipValueGetter": _js("params.colDef.headerTooltip")}
    shown = _js(f"params.value == null ? '–' : d3.format('{d3}')(params.value)")
    numeric = {"type": "rightAligned", "valueFormatter": shown} if d3 else {}
    width = {"minWidth": max(MIN_WIDTH_PX, 16 + LETTER_PX * len(label))}
    return {"field": field, "headerName": label, **hint, **numeric, **width, **more}


def grid(grid_id: str, columns: Sequence[dict[str, Any]], empty: str, **more: Any) -> html.Div:
    options = {
        "rowHeight": 24,
        "headerHeight": 26,
        "animateRows": False,
        "tooltipShowDelay": 600,
        "rowSelection": {
            "mode": "singleRow",
            "checkboxes": False,
            "enableClickSelection": "enableSelection",
        },
        "localeText": {"noRowsToShow": empty},
    }
    table = dag.AgGrid(
        id=grid_id,
        columnDefs=list(columns),
        defaultColDef={"flex": 1, "cellDataType": False},
        dashGridOptions=options,
        getRowId=f"params.data.{KEY}",
        eventListeners={"cellFocused": [_FOLLOW_FOCUS]},
        style={"height": "100%"},
        **more,
    )
    return html.Div(table, className="grid")


def records(table: pd.DataFrame) -> list[Any]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def register(app: Dash, lab: Lab) -> None:
    @app.server.get("/download/<any(matches, neurons, uncertainty):name>.csv")
    def download_comparison(name: str) -> Any:
        view, file = View.from_query(request.query_string.decode()), io.BytesIO()
        if name == "uncertainty":
            write_csv(placements.table(comparing.compare(lab, view)), file)
        else:
            write_csv(match_folders.tables(matching.matched(lab, view).followed)[name], file)
        file.seek(0)
        return send_file(file, as_attachment=True, download_name=f"{name}.csv")


def _js(expression: str) -> dict[str, str]:
    return {"function": expression}
