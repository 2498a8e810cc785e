"""What a page shows under a view, as the result that figures, reports and commands are made of."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from dashboard.analysis import pipeline, selecting
from dashboard.analysis.comparing import SIDES
from dashboard.analysis.following import Matches
from dashboard.analysis.request import Request
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.charts.cloud import Cloud
from dashboard.charts.export.paper import PanelFigure
from dashboard.charts.export.points import sharpened
from dashboard.charts.named import placements, spike_charts
from dashboard.charts.named.score_charts import clouds
from dashboard.charts.style import Figure
from dashboard.reports import provenance
from dashboard.reports.gallery_figure import gallery_figure
from dashboard.reports.report import Report, report_of
from dashboard.reports.standard_figure import standard_figure
from dashboard.server import comparing, matching
from dashboard.server.analyses import Analyses
from dashboard.server.matching import Matched

EXPLORE, COMPARE = "explore", "compare"
# The sections of Compare that are about a series of days, and not about two recordings.
_OF_A_SERIES = ("pairs", "neurons", "responses")
# Of a file's name, which may be followed by what tells it from another, as in "TT1.ntt (2)".
_ENDING = re.compile(r"(?<=.)\.\w+(?=( \([^()]*\))*$)")
Points = tuple[list[Cloud], np.ndarray | None]


@dataclass(frozen=True)
class Screen:
    """A page under a view."""

    lab: Analyses
    page: str
    view: View

    @classmethod
    def asked(cls, lab: Analyses, click: Mapping[str, Any]) -> "Screen":
        """Return the screen at the moment of a click; see assets/exporting.js."""
        return cls(lab, click["page"], View.from_query(click["query"]))

    @cached_property
    def matched(self) -> Matched | None:
        of_series = self.page == COMPARE and self.view.section in _OF_A_SERIES
        return matching.matched(self.lab, self.view) if of_series else None

    @cached_property
    def requests(self) -> list[Request]:
        """The fit that is shown, followed by what is put on its axes; or the days of a series."""
        if self.matched:
            return [day.request(self.lab) for day in self.matched.series.days]
        if self.page != COMPARE:
            return [self.lab.request(self.view)]
        placed = comparing.request(self.lab, self.view)
        assert isinstance(placed.onto, Request)
        return [placed.onto, placed]

    @property
    def analysis(self) -> Analysis:
        return pipeline.shown(self.requests[-1], self.lab)

    @property
    def matches(self) -> Matches:
        assert self.matched
        return self.matched.followed

    @property
    def result(self) -> Analysis | Matches:
        return self.matches if self.matched else self.analysis

    @property
    def neuron(self) -> int | None:
        """The neuron that is followed, or that the chosen pair's earlier unit belongs to."""
        if not self.matched:
            return None
        followed = self.matched.followed
        if self.view.section == "pairs" and (pair := self.matched.pair(self.view)):
            return int(followed.neurons["neuron"][followed.rows_of_pair(pair)[0]])
        return followed.neuron_or_steadiest(self.view.neuron)

    def standard(self) -> PanelFigure:
        return standard_figure(self.result, self.view.but(neuron=self.neuron))

    def report(self) -> Report:
        if not self.matched:
            return report_of(self.analysis, self.view)
        record = provenance.of_match(self.matches, self.requests, self.lab)
        return report_of(replace(self.matches, record=record), self.view.but(neuron=self.neuron))

    def file_name(self, ending: str, chart: str = "") -> str:
        """Name a file by whose rows it holds. Two charts of Compare are about one side alone."""
        first, last = self.requests[0], self.requests[-1]
        if self.matched:
            start = f"{self.stem(first)}-to-{self.stem(last)}"
        elif self.page == COMPARE and chart not in ("reference", "own"):
            start = f"{self.stem(replace(last, electrode=None))}-on-{self.stem(first)}"
        else:
            start = self.stem(last if chart == "own" else first)
        return re.sub(r"[^\w.-]+", "_", f"{start}-{ending}")

    def stem(self, request: Request) -> str:
        """Return a start for the names of files that is safe on any system."""
        name = _ENDING.sub("", request.source.name).removesuffix(")")
        name = re.sub(r"[^\w.-]+", "_", name).lstrip(".-")[:60] or "dataset"
        if len(pipeline.contents_of(request.source, self.lab).recordings) > 1:
            name += f"-{request.recording}"
        return name if request.electrode is None else f"{name}-electrode-{request.electrode}"

    def chart(self, name: str, figure: Figure) -> PanelFigure:
        """Take a chart as the browser has it, with its points in the place of their picture."""
        if name == spike_charts.GALLERY:
            return gallery_figure(self.lab.shown(self.view).whole, self.view)
        if figure["layout"].get("images") and (behind := self._points(name, figure["layout"])):
            figure = sharpened(figure, *behind)
        return PanelFigure.of(figure)

    def _points(self, name: str, layout: dict[str, Any]) -> Points | None:
        """Other pictures, such as that of many waveforms, are counts on a grid and stay so."""
        view = self.view
        ranges = tuple(tuple(sorted(layout[f"{axis}axis"]["range"])) for axis in "xy")
        if self.page == COMPARE:
            comparison = comparing.compare(self.lab, view)
            if name not in SIDES:
                return clouds(
                    comparison.reference, placements.behind(comparison, view), ranges
                ), None
            side, mask = comparison.drawn(name), comparison.masks(view)[name != "reference"]
            return (clouds(side, view, ranges), mask) if side else None
        analysis = self.lab.shown(view)
        mask = selecting.selected(analysis, view.selection)
        if name == "timeline":
            return [spike_charts.timeline(analysis, view.measure)], mask
        return (clouds(analysis, view, ranges), mask) if name == "scores" else None
