"""Controls that lead to another analysis: the dataset, the part of it, and the fit's options."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, State, ctx, dcc, html

from dashboard.analysis.fitting import DEFAULT_SCALE
from dashboard.analysis.parts import choose, electrodes
from dashboard.analysis.view import ALL_ELECTRODES, View
from dashboard.core.dataset import Dataset, Kind
from dashboard.core.options import MAX_COMPONENTS, column_list, column_names
from dashboard.readers.contract import Contents
from dashboard.server.lab import Lab
from dashboard.web import widgets
from dashboard.web.state import (
    BASE,
    REVISION,
    ROUTE,
    SELECTION,
    ZOOM,
    control,
    go,
    on_view,
    selection_data,
)

FIELDS = (
    "alignment",
    "recording",
    "electrode",
    "other",
    "components",
    "scale",
    "filters",
)
MAX_LISTED_COLUMNS = 5000
_SCALES = {"binomial": "By allele frequency", "standard": "To unit variance", "none": "Centre only"}
_FILTERS = {"default": "Default filters", "none": "Keep all that varies"}


def stores(view: View) -> list[dcc.Store]:
    return [
        dcc.Store(BASE, data=view.query()),
        dcc.Store(SELECTION, data=selection_data(view)),
        dcc.Store(REVISION, data=view.revision),
        *(dcc.Store(name) for name in (ZOOM, "address")),
    ]


def switcher(lab: Lab, view: View) -> Any:
    names = {
        entry.id: entry.name + " (simulated)" * entry.simulated for entry in lab.library.entries()
    }
    current = view.dataset if view.dataset in names else None
    look = {"placeholder": "Open a dataset", "w": 280, "disabled": not names}
    return widgets.dropdown("dataset", names, current, **look, **widgets.named("Dataset"))


def recording_control(contents: Contents, view: View) -> list[Any]:
    names = {n: part.name or f"Recording {n}" for n, part in enumerate(contents.recordings, 1)}
    return [widgets.choice("recording", names, view.recording, label="Recording")] * (
        len(names) > 1
    )


def part_controls(lab: Lab, contents: Contents, view: View) -> list[Any]:
    controls = recording_control(contents, view)
    if len(numbers := electrodes(choose(contents, view.recording))) > 1:
        options = {number: str(number) for number in numbers} | {ALL_ELECTRODES: "All together"}
        current = lab.request(view).electrode
        shown = ALL_ELECTRODES if current is None else current
        controls.append(widgets.choice("electrode", options, shown, label="Electrode"))
    return controls


def fit_controls(dataset: Dataset, view: View) -> list[Any]:
    genotypes = dataset.kind is Kind.GENOTYPES
    # The usual scaling goes unnamed, since naming it would ask for the same fit under another key.
    keys = {scale: scale for scale in _SCALES} | {DEFAULT_SCALE[dataset.kind]: "default"}
    scales = {
        keys[scale]: label for scale, label in _SCALES.items() if genotypes or scale != "binomial"
    }
    controls = [
        widgets.number(
            control("components"),
            view.components,
            label="Components",
            min=1,
            max=MAX_COMPONENTS,
            allowDecimal=False,
            debounce=True,
        ),
        widgets.choice(
            "scale", scales, view.scale if view.scale in scales else "default", label="Scaling"
        ),
    ]
    if dataset.snippets:
        alignments = {"recorded": "As recorded", "refined": "Realign between samples"}
        controls.append(widgets.choice("alignment", alignments, view.alignment, label="Alignment"))
    if dataset.kind is Kind.TABLE and dataset.features is not None:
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
    if genotypes:
        controls.append(widgets.choice("filters", _FILTERS, view.filters, label="Variants"))
    return controls


def empty_state(what: str) -> html.Div:
    words = html.P(f"Open a dataset to {what}. Drop files here, or choose one in the library.")
    return html.Div([words, widgets.link("Go to the library", "library")], className="obstacle")


def register(app: Dash, lab: Lab) -> None:
    @app.callback(Input("dataset", "value"), State(ROUTE, "data"), prevent_initial_call=True)
    def open_dataset(dataset: str | None, route: dict[str, str]) -> None:
        if dataset and dataset != View.from_query(route["query"]).dataset:
            go(f"explore{View(dataset=dataset).query()}", resume=True)

    @on_view(app, [], (), [Input("columns", "value")], prevent_initial_call=True)
    def leave_out_columns(view: View, names: list[str] | None) -> None:
        if (names or []) != column_names(view.exclude):
            go(f"explore{view.refitted(exclude=column_list(names or [])).query()}")

    @on_view(app, [], FIELDS, [State(ROUTE, "data")], prevent_initial_call=True)
    def open_analysis(view: View, route: dict[str, str]) -> None:
        if len(ctx.triggered) != 1 or not ctx.triggered_id:
            return
        field = ctx.triggered_id["view"]
        if getattr(view, field) == getattr(View.from_query(route["query"]), field):
            return
        if field == "recording" and view.electrode not in (
            ALL_ELECTRODES,
            *electrodes(choose(lab.contents(lab.library.entry(view.dataset)), view.recording)),
        ):
            view = view.but(electrode=None)
        if field in ("recording", "electrode"):
            view = view.but(subset=None, earlier=None)
        # An outline drawn on one set of axes means nothing on another.
        keeps_axes = field == "components" or (field == "other" and view.selected_in == "reference")
        go(
            route["page"]
            + (view if keeps_axes else view.but(selection=None, selected_in=None)).query()
        )
