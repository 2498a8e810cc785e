"""Controls that lead to another analysis: the dataset, the part of it, and the fit's options."""

from collections.abc import Callable
from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, State, ctx

from dashboard.analysis.kinds import KINDS
from dashboard.analysis.view import ALL_ELECTRODES, View
from dashboard.core.dataset import Dataset, Kind
from dashboard.core.options import OPTIONS, Option, column_list, column_names
from dashboard.readers.contract import Contents
from dashboard.server.lab import Lab
from dashboard.web import widgets
from dashboard.web.state import BASE, ROUTE, control, go, on_view

# Filters have a dialog of their own.
SIDEBAR_OPTIONS = [name for name, option in OPTIONS.items() if not option.is_filter]
FIELDS = ("alignment", "recording", "electrode", "other", "assign", *SIDEBAR_OPTIONS)
MAX_LISTED_COLUMNS = 5000
_YES_OR_NO = {False: "No", True: "Yes"}
_ALIGNMENTS = {"recorded": "As recorded", "refined": "Realign between samples"}


def switcher(lab: Lab, view: View) -> Any:
    names = {
        entry.id: f"{entry.name} (simulated)" if entry.simulated else entry.name
        for entry in lab.library.entries()
    }
    current = view.dataset if view.dataset in names else None
    look = {"placeholder": "Open a dataset", "w": 280, "disabled": not names}
    return widgets.dropdown("dataset", names, current, "Dataset", **look)


def recording_control(contents: Contents, view: View) -> list[Any]:
    names = {n: part.name or f"Recording {n}" for n, part in enumerate(contents.recordings, 1)}
    choice = widgets.choice("recording", names, view.recording, label="Recording")
    return [choice] if len(names) > 1 else []


def electrode_control(lab: Lab, view: View, **look: Any) -> list[Any]:
    if len(numbers := lab.electrodes(view)) < 2:
        return []
    options = {number: str(number) for number in numbers} | {ALL_ELECTRODES: "All together"}
    shown = numbers[0] if view.electrode is None else view.electrode
    return [widgets.choice("electrode", options, shown, label="Electrode", **look)]


def on_present_electrode(lab: Lab, view: View) -> View:
    """Another recording may lack the electrode that was chosen."""
    present = view.electrode in (ALL_ELECTRODES, *lab.electrodes(view))
    return view if present else view.but(electrode=None)


def fit_controls(dataset: Dataset, view: View) -> list[Any]:
    if dataset.kind is Kind.SCORES:
        return []
    offered = [OPTIONS[name] for name in SIDEBAR_OPTIONS if OPTIONS[name].applies_to(dataset.kind)]
    controls = [_control(option, dataset, getattr(view, option.name)) for option in offered]
    if dataset.snippets:
        controls.append(widgets.choice("alignment", _ALIGNMENTS, view.alignment, label="Alignment"))
    if dataset.features is not None and "name" in dataset.features:
        columns = dmc.MultiSelect(
            id="columns",
            data=dataset.features["name"].tolist()[:MAX_LISTED_COLUMNS],
            value=column_names(view.exclude),
            label="Leave out columns",
            size="xs",
            searchable=True,
            limit=100,
        )
        controls.append(columns)
    return controls


def _control(option: Option, dataset: Dataset, value: Any) -> Any:
    choices: dict[Any, str] = _YES_OR_NO if option.value_type is bool else option.choices
    if option.name == "scale":
        # The usual scaling goes unnamed, as naming it would ask for the same fit under another key.
        usual, *others = KINDS[dataset.kind].scales
        choices = {"default": choices[usual]} | {scale: choices[scale] for scale in others}
        value = value if value in others else "default"
    if choices:
        return widgets.choice(option.name, choices, value, label=option.label)
    return widgets.number(control(option.name), value, label=option.label, debounce=True)


def register(app: Dash, lab: Lab, move: Callable[[View, View, Any], None], painted: State) -> None:
    """On the workbench, `move` goes from one view to another, given the state of `painted`."""

    @app.callback(Input("dataset", "value"), State(ROUTE, "data"))
    def open_dataset(dataset: str | None, route: dict[str, str]) -> None:
        if dataset and dataset != View.from_query(route["query"]).dataset:
            go(f"explore{View(dataset=dataset).query()}", resume=True)

    @on_view(app, [], (), [Input("columns", "value")])
    def leave_out_columns(view: View, names: list[str] | None) -> None:
        if (names or []) != column_names(view.exclude):
            go(f"explore{view.refitted(exclude=column_list(names or [])).query()}")

    @on_view(app, [], FIELDS, [State(ROUTE, "data"), State(BASE, "data"), painted])
    def open_analysis(view: View, route: dict[str, str], base: str, record: Any) -> None:
        if len(ctx.triggered) != 1 or not ctx.triggered_id:
            return
        field = ctx.triggered_id["view"]
        if (before := getattr(View.from_query(base), field)) == getattr(view, field):
            return
        after = _after_change(lab, view, field)
        if record:
            move(view.but(**{field: before}), after, record)
        else:
            go(route["page"] + after.query())


def _after_change(lab: Lab, view: View, field: str) -> View:
    """Return the view without what the new value of this field makes meaningless."""
    if field == "recording":
        view = on_present_electrode(lab, view)
    if field in ("recording", "electrode"):
        view = view.unrefitted()
    if field == "assign":
        view = view.but(colour=None, colour_new=None)
    # An outline drawn on one set of axes means nothing on another.
    keeps_axes = field == "components" or (field == "other" and view.selected_in == "reference")
    return view if keeps_axes else view.but(selection=None, selected_in=None)
