"""Hudson's Fst as a ratio of sums (Bhatia et al. 2013), as plink2 --fst computes it."""

import numpy as np

from dashboard.core import progress
from dashboard.core.matrix import Matrix
from dashboard.core.parallel import spans

CHUNK_VARIANTS = 8192


class Frequencies:
    """The frequency of the `counted` allele, and the `copies` it rests on: (groups, variants)."""

    def __init__(
        self, matrix: Matrix, groups: list[np.ndarray], ploidy: np.ndarray, columns: np.ndarray
    ) -> None:
        """Count the alleles of each group of rows, every sample by its own ploidy."""
        counted, copies = np.zeros((2, len(groups), len(columns)), np.float32)
        for number, rows in enumerate(groups):
            progress.report("Counting alleles", number / len(groups))
            for level in np.unique(ploidy[rows]).tolist():
                moments = matrix.take(rows[ploidy[rows] == level], columns).moments()
                copies[number] += level * moments.count
                counted[number] += level * moments.count * moments.mean / 2
        self.counted = counted / np.maximum(copies, 1)
        self.copies = copies

    def between_groups(self) -> np.ndarray:
        """Return Fst (groups, groups); NaN where two groups have no variant to compare."""
        within, between = np.zeros((2, len(self.counted), len(self.counted)))
        for part in spans(self.counted.shape[1], CHUNK_VARIANTS):
            counted, other, diversity, usable = self._terms(part)
            within += diversity @ usable.T
            between += counted @ other.T
        fst = _ratio(within + within.T, between + between.T)
        np.fill_diagonal(fst, 0)
        return fst

    def by_variant(self) -> np.ndarray:
        """Return each variant's Fst between the first two groups."""
        counted, other, diversity, _ = self._terms(slice(None))
        return _ratio(diversity[0] + diversity[1], counted[0] * other[1] + counted[1] * other[0])

    def _terms(self, part: slice) -> tuple[np.ndarray, ...]:
        """Return p, 1 − p and the unbiased p(1 − p); all 0 where a group has under two copies."""
        counted, copies = self.counted[:, part].astype(float), self.copies[:, part]
        usable = (copies >= 2).astype(float)
        diversity = counted * (1 - counted) * copies / np.maximum(copies - 1, 1)
        return counted * usable, (1 - counted) * usable, diversity * usable, usable


def _ratio(within: np.ndarray, between: np.ndarray) -> np.ndarray:
    return 1 - within / np.where(between > 0, between, np.nan)
