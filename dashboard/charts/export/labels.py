"""Keeps labels off each other, by their measured outlines."""

from itertools import product
from typing import Any

import numpy as np

# Where a name may move to, in its own widths and heights.
_ASIDE = ((0, 0), (0, 1), (0, -1), (0.55, 0), (-0.55, 0), *product((0.55, -0.55), (1, -1)))


def untangle(names: list[Any]) -> None:
    """Names that fit a screen can collide in a column. Later ones step aside, or are left out."""
    taken: list[Any] = []
    for name in names:
        box, frame = name.get_window_extent(), name.axes.bbox
        for step in _ASIDE:
            shift = np.clip(1.15 * box.size * step, frame.p0 - box.p0, frame.p1 - box.p1)
            if not (moved := box.translated(*shift)).count_overlaps(taken):
                name.xyann = tuple(72 * shift / name.figure.dpi)
                taken.append(moved)
                break
        else:
            name.set_visible(False)
