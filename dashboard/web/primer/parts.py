"""The steps and tables that both examples are made of."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from dash import html

from dashboard.charts.style import ACCENT, SECOND, translucent
from dashboard.core.wording import percent
from dashboard.web import widgets

STRONGEST_TINT = 0.4


def step(number: int, title: str, words: str, *body: Any) -> html.Div:
    heading = html.H4([html.Span(number), title])
    return html.Div([heading, html.P(words), *body], className="card step")


def chart(name: str, label: str) -> html.Div:
    graph = widgets.graph(name)
    return html.Div(
        graph, className="chart", role="img", **widgets.named(label), **widgets.data(chart=name)
    )


def table(
    rows: Sequence[str], columns: Sequence[str], cells: Sequence[Sequence[Any]]
) -> html.Table:
    head = html.Tr([html.Td(), *(html.Th(name, scope="col") for name in columns)])
    lines = [
        html.Tr([html.Th(name, scope="row"), *row]) for name, row in zip(rows, cells, strict=True)
    ]
    return html.Table([html.Thead(head), html.Tbody(lines)])


def matrix(rows: Sequence[str], columns: Sequence[str], values: np.ndarray) -> html.Table:
    """Tint each number by its sign and size."""
    largest = max(float(np.abs(values).max()), 1e-9)

    def cell(value: float) -> html.Td:
        tint = round(STRONGEST_TINT * abs(value) / largest, 3)
        shade = translucent(ACCENT if value > 0 else SECOND, tint)
        return html.Td(number(value), style={"background": shade})

    return table(rows, columns, [list(map(cell, row)) for row in values])


def number(value: float) -> str:
    return f"{round(value, 2) + 0:.2f}".replace("-", "−")


def share_bars(variances: np.ndarray, fractions: np.ndarray) -> html.Div:
    lines = [
        html.Div(
            [
                html.Strong(f"PC{place}"),
                html.Span(number(variance)),
                html.Span(html.I(style={"width": f"{share:.2%}"}), className="track"),
                html.Span(percent(share)),
            ]
        )
        for place, (variance, share) in enumerate(zip(variances, fractions, strict=True), 1)
    ]
    return html.Div(lines, className="shares")
