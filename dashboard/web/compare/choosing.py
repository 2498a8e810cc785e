"""Controls that choose the reference, the other recording and the series of days."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, ctx, html

from dashboard.analysis.view import View
from dashboard.errors import EigenlensError
from dashboard.server import series
from dashboard.server.lab import Lab
from dashboard.server.series import Series
from dashboard.web import dataset_controls, widgets
from dashboard.web.state import go, on_press, opens

REFERENCE, SWAP, DIALOG, DAYS = "reference-day", "swap-days", "series-dialog", "series-days"
OPEN, ALIKE, APPLY = "series-open", "series-alike", "series-apply"
_ORDER = (
    "Each day is matched with those after it, across the time between their dates if those are "
    "known. Your verdicts hold in any series."
)


def controls(lab: Lab, days: Series, view: View, pairwise: bool) -> list[Any]:
    """A section that is `pairwise` shows two recordings, and the others the whole series."""
    names = {day.id: day.name for day in days.days}
    look = {"className": "day-picker", "label": "Reference" if pairwise else "Axes of"}
    if not pairwise:
        return [_chooser(days), widgets.dropdown(REFERENCE, names, days.reference.id, **look)]
    known = {day.id: day.name for day in days.choices}
    names = known | names if len({day.entry.id for day in days.choices}) == 1 else known
    others = {key: name for key, name in names.items() if key != days.reference.id}
    return [
        widgets.dropdown(REFERENCE, names, days.reference.id, **look),
        widgets.button("Swap", SWAP, hint="Make the other recording the reference"),
        widgets.choice("other", others, view.other, label="Compare with", className="day-picker"),
        *dataset_controls.electrode_control(lab, view, w=130),
    ]


def register(app: Dash, lab: Lab) -> None:
    @on_press(app, Input(REFERENCE, "value"), Input(SWAP, "n_clicks", allow_optional=True))
    def change_reference(view: View) -> None:
        days = series.of(lab, view)
        chosen = days.other.id if ctx.triggered_id == SWAP else ctx.triggered[0]["value"]
        if chosen != days.reference.id:
            _show(lab, series.with_reference(view, days, chosen))

    opens(app, OPEN, DIALOG)

    @on_press(app, ALIKE, outputs=Output(DAYS, "value"))
    def take_alike(view: View) -> list[str]:
        days = series.of(lab, view)
        return [day.id for day in days.choices if day.named_like(days.reference)]

    @on_press(app, APPLY, states=[State(DAYS, "value")])
    def apply_series(view: View, chosen: list[str]) -> None:
        if len(chosen) < 2:
            raise EigenlensError("Choose two days or more.")
        if (days := series.of(lab, view)).reference.id not in chosen:
            view = series.with_reference(view, days, chosen[0])
        other = view.other if view.other in chosen else None
        _show(lab, view.but(days=",".join(chosen), other=other, pair=None, neuron=None))


def _show(lab: Lab, view: View) -> None:
    go(f"compare{dataset_controls.on_present_electrode(lab, view).query()}")


def _chooser(days: Series) -> html.Div:
    remove: Any = widgets.named("Remove all days")
    field = dmc.MultiSelect(
        id=DAYS,
        data=widgets.select_data({day.id: day.name for day in days.choices}),
        value=[day.id for day in days.days],
        label="Days, from the first to the last",
        searchable=True,
        clearable=True,
        clearButtonProps=remove,
        hidePickedOptions=True,
        comboboxProps={"keepMounted": False},
    )
    alike = widgets.button(f"All named like {days.reference.entry.name}", ALIKE)
    buttons = widgets.row(alike, widgets.button("Follow these days", APPLY, "filled"))
    body = buttons, field, html.P(_ORDER, className="muted")
    dialog = widgets.dialog(DIALOG, "The series of days", *body, class_name="series", size="xl")
    return html.Div([widgets.button(f"{len(days.days)} days: choose…", OPEN), dialog])
