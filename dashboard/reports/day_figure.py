"""The standard figure and the report of units that were followed across days."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from dashboard.analysis.following import Matches
from dashboard.charts.days import probabilities
from dashboard.charts.export.paper import PanelFigure, Row, Subfigure
from dashboard.charts.named import day_charts
from dashboard.charts.presence import presence
from dashboard.errors import EigenlensError
from dashboard.reports import standard_figure
from dashboard.reports.report import Files, Report
from dashboard.store import match_folders

_OF_A_NEURON = {
    "Waveforms": day_charts.waveforms,
    "Interspike intervals": day_charts.intervals,
    "Scores": day_charts.places,
}


def standard(followed: Matches, neuron: int | None = None) -> PanelFigure:
    """Show all neurons, and one of them closely: unless named, the first that stayed longest."""
    neurons = followed.neurons
    if neurons.empty:
        raise EigenlensError("There are no units to follow. Sort the days first.")
    stays = neurons["neuron"].value_counts().sort_index()
    if neuron is not None and neuron not in stays:
        raise EigenlensError(f"There is no neuron {neuron}; the last is {stays.index[-1]}.")
    neuron = int(stays.idxmax()) if neuron is None else neuron
    rows = neurons.index[neurons["neuron"] == neuron].tolist()

    def closely(what: str) -> Callable[[], Subfigure]:
        def draw() -> Subfigure:
            figure, caption = _OF_A_NEURON[what](followed, rows)
            return Subfigure(figure, "", f"{what} of neuron {neuron}. {caption}")

        return draw

    seen = presence(neurons, len(followed.names), neuron)
    top = [
        Subfigure(seen, "", f"The days on which each neuron was seen; neuron {neuron} is marked.")
    ]
    if len(followed.matches):
        caption = "The probability of being one neuron, for all pairs of units that were compared."
        top.append(Subfigure(probabilities(followed.matches), "", caption))
    first, *others = standard_figure.possible(*map(closely, _OF_A_NEURON))
    below = Row((replace(first, title=f"Neuron {neuron}"), *others), 0.85, one_legend=True)
    return PanelFigure((Row(tuple(top), 0.33 * len(top)), below))


def dossier(followed: Matches, record: Mapping[str, Any], neuron: int | None = None) -> Report:
    tables = match_folders.tables(followed)

    def files() -> Files:
        yield from ((f"{name}.csv", table) for name, table in tables.items())

    pairs = followed.matches
    shown = tables | {"matches": pairs[pairs["verdict"] != "different"]}
    title = f"Units across {len(followed.names)} days"
    return Report(title, standard(followed, neuron), record, [followed.summary], shown, files)
