"""Is a unit two neurons, or are two units one? Both ask whether a valley parts two clouds."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dashboard.core.dataset import Dataset
from dashboard.core.sampling import evenly
from dashboard.spikes.dataset import cube_of
from dashboard.spikes.rhythms import make_bursts, take_turns

JUDGED_SPIKES, AVERAGED_SPIKES = 1500, 200
MIN_SPIKES, MIN_SHARE = 20, 0.05  # in the smaller cloud
STRAY_SHARE = 0.02  # such as overlaps, which would set the axes
SEARCHED_AXES, REFINEMENTS = 3, 2
# Two clouds have a valley that is lower than this share of both, by so many standard errors.
VALLEY_DEPTH, VALLEY_Z = 0.6, 2.5
HOPELESS = 1.1  # of one bell, the middle is 1.25 times as high as those of its halves
# A cut through one cloud leaves no valley, and its halves lie about 2.7 of their own SDs apart.
LEVEL, MAX_HALVES_SD, MAX_SHOULDER = 0.9, 3.5, 1.6
SAME_SHAPE, COPY_SHAPE = np.cos(np.radians([15, 5]))
COPY_GROWTH = 0.06
FINER, MAX_LAG = 4, 12  # means are compared at so many points to a sample, and shifted by so many


@dataclass(frozen=True)
class Cloud:
    dataset: Dataset
    scores: np.ndarray  # (components, spikes) of the whole electrode
    rows: np.ndarray

    @cached_property
    def points(self) -> np.ndarray:
        return self.scores[:, evenly(self.rows, JUDGED_SPIKES)]

    @cached_property
    def mean(self) -> np.ndarray:
        """(channels, finer samples), about its own level."""
        mean = np.nan_to_num(cube_of(self.dataset, evenly(self.rows, AVERAGED_SPIKES))).mean(axis=0)
        samples = np.arange(mean.shape[1])
        finer = np.arange(FINER * len(samples)) / FINER
        return np.array([np.interp(finer, samples, wave - wave.mean()) for wave in mean])


def second_cloud(unit: Cloud) -> float:
    """Return the share of the smaller one if the unit has two clouds, and else 0."""
    if unit.points.shape[1] < 2 * MIN_SPIKES or not len(unit.points):
        return np.nan
    centre = np.median(unit.points, axis=1, keepdims=True)
    points = unit.points - centre
    reach = np.square(points).sum(axis=0)
    core = points[:, reach <= np.quantile(reach, 1 - STRAY_SHARE)]
    for axis in np.linalg.eigh(core @ core.T)[1].T[::-1][:SEARCHED_AXES]:
        if (cut := _cut_along(core, axis)) is None:
            continue
        upper = cut[0] @ (unit.scores[:, unit.rows] - centre) > cut[1]
        halves = (Cloud(unit.dataset, unit.scores, unit.rows[side]) for side in (upper, ~upper))
        if not _are_one_neuron(*halves):
            return float(min(upper.mean(), 1 - upper.mean()))
    return 0.0


def merge_partners(units: dict[int, Cloud]) -> dict[int, int]:
    """Return, for each unit that may be one neuron with others, the largest of those."""
    partners: dict[int, int] = {}
    judged = [
        unit for unit, cloud in units.items() if len(cloud.rows) >= MIN_SPIKES and len(cloud.points)
    ]
    for a, b in combinations(sorted(judged, key=lambda unit: -len(units[unit].rows)), 2):
        if _are_halves(units[a], units[b]) or _are_one_neuron(units[a], units[b]):
            partners.setdefault(a, b)
            partners.setdefault(b, a)
    return partners


def _cut_along(points: np.ndarray, axis: np.ndarray) -> tuple[np.ndarray, float] | None:
    """Return a direction near this one and a border on it, if a valley lies there."""
    for turn in range(REFINEMENTS + 1):
        values = axis @ points
        upper = values > (border := _best_border(values))
        if min(upper.sum(), (~upper).sum()) < max(MIN_SPIKES, MIN_SHARE * len(values)):
            return None
        peak, valley = _peak_and_valley(values, upper)
        if valley > HOPELESS * peak:
            return None
        if turn < REFINEMENTS:
            axis = _discriminant(points[:, upper], points[:, ~upper])[0]
    return (
        (axis, border)
        if VALLEY_DEPTH * peak - valley > VALLEY_Z * np.sqrt(VALLEY_DEPTH**2 * peak + valley + 1)
        else None
    )


def _best_border(values: np.ndarray) -> float:
    """Return the one that leaves the least variance on its two sides."""
    ordered, below = np.sort(values), np.arange(1, len(values))
    between = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * below[::-1])
    return float(ordered[between.argmax()])


def _discriminant(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, float]:
    """Return Fisher's direction toward the first, and the distance along it in SDs."""
    means = one.mean(axis=1), other.mean(axis=1)
    sides = (points - mean[:, None] for points, mean in zip((one, other), means, strict=True))
    within = np.mean([side @ side.T / side.shape[1] for side in sides], axis=0)
    within += (1e-9 * np.trace(within) + 1e-30) * np.eye(len(within))
    direction = np.linalg.solve(within, means[0] - means[1])
    return direction, float(np.sqrt(direction @ (means[0] - means[1])))


