"""The three places on the right of the workbench, and which panels each can show."""

from functools import partial
from typing import Any

from dash import Dash, Output, html

from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.core.dataset import Kind
from dashboard.server.lab import Lab
from dashboard.web import widgets
from dashboard.web.explore.panels import components, differences, history, samples, timing, waveform
from dashboard.web.explore.redraw import Follower, send
from dashboard.web.panel import Panel, chart_outputs
from dashboard.web.state import on_view, part

_OF_ROWS: dict[str, tuple[Any, ...]] = {
    "upper": (components.SCREE, history.PANEL),
    "middle": (samples.MAKEUP,),
    "lower": (samples.TABLE, components.LOADINGS),
}
SLOTS: dict[Kind, dict[str, tuple[Any, ...]]] = {
    Kind.WAVEFORMS: {
        "upper": (
            components.SCREE,
            timing.TIMELINE,
            timing.RATES,
            components.SHAPES,
            components.COVARIANCE,
            history.PANEL,
        ),
        "middle": (waveform.PANEL, waveform.DENSITY),
        "lower": (timing.INTERVALS, timing.CORRELOGRAMS),
    },
    Kind.GENOTYPES: _OF_ROWS | {"middle": (samples.MAKEUP, differences.FST, differences.CONTRAST)},
}


def layout(lab: Lab, view: View) -> html.Div:
    cards = []
    for slot, panels in _slots(lab, view).items():
        panel, titles = _chosen(lab, view, slot), {panel.name: panel.title for panel in panels}
        title: Any = html.H2(panel.title)
        if len(panels) > 1:
            look = {"variant": "unstyled", "className": "panel-picker"}
            title = widgets.choice(
                slot, titles, panel.name, **look, **widgets.named(f"The {slot} panel")
            )
        head, body = _content(lab, view, slot)
        controls = widgets.row(*head, id=part("slot-head", slot), class_name="controls")
        cards.append(
            widgets.card([title, controls], [html.Div(body, part("slot", slot), className="slot")])
        )
    return html.Div(cards, className=f"panels {lab.shown(view).dataset.kind}")


def register(app: Dash, lab: Lab) -> None:
    for panel in _every_panel():
        panel.register(app, lab)
    for slot in _OF_ROWS:
        outputs = [Output(part(name, slot), "children") for name in ("slot-head", "slot")]
        on_view(app, outputs, (slot,))(partial(_content, lab, slot=slot))


def followers() -> list[Follower]:
    def follower(panel: Panel) -> Follower:
        def update(analysis: Analysis, view: View, _before: View | None) -> None:
            send(chart_outputs(panel.name), panel.values(analysis, view))

        return Follower(panel.fields, update, panel.name)

    return [follower(one) for one in _every_panel() if isinstance(one, Panel) and one.quick]


def _every_panel() -> list[Any]:
    by_name = {p.name: p for slots in SLOTS.values() for panels in slots.values() for p in panels}
    return list(by_name.values())


def _slots(lab: Lab, view: View) -> dict[str, tuple[Any, ...]]:
    return SLOTS.get(lab.shown(view).dataset.kind, _OF_ROWS)


def _chosen(lab: Lab, view: View, slot: str) -> Any:
    panels = _slots(lab, view)[slot]
    return next((panel for panel in panels if panel.name == getattr(view, slot)), panels[0])


def _content(lab: Lab, view: View, slot: str) -> list[Any]:
    panel = _chosen(lab, view, slot)
    return [panel.head(lab.shown(view), view), panel.body(lab, view)]
