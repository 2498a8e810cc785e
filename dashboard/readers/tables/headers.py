"""Tells the titles and the header at the top of a table from its data."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dashboard.readers.arrays.calibration import whole_numbers
from dashboard.readers.tables.cells import CellRows, is_missing, is_numeral, parse
from dashboard.readers.tables.names import Role, role_of

# So many evenly rising numbers do not start a table by chance; they number its columns.
MIN_NUMBERED_COLUMNS = 5
_PROBED_ROWS = 50


@dataclass(frozen=True)
class Top:
    """The first rows of a file, with what its usual row looks like."""

    rows: CellRows
    numeric: np.ndarray  # for each column, whether it mostly holds numbers
    spaced: bool  # spaces separate the cells, and so the words of a title too
    ids: Collection[str]  # a row that holds one of these is data, whatever it looks like

    def count_titles(self) -> int:
        last = len(self.rows) - 1
        count = next((index for index in range(last) if not self._is_title(index)), last)
        # A title may happen to have a word for each column.
        return count + (self.spaced and self.is_header(count) and self.is_header(count + 1))

    def cells(self, index: int) -> list[str]:
        """Return a row without the sign that marks it as a comment."""
        first, *others = self.rows.row(index)
        if first == "#":
            return [first, *others] if not (self.spaced and others) else others
        return [first.lstrip("# "), *others]

    def is_header(self, index: int) -> bool:
        if index >= len(self.rows):
            return False
        width, cells = len(self.numeric), self.cells(index)
        if names_spike_columns(cells):
            return True
        cells = ([""] * (width - len(cells)) + cells)[:width]
        if any(cell in self.ids for cell in cells):
            return False
        text = pa.array(cells, pa.string())
        is_word = ~is_numeral(text) & ~is_missing(text)
        if is_word[self.numeric].sum() > is_numeral(text)[self.numeric].sum():
            return True
        full = index + 1 + np.flatnonzero(self.rows.widths[index + 1 :] >= width)[:_PROBED_ROWS]
        below = self.rows.columns(np.arange(width), full)
        # A usual name of a column is none if it is also among that column's values.
        named = (c for c in np.flatnonzero(is_word) if role_of(cells[c]))
        if any(cells[column] not in below[column::width].to_pylist() for column in named):
            return True
        return bool(len(full)) and self._numbers_the_columns(text, below)

    def is_units_row(self, index: int) -> bool:
        """Below the header, does a row hold only words or dashes, and only above numbers?"""
        if index + 1 >= len(self.rows) or self.rows.widths[index] < len(self.numeric):
            return False
        cells = np.array(self.rows.row(index)[: len(self.numeric)], object)
        text = pa.array(cells, pa.string())
        in_use = (~is_missing(text) | (cells == "-")).any()
        return in_use and not is_numeral(text).any() and not any(cells[~self.numeric])

    def _is_title(self, index: int) -> bool:
        width, cells = len(self.numeric), self.cells(index)
        filled = [cell for cell in cells if cell]
        if not filled or (len(cells) >= width and filled[0] in self.ids):
            return not filled
        numbers = is_numeral(pa.array(filled))
        if self.rows.row(index)[0].startswith("#"):
            if len(cells) < width or extent(cells) > width or cells[0].endswith(":"):
                return True
            return len(filled) < 2 or self.is_header(index + 1)
        if numbers[0] and (numbers.all() or len(cells) >= width):
            return False
        if len(filled) > 2 and numbers[1:].all():
            return False
        if len(cells) < width - 1 or extent(cells) > width + len(cells) - len(filled):
            return not self._is_unfitting_header(index, filled)
        n_following = sum(map(bool, self.rows.row(index + 1)))
        if len(filled) == 1 and width > 2:
            return n_following > 1
        if len(filled) < n_following - 1 or len(cells) < width or len(filled) == 1:
            return self.is_header(index + 1) or (len(filled) == 1 and self._is_lone_title(cells))
        return False

    def _is_lone_title(self, cells: list[str]) -> bool:
        """Above two columns, one name may also be R's header, or an id that has no label."""
        return len(self.numeric) == 2 and " " in cells[0]

    def _is_unfitting_header(self, index: int, filled: list[str]) -> bool:
        if names_spike_columns(filled):
            return True
        like_names = role_of(filled[0]) is not None or 2 * len(filled) > len(self.numeric)
        return not self.spaced and len(filled) > 2 and like_names and not self.is_header(index + 1)

    def _numbers_the_columns(self, cells: pa.Array, below: pa.Array) -> bool:
        """Are these numbers names, such as 0, 1, 2, …, wavelengths or the ids of samples?"""
        values = _either_way(cells)
        body = _either_way(below).reshape(-1, len(cells))
        has_row_names = not is_missing(below[:: len(cells)]).any() and (
            not self.numeric[0] or (np.diff(body[:, 0]) == 1).all()
        )
        body, values = body[:, ~np.isnan(values)], values[~np.isnan(values)]
        if len(set(values)) < max(len(values), 2):
            return False
        if has_row_names and not cells[0].as_py():
            return True
        steps = np.diff(values)
        even = steps[0] > 0 and np.allclose(steps, steps.mean(), rtol=0.35, atol=0)
        if even and len(values) >= MIN_NUMBERED_COLUMNS:
            return not (np.diff(body[0]) > 0).all()
        # Rising whole numbers above fractions, as when pandas numbers a few columns.
        if (steps > 0).all() and whole_numbers(values) and np.mean(body == np.rint(body)) < 0.1:
            return len(values) > 2 or values.tolist() == [0, 1]
        calls = np.isin(body[~np.isnan(body)], (-1, 0, 1, 2, 9)).all() and body.size > 20
        return bool(calls and len(values) > 2 and np.median(values) > 2)


def names_spike_columns(cells: list[str]) -> bool:
    """Offline Sorter's header can end before the samples do."""
    roles = {role_of(cell) for cell in cells[:8]}
    return Role.TIME in roles and bool(roles & {Role.UNIT, Role.ELECTRODE})


def extent(cells: Sequence[str]) -> int:
    """Return how many cells there are up to the last one that is filled."""
    return next((count for count in range(len(cells), 0, -1) if cells[count - 1]), 0)


def _either_way(cells: pa.Array) -> np.ndarray:
    by_point = parse(cells, None)[0]
    return np.where(np.isnan(by_point), parse(cells, ",")[0], by_point)
