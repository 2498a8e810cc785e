"""Tables as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.csv

# A spreadsheet runs a cell that starts like this, unless it is a plain number.
# Text that looks guarded already is guarded again, so that a reader can always take one off.
_FORMULA = r"'*[=+\-@\t\r]"
_NUMBER = r"[+-]?\d+(?:\.\d*)?"


def write_csv(table: pd.DataFrame, file: IO[bytes]) -> None:
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(_as_text(pd.Series(table.columns)))
    file.write(header.getvalue().encode())
    columns = [_column(values) for _, values in table.items()]
    texts = (values for values in columns if pd.api.types.is_string_dtype(values))
    # Arrow quotes either all text or none, and bare cells suit awk and cut better.
    quoting = "needed" if any(text.str.contains(r'[",\r\n]').any() for text in texts) else "none"
    arrays = pa.table([pa.array(values) for values in columns], list(map(str, range(len(columns)))))
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting)
    # Arrow writes its unfilled buffer for a column's empty first chunk.
    pyarrow.csv.write_csv(arrays.combine_chunks(), file, options)


def _column(values: pd.Series) -> pd.Series:
    categorical = isinstance(values.dtype, pd.CategoricalDtype)
    numeric = pd.api.types.is_numeric_dtype(values.cat.categories if categorical else values)
    return values if numeric else _as_text(values)


def _as_text(values: pd.Series) -> pd.Series:
    if isinstance(values.dtype, pd.CategoricalDtype):
        labels = _as_text(pd.Series(values.cat.categories)).array
        return pd.Series(labels.take(values.cat.codes.to_numpy(), allow_fill=True))
    text = values.astype("str")
    if not (risky := text.str.match(_FORMULA)).any():
        return text
    return text.mask(risky & ~text.str.fullmatch(_NUMBER), "'" + text)


def unguarded(cell: str) -> str:
    return cell[1:] if re.match(f"'{_FORMULA}", cell) else cell
