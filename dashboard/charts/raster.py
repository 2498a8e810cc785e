"""Draws every point of a large set into a picture, which costs the browser almost nothing."""

import base64
import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from dashboard.charts.colouring import Colouring
from dashboard.charts.style import Figure, along_ramp, rgb
from dashboard.core.density import Grid

LONE_POINT_OPACITY = 0.55
PNG_PREFIX = "data:image/png;base64,"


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
            return along_ramp(density)
        codes = colouring.codes[rows]
        palette = np.array([rgb(swatch.colour) for swatch in colouring.swatches], float)
        if colouring.values is None:
            totals = [self.grid.count(cells, channel[codes])[filled] for channel in palette.T]
            return np.transpose(totals) / counts[filled, None]
        known, (low, high) = codes == 0, colouring.value_range()
        n_known = self.grid.count(cells[known])[filled]
        sums = self.grid.count(cells[known], colouring.values[rows][known] - low)[filled]
        shades = along_ramp(sums / np.maximum(n_known, 1) / (high - low or 1))
        return np.where(n_known[:, None] > 0, shades, palette[1])


def address(image: Image.Image) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "png", compress_level=1)
    return PNG_PREFIX + base64.b64encode(buffer.getvalue()).decode()


def picture(grid: Grid, source: str) -> Figure:
    """Return a layout's image that covers this grid, beneath the traces."""
    (left, right), (bottom, top) = grid.ranges
    frame: Figure = {"x": left, "y": top, "sizex": right - left, "sizey": top - bottom}
    return dict(frame, source=source, xref="x", yref="y", sizing="stretch", layer="below")
