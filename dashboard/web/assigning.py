"""What Explore and Compare both have of an assignment: its control, bars and downloads."""

from typing import Any

import numpy as np

from dashboard.analysis import assigning
from dashboard.analysis.result import Analysis
from dashboard.analysis.selecting import Bars
from dashboard.analysis.view import View
from dashboard.core.selection import Point
from dashboard.web import gestures, widgets

_FILES = {
    "Groups and shares as CSV": "ancestry.csv",
    "Confusion table as CSV": "confusion.csv",
    "Each group's ids for plink2 --keep": "keep.zip",
}


def picker(reference: Analysis, view: View) -> Any:
    names = assigning.groupings(reference.dataset)
    # One that has gone, as with an undone name, is still there to be cleared.
    options = {name: name for name in (*names, view.assign) if name}
    look: Any = {"placeholder": "Choose…" if names else "No groups", "disabled": not options}
    clear: Any = {"clearable": True, "clearButtonProps": widgets.named("Assign no more")}
    return widgets.inline(
        "Assign by", widgets.choice("assign", options, view.assign, w=140, **look, **clear)
    )


def downloads(page: str) -> Any:
    items = [widgets.fetch_item(label, f"{page}/{file}") for label, file in _FILES.items()]
    return widgets.menu("Export groups", items, className="menu-button small")


def picked_bars(gesture: dict[str, Any], analysis: Analysis, _view: View) -> Bars | Point | None:
    order = assigning.bar_order(analysis.assigned)
    if "click" in gesture:
        return Point(int(order[np.clip(int(gesture["click"][0]), 0, len(order) - 1)]))
    box = gestures.box_of(gesture)
    return Bars(int(box[0][0]), int(box[0][1])) if box else None
