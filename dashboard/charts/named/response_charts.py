"""Whether spikes answer an event: of a selection, of the units, or of one neuron's days."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dashboard.analysis import selecting
from dashboard.analysis.responses import chosen_type, type_counts
from dashboard.analysis.result import Analysis
from dashboard.analysis.units import ELECTRODE_UNIT, unit_codes
from dashboard.analysis.view import View
from dashboard.charts.colouring import Swatch
from dashboard.charts.named.spike_charts import Drawn, swatch_of
from dashboard.charts.responses import Aligned, raster_trials, response_figure
from dashboard.charts.style import ACCENT, Figure
from dashboard.core.dataset import NO_UNIT, Dataset
from dashboard.core.doors import advice, mention
from dashboard.core.wording import counted, joined, listed
from dashboard.errors import EigenlensError
from dashboard.spikes import responses
from dashboard.spikes.dataset import rows_by_label, train_of
from dashboard.spikes.events import with_coverage
from dashboard.spikes.responses import Window

MAX_UNITS_DRAWN = 12  # as many as have a colour of their own


@dataclass(frozen=True)
class Responder:
    swatch: Swatch
    recording: Dataset  # with the events
    train_s: np.ndarray


def of_selection(analysis: Analysis, view: View, mask: np.ndarray | None) -> Drawn:
    """Draw unit by unit where units are selected, or nothing is."""
    sets = [(swatch, rows) for swatch, rows in _sets(analysis, view, mask) if len(rows)]
    if not sets:
        raise EigenlensError("No spikes are selected.")
    largest = np.sort(np.argsort([-len(rows) for _, rows in sets], kind="stable")[:MAX_UNITS_DRAWN])
    recording = with_coverage(analysis.whole.dataset)
    drawn = (sets[index] for index in largest)
    figure, caption = draw(
        [Responder(swatch, recording, train_of(analysis.dataset, rows)) for swatch, rows in drawn],
        view,
    )
    if len(largest) < len(sets):
        caption += f" Drawn are the {len(largest)} largest of {len(sets):,} units."
    return figure, joined(caption, "Only the refit's spikes count." if analysis.part_of else "")


def for_paper(analysis: Analysis, view: View, mask: np.ndarray | None) -> Figure:
    """For a program, a wrong type of event is an error, where the page takes the default."""
    counts = type_counts([analysis.dataset])
    if counts.empty:
        again = f"Compute it again with {mention('events')}."
        remedy = advice(again, page="Add them under “Events and sheets”.")
        raise EigenlensError(f"This result has no events. {remedy}")
    if view.event not in (None, responses.ALL_TYPES, *counts.index):
        known = listed(counts.index, 20, "or")
        raise EigenlensError(f"There is no event {view.event!r}. Choose from {known}.")
    return of_selection(analysis, view, mask)[0]


def draw(responders: Sequence[Responder], view: View) -> Drawn:
    """Some of the responders' recordings must have events."""
    name = chosen_type(type_counts(one.recording for one in responders), view.event)
    window, sets, n_events = Window(view.before_ms, view.after_ms), [], {}
    for one in responders:
        if one.recording.events is not None:
            events = responses.of_type(one.recording.events, name)
            onsets_s = responses.covered_onsets(events, window)
            n_events[id(one.recording)] = len(events), len(onsets_s)
            sets += [Aligned(one.swatch, one.train_s, onsets_s)] if len(onsets_s) else []
    if not sets:
        raise EigenlensError(
            f"The recording covers the whole window of no event “{name}”. "
            "Shorten the window, or choose another type."
        )
    n_all, n_trials = np.sum(list(n_events.values()), axis=0)
    caption = f"{counted(n_trials, 'trial')} in bins of {window.bin_ms:g} ms"
    n_rows = raster_trials(sets, window)
    if n_rows < max(len(one.onsets_s) for one in sets):
        caption += f"; the raster shows {n_rows:,}{' of each' if len(n_events) > 1 else ''}"
    left_out = f"Not wholly recorded: {n_all - n_trials:,} more." if n_trials < n_all else ""
    absent = [
        one.swatch.name for one in responders if all(s.swatch is not one.swatch for s in sets)
    ]
    lacking = f"No trials for {listed(absent, 3)}." if absent else ""
    return response_figure(sets, window, name, n_rows), joined(f"{caption}.", left_out, lacking)


def _sets(
    analysis: Analysis, view: View, mask: np.ndarray | None
) -> list[tuple[Swatch, np.ndarray]]:
    if mask is None:
        groups = rows_by_label(unit_codes(analysis.dataset))
        units = [(swatch_of(analysis, u), rows) for u, rows in groups.items() if u != NO_UNIT]
        return units or [(Swatch(None, "all spikes", ACCENT), np.arange(len(analysis.dataset)))]
    ticked = selecting.whole_units(view.selection)
    if ticked and ELECTRODE_UNIT not in analysis.dataset.annotations:
        masks = {unit: selecting.unit_rows(analysis, (unit,)) for unit in ticked}
        return [(swatch_of(analysis, unit), np.flatnonzero(own)) for unit, own in masks.items()]
    return [(Swatch(None, "selection", ACCENT), np.flatnonzero(mask))]
