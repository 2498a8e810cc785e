"""Follows sorted units from day to day. docs/matching-method.md explains the method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dashboard.core.dataset import Dataset
from dashboard.core.parallel import single_threaded_blas
from dashboard.core.wording import numbered
from dashboard.spikes.matching.cofiring import unit_length
from dashboard.spikes.matching.linking import link_units
from dashboard.spikes.matching.overruling import Neurons
from dashboard.spikes.matching.overruling import overruled as overruled
from dashboard.spikes.matching.spreads import PRIOR_PAIRS
from dashboard.spikes.matching.traits import MIN_INTERVALS
from dashboard.spikes.matching.units import UNIT_KEY, MeasuredUnits
from dashboard.spikes.matching.verdicts import PAIR_KEY, PAIR_ORDER, SAME, keys_of
from dashboard.spikes.matching.verdicts import VERDICTS as VERDICTS
from dashboard.spikes.quality import Metric

# Three bins to a factor of ten, from 1 ms to 10 s.
INTERVAL_EDGES_S = np.array([0, *np.logspace(-3, 1, 13), np.inf])
MAX_LAG_SAMPLES = 2

EVIDENCE = (
    Metric(
        "shape_correlation",
        "Shape",
        "Correlation of the two mean waveforms. Different neurons often reach 0.95.",
        ".3f",
    ),
    Metric(
        "amplitude_ratio",
        "Amplitude",
        "The later unit's height from trough to peak, over the earlier unit's.",
        ".2f",
    ),
    Metric(
        "isi_overlap",
        "ISI",
        "The share that the two distributions of intervals between spikes have in common.",
        ".0%",
    ),
    Metric("rate_ratio", "Rate", "The later unit's firing rate over the earlier unit's.", ".2f"),
    Metric(
        "correlation_similarity",
        "Correlations",
        "How alike the two units' correlations with matched units on other electrodes are, "
        "from −1 to 1.",
        ".2f",
    ),
)


@dataclass(frozen=True)
class Matching:
    # PAIR_KEY, probability, verdict, then EVIDENCE. Days count from 1.
    pairs: pd.DataFrame
    units: pd.DataFrame  # day, electrode, unit, spikes
    notes: tuple[str, ...]


def match_days(days: Sequence[Dataset], calendar: np.ndarray | None = None) -> Matching:
    """Match the units that these days carry. The days are in order, and already in line.

    `calendar` says when each was recorded, in days from any start; without it they are daily.
    """
    calendar = np.arange(len(days)) if calendar is None else calendar
    units = MeasuredUnits(days)
    with single_threaded_blas():
        pairs = _table(units, link_units(units, calendar))
    return Matching(pairs, units.table, tuple(_notes(units, pairs, len(days))))


def identities(pairs: pd.DataFrame, units: pd.DataFrame) -> pd.DataFrame:
    """Return `units` (day, electrode, unit, ...) with a `neuron`, numbered as they first appear.

    Units that `same` verdicts join, directly or through others, are one neuron.
    """
    units = units.sort_values(UNIT_KEY, ignore_index=True)
    neurons = Neurons()
    for key in keys_of(pairs[pairs["verdict"] == SAME]):
        neurons.join(key)
    origins = [min(neurons.of(tuple(unit))) for unit in units[UNIT_KEY].to_numpy().tolist()]
    return units.assign(neuron=pd.factorize(pd.Series(origins))[0] + 1)


def _table(units: MeasuredUnits, links: pd.DataFrame) -> pd.DataFrame:
    a, b = links["a"].to_numpy(), links["b"].to_numpy()
    day, electrode, unit = units.table[UNIT_KEY].to_numpy().T
    columns = dict(zip(PAIR_KEY, (electrode[a], day[a], unit[a], day[b], unit[b]), strict=True))
    columns |= {"probability": links["probability"].clip(0, 1), "verdict": links["verdict"]}
    pairs = pd.DataFrame(columns | _evidence_columns(units, a, b, links["similarity"].to_numpy()))
    return pairs.sort_values(PAIR_ORDER, ignore_index=True)


def _notes(units: MeasuredUnits, pairs: pd.DataFrame, n_days: int) -> Iterator[str]:
    electrodes = units.table.groupby("day")["electrode"].agg(set).to_dict()
    if empty := [day for day in range(1, n_days + 1) if day not in electrodes]:
        yield f"There are no units on {numbered('day', empty)}."
    for day, used in electrodes.items():
        if day + 1 in electrodes and not used & electrodes[day + 1]:
            yield f"Days {day} and {day + 1} have no electrode number with units in common."
    if untimed := units.table["day"][np.isnan(units.durations_s)].unique().tolist():
        days = numbered("day", untimed)
        yield f"There are no spike times on {days}, so only waveforms count there."
    if pairs["electrode"].nunique() == 1:
        yield (
            "With a single electrode there are no units elsewhere to show how alike different "
            "neurons are, so the probabilities and the false-match rate rest on stated priors."
        )
    elif len(pairs) and (pairs["verdict"] == SAME).sum() < PRIOR_PAIRS:
        yield "Few units match, so how much a neuron changes in a day rests on stated priors."


def _evidence_columns(
    units: MeasuredUnits, a: np.ndarray, b: np.ndarray, similarity: np.ndarray
) -> dict[str, np.ndarray]:
    """Return the columns of EVIDENCE, with NaN for what the files cannot tell."""
    waveforms = units.part_means.mean(axis=1)
    heights = np.ptp(waveforms, axis=2).max(axis=1)
    heights[heights == 0] = np.nan
    rates_hz = units.table["spikes"].to_numpy() / units.durations_s
    n_bins = len(INTERVAL_EDGES_S) - 1
    shares = np.reshape([_interval_shares(train_s) for train_s in units.trains_s], (-1, n_bins))
    columns = (
        _shape_correlations(waveforms[a], waveforms[b]),
        heights[b] / heights[a],
        np.minimum(shares[a], shares[b]).sum(axis=1),
        rates_hz[b] / rates_hz[a],
        similarity,
    )
    return {evidence.key: column for evidence, column in zip(EVIDENCE, columns, strict=True)}


def _interval_shares(train_s: np.ndarray) -> np.ndarray:
    counts = np.histogram(np.diff(train_s), INTERVAL_EDGES_S)[0]
    return counts / (counts.sum() if counts.sum() >= MIN_INTERVALS else np.nan)


def _shape_correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Take the best of a few lags, as a smaller spike crosses the threshold later."""
    _, channels, samples = first.shape

    def window(waveforms: np.ndarray, lag: int) -> np.ndarray:
        part = waveforms[..., max(lag, 0) : samples + min(lag, 0)]
        part = part - part.mean(axis=2, keepdims=True)
        return unit_length(part.reshape(-1, channels * part.shape[2]))

    lags = range(-MAX_LAG_SAMPLES, MAX_LAG_SAMPLES + 1)
    return np.max([(window(first, lag) * window(second, -lag)).sum(axis=1) for lag in lags], axis=0)
