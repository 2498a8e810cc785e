"""What a selection is made of, by group."""

import numpy as np

from dashboard.charts.colouring import Colouring
from dashboard.charts.style import GREY, Figure, axis, panel, shortened, text

MAX_BARS = 9
MAX_LABEL = 22


def makeup(colouring: Colouring, mask: np.ndarray | None, noun: str) -> Figure:
    counts, totals = colouring.counts(mask), colouring.counts()
    order = [code for code in np.argsort(-counts, kind="stable") if counts[code]]
    shown = order if len(order) <= MAX_BARS else order[: MAX_BARS - 1]
    bars = [
        (colouring.swatches[code].name, counts[code], totals[code], colouring.swatches[code].colour)
        for code in shown
    ]
    if rest := order[len(shown) :]:
        bars.append((f"{len(rest)} more groups", counts[rest].sum(), totals[rest].sum(), GREY))
    names, sizes, wholes, colours = zip(*bars, strict=True)
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": np.array(sizes),
        "y": np.arange(len(bars)),
        "text": [
            f"{size:,}" if mask is None else f"{size:,} of {whole:,}"
            for size, whole in zip(sizes, wholes, strict=True)
        ],
        "textposition": "outside",
        "cliponaxis": False,
        "hovertext": [text(name) for name in names],
        "hoverinfo": "text",
        "marker": {"color": list(colours)},
    }
    labels = [text(shortened(name, MAX_LABEL)) for name in names]
    rows = axis(tickvals=trace["y"], ticktext=labels, range=[max(len(bars), 4) - 0.4, -0.6])
    across = axis(noun.capitalize(), range=[0, 1.35 * max(sizes)])
    return panel([trace], xaxis=across, yaxis=rows | {"showgrid": False})
