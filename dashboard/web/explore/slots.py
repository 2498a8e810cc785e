"""The three places on the right of the workbench, and which panels each can show."""

from functools import partial
from typing import Any

from dash import Dash, Output, html

from dashboard.analysis.view import View
from dashboard.core.dataset import Kind
from dashboard.server.lab import Lab
from dashboard.web import panes, widgets
from dashboard.web.explore.panel import Panel
from dashboard.web.explore.panels import (
    components,
    differences,
    history,
    responses,
    samples,
    timing,
    waveform,
)
from dashboard.web.state import on_view, part

_OF_ROWS: dict[str, tuple[Panel, ...]] = {
    "upper": (components.SCREE, history.PANEL),
    "middle": (samples.MAKEUP,),
    "lower": (samples.TABLE, components.LOADINGS),
}
SLOTS: dict[Kind, dict[str, tuple[Panel, ...]]] = {
    Kind.WAVEFORMS: {
        "upper": (
            components.SCREE,
            timing.TIMELINE,
            timing.RATES,
            responses.PANEL,
            components.SHAPES,
            components.COVARIANCE,
            history.PANEL,
        ),
        "middle": (waveform.PANEL, waveform.DENSITY),
        "lower": (timing.INTERVALS, timing.CORRELOGRAMS),
    },
    Kind.GENOTYPES: _OF_ROWS | {"middle": (samples.MAKEUP, differences.FST, differences.CONTRAST)},
    Kind.SCORES: _OF_ROWS | {"lower": (samples.TABLE,)},
}
PANELS = {p.name: p for slots in SLOTS.values() for panels in slots.values() for p in panels}


def layout(lab: Lab, view: View) -> html.Div:
    kind, cards = lab.shown(view).dataset.kind, []
    for slot, panels in SLOTS.get(kind, _OF_ROWS).items():
        panel, titles = _chosen(kind, view, slot), {panel.name: panel.title for panel in panels}
        title: Any = html.H2(panel.title)
        if len(panels) > 1:
            plain = {"variant": "unstyled", "className": "panel-picker"}
            title = widgets.choice(slot, titles, panel.name, f"The {slot} panel", **plain)
        head, body = panel.content(lab, view)
        controls = widgets.row(*head, id=part("slot-head", slot), class_name="controls")
        place = html.Div(body, part("slot", slot), className="slot")
        enlarger = panes.enlarger(slot, f"the {slot} panel")
        look = panes.GIVES if slot == "middle" else ""
        cards.append(widgets.card([title, controls, enlarger], [place], look))
    upper, middle, lower = cards
    above = panes.handle("upper", "above", "the upper panel")
    below = panes.handle("lower", "below", "the lower panel")
    return html.Div([upper, above, middle, below, lower], className=f"panels {kind}")


def register(app: Dash, lab: Lab) -> None:
    def show_panel(slot: str, view: View) -> list[Any]:
        return _chosen(lab.shown(view).dataset.kind, view, slot).content(lab, view)

    for slot in _OF_ROWS:
        outputs = [Output(part(name, slot), "children") for name in ("slot-head", "slot")]
        on_view(app, outputs, (slot,))(partial(show_panel, slot))
    for panel in PANELS.values():
        panel.register(app, lab)
    for module in (components, differences, history):
        module.register(app, lab)


def _chosen(kind: Kind, view: View, slot: str) -> Panel:
    panels = SLOTS.get(kind, _OF_ROWS)[slot]
    return next((panel for panel in panels if panel.name == getattr(view, slot)), panels[0])
