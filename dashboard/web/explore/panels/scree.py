from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.charts.named.score_charts import scree_chart
from dashboard.web.panel import Drawn, Panel


def _draw(analysis: Analysis, view: View) -> Drawn:
    return scree_chart(analysis), analysis.verdict


PANEL = Panel("scree", "Scree plot", _draw, quick=True)
