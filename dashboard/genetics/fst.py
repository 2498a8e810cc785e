"""Hudson's Fst as a ratio of sums (Bhatia et al. 2013), as plink2 --fst computes it."""

import numpy as np

from dashboard.core import progress
from dashboard.core.matrix import Matrix, Moments
from dashboard.core.options import FitOptions
from dashboard.core.parallel import spans
from dashboard.core.sampling import evenly
from dashboard.genetics.measures import CallCounts, expected_heterozygosity, heterozygous_calls

CHUNK_VARIANTS = JUDGED_VARIANTS = 8192
JACKKNIFE_BLOCKS = 100
# A group's calls count as single alleles as its share of the expected heterozygous ones falls from
# this to none. Subdivision alone seldom takes it so low.
OUTBRED_SHARE = 0.5


class Frequencies:
    """The frequency of the `counted` allele, and the `copies` it rests on: (groups, variants)."""

    def __init__(
        self,
        matrix: Matrix,
        groups: list[np.ndarray],
        ploidy: np.ndarray,
        columns: np.ndarray,
        options: FitOptions,
    ) -> None:
        """Count each sample by its ploidy. What the calls say of that is judged by group."""
        counted, copies = np.zeros((2, len(groups), len(columns)), np.float32)
        selfing = options.filters == "default" and not options.ploidy
        for number, rows in enumerate(groups):
            progress.report("Counting alleles", number / len(groups))
            levels = ploidy[rows] if options.ploidy else _as_called(matrix, rows, columns, ploidy)
            for level in np.unique(levels).tolist():
                moments = matrix.take(rows[levels == level], columns).moments()
                worth = 2 / (1 + _inbreeding(moments)) if selfing and level == 2 else level
                copies[number] += worth * moments.count
                counted[number] += worth * moments.count * moments.mean / 2
            counted[number] /= np.maximum(copies[number], 1)
        self.counted, self.copies = counted, copies

    def between_groups(self) -> tuple[np.ndarray, np.ndarray]:
        """Return Fst and its standard error, both (groups, groups); NaN without shared variants.

        The error is the jackknife's, over blocks of consecutive variants.
        """
        n_variants = self.counted.shape[1]
        blocks = spans(n_variants, -(-n_variants // JACKKNIFE_BLOCKS))
        within, between = np.array([self._sums(block) for block in blocks]).swapaxes(0, 1)
        totals = within.sum(axis=0), between.sum(axis=0)
        fst, used = _ratio(*totals), between > 0
        shifts = np.where(used, _ratio(totals[0] - within, totals[1] - between) - fst, 0)
        count = np.where(used.sum(axis=0) > 1, used.sum(axis=0), np.nan)
        spread = np.square(shifts).sum(axis=0) - shifts.sum(axis=0) ** 2 / count
        errors = np.sqrt(np.maximum(spread, 0) * (count - 1) / count)
        np.fill_diagonal(fst, 0)
        np.fill_diagonal(errors, 0)
        return fst, errors

    def by_variant(self) -> np.ndarray:
        """Return each variant's Fst between the first two groups."""
        counted, other, diversity, _ = self._terms(slice(None))
        return _ratio(diversity[0] + diversity[1], counted[0] * other[1] + counted[1] * other[0])

    def _sums(self, block: slice) -> tuple[np.ndarray, np.ndarray]:
        within, between = np.zeros((2, len(self.counted), len(self.counted)))
        for start in range(block.start, block.stop, CHUNK_VARIANTS):
            counted, other, diversity, usable = self._terms(
                slice(start, min(start + CHUNK_VARIANTS, block.stop))
            )
            within += diversity @ usable.T
            between += counted @ other.T
        return within + within.T, between + between.T

    def _terms(self, part: slice) -> tuple[np.ndarray, ...]:
        """Return p, 1 − p and the unbiased p(1 − p); all 0 where a group has under two copies."""
        counted, copies = self.counted[:, part].astype(float), self.copies[:, part]
        usable = (copies >= 2).astype(float)
        diversity = counted * (1 - counted) * copies / np.maximum(copies - 1, 1)
        return counted * usable, (1 - counted) * usable, diversity * usable, usable


def _as_called(
    matrix: Matrix, rows: np.ndarray, columns: np.ndarray, ploidy: np.ndarray
) -> np.ndarray:
    """Return the ploidy of these rows, with 1 for pseudo-haploids."""
    some = matrix.take(rows, evenly(columns, JUDGED_VARIANTS))
    counts = CallCounts(some, np.arange(some.shape[1]), some.moments().mean)
    return counts.measures(ploidy[rows], is_given=False).ploidy


def _inbreeding(moments: Moments) -> float:
    expected = (moments.count * expected_heterozygosity(moments.mean)).sum()
    share = heterozygous_calls(moments).sum() / expected if expected else 1
    return float(np.clip(1 - share / OUTBRED_SHARE, 0, 1))


def _ratio(within: np.ndarray, between: np.ndarray) -> np.ndarray:
    return 1 - within / np.where(between > 0, between, np.nan)
