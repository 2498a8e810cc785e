"""Two measurements: a cloud, its axes, and what one of them keeps."""

from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import Dash, Input, Output, html

from dashboard.charts import primer as charts
from dashboard.core.wording import percent
from dashboard.web import widgets
from dashboard.web.primer import examples
from dashboard.web.primer.parts import chart, matrix, number, share_bars, step

_MEASURES, _COMPONENTS = ("x", "y"), ("PC1", "PC2")
_STRONGEST = 0.95
_FIND = (
    "The covariance matrix holds the variance of x, of y, and how they move together. Its "
    "eigenvectors are the arrows, each two standard deviations long."
)
_TURN = (
    "A point's scores say how far along each arrow it lies. They no longer move together, and "
    "their variances are the eigenvalues."
)
_KEEP = (
    "Drop PC2, and each point falls onto the first arrow. The grey lines are what is lost, and "
    "no other direction would lose less."
)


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
    steps = [
        step(
            1,
            "Find the axes",
            _FIND,
            chart("cloud", "The cloud with its eigenvectors"),
            html.Div(id="covariance"),
        ),
        step(
            2,
            "Turn the cloud",
            _TURN,
            chart("turned", "The scores"),
            html.Div(id="turned-covariance"),
        ),
        step(
            3,
            "Keep one component",
            _KEEP,
            chart("kept", "The cloud on its first axis"),
            html.Div(id="variance-kept"),
        ),
    ]
    return html.Section([html.H3("Two measurements"), controls, html.Div(steps, className="steps")])


def register(app: Dash) -> None:
    @app.callback(
        [Output(name, "figure") for name in ("cloud", "turned", "kept")],
        [Output(name, "children") for name in ("covariance", "turned-covariance", "variance-kept")],
        Output("correlation-shown", "children"),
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
