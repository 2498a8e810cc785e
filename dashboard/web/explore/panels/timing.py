"""Spikes and units against time, and against each other."""

from typing import Any

from dashboard.analysis import selecting
from dashboard.analysis.result import Analysis
from dashboard.analysis.sorted_analysis import one_electrode
from dashboard.analysis.spike_rules import AMPLITUDE, Rule, TimeOutline, timeline
from dashboard.analysis.view import View
from dashboard.charts.correlograms import correlogram_grid
from dashboard.charts.scatter import scatter
from dashboard.charts.timeline import firing_rates
from dashboard.core.selection import Polygon
from dashboard.errors import EigenlensError
from dashboard.server import sorts
from dashboard.server.editing import whole_units
from dashboard.spikes.correlograms import correlograms
from dashboard.web import widgets
from dashboard.web.panel import Drawn, Panel

# As many as stay readable in a panel.
MAX_CORRELATED = 5


def _measures(analysis: Analysis, view: View) -> list[Any]:
    names = {AMPLITUDE: "Amplitude"} | dict(enumerate(analysis.names, 1))
    return [widgets.choice("measure", names, view.measure, w=108, **widgets.named("Measure"))]


def _timeline(analysis: Analysis, view: View) -> Drawn:
    figure = scatter(timeline(analysis, view.measure), selecting.selected(analysis, view.selection))
    return figure, "Drift shows as a slope. Drag to select."


def _outlined(gesture: dict[str, Any], view: View) -> Rule | None:
    outline = selecting.outline_of(gesture, (0, 0))
    return TimeOutline(view.measure, outline) if isinstance(outline, Polygon) else None


def _rates(analysis: Analysis, view: View) -> Drawn:
    return firing_rates(analysis.dataset, one_electrode(analysis).labels), "Spikes per second."


def _correlograms(analysis: Analysis, view: View) -> Drawn:
    shown = one_electrode(analysis)
    present = [unit for unit in shown.sort.units if unit not in shown.sort.noise_units]
    ticked = [unit for unit in whole_units(view.selection) if unit in shown.sort.units]
    # One ticked unit is shown beside the others, since a merge is what correlograms decide.
    units = ticked if len(ticked) > 1 else sorted(present, key=lambda unit: unit not in ticked)
    if not units:
        raise EigenlensError("Correlograms compare units. Make some first, or press Auto-sort.")
    found = correlograms(shown.dataset, sorts.labels_of(shown.dataset), units[:MAX_CORRELATED])
    caption = "A gap at zero between two units suggests one neuron."
    if len(units) > MAX_CORRELATED:
        caption = f"{MAX_CORRELATED} of {len(units)} units. Tick units in the table to choose."
    return correlogram_grid(found, view.refractory_ms), caption


TIMELINE = Panel(
    "timeline",
    "Against time",
    _timeline,
    ("selection", "measure", "drag"),
    _measures,
    "lasso",
    _outlined,
)
RATES = Panel("rates", "Firing rate", _rates, ("revision",))
CORRELOGRAMS = Panel("correlograms", "Correlograms", _correlograms, ("selection",))
