"""The workbench: what was read, the scores, and what is selected."""

from typing import Any

from dash import Dash, html

from dashboard.analysis.parts import choose
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.core.dataset import Kind
from dashboard.core.options import OPTIONS
from dashboard.errors import EigenlensError
from dashboard.readers.contract import Contents, NeedsAnswer
from dashboard.server.foresight import prepare
from dashboard.server.jobs import Waiting
from dashboard.server.lab import Lab
from dashboard.server.library_source import LibrarySource
from dashboard.web import (
    addresses,
    chart_cards,
    chart_tools,
    dataset_controls,
    panes,
    questions,
    sheets,
    single_sample,
    waiting,
    widgets,
)
from dashboard.web.explore import (
    actions,
    filters,
    gallery,
    groups,
    legend,
    mending,
    pc_flags,
    reading,
    redraw,
    saving,
    signal,
    slots,
    status_bar,
    template,
    undoing,
    units,
    wide_panel,
)
from dashboard.web.explore.moving import Mover
from dashboard.web.explore.redraw import Painter
from dashboard.web.explore.turn import has_units
from dashboard.web.state import stores

_FOLLOWERS = (
    *(legend.offer_columns, legend.list_groups, legend.list_shapes, pc_flags.list_causes),
    *(groups.show_names, status_bar.offer_actions, undoing.offer, actions.offer_targets),
    *(template.show_errors, units.list_units, units.show_ticks),
)
_SCALES = {"equal": "Equal scales", "stretched": "Fill the frame"}
_OTHER_READING = "Edits made on another reading of this file are kept, and return with it: {}."


def layout(lab: Lab, view: View) -> Any:
    if view.selected_in != "reference":
        # Compare's selection is among the rows of the other dataset.
        view = view.but(selection=None, selected_in=None)
    try:
        contents = lab.contents(view)
    except EigenlensError as reason:
        entry = lab.library.entry(view.dataset)
        ways = [sheets.awaiting(entry), *questions.ways_out(entry, reason)]
        if isinstance(reason, NeedsAnswer):
            return waiting.question(reason, *ways)
        return waiting.obstacle(lab, reason, *ways)
    try:
        view = waiting.after_job(lab, view)
        view = _settled(lab, view)
    except (Waiting, EigenlensError) as reason:
        source = lab.source(view.dataset)
        ways = mending.ways(view, source.entry) + single_sample.ways_on(lab, view)
        ways.append(widgets.row(*status_bar.neighbours(lab, view)))
        middle = html.Div(waiting.obstacle(lab, reason, *ways), className="card wide")
        sidebar = _sidebar(lab, source, contents, view, None)
        return html.Div([sidebar, middle, *stores(view)], className="workbench")
    return _workbench(lab, view)


def follow_edits(lab: Lab, view: View) -> None:
    saving.caught_up(lab, view)


def mover(lab: Lab) -> Mover:
    quick = [panel for panel in slots.PANELS.values() if panel.quick]
    return Mover(Painter(lab, _FOLLOWERS, quick, status_bar.show_status), _settled, _workbench)


def register(app: Dash, lab: Lab) -> None:
    editors = pc_flags, filters, groups, gallery, template, units
    for module in (legend, sheets, signal, slots, wide_panel, *editors):
        module.register(app, lab)
    move = mover(lab)
    mending.register(app)
    status_bar.register(app, lab, move)
    actions.register(app, lab, move.painter)
    undoing.register(app, lab, move.painter)
    move.painter.register(app, lambda view: prepare(lab, status_bar.next_view(lab, view)))


def _settled(lab: Lab, view: View) -> View:
    """Return the view at the last edit, without what its data has lost."""
    view = view.but(revision=lab.revision(view))
    return sheets.fallen_back(view, [lab.source(view.dataset).entry], lab.shown(view))


def _workbench(lab: Lab, view: View) -> html.Div:
    source, analysis = lab.source(view.dataset), lab.shown(view)
    parts = [
        _sidebar(lab, source, lab.contents(view), view, analysis),
        *_panes(lab, analysis, view),
        status_bar.layout(lab, view),
        widgets.unseen("reading", source.entry.rows_name),
        *redraw.stores(),
        *stores(view, addresses.OF_WORKBENCH),
    ]
    return html.Div(parts, className="workbench")


