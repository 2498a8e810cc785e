"""Reads a whole table, block by block, into numbers and labels."""

import numpy as np
import pandas as pd
import pyarrow as pa

from dashboard.core.parallel import thread_map
from dashboard.core.wording import listed
from dashboard.readers.limits import require_size
from dashboard.readers.tables.columns import Columns
from dashboard.readers.tables.decimals import choose_decimal
from dashboard.readers.tables.layout import Layout
from dashboard.readers.tables.names import distinct
from dashboard.readers.tables.numbers import is_numeral, parse
from dashboard.readers.tables.rows import Rows, is_empty
from dashboard.readers.tables.table import Table


def read_table(layout: Layout, columns: Columns, decimal: str | None) -> Table:
    decimal, choices = choose_decimal(layout, np.r_[columns.values, columns.times], decimal)

    def convert(rows: Rows) -> tuple[Rows, np.ndarray, np.ndarray]:
        _require_empty(layout, rows, columns)
        block = _narrowed(_numbers(layout, rows, columns.values, decimal))
        return rows, block, _numbers(layout, rows, columns.times, decimal)

    values = np.empty((0, len(columns.values)), np.int8)
    times, lines = [], []
    labels: list[list[pa.Array]] = [[] for _ in columns.labels]
    notes: list[str] = []
    n_rows = 0
    for rows, block, block_times in thread_map(convert, layout.blocks(notes)):
        values = _with_room(layout, values, n_rows + len(rows), block.dtype)
        values[n_rows : n_rows + len(rows)] = block
        n_rows += len(rows)
        times.append(block_times)
        lines.append(rows.lines)
        for parts, column in zip(labels, columns.labels, strict=True):
            parts.append(rows.column(column))
    values.resize((n_rows, values.shape[1]), refcheck=False)
    names = distinct([layout.name(column) for column in columns.labels])
    text = (pa.chunked_array(parts).to_pandas() for parts in labels)
    frame = pd.DataFrame(dict(zip(names, text, strict=True)), index=range(n_rows))
    facts = layout.facts() | ({"Decimal sign": "comma"} if decimal == "," else {})
    if notes:
        facts["Skipped as notes"] = listed((note[:60] for note in notes), most=5)
    all_times = np.concatenate(times)
    return Table(layout, columns, values, all_times, frame, np.concatenate(lines), facts, choices)


def _narrowed(values: np.ndarray) -> np.ndarray:
    """Return whole numbers in the smallest type that holds them exactly."""
    present = values[~np.isnan(values)]
    largest = np.abs(present).max(initial=0)
    if largest >= 2**15 or (present != np.rint(present)).any():
        return values
    if present.size < values.size:
        return values.astype(np.float16 if largest <= 2**11 else np.float32)
    return values.astype(np.int8 if largest < 2**7 else np.int16)


def _numbers(layout: Layout, rows: Rows, columns: np.ndarray, decimal: str | None) -> np.ndarray:
    cells = rows.columns(columns)
    values, is_word = parse(cells, decimal)
    if is_word.any():
        index = int(is_word.argmax())
        remedy = "Correct it, leave the cell empty, or name the column “label” if it is one."
        if is_numeral(cells[index : index + 1])[0]:
            remedy = "Write all numbers with one decimal sign, or name the sign with --decimal."
        row, column = divmod(index, len(columns))
        problem = f"“{cells[index].as_py()[:40]}” is no number like the others in its column."
        raise layout.error(f"{problem} {remedy}", rows.lines[row], columns[column])
    return values.reshape(len(rows), len(columns))


def _require_empty(layout: Layout, rows: Rows, columns: Columns) -> None:
    """A column that was left out as empty must stay empty."""
    if len(columns.values) + len(columns.times) + len(columns.labels) == layout.width:
        return
    used = np.r_[columns.values, columns.times, columns.labels]
    unused = np.setdiff1d(np.arange(layout.width), used)
    filled = np.flatnonzero(~is_empty(rows.columns(unused)))
    if len(filled):
        row, column = divmod(int(filled[0]), len(unused))
        problem = "this value is in a column that is empty above it. Name the column or clear it."
        raise layout.error(problem, rows.lines[row], unused[column])


def _with_room(layout: Layout, values: np.ndarray, n_rows: int, dtype: np.dtype) -> np.ndarray:
    """Grow in place, as joining blocks at the end would hold the table twice."""
    wanted = np.result_type(values.dtype, dtype)
    require_size(layout.source.path, "the table", n_rows * values.shape[1] * wanted.itemsize)
    values = values.astype(wanted, copy=False)
    if n_rows > len(values):
        values.resize((n_rows + n_rows // 8, values.shape[1]), refcheck=False)
    return values
