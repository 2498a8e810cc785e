"""How PCA works, on two examples small enough to follow."""

from typing import Any

from dash import Dash, html

from dashboard.analysis.view import View
from dashboard.server.lab import Lab
from dashboard.web import widgets
from dashboard.web.primer import cloud, genotypes

_OPENING = (
    "Principal component analysis turns data until its widest spread lies along the first axis, "
    "the widest of what is left along the second, and so on. Keep the first few axes, and "
    "thousands of measurements fit in one picture."
)
_CLOSING = (
    "A real panel goes through the same steps with many more variants, each also scaled by its "
    "allele frequency. So do spikes: each is a row, and each voltage sample a column. "
)


def layout(lab: Lab, view: View) -> Any:
    closing = html.P([_CLOSING, widgets.link("Try a demo in the library.", "library")])
    opening = html.H2("How PCA works"), html.P(_OPENING)
    parts = [*opening, cloud.layout(), genotypes.layout(), closing]
    return html.Div(html.Article(parts), className="primer")


def register(app: Dash, lab: Lab) -> None:
    cloud.register(app)
    genotypes.register(app)
