"""What the components of waveforms look like, and the covariance that they come from."""

from dashboard.analysis.result import Analysis
from dashboard.analysis.selecting import selected_rows
from dashboard.analysis.view import View
from dashboard.charts.covariance import covariance_matrix
from dashboard.charts.waveforms import pc_shapes
from dashboard.web.panel import Drawn, Panel


def _shapes(analysis: Analysis, view: View) -> Drawn:
    assert analysis.dataset.snippets
    figure = pc_shapes(analysis.outcome.projection.basis, analysis.dataset.snippets)
    return figure, "A spike is the mean plus its scores times these."


def _covariance(analysis: Analysis, view: View) -> Drawn:
    rows = selected_rows(analysis, view.selection)
    whose = "the selected" if view.selection else "all"
    return covariance_matrix(analysis.dataset, rows), f"Between the samples of {whose} spikes."


SHAPES = Panel("shapes", "PC shapes", _shapes)
COVARIANCE = Panel("covariance", "Covariance", _covariance, ("selection",))
