"""The Compare page's tables, which may be long."""

from collections.abc import Sequence
from typing import Any

import dash_ag_grid as dag
from dash import html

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


def _js(expression: str) -> dict[str, str]:
    return {"function": expression}
