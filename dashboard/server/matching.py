"""Matches a series of library recordings, with their sorts and users' verdicts as they stand."""

from dataclasses import dataclass
from typing import cast

import pandas as pd

from dashboard.analysis.following import Matches, fingerprint_of, follow
from dashboard.analysis.request import cache_key
from dashboard.analysis.view import View
from dashboard.core.dataset import Kind
from dashboard.errors import EigenlensError
from dashboard.server import auto_sorting, series, undoing, verdict_log
from dashboard.server.analyses import Analyses
from dashboard.server.logs import Conflict
from dashboard.server.series import Day, Series
from dashboard.server.verdict_log import VerdictLog
from dashboard.spikes.matching.overruling import ends_of
from dashboard.spikes.matching.verdicts import DIFFERENT, SAME, UNSURE, PairKey

LISTS = {"best": "Best for each unit", SAME: "Same", UNSURE: "Unsure", "all": "All"}
_NO_PAIR = "Choose a pair in the table first."


@dataclass(frozen=True, eq=False)
class Matched:
    series: Series
    computed: Matches
    followed: Matches  # with users' verdicts
    verdicts: dict[PairKey, str]
    logs: tuple[VerdictLog, ...]
    set_aside: int  # users' verdicts on units that have changed since

    @property
    def notes(self) -> list[str]:
        lapsed = (
            f"Set aside, as their units have changed since: {self.set_aside} of your "
            "verdicts. Undoing that change brings them back."
        )
        return [lapsed, *self.followed.notes] if self.set_aside else list(self.followed.notes)

    def listed(self, which: str | None) -> pd.DataFrame:
        """A pair stays in the list that it was in when it is overruled, so no row jumps away."""
        pairs, computed = self.followed.matches, self.computed.matches["verdict"]
        if which in (SAME, UNSURE):
            return pairs[(pairs["verdict"] == which) | (computed == which)]
        if which == "all":
            return pairs
        wanted = (computed != DIFFERENT) | pairs["overruled"] | pairs["displaced"]
        weighed = pairs.dropna(subset="probability")
        for side in "ab":
            rivals = weighed.groupby(["electrode", f"day_{side}", f"unit_{side}"])["probability"]
            wanted[rivals.idxmax()] = True
        return pairs[wanted]

    def pair(self, view: View) -> PairKey | None:
        """Return the view's pair; or else the first in its list, if there is one."""
        keys = self.followed.pair_keys
        if (asked := _asked(view)) in keys:
            return asked
        return next((keys[row] for row in self.listed(view.verdicts).index), None)


def revision(lab: Analyses, days: Series) -> int:
    """Grows with every sort and verdict that concerns these days."""
    return sum(lab.library.journal(one).revision() for one in {day.entry.id for day in days.days})


def matched(lab: Analyses, view: View) -> Matched:
    days = series.of(lab, view)
    if (kind := days.reference.entry.kind) != Kind.WAVEFORMS:
        raise EigenlensError(f"These days hold {kind}, and only spikes have units.")
    seen, reference = revision(lab, days), days.days.index(days.reference) + 1
    requests, names = [day.request(lab) for day in days.days], [day.name for day in days.days]
    parts = [(day.id, day.name, one.part_key) for day, one in zip(days.days, requests, strict=True)]

    def load() -> Matched:
        sorted_at = [one.source.revision(one.recording, None) for one in requests]
        key = cache_key("matching", parts, sorted_at, reference)
        computed = lab.computed(key, "Matching units", follow, tuple(requests), names, reference)
        logs = tuple(verdict_log.logs_of(lab.library, days.days))
        verdicts, set_aside = verdict_log.in_force(logs, computed)
        computed = computed.listing(verdicts)
        return Matched(days, computed, computed.overruled(verdicts), verdicts, logs, set_aside)

    return lab.remembered(("matched", *parts, reference), load, seen)


def overrule(lab: Analyses, view: View, verdict: str) -> None:
    """This does not wait for the matching, which any edit by a colleague starts anew."""
    days = series.of(lab, view)
    seen = _seen(lab, days, view.revision)
    key = _asked(view) or matched(lab, view).pair(view)
    if key is None or not 1 <= key[1] < key[3] <= len(days.days):
        raise EigenlensError(_NO_PAIR)
    fingerprints = [
        _fingerprint(lab, days.days[day - 1], electrode, unit, seen)
        for day, electrode, unit in ends_of(key)
    ]
    verdict_log.write(lab.library, days.days, key, fingerprints, verdict, seen)


def undo_redo(lab: Analyses, view: View, action: str) -> str:
    logs = verdict_log.logs_of(lab.library, series.of(lab, view).days)
    return undoing.undo_redo(action, logs).words[0]


def _asked(view: View) -> PairKey | None:
    return cast(PairKey, tuple(map(int, view.pair.split(",")))) if view.pair else None


def _seen(lab: Analyses, days: Series, total: int) -> dict[str, int]:
    """Return each dataset's revision at the time when they added up to `total`."""
    journals = {day.entry.id: lab.library.journal(day.entry.id) for day in days.days}
    steps = [
        (s.edit.at, s.edit.id, one) for one, journal in journals.items() for s in journal.steps()
    ]
    seen = dict.fromkeys(journals, 0)
    for _, number, dataset in sorted(steps):
        if sum(seen.values()) >= total:
            break
        seen[dataset] = number
    return seen


def _fingerprint(lab: Analyses, day: Day, electrode: int, unit: int, seen: dict[str, int]) -> str:
    """Return that of a unit, unless its spikes are no longer those that the user saw."""
    dataset, logs = auto_sorting.opened(day.request(lab), lab)
    # Lone electrodes need not share their number.
    if (log := logs.get(electrode if len(logs) > 1 else next(iter(logs)))) is None:
        raise EigenlensError(_NO_PAIR)
    for step in log.history.since(seen[day.entry.id]):
        if unit in log.change(step).reshaped:
            raise Conflict(step, "your verdict was not saved")
    if unit not in log.sort.neurons:
        raise EigenlensError(_NO_PAIR)
    return fingerprint_of(dataset, log.rows[log.sort.labels == unit])
