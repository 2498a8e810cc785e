"""A large cloud as a picture of round dots, which look like the markers of a smaller one.

Just above `MAX_MARKERS` the two are alike. As the rows grow in number, the dots shrink, and take
their opacity (and without groups their colour) more and more from how crowded they are.
"""

from dataclasses import dataclass, replace

import numpy as np

from dashboard.charts.colouring import Colouring
from dashboard.charts.raster import Pixels, png_of
from dashboard.charts.style import CROWD_RAMP, GREY, MARKER_OPACITY, along_ramp
from dashboard.core.density import Grid, Range

# More markers than this make a browser slow, so larger sets are drawn as a picture.
MAX_MARKERS = 5000
FULLY_SHADED_FROM, LONE_DOT_OPACITY = 25_000, 0.7
LARGEST_DOT_PX, SMALLEST_DOT_PX = 11, 1.3
# A converter's steps this close would make stripes of the pixels, so each gets a pixel of its own.
BLURRED_STEP_PX = 2


def dot_px(count: int) -> float:
    """Return the width of each of this many points."""
    return float(np.clip(30 * max(count, 1) ** -0.25, SMALLEST_DOT_PX, LARGEST_DOT_PX))


def shading(count: int) -> float:
    """Return how much of their look this many points take from their crowding, from 0 to 1."""
    return float(np.interp(np.log(max(count, 1)), np.log([MAX_MARKERS, FULLY_SHADED_FROM]), (0, 1)))


@dataclass(frozen=True)
class Stipple:
    pixels: Pixels
    dot_cells: tuple[float, ...]  # a dot's width and height
    shaded: float
    crowding: np.ndarray  # for each pixel, from 0 for a lone dot to 1 where they lie thickest

    @classmethod
    def of(
        cls,
        coordinates: list[np.ndarray],
        colouring: Colouring,
        ranges: tuple[Range, ...],
        px_per_unit: np.ndarray,
        size_px: float,
        shaded: float,
    ) -> "Stipple":
        lengths_px = np.ptp(ranges, axis=1) * px_per_unit
        even = Grid(ranges, tuple(max(2, round(length)) for length in lengths_px))
        stepped = Grid.over(coordinates, ranges, even.shape)
        grid = stepped if (lengths_px / stepped.shape).max() <= BLURRED_STEP_PX else even
        cell_px = np.ptp(grid.ranges, axis=1) * px_per_unit / grid.shape
        pixels = Pixels(grid, grid.cells(*coordinates), colouring)
        dot_cells = tuple(size_px / cell_px)
        return cls(pixels, dot_cells, shaded, _crowding(pixels, dot_cells))

    def around(self, mask: np.ndarray) -> "Stipple":
        """Return the part of the picture that holds these rows, which is quicker to make."""
        grid, rim = self.pixels.grid, round(max(self.dot_cells) / 2) + 1
        rows = np.flatnonzero(mask & (self.pixels.cells < grid.size))
        if not len(rows):
            return self
        places = np.array(np.divmod(self.pixels.cells[rows], grid.shape[1]))
        first = np.maximum(places.min(axis=1) - rim, 0)
        end = np.minimum(places.max(axis=1) + rim + 1, grid.shape)
        part = grid.part(first, end)
        cells = np.full(len(mask), part.size)
        cells[rows] = (places[0] - first[0]) * part.shape[1] + places[1] - first[1]
        crowding = self.crowding[tuple(map(slice, first, end))]
        return replace(self, pixels=Pixels(part, cells, self.pixels.colouring), crowding=crowding)

    def png(self, mask: np.ndarray | None = None) -> str:
        """Return a data address of all points, or of the masked ones."""
        rows = slice(None) if mask is None else np.flatnonzero(mask)
        counts = self.pixels.grid.count(self.pixels.cells[rows])
        centres = np.flatnonzero(counts)
        order = self._from_below(rows, centres)
        cover, top = self._stamp(centres[order], counts.flat[centres[order]])
        inked = cover > 0
        crowding = self.crowding[inked]
        image = np.zeros((*cover.shape, 4), np.uint8)
        if self.pixels.colouring.title:
            image[inked, :3] = self.pixels.mean_colours(rows, counts)[order][top[inked]]
        else:
            image[inked, :3] = along_ramp(self.shaded * crowding, CROWD_RAMP)
        by_crowd = np.interp(crowding, (0, 0.6), (LONE_DOT_OPACITY, 1))
        opacity = self.shaded * by_crowd + (1 - self.shaded) * MARKER_OPACITY
        image[inked, 3] = 255 * opacity * cover[inked]
        return png_of(image)

    def _from_below(self, rows: slice | np.ndarray, centres: np.ndarray) -> np.ndarray:
        """Order the filled pixels as markers lie: grey first, then by group, then by row."""
        colouring, cells = self.pixels.colouring, self.pixels.cells[rows]
        if not colouring.title:
            return np.arange(len(centres))
        last = np.zeros(self.pixels.grid.size + 1, np.intp)
        last[cells] = np.arange(len(cells))
        codes = colouring.codes[rows][last[centres]]
        is_grey = np.array([swatch.colour == GREY for swatch in colouring.swatches])
        return np.lexsort((last[centres], codes, ~is_grey[codes]))

    def _stamp(self, centres: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return how much of each pixel the dots cover, and which of them shows there."""
        disc, shape = _disc(self.dot_cells), self.pixels.grid.shape
        padded = tuple(np.add(shape, disc.shape) - 1)
        corners = np.ravel_multi_index(np.unravel_index(centres, shape), padded)
        bare, top = np.ones(np.prod(padded), np.float32), np.zeros(np.prod(padded), np.intp)
        ranks, n_dots = np.arange(len(centres)), max(len(centres), 1)
        for (across, up), share in np.ndenumerate(disc):
            if share:
                at = corners + across * padded[1] + up
                bare[at] *= (1 - share) ** counts
                # A dot's rim does not hide the body of another.
                top[at] = np.maximum(top[at], ranks + n_dots * (share >= 0.5))
        inner = tuple(slice(n // 2, n // 2 + m) for n, m in zip(disc.shape, shape, strict=True))
        return 1 - bare.reshape(padded)[inner], top.reshape(padded)[inner] % n_dots


def _crowding(pixels: Pixels, dot_cells: tuple[float, ...]) -> np.ndarray:
    from scipy.ndimage import uniform_filter

    side = 2 * round(max(dot_cells) / 2 + 0.5) + 1
    counts = pixels.grid.count(pixels.cells).astype(np.float32)
    nearby = np.maximum(uniform_filter(counts, side, mode="constant") * side**2, 1)
    return np.log(nearby) / np.log(max(nearby.max(), 2))


def _disc(widths: tuple[float, ...], samples: int = 8) -> np.ndarray:
    """Return the share of each pixel that a dot on the middle one covers."""
    sides = [2 * int(np.ceil(width / 2 - 0.5)) + 1 for width in widths]
    x, y = (
        ((np.arange(side * samples) + 0.5) / samples - side / 2) / (width / 2)
        for side, width in zip(sides, widths, strict=True)
    )
    inside = np.add.outer(x**2, y**2) <= 1
    return inside.reshape(sides[0], samples, sides[1], samples).mean(axis=(1, 3))
