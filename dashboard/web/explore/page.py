"""The workbench: what was read, the scores, and what is selected."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, dcc, html

from dashboard.analysis import description
from dashboard.analysis.artefacts import artefact_facts
from dashboard.analysis.parts import choose, electrodes
from dashboard.analysis.result import Analysis
from dashboard.analysis.sorted_analysis import SortedAnalysis
from dashboard.analysis.view import View
from dashboard.core.dataset import Kind
from dashboard.errors import EigenlensError
from dashboard.readers.contract import Contents
from dashboard.server import read_versions
from dashboard.server.jobs import Waiting
from dashboard.server.lab import Lab
from dashboard.store.library import Entry
from dashboard.web import chart_tools, dataset_controls, questions, waiting, widgets
from dashboard.web.explore import (
    actions,
    filters,
    gallery,
    groups,
    legend,
    pc_flags,
    redraw,
    slots,
    status_bar,
    template,
    undoing,
    units,
)
from dashboard.web.explore.redraw import MAIN
from dashboard.web.state import control
from dashboard.web.widgets import export_menu

_OPTIONS = {"components", "scale", "filters", "alignment"}


def layout(lab: Lab, view: View) -> Any:
    if not view.dataset:
        return dataset_controls.empty_state("explore it")
    if view.selected_in != "reference":
        # Compare's selection is among the rows of the other dataset.
        view = view.but(selection=None, selected_in=None)
    entry = lab.library.entry(view.dataset)
    try:
        contents = lab.contents(entry)
    except EigenlensError as reason:
        return waiting.obstacle(lab, reason, *questions.ways_out(entry))
    try:
        view = waiting.after_job(lab, view)
        view = view.but(revision=lab.revision(lab.request(view)))
        analysis = lab.shown(view)
    except (Waiting, EigenlensError) as reason:
        ways = [*_way_back(view), widgets.row(*status_bar.neighbours(lab, view))]
        middle: list[Any] = [html.Div(waiting.obstacle(lab, reason, *ways), className="card wide")]
        sidebar = _sidebar(lab, entry, contents, view, None)
    else:
        table = _units_card() if isinstance(analysis, SortedAnalysis) else None
        centre = html.Div([_main(analysis, view), table], className="centre")
        rows_name = lab.library.entry(view.dataset).rows_name
        seen = dcc.Input(
            id=control("reading"), value=rows_name, type="hidden", style={"display": "none"}
        )
        middle = [
            seen,
            centre,
            slots.layout(lab, view),
            status_bar.layout(lab, view),
            *redraw.stores(),
        ]
        sidebar = _sidebar(lab, entry, contents, view, analysis)
    return html.Div([sidebar, *middle, *dataset_controls.stores(view)], className="workbench")


def register(app: Dash, lab: Lab) -> None:
    editors = pc_flags, filters, groups, actions, gallery, template, units
    for module in (legend, slots, status_bar, undoing, *editors):
        module.register(app, lab)
    followers = [
        legend.FOLLOWER,
        status_bar.FOLLOWER,
        template.FOLLOWER,
        units.FOLLOWER,
        *slots.followers(),
    ]
    redraw.register(app, lab, followers)


def _way_back(view: View) -> list[Any]:
    address = f"explore{view.before_refit().query()}"
    return [widgets.link("Back to the fit before", address)] if view.earlier else []


def _to_the_array(contents: Contents, view: View) -> Any:
    count = len(electrodes(choose(contents, view.recording)))
    address = f"array{view.query()}"
    return widgets.link(f"See and sort all {count} electrodes", address) if count > 1 else None


def _work_on_other_readings(lab: Lab, entry: Entry) -> list[Any]:
    words = "Edits made on another reading of this file are kept, and return with it: {}."
    others = read_versions.edited_otherwise(lab.library, lab.library.entry(entry.id))
    return [html.P(words.format(answers), className="finding warning") for answers in others]


def _of_samples(analysis: Analysis | None) -> list[Any]:
    if analysis is None or analysis.dataset.snippets:
        return []
    genotypes = analysis.dataset.kind is Kind.GENOTYPES
    buttons = [filters.opener() if genotypes else None, groups.suggest_button()]
    return [widgets.row(*buttons, class_name="wrapping"), pc_flags.section()]


def _main(analysis: Analysis, view: View) -> html.Div:
    head = [*chart_tools.chart_controls(analysis, view), export_menu(MAIN)]
    search = None if analysis.dataset.snippets else groups.search_box()
    tools = widgets.row(*chart_tools.gesture_controls(analysis, view), search, class_name="tools")
    return widgets.card(head, [tools, *widgets.chart_body(MAIN, zoomable=True)], "cloud")


def _sidebar(
    lab: Lab, entry: Entry, contents: Contents, view: View, analysis: Analysis | None
) -> html.Aside:
    dataset = analysis.dataset if analysis else choose(contents, view.recording)
    badge = dmc.Badge("Simulated", variant="light", size="sm") if entry.simulated else None
    scales = widgets.segments(
        "scales", {"equal": "Equal scales", "stretched": "Fill the frame"}, view.scales, "Axes"
    )
    sections: list[Any] = [
        html.Div([html.H2(entry.name, className="title"), badge]),
        *dataset_controls.part_controls(lab, contents, view),
        _to_the_array(contents, view),
        *_work_on_other_readings(lab, entry),
        analysis and legend.colour_section(analysis, view),
        *_of_samples(analysis),
        widgets.section(
            "What was read",
            widgets.facts_list(description.facts(contents, dataset) | artefact_facts(dataset)),
            # A note that names a command's option has a button here in its stead.
            widgets.notes_list(
                n for n in (analysis.notes if analysis else ()) if "--exclude" not in n
            ),
        ),
        widgets.fold(
            "PCA options",
            *dataset_controls.fit_controls(dataset, view),
            scales,
            is_open=analysis is None
            or bool(view.model_dump(include=_OPTIONS, exclude_defaults=True))
            or bool(view.exclude and dataset.kind is Kind.TABLE),
        ),
    ]
    if fields := questions.corrections(contents.choices, bool(entry.answers)):
        sections.append(widgets.fold("Correct the reading", *fields))
    return html.Aside(sections, className="sidebar card")


def _units_card() -> html.Div:
    head = [*actions.edit_buttons(), gallery.opener()]
    return widgets.card(head, [template.strip(), units.table()], "units")
