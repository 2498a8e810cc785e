"""Is a unit two neurons, or are two units one? Both ask whether a valley parts two clouds."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dashboard.core.dataset import Dataset
from dashboard.core.sampling import evenly
from dashboard.spikes.dataset import cube_of
from dashboard.spikes.ranks import median, of_ordered, quantiles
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

# Seven windows, each two steps wide, lie from the middle of one side to that of the other.
_EDGES = np.arange(-1, 8) / 6
Spread = tuple[np.ndarray, np.ndarray]  # a mean and a covariance


@dataclass(frozen=True)
class Cloud:
    dataset: Dataset
    scores: np.ndarray  # (components, spikes) of the whole electrode
    rows: np.ndarray

    @cached_property
    def points(self) -> np.ndarray:
        return self.scores.take(evenly(self.rows, JUDGED_SPIKES), axis=1)

    @cached_property
    def spread(self) -> Spread:
        return _spread(self.points)

    @cached_property
    def mean(self) -> np.ndarray:
        """(channels, finer samples), about its own level."""
        cube = cube_of(self.dataset, evenly(self.rows, AVERAGED_SPIKES))
        mean = (np.nan_to_num(cube) if self.dataset.matrix.may_have_gaps else cube).mean(axis=0)
        samples = np.arange(mean.shape[1])
        finer = np.arange(FINER * len(samples)) / FINER
        return np.array([np.interp(finer, samples, wave - wave.mean()) for wave in mean])


def second_cloud(unit: Cloud) -> float:
    """Return the share of the smaller one if the unit has two clouds, and else 0."""
    if unit.points.shape[1] < 2 * MIN_SPIKES or not len(unit.points):
        return np.nan
    centre = median(unit.points)[:, None]
    points = unit.points - centre
    reach = np.einsum("ij,ij->j", points, points)
    core = points.compress(reach <= quantiles(reach, 1 - STRAY_SHARE)[0], axis=1)
    for axis in np.linalg.eigh(core @ core.T)[1].T[::-1][:SEARCHED_AXES]:
        if (cut := _cut_along(core, axis)) is None:
            continue
        upper = cut[0] @ (unit.scores.take(unit.rows, axis=1) - centre) > cut[1]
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
        border = _best_border(ordered := np.sort(values))
        below = ordered.searchsorted(border, "right")
        if min(below, len(values) - below) < max(MIN_SPIKES, MIN_SHARE * len(values)):
            return None
        peak, valley = _peak_and_valley(ordered, ordered[:below], ordered[below:])
        if valley > HOPELESS * peak:
            return None
        if turn < REFINEMENTS:
            sides = (points.compress(side, axis=1) for side in (values > border, values <= border))
            axis = _discriminant(*map(_spread, sides))[0]
    return (
        (axis, border)
        if VALLEY_DEPTH * peak - valley > VALLEY_Z * np.sqrt(VALLEY_DEPTH**2 * peak + valley + 1)
        else None
    )


def _best_border(ordered: np.ndarray) -> float:
    """Return the one that leaves the least variance on its two sides."""
    below, totals = np.arange(1.0, len(ordered)), ordered.cumsum()
    between = (totals[:-1] - below * (totals[-1] / len(ordered))) ** 2 / (below * below[::-1])
    return float(ordered[between.argmax()])


def _spread(points: np.ndarray) -> Spread:
    mean = points.mean(axis=1)
    centred = points - mean[:, None]
    return mean, centred @ centred.T / points.shape[1]


def _discriminant(one: Spread, other: Spread) -> tuple[np.ndarray, float]:
    """Return Fisher's direction toward the first, and the distance along it in SDs."""
    gap, within = one[0] - other[0], (one[1] + other[1]) / 2
    within.flat[:: len(within) + 1] += 1e-9 * within.trace() + 1e-30
    direction = np.linalg.solve(within, gap)
    return direction, float(np.sqrt(direction @ gap))


def _peak_and_valley(both: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> tuple[int, int]:
    """Count the values near the lower of two sides' middles, and where fewest lie between.

    All three arrays ascend.
    """
    start, end = sorted(of_ordered(side, 0.5)[0] for side in (lower, upper))
    edges = start + (end - start) * _EDGES
    counts = (both.searchsorted(edges[2:], "right") - both.searchsorted(edges[:-2])).tolist()
    return min(counts[0], counts[-1]), min(counts[2:-2])


def _are_halves(large: Cloud, small: Cloud) -> bool:
    """Do they make one bell together, with neither a valley nor a shoulder?"""
    from scipy.special import ndtr

    direction, distance_sd = _discriminant(small.spread, large.spread)
    if not 1 < distance_sd < MAX_HALVES_SD:
        return distance_sd <= 1
    lower, upper = (np.sort(direction @ one.scores.take(one.rows, 1)) for one in (large, small))
    both = np.sort(np.concatenate([lower, upper]))
    peak, valley = _peak_and_valley(both, lower, upper)
    low, middle = of_ordered(both, 0.16, 0.5)
    # The side away from the smaller cloud says how many should reach as far as its middle.
    expected = ndtr((middle - of_ordered(upper, 0.5)[0]) / max(middle - low, 1e-30))
    return bool(valley >= LEVEL * peak and len(upper) / len(both) / 2 < MAX_SHOULDER * expected)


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
