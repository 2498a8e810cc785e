"""The steps and tables that both examples are made of."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from dash import html

from dashboard.charts.style import ACCENT, SECOND, translucent
from dashboard.core.wording import percent
from dashboard.web import chart_cards, tables, widgets

STRONGEST_TINT = 0.4


def steps(told: Mapping[str, str], bodies: Sequence[Any], class_name: str = "") -> html.Div:
    """Return a numbered card for each title with its words, over that step's body."""
    cards = []
    for place, ((title, words), body) in enumerate(zip(told.items(), bodies, strict=True), 1):
        heading = html.H4([html.Span(place), title])
        cards.append(html.Div([heading, html.P(words), *body], className="card step"))
    return html.Div(cards, className=f"steps {class_name}")


def chart(name: str, label: str) -> html.Div:
    return chart_cards.graph(name, role="img", **widgets.named(label))


def table(rows: Sequence[str], columns: Sequence[str], cells: Sequence[Any]) -> html.Table:
    head = [html.Td(), *(html.Th(name, scope="col") for name in columns)]
    lines = [[html.Th(name, scope="row"), *row] for name, row in zip(rows, cells, strict=True)]
    return tables.plain(head, lines)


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
    lines = []
    for place, (variance, share) in enumerate(zip(variances, fractions, strict=True), 1):
        name, size = html.Strong(f"PC{place}"), html.Span(number(variance))
        bar = html.Span(html.I(style={"width": f"{share:.2%}"}), className="track")
        lines.append(html.Div([name, size, bar, html.Span(percent(share))]))
    return html.Div(lines, className="shares")
