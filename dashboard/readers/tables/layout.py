"""Finds where a table starts, what its columns are called, and which of them hold numbers."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from textwrap import shorten

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.errors import InputError
from dashboard.readers.tables.cells import (
    CellRows,
    TableSource,
    is_empty,
    is_missing,
    is_numeral,
    matches,
)
from dashboard.readers.tables.headers import Top, extent, names_spike_columns
from dashboard.readers.tables.text import SPACES

MAX_TITLE_ROWS = 40


@dataclass(frozen=True)
class TableLayout:
    source: TableSource
    titles: tuple[str, ...]  # what stands above the data, besides the header
    header: tuple[str, ...] | None
    # The first rows of data, and for each column whether most of them hold a number or nothing.
    head: CellRows
    numeric: np.ndarray

    @property
    def width(self) -> int:
        return len(self.numeric)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self.header or ("",) * self.width

    def name(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def error(self, problem: str, line: int, column: int) -> InputError:
        name = f" ({self.names[column][:40]})" if self.names[column] else ""
        return self.source.error(problem, line, f"{column + 1:,}{name}")

    def facts(self) -> dict[str, str]:
        start = self.source.line(self.head.lines[0])
        facts = {
            "Worksheet": self.source.worksheet,
            "Skipped above the data": shorten(" / ".join(self.titles), 100, placeholder=" …"),
            "Header": "" if self.header else f"none; the data start in {start}",
        }
        return {label: text for label, text in facts.items() if text}

    def blocks(self, notes: list[str] | None = None) -> Iterator[CellRows]:
        """Yield all rows of data; each has at least `width` cells, and nothing after them.

        Rows that are skipped as notes are appended to `notes`.
        """
        for rows in self.source.blocks():
            start = int(np.searchsorted(rows.lines, self.head.lines[0]))
            body = _without_repeats(rows.from_row(start), self.header)
            body = _without_notes(body, self.width, [] if notes is None else notes)
            yield _require_width(self.source, body, self.width)


def find_layout(source: TableSource, ids: Collection[str] = ()) -> TableLayout:
    """A row that holds one of `ids` is data, whatever it looks like."""
    written = source.blocks
    source = replace(source, blocks=lambda: (rows.unguarded(ids) for rows in written()))
    rows = next(source.blocks(), None)
    if rows is None:
        raise InputError(source.path, "the table is empty. Copy or export it again.")
    top = Top(rows, _usual_columns(rows), source.delimiter == SPACES, ids)
    start, width = top.count_titles(), len(top.numeric)
    titles = tuple(" ".join(filter(None, rows.row(index))) for index in range(start))
    header = None
    body = rows.from_row(start)
    if top.is_header(start):
        names = top.cells(start)
        has_units = int(top.is_units_row(start + 1))
        if has_units:
            titles += (" ".join(filter(None, rows.row(start + 1))),)
        body = _without_repeats(rows.from_row(start + 1 + has_units), names)
        header = _aligned(source, names, body, width, rows.lines[start])
        width = len(header)
    body = _without_notes(body, width, [])
    if not len(body):
        raise source.error("there are only notes, but no data.", rows.lines[start])
    cells = _require_width(source, body, width).columns(np.arange(width))
    return TableLayout(source, titles, header, body, _mostly_numbers(cells, width))


def _mostly_numbers(cells: pa.Array, width: int) -> np.ndarray:
    numbers = is_numeral(cells).reshape(-1, width)
    words = ~numbers & ~is_missing(cells).reshape(-1, width)
    return numbers.sum(axis=0) >= words.sum(axis=0)


def _usual_columns(rows: CellRows) -> np.ndarray:
    """Return, for each column of the usual row, whether it mostly holds numbers."""
    # Titles come first, so later rows count twice. Of two widths, the cut one is the smaller.
    later = rows.widths[min(len(rows) // 2, MAX_TITLE_ROWS) :]
    votes = np.bincount(np.r_[rows.widths, later])
    usual = np.flatnonzero(rows.widths == len(votes) - 1 - votes[::-1].argmax())
    width = int(rows.extents()[usual].max())
    cells = rows.columns(np.arange(width), usual[len(usual) > 1 :])
    return _mostly_numbers(cells, width) & ~is_empty(cells).reshape(-1, width).all(axis=0)


def _aligned(
    source: TableSource, names: list[str], body: CellRows, width: int, line: int
) -> tuple[str, ...]:
    """Return one name, which may be empty, for each column."""
    if not len(body):
        raise source.error("there is a header, but no data below it.", line)
    row_names = body.column(0)
    if len(names) == width - 1 and len(row_names.unique()) == len(row_names):
        return ("", *names)  # R writes no name above its row names
    too_few = len(names) < width and not names_spike_columns(names)
    if too_few or body.widths.max() < extent(names):
        problem = f"the header has {extent(names):,} names, but the rows have {width:,} cells."
        raise source.error(f"{problem} Give each column one name.", line)
    return tuple([*names, *[""] * width][: max(width, extent(names))])


def _without_repeats(rows: CellRows, header: Sequence[str] | None) -> CellRows:
    """Files that were joined end to end repeat their header."""
    if not header or not len(rows):
        return rows
    suspects = np.flatnonzero(np.asarray(pc.equal(rows.column(0), header[0])))
    names = list(header[: extent(header)])
    repeats = [index for index in suspects.tolist() if rows.row(index)[: len(names)] == names]
    return rows.without(repeats) if repeats else rows


def _without_notes(rows: CellRows, width: int, notes: list[str]) -> CellRows:
    """Drop comments, totals, and sentences that stand alone in their row."""
    first = rows.column(0)
    is_note = matches(first, r"(?i)^(```|#( |$)|(grand )?totals?:?$)")
    if width > 2 and (is_sentence := matches(first, r"\S +\S+ +\S|: ")).any():
        is_note |= is_sentence & (rows.extents() == 1)
    notes += first.filter(is_note).to_pylist()
    return rows.without(np.flatnonzero(is_note)) if is_note.any() else rows


def _require_width(source: TableSource, rows: CellRows, width: int) -> CellRows:
    if (rows.widths == width).all():
        return rows
    ragged = np.flatnonzero((rows.widths < width) | (rows.extents() > width))
    if len(ragged):
        raise source.error(
            f"the table has {width:,} columns, but this row has {rows.widths[ragged[0]]:,}. "
            "Mend the row, or copy the file again if it was cut short.",
            rows.lines[ragged[0]],
        )
    return rows


def evec_names(layout: TableLayout) -> tuple[str, ...]:
    """Return the columns of smartpca's .evec, whose first line holds eigenvalues and not names."""
    if not any(title.startswith("#eigvals") for title in layout.titles):
        return ()
    n_components = len(layout.titles[-1].split()) - 1
    if layout.width != n_components + 2:
        return ()
    return ("id", *(f"smartpca PC{k + 1}" for k in range(n_components)), "population")
