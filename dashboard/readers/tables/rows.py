"""Rows of text cells: the one form that text files and worksheets are brought into."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.errors import InputError


@dataclass(frozen=True)
class Rows:
    """Some rows of a table, none of them empty. They may differ in length."""

    cells: pa.Array  # trimmed text, row after row
    offsets: np.ndarray  # row i is cells[offsets[i] : offsets[i + 1]]
    lines: np.ndarray  # where each row starts in the file, from 1

    @classmethod
    def of(cls, rows: pa.ListArray | Sequence[Sequence[str]], lines: Sequence[int]) -> "Rows":
        if not isinstance(rows, pa.ListArray):
            rows = pa.array(rows, pa.list_(pa.string()))
        cells = pc.utf8_trim_whitespace(rows.flatten())
        offsets = rows.offsets.to_numpy()
        first_bytes = np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, 4 * cells.offset)
        used = np.diff(first_bytes[offsets]) > 0
        whole = cls(cells, offsets, np.asarray(lines))
        return whole if used.all() else whole.without(np.flatnonzero(~used))

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def widths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def row(self, index: int) -> list[str]:
        return self.cells[self.offsets[index] : self.offsets[index + 1]].to_pylist()

    def from_row(self, start: int) -> "Rows":
        return Rows(self.cells, self.offsets[start:], self.lines[start:])

    def without(self, indices: Sequence[int] | np.ndarray) -> "Rows":
        kept = np.ones(len(self), bool)
        kept[indices] = False
        own = self.cells[self.offsets[0] : self.offsets[-1]]
        offsets = np.r_[0, np.cumsum(self.widths[kept])]
        return Rows(own.filter(np.repeat(kept, self.widths)), offsets, self.lines[kept])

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
class Source:
    """A text file or a worksheet."""

    path: Path
    format: str
    # Starts from the top each time. No block is empty, and the first shows the layout.
    blocks: Callable[[], Iterator[Rows]]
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
