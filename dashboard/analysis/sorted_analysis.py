"""An analysis of spikes with the sort as it stands now. All views show this one label vector."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from dashboard.analysis.result import Analysis
from dashboard.errors import EigenlensError
from dashboard.server import sorts
from dashboard.server.sorts import ElectrodeLog
from dashboard.spikes import quality
from dashboard.spikes.editing import Sort
from dashboard.spikes.quality.amplitudes import peak_to_peak
from dashboard.store.journal import History, Journal


@dataclass(frozen=True, eq=False, repr=False)
class SortedAnalysis(Analysis):
    """After a refit only the fitted spikes are shown, but edits still address the electrode."""

    electrode: Analysis  # all of its spikes, without the sort
    rows: np.ndarray  # the shown ones among them
    track: ElectrodeLog
    history: History
    sort: Sort

    def on_electrode(self, mask: np.ndarray) -> np.ndarray:
        whole = np.zeros(len(self.electrode.dataset), bool)
        whole[self.rows[mask]] = True
        return whole

    @cached_property
    def labels(self) -> np.ndarray:
        return self.sort.labels[self.rows]

    def unit_table(self, refractory_ms: float) -> pd.DataFrame:
        whole = self.electrode
        scores = whole.coordinates if whole.outcome.projection.fitted.all() else None
        return quality.unit_table(whole.dataset, self.sort.labels, refractory_ms, scores)

    @property
    def dead_time_ms(self) -> float | None:
        return _dead_time_ms(self.electrode)

    @property
    def amplitudes(self) -> np.ndarray:
        return _amplitudes(self.electrode)[self.rows]


def with_sort(analysis: Analysis, journal: Journal, recording: int) -> Analysis:
    """Spikes of several electrodes get their labels, but have no one sort to edit."""
    tracks = sorts.tracks(journal, recording, analysis.dataset)
    if len(tracks) > 1:
        labels, _ = sorts.neurons(journal, recording, analysis.dataset)
        return Analysis(sorts.labelled(analysis.dataset, labels), analysis.outcome)
    history = tracks[0].history()
    sort, outcome = tracks[0].sort(history), analysis.outcome
    dataset, rows = sorts.labelled(analysis.dataset, sort.labels), tracks[0].rows
    if outcome.ledger and not (fitted := outcome.projection.fitted).all():
        rows = np.flatnonzero(fitted)
        scores = np.asfortranarray(analysis.coordinates[rows])
        projection = replace(outcome.projection, scores=scores, fitted=fitted[rows])
        dataset, outcome = dataset.take(rows), replace(outcome, projection=projection)
    return SortedAnalysis(dataset, outcome, analysis, rows, tracks[0], history, sort)


def one_electrode(analysis: Analysis) -> SortedAnalysis:
    if not isinstance(analysis, SortedAnalysis):
        raise EigenlensError("Units belong to one electrode. Choose one in the sidebar.")
    return analysis


@lru_cache(maxsize=4)
def _dead_time_ms(electrode: Analysis) -> float | None:
    return quality.dead_time_ms(electrode.dataset)


@lru_cache(maxsize=4)
def _amplitudes(electrode: Analysis) -> np.ndarray:
    return peak_to_peak(electrode.dataset)
