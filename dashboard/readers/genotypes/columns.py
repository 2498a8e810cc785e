"""Lines of blank-separated fields, split by Arrow and never one by one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.core.parallel import thread_map
from dashboard.errors import InputError
from dashboard.genetics.dataset import REPETITIVE
from dashboard.readers.streams import COPY_AGAIN, line_blocks

TEXT = pa.large_string()


@dataclass(frozen=True)
class SplitLines:
    """Some lines of a file, as lists of text."""

    path: Path
    fields: pa.ListArray
    line_numbers: np.ndarray

    def __len__(self) -> int:
        return len(self.fields)

    @property
    def widths(self) -> np.ndarray:
        return pc.list_value_length(self.fields).to_numpy()

    def below(self, index: int) -> "SplitLines":
        return SplitLines(self.path, self.fields[index + 1 :], self.line_numbers[index + 1 :])

    def column(self, index: int) -> pa.Array:
        return pc.list_element(self.fields, index)

    def frame(self, names: Sequence[str]) -> pd.DataFrame:
        return pa.table({name: self.column(i) for i, name in enumerate(names)}).to_pandas()

    def refuse(self, bad: np.ndarray, problem: str) -> None:
        """Raise for the first of these lines that is marked as bad."""
        if bad.any():
            raise InputError(self.path, problem, f"line {self.line_numbers[bad.argmax()]:,}")

    def require_width(self, width: int, reason: str = "", *, or_more: bool = False) -> None:
        bad = self.widths < width if or_more else self.widths != width
        if bad.any():
            found = self.widths[bad.argmax()]
            self.refuse(bad, f"{found:,} columns where {width:,} belong{reason}. {COPY_AGAIN}")

    def positions(self, index: int) -> np.ndarray:
        """Return a column of base-pair positions, which R likes to write as 1e+05."""
        text = self.column(index)
        try:
            return text.cast(pa.int64()).to_numpy()
        except pa.ArrowInvalid:
            fits = pc.match_substring_regex(text, r"^[-+]?\d{1,12}(\.\d*)?([eE]\+?0?\d)?$")
            self.refuse(~np.asarray(fits), "the position is no number. Correct that line.")
            return text.cast(pa.float64()).to_numpy().clip(-1e18, 1e18).round().astype(np.int64)


def split_lines(block: bytes) -> pa.Array:
    text = pa.array([block.decode(errors="replace").removesuffix("\n")], TEXT)
    return pc.split_pattern(text, "\n").flatten()


def row_blocks(path: Path, comment: str = "##") -> Iterator[SplitLines]:
    """Yield a file's lines, without blank ones and comments. It must have some."""

    def split(block: bytes) -> tuple[pa.ListArray, np.ndarray]:
        lines = pc.ascii_trim_whitespace(split_lines(block))
        keep = np.asarray(pc.not_equal(lines, "")) & ~np.asarray(pc.starts_with(lines, comment))
        return pc.ascii_split_whitespace(lines if keep.all() else lines.filter(keep)), keep

    first_line, n_rows = 1, 0
    for fields, keep in thread_map(split, line_blocks(path)):
        if len(fields):
            yield SplitLines(path, fields, first_line + np.flatnonzero(keep))
        first_line, n_rows = first_line + len(keep), n_rows + len(fields)
    if not n_rows:
        raise InputError(path, f"the file is empty. {COPY_AGAIN}")


def all_rows(path: Path, comment: str = "##") -> SplitLines:
    return joined(list(row_blocks(path, comment)))


def joined(blocks: list[SplitLines]) -> SplitLines:
    fields = pa.concat_arrays([rows.fields for rows in blocks])
    line_numbers = np.concatenate([rows.line_numbers for rows in blocks])
    return SplitLines(blocks[0].path, fields, line_numbers)


def coded(variants: pa.Table) -> pa.Table:
    """Hold the columns whose few words repeat as numbers into a list of those words."""
    for index, name in enumerate(variants.column_names):
        if name in REPETITIVE:
            variants = variants.set_column(index, name, variants[name].dictionary_encode())
    return variants
