"""A recording's table of events: making it, counting it, and how far the spikes surround it."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import union_categoricals

from dashboard.core.dataset import EVENT, TIME, Dataset
from dashboard.core.wording import counted, in_natural_order, listed
from dashboard.spikes.dataset import train_of

# For how long the recording had run at each event, and went on. One is negative outside it.
RECORDED_BEFORE, RECORDED_AFTER = "recorded_before_s", "recorded_after_s"
# A silence is a pause if it is this long, and many times as long as all but a few others.
SHORTEST_PAUSE_S, PAUSE_FACTOR, MAX_PAUSES = 10, 10, 20
MAX_TYPES_LISTED = 3


def event_table(times_s: ArrayLike, values: ArrayLike | str, prefix: str = "") -> pd.DataFrame:
    """Return events whose types are these values, or this one, after a prefix."""
    times_s = np.asarray(times_s, np.float64)
    codes, found = pd.factorize(np.broadcast_to(values, times_s.shape), use_na_sentinel=False)
    names = [" ".join(f"{prefix} {value}".split()) or EVENT for value in found]
    types = pd.Categorical(names, sorted(dict.fromkeys(names), key=in_natural_order))
    return pd.DataFrame({TIME: times_s, EVENT: types[codes]})


def merged(tables: Iterable[pd.DataFrame | None]) -> pd.DataFrame | None:
    """Return all events that have a time, each once and in order; None if there are none."""
    filled = [table for table in tables if table is not None and len(table)]
    if not filled:
        return None
    types = union_categoricals([table[EVENT] for table in filled])
    events = pd.DataFrame({TIME: np.concatenate([table[TIME] for table in filled]), EVENT: types})
    events = events[np.isfinite(events[TIME])].drop_duplicates()
    events = events.sort_values(TIME, kind="stable", ignore_index=True)
    return (
        events.assign(**{EVENT: events[EVENT].cat.remove_unused_categories()})
        if len(events)
        else None
    )


def in_words(events: pd.DataFrame) -> str:
    """Return "120 of 2 types: tone (80) and light (40)"."""
    counts = events[EVENT].value_counts(sort=False).sort_values(ascending=False, kind="stable")
    types = listed((f"{name[:40]} ({n:,})" for name, n in counts.items()), MAX_TYPES_LISTED)
    return f"{len(events):,} of {counted(len(counts), 'type')}: {types}"


def recorded_stretches(dataset: Dataset) -> np.ndarray:
    """Return (stretches, 2): from when to when the recording ran, as far as its spikes tell."""
    train = train_of(dataset)
    if len(train) < 2:
        return np.empty((0, 2))
    gaps = np.diff(train)
    rank = len(gaps) - 1 - min(MAX_PAUSES, len(gaps) // 2)
    long_gap = np.partition(gaps, rank)[rank]
    pauses = np.flatnonzero(gaps > max(SHORTEST_PAUSE_S, PAUSE_FACTOR * long_gap))
    stretches = np.column_stack([train[np.r_[0, pauses + 1]], train[np.r_[pauses, -1]]])
    # Short bursts between long silences are a neuron that fires only when it is asked.
    if np.median(np.diff(stretches)) < SHORTEST_PAUSE_S:
        stretches = train[np.newaxis, [0, -1]]
    # On average, a recording begins one interval before its first spike.
    margin_s = np.diff(stretches).sum() / len(gaps)
    return stretches + np.array([-margin_s, margin_s])


def with_coverage(dataset: Dataset) -> Dataset:
    """Note how far the recording surrounds each event, which a part of its spikes cannot tell."""
    events = dataset.events
    if events is None or RECORDED_BEFORE in events:
        return dataset
    times_s, stretches = events[TIME].to_numpy(), recorded_stretches(dataset)
    nowhere = [-np.inf, -np.inf]
    starts, ends = np.vstack([nowhere, stretches])[stretches[:, 0].searchsorted(times_s, "right")].T
    around = {RECORDED_BEFORE: times_s - starts, RECORDED_AFTER: ends - times_s}
    return replace(dataset, events=events.assign(**around))