def _peak_and_valley(values: np.ndarray, upper: np.ndarray) -> tuple[int, int]:
    """Count the values near the lower of the two sides' middles, and where fewest lie between."""
    places = np.linspace(np.median(values[~upper]), np.median(values[upper]), 7)
    counts = (np.abs(values - places[:, None]) <= abs(places[1] - places[0])).sum(axis=1)
    return counts[[0, -1]].min(), counts[2:-2].min()


def _are_halves(large: Cloud, small: Cloud) -> bool:
    """Do they make one bell together, with neither a valley nor a shoulder?"""
    from scipy.special import ndtr

    direction, distance_sd = _discriminant(small.points, large.points)
    if not 1 < distance_sd < MAX_HALVES_SD:
        return distance_sd <= 1
    values = direction @ large.scores[:, np.concatenate([large.rows, small.rows])]
    upper = np.arange(len(values)) >= len(large.rows)
    peak, valley = _peak_and_valley(values, upper)
    low, middle = np.quantile(values, [0.16, 0.5])
    # The side away from the smaller cloud says how many should reach as far as its middle.
    expected = ndtr((middle - np.median(values[upper])) / max(middle - low, 1e-30))
    return bool(valley >= LEVEL * peak and upper.mean() / 2 < MAX_SHOULDER * expected)


def _are_one_neuron(one: Cloud, other: Cloud) -> bool:
    """It makes two clouds of one shape when the detector slips, or it drifts, or bursts."""
    likeness, growth = _likeness(one.mean, other.mean)
    if likeness > COPY_SHAPE and abs(growth) < COPY_GROWTH:
        return True
    if one.dataset.times_s is None or likeness < SAME_SHAPE:
        return False
    times_s = one.dataset.times_s[np.concatenate([one.rows, other.rows])]
    order = np.argsort(times_s, kind="stable")[: np.isfinite(times_s).sum()]
    side = (order >= len(one.rows)).astype(int)
    return take_turns(side) or make_bursts(side, times_s[order])


def _likeness(one: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    """Return the cosine between two means at the best lag, and their log ratio in size there."""
    middle = one[:, MAX_LAG:-MAX_LAG].ravel()
    if not middle.size:
        return 0.0, 0.0
    windows = sliding_window_view(other, one.shape[1] - 2 * MAX_LAG, axis=1)
    shifted = windows.transpose(1, 0, 2).reshape(2 * MAX_LAG + 1, -1)
    size, sizes = np.linalg.norm(middle) + 1e-30, np.linalg.norm(shifted, axis=1) + 1e-30
    cosines = shifted @ middle / (sizes * size)
    return cosines.max(), np.log(sizes[cosines.argmax()] / size)
