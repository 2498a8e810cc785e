"""A unit that holds two neurons may look the same from day to day while its main one changes."""

import numpy as np

from dashboard.spikes.matching.units import MeasuredUnits

# A little under the usual 2 ms, as threshold crossings jitter.
REFRACTORY_S = 0.0018
# A neuron that bursts has many intervals from there to this length, and a few just under it.
BURST_S = 0.005
# Intervals under the refractory period, as a share of those that chance would give: what a clean
# unit has, and what a second neuron adds.
CLEAN_VIOLATIONS, MIXED_VIOLATIONS = 0.05, 0.4
# So many units, with spikes enough, show what is usual for a rig.
MIN_TELLING_UNITS = 20
PRIOR_MIXED = 0.02
# How often the main neuron of a mixture is not that of the unit which it resembles.
MIXED_DOUBT = 0.2


def chances_of_one_neuron(units: MeasuredUnits) -> np.ndarray:
    """Return for each unit the chance that it stands for the neuron that it looks like."""
    seen, by_chance = _violations(units)
    telling = by_chance > 1
    if telling.sum() < MIN_TELLING_UNITS:
        return np.ones(len(seen))
    # Where most units have such intervals, the cause is the clock or the detector.
    clean = max(CLEAN_VIOLATIONS, np.median(seen[telling] / by_chance[telling]))
    log_ratios = seen * np.log1p(MIXED_VIOLATIONS / clean) - MIXED_VIOLATIONS * by_chance
    mixed = np.exp(-np.logaddexp(0, np.log(1 / PRIOR_MIXED - 1) - log_ratios))
    # What any unit risks is part of how often two neurons look alike.
    return 1 - MIXED_DOUBT * (mixed - PRIOR_MIXED).clip(0)


def _violations(units: MeasuredUnits) -> tuple[np.ndarray, np.ndarray]:
    """Return each unit's intervals under the refractory period, and how many chance would give."""
    seen, by_chance = np.zeros((2, len(units.table)))
    for rows in units.table.groupby(["day", "electrode"]).indices.values():
        trains_s = [units.trains_s[row] for row in rows]
        # The detector is blind for a while after each spike.
        dead_s = np.diff(np.sort(np.concatenate(trains_s))).min(initial=REFRACTORY_S)
        seen[rows] = [(np.diff(train_s) < REFRACTORY_S).sum() for train_s in trains_s]
        per_s = list(map(_intervals_per_s, trains_s, units.durations_s[rows]))
        by_chance[rows] = np.multiply(per_s, REFRACTORY_S - dead_s)
    return seen, np.nan_to_num(by_chance)


def _intervals_per_s(train_s: np.ndarray, duration_s: float) -> float:
    """Return how densely short intervals would lie, were there no refractory period."""
    intervals_s = np.diff(train_s)
    beyond = ((intervals_s >= REFRACTORY_S) & (intervals_s < BURST_S)).sum()
    return max(len(train_s) ** 2 / duration_s, beyond / (BURST_S - REFRACTORY_S))
