"""The ticks, titles and names of a chart, kept off each other by their measured outlines."""

from itertools import product
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.ticker import MaxNLocator, NullFormatter
from matplotlib.transforms import Affine2D, Bbox

from dashboard.charts.export.values import Settings, em, numbers, title, words

# The least distance between ticks along x and y, in heights of the text.
TICK_SPACING = {"x": 3.2, "y": 2.2}
# Numbers that stand side by side would read as one without this much between them.
WORD_SPACE = 0.4
# Where a name may move to, in its own widths and heights.
_ASIDE = ((0, 0), (0, 1), (0, -1), (0.55, 0), (-0.55, 0), *product((0.55, -0.55), (1, -1)))
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def dress(axis: Any, settings: Settings) -> None:
    """Give an axis its side, its title and the words of its ticks."""
    axes = axis.axes
    near, far = ("bottom", "top") if axis.axis_name == "x" else ("left", "right")
    axis.set_visible(settings.get("visible", True))
    axes.spines[near].set_visible(axis.get_visible())
    axes.spines[far].set_visible("mirror" in settings or "side" in settings)
    if "side" in settings:
        axis.set(ticks_position=far, label_position=far)
    axis.set_label_text(title(settings))
    if settings.get("type") == "log":
        axis.set(major_formatter="{x:,.10g}", minor_formatter=NullFormatter())
    set_ticks(axis, settings)
    if not settings.get("showticklabels", True):
        axis.set_tick_params(length=0, label1On=False)
    if settings.get("zeroline"):
        axes.axvline(0, color="0.75", linewidth=0.4, zorder=0.4)


def set_ticks(axis: Any, settings: Settings) -> None:
    if "tickvals" in settings:
        labels = [words(label) for label in settings.get("ticktext", ())]
        axis.set_ticks(numbers(settings["tickvals"]), labels or None)
    elif "ticksuffix" in settings:
        axis.set_major_formatter("{x:.6g}" + settings["ticksuffix"])


def space_ticks(axis: Any, settings: Settings, length_pt: float) -> None:
    """Take as many ticks as there is room for, unless the chart has chosen them."""
    if "tickvals" not in settings:
        name, whole = axis.axis_name, settings.get("tickformat") == "d"
        digits = len(f"{np.abs(axis.get_view_interval()).max():.0f}") if name == "x" else 0
        spacing_pt = max(TICK_SPACING[name], 0.9 * digits) * rcParams["font.size"]
        count = int(np.clip(length_pt / spacing_pt, 3, 9))
        axis.set_major_locator(MaxNLocator(count, steps=[1, 2, 5, 10], integer=whole))


def thin_ticks(axis: Any, taken: list[np.ndarray]) -> None:
    """Leave out the tick labels that would touch another."""
    low, high = sorted(axis.get_view_interval())
    places, slack = axis.get_majorticklocs(), 1e-9 * (high - low)
    for tick in axis.get_major_ticks():
        (tick.label2 if axis.get_label_position() == "right" else tick.label1).set_visible(True)
    for place, label in zip(places, axis.get_majorticklabels(), strict=True):
        if low - slack <= place <= high + slack:
            claim(label, taken)


def claim(text: Any, taken: list[np.ndarray]) -> bool:
    """Show a text only if its place is free, and add that place to those that are taken."""
    text.set_visible(True)
    centre, angle = text.get_window_extent().get_points().mean(axis=0), text.get_rotation()
    # The upright box around a slanted text is mostly empty.
    text.set_rotation(0)
    width, height = text.get_window_extent().size
    text.set_rotation(angle)
    width += em(WORD_SPACE) * text.figure.dpi
    outline = centre + Affine2D().scale(width, height).rotate_deg(angle).transform(_SQUARE)
    text.set_visible(not _overlaps(outline, np.reshape(taken, (-1, 4, 2))).any())
    if text.get_visible():
        taken.append(outline)
    return text.get_visible()


def _overlaps(one: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Two rectangles, given by their corners, are apart if they are so along any of their sides."""
    pairs = np.array(np.broadcast_arrays(one, others))
    sides = np.hstack(list(np.diff(pairs[:, :, :3], axis=2)))
    first, second = pairs @ sides.transpose(0, 2, 1)
    return ((first.max(1) > second.min(1)) & (second.max(1) > first.min(1))).all(1)


def keep_title_within(axis: Any, cell: Bbox) -> None:
    """A title that is longer than its axis slides along it, to stay in the chart's own space."""
    along, frame, label = "xy".index(axis.axis_name), axis.axes.bbox, axis.label
    half = label.get_window_extent().size[along] / 2
    middle = frame.get_points()[:, along].mean()
    middle = np.clip(middle, cell.p0[along] + half, cell.p1[along] - half)
    label.set(**{axis.axis_name: (middle - frame.p0[along]) / frame.size[along]})


def untangle(names: list[Any]) -> None:
    """Names that fit a screen can collide in a column. Later ones step aside, or are left out."""
    taken: list[np.ndarray] = []
    for name in names:
        box, frame = name.get_window_extent(), name.axes.bbox
        for step in _ASIDE:
            shift = np.clip(1.15 * box.size * step, frame.p0 - box.p0, frame.p1 - box.p1)
            name.xyann = 72 * shift / name.figure.dpi
            if claim(name, taken):
                break
