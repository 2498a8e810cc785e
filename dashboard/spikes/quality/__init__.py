"""How far each unit of an electrode can be trusted."""

import numpy as np
import pandas as pd

from dashboard.core.dataset import NO_UNIT, UNIT, Dataset
from dashboard.core.parallel import single_threaded_blas, thread_map
from dashboard.spikes.artefacts import shared_share
from dashboard.spikes.dataset import rows_by_label, train_of
from dashboard.spikes.quality.amplitudes import ElectrodeLevels, amplitude_metrics
from dashboard.spikes.quality.clouds import Cloud, merge_partners, second_cloud
from dashboard.spikes.quality.concerns import MERGE_WITH
from dashboard.spikes.quality.metrics import FINDINGS, METRICS
from dashboard.spikes.quality.metrics import Metric as Metric
from dashboard.spikes.quality.separation import ScoreSpace, separation_metrics
from dashboard.spikes.quality.separation import leading_scores as leading_scores
from dashboard.spikes.quality.timing import ElectrodeTiming, timing_metrics
from dashboard.spikes.quality.timing import dead_time_ms as dead_time_ms
from dashboard.spikes.summaries import REFRACTORY_MS


def unit_table(
    dataset: Dataset,
    labels: np.ndarray,
    refractory_ms: float = REFRACTORY_MS,
    scores: np.ndarray | None = None,
) -> pd.DataFrame:
    """Return one electrode's units by their metrics, with NaN for what cannot be told.

    `scores` of the whole electrode save a fit, if they have at least eight components.
    """
    groups = rows_by_label(labels)
    units = [unit for unit in groups if unit != NO_UNIT]
    records = _measure(dataset, groups, refractory_ms, scores) if units else []
    index = pd.Index(units, dtype="int64", name=UNIT)
    table = pd.DataFrame(records, index, [*(one.key for one in METRICS), *FINDINGS], dtype=float)
    return table.astype({"count": "int64", MERGE_WITH: "Int64"})


def _measure(
    dataset: Dataset, groups: dict[int, np.ndarray], refractory_ms: float, scores: np.ndarray | None
) -> list[dict[str, float]]:
    def measure(unit: int) -> dict[str, float]:
        rows = groups[unit]
        record = amplitude_metrics(dataset, rows, levels) | separation_metrics(space, rows)
        record |= timing_metrics(train_of(dataset, rows), timing, refractory_ms)
        record |= {
            "second_cloud": second_cloud(clouds[unit]),
            MERGE_WITH: partners.get(unit, np.nan),
        }
        return record | {"count": len(rows), "coincident_share": shared_share(dataset, rows)}

    with single_threaded_blas():
        timing = ElectrodeTiming(dataset)
        space = ScoreSpace(dataset, scores)
        levels = ElectrodeLevels(dataset, groups.values())
        clouds = {
            u: Cloud(dataset, space.points, rows) for u, rows in groups.items() if u != NO_UNIT
        }
        partners = merge_partners(clouds)
        return list(thread_map(measure, clouds))
