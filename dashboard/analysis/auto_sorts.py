"""Automatic sorts of a recording's electrodes, for page, command line and API alike."""

from collections.abc import Callable, Collection, Mapping

import numpy as np
import pandas as pd

from dashboard.analysis.edits import Edits
from dashboard.core.dataset import ELECTRODE, NO_UNIT, Dataset
from dashboard.core.wording import counted, listed
from dashboard.spikes.dataset import rows_by_electrode
from dashboard.spikes.editing import Sort
from dashboard.spikes.noise import artefact_units, with_artefacts_marked, with_marks_of

Sorts = dict[int, Sort]  # by electrode


def sorts_of(
    dataset: Dataset,
    sorter: Callable[[Dataset], np.ndarray],
    before: Mapping[int, Sort] | None = None,
    *,
    keep_artefacts: bool = False,
    known: Mapping[int, Collection[int]] | None = None,
) -> Sorts:
    """Sort the electrodes of `before`, or else all, around the noise that users marked on them.

    `known` units, which an earlier day's templates name, keep their numbers and are no noise.
    """
    electrodes = rows_by_electrode(dataset)
    before = before or {n: Sort(np.zeros(len(rows), np.int32)) for n, rows in electrodes.items()}
    free, labels = np.zeros(len(dataset), bool), np.full(len(dataset), NO_UNIT, np.int32)
    for number, old in before.items():
        free[electrodes[number]] = ~np.isin(old.labels, old.marked_units)
    if free.any():
        labels[free] = sorter(dataset if free.all() else dataset.take(np.flatnonzero(free)))
    sorts = {}
    for number, old in before.items():
        rows = electrodes[number]
        reasons = {} if keep_artefacts else artefact_units(dataset, rows, labels[rows])
        sort = with_artefacts_marked(labels[rows], reasons, (known or {}).get(number, ()))
        sorts[number] = with_marks_of(old, sort)
    return sorts


def noise_table(edits: Edits) -> pd.DataFrame:
    """Return a row for each group that the sorter took for noise."""
    rows = [
        (electrode, np.count_nonzero(one.sort.labels == number), unit.reason)
        for electrode, one in edits.items()
        for number, unit in one.sort.units.items()
        if unit.reason
    ]
    return pd.DataFrame(rows, columns=[ELECTRODE, "count", "reason"])


def noise_in_words(sorts: Collection[Sort]) -> str:
    reasons = pd.Series(
        [unit.reason for sort in sorts for unit in sort.units.values() if unit.reason]
    )
    found = (
        f"{counted(n, 'group')} ({why[0].lower()}{why[1:]})"
        for why, n in reasons.value_counts().items()
    )
    return f"Marked as noise: {listed(found)}." if len(reasons) else ""
