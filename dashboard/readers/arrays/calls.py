"""Genotypes given as a plain matrix of allele counts."""

import numpy as np

from dashboard.core.matrix import BLOCK_CELLS, Matrix
from dashboard.core.parallel import spans, thread_map
from dashboard.core.wording import listed
from dashboard.genetics.packed import MISSING, ONE, TWO, ZERO, PackedGenotypes, pack

MISSING_MARKS = (-1, 9, -9)


def first_non_count(values: np.ndarray) -> tuple[int, int] | None:
    """Return the row and column of the first value that is no 0, 1, 2 or missing call."""
    for rows in spans(len(values), BLOCK_CELLS // max(values.shape[1], 1)):
        block = values[rows]
        allowed = np.isnan(block)
        for value in (0, 1, 2, *MISSING_MARKS):
            allowed |= block == value
        if not allowed.all():
            row, column = np.argwhere(~allowed)[0]
            return rows.start + int(row), int(column)
    return None


def holds_counts(values: np.ndarray) -> bool:
    """Is this a matrix of 0, 1 and 2, with NaN, -1, 9 or -9 for a missing call?"""
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        return False
    return first_non_count(values) is None and any(_occurs(values, n) for n in (0, 1, 2))


def packed_counts(
    values: np.ndarray, ploidy: int | None = None
) -> tuple[Matrix, int, dict[str, str]]:
    """Pack samples × variants that pass `holds_counts`. Also return the ploidy, and facts.

    Unless the format states the ploidy, calls that are never 2 are haploid.
    """
    facts = {}
    if ploidy is None:
        ploidy = 2 if _occurs(values, 2) else 1
        facts["Calls"] = "0, 1 and 2: diploid" if ploidy == 2 else "only 0 and 1: haploid"
    if marks := [mark for mark in MISSING_MARKS if _occurs(values, mark)]:
        facts["Read as missing"] = listed(marks)

    def packed(columns: slice) -> np.ndarray:
        block = values[:, columns].T
        codes = np.full_like(block, MISSING, np.uint8)
        for count, code in enumerate((ZERO, ONE if ploidy == 2 else TWO, TWO)):
            codes[block == count] = code
        return pack(codes)

    parts = spans(values.shape[1], max(64, BLOCK_CELLS // len(values)))
    rows = np.concatenate(list(thread_map(packed, parts)))
    return PackedGenotypes(rows, len(values)), ploidy, facts


def _occurs(values: np.ndarray, value: int) -> bool:
    parts = spans(len(values), BLOCK_CELLS // max(values.shape[1], 1))
    return any((values[rows] == value).any() for rows in parts)
