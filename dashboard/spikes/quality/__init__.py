"""How far each unit of an electrode can be trusted, and which electrodes need a look first."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dashboard.core.dataset import NO_UNIT, UNIT, Dataset
from dashboard.core.parallel import single_threaded_blas, thread_map
from dashboard.spikes.dataset import rows_by_label, train_of
from dashboard.spikes.quality.amplitudes import amplitude_metrics, measure_baseline
from dashboard.spikes.quality.separation import ScoreSpace, separation_metrics
from dashboard.spikes.quality.separation import leading_scores as leading_scores
from dashboard.spikes.quality.timing import ElectrodeTiming, timing_metrics
from dashboard.spikes.quality.timing import dead_time_ms as dead_time_ms
from dashboard.spikes.summaries import REFRACTORY_MS

NO_UNITS_SCORE = 0.5


@dataclass(frozen=True)
class Metric:
    key: str  # the column
    label: str
    explanation: str
    number_format: str  # that both `format` and d3 understand


METRICS = (
    Metric("count", "Spikes", "The number of spikes in the unit.", ",.0f"),
    Metric(
        "rate_hz",
        "Rate (Hz)",
        "Spikes per second, from the electrode's first spike to its last.",
        ".2f",
    ),
    Metric(
        "snr",
        "SNR",
        "The peak of the mean waveform, in SDs of the noise at the start of the snippets. "
        "Under about 4, a unit is hard to tell from noise crossings.",
        ".1f",
    ),
    Metric(
        "short_isi_share",
        "Short ISIs",
        "The share of intervals under the refractory period, which one neuron cannot produce. "
        "The detector's dead time hides some, so a low share alone proves little.",
        ".2%",
    ),
    Metric(
        "contamination",
        "Contamination",
        "The share of spikes from other sources, estimated from refractory violations and "
        "corrected for dead time. Blank where a long dead time or few spikes leave it untold.",
        ".0%",
    ),
    Metric(
        "isolation_distance",
        "Isolation",
        "How far out (squared Mahalanobis distance) one must go to meet as many other spikes as "
        "the unit has; over 20 is good. Blank for a unit that holds most of the spikes.",
        ",.0f",
    ),
    Metric(
        "l_ratio",
        "L-ratio",
        "How much other spikes crowd the unit's border, for its size. Under 0.1 is good.",
        ".3f",
    ),
    Metric(
        "d_prime",
        "d′",
        "The distance between the unit and all other spikes, in SDs along the line that parts "
        "them best. Higher is better, but a unit that lies between two others scores low.",
        ".1f",
    ),
    Metric(
        "presence_ratio",
        "Presence",
        "The share of the recording's minutes in which the unit fires. "
        "A low share suggests that it drifted in or out.",
        ".0%",
    ),
    Metric(
        "amplitude_cutoff",
        "Cut-off",
        "The share of spikes lost under the detection threshold, if amplitudes are spread "
        "symmetrically. It needs 500 spikes, and stops at 50%.",
        ".1%",
    ),
)


@dataclass(frozen=True)
class Check:
    """A unit is doubtful beyond `limit`, and counts for twice the `weight` from `worst` on."""

    key: str
    limit: float
    worst: float
    weight: float
    words: str


# Signs of a wrong sort weigh more than signs of a poor recording, which no edit mends.
CHECKS = (
    Check("contamination", 0.1, 0.5, 2, "is about {:.0%} contaminated"),
    Check("short_isi_share", 0.01, 0.05, 2, "has {:.1%} of its intervals in the refractory period"),
    Check("l_ratio", 0.1, 1, 1.5, "has other spikes at its border (L-ratio {:.2f})"),
    Check("isolation_distance", 20, 8, 1, "is poorly isolated (distance {:.0f})"),
    Check("presence_ratio", 0.9, 0.3, 1, "fires in only {:.0%} of the recording"),
    Check("snr", 4, 2, 1, "is close to the noise (SNR {:.1f})"),
    Check("amplitude_cutoff", 0.1, 0.5, 0.5, "loses about {:.0%} of its spikes to the threshold"),
    Check("count", 50, 1, 0.5, "has few spikes ({:.0f})"),
)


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
    table = pd.DataFrame(records, index, [metric.key for metric in METRICS], dtype=float)
    return table.astype({"count": "int64"})


def _measure(
    dataset: Dataset, groups: dict[int, np.ndarray], refractory_ms: float, scores: np.ndarray | None
) -> list[dict[str, float]]:
    def measure(rows: np.ndarray) -> dict[str, float]:
        record = amplitude_metrics(dataset, rows, baseline) | separation_metrics(space, rows)
        record |= timing_metrics(train_of(dataset, rows), timing, refractory_ms)
        return record | {"count": len(rows)}

    with single_threaded_blas():
        timing = ElectrodeTiming(dataset)
        space = ScoreSpace(dataset, scores)
        baseline = measure_baseline(dataset, groups.values())
        return list(thread_map(measure, [rows for unit, rows in groups.items() if unit != NO_UNIT]))


def concerns(table: pd.DataFrame) -> tuple[float, list[str]]:
    """Return a score of a unit table, 0 where all is well, and its reasons, the gravest first."""
    if table.empty:
        return NO_UNITS_SCORE, ["No spike is in a unit."]
    found = []
    for check in CHECKS:
        values = table[check.key]
        excess = (values - check.limit) / (check.worst - check.limit)
        found += [
            (check.weight * (1 + min(share, 1)), f"Unit {unit} {check.words.format(values[unit])}.")
            for unit, share in excess[excess > 0].items()
        ]
    found.sort(key=lambda concern: -concern[0])
    return float(np.sum([weight for weight, _ in found])), [reason for _, reason in found]
