"""Which type of event is meant, and the table of all units' responses."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from dashboard.core.dataset import ELECTRODE, EVENT, NO_UNIT, UNIT, Dataset
from dashboard.spikes import responses
from dashboard.spikes.dataset import labels_of, rows_by_electrode, rows_by_label, train_of
from dashboard.spikes.events import with_coverage
from dashboard.spikes.responses import ALL_TYPES, Window

# A stream of data can have thousands of codes.
MAX_TYPES_OFFERED, MAX_TYPES_TABLED = 500, 50


def type_counts(datasets: Iterable[Dataset]) -> pd.Series:
    """Return how many events of each type these recordings have, in the types' own order."""
    each = [
        one.events[EVENT].value_counts(sort=False) for one in datasets if one.events is not None
    ]
    named = (counts.set_axis(counts.index.astype("str")) for counts in each)
    return pd.concat(named).groupby(level=0, sort=False).sum() if each else pd.Series(dtype=int)


def chosen_type(counts: pd.Series, wanted: str | None) -> str:
    """By default, the first that recurs. A code of 0 is mostly the end of a pulse."""
    if wanted in counts.index or (wanted == ALL_TYPES and len(counts) > 1):
        return str(wanted)
    recurring = counts.index[counts > 1]
    likely = [*recurring[~recurring.str.endswith(" 0")], *recurring]
    return likely[0] if likely else counts.index[0] if len(counts) == 1 else ALL_TYPES


def commonest(counts: pd.Series, most: int) -> pd.Series:
    return counts[counts.rank(method="first", ascending=False) <= most]


def response_table(dataset: Dataset, window: Window | None = None) -> pd.DataFrame | None:
    """Return a row for each unit, type of event and bin; None if no trial was recorded.

    An electrode without units has its spikes as unit 0.
    """
    events, window = with_coverage(dataset).events, window or Window()
    if events is None:
        return None
    counts = type_counts([dataset])
    names = list(commonest(counts, MAX_TYPES_TABLED).index)
    names += [ALL_TYPES] if len(names) < len(counts) else []
    onsets = {
        name: responses.covered_onsets(responses.of_type(events, name), window) for name in names
    }
    found = {
        (electrode, unit, name, len(onsets_s)): responses.histogram(train_s, onsets_s, window)
        for (electrode, unit), train_s in _trains(dataset).items()
        for name, onsets_s in onsets.items()
        if len(onsets_s)
    }
    if not found:
        return None
    edges_ms, keys = (
        window.edges_ms,
        pd.DataFrame(list(found), columns=[ELECTRODE, UNIT, EVENT, "trials"]),
    )
    table = keys.loc[keys.index.repeat(len(edges_ms) - 1)].reset_index(drop=True)
    spikes = np.concatenate(list(found.values()))
    return table.assign(
        from_ms=np.tile(edges_ms[:-1], len(keys)),
        to_ms=np.tile(edges_ms[1:], len(keys)),
        spikes=spikes,
        rate_hz=responses.rates_hz(spikes, table["trials"].to_numpy(), window),
    )


def _trains(dataset: Dataset) -> dict[tuple[int, int], np.ndarray]:
    labels = labels_of(dataset)
    trains: dict[tuple[int, int], np.ndarray] = {}
    for electrode, rows in rows_by_electrode(dataset).items():
        groups = rows_by_label(labels[rows])
        units = {unit: own for unit, own in groups.items() if unit != NO_UNIT} or groups
        trains |= {(electrode, unit): train_of(dataset, rows[own]) for unit, own in units.items()}
    return trains
