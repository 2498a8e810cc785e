"""The cards that several sections of the Compare page have."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from dash import Output, html

from dashboard.analysis.following import Matches
from dashboard.charts.named.day_charts import OF_UNITS
from dashboard.errors import EigenlensError
from dashboard.server.matching import Matched
from dashboard.web import widgets
from dashboard.web.panel import chart_outputs, shown
from dashboard.web.widgets import export_menu


def chart(name: str, title: str, *controls: Any, zoomable: bool = False) -> html.Div:
    head = [html.H2(title, title=title), *controls, export_menu(name)]
    return widgets.card(head, widgets.chart_body(name, zoomable), "cloud" if zoomable else "")


def words(title: str, notes: Iterable[str], *before: Any) -> html.Div:
    """The text may scroll, so the keyboard can reach it."""
    text = [*before, *map(html.P, notes)]
    body = html.Div(text, className="notes", tabIndex=0, role="group", **widgets.named(title))
    return widgets.card([html.H2(title)], [body], "words")


def about_series(matched: Matched) -> html.Div:
    numbered = enumerate(matched.followed.names, 1)
    days = [name if name == f"Day {n}" else f"Day {n}: {name}" for n, name in numbered]
    return words("About this match", [*matched.notes, " · ".join(days)])


def status_bar(status: Any, *controls: Any) -> html.Div:
    return widgets.row(status, html.Span(className="spacer"), *controls, class_name="status-bar")


def of_units(prefix: str) -> list[html.Div]:
    """Return cards for the charts of a pair of units, or of one neuron's days."""
    wide, *narrow = (chart(f"{prefix}-{name}", title) for name, (title, _) in OF_UNITS.items())
    return [wide, html.Div(narrow, className="below")]


def unit_outputs(prefix: str) -> list[Output]:
    return [output for name in OF_UNITS for output in chart_outputs(f"{prefix}-{name}")]


def unit_values(followed: Matches, rows: Sequence[int]) -> list[Any]:
    """Return values for `unit_outputs`."""
    draws = [partial(draw, followed, rows) if rows else _nothing for _, draw in OF_UNITS.values()]
    wide, *narrow = map(shown, draws)
    for figure, *_ in narrow:
        # The legend above serves all three.
        figure["layout"]["showlegend"] = False
    return [value for values in (wide, *narrow) for value in values]


def _nothing() -> Any:
    raise EigenlensError("No pair is listed.")
