"""Who was present when, and one neuron day by day."""

from typing import Any

from dash import Dash, Input, Output, html, no_update

from dashboard.analysis.following import Matches
from dashboard.analysis.view import View
from dashboard.charts.days import presence
from dashboard.server import matching
from dashboard.server.lab import Lab
from dashboard.web import chart_cards, widgets
from dashboard.web.compare import cards
from dashboard.web.state import control, on_view, part

NAME, TITLE = "neurons", "Over the days"
PRESENCE, NEURON = "presence", "neuron"


def layout(matched: matching.Matched, view: View) -> list[Any]:
    followed = matched.followed
    chart = chart_cards.card(PRESENCE, "Who was present when", zoomable=True)
    neuron = followed.neuron_or_steadiest(view.neuron)
    picker = widgets.choice(NEURON, options_of(followed), neuron, label="Neuron", limit=200)
    right = [widgets.row(picker, class_name="card toolbar"), *cards.of_units(NEURON)]
    status = cards.status_bar(
        html.Span(followed.summary, role="status"),
        widgets.download("Neurons as CSV", "neurons.csv"),
        widgets.download("Matches as CSV", "matches.csv"),
    )
    return [cards.halves([chart, cards.about_series(matched)], right), status]


def register(app: Dash, lab: Lab) -> None:
    @on_view(app, chart_cards.outputs(PRESENCE) + cards.unit_outputs(NEURON), ("base", NEURON))
    def show_neuron(view: View) -> list[Any]:
        followed = matching.matched(lab, view).followed
        neuron = followed.neuron_or_steadiest(view.neuron)
        figure = presence(followed.neurons, len(followed.names), neuron)
        figure["layout"] |= {"uirevision": PRESENCE, "dragmode": "pan"}
        caption = "Click a neuron; scroll to zoom. A dotted line crosses days that it missed."
        rows = followed.rows_of_neuron(neuron) if neuron else []
        return [figure, "", caption, *cards.unit_values(followed, rows)]

    @app.callback(
        Output(control(NEURON), "value"),
        Input(part("graph", PRESENCE), "clickData"),
    )
    def choose_neuron(click: dict[str, Any] | None) -> Any:
        return str(click["points"][0]["customdata"]) if click else no_update


def options_of(followed: Matches) -> dict[int, str]:
    stays = followed.neurons.groupby("neuron").agg(
        electrode=("electrode", "first"), first=("day", "min"), last=("day", "max")
    )
    return {
        neuron: f"{neuron}: electrode {electrode}, "
        + (f"day {first}" if first == last else f"days {first} to {last}")
        for neuron, electrode, first, last in stays.itertuples()
    }
