"""Buttons that sort the days of a comparison."""

from collections.abc import Sequence
from typing import Any

from dash import ALL, Dash, Input, ctx, html

from dashboard.analysis.view import View
from dashboard.server import auto_sorting, comparing, day_sorting, matching, series, sorts
from dashboard.server.comparing import Comparison
from dashboard.server.jobs import Job
from dashboard.server.lab import Lab
from dashboard.server.series import Day, Series
from dashboard.store.journal import REDO, UNDO
from dashboard.web import widgets
from dashboard.web.state import follow, go, notify, on_view, part

ACTION = "day-sort"
KEYS = {UNDO: "Ctrl+z", REDO: "Ctrl+Z"}
_REPEATS = {
    "adapt": ("Repeat sort, adapting", "Each template follows its cluster."),
    "fixed": ("Repeat sort, fixed", "Templates and thresholds stay as they are."),
}


def controls(lab: Lab, view: View, comparison: Comparison) -> list[Any]:
    days = series.of(lab, view)
    if not day_sorting.has_units(lab, days.reference):
        return [widgets.button("Sort the reference", part(ACTION, "reference"), "filled")]
    effect = "The sort of {} replaces that of {}.".format(*comparison.names)
    repeats = [
        widgets.button(label, part(ACTION, mode), hint=f"{effect} {hint}")
        for mode, (label, hint) in _REPEATS.items()
    ]
    tracks = _tracks(lab, days.other)
    travel = [
        widgets.button(
            action.capitalize(),
            part(ACTION, action),
            hint=f"{action.capitalize()} the last sort of {days.other.name}",
            key=key,
            disabled=not auto_sorting.last_together(tracks, action),
        )
        for action, key in KEYS.items()
    ]
    return [*repeats, *travel]


def last(lab: Lab, view: View) -> list[str]:
    """Say how the other day got its units on this electrode; a repeat names lost and new ones."""
    other, shown = series.of(lab, view).other, comparing.compare(lab, view).projected.dataset
    tracks = sorts.tracks(lab.library.journal(other.entry.id), other.recording, shown)
    done = tracks[0].history().done if len(tracks) == 1 else ()
    return [f"{other.name}: {step.words}." for step in done[-1:]]


def for_unsorted(unsorted: Sequence[Day]) -> list[Any]:
    which = unsorted[0].name if len(unsorted) == 1 else f"{len(unsorted)} days" if unsorted else ""
    hint = "Automatically; those that have units stay as they are"
    button = widgets.button(f"Sort {which}", part(ACTION, "unsorted"), "filled", hint=hint)
    return [button] if unsorted else []


def invitation(unsorted: Sequence[Day]) -> html.Div:
    """Return what stands in a section's place while there is nothing to match."""
    words = (
        f"Matching takes units on two days, and there are none on: "
        f"{', '.join(day.name for day in unsorted)}. "
        "Sort them automatically here, or by hand on the Explore page."
    )
    content = html.Div([html.P(words), *for_unsorted(unsorted)], className="obstacle")
    return html.Div(content, className="card")


def register(app: Dash, lab: Lab) -> None:
    @on_view(app, [], (), [Input(part(ACTION, ALL), "n_clicks")], prevent_initial_call=True)
    def act(view: View, _clicks: Any) -> None:
        if len(ctx.triggered) != 1 or not ctx.triggered[0]["value"]:
            return
        action, days = ctx.triggered_id["of"], series.of(lab, view)
        if view.revision != matching.revision(lab, days):
            go()
        matching.require_current(lab, view)
        # Unit numbers are about to change.
        view = view.but(selection=None, selected_in=None, pair=None, neuron=None)
        if action in KEYS:
            auto_sorting.undo_redo_together(_tracks(lab, days.other), action)
            notify(f"{'Undid' if action == UNDO else 'Redid'} the sort of {days.other.name}.")
            go(f"compare{view.query()}", replace=True)
        else:
            follow(_start(lab, days, action), "compare", view)


def _start(lab: Lab, days: Series, action: str) -> Job:
    if action in _REPEATS:
        title, adapt = f"Repeating the sort on {days.other.name}", action == "adapt"
        return lab.start(title, day_sorting.repeat_sort, days.reference, days.other, adapt)
    among = (days.reference,) if action == "reference" else days.days
    return lab.start("Sorting", day_sorting.sort_days, day_sorting.unsorted(lab, among))


def _tracks(lab: Lab, day: Day) -> list[sorts.ElectrodeLog]:
    return sorts.tracks(lab.library.journal(day.entry.id), day.recording, lab.part(day.request))
