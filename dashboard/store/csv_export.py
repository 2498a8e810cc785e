"""Tables as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from dashboard.core.matrix import BLOCK_CELLS
from dashboard.core.parallel import spans, thread_map

# A spreadsheet runs a cell that starts like this, unless it is a plain number.
# Text that looks guarded already is guarded again, so that a reader can always take one off.
_FORMULA = r"'*[=+\-@\t\r]"
_NUMBER = r"[+-]?\d+(?:\.\d*)?"


def write_csv(table: pd.DataFrame, file: IO[bytes]) -> None:
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(_as_text(pd.Series(table.columns)))
    file.write(header.getvalue().encode())
    columns = [_column(values) for _, values in table.items()]
    # Arrow quotes either all text or none, and bare cells suit awk and cut better.
    quoting = "needed" if any(thread_map(_needs_quotes, columns)) else "none"
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting)
    arrays = pa.table([pa.array(values) for values in columns], list(map(str, range(len(columns)))))

    def lines(part: slice) -> pa.Buffer:
        # Arrow writes its unfilled buffer for a column's empty first chunk.
        pyarrow.csv.write_csv(
            arrays[part].combine_chunks(), text := pa.BufferOutputStream(), options
        )
        return text.getvalue()

    for text in thread_map(lines, spans(len(arrays), BLOCK_CELLS // max(len(columns), 1))):
        file.write(text)


def _column(values: pd.Series) -> pd.Series:
    numeric = pd.api.types.is_numeric_dtype(values.cat.categories if _is_coded(values) else values)
    return values if numeric else _as_text(values)


def _is_coded(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype)


def _needs_quotes(values: pd.Series) -> bool:
    return pd.api.types.is_string_dtype(values) and values.str.contains(r'[",\r\n]').any()


def _as_text(values: pd.Series) -> pd.Series:
    if _is_coded(values):
        labels = _as_text(pd.Series(values.cat.categories)).array
        return pd.Series(labels.take(values.cat.codes.to_numpy(), allow_fill=True))
    text = values.astype("str")
    if not (risky := text.str.match(_FORMULA)).any():
        return text
    return text.mask(risky & ~text.str.fullmatch(_NUMBER), "'" + text)


def unguarded(cell: str) -> str:
    return cell[1:] if re.match(f"'{_FORMULA}", cell) else cell
