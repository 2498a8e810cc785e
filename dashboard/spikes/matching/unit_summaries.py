"""What each unit looks like, so that days can be drawn together without their spikes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dashboard.core import pca, progress, projection, scaling
from dashboard.core.basis import Basis
from dashboard.core.dataset import Dataset
from dashboard.core.matrix import Matrix
from dashboard.core.sampling import evenly, keeping_rare_groups
from dashboard.spikes.dataset import labels_of, rows_by_electrode, train_of
from dashboard.spikes.matching.units import UNIT_KEY, rows_by_unit
from dashboard.spikes.summaries import mean_waveform

COMPONENTS = ["PC1", "PC2", "PC3"]
# Eight bins to a factor of ten, from a third of a millisecond to ten seconds.
INTERVAL_EDGES_MS = np.logspace(-0.5, 4, 37)
MAX_AVERAGED = 20_000
# Spikes that are placed: in all, and the fewest and most for one electrode on one day.
MAX_PLACED, PLACED_EACH = 400_000, (300, 4000)


@dataclass(frozen=True)
class UnitSummaries:
    """The first three have a row for each unit, in order of day, electrode and number."""

    means: np.ndarray  # (units, features); NaN for a sample that the day lacks
    sds: np.ndarray
    intervals: np.ndarray  # the share of a unit's intervals in each bin; 0 without times
    # day, electrode, unit and COMPONENTS, for a sample of all spikes that keeps small units.
    points: pd.DataFrame
    # electrode, the day whose axes it has, and their shares of that day's variance as COMPONENTS.
    axes: pd.DataFrame


def portray(days: Sequence[Dataset], reference: int) -> UnitSummaries:
    """The days are in line. An electrode that day `reference` lacks has the nearest day's axes."""
    width, n_bins = days[0].matrix.shape[1], len(INTERVAL_EDGES_MS) - 1
    rows = [summary for day in days for summary in _summaries(day)]
    table = np.reshape(rows, (-1, 2 * width + n_bins)).astype(np.float32)
    means, sds, intervals = np.split(table, [width, 2 * width], axis=1)
    return UnitSummaries(means, sds, intervals, *_places(days, reference))


def _summaries(day: Dataset) -> Iterator[np.ndarray]:
    """Yield each unit's mean, SD and interval shares, end to end."""
    for _, _, rows in rows_by_unit(day):
        shape = mean_waveform(day, evenly(rows, MAX_AVERAGED))
        gaps_ms = 1000 * np.diff(train_of(day, rows))
        shares = np.histogram(gaps_ms, INTERVAL_EDGES_MS)[0] / max(len(gaps_ms), 1)
        yield np.concatenate([shape.mean, shape.sd, shares])


def _places(days: Sequence[Dataset], reference: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    electrodes = [rows_by_electrode(day) for day in days]
    limit = int(np.clip(MAX_PLACED // sum(map(len, electrodes)), *PLACED_EACH))
    bases: dict[int, Basis] = {}
    axes, points = [], []
    nearest_first = sorted(range(1, len(days) + 1), key=lambda number: abs(number - reference))
    for done, number in enumerate(nearest_first):
        progress.report("Placing units", done / len(days))
        day, labels = days[number - 1], labels_of(days[number - 1])
        with progress.listening(lambda *_: None):
            for electrode, rows in electrodes[number - 1].items():
                if electrode not in bases:
                    if not (basis := _own_basis(day.matrix.take(rows))):
                        continue
                    bases[electrode] = basis
                    axes.append([electrode, number, *_padded(basis.fractions)])
                placed = rows[keeping_rare_groups(labels[rows], limit)]
                keys = np.broadcast_arrays(number, electrode, labels[placed])
                points.append(np.column_stack([*keys, _scores(day, placed, bases[electrode])]))
    types = dict.fromkeys(UNIT_KEY, "int64") | dict.fromkeys(COMPONENTS, "float32")
    table = pd.DataFrame(np.concatenate([np.empty((0, len(types))), *points]), columns=list(types))
    return (
        table.astype(types).sort_values(["electrode", "day"], ignore_index=True),
        pd.DataFrame(axes, columns=["electrode", "day", *COMPONENTS]),
    )


def _own_basis(matrix: Matrix) -> Basis | None:
    moments = matrix.moments()
    if not scaling.varying(moments).any():
        return None
    centred = scaling.centred(moments, np.arange(matrix.shape[1]))
    return pca.fit(matrix, centred, moments, len(COMPONENTS)).basis


def _scores(day: Dataset, rows: np.ndarray, basis: Basis) -> np.ndarray:
    scores = (day.matrix.block(rows) - basis.scaling.centre) @ basis.components
    if not np.isfinite(scores).all():
        scores = projection.project(day.matrix.take(rows), basis, basis.scaling).scores
    return _padded(scores)


def _padded(values: np.ndarray) -> np.ndarray:
    """Data of a low rank has no spread along the components that it lacks."""
    lacking = np.zeros((*values.shape[:-1], len(COMPONENTS) - values.shape[-1]))
    return np.concatenate([values, lacking], axis=-1)
