"""From a view to its analysis, in the server and in its jobs alike."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dashboard.analysis import pipeline
from dashboard.analysis.parts import choose, electrodes
from dashboard.analysis.request import Cache, Request, cache_key
from dashboard.analysis.result import Analysis
from dashboard.analysis.view import View
from dashboard.core.caching import Value
from dashboard.readers.contract import Contents
from dashboard.server.library_source import LibrarySource
from dashboard.server.storage import JobCache, open_storage
from dashboard.settings import Settings


class Analyses(JobCache):
    """By itself it computes whatever is lacking on the spot, as a job may."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.settings = settings
        self.storage = open_storage(settings)
        self.library = self.storage.library

    def source(self, entry_id: str) -> LibrarySource:
        return LibrarySource(self.settings, self.library.entry(entry_id))

    def contents(self, view: View) -> Contents:
        return pipeline.contents_of(self.source(view.dataset), self)

    def electrodes(self, view: View) -> list[int]:
        return electrodes(choose(self.contents(view), view.recording))

    def request(self, view: View) -> Request:
        source = self.source(view.dataset)
        present = electrodes(choose(pipeline.contents_of(source, self), view.recording))
        electrode = next(iter(present), None) if view.electrode is None else view.electrode
        chosen = None if isinstance(electrode, str) else electrode  # all of them
        rows, ignored = (
            self.library.subset(view.dataset, name) if name else None
            for name in (view.subset, view.hidden)
        )
        options = replace(view.fit_options, rows=rows, ignored=ignored)
        refined = view.alignment == "refined"
        return Request(source, view.recording, chosen, refined, options, assign=view.assign)

    def whole(self, entry_id: str, recording: int) -> Request:
        """Return the request for all electrodes of a recording, as recorded."""
        return Request(self.source(entry_id), recording)

    def shown(self, view: View) -> Analysis:
        return pipeline.shown(self.request(view), self)

    def revision(self, view: View) -> int:
        request = self.request(view)
        return request.source.revision(request.recording, request.electrode)

    def derived(
        self, title: str, measure: Callable[..., Value], analysis: Analysis, *arguments: Any
    ) -> Value:
        assert analysis.request
        request, is_part = replace(analysis.request, assign=None), bool(analysis.part_of)
        key = cache_key(measure.__name__, request.key, is_part, *map(_mark, arguments))
        return self.errand(key, title, _derived, measure, request, is_part, arguments)


def _derived(
    cache: Cache,
    measure: Callable[..., Value],
    request: Request,
    is_part: bool,
    arguments: tuple[Any, ...],
) -> Value:
    return measure((pipeline.shown if is_part else pipeline.run)(request, cache), *arguments)


def _mark(argument: object) -> object:
    """Return what stands for an argument in a key."""
    match argument:
        case pd.Categorical():
            return _mark(argument.codes), list(map(str, argument.categories))
        case np.ndarray():
            return hashlib.sha256(argument.tobytes()).hexdigest()
    return argument
