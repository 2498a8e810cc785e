"""Rows of text cells, the one form of text files and worksheets, and the numbers in them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.errors import InputError

_MISSING_WORDS = ("NA", "N/A", "NaN", "NULL", "None", "#N/A", "<NA>")
MISSING = pa.array(
    ["", ".", "-", "?"]
    + [case(word) for word in _MISSING_WORDS for case in (str, str.lower, str.upper, str.title)]
)
_GUARDED = r"^'+[=+\-@\t\r]"
# Signs that group thousands, by decimal sign. With no known decimal sign, none is allowed.
_GROUPING = {None: "", ".": ", '’\u00a0\u202f", ",": ". '’\u00a0\u202f"}


@dataclass(frozen=True)
class CellRows:
    """Some rows of a table, none of them empty. They may differ in length."""

    cells: pa.Array  # trimmed text, row after row
    offsets: np.ndarray  # row i is cells[offsets[i] : offsets[i + 1]]
    lines: np.ndarray  # where each row starts in the file, from 1

    @classmethod
    def of(cls, rows: pa.ListArray | Sequence[Sequence[str]], lines: Sequence[int]) -> "CellRows":
        if not isinstance(rows, pa.ListArray):
            rows = pa.array(rows, pa.list_(pa.string()))
        cells = pc.utf8_trim_whitespace(rows.flatten())
        offsets = rows.offsets.to_numpy()
        first_bytes = np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, 4 * cells.offset)
        return cls(cells, offsets, np.asarray(lines)).where(np.diff(first_bytes[offsets]) > 0)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def widths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def row(self, index: int) -> list[str]:
        return self.cells[self.offsets[index] : self.offsets[index + 1]].to_pylist()

    def from_row(self, start: int) -> "CellRows":
        return CellRows(self.cells, self.offsets[start:], self.lines[start:])

    def where(self, kept: np.ndarray) -> "CellRows":
        if kept.all():
            return self
        own = self.cells[self.offsets[0] : self.offsets[-1]]
        offsets = np.r_[0, np.cumsum(self.widths[kept])]
        return CellRows(own.filter(np.repeat(kept, self.widths)), offsets, self.lines[kept])

    def unguarded(self, ids: Collection[str]) -> "CellRows":
        """Take off the apostrophe that our CSV files put before what looks like a formula.

        One of `ids` stays as it is written, unless these rows also hold its guarded form.
        """
        if b"'" not in self.cells.buffers()[2].to_pybytes():
            return self
        found = set(self.cells.filter(matches(self.cells, _GUARDED)).to_pylist())
        guarded = found.difference(ids)
        guarded |= found & {cell[1:] for cell in guarded}
        chosen = pc.is_in(self.cells, pa.array(guarded, pa.string()))
        bare = pc.utf8_slice_codeunits(self.cells, 1)
        return replace(self, cells=pc.if_else(chosen, bare, self.cells))

    def extents(self) -> np.ndarray:
        """Return each row's width without the empty cells at its end."""
        filled = np.flatnonzero(~is_empty(self.cells))
        return filled[np.searchsorted(filled, self.offsets[1:]) - 1] + 1 - self.offsets[:-1]

    def column(self, index: int) -> pa.Array:
        return self.cells.take(self.offsets[:-1] + index)

    def columns(self, columns: np.ndarray, rows: np.ndarray | slice = slice(None)) -> pa.Array:
        """Return the cells of these columns, row after row."""
        return self.cells.take((self.offsets[:-1][rows, None] + columns).ravel())


@dataclass(frozen=True)
class TableSource:
    """A text file or a worksheet."""

    path: Path
    format: str
    # Starts from the top each time. No block is empty, and the first shows the layout.
    blocks: Callable[[], Iterator[CellRows]]
    delimiter: str = ""
    worksheet: str = ""
    rows_are_named: bool = False  # the first cell is an id, even if it is a number

    def line(self, number: int) -> str:
        return f"row {number:,}" if self.worksheet else f"line {number:,}"

    def error(self, problem: str, line: int, column: str = "") -> InputError:
        sheet = self.worksheet and f"worksheet {self.worksheet}"
        place = (sheet, self.line(line), column and f"column {column}")
        return InputError(self.path, problem, ", ".join(filter(None, place)))


def is_empty(cells: pa.Array) -> np.ndarray:
    return np.asarray(pc.equal(cells, ""))


def parse(cells: pa.Array, decimal: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the cells' values, NaN where there is none, and which cells are words."""
    present = pc.if_else(pc.is_in(cells, MISSING), None, cells)
    try:
        plain = present
        if decimal == ",":
            # A point must not pass for a decimal sign where the comma is one.
            plain = pc.replace_substring(pc.replace_substring(present, ".", "x"), ",", ".")
        values = np.asarray(plain.cast(pa.float64()))
    except pa.ArrowInvalid:
        values = np.asarray(_respelled(present, decimal).cast(pa.float64()))
    is_word = ~np.isfinite(values) & np.asarray(present.is_valid())
    return (np.where(is_word, np.nan, values) if is_word.any() else values), is_word


def is_numeral(cells: pa.Array) -> np.ndarray:
    """Return which cells are numbers under either decimal sign."""
    return matches(cells, _number_pattern(".")) | matches(cells, _number_pattern(","))


def is_missing(cells: pa.Array) -> np.ndarray:
    return np.asarray(pc.is_in(cells, MISSING))


def decimal_evidence(cells: pa.Array) -> tuple[str | None, np.ndarray]:
    """Return the decimal sign that most cells prove, and which cells read both ways (1,234)."""
    point, comma = (matches(cells, _number_pattern(sign)) for sign in ".,")
    n_points, n_commas = np.sum(point & ~comma), np.sum(comma & ~point)
    proven = None if n_points + n_commas == 0 else "." if n_points >= n_commas else ","
    return proven, point & comma & matches(cells, "[.,]")


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(cells, pattern))


def _number_pattern(decimal: str | None) -> str:
    point = f"[{decimal or '.'}]"
    whole = rf"\d+|[1-9]\d{{0,2}}([{_GROUPING[decimal]}]\d{{3}})+" if decimal else r"\d+"
    return rf"^[-+−]?(({whole})({point}\d*)?|{point}\d+)([eE][-+]?\d+)?$"


def _respelled(cells: pa.Array, decimal: str | None) -> pa.Array:
    """Return numbers as a program spells them, and null for words."""
    numbers = pc.if_else(pc.match_substring_regex(cells, _number_pattern(decimal)), cells, None)
    if decimal:
        numbers = pc.replace_substring_regex(numbers, f"[{_GROUPING[decimal]}]", "")
    return pc.replace_substring(pc.replace_substring(numbers, ",", "."), "−", "-")
