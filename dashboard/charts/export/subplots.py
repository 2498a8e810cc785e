"""A chart's axes: one pair, or a grid of them, each on its part of the plotting area."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter
from matplotlib.transforms import Bbox

from dashboard.charts.export.values import Settings, numbers, title, words

# The least distance between ticks along x and y, in heights of the text.
TICK_SPACING = {"x": 3.2, "y": 2.2}


class Subplots:
    def __init__(self, canvas: Any, layout: Settings) -> None:
        self.canvas, self.layout = canvas, layout
        self.pairs: dict[tuple[str, str], Any] = {}
        self._ranges: dict[Any, np.ndarray] = {}

    def settings(self, reference: str) -> Settings:
        """Return the layout's entry for a reference such as "x2"."""
        return self.layout.get(f"{reference[0]}axis{reference[1:]}", {})

    def pair(self, x: str, y: str) -> Any:
        if (x, y) not in self.pairs:
            axes = self.pairs[x, y] = self.canvas.add_axes((0, 0, 1, 1))
            if self.settings(y).get("type") == "log":
                axes.set_yscale("log")
        return self.pairs[x, y]

    def holding(self, item: Settings) -> Any:
        """Return the axes that a shape, picture or annotation refers to."""
        return self.pair(*(item.get(f"{name}ref", name).replace("paper", name) for name in "xy"))

    def finish(self) -> None:
        """Set ranges, ticks and titles, once all is drawn."""
        for (x, y), axes in self.pairs.items():
            for name, other in ((x, y), (y, x)):
                settings = self.settings(name)
                # An axis that several subplots share is labelled on one of them.
                shared = sum(name in pair for pair in self.pairs) > 1
                labelled = not shared or settings.get("anchor", other[0]) == other
                _dress(axes, name[0], settings, labelled)
                span = self._range(name, axes)
                axes.set(**{f"{name[0]}lim": span})
            self._ranges[axes] = numbers([axes.get_xlim(), axes.get_ylim()])

    def place(self, area: Bbox) -> None:
        """Put the axes on this part of the canvas, given in its fractions."""
        for names, axes in self.pairs.items():
            x, y = map(self.settings, names)
            domains = numbers([x.get("domain", [0, 1]), y.get("domain", [0, 1])])
            box = Bbox(area.p0 + area.size * domains.T)
            if "scaleanchor" in y:
                box = self._to_scale(axes, box, shrink=y.get("constrain") == "domain")
            axes.set_position(box)
            lengths_pt = 72 * box.size * self.canvas.get_size_inches()
            for name, settings, length_pt in zip("xy", (x, y), lengths_pt, strict=True):
                _space_ticks(getattr(axes, f"{name}axis"), name, settings, length_pt)

    def _range(self, name: str, axes: Any) -> tuple[float, float]:
        settings = self.settings(name)
        if "range" in settings:
            span = numbers(settings["range"])
            return tuple(10**span if settings.get("type") == "log" else span)
        sharing = [other for pair, other in self.pairs.items() if name in pair]
        ends = [getattr(other, f"get_{name[0]}lim")() for other in sharing]
        low, high = np.min(ends), np.max(ends)
        if settings.get("rangemode") == "tozero" and axes.dataLim.ymin >= 0:
            low = 0
        return (high, low) if settings.get("autorange") == "reversed" else (low, high)

    def _to_scale(self, axes: Any, box: Bbox, shrink: bool) -> Bbox:
        """Make a unit as long across as up, with a smaller frame or else with a wider range."""
        ranges = self._ranges[axes]
        per_inch = np.ptp(ranges, axis=1) / (box.size * self.canvas.get_size_inches())
        filled = per_inch / per_inch.max()
        if shrink:
            return box.expanded(*filled)
        centres = ranges.mean(axis=1, keepdims=True)
        x, y = centres + (ranges - centres) / filled[:, None]
        axes.set(xlim=x, ylim=y)
        return box


def _dress(axes: Any, name: str, settings: Settings, labelled: bool) -> None:
    axis, edge = getattr(axes, f"{name}axis"), "bottom" if name == "x" else "left"
    if not settings.get("visible", True):
        axis.set_visible(False)
        axes.spines[edge].set_visible(False)
        return
    if (side := settings.get("side", edge)) != edge:
        axis.set(ticks_position=side, label_position=side)
        axes.spines[side].set_visible(True)
    if settings.get("mirror"):
        axes.spines["top" if name == "x" else "right"].set_visible(True)
    axis.set_label_text(title(settings) if labelled else "")
    if settings.get("type") == "log":
        axis.set(major_formatter=FuncFormatter(lambda value, _: f"{value:,.10g}"))
        axis.set_minor_formatter(NullFormatter())
    set_ticks(axis, settings)
    if not (labelled and settings.get("showticklabels", True)):
        axis.set_major_formatter(NullFormatter())
        axis.set_tick_params(length=0)
    if settings.get("zeroline"):
        axes.axvline(0, color="0.75", linewidth=0.4, zorder=0.4)


def set_ticks(axis: Any, settings: Settings) -> None:
    if "tickvals" in settings:
        labels = [words(label) for label in settings.get("ticktext", ())]
        axis.set_ticks(numbers(settings["tickvals"]), labels or None)
    elif suffix := settings.get("ticksuffix"):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.6g}{suffix}"))


def _space_ticks(axis: Any, name: str, settings: Settings, length_pt: float) -> None:
    """Take as many ticks as there is room for. Of named ticks, drop labels that would collide."""
    size_pt = rcParams["font.size"]
    if "tickvals" not in settings:
        digits = len(f"{np.abs(axis.get_view_interval()).max():.0f}") if name == "x" else 0
        count = np.clip(length_pt / (max(TICK_SPACING[name], 0.9 * digits) * size_pt), 3, 9)
        whole = settings.get("tickformat") == "d"
        axis.set_major_locator(MaxNLocator(int(count), steps=[1, 2, 5, 10], integer=whole))
    else:
        _thin_labels(axis, name, length_pt / size_pt)


def _thin_labels(axis: Any, name: str, length_em: float) -> None:
    low, high = axis.get_view_interval()
    places = (axis.get_majorticklocs() - low) / (high - low) * length_em
    labels, reached = axis.get_major_formatter().format_ticks(axis.get_majorticklocs()), -np.inf
    ticks = axis.get_major_ticks(len(places))
    for index in np.argsort(places) if axis.get_scale() == "linear" else ():
        half = 0.3 * len(labels[index]) + 0.25 if name == "x" else 0.45
        free = places[index] - half >= reached
        reached = places[index] + half if free else reached
        ticks[index].label1.set_visible(free and ticks[index].tick1line.get_visible())
