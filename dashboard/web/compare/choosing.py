"""Controls that choose the reference, the other recording and the series of days."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, ctx, html

from dashboard.analysis.parts import choose, electrodes
from dashboard.analysis.view import ALL_ELECTRODES, View
from dashboard.core.dataset import Kind
from dashboard.errors import EigenlensError
from dashboard.server import series
from dashboard.server.lab import Lab
from dashboard.server.series import Series
from dashboard.web import widgets
from dashboard.web.state import go, on_view

REFERENCE, SWAP, DIALOG, DAYS = "reference-day", "swap-days", "series-dialog", "series-days"
OPEN, ALIKE, APPLY = "series-open", "series-alike", "series-apply"
_ORDER = "Each day is matched with those after it. Your verdicts hold in any series."


def controls(lab: Lab, days: Series, view: View, pairwise: bool) -> list[Any]:
    """A section that is `pairwise` shows two recordings, and the others the whole series."""
    names = {day.id: day.name for day in days.choices}
    if not pairwise:
        names = {day.id: day.name for day in days.days}
        look = {"label": "Axes of", "className": "day-picker"}
        return [_chooser(days), widgets.dropdown(REFERENCE, names, days.reference.id, **look)]
    if len({day.entry.id for day in days.choices}) == 1:
        names |= {day.id: day.name for day in days.days}
    others = {key: name for key, name in names.items() if key != days.reference.id}
    return [
        widgets.dropdown(
            REFERENCE, names, days.reference.id, label="Reference", className="day-picker"
        ),
        widgets.button("Swap", SWAP, hint="Make the other recording the reference"),
        widgets.choice("other", others, view.other, label="Compare with", className="day-picker"),
        *_electrode(lab, days, view),
    ]


def register(app: Dash, lab: Lab) -> None:
    choices = [Input(REFERENCE, "value"), Input(SWAP, "n_clicks", allow_optional=True)]

    @on_view(app, [], (), choices, prevent_initial_call=True)
    def change_reference(view: View, chosen: str, swaps: int | None) -> None:
        days = series.of(lab, view)
        chosen = days.other.id if ctx.triggered_id == SWAP and swaps else chosen
        if chosen != days.reference.id:
            _show(lab, series.with_reference(view, days, chosen))

    @app.callback(Output(DIALOG, "opened"), Input(OPEN, "n_clicks"), prevent_initial_call=True)
    def open_dialog(clicks: int | None) -> bool:
        return bool(clicks)

    @on_view(app, Output(DAYS, "value"), (), [Input(ALIKE, "n_clicks")], prevent_initial_call=True)
    def take_alike(view: View, _clicks: int) -> list[str]:
        days = series.of(lab, view)
        return [day.id for day in days.choices if day.named_like(days.reference)]

    applying: list[Input | State] = [Input(APPLY, "n_clicks"), State(DAYS, "value")]

    @on_view(app, [], (), applying, prevent_initial_call=True)
    def apply_series(view: View, clicks: int | None, chosen: list[str]) -> None:
        if not clicks:
            return
        if len(chosen) < 2:
            raise EigenlensError("Choose two days or more.")
        if (days := series.of(lab, view)).reference.id not in chosen:
            view = series.with_reference(view, days, chosen[0])
        other = view.other if view.other in chosen else None
        _show(lab, view.but(days=",".join(chosen), other=other, pair=None, neuron=None))


def _show(lab: Lab, view: View) -> None:
    present = electrodes(choose(lab.contents(lab.library.entry(view.dataset)), view.recording))
    kept = view.electrode if view.electrode in (ALL_ELECTRODES, *present) else None
    go(f"compare{view.but(electrode=kept).query()}")


def _electrode(lab: Lab, days: Series, view: View) -> list[Any]:
    numbers = electrodes(choose(lab.contents(days.reference.entry), view.recording))
    if days.reference.entry.kind != Kind.WAVEFORMS or len(numbers) < 2:
        return []
    options = {number: str(number) for number in numbers} | {ALL_ELECTRODES: "All"}
    shown = numbers[0] if view.electrode is None else view.electrode
    return [widgets.choice("electrode", options, shown, label="Electrode", w=130)]


def _chooser(days: Series) -> html.Div:
    options: Any = [{"value": day.id, "label": day.name} for day in days.choices]
    remove: Any = widgets.named("Remove all days")
    field = dmc.MultiSelect(
        id=DAYS,
        data=options,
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
    content = html.Div([buttons, field, html.P(_ORDER, className="muted")], className="series")
    dialog = widgets.dialog(DIALOG, "The series of days", content, size="xl")
    return html.Div([widgets.button(f"{len(days.days)} days: choose…", OPEN), dialog])
