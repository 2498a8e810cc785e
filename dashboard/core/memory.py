"""The memory that a fit may use, and reading mapped files without keeping them resident."""

import math
import mmap
import os
import re
import sys
from itertools import pairwise

import numpy as np

from dashboard.core.doors import advice
from dashboard.errors import EigenlensError

BUDGET = "EIGENLENS_MEMORY"
MB = 10**6
_SIZE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*([MGT])(i?)B?\s*", re.IGNORECASE)
# Touching one byte of a mapped file can make a whole huge page of it resident.
HUGE_PAGE_BYTES, PAGES_PER_READ = 2 << 20, 4


def budget() -> float:
    """Return the bytes that the user allows; infinity where they have set no limit."""
    if not (text := os.environ.get(BUDGET)):
        return math.inf
    if not (size := _SIZE.fullmatch(text)):
        raise EigenlensError(f"{BUDGET} is a size such as 800MB or 4GB, not {text!r}.")
    return float(size[1]) * (1024 if size[3] else 1000) ** (2 + "MGT".index(size[2].upper()))


def budget_name() -> str:
    return advice(BUDGET, page="the server")


def require(n_bytes: float, what: str, remedy: str) -> None:
    if n_bytes > (allowed := budget()):
        needed = f"{math.ceil(n_bytes / (10 * MB)) * 10}MB"
        way = advice(f"Set {BUDGET}={needed}", page="Ask whoever hosts it for more")
        raise EigenlensError(
            f"{what} needs up to {needed} of memory, and {budget_name()} allows "
            f"{allowed / MB:.0f}MB. {way}, or {remedy}."
        )


def mapping_of(array: np.ndarray) -> mmap.mmap | None:
    """Return the read-only file mapping that an array lies in, if it does."""
    owner: object = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return owner if isinstance(owner, mmap.mmap) and memoryview(owner).readonly else None


def read_rows(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Copy these rows, and hand back to the system the pages of the file that held them."""
    # Windows cannot be told this, and trims such pages by itself.
    if (mapping := mapping_of(array)) is None or sys.platform == "win32":
        return array[rows]
    out = np.empty((len(rows), *array.shape[1:]), array.dtype)
    turns = np.flatnonzero(np.diff(rows * array.strides[0] // HUGE_PAGE_BYTES)) + 1
    for start, stop in pairwise([0, *turns[PAGES_PER_READ - 1 :: PAGES_PER_READ], len(rows)]):
        out[start:stop] = array[rows[start:stop]]
        mapping.madvise(mmap.MADV_DONTNEED)
    return out
