"""The evidence on a pair of units, in terms that users can check against the charts."""

from typing import NamedTuple

import numpy as np

from dashboard.spikes.matching.cofiring import unit_length
from dashboard.spikes.matching.traits import MIN_INTERVALS
from dashboard.spikes.matching.units import Units

# Three bins to a factor of ten, from 1 ms to 10 s.
INTERVAL_EDGES_S = np.array([0, *np.logspace(-3, 1, 13), np.inf])
MAX_LAG_SAMPLES = 2


class Evidence(NamedTuple):
    key: str  # the column
    label: str
    explanation: str
    format: str  # for d3


EVIDENCE = (
    Evidence(
        "shape_correlation",
        "Shape",
        "Correlation of the two mean waveforms. Different neurons often reach 0.95.",
        ".3f",
    ),
    Evidence(
        "amplitude_ratio",
        "Amplitude",
        "The later unit's height from trough to peak, over the earlier unit's.",
        ".2f",
    ),
    Evidence(
        "isi_overlap",
        "ISI",
        "The share that the two distributions of intervals between spikes have in common.",
        ".0%",
    ),
    Evidence("rate_ratio", "Rate", "The later unit's firing rate over the earlier unit's.", ".2f"),
    Evidence(
        "correlation_similarity",
        "Correlations",
        "How alike the two units' correlations with matched units on other electrodes are, "
        "from −1 to 1.",
        ".2f",
    ),
)


def evidence_columns(
    units: Units, a: np.ndarray, b: np.ndarray, similarity: np.ndarray
) -> dict[str, np.ndarray]:
    """Return the columns of EVIDENCE, with NaN for what the files cannot tell."""
    waveforms = units.waveforms
    heights = np.ptp(waveforms, axis=2).max(axis=1)
    heights[heights == 0] = np.nan
    rates_hz = units.table["spikes"].to_numpy() / units.durations_s
    shares = np.reshape(
        list(map(_interval_shares, units.trains_s)), (-1, len(INTERVAL_EDGES_S) - 1)
    )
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
