"""Matches a series of library recordings, with their sorts and users' verdicts as they stand."""

from dataclasses import dataclass

import pandas as pd

from dashboard.analysis.following import Matches, follow
from dashboard.analysis.request import cache_key
from dashboard.analysis.view import View
from dashboard.core.dataset import Kind
from dashboard.errors import EigenlensError
from dashboard.server import series, verdict_log
from dashboard.server.lab import Lab
from dashboard.server.series import Series
from dashboard.server.verdict_log import VerdictLog
from dashboard.spikes.matching.verdicts import DIFFERENT, SAME, UNSURE, PairKey
from dashboard.store import journal
from dashboard.store.journal import StaleEdit

LISTS = {"best": "Best for each unit", SAME: "Same", UNSURE: "Unsure", "all": "All"}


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
        asked = tuple(map(int, view.pair.split(","))) if view.pair else None
        if asked in keys:
            return keys[keys.index(asked)]
        return next((keys[row] for row in self.listed(view.verdicts).index), None)


def revision(lab: Lab, days: Series) -> int:
    """Grows with every sort and verdict that concerns these days."""
    return sum(lab.library.journal(one).revision() for one in {day.entry.id for day in days.days})


def matched(lab: Lab, view: View) -> Matched:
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


def overrule(lab: Lab, view: View, verdict: str) -> None:
    require_current(lab, view)
    current = matched(lab, view)
    key = current.pair(view)
    if key is None or view.pair not in (None, ",".join(map(str, key))):
        raise EigenlensError("Choose a pair in the table first.")
    verdict_log.write(lab.library, current.series.days, current.computed, key, verdict)


def undo_redo(lab: Lab, view: View, action: str) -> str:
    require_current(lab, view)
    return journal.undo_redo(action, matched(lab, view).logs)[0]


def require_current(lab: Lab, view: View) -> None:
    if view.revision != revision(lab, series.of(lab, view)):
        raise StaleEdit
