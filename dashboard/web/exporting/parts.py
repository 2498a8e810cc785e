"""What the dialogs share."""

from typing import Any

import dash_mantine_components as dmc

from dashboard.analysis.view import View
from dashboard.server.exporting import Screen
from dashboard.server.lab import Lab
from dashboard.web import widgets

Asked = dict[str, Any]  # by a click; see assets/exporting.js


def screen_of(lab: Lab, asked: Asked) -> Screen:
    return Screen(lab, asked["page"], View.from_query(asked["query"]))


def copy_button(label: str, source_id: str) -> dmc.Button:
    return widgets.button(
        label, f"copy-{source_id}", "filled", h=30, **widgets.data(copy=source_id)
    )
