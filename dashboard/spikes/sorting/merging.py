"""Joins into units the clusters that nothing tells apart."""

from dataclasses import dataclass, replace

import numpy as np

from dashboard.spikes.sorting.crossings import Crossings
from dashboard.spikes.sorting.electrodes import TrainingSample
from dashboard.spikes.sorting.model import (
    DESCRIBED_SPIKES,
    SpikeCluster,
    SpikeModel,
    mean_of,
    middle_of,
    squares,
)
from dashboard.spikes.sorting.separation import SIGNIFICANT, Cut, cut_between
from dashboard.spikes.sorting.shifts import shifted

# Clusters further apart than these noise SDs and this share of their size are not tested.
NEAR_SD, NEAR_SHAPE_SHARE, NEAR_SIZE_SHARE = 7, 0.25, 0.4
TESTED_SPIKES, TESTED_OF_EACH, MAX_TESTS = 2500, 200, 300
LOPSIDED = 60
DRIFT_DEGREE, BURST_RECOVERY_S = 3, 0.01
# One neuron's waveform varies by these shares: as recorded, and in whitened shape.
RECORDED_SHARE, SHAPE_SHARE = 0.13, 0.08
# Like shapes meet the threshold alike. Where they lie this many lag steps apart, noise has set off
# the detector early or late, and that noise makes them differ by up to this share.
SLIPPED_STEPS, SLIPPED_SHARE = 2.5, 0.25


@dataclass(frozen=True)
class Bar:
    """Two clouds are two neurons if a valley parts them, or a shoulder and another shape do."""

    distance_sd: float
    valley_z: float
    shoulder_sd: float
    shape_sd: float


# More is asked where a threshold bends the clouds, where few spikes could mislead, and where drift
# cannot be taken off for lack of times.
CAUTIOUS = Bar(distance_sd=2.5, valley_z=2.5, shoulder_sd=2.8, shape_sd=2.0)
CONFIDENT = Bar(distance_sd=1.8, valley_z=0.0, shoulder_sd=2.0, shape_sd=1.8)
FAR_SD = 10  # a handful of spikes this far out are no strays of the other cluster
EMPTY_VALLEY_SD = 5  # bumps this far apart have a valley, even if too few spikes show it


def merge(
    model: SpikeModel, sample: TrainingSample, crossings: Crossings, clusters: list[SpikeCluster]
) -> np.ndarray:
    """Return each cluster's unit, from 0."""
    owner = np.arange(len(clusters))
    is_faint = [crossings.are_faint(cluster.rows) for cluster in clusters]
    tried: set[frozenset] = set()
    for a, b in _near_pairs(model, clusters):
        sides = [tuple(np.flatnonzero(owner == owner[index]).tolist()) for index in (a, b)]
        if owner[a] == owner[b] or frozenset(sides) in tried:
            continue
        # Noise needs no merging, and must not swallow a cluster that stands clear of it.
        signal = [clusters[index].rows for index in (a, b) if not is_faint[index]]
        if not signal or (len(signal) == 1 and crossings.are_clear(signal[0])):
            continue
        tried.add(frozenset(sides))
        one, other = (np.sort(np.concatenate([clusters[i].rows for i in side])) for side in sides)
        if not _are_distinct(model, sample, crossings, one, other):
            owner[list(sides[1])] = owner[a]
        if len(tried) == MAX_TESTS:
            break
    return np.unique(owner, return_inverse=True)[1]


