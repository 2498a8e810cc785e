"""What is asked for. The page and the API both put it this way."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from dashboard import __version__
from dashboard.analysis.edits import Edits
from dashboard.core.caching import MemoryCache, Value
from dashboard.core.dataset import Dataset
from dashboard.core.model import Model
from dashboard.core.options import FitOptions
from dashboard.readers.contract import Contents

# Raise this when a change to a reader or an algorithm alters what it computes.
ALGORITHM_VERSION = 8


def cache_key(*parts: object) -> str:
    text = json.dumps([__version__, ALGORITHM_VERSION, *parts], default=vars, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class Cache(MemoryCache):
    """Where the pipeline's steps run, and their results wait. This one has them in memory."""

    def computed(self, key: str, title: str, step: Callable[..., Value], *arguments: Any) -> Value:
        """Return the result of a heavy step, `step(cache, *arguments)`."""
        return self.remembered(key, lambda: step(self, *arguments))

    def errand(self, key: str, title: str, step: Callable[..., Value], *arguments: Any) -> Value:
        """As `computed`, for a step that is usually short and so must not queue behind a fit."""
        return self.computed(key, title, step, *arguments)

    def derived(
        self, title: str, measure: Callable[..., Value], analysis: Any, *arguments: Any
    ) -> Value:
        """Return `measure(analysis, *arguments)`, for which a server runs an errand.

        What it needs of sheets and edits must be among the arguments, which alone tell results
        of one analysis apart.
        """
        return measure(analysis, *arguments)


class Source(Protocol):
    """Data with all that users have added to it: a library's dataset, or what a call was given."""

    @property
    def key(self) -> str: ...  # changes with what `read` returns

    @property
    def name(self) -> str: ...

    @property
    def files(self) -> Sequence[Path]: ...

    @property
    def sheets(self) -> Sequence[Path]: ...

    @property
    def sheets_may_lapse(self) -> bool: ...  # one that does not join is then noted, not refused

    def read(self, cache: Cache) -> Contents: ...

    def edits(self, recording: int, dataset: Dataset) -> Edits:
        """Return those of the electrodes that are in this part of a recording."""

    def revision(self, recording: int, electrode: int | None) -> int:
        """Return a number that changes with the edits."""


@dataclass(frozen=True)
class Request:
    """One analysis: a part of a source, fitted or put on other axes."""

    source: Source
    recording: int = 1
    electrode: int | None = None  # all of them
    realigned: bool = False
    options: FitOptions = field(default_factory=FitOptions)
    # The axes of a refit run the way of those of all rows, so that the picture does not flip.
    keeps_signs: bool = True
    onto: "Request | Model | None" = None
    correct_shrinkage: bool = True
    assign: str | None = None  # the annotation whose groups the samples are assigned to

    @property
    def part_key(self) -> str:
        return cache_key("part", self.source.key, self.recording, self.electrode, self.realigned)

    @property
    def key(self) -> str:
        if self.onto is None:
            return cache_key("fit", self.part_key, self.options, self.keeps_signs)
        axes = self.onto.key if isinstance(self.onto, Request) else id(self.onto)
        ignored = [self.options.ignored] if self.options.ignored else []
        return cache_key("projection", self.part_key, axes, self.correct_shrinkage, *ignored)
