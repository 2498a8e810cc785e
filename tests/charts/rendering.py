from dashboard.charts import export
from dashboard.charts.export.paper import PanelFigure, Paper


def render(chart, file_format, **sizes):
    """Export one chart. `sizes` are the fields of Paper."""
    return export.render(PanelFigure.of(chart), file_format, Paper(**sizes))
