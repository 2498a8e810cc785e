"""Reduces each day's spikes to its units: mean waveforms and spike trains."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from dashboard.core import progress
from dashboard.core.dataset import NO_UNIT, Dataset
from dashboard.core.sampling import evenly
from dashboard.errors import EigenlensError
from dashboard.spikes.dataset import labels_of, rows_by_electrode, rows_by_label

UNIT_KEY = ["day", "electrode", "unit"]
# Measuring again without each of these parts of a unit's spikes shows how exact a measure is.
PARTS = 5
MAX_AVERAGED = 1000
MIN_SAMPLES = 6
TRIMMED = 0.1  # at either end of each sample's values, against overlaps and artefacts

# A silence of all electrodes this long, and this many times their usual one, is a pause.
PAUSE_S, PAUSE_GAPS = 2.0, 200


class MeasuredUnits:
    """The units of all days, in order of day, electrode and number."""

    def __init__(self, days: Sequence[Dataset]) -> None:
        snippets = days[0].snippets
        assert snippets
        keys, means, durations_s = [], [], []
        self.trains_s = []  # each is empty without times
        for day, dataset in enumerate(days, 1):
            progress.report("Measuring units", (day - 1) / len(days))
            times_s = _without_pauses(dataset)
            duration_s = np.fmax.reduce(times_s, initial=0)
            for electrode, unit, rows in rows_by_unit(dataset):
                keys.append((day, electrode, unit, len(rows)))
                means.append(_part_means(dataset, rows))
                self.trains_s.append(np.sort(times_s[rows][np.isfinite(times_s[rows])]))
                durations_s.append(duration_s if duration_s > 0 else np.nan)
        self.table = pd.DataFrame(keys, columns=[*UNIT_KEY, "spikes"], dtype="int64")
        self.durations_s = np.array(durations_s)  # of each unit's recording; NaN without times
        # (units, PARTS, channels, samples); 0 with fewer spikes than parts.
        parts = np.reshape(means, (-1, PARTS, snippets.channels, snippets.samples))
        self.part_means = _on_shared_samples(parts, self.table["day"].to_numpy())


def rows_by_unit(dataset: Dataset) -> Iterator[tuple[int, int, np.ndarray]]:
    """Yield electrode, unit and rows, in that order."""
    labels = labels_of(dataset)
    for electrode, rows in rows_by_electrode(dataset).items():
        for unit, places in rows_by_label(labels[rows]).items():
            if unit != NO_UNIT:
                yield electrode, unit, rows[places]


def _without_pauses(dataset: Dataset) -> np.ndarray:
    """Return times from the first spike on, on a clock that stops while nothing is recorded."""
    times_s = np.full(len(dataset), np.nan)
    if dataset.times_s is None or (known := np.isfinite(dataset.times_s)).sum() < 2:
        return times_s
    rows = np.flatnonzero(known)[np.argsort(dataset.times_s[known], kind="stable")]
    gaps_s = np.diff(dataset.times_s[rows])
    usual_s = np.median(gaps_s)
    gaps_s[gaps_s > max(PAUSE_S, PAUSE_GAPS * usual_s)] = usual_s
    times_s[rows] = np.append(0, gaps_s.cumsum())
    return times_s


def _part_means(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """Return trimmed means of interleaved parts, as (PARTS, features); NaN where none is known."""
    count = min(len(rows), MAX_AVERAGED) // PARTS
    values = dataset.matrix.block(evenly(rows, MAX_AVERAGED)[: count * PARTS])
    values = np.sort(values.reshape(count, PARTS, values.shape[1]), axis=0)
    cut = int(TRIMMED * count)
    values = values[cut : count - cut]
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return values.sum(axis=0, where=known) / known.sum(axis=0)


def _on_shared_samples(means: np.ndarray, day: np.ndarray) -> np.ndarray:
    """Drop the samples that any day lacks, so that all units are measured alike."""
    known = np.isfinite(means).any(axis=(1, 2))
    by_day = pd.DataFrame(known).groupby(day).any()
    shared = by_day[by_day.any(axis=1)].all().to_numpy()
    if shared.sum() < MIN_SAMPLES:
        raise EigenlensError(
            f"These days have {shared.sum()} samples of a waveform in common, and comparing shapes "
            f"takes {MIN_SAMPLES}. Use files that hold whole waveforms."
        )
    return np.nan_to_num(means[..., shared])
