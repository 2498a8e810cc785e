"""Goes to another electrode or fit of the same data, on the page as it stands.

Mounting a page and its charts takes the browser far longer than changing what differs.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dash import set_props

from dashboard.analysis.view import View
from dashboard.errors import EigenlensError
from dashboard.server.jobs import Waiting
from dashboard.server.lab import Lab
from dashboard.web.explore.redraw import Painter, Record
from dashboard.web.sending import changes, plain
from dashboard.web.state import go

# A longer fit gets a progress bar, and can be cancelled.
PATIENCE_S = 1.5


@dataclass(frozen=True)
class Mover:
    painter: Painter
    # These return a view as the page would open it, and the layout of such a view.
    settled: Callable[[Lab, View], View]
    layout: Callable[[Lab, View], Any]

    def __call__(self, old: View, new: View, record: Record | None) -> None:
        lab, address = self.painter.lab, f"explore{new.query()}"
        if (
            not (record and record["last"])
            or lab.library.entry(old.dataset).rows_name != old.reading
        ):
            return go(address)
        try:
            new = self._awaited(new)
            found = changes(*(plain(self.layout(lab, view)) for view in (old, new)))
        except (Waiting, EigenlensError):
            found = None
        if found is None:
            return go(address)
        for target, props in found:
            set_props(target, props)
        return self.painter.show_other(new, record)

    def _awaited(self, view: View) -> View:
        deadline = time.monotonic() + PATIENCE_S
        while True:
            try:
                return self.settled(self.painter.lab, view)
            except Waiting:
                if time.monotonic() > deadline:
                    raise
