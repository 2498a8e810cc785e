"""What users did to the rows of a recording: its sorts or named groups, and how they came about."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Protocol

import numpy as np

from dashboard.spikes.editing import Sort, Unit
from dashboard.spikes.templates import Template

EDIT, UNDO, REDO = "edit", "undo", "redo"
# Named groups of samples are kept like the units of an electrode with this number.
GROUPS = 0
NAMED = "named_group"  # the annotation that holds them


class Method(StrEnum):
    # These start afresh.
    AUTOMATIC = "automatic"
    ARRAY = "automatic array"
    REPEAT = "repeat"
    ARRAY_OR_REPEAT = "automatic together"  # the first release stored both under one name
    IMPORT = "import"
    # These build on what is there.
    MAKE = "make"
    ADD = "add"
    REMOVE = "remove"
    NOISE = "noise"
    SPLIT = "split"
    MERGE = "merge"
    TEMPLATE = "apply"
    GRADE = "grade"
    SUGGEST = "suggest"


# The sorts that are undone on all of their electrodes at once.
TOGETHER = (Method.ARRAY, Method.REPEAT, Method.ARRAY_OR_REPEAT)
AFRESH = (Method.AUTOMATIC, Method.IMPORT, *TOGETHER)


@dataclass(frozen=True)
class How:
    method: Method | None = None  # None for a name, a note or a verdict
    seed: int = 0
    realigned: bool = False
    source: str = ""  # the sort that was repeated, or the file that was imported
    adapted: bool = False  # the templates of a repeat


@dataclass(frozen=True)
class Edit:
    how: How
    words: str = ""
    action: str = EDIT
    id: int = 0
    at: str = ""  # edits that were written together have the same time


@dataclass(frozen=True)
class History:
    steps: tuple[Edit, ...] = ()  # with every undo and redo
    done: tuple[Edit, ...] = ()  # the edits in force, the latest last
    undone: tuple[Edit, ...] = ()  # those that can be redone, the next last

    @classmethod
    def of(cls, *steps: Edit) -> "History":
        done: list[Edit] = []
        undone: list[Edit] = []
        for step in steps:
            if step.action == EDIT:
                done.append(step)
                undone.clear()
            elif step.action == UNDO:
                undone.append(done.pop())
            else:
                done.append(undone.pop())
        return cls(steps, tuple(done), tuple(undone))

    @property
    def revision(self) -> int:
        return self.steps[-1].id if self.steps else 0

    @property
    def by_hand(self) -> bool:
        return bool(self.done) and self.done[-1].how.method not in AFRESH

    def next_to(self, action: str) -> Edit | None:
        """Return the edit that an undo or a redo would take."""
        edits = self.done if action == UNDO else self.undone
        return edits[-1] if edits else None


class Labelling(Protocol):
    """One electrode's sort, or a dataset's named groups."""

    @property
    def sort(self) -> Sort: ...

    @property
    def history(self) -> History: ...


Edits = Mapping[int, Labelling]  # by electrode


@dataclass(frozen=True, eq=False)
class FixedLabelling:
    """One that no journal keeps."""

    sort: Sort
    history: History


def state_of(sort: Sort) -> dict[str, Any]:
    """Return all of a sort but its labels, for JSON."""
    units = []
    for number, unit in sort.units.items():
        kept = unit.template
        template = kept and {"mean": kept.mean.tolist(), "threshold": kept.threshold}
        units.append(vars(unit) | {"unit": number, "template": template})
    return {"units": units, "next_unit": sort.next_unit}


def sort_from(state: Mapping[str, Any], labels: np.ndarray) -> Sort:
    units = {}
    for record in state["units"]:
        kept = record["template"]
        template = kept and Template(record["unit"], np.array(kept["mean"]), kept["threshold"])
        texts = record["name"], record["grade"], record["note"]
        units[record["unit"]] = Unit(*texts, template, record.get("reason", ""))
    return Sort(labels, units, state["next_unit"])


def record_of(how: How) -> dict[str, Any]:
    """Return what is not as by default, for JSON."""
    details = {name: value for name, value in vars(how).items() if value}
    return {"action": details.pop("method", None), **details}


def how_from(record: Mapping[str, Any]) -> How:
    details = dict(record)
    method = details.pop("action", None)
    return How(method and Method(method), **details)
