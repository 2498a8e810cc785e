"""The colour and symbol of each row. A group or a unit keeps its own in every chart."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from dashboard.charts.style import ACCENT, GREY, INK, MORE_COLOURS, PALETTE
from dashboard.core.dataset import NO_UNIT, UNIT

# Once the colours run out, shapes keep groups apart.
SYMBOLS = (
    *("circle", "square", "diamond", "cross", "x"),
    *("triangle-up", "triangle-down", "star", "triangle-left", "triangle-right"),
)
UNLABELLED = "not labelled"


@dataclass(frozen=True)
class Swatch:
    label: str | None  # as in the annotation; None for rows without a value
    name: str
    colour: str
    symbol: str = SYMBOLS[0]


@dataclass(frozen=True)
class Colouring:
    """Rows by swatch. With `values`, the first swatch's rows are coloured along a ramp."""

    title: str
    codes: np.ndarray
    swatches: tuple[Swatch, ...]
    values: np.ndarray | None = None
    span: tuple[float, float] | None = None  # of the ramp, where it is shared with other rows

    @property
    def grouped(self) -> bool:
        return bool(self.title) and self.values is None

    def counts(self, mask: np.ndarray | None = None) -> np.ndarray:
        if mask is None:
            return self._totals.copy()
        return np.bincount(self.codes[mask], minlength=len(self.swatches))

    @cached_property
    def _totals(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.swatches))

    def present(self) -> list[Swatch]:
        return [self.swatches[code] for code in np.flatnonzero(self.counts())]

    def value_range(self) -> tuple[float, float]:
        assert self.values is not None
        if self.span:
            return self.span
        known = self.values[self.codes == 0]
        return (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)


# Without groups or values, a picture is coloured by density and needs no codes.
PLAIN = Colouring("", np.empty(0, np.int8), (Swatch(None, "", ACCENT),))


def colour_by(annotations: pd.DataFrame, name: str | None) -> Colouring:
    if name is None or name not in annotations:
        return replace(PLAIN, codes=np.zeros(len(annotations), np.int8))
    column, unlabelled = annotations[name], Swatch(None, UNLABELLED, GREY)
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(float, na_value=np.nan)
        codes = (~np.isfinite(values)).astype(np.int8)
        return Colouring(name, codes, (*PLAIN.swatches, unlabelled), values)
    groups = column.astype("category").cat
    swatches = [
        unit_swatch(label)
        if name == UNIT and isinstance(label, int)
        else group_swatch(label, index)
        for index, label in enumerate(groups.categories.tolist())
    ]
    codes = groups.codes.to_numpy()
    return Colouring(name, np.where(codes < 0, len(swatches), codes), (*swatches, unlabelled))


def unit_swatch(unit: int) -> Swatch:
    """A unit's colour follows its number, so that it stays when other units come and go."""
    if unit == NO_UNIT:
        return Swatch(str(unit), "in no unit", GREY)
    return Swatch(str(unit), f"unit {unit}", PALETTE[(unit - 1) % len(PALETTE)])


def group_swatch(label: object, index: int) -> Swatch:
    """Later laps of the palette have other colours too, for where symbols are absent or taken."""
    colours, lap = (*PALETTE, *MORE_COLOURS), index // len(PALETTE)
    colour = colours[index % len(colours)]
    return Swatch(str(label), str(label), colour, SYMBOLS[lap % len(SYMBOLS)])


def shape_by(annotations: pd.DataFrame, name: str) -> Colouring:
    """Give each group of a second annotation a symbol, whatever its colour."""
    groups = colour_by(annotations, name)
    swatches = (
        replace(swatch, colour=INK, symbol=SYMBOLS[index % len(SYMBOLS)])
        for index, swatch in enumerate(groups.swatches)
    )
    return replace(groups, swatches=tuple(swatches))


def unit_colouring(labels: np.ndarray) -> Colouring:
    return colour_by(pd.DataFrame({UNIT: pd.Categorical(labels)}), UNIT)
