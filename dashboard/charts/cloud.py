"""The points that the main charts draw, and the frames that they draw them in."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dashboard.charts import style
from dashboard.charts.colouring import SYMBOLS, Colouring, Swatch
from dashboard.charts.raster import Pixels
from dashboard.charts.style import COLOURSCALE, GREY, Figure, Trace, axis, compact, figure, text
from dashboard.core.density import Grid, Range, placed

# A pixel is a point's size, so fewer points get fewer and larger pixels.
SIDE_PIXELS, SIDE_PER_ROOT_POINT = (260, 640), 1.7
WIDEST_FRAME = 1.3
# Single precision blurs values that lie this many times their range from zero, such as dates.
FAR_FROM_ZERO = 1000
HOLLOW = "-open"
# Plotly has few symbols in 3D, so the others borrow one of these.
_IN_3D = {symbol: SYMBOLS[index % 5] for index, symbol in enumerate(SYMBOLS)}
_IN_3D |= {symbol + HOLLOW: SYMBOLS[index % 3] + HOLLOW for index, symbol in enumerate(SYMBOLS)}


@dataclass(frozen=True, eq=False)
class Cloud:
    """Every row on two or three axes. What is costly to draw is kept, for the next selection."""

    coordinates: list[np.ndarray]  # NaN where a row lacks the number, and is not drawn
    titles: list[str]  # escaped, as Plotly reads them
    ranges: tuple[Range, ...]
    colouring: Colouring
    ids: pd.Series
    equal_scales: bool = True
    shaping: Colouring | None = None  # symbols by a second annotation
    projected: np.ndarray | None = None  # rows that a fit left out, which are drawn hollow

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def pixels(self) -> Pixels:
        ranges = self._widened()
        visible = self._count_within(ranges)
        side = np.clip(SIDE_PER_ROOT_POINT * np.sqrt(visible), *SIDE_PIXELS)
        widths = np.ptp(ranges, axis=1) if self.equal_scales else np.ones(2)
        shape = tuple(max(2, round(side * width / widths.max())) for width in widths)
        grid = Grid.over(self.coordinates, ranges, shape)
        return Pixels(grid, grid.cells(*self.coordinates), self.colouring)

    @cached_property
    def placed(self) -> np.ndarray:
        return placed(self.coordinates)

    @cached_property
    def outside(self) -> int:
        return int(self.placed.sum()) - self._count_within(self.ranges)

    @cached_property
    def picture(self) -> str:
        return self.pixels.png()

    def _count_within(self, ranges: tuple[Range, ...]) -> int:
        one_cell = Grid(ranges, (1,) * len(ranges))
        return int(np.count_nonzero(one_cell.cells(*self.coordinates) == 0))

    def _widened(self) -> tuple[Range, ...]:
        """Equal scales stretch one axis to fill the frame, and the picture has to follow."""
        widest = float(np.ptp(self.ranges, axis=1).max())
        reach = WIDEST_FRAME * widest / 2 if self.equal_scales else 0
        return tuple(
            (
                min(
                    low, max((low + high) / 2 - reach, float(np.fmin.reduce(values)) - 0.01 * reach)
                ),
                max(
                    high,
                    min((low + high) / 2 + reach, float(np.fmax.reduce(values)) + 0.01 * reach),
                ),
            )
            for values, (low, high) in zip(self.coordinates, self.ranges, strict=True)
        )

    def to_draw(self, coordinates: Iterable[np.ndarray]) -> list[np.ndarray]:
        """Return places on these axes in the precision that drawing needs."""
        return [
            values if abs(low) > FAR_FROM_ZERO * (high - low) else compact(values)
            for values, (low, high) in zip(coordinates, self.ranges, strict=True)
        ]

    def markers(self, rows: np.ndarray, swatch: Swatch, size: float) -> Trace:
        """Return a trace of these rows, which all have this swatch."""
        symbol = self._symbols(rows, swatch)
        marker: dict[str, Any] = {"color": swatch.colour, "symbol": symbol, "size": size}
        if self.colouring.values is not None and swatch is self.colouring.swatches[0]:
            marker |= {"color": self.colouring.values[rows], **self.value_scale()}
        return {
            "type": "scatter" if len(self.coordinates) == 2 else "scatter3d",
            "mode": "markers",
            **dict(zip("xyz", self.to_draw(v[rows] for v in self.coordinates), strict=False)),
            "name": text(swatch.name),
            "text": [text(name) for name in self.ids.iloc[rows]],
            "hoverinfo": "text+name" if swatch.name else "text",
            "hoverlabel": {"namelength": -1},
            "marker": marker,
        }

    def _symbols(self, rows: np.ndarray, swatch: Swatch) -> str | list[str]:
        if swatch.symbol.endswith(HOLLOW) or not len(rows):
            return swatch.symbol
        symbols = [swatch.symbol] * len(rows)
        if self.shaping:
            symbols = [self.shaping.swatches[code].symbol for code in self.shaping.codes[rows]]
        if self.projected is not None:
            hollow = self.projected[rows].tolist()
            symbols = [s + HOLLOW if is_so else s for s, is_so in zip(symbols, hollow, strict=True)]
        if len(self.coordinates) == 3:
            symbols = [_IN_3D[symbol] for symbol in symbols]
        return symbols if len(set(symbols)) > 1 else symbols[0]

    def value_scale(self) -> dict[str, Any]:
        low, high = self.colouring.value_range()
        bar = style.colourbar(self.colouring.title)
        return {"colorscale": COLOURSCALE, "cmin": low, "cmax": high, "colorbar": bar}

    def flat_figure(self, traces: list[Trace], **layout: Any) -> Figure:
        x, y = (
            axis(title, range=list(span))
            for title, span in zip(self.titles, self.ranges, strict=True)
        )
        if self.equal_scales:
            y |= {"scaleanchor": "x"}
        anchor = style.anchor(self.ranges[0][0], self.ranges[1][0])
        return figure([*traces, anchor], xaxis=x, yaxis=y, clickanywhere=True, **layout)


def solid_figure(traces: list[Trace], axes: list[dict[str, Any]], aspect: list[float]) -> Figure:
    # WebGL draws a translucent line too faint on a light page.
    look = {"gridcolor": GREY, "zeroline": False, "showspikes": False}
    scene = {
        **{f"{name}axis": look | settings for name, settings in zip("xyz", axes, strict=True)},
        "aspectmode": "manual",
        "aspectratio": dict(zip("xyz", aspect, strict=True)),
        "camera": {"eye": {"x": 1.5, "y": -1.8, "z": 0.9}, "center": {"x": 0, "y": 0, "z": -0.2}},
        "dragmode": "turntable",
    }
    return figure(traces, scene=scene, margin={"l": 0, "r": 0, "t": 0, "b": 0})
