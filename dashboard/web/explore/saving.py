"""Keeps the workbench at the sort or the names that are saved, whoever changed them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.errors import EigenlensError
from dashboard.server.catching_up import CatchUp, catch_up
from dashboard.server.lab import Lab
from dashboard.server.logs import log_of
from dashboard.web.state import go, notify, revise, select

_READ_ANEW = "This file is now read in another way, so your edit was not made. Look, and try again."


def caught_up(lab: Lab, view: View) -> View:
    """Show what was saved since the view's revision, and return the view of that."""
    if view.reading is None or (revision := lab.revision(view)) == view.revision:
        return view
    if _read_anew(lab, view):
        go()
        return view
    shown = lab.shown(view)
    since = catch_up(shown, view)
    if _upsets_typing(since, shown, view):
        return view
    notify(*since.news)
    if since.selection != view.selection:
        select(view, since.selection)
    revise(view, revision)
    return view.but(selection=since.selection, revision=revision)


@contextmanager
def saving(lab: Lab, view: View) -> Iterator[None]:
    """Whether an edit is made or refused, the page then shows what is saved."""
    if _read_anew(lab, view):
        go()
        raise EigenlensError(_READ_ANEW)
    before = lab.revision(view)
    is_current = caught_up(lab, view).revision >= before
    try:
        yield
    except EigenlensError as error:
        notify(str(error), problem=True)
    if is_current and (revision := lab.revision(view)) != before:
        revise(view, revision)


def _upsets_typing(since: CatchUp, shown: Analysis, view: View) -> bool:
    """Would the field go, or get another text? That waits until what is typed there is saved."""
    if not (view.typing and shown.dataset.snippets):
        return bool(view.typing) and since.selection is None
    field_id, log = json.loads(view.typing), log_of(shown)
    unit, field = field_id["unit"], field_id["describe"]
    sorts = log.as_of(view.revision).sort, log.sort
    then, now = (getattr(sort.units.get(unit), field, None) for sort in sorts)
    return unit in since.lost_units or then != now


def _read_anew(lab: Lab, view: View) -> bool:
    return view.reading not in (None, lab.library.entry(view.dataset).rows_name)
