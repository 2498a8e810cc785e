"""Which cells are numbers, and what they are worth."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_MISSING_WORDS = ("NA", "N/A", "NaN", "NULL", "None", "#N/A", "<NA>")
MISSING = pa.array(
    ["", ".", "-", "?"]
    + [case(word) for word in _MISSING_WORDS for case in (str, str.lower, str.upper, str.title)]
)
# Signs that group thousands, by decimal sign. With no known decimal sign, none is allowed.
_GROUPING = {None: "", ".": ", '’\u00a0\u202f", ",": ". '’\u00a0\u202f"}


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