def _near_pairs(model: SpikeModel, clusters: list[SpikeCluster]) -> np.ndarray:
    """Return the pairs that could be one neuron, nearest first."""
    white = model.white_means(clusters)
    energy, spread = squares(white), np.array([cluster.spread for cluster in clusters])
    distance = model.compare(white, [replace(c, lag_sd=np.inf) for c in clusters])[1]
    distance /= (NEAR_SD**2 * spread + NEAR_SHAPE_SHARE**2 * energy)[:, None]
    distance = np.minimum(distance, distance.T)
    size = np.sqrt(energy)
    allowed = NEAR_SD + NEAR_SIZE_SHARE * (size + size[:, None]) / 2
    like_sized = np.abs(size - size[:, None]) < allowed
    pairs = np.argwhere(np.triu((distance < 1) & like_sized, 1))
    return pairs[np.argsort(distance[tuple(pairs.T)], kind="stable")]


def _are_distinct(
    model: SpikeModel,
    sample: TrainingSample,
    crossings: Crossings,
    one: np.ndarray,
    other: np.ndarray,
) -> bool:
    one, other = _near_side(model, sample, one, other), _near_side(model, sample, other, one)
    # Thinning both alike keeps the density between them true.
    share = max(TESTED_SPIKES / (len(one) + len(other)), TESTED_OF_EACH / min(len(one), len(other)))
    one, other = one[: round(share * len(one))], other[: round(share * len(other))]
    rows = np.concatenate([one, other])
    first = np.arange(len(rows)) < len(one)
    spikes = sample.waveforms[rows]
    features, lags = model.features(spikes)
    cut = cut_between(features, first, _trends(sample, rows))
    parts_them = (cut.upper[first].mean() > 0.5) != (cut.upper[~first].mean() > 0.5)
    is_far = cut.separation_sd > FAR_SD and cut.has_two_sides
    if not ((cut.is_significant or is_far) and parts_them):
        return False
    sides = [np.flatnonzero(side)[:DESCRIBED_SPIKES] for side in (cut.upper, ~cut.upper)]
    means = np.array([mean_of(shifted(spikes[side], -lags[side])) for side in sides])
    lag_steps = abs(middle_of(lags[sides[0]]) - middle_of(lags[sides[1]])) / model.step
    allowed = SLIPPED_SHARE if lag_steps > SLIPPED_STEPS else RECORDED_SHARE
    if np.linalg.norm(means[0] - means[1]) < allowed * np.linalg.norm(mean_of(means)):
        return False
    is_plain = cut.evidence > 2 * SIGNIFICANT and sample.has_times and crossings.are_clear(rows)
    return _clears(CONFIDENT if is_plain else CAUTIOUS, cut, model.background.whiten(means))


def _near_side(
    model: SpikeModel, sample: TrainingSample, own: np.ndarray, other: np.ndarray
) -> np.ndarray:
    """Keep a crowd's side toward a far rarer cluster, which would else pass for its strays."""
    if len(own) <= LOPSIDED * len(other):
        return own
    white, far = (model.background.whiten(sample.waveforms[rows]) for rows in (own, other))
    nearest = np.argsort(white @ (mean_of(white) - mean_of(far)))
    return np.sort(own[nearest[: LOPSIDED * len(other)]])


def _trends(sample: TrainingSample, rows: np.ndarray) -> np.ndarray:
    """Return what one neuron's waveform may follow: the time, and how recently it fired."""
    clock = sample.clock[rows]
    powers = np.cumprod([clock] * DRIFT_DEGREE, axis=0)
    return np.vstack([powers, np.exp(-sample.gaps_s[rows] / BURST_RECOVERY_S)])


def _clears(bar: Bar, cut: Cut, white: np.ndarray) -> bool:
    norm = np.linalg.norm
    difference, middle = white[0] - white[1], mean_of(white)
    shape_sd = norm(difference - middle * (difference @ middle) / (middle @ middle + 1e-9))
    has_valley = cut.valley_z > bar.valley_z or cut.separation_sd > EMPTY_VALLEY_SD
    has_shoulder = cut.separation_sd > bar.shoulder_sd
    differs = shape_sd > max(bar.shape_sd, SHAPE_SHARE * float(norm(middle)))
    return bool(norm(difference) > bar.distance_sd and (has_valley or (has_shoulder and differs)))
