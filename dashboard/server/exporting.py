"""Figures and reports of what the page shows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from dashboard.analysis import selecting, spike_rules
from dashboard.analysis.result import Analysis
from dashboard.analysis.sorted_analysis import SortedAnalysis
from dashboard.analysis.tables import findings as findings_of
from dashboard.analysis.view import View
from dashboard.charts.cloud import Cloud
from dashboard.charts.export.paper import PanelFigure
from dashboard.charts.export.points import sharpened
from dashboard.charts.style import Figure
from dashboard.core.dataset import Kind
from dashboard.reports import day_figure, sort_methods, standard_figure
from dashboard.reports.origins import Origin, for_other_tools
from dashboard.reports.report import SHOWN, Files, Report, spike_labels
from dashboard.reports.studies import Study
from dashboard.server import comparing, matching, sorts
from dashboard.server.lab import Lab
from dashboard.server.matching import Matched
from dashboard.server.storage import Request
from dashboard.store import result_folders
from dashboard.store.journal import History

EXPLORE, COMPARE = "explore", "compare"
# The sections of Compare that are about a series of days, and not about two recordings.
_OF_A_SERIES = ("pairs", "neurons")
Points = tuple[Callable[[str], Cloud], np.ndarray | None]


@dataclass(frozen=True)
class Screen:
    """A page under a view."""

    lab: Lab
    page: str
    view: View

    @cached_property
    def requests(self) -> tuple[Request, ...]:
        """The fit that is shown; on Compare, followed by what is put on its axes."""
        if self.page != COMPARE:
            return (self.lab.request(self.view),)
        return comparing.requests(self.lab, self.view)

    @property
    def matched(self) -> Matched | None:
        of_series = self.page == COMPARE and self.view.section in _OF_A_SERIES
        return matching.matched(self.lab, self.view) if of_series else None

    @property
    def neuron(self) -> int | None:
        """The neuron that is followed, or that the chosen pair's earlier unit belongs to."""
        if not (matched := self.matched):
            return None
        if self.view.section == "pairs" and (pair := matched.pair(self.view)):
            return int(matched.followed.neurons["neuron"][matched.followed.rows_of_pair(pair)[0]])
        return matched.neuron(self.view)

    def study(self) -> Study:
        if len(self.requests) == 1:
            return Study.of(self.lab.shown(self.view), self._name(self.requests[0]))
        comparison = comparing.compare(self.lab, self.view)
        reference = Study.of(comparison.reference, comparison.names[0])
        return Study.of(comparison.projected, comparison.names[1], reference)

    def standard(self) -> PanelFigure:
        if matched := self.matched:
            return day_figure.standard(matched.followed, self.neuron)
        return standard_figure.standard(self.study(), self.view)

    def chart(self, name: str, figure: Figure) -> PanelFigure:
        """Take a chart as the browser has it, with its points in the place of their picture."""
        if figure["layout"].get("images") and (behind := self._points(name, figure["layout"])):
            figure = sharpened(figure, *behind)
        return PanelFigure.of(figure)

    def for_other_tools(self) -> dict[str, str]:
        return for_other_tools(self.study(), self._files(self.requests[-1]))

    def dossier(self) -> Report:
        if matched := self.matched:
            return self._of_series(matched)
        study, record = self.study(), dict[str, Any]()
        for request, part in zip(
            self.requests, filter(None, (study.reference, study)), strict=True
        ):
            origin = Origin(
                self._files(request),
                request.options,
                request.electrode,
                request.realigned,
                sort_methods.of_sorting(part.analysis, self._histories(request)),
                reference_record=record,
            )
            record = origin.record(origin.methods(part.analysis))
        tables = {k: v for k, v in self._tables(study.analysis).items() if v is not None}

        def files() -> Files:
            yield from ((f"{name}.csv", table) for name, table in tables.items())
            yield "loadings.csv", study.analysis.loadings
            if study.analysis.dataset.snippets:
                yield "labels.csv", spike_labels(study.analysis)
            yield from ((f"scores.{k}", v.encode()) for k, v in self.for_other_tools().items())

        shown = {name: tables[name] for name in SHOWN if name in tables}
        plate, findings = (
            standard_figure.standard(study, self.view),
            findings_of(study.analysis),
        )
        return Report(study.name, plate, record, findings, shown, files)

    def _of_series(self, matched: Matched) -> Report:
        days = matched.series.days
        paths = list(dict.fromkeys(path for day in days for path in self._files(day.request)))
        histories = [history for day in days for history in self._histories(day.request)]
        text = f"{sort_methods.of_histories(histories)} {sort_methods.of_days(matched.followed)}"
        return day_figure.dossier(matched.followed, Origin(paths).record(text), self.neuron)

    def _histories(self, request: Request) -> list[History]:
        if request.entry.kind != Kind.WAVEFORMS:
            return []
        journal, dataset = self.lab.library.journal(request.entry.id), self.lab.part(request)
        return [track.history() for track in sorts.tracks(journal, request.recording, dataset)]

    def _tables(self, analysis: Analysis) -> dict[str, Any]:
        if not isinstance(analysis, SortedAnalysis):
            return result_folders.tables(analysis)
        units = analysis.unit_table(self.view.refractory_ms).reset_index()
        for place, field in enumerate(("name", "grade", "note"), 1):
            units.insert(
                place, field, [getattr(analysis.sort.units[u], field) for u in units["unit"]]
            )
        # After a refit, the account is of all the electrode's spikes.
        whole = result_folders.tables(analysis.electrode)
        return whole | {"scores": analysis.scores, "units": units if len(units) else None}

    def _files(self, request: Request) -> list[Path]:
        return self.lab.library.paths(request.entry, [*request.entry.files, *request.entry.sheets])

    def _name(self, request: Request) -> str:
        parts = [request.entry.name, self.lab.shown(self.view).dataset.name]
        electrode = "" if request.electrode is None else f"electrode {request.electrode}"
        return ", ".join(filter(None, [*parts, electrode]))

    def _points(self, name: str, layout: dict[str, Any]) -> Points | None:
        """Other pictures, such as that of many waveforms, are counts on a grid and stay so."""
        view = self.view
        ranges = tuple(tuple(sorted(layout[f"{axis}axis"]["range"])) for axis in "xy")
        if self.page == COMPARE:
            comparison = comparing.compare(self.lab, view)
            if name not in comparing.SIDES:
                return partial(standard_figure.cloud_on, comparison.reference, view, ranges), None
            side, mask = comparison.side(name), comparison.masks(view)[name != "reference"]
            return (partial(standard_figure.cloud_on, side, view, ranges), mask) if side else None
        analysis = self.lab.shown(view)
        mask = selecting.selected(analysis, view.selection)
        if name == "timeline":
            return lambda _: spike_rules.timeline(analysis, view.measure), mask
        return (
            (partial(standard_figure.cloud_on, analysis, view, ranges), mask)
            if name == "scores"
            else None
        )
