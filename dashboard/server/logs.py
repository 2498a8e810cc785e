"""The sorts and named groups of a recording, as its journal has them."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from dashboard.analysis.edits import ANYONE, DAMAGE, GROUPS, REDO, UNDO, Edit, History, How
from dashboard.analysis.result import Analysis
from dashboard.analysis.sort_changes import SortChange, changed
from dashboard.core.caching import FEWEST_OF_A_KIND, MemoryCache
from dashboard.core.dataset import Dataset
from dashboard.server.people import deed, me
from dashboard.spikes.dataset import labels_of, rows_by_electrode
from dashboard.spikes.editing import Sort
from dashboard.store.first_journal import FROM_BLANK
from dashboard.store.journal import Change, Journal, Overtaken, StaleEdit
from dashboard.store.journal_file import Step

SORTS = "sort/"
Result = TypeVar("Result")
# The last sort of each electrode in use, so that an edit does not replay all before it.
_replayed = MemoryCache(16, FEWEST_OF_A_KIND)


class Conflict(StaleEdit):
    def __init__(self, step: Edit, outcome: str = "your edit was not made") -> None:
        super().__init__(
            f"Meanwhile {deed(step)}, so {outcome}. The page now shows that change; "
            "look, and make yours again if it still fits."
        )


@dataclass(frozen=True, eq=False)
class Log:
    """One subject of a journal, as it stood when its history was first read."""

    journal: Journal
    subject: str

    @cached_property
    def steps(self) -> dict[int, Step]:
        return {step.edit.id: step for step in self.journal.steps(self.subject)}

    @cached_property
    def history(self) -> History:
        return History.of(*(step.edit for step in self.steps.values()))

    def anew(self) -> Self:
        """Return the log as it stands now."""
        now = replace(self)
        return self if now.history.revision == self.history.revision else now

    def entry(self, edit: Edit, change: Any = None, rule: Any = None) -> dict[str, Change]:
        """Return what the journal takes to append a step by the person at work."""
        signed = replace(edit, by=me().id)
        return {self.subject: Change(self.history.revision, signed, change, rule)}

    def builds_on(self, later: Edit, step: Edit) -> bool:
        """Would it spoil the later step to reverse the other?"""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class ElectrodeLog(Log):
    rows: np.ndarray  # within the dataset that it was found in
    carried: np.ndarray  # the file's own labels, which hold before any edit

    @cached_property
    def sort(self) -> Sort:
        if not (steps := self._changing):
            return Sort.of(self.carried)
        key = self.journal.path, self.subject, zlib.crc32(self.carried.tobytes())
        step, sort = _replayed.at_hand(key) or (None, None)
        if step is None or sort is None or self.history.by_id.get(step.id) != step:
            sort = changed(Sort.of(self.carried), map(self.change, steps))
        elif later := [one for one in steps if one.id > step.id]:
            sort = changed(sort, map(self.change, later))
        _replayed.put(key, (steps[-1], sort))
        return sort

    def as_of(self, revision: int) -> "ElectrodeLog":
        """Return the log as it stood then."""
        if not (later := [step for step in self._changing if step.id > revision]):
            return self
        then = replace(self)
        vars(then).update(
            steps={number: step for number, step in self.steps.items() if number <= revision},
            sort=changed(self.sort, (self.change(step).reversed() for step in later[::-1])),
        )
        return then

    def change(self, step: Edit) -> SortChange:
        record = self.steps[step.about].change
        change = SortChange.read(record)
        if FROM_BLANK in record:
            first = changed(Sort(np.zeros_like(self.carried)), [change])
            change = SortChange.between(Sort.of(self.carried), first)
        return change.reversed() if step.action == UNDO else change

    def replaces_all(self, step: Edit) -> bool:
        return self.history.by_id[step.about].replaces_all

    def builds_on(self, later: Edit, step: Edit) -> bool:
        if self.replaces_all(step) or self.replaces_all(later):
            return True
        return self.change(step).is_built_on_by(self.change(later))

    def sort_to_edit(self) -> Sort:
        """Return the sort, with new units numbered past those that a colleague may yet redo."""
        others = {step.by for step in self.history.steps} - {me().id, ANYONE}
        undos = (step for person in others for step in self.history.open_to(REDO, person))
        held = (self.change(step) for step in undos if step.by in others)
        free = max((unit + 1 for change in held for unit in change.reshaped), default=0)
        return replace(self.sort, next_unit=free) if free > self.sort.next_unit else self.sort

    def damage_since(self, revision: int) -> list[Edit]:
        return [one for one in self.history.steps if one.action == DAMAGE and one.id > revision]

    def change_to(self, sort: Sort, edit: Edit, **rule: Any) -> dict[str, Change]:
        return self.entry(edit, SortChange.between(self.sort, sort).record(), rule)

    def save(self, sort: Sort, words: str, how: How | None = None, **rule: Any) -> None:
        self.journal.append(self.change_to(sort, Edit(how or How(), words), **rule))

    @property
    def _changing(self) -> list[Edit]:
        return [step for step in self.history.steps if step.action != DAMAGE]


def until_saved(attempt: Callable[[], Result]) -> Result:
    """Read, decide and append, and start over whenever another writer came between."""
    while True:
        with suppress(Overtaken):
            return attempt()


def prefix(recording: int, electrode: int | None = None) -> str:
    return f"{SORTS}{recording}/" + ("" if electrode is None else f"{electrode}/")


def logs_of(journal: Journal, recording: int, dataset: Dataset) -> dict[int, ElectrodeLog]:
    if dataset.snippets:
        parts, carried = rows_by_electrode(dataset), labels_of(dataset)
    else:
        parts, carried = {GROUPS: np.arange(len(dataset))}, np.zeros(len(dataset), np.int32)
    # Another detection threshold finds other spikes, which get a sort of their own.
    return {
        number: ElectrodeLog(
            journal, f"{prefix(recording, number)}{len(rows)}", rows, carried[rows]
        )
        for number, rows in parts.items()
    }


def log_of(shown: Analysis) -> ElectrodeLog:
    log = shown.labelling
    assert isinstance(log, ElectrodeLog)
    return log


def current_log(shown: Analysis, seen: int) -> ElectrodeLog:
    """Return the log as it stands now, unless damage may have taken what the user saw."""
    log = log_of(shown).anew()
    if log.damage_since(seen):
        raise StaleEdit("Your edit was not made, as the saved edits were just found damaged.")
    return log