def _of_samples(analysis: Analysis | None) -> list[Any]:
    if analysis is None or analysis.dataset.snippets:
        return []
    filtered = OPTIONS["filters"].applies_to(analysis.dataset.kind)
    buttons = [filters.opener() if filtered else None, groups.suggest_button()]
    return [widgets.row(*buttons, class_name="wrapping"), pc_flags.section()]


def _panes(lab: Lab, analysis: Analysis, view: View) -> list[Any]:
    """Return what stands to the right of the sidebar."""
    cards = [_main(analysis, view), *_below(analysis, view)]
    return [
        panes.handle("sidebar", "left", "the sidebar"),
        html.Div(cards, className=f"centre {panes.GIVES}"),
        *(gallery.layout(view) if has_units(analysis) else []),
        panes.handle("panels", "right", "the column of panels"),
        slots.layout(lab, view),
    ]


def _main(analysis: Analysis, view: View) -> html.Div:
    head = [
        widgets.row(*chart_tools.chart_controls(analysis, view), class_name="wrapping"),
        chart_cards.export_menu(redraw.MAIN),
        panes.enlarger(redraw.MAIN, "the main chart"),
    ]
    search = None if analysis.dataset.snippets else groups.search_box()
    tools = widgets.row(*chart_tools.gesture_controls(analysis, view), search, class_name="tools")
    body = [tools, *chart_cards.body(redraw.MAIN, zoomable=True)]
    return widgets.card(head, body, f"cloud {panes.GIVES}")


def _sidebar(
    lab: Lab, source: LibrarySource, contents: Contents, view: View, analysis: Analysis | None
) -> html.Aside:
    entry = source.entry
    dataset = analysis.whole.dataset if analysis else choose(contents, view.recording)
    controls = dataset_controls.fit_controls(dataset, view)
    offered = {"alignment", *dataset_controls.SIDEBAR_OPTIONS}
    if not OPTIONS["filters"].applies_to(dataset.kind):
        offered.add("exclude")
    changed = bool(view.model_dump(include=offered, exclude_defaults=True))
    badge = widgets.badge("Simulated") if entry.simulated else None
    scales = widgets.segments("scales", _SCALES, view.scales, "Axes")
    count, array = len(lab.electrodes(view)), f"array{view.query()}"
    others = [_OTHER_READING.format(answers) for answers in source.edited_otherwise()]
    sections: list[Any] = [
        html.Div([html.H2(entry.name, className="title"), badge]),
        *dataset_controls.recording_control(contents, view),
        *dataset_controls.electrode_control(lab, view),
        widgets.link(f"See and sort all {count} electrodes", array, "carries-view", id="to-array")
        if count > 1
        else None,
        signal.opener(lab, view) if analysis and contents.signals else None,
        *(html.P(words, className="finding warning") for words in others),
        analysis and legend.colour_section(analysis, view),
        *_of_samples(analysis),
        sheets.section(lab, entry, dataset),
        reading.section(entry, contents, dataset, analysis),
        widgets.fold("PCA options", *controls, scales, is_open=analysis is None or changed),
    ]
    if fields := questions.corrections(contents.choices, entry):
        sections.append(widgets.fold("Correct the reading", *fields, is_open=analysis is None))
    return html.Aside(sections, "sidebar", className="sidebar card")


def _below(analysis: Analysis, view: View) -> list[Any]:
    if analysis.dataset.kind is Kind.GENOTYPES:
        return [panes.handle("strip", "below", "the wide panel"), wide_panel.layout(analysis, view)]
    if not has_units(analysis):
        return []
    buttons = widgets.row(*actions.edit_buttons(), gallery.opener(view), class_name="wrapping")
    head = [buttons, panes.enlarger("units", "the table of units")]
    card = widgets.card(head, [template.strip(), units.table()], "units")
    return [panes.handle("units", "below", "the table of units"), card]
