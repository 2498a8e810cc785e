"""The selection's mean waveform, or one spike with its reconstruction."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dashboard.analysis.result import Analysis
from dashboard.analysis.selecting import Rule, WaveformBox, selected_rows
from dashboard.analysis.units import ELECTRODE_UNIT, unit_codes
from dashboard.analysis.view import View
from dashboard.charts.named import spike_charts
from dashboard.charts.named.spike_charts import SpikeSet
from dashboard.charts.style import anchor
from dashboard.charts.waveforms import waveform_density
from dashboard.core.dataset import UNIT
from dashboard.core.selection import Group
from dashboard.web import gestures, widgets
from dashboard.web.explore.panel import Drawn, Panel
from dashboard.web.state import control

MAX_OVERLAID, MAX_OVERLAID_ON_WIRES = 6, 3


def _controls(analysis: Analysis, view: View) -> list[Any]:
    count = widgets.number(control("rebuilt_from"), view.rebuilt_from, step=1, w=54)
    hint = "A single spike is rebuilt from this many components"
    return [widgets.inline("Rebuild from", count, "PCs", title=hint)]


def _draw(analysis: Analysis, view: View) -> Drawn:
    rows = selected_rows(analysis, view.selection)
    if len(rows) == 1:
        figure, caption = spike_charts.one_spike(analysis, int(rows[0]), view.rebuilt_from)
        if view.rebuilt_from > len(analysis.names):
            caption += f" The fit has no PC beyond {analysis.names[-1]}."
        return figure, caption
    sets, which = spike_charts.drawable(every := spike_charts.selection(analysis, view))
    if _are_apart(sets):
        grid = spike_charts.unit_grid(sets)
        figure, caption = grid.figure(), f"Mean ± SD of {which or 'each unit'}. {grid.caption}"
        figure["layout"]["clickanywhere"] = True
    else:
        figure, caption = spike_charts.waveforms(every)
    figure["data"].insert(0, anchor(0, 0))
    return figure, caption


def _are_apart(sets: Sequence[SpikeSet]) -> bool:
    """A few units compare best on top of each other. More would hide each other there."""
    snippets = sets[0].dataset.snippets
    return len(sets) > (
        MAX_OVERLAID_ON_WIRES if snippets and snippets.channels > 1 else MAX_OVERLAID
    )


def _picked(gesture: dict[str, Any], analysis: Analysis, view: View) -> Rule | None:
    """In a unit's own cell, a click means the unit, and a box those of its traces that cross it."""
    sets, _ = spike_charts.drawable(spike_charts.selection(analysis, view))
    if not _are_apart(sets):
        return _boxed(gesture, analysis, view)
    grid, box = spike_charts.unit_grid(sets), gestures.box_of(gesture)
    at = np.mean(box, axis=1) if box else gesture.get("click")
    cell = None if at is None else grid.cell_at(*at)
    if cell is None or (label := sets[cell].swatch.label) is None:
        return None
    unit = Group(ELECTRODE_UNIT if ELECTRODE_UNIT in analysis.dataset.annotations else UNIT, label)
    if not box:
        return unit
    x, y = (box - grid.shifts[cell][:, None]).round(4).tolist()
    return WaveformBox(tuple(x), tuple(y), unit)


def _density(analysis: Analysis, view: View) -> Drawn:
    dataset, rows = analysis.dataset, selected_rows(analysis, view.selection)
    labels = unit_codes(dataset) if UNIT in dataset.annotations else None
    return waveform_density(dataset, rows, labels), "Drag a box to select the traces that cross it."


def _boxed(gesture: dict[str, Any], _analysis: Analysis, view: View) -> Rule | None:
    box = gestures.box_of(gesture)
    return WaveformBox(*box, view.selection) if box else None


PANEL = Panel(
    "waveform",
    "Waveform",
    _draw,
    ("selection", "rebuilt_from"),
    _controls,
    "select",
    _picked,
    quick=True,
    live=True,
)
DENSITY = Panel(
    "traces", "Waveform density", _density, ("selection",), drag="select", rule_of=_boxed
)
