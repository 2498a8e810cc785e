"""The points that the main charts draw, and the frames that they draw them in."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dashboard.charts import style
from dashboard.charts.colouring import SYMBOLS, Colouring, Swatch
from dashboard.charts.stipple import MAX_MARKERS, Stipple, dot_px, shading
from dashboard.charts.style import COLOURSCALE, GREY, Figure, Trace, axis, compact, figure, text
from dashboard.core.density import Grid, Range, placed

Size = tuple[float, float]
# The plotting area of a side panel, which stands in where the true one is not known.
SMALL_FRAME_PX = (360, 260)
# A picture reaches this share beyond the frame, whose size is only roughly known.
OVERSCAN = 0.1
# Single precision blurs values that lie this many times their range from zero, such as dates.
FAR_FROM_ZERO = 1000
HOLLOW = "-open"
# The camera holds a 3D box of this diagonal. It and its labels are this many frame heights wide.
BOX_DIAGONAL, BOX_WIDTH, LABELS_WIDTH = 1.85, 1.1, 0.2
SMALLEST_BOX = 0.2
# Plotly has few symbols in 3D, so the others borrow one of these.
_IN_3D = {symbol: SYMBOLS[index % 5] for index, symbol in enumerate(SYMBOLS)}
_IN_3D |= {symbol + HOLLOW: SYMBOLS[index % 3] + HOLLOW for index, symbol in enumerate(SYMBOLS)}


def is_cloud(trace: Trace) -> bool:
    """Did `Cloud.markers` make this trace, of some points in two dimensions?"""
    return trace.get("type") == "scatter" and "hoverlabel" in trace and bool(trace.get("text"))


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
    frame_px: Size = SMALL_FRAME_PX
    dot_scale: float = 1
    beside: tuple["Cloud", ...] = ()  # others that are drawn next to it, to the same scales

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def crowd(self) -> int:
        """The number of points that decides how they are drawn."""
        return max(map(len, (self, *self.beside)))

    @property
    def sides(self) -> np.ndarray:
        return np.ptp(self.ranges, axis=1)

    @cached_property
    def px_per_unit(self) -> np.ndarray:
        filling = np.divide(self.frame_px, self.sides)
        return np.full(2, filling.min()) if self.equal_scales else filling

    @cached_property
    def dot_px(self) -> float:
        """The dots of a picture grow as a zoom leaves fewer of them, to the size of markers."""
        if self.crowd <= MAX_MARKERS:
            return self.dot_scale * dot_px(self.crowd)
        return self.dot_scale * dot_px(max(self._most_inside, MAX_MARKERS))

    @cached_property
    def stipple(self) -> Stipple:
        looks = self.px_per_unit, self.dot_px, shading(self._most_inside)
        return Stipple.of(self.coordinates, self.colouring, self._covered(), *looks)

    @cached_property
    def placed(self) -> np.ndarray:
        return placed(self.coordinates)

    @cached_property
    def outside(self) -> int:
        return int(self.placed.sum()) - self._inside

    @cached_property
    def picture(self) -> str:
        return self.stipple.png()

    @cached_property
    def _inside(self) -> int:
        one_cell = Grid(self.ranges, (1,) * len(self.ranges))
        return int(np.count_nonzero(one_cell.cells(*self.coordinates) == 0))

    @property
    def _most_inside(self) -> int:
        return max(cloud._inside for cloud in (self, *self.beside))

    def _covered(self) -> tuple[Range, ...]:
        """Equal scales stretch one axis to fill the frame, and the picture has to follow."""
        if not self.equal_scales:
            return self.ranges
        reach = (1 + OVERSCAN) * np.divide(self.frame_px, 2 * self.px_per_unit)
        rims, covered = self.dot_px / self.px_per_unit, []
        for values, (low, high), far, rim in zip(
            self.coordinates, self.ranges, reach, rims, strict=True
        ):
            middle = (low + high) / 2
            first = max(middle - far, np.fmin.reduce(values) - rim)
            last = min(middle + far, np.fmax.reduce(values) + rim)
            covered.append((float(min(low, first)), float(max(high, last))))
        return tuple(covered)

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
            "text": [text(name) for name in self.ids.iloc[rows].tolist()],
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

    def solid_figure(
        self,
        traces: list[Trace],
        axes: list[dict[str, Any]],
        sides: Iterable[float],
        labels: list[dict[str, Any]],
    ) -> Figure:
        """Draw a box with sides in these proportions, as large as the frame allows."""
        box, (width, height) = np.fromiter(sides, float), self.frame_px
        share = np.clip((width / height - LABELS_WIDTH) / BOX_WIDTH, SMALLEST_BOX, 1)
        box *= share * BOX_DIAGONAL / np.linalg.norm(box)
        # WebGL draws a translucent line too faint on a light page.
        look = {"gridcolor": GREY, "zeroline": False, "showspikes": False}
        scene = {
            **{f"{name}axis": look | settings for name, settings in zip("xyz", axes, strict=True)},
            "aspectmode": "manual",
            "aspectratio": dict(zip("xyz", box.tolist(), strict=True)),
            "camera": {
                "eye": {"x": 1.5, "y": -1.8, "z": 0.9},
                "center": {"x": 0, "y": 0, "z": -0.2},
            },
            "dragmode": "turntable",
            "annotations": labels,
        }
        return figure(traces, scene=scene, margin={"l": 0, "r": 0, "t": 0, "b": 0})
