"""How far each unit of an electrode can be trusted."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from dashboard.core.dataset import NO_UNIT, UNIT, Dataset
from dashboard.core.parallel import Item, Result, single_threaded_blas, thread_map
from dashboard.spikes.artefacts import shared_share
from dashboard.spikes.dataset import rows_by_label, train_of
from dashboard.spikes.quality.amplitudes import ElectrodeLevels, amplitude_metrics
from dashboard.spikes.quality.clouds import Cloud, merge_partners, second_cloud
from dashboard.spikes.quality.concerns import MERGE_WITH, with_concerns
from dashboard.spikes.quality.metrics import EXPLANATIONS, FINDINGS, METRICS, Record
from dashboard.spikes.quality.metrics import Metric as Metric
from dashboard.spikes.quality.separation import ScoreSpace, separation_metrics
from dashboard.spikes.quality.separation import leading_scores as leading_scores
from dashboard.spikes.quality.timing import ElectrodeTiming, timing_metrics
from dashboard.spikes.quality.timing import dead_time_ms as dead_time_ms
from dashboard.spikes.summaries import REFRACTORY_MS

_NUMBERS = (*(metric.key for metric in METRICS), *FINDINGS)
_TYPES = dict.fromkeys(EXPLANATIONS, "str") | dict.fromkeys(_NUMBERS, "float64")
_TYPES |= {"count": "int64", MERGE_WITH: "Int64"}
# Smaller electrodes are measured in such short steps that threads would only wait for each other.
THREADED_SPIKES = 20_000


def unit_table(
    dataset: Dataset,
    labels: np.ndarray,
    refractory_ms: float = REFRACTORY_MS,
    scores: np.ndarray | None = None,
) -> pd.DataFrame:
    """Return one electrode's `unit_records` as a table, indexed by unit."""
    return table_of(unit_records(dataset, labels, refractory_ms, scores), UNIT).set_index(UNIT)


def table_of(records: Sequence[Record], *keys: str) -> pd.DataFrame:
    """`keys` are the whole numbers that tell the records apart."""
    columns = {}
    for name, kind in (dict.fromkeys(keys, "int64") | _TYPES).items():
        values = [record[name] for record in records]
        columns[name] = (pd.array if kind in ("str", "Int64") else np.array)(values, kind)
    return pd.DataFrame(columns, copy=False)


def unit_records(
    dataset: Dataset,
    labels: np.ndarray,
    refractory_ms: float = REFRACTORY_MS,
    scores: np.ndarray | None = None,
) -> list[Record]:
    """Return the metrics and concerns of one electrode's units, with NaN for what cannot be told.

    `scores` of the whole electrode save a fit, if they have at least eight components.
    """
    groups = rows_by_label(labels)
    if not groups.keys() - {NO_UNIT}:
        return []

    def measure(unit: int) -> Record:
        rows = groups[unit]
        record = amplitude_metrics(dataset, rows, levels) | separation_metrics(space, rows)
        record |= timing_metrics(train_of(dataset, rows), timing, refractory_ms)
        record |= {
            UNIT: unit,
            "count": len(rows),
            "coincident_share": shared_share(dataset, rows),
            "second_cloud": second_cloud(clouds[unit]),
            MERGE_WITH: partners.get(unit, np.nan),
        }
        return with_concerns(dict.fromkeys(_NUMBERS, np.nan) | record)

    with single_threaded_blas():
        timing = ElectrodeTiming(dataset)
        space = ScoreSpace(dataset, scores)
        levels = ElectrodeLevels(dataset, groups.values())
        clouds = {
            u: Cloud(dataset, space.points, rows) for u, rows in groups.items() if u != NO_UNIT
        }
        partners = merge_partners(clouds)
        return mapped(measure, list(clouds), len(dataset))


def mapped(work: Callable[[Item], Result], items: list[Item], n_spikes: float) -> list[Result]:
    """Do work on electrodes of about so many spikes each, on threads where that is faster."""
    with single_threaded_blas():
        return list(thread_map(work, items) if n_spikes > THREADED_SPIKES else map(work, items))
