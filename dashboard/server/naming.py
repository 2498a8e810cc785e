"""Groups of samples that users name. They are kept like a sort, so naming can be undone."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dashboard.analysis import groups
from dashboard.analysis.result import Analysis
from dashboard.core.dataset import NO_UNIT
from dashboard.errors import EigenlensError
from dashboard.server import sorts
from dashboard.server.sorts import ElectrodeLog
from dashboard.spikes.editing import Sort
from dashboard.store.journal import History, Journal

NAMED = "named_group"
MAX_NAME = 80


@dataclass(frozen=True, eq=False, repr=False)
class NamedAnalysis(Analysis):
    """An analysis of samples or rows, with the named groups as they stand now."""

    track: ElectrodeLog
    history: History
    sort: Sort


def with_names(analysis: Analysis, journal: Journal, recording: int) -> NamedAnalysis:
    dataset = analysis.dataset
    track = sorts.whole_track(journal, recording, dataset)
    history = track.history()
    sort = track.sort(history)
    if sort.units:
        codes = pd.Index(list(sort.units)).get_indexer(sort.labels)
        column = pd.Categorical.from_codes(codes, [unit.name for unit in sort.units.values()])
        annotations = dataset.annotations.assign(**{NAMED: column})
        dataset = replace(dataset, annotations=annotations, group=dataset.group or NAMED)
    return NamedAnalysis(dataset, analysis.outcome, track, history, sort)


def of_rows(analysis: Analysis) -> NamedAnalysis:
    if not isinstance(analysis, NamedAnalysis):
        raise EigenlensError("Spikes are sorted into units, not named in groups.")
    return analysis


def name_group(shown: NamedAnalysis, seen: int, mask: np.ndarray, name: str) -> None:
    """The rows join the group of that name, if there is one. No name takes them out of theirs."""
    if len(name) > MAX_NAME:
        raise EigenlensError(f"A name can have at most {MAX_NAME} characters.")
    if not mask.any():
        raise EigenlensError("Nothing is selected, so there is nothing to name.")
    sort, rows = shown.sort, shown.dataset.kind.counted(int(mask.sum()))
    if not name:
        _save(shown, seen, sort.moved(mask, NO_UNIT), f"Took {rows} out of their groups")
        return
    number = next((n for n, unit in sort.units.items() if unit.name == name), sort.next_unit)
    _save(
        shown, seen, sort.moved(mask, number).described(number, name=name), f"Named {rows} “{name}”"
    )


def name_clusters(shown: NamedAnalysis, seen: int) -> int:
    """Name the suggested clusters, sparing rows that have a name. Return how many there are."""
    clusters, sort = groups.suggested_clusters(shown).cat, shown.sort
    if len(clusters.categories) < 2:
        raise EigenlensError("No gap parts the data into clusters: it is one cloud, or a cline.")
    if not (free := sort.labels == NO_UNIT).any():
        raise EigenlensError("Every row is in a named group already.")
    taken = {unit.name for unit in sort.units.values()}
    names = (name for n in range(1, 1000) if (name := f"Cluster {n}") not in taken)
    codes = np.unique(clusters.codes[free])
    for code, name in zip(codes, names, strict=False):
        number = sort.next_unit
        sort = sort.moved(free & (clusters.codes == code), number).described(number, name=name)
    _save(shown, seen, sort, f"Named {len(codes)} suggested clusters")
    return len(codes)


def _save(shown: NamedAnalysis, seen: int, sort: Sort, words: str) -> None:
    shown.track.journal.append({shown.track.subject: sorts.change_to(sort, seen, words)})
