"""The methods' account of sorts that were made in the page, and of units across days."""

from collections import Counter
from collections.abc import Sequence

from dashboard.analysis.following import Matches
from dashboard.analysis.result import Analysis
from dashboard.analysis.sorted_analysis import SortedAnalysis
from dashboard.reports.methods import CARRIED, MAX_NAMED, joined, listed
from dashboard.server.sorts import AUTOMATIC, TOGETHER
from dashboard.store.journal import Edit, History

_EDITS = {
    "make": "making a unit from a selection",
    "add": "adding spikes to a unit",
    "remove": "removing spikes from a unit",
    "noise": "marking noise",
    "split": "splitting a unit",
    "merge": "merging units",
    "apply": "matching a template",
}


def of_sorting(analysis: Analysis, histories: Sequence[History]) -> str:
    """`histories` are those of the electrodes that the analysis shows."""
    if not any(history.done for history in histories):
        return CARRIED
    if isinstance(analysis, SortedAnalysis):
        return _of_history(analysis.history, bool(analysis.track.carried.any()))
    return of_histories(histories)


def of_days(followed: Matches) -> str:
    pairs, count = followed.matches, len(followed.names)
    named = f" ({listed(followed.names)})" * (count <= MAX_NAMED)
    verdicts = listed(
        [f"{n:,} {verdict}" for verdict, n in pairs["verdict"].value_counts().items()]
    )
    overruled = int(pairs["overruled"].sum())
    return joined(
        f"We followed {len(followed.units):,} units across {count} days{named}.",
        *followed.notes,
        verdicts and f"Pairs of units on one electrode were given a verdict: {verdicts}.",
        f"Of these verdicts, {overruled:,} {'was' if overruled == 1 else 'were'} set by hand."
        * bool(overruled),
        followed.summary,
    )


def of_histories(histories: Sequence[History]) -> str:
    """Sum up how the electrodes were sorted."""
    ways = Counter(_way({step.method for step in _since_afresh(h)}) for h in histories)
    counts = listed([f"{count:,} {way}" for way, count in ways.items()])
    return f"Each electrode of each recording has a sort. Of these {len(histories):,}, {counts}."


def _way(used: set[str | None]) -> str:
    if used & set(_EDITS):
        return "had edits by hand"
    if used - {None, "grade", AUTOMATIC, TOGETHER}:
        return "repeated another day's"
    return (
        "came from the automatic sorter" if used & {AUTOMATIC, TOGETHER} else "came with the file"
    )


def _since_afresh(history: History) -> Sequence[Edit]:
    """An automatic sort starts afresh, so nothing before the last one counts."""
    afresh = [n for n, step in enumerate(history.done) if step.method in (AUTOMATIC, TOGETHER)]
    return history.done[max(afresh, default=0) :]


def _of_history(history: History, carried: bool) -> str:
    steps = _since_afresh(history)
    afresh = steps[0].method in (AUTOMATIC, TOGETHER)
    later = steps[afresh:]
    start = CARRIED * carried
    edits = Counter(_EDITS[step.method] for step in later if step.method in _EDITS)
    by_hand = listed(
        [f"{words} ({count} time{'s' * (count > 1)})" for words, count in edits.items()]
    )
    return joined(
        "Spikes were sorted automatically." if afresh else start,
        *(f"{s.words}." for s in later if s.method not in (None, "grade", *_EDITS)),
        by_hand and f"The sort was edited by hand: {by_hand}.",
    )
