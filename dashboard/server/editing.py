"""Hand edits of a sort. Each is one step in the journal, saved before the page shows it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from dashboard.analysis import selecting, spike_rules
from dashboard.analysis.sorted_analysis import SortedAnalysis
from dashboard.analysis.spike_rules import Rule, TemplateMatch, Units
from dashboard.analysis.view import View
from dashboard.core.dataset import NO_UNIT, UNIT
from dashboard.core.selection import Group
from dashboard.core.wording import counted, three_figures
from dashboard.errors import EigenlensError
from dashboard.server import sorts
from dashboard.server.naming import NamedAnalysis
from dashboard.spikes import editing
from dashboard.spikes.editing import Sort
from dashboard.store.journal import StaleEdit

MAX_TEXT = 500


@dataclass(frozen=True)
class Edited:
    sort: Sort
    words: str
    unit: int | None = None  # to select afterwards


def edit(shown: SortedAnalysis, view: View, action: str, argument: str = "") -> Rule | None:
    """Apply an action to the selection, and return what to select next."""
    _require_current(shown, view)
    mask = selecting.selected(shown, view.selection)
    if view.selection is None or mask is None or not mask.any():
        raise EigenlensError("Select some spikes first: click a cluster, or drag around it.")
    if isinstance(view.selection, TemplateMatch) and action == "apply":
        result = _apply_template(shown, view.selection)
    else:
        result = _ACTIONS[action](shown, shown.on_electrode(mask), argument)
    rule = {"action": action, "argument": argument, "selection": asdict(view.selection)}
    _save(shown, result, rule)
    return Group(UNIT, str(result.unit)) if result.unit else None


def describe_unit(shown: SortedAnalysis, view: View, unit: int, field: str, text: str) -> None:
    _require_current(shown, view)
    if len(text) > MAX_TEXT:
        raise EigenlensError(f"A {field} can have at most {MAX_TEXT} characters.")
    verb = {"name": "Named", "grade": "Graded", "note": "Noted on"}[field]
    words = f"{verb} unit {unit} “{text}”" if text else f"Cleared the {field} of unit {unit}"
    _save(shown, Edited(shown.sort.described(unit, **{field: text}), words), None)


def undo_redo(shown: SortedAnalysis | NamedAnalysis, view: View, action: str) -> None:
    """Undo or redo."""
    _require_current(shown, view)
    change = shown.history.undo_redo(action, shown.history.revision)
    shown.track.journal.append({shown.track.subject: change})


def start_template(shown: SortedAnalysis, view: View) -> TemplateMatch:
    if view.selection is None:
        raise EigenlensError("Select the spikes whose mean is to be the template first.")
    source = view.selection.source if isinstance(view.selection, TemplateMatch) else view.selection
    proposal = spike_rules.proposal(shown, source)
    known = shown.sort.units.get(proposal.unit)
    threshold = known.template.threshold if known and known.template else proposal.suggested
    return TemplateMatch(source, threshold)


def whole_units(rule: Rule | None) -> tuple[int, ...]:
    """Return the units that a selection names as such."""
    if isinstance(rule, Group) and rule.annotation == UNIT and rule.label.lstrip("-").isdecimal():
        return (int(rule.label),)
    return rule.units if isinstance(rule, Units) else ()


def _require_current(shown: SortedAnalysis | NamedAnalysis, view: View) -> None:
    if view.revision != shown.history.revision:
        raise StaleEdit


def _save(shown: SortedAnalysis, result: Edited, rule: Any) -> None:
    change = sorts.change_to(result.sort, shown.history.revision, result.words, rule)
    shown.track.journal.append({shown.track.subject: change})


def _spikes(mask: np.ndarray) -> str:
    return counted(int(mask.sum()), "spike")


def _make(shown: SortedAnalysis, mask: np.ndarray, _: str) -> Edited:
    unit = shown.sort.next_unit
    return Edited(shown.sort.moved(mask, unit), f"Made unit {unit} from {_spikes(mask)}", unit)


def _add(shown: SortedAnalysis, mask: np.ndarray, argument: str) -> Edited:
    shown.sort.require(unit := int(argument))
    joining = mask & (shown.sort.labels != unit)
    if not joining.any():
        raise EigenlensError(f"These spikes are all in unit {unit} already.")
    return Edited(shown.sort.moved(mask, unit), f"Added {_spikes(joining)} to unit {unit}", unit)


def _remove(shown: SortedAnalysis, mask: np.ndarray, _: str) -> Edited:
    leaving = mask & (shown.sort.labels != NO_UNIT)
    if not leaving.any():
        raise EigenlensError("None of these spikes is in a unit.")
    units = _listed(np.unique(shown.sort.labels[leaving]).tolist())
    return Edited(shown.sort.moved(mask, NO_UNIT), f"Removed {_spikes(leaving)} from {units}")


def _noise(shown: SortedAnalysis, mask: np.ndarray, _: str) -> Edited:
    return Edited(editing.mark_noise(shown.sort, mask), f"Marked {_spikes(mask)} as noise")


def _split(shown: SortedAnalysis, mask: np.ndarray, _: str) -> Edited:
    """Split the selected part off the unit that it mostly lies in; a whole unit, in two."""
    sort = shown.sort
    units, counts = np.unique(sort.labels[mask & (sort.labels != NO_UNIT)], return_counts=True)
    if not len(units):
        raise EigenlensError("Select a unit, or a part of one, to split it.")
    old, new = int(units[counts.argmax()]), sort.next_unit
    part = mask & (sort.labels == old)
    if counts.max() == np.count_nonzero(sort.labels == old):
        part = editing.smaller_half(shown.electrode.dataset, part)
    split = sort.moved(part, new).described(old, grade="", template=None)
    return Edited(split, f"Split {_spikes(part)} off unit {old} as unit {new}", new)


def _merge(shown: SortedAnalysis, mask: np.ndarray, _: str) -> Edited:
    if len(units := shown.sort.mostly_within(mask)) < 2:
        raise EigenlensError("Tick two or more units in the table, or drag around them, to merge.")
    words = f"Merged {_listed(units[1:])} into unit {units[0]}"
    return Edited(editing.merge(shown.sort, units), words, units[0])


def _grade(shown: SortedAnalysis, mask: np.ndarray, grade: str) -> Edited:
    if not (units := shown.sort.mostly_within(mask)):
        raise EigenlensError("Select a unit to grade it.")
    sort = shown.sort
    for unit in units:
        sort = sort.described(unit, grade=grade)
    return Edited(sort, f"Graded {_listed(units)} “{grade}”", units[0])


def _apply_template(shown: SortedAnalysis, rule: TemplateMatch) -> Edited:
    proposal = spike_rules.proposal(shown, rule.source)
    members, limit = _spikes(proposal.members(rule.threshold)), three_figures(rule.threshold)
    words = f"Sorted {members} into unit {proposal.unit} by template, under {limit}"
    return Edited(proposal.applied(rule.threshold, shown.sort), words, proposal.unit)


def _listed(units: list[int]) -> str:
    return f"unit{'s' * (len(units) > 1)} {', '.join(map(str, units))}"


_ACTIONS: dict[str, Callable[[SortedAnalysis, np.ndarray, str], Edited]] = {
    "make": _make,
    "add": _add,
    "remove": _remove,
    "noise": _noise,
    "split": _split,
    "merge": _merge,
    "grade": _grade,
}
