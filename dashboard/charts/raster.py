"""Draws every point of a large set into a picture, which costs the browser almost nothing."""

import base64
import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from dashboard.charts.colouring import Colouring
from dashboard.charts.style import RAMP, Figure, rgb
from dashboard.core.density import Grid, Range

# A pixel is a point's size, so fewer points get fewer and larger pixels.
SIDE_PIXELS, SIDE_PER_ROOT_POINT = (260, 640), 1.7
LONE_POINT_OPACITY = 0.55
PNG_PREFIX = "data:image/png;base64,"
_RAMP = np.array([rgb(colour) for colour in RAMP], float)


@dataclass(frozen=True)
class Pixels:
    grid: Grid
    cells: np.ndarray
    colouring: Colouring

    @cached_property
    def fullest(self) -> int:
        return int(self.grid.count(self.cells).max())

    def density(self, counts: np.ndarray) -> np.ndarray:
        """Return how crowded pixels with these counts are, from 0 to 1."""
        return np.log(counts) / np.log(max(self.fullest, 2))

    def png(self, mask: np.ndarray | None = None) -> str:
        """Return a data address of all points, or of the masked ones. Opacity follows density."""
        rows = slice(None) if mask is None else np.flatnonzero(mask)
        counts = self.grid.count(self.cells[rows])
        filled = counts > 0
        density = self.density(counts[filled])
        image = np.zeros((*self.grid.shape, 4), np.uint8)
        image[filled, :3] = self._colours(rows, counts, density)
        opacity = LONE_POINT_OPACITY + (1 - LONE_POINT_OPACITY) * np.minimum(2 * density, 1)
        image[filled, 3] = 255 * opacity
        return address(Image.fromarray(image.transpose(1, 0, 2)[::-1]))

    def _colours(
        self, rows: slice | np.ndarray, counts: np.ndarray, density: np.ndarray
    ) -> np.ndarray:
        colouring, cells, filled = self.colouring, self.cells[rows], counts > 0
        if not colouring.title:
            return _along_ramp(density)
        codes = colouring.codes[rows]
        palette = np.array([rgb(swatch.colour) for swatch in colouring.swatches], float)
        if colouring.values is None:
            totals = [self.grid.count(cells, channel[codes])[filled] for channel in palette.T]
            return np.transpose(totals) / counts[filled, None]
        known, (low, high) = codes == 0, colouring.value_range()
        n_known = self.grid.count(cells[known])[filled]
        sums = self.grid.count(cells[known], colouring.values[rows][known] - low)[filled]
        shades = _along_ramp(sums / np.maximum(n_known, 1) / (high - low or 1))
        return np.where(n_known[:, None] > 0, shades, palette[1])


def place(
    coordinates: list[np.ndarray], ranges: tuple[Range, ...], colouring: Colouring, square: bool
) -> Pixels:
    coarse = Grid(ranges, (1, 1))
    visible = int(coarse.count(coarse.cells(*coordinates)).sum())
    side = np.clip(SIDE_PER_ROOT_POINT * np.sqrt(visible), *SIDE_PIXELS)
    widths = np.ptp(ranges, axis=1) if square else np.ones(2)
    grid = Grid(ranges, tuple(max(2, round(side * width / widths.max())) for width in widths))
    return Pixels(grid, grid.cells(*coordinates), colouring)


def address(image: Image.Image) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "png", compress_level=1)
    return PNG_PREFIX + base64.b64encode(buffer.getvalue()).decode()


def picture(grid: Grid, source: str) -> Figure:
    """Return a layout's image that covers this grid, beneath the traces."""
    (left, right), (bottom, top) = grid.ranges
    frame: Figure = {"x": left, "y": top, "sizex": right - left, "sizey": top - bottom}
    return dict(frame, source=source, xref="x", yref="y", sizing="stretch", layer="below")


def _along_ramp(shares: np.ndarray) -> np.ndarray:
    steps = np.linspace(0, 1, len(_RAMP))
    return np.transpose([np.interp(shares, steps, channel) for channel in _RAMP.T])
