"""What the selection is made of, by group."""

from dashboard.analysis import selecting
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.charts.makeup import makeup
from dashboard.charts.named import score_charts
from dashboard.errors import EigenlensError
from dashboard.web.panel import Drawn, Panel


def _draw(analysis: Analysis, view: View) -> Drawn:
    name, noun = selecting.grouping(analysis, view), analysis.dataset.kind.observations
    mask = selecting.selected(analysis, view.selection)
    if name is None:
        raise EigenlensError("There are no groups yet. Drop a sample sheet here; it joins by id.")
    if mask is not None and not mask.any():
        raise EigenlensError(f"No {noun} are selected.")
    whose = "All" if mask is None else "The selected"
    return makeup(score_charts.colouring(analysis, name), mask, noun), f"{whose} {noun} by {name}."


PANEL = Panel("makeup", "Make-up", _draw, ("selection", "colour"), quick=True)
