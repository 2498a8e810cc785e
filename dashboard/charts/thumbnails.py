"""Small pictures with clear backgrounds: of an electrode, and of a way to read a file."""

import base64
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from dashboard.charts.colouring import PLAIN, unit_colouring, unit_swatch
from dashboard.charts.raster import Pixels, address
from dashboard.charts.style import PALETTE
from dashboard.core.dataset import Dataset
from dashboard.core.density import Grid, extent
from dashboard.core.sampling import evenly
from dashboard.core.selection import columns
from dashboard.spikes.dataset import rows_by_label

THUMBNAIL_PIXELS = (128, 96)
MAX_POINTS, MAX_AVERAGED = 8000, 300
# Pillow's lines are jagged, so they are drawn larger and then shrunk.
OVERSAMPLING, LINE_PIXELS = 3, 5
PREVIEW_WIDTH, PREVIEW_HEIGHT = 200, 60


def density_thumbnail(scores: np.ndarray, labels: np.ndarray) -> str:
    """Return a data address of PC1 against PC2, coloured by unit or, without units, by density."""
    rows = evenly(np.arange(len(scores)), MAX_POINTS)
    x, y = columns(scores[rows], (1, 2))
    grid = Grid((extent(x), extent(y)), THUMBNAIL_PIXELS)
    colouring = unit_colouring(labels[rows]) if labels.any() else PLAIN
    return Pixels(grid, grid.cells(x, y), colouring).png()


def waveform_thumbnail(dataset: Dataset, labels: np.ndarray) -> str:
    """Return a data address of each unit's mean waveform, all on one scale."""
    assert dataset.snippets
    means = {
        unit: dataset.matrix.block(evenly(rows, MAX_AVERAGED)).mean(axis=0)
        for unit, rows in rows_by_label(labels).items()
    }
    width, height = (OVERSAMPLING * side for side in THUMBNAIL_PIXELS)
    places = dataset.snippets.positions
    x = np.interp(places, extent(places.ravel()), (0, width))
    span = extent(np.append(np.min([*means.values()]), np.max([*means.values()])))
    image = Image.new("RGBA", (width, height))
    pen = ImageDraw.Draw(image)
    for unit, mean in means.items():
        y = np.interp(mean, span, (height, 0)).reshape(x.shape)
        for channel in np.stack([x, y], axis=2):
            pen.line(channel.ravel().tolist(), unit_swatch(unit).colour, LINE_PIXELS)
    return address(image.reduce(OVERSAMPLING))


def preview(traces: Sequence[Sequence[float]]) -> str:
    """Return the data address of an SVG."""
    curves = [np.nan_to_num(np.array(trace, float)) for trace in traces if len(trace)]
    everything = np.concatenate([[], *curves]) if curves else np.zeros(1)
    low, span = everything.min(), np.ptp(everything) or 1
    lines = []
    for curve, colour in zip(curves, PALETTE, strict=False):
        x = np.linspace(0, PREVIEW_WIDTH, len(curve))
        y = (PREVIEW_HEIGHT - 2) * (1 - (curve - low) / span) + 1
        points = " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x, y, strict=True))
        lines.append(f'<polyline points="{points}" fill="none" stroke="{colour}"/>')
    frame = f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {PREVIEW_WIDTH} {PREVIEW_HEIGHT}"'
    svg = f"<svg {frame}>{''.join(lines)}</svg>"
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
