"""Prepares the electrode that a user is likely to open next."""

import threading
from contextlib import suppress

from dashboard.analysis import tables
from dashboard.analysis.view import View
from dashboard.errors import EigenlensError
from dashboard.server.jobs import Waiting
from dashboard.server.lab import Lab

# Guesses never queue: one is dropped while another is under way, or while a job is.
_guessing = threading.Lock()


def prepare(lab: Lab, view: View | None) -> None:
    if view and not lab.jobs.unfinished() and _guessing.acquire(blocking=False):
        threading.Thread(target=_open, args=(lab, view), daemon=True).start()


def _open(lab: Lab, view: View) -> None:
    try:
        # Whatever stands in the way is told if the user goes there.
        with suppress(Waiting, EigenlensError):
            tables.units(lab.shown(view), view.refractory_ms)
    finally:
        _guessing.release()
