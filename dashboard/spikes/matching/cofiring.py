"""A neuron fires with and against the same others from day to day."""

import numpy as np

from dashboard.spikes.matching.assignment import Candidates
from dashboard.spikes.matching.spreads import PRIOR_PAIRS
from dashboard.spikes.matching.units import MeasuredUnits

BIN_S, MAX_BINS = 0.1, 20_000
# Pairs this sure, on other electrodes, are the anchors with which co-firing is compared.
ANCHOR_PROBABILITY, MIN_ANCHORS = 0.9, 8
MAX_LOG_RATIO = 4.0


def similarities(units: MeasuredUnits, pairs: Candidates, probability: np.ndarray) -> np.ndarray:
    """Correlate the two units' correlations with anchors; NaN without times or enough anchors."""
    day, electrode = (units.table[name].to_numpy() for name in ("day", "electrode"))
    found = np.full_like(probability, np.nan)
    for step in np.unique(pairs.step):
        rows = np.flatnonzero(pairs.step == step)
        anchors = probability[rows] > ANCHOR_PROBABILITY
        elsewhere = electrode[pairs.a[rows], None] != electrode[pairs.a[rows][anchors]]
        enough = elsewhere.sum(axis=1) >= MIN_ANCHORS
        if not enough.any():
            continue
        profiles = []
        for side in (pairs.a[rows], pairs.b[rows]):
            members = np.flatnonzero(day == day[side[0]])
            places = side - members[0]
            table = _count_correlations([units.trains_s[member] for member in members])
            profile = table[np.ix_(places[enough], places[anchors])]
            level = profile.mean(axis=1, keepdims=True, where=elsewhere[enough])
            profiles.append(unit_length((profile - level) * elsewhere[enough]))
        found[rows[enough]] = (profiles[0] * profiles[1]).sum(axis=1)
    return found


def log_ratios(similarity: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Learn what similarity says from the pairs that other evidence calls one neuron or two.

    Both kinds share an electrode, so co-firing that neighbours have in common counts for nothing.
    """
    ratios = np.zeros(len(similarity))
    known = np.isfinite(similarity)
    scores = np.arctanh(similarity[known].clip(-0.999, 0.999))
    weights = np.array([probability[known], 1 - probability[known]])
    fewest = weights.sum(axis=1).min()
    if fewest < 1 or np.ptp(scores) == 0:
        return ratios
    means = weights @ scores / weights.sum(axis=1)
    variance = (weights * (scores - means[:, None]) ** 2).sum() / len(scores)
    slope = max(means[0] - means[1], 0) / variance * fewest / (fewest + PRIOR_PAIRS)
    ratios[known] = np.clip(slope * (scores - means.mean()), -MAX_LOG_RATIO, MAX_LOG_RATIO)
    return ratios


def unit_length(rows: np.ndarray) -> np.ndarray:
    """A row of zeros has no direction, and becomes NaN."""
    with np.errstate(invalid="ignore"):
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _count_correlations(trains_s: list[np.ndarray]) -> np.ndarray:
    times_s = np.concatenate(trains_s)
    if not len(times_s):
        return np.zeros((len(trains_s), len(trains_s)))
    start_s, span_s = times_s.min(), np.ptp(times_s)
    bin_s = max(BIN_S, span_s / MAX_BINS)
    bins = [((train_s - start_s) / bin_s).astype(int) for train_s in trains_s]
    counts = np.array([np.bincount(b, minlength=int(span_s / bin_s) + 1) for b in bins], np.float32)
    scores = np.nan_to_num(unit_length(counts - counts.mean(axis=1, keepdims=True)))
    return scores @ scores.T
