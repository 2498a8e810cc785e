"""Plain tables, and grids for those that may be long."""

from collections.abc import Iterable
from typing import Any

import dash_ag_grid as dag
import pandas as pd
from dash import html

KEY = "key"  # the field that names a row
_FIT = "fitColumns(params.api)"  # of assets/grids.js
_FITTING = {event: [_FIT] for event in ("newColumnsLoaded", "gridSizeChanged")}
# The arrow keys move the selection, and not the focus alone.
_FOLLOW_FOCUS = (
    "params.rowIndex !== null && params.api.getDisplayedRowAtIndex(params.rowIndex)"
    ".setSelected(true, true)"
)
# A browser does not fetch a script of this type. assets/grid_loading.js does, for the first grid.
dag._js_dist[0]["attributes"] = {"type": "text/plain", "id": "grid-script"}


def plain(head: Iterable[Any], rows: Iterable[Iterable[Any]], **more: Any) -> html.Table:
    """What is not yet a cell is put in one."""

    def line(items: Iterable[Any], cell: Any) -> html.Tr:
        return html.Tr([one if isinstance(one, html.Th | html.Td) else cell(one) for one in items])

    body = html.Tbody([line(row, html.Td) for row in rows])
    return html.Table([html.Thead(line(head, html.Th)), body], **more)


def records(table: pd.DataFrame) -> list[Any]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def column(field: str, label: str, explanation: str, d3: str = "", **more: Any) -> dict[str, Any]:
    """A column of numbers has a d3 format. Its explanation shows on hover."""
    hint = {"headerTooltip": explanation, "tooltipValueGetter": _js("params.colDef.headerTooltip")}
    shown = _js(f"params.value == null ? '–' : d3.format('{d3}')(params.value)")
    numeric = {"type": "rightAligned", "valueFormatter": shown} if d3 else {}
    return {"field": field, "headerName": label, **hint, **numeric, **more}


def grid(grid_id: Any, columns: list[Any], options: dict[str, Any], **more: Any) -> html.Div:
    # Rows may come before any listener is there, but they are always sorted.
    options = {"postSortRows": _js(_FIT), **options}
    table = dag.AgGrid(
        id=grid_id,
        columnDefs=columns,
        defaultColDef={"cellDataType": False},
        dashGridOptions={"rowHeight": 24, "headerHeight": 26, "animateRows": False, **options},
        style={"height": "100%"},
        eventListeners=_FITTING | more.pop("eventListeners", {}),
        **more,
    )
    return html.Div(table, className="grid")


def picker(grid_id: str, columns: list[Any], empty: str) -> html.Div:
    """Return a grid in which one row is chosen."""
    one = {"mode": "singleRow", "checkboxes": False, "enableClickSelection": "enableSelection"}
    options = {"tooltipShowDelay": 600, "rowSelection": one, "localeText": {"noRowsToShow": empty}}
    listeners = {"cellFocused": [_FOLLOW_FOCUS]}
    return grid(grid_id, columns, options, getRowId=f"params.data.{KEY}", eventListeners=listeners)


def _js(expression: str) -> dict[str, str]:
    return {"function": expression}
