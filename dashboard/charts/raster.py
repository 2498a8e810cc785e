"""Counts of points as a picture, which costs the browser almost nothing."""

import base64
import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from dashboard.charts.colouring import Colouring
from dashboard.charts.style import Figure, along_ramp, rgb
from dashboard.core.density import Grid, Range
from dashboard.core.matrix import ALL

LONE_POINT_OPACITY = 0.55
PNG_PREFIX = "data:image/png;base64,"


@dataclass(frozen=True)
class Pixels:
    grid: Grid
    cells: np.ndarray
    colouring: Colouring

    def png(self) -> str:
        """Return a data address of all points, a pixel each. Opacity follows density."""
        counts = self.grid.count(self.cells)
        filled = counts > 0
        density = np.log(counts[filled]) / np.log(max(counts.max(), 2))
        image = np.zeros((*self.grid.shape, 4), np.uint8)
        is_plain = not self.colouring.title
        image[filled, :3] = along_ramp(density) if is_plain else self.mean_colours(ALL, counts)
        opacity = LONE_POINT_OPACITY + (1 - LONE_POINT_OPACITY) * np.minimum(2 * density, 1)
        image[filled, 3] = 255 * opacity
        return png_of(image)

    def mean_colours(self, rows: slice | np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Return (filled pixels, 3) for these rows, which have these counts."""
        colouring, cells, filled = self.colouring, self.cells[rows], counts > 0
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


def png_of(image: np.ndarray) -> str:
    """Return a data address of (across, up, 4) bytes."""
    return address(Image.fromarray(image.transpose(1, 0, 2)[::-1]))


def address(image: Image.Image) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "png", compress_level=1)
    return PNG_PREFIX + base64.b64encode(buffer.getvalue()).decode()


def picture(ranges: tuple[Range, ...], source: str) -> Figure:
    """Return a layout's image that covers these ranges, beneath the traces."""
    (left, right), (bottom, top) = ranges
    frame: Figure = {"x": left, "y": top, "sizex": right - left, "sizey": top - bottom}
    return dict(frame, source=source, xref="x", yref="y", sizing="stretch", layer="below")
