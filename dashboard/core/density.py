"""Counts of points on a grid, and the hill of that density on which a point stands."""

from dataclasses import dataclass

import numpy as np

from dashboard.core.sampling import evenly
from dashboard.core.watershed import summits

Range = tuple[float, float]

# In a large set, a few artefacts would squeeze all else into a corner of the first view.
OUTLIER_SHARE = 5e-4
ALL_SHOWN_BELOW = 5000
MARGIN = 0.06
# A converter's steps show in this many values. Fewer levels than these are categories.
STEP_VALUES, FEWEST_LEVELS = 5000, 12

REGION_BINS = {2: 128, 3: 56}
# Scott's rule suits one Gaussian and would blur neighbouring clusters together.
SHARE_OF_SCOTT = 0.45
# Two peaks are separate where the lower stands this many standard errors above their pass,
SEPARATION_Z = 2.5
# and the pass is below this share of its height.
PASS_HEIGHT = 0.85
# A region ends at this share of its peak, which keeps 99% of a two-dimensional Gaussian.
FOOT_HEIGHT = {2: 0.01, 3: 0.004}


def extent(values: np.ndarray) -> Range:
    """Return a range that shows these values: all of a small set, nearly all of a large one."""
    if not len(values):
        return -1.0, 1.0
    low, high = float(values.min()), float(values.max())
    if len(values) > ALL_SHOWN_BELOW:
        sample = values[:: -(-len(values) // 100_000)]
        inner_low, inner_high = np.quantile(sample, [OUTLIER_SHARE, 1 - OUTLIER_SHARE])
        if reach := 0.15 * float(inner_high - inner_low):
            low, high = max(low, float(inner_low) - reach), min(high, float(inner_high) + reach)
    margin = MARGIN * (high - low) or 1.0
    return low - margin, high + margin


def placed(coordinates: list[np.ndarray]) -> np.ndarray:
    """Return which rows have a number on every axis."""
    return ~np.any([np.isnan(values) for values in coordinates], axis=0)


def extents(coordinates: list[np.ndarray]) -> tuple[Range, ...]:
    """Return a frame for the rows that have a number on every axis."""
    known = placed(coordinates)
    return tuple(extent(values if known.all() else values[known]) for values in coordinates)


@dataclass(frozen=True)
class Grid:
    ranges: tuple[Range, ...]
    shape: tuple[int, ...]

    @classmethod
    def over(
        cls, coordinates: list[np.ndarray], ranges: tuple[Range, ...], shape: tuple[int, ...]
    ) -> "Grid":
        """Return a grid of about this shape, whose bins suit the steps of these values."""
        return cls(*zip(*map(_whole_steps, coordinates, ranges, shape), strict=True))

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    def part(self, first: np.ndarray, end: np.ndarray) -> "Grid":
        """Return the bins from `first` up to `end`, along each axis."""
        low, high = np.transpose(self.ranges)
        edges = low + (high - low) * np.divide([first, end], self.shape)
        return Grid(tuple(map(tuple, edges.T.tolist())), tuple((end - first).tolist()))

    def cells(self, *coordinates: np.ndarray) -> np.ndarray:
        """Return each point's flat cell number; `size` for a point outside the grid, or at NaN."""
        cells = np.zeros(len(coordinates[0]), np.intp)
        outside = np.zeros(len(cells), bool)
        for values, (low, high), bins in zip(coordinates, self.ranges, self.shape, strict=True):
            position = values - low
            position *= bins / (high - low)
            np.fmin(np.fmax(position, -1, out=position), bins, out=position)
            outside |= (position < 0) | (position == bins)
            cells *= bins
            cells += position.astype(np.intp)
        cells[outside] = self.size
        return cells

    def count(self, cells: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(cells, weights, self.size + 1)[:-1].reshape(self.shape)

    def centres(self, axis: int) -> np.ndarray:
        edges = np.linspace(*self.ranges[axis], self.shape[axis] + 1)
        return (edges[:-1] + edges[1:]) / 2

    def places(self, cells: np.ndarray) -> list[np.ndarray]:
        """Return the centres of these flat cells, along each axis."""
        along = np.unravel_index(cells, self.shape)
        return [self.centres(axis)[indices] for axis, indices in enumerate(along)]


def dense_region(coordinates: list[np.ndarray], point: tuple[float, ...]) -> np.ndarray:
    """Return which rows share a hill with `point`, at one smoothing for the whole cloud.

    Saved selections rest on exactly this. Clicks use `hills.hill_around`.
    """
    ranges = extents(coordinates)
    grid = Grid.over(coordinates, ranges, (REGION_BINS[len(ranges)],) * len(ranges))
    cells, known = grid.cells(*coordinates), placed(coordinates)
    if not known.any():
        return known
    bandwidths = _bandwidths([values[known] for values in coordinates], grid)
    height, noise = smoothed(grid.count(cells), bandwidths)
    peaks = summits(height, SEPARATION_Z * noise, PASS_HEIGHT)
    height = height.ravel()
    start = grid.cells(*np.array(point)[:, None])[0]
    if start == grid.size or not height[start]:
        return np.zeros(len(cells), bool)
    foot = FOOT_HEIGHT[len(ranges)] * height[peaks[start]]
    return np.append((peaks == peaks[start]) & (height >= foot), False)[cells]


def lattice(values: np.ndarray, span: Range) -> tuple[float, float] | None:
    """Return the lowest of a converter's levels and their step, if the values have such levels."""
    some = evenly(values, STEP_VALUES)
    levels = np.unique(some := some[(some >= span[0]) & (some <= span[1])])
    if not FEWEST_LEVELS <= len(levels) <= len(some) / 2:
        return None
    steps = np.diff(levels) / np.diff(levels).min()
    if np.abs(steps - steps.round()).max() > 0.1:
        return None
    return levels[0], np.ptp(levels) / steps.round().sum()


def _whole_steps(values: np.ndarray, span: Range, bins: int) -> tuple[Range, int]:
    """Give every bin as many of a converter's levels, as the counts would otherwise be striped."""
    if not (levels := lattice(values, span)):
        return span, bins
    lowest, step = levels
    width = step * max(1, round(np.ptp(span) / bins / step))
    low = float(lowest - step * (np.ceil((lowest - span[0]) / step) + 0.5))
    bins = int(np.ceil((span[1] - low) / width))
    return (low, low + bins * float(width)), bins


def _bandwidths(coordinates: list[np.ndarray], grid: Grid) -> list[float]:
    """Return the smoothing per axis, in cells."""
    factor = SHARE_OF_SCOTT * len(coordinates[0]) ** (-1 / (len(coordinates) + 4))
    return [
        float(np.clip(factor * values.std() * bins / (high - low), 0.8, bins / 8))
        for values, (low, high), bins in zip(coordinates, grid.ranges, grid.shape, strict=True)
    ]


def smoothed(counts: np.ndarray, bandwidths: list[float]) -> tuple[np.ndarray, float]:
    """Return the smoothed counts, and the Poisson standard error of their square root."""
    from scipy.ndimage import gaussian_filter

    kernel_squares = np.prod([1 / (2 * np.sqrt(np.pi) * width) for width in bandwidths])
    smooth = gaussian_filter(counts.astype(float), bandwidths, mode="constant")
    return smooth, 0.5 * float(np.sqrt(kernel_squares))
