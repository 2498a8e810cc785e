"""Two measurements: a cloud, its axes, and what one of them keeps."""

from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import Dash, Input, Output, html

from dashboard.charts import primer as charts
from dashboard.core.wording import percent
from dashboard.web import widgets
from dashboard.web.primer import examples
from dashboard.web.primer.parts import chart, matrix, number, share_bars, steps
from dashboard.web.state import part

_MEASURES, _COMPONENTS = ("x", "y"), ("PC1", "PC2")
_STRONGEST = 0.95
_STEPS = {
    "Find the axes": (
        "The covariance matrix holds the variance of x, of y, and how they move together. Its "
        "eigenvectors are the arrows, each two standard deviations long."
    ),
    "Turn the cloud": (
        "A point's scores say how far along each arrow it lies. They no longer move together, and "
        "their variances are the eigenvalues."
    ),
    "Keep one component": (
        "Drop PC2, and each point falls onto the first arrow. The grey lines are what is lost, and "
        "no other direction would lose less."
    ),
}
_CHARTS = {
    "cloud": "The cloud with its eigenvectors",
    "turned": "The scores",
    "kept": "The cloud on its first axis",
}
_NUMBERS = "covariance", "turned-covariance", "variance-kept"  # below each chart


def layout() -> html.Section:
    slider = dmc.Slider(
        id="correlation",
        value=examples.CORRELATION,
        min=-_STRONGEST,
        max=_STRONGEST,
        step=0.05,
        precision=2,
        updatemode="drag",
        thumbLabel="Correlation",
        label=None,
        w=260,
    )
    controls = widgets.row(
        html.Strong("Correlation"),
        slider,
        html.Output(id="correlation-shown"),
        html.Span(className="spacer"),
        dmc.Checkbox(id="fresh", label="Fresh sample from the fitted covariance", size="xs"),
        widgets.button("Draw another", "another"),
        class_name="card levers",
    )
    bodies = [
        (chart(name, label), html.Div(id=below))
        for (name, label), below in zip(_CHARTS.items(), _NUMBERS, strict=True)
    ]
    return html.Section([html.H3("Two measurements"), controls, steps(_STEPS, bodies)])


def register(app: Dash) -> None:
    @app.callback(
        [Output(part("graph", name), "figure") for name in _CHARTS],
        [Output(name, "children") for name in (*_NUMBERS, "correlation-shown")],
        Input("correlation", "value"),
        Input("fresh", "checked"),
        Input("another", "n_clicks"),
        prevent_initial_call=False,
    )
    def draw(correlation: float, with_fresh: bool | None, draws: int | None) -> list[Any]:
        found = examples.gaussian_cloud(float(np.clip(correlation, -_STRONGEST, _STRONGEST)))
        basis, scores = found.fit.basis, found.fit.scores
        fresh = found.fresh_sample(draws or 0) if with_fresh else None
        fresh_scores = None if fresh is None else (fresh - found.mean) @ basis.components
        kept = html.P(f"One component keeps {percent(basis.fractions[0])} of the variance.")
        return [
            charts.cloud(found.values, basis.components, basis.variances, _MEASURES, fresh),
            charts.cloud(scores, np.eye(2), basis.variances, _COMPONENTS, fresh_scores),
            charts.flattened(found.values, found.from_one_component()),
            matrix(_MEASURES, _MEASURES, found.covariance),
            matrix(_COMPONENTS, _COMPONENTS, np.cov(scores.T)),
            [kept, share_bars(basis.variances, basis.fractions)],
            number(correlation),
        ]

    @app.callback(Output("fresh", "checked"), Input("another", "n_clicks"))
    def show_fresh(clicks: int | None) -> bool:
        return bool(clicks)
