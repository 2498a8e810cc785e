"""Puts a cloud's own points in the place of its screen picture, so that any resolution is sharp."""

import numpy as np

from dashboard.charts.cloud import Cloud
from dashboard.charts.style import COLOURSCALE, FAINT, GREY, Figure, Trace, dots

SIZE_PIXELS = (1.1, 3.2)
OPACITY = 0.7


def sharpened(figure: Figure, clouds: list[Cloud], mask: np.ndarray | None = None) -> Figure:
    """Take a cloud for each pair of axes that has a picture. The traces still give the legend."""
    pictures = figure["layout"].get("images") or ()
    subplots, layers = dict.fromkeys((one["xref"], one["yref"]) for one in pictures), []
    # Where the reference has stepped back, its points do too.
    strongest = max((one.get("opacity", 1) for one in pictures), default=1)
    for (across, up), cloud in zip(subplots, clouds, strict=False):
        # A single selected row is ringed, and fades no others.
        chosen = np.ones(len(cloud), bool) if mask is None or mask.sum() == 1 else mask
        size = np.clip(28 * len(cloud) ** -0.25, *SIZE_PIXELS) * len(subplots) ** -0.25
        for rows, opacity in ((~chosen, FAINT * OPACITY), (chosen, OPACITY)):
            look = {"xaxis": across, "yaxis": up, "opacity": strongest * opacity}
            layers += [layer | look for layer in _layers(cloud, rows & cloud.placed, float(size))]
    return {"data": [*layers, *figure["data"]], "layout": figure["layout"] | {"images": []}}


def _layers(cloud: Cloud, mask: np.ndarray, size: float) -> list[Trace]:
    """Grey lies lowest, and then the larger groups, so that no small one is buried."""
    colouring = cloud.colouring
    counts, swatches = colouring.counts(mask), colouring.swatches
    order = sorted(np.flatnonzero(counts), key=lambda c: (swatches[c].colour != GREY, -counts[c]))
    layers = []
    for code in order:
        rows, swatch = np.flatnonzero(mask & (colouring.codes == code)), swatches[code]
        marker = {"color": swatch.colour, "symbol": swatch.symbol, "size": size}
        if not colouring.title:
            # A point outside the picture has the last cell, and counts as alone.
            crowds = np.append(cloud.pixels.grid.count(cloud.pixels.cells), 1)
            crowding = cloud.pixels.density(crowds[cloud.pixels.cells[rows]])
            rows, crowding = rows[np.argsort(crowding, kind="stable")], np.sort(crowding)
            marker |= {"color": crowding, "colorscale": COLOURSCALE, "cmin": 0, "cmax": 1}
        elif colouring.values is not None and code == 0:
            # In file order, late spikes would hide early ones.
            rows = np.random.default_rng(0).permutation(rows)
            marker |= {"color": colouring.values[rows], **cloud.value_scale(), "showscale": False}
        x, y = cloud.to_draw(values[rows] for values in cloud.coordinates)
        columns = {"series": swatch.name, "label": cloud.ids.array[rows]}
        layers.append(dots(x, y, marker, meta={"columns": columns}))
    return layers
