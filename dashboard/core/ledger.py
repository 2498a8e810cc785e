"""Accounts for every row and feature that a fit leaves out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dashboard.core.parallel import spans, thread_map
from dashboard.core.wording import counted

ROWS, FEATURES = "rows", "features"
HISTOGRAM_BINS, COUNTED_AT_ONCE = 50, 1 << 16
KEPT = -1


@dataclass(frozen=True)
class Histogram:
    measure: str
    edges: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, measure: str, values: np.ndarray, low: float, high: float) -> "Histogram":
        """Values beyond the ends count in the outer bins."""

        def count(part: slice) -> np.ndarray:
            finite = values[part][np.isfinite(values[part])].clip(low, high)
            return np.histogram(finite, HISTOGRAM_BINS, (low, high))[0]

        parts = thread_map(count, spans(len(values), COUNTED_AT_ONCE))
        edges = np.linspace(low, high, HISTOGRAM_BINS + 1)
        return cls(measure, edges, sum(parts, np.zeros(HISTOGRAM_BINS, np.intp)))


@dataclass(frozen=True)
class Step:
    name: str  # the option that adjusts it, where there is one
    title: str
    axis: str  # ROWS or FEATURES
    reason: str  # what is true of whatever it leaves out
    threshold: float | None = None  # as applied
    histogram: Histogram | None = None
    skipped: str = ""  # why it did not apply
    off: bool = False  # the options did not ask for it
    left_out: int = 0
    countable: bool = False  # the reason is a noun, such as "outlier"
    placeless: bool = False  # its rows are not projected either

    @property
    def is_projected(self) -> bool:
        return self.axis == ROWS and not self.placeless

    @property
    def tally(self) -> str:
        if self.countable:
            return counted(self.left_out, self.reason)
        return f"{self.left_out:,} {self.reason}"


IGNORED = Step("ignored", "Ignored", ROWS, "ignored", placeless=True)


@dataclass(frozen=True)
class Ledger:
    steps: tuple[Step, ...]
    # For each row and feature as read: the number of the step that left it out, or KEPT.
    rows: np.ndarray
    features: np.ndarray

    def step(self, name: str) -> Step:
        return {step.name: step for step in self.steps}[name]

    def running(self, axis: str) -> Iterator[tuple[Step, int]]:
        """Yield the steps of an axis, each with how many rows or features remain after it."""
        remaining = len(getattr(self, axis))
        for step in (step for step in self.steps if step.axis == axis):
            yield step, (remaining := remaining - step.left_out)

    def reasons(self, axis: str) -> pd.Categorical:
        """Return why each row or feature was left out; missing where it was not."""
        reasons = pd.Categorical.from_codes(getattr(self, axis), [s.reason for s in self.steps])
        return reasons.remove_unused_categories()

    def left_out_by(self, *names: str) -> np.ndarray:
        """Return which features these steps left out."""
        return np.isin(self.features, [i for i, s in enumerate(self.steps) if s.name in names])


class Bookkeeper:
    """Builds a Ledger, a step at a time."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self._steps: dict[str, Step] = {}
        self._codes = {
            axis: np.full(length, KEPT, np.int8)
            for axis, length in zip((ROWS, FEATURES), shape, strict=True)
        }
        self._kept: dict[str, np.ndarray] = {}

    def kept(self, axis: str) -> np.ndarray:
        """Callers share one array, as there may be millions of places."""
        if axis not in self._kept:
            self._kept[axis] = np.flatnonzero(self._codes[axis] == KEPT)
        return self._kept[axis]

    def left_out_as(self, step: Step) -> np.ndarray:
        """Return a mask of what a step has left out; of nothing, if it was never entered."""
        return self._codes[step.axis] == [*self._steps, step.name].index(step.name)

    def note(self, step: Step) -> None:
        """Enter a step. One that is repeated keeps its first entry."""
        self._steps.setdefault(step.name, step)

    def leave_out(self, step: Step, places: np.ndarray) -> None:
        self.note(step)
        self._codes[step.axis][places] = list(self._steps).index(step.name)
        if len(places):
            self._kept.pop(step.axis, None)

    def close(self) -> Ledger:
        steps = (
            replace(step, left_out=int((self._codes[step.axis] == number).sum()))
            for number, step in enumerate(self._steps.values())
        )
        return Ledger(tuple(steps), self._codes[ROWS].copy(), self._codes[FEATURES].copy())
