"""Finds duplicates and close relatives, where the markers can tell, and chooses who stays.

Kinship is KING-robust, but for the pairs of a hybrid, whose many heterozygous calls mislead KING.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from dashboard.core.doors import advice, mention
from dashboard.core.ledger import ROWS, Histogram, Step
from dashboard.core.matrix import DenseMatrix, Matrix
from dashboard.core.options import OPTIONS
from dashboard.core.sampling import evenly
from dashboard.genetics import king
from dashboard.genetics.cohort import Cohort
from dashboard.genetics.duplicates import find_copies
from dashboard.genetics.king import (
    PairCounts,
    UnsuitableError,
    all_pairs,
    bit_planes,
    count_pairs,
    pair_counts,
    to_drop,
)
from dashboard.genetics.measures import expected_heterozygosity
from dashboard.genetics.own_ancestry import OwnAncestry

STEP = Step("kinship", OPTIONS["kinship"].title, ROWS, "close relative", countable=True)
DUPLICATES = Step("duplicates", "Duplicates", ROWS, "duplicate", countable=True)
# KING's bounds lie at the geometric means between degrees.
DUPLICATE, FIRST_DEGREE, SECOND_DEGREE = 2**-1.5, 2**-2.5, OPTIONS["kinship"].usual
# Parent and child are opposite homozygotes only by error: at under this share of the variants at
# which strangers are. Siblings are at a quarter.
PARENT_OPPOSITE = 0.1
MIN_MARKERS, MAX_MARKERS = 1000, 65_536
# KING needs heterozygous calls. From the first inbreeding on, concordance looks for copies too.
PARTLY_INBRED, TOO_INBRED = 0.3, 0.9
# For unlinked markers, the standard error of kinship is about this over √(heterozygous calls).
UNLINKED_ERROR = 0.5
ERROR_SAMPLES, ERROR_STRETCHES = 64, 8
SD_PER_MEDIAN_GAP = 1.4826
SCREEN_ERRORS = 3
# The screen is quadratic. Up to this many samples it takes no longer than the fit does.
UNASKED_SAMPLES = 200_000
# Where families are most of a small cohort, they are its subject and not a nuisance.
SMALL_COHORT = 30
NO_PAIRS = np.empty((0, 2), np.int64)


@dataclass(frozen=True)
class Relatives:
    pairs: np.ndarray  # (pairs, 2): rows as read
    kinship: np.ndarray  # 0.5 for copies that only concordance could find
    ibs0: np.ndarray  # the share of the shared calls that are opposite homozygotes
    concordance: np.ndarray  # and the share that are the same
    degrees: tuple[str, ...]


NOBODY = Relatives(NO_PAIRS, np.empty(0), np.empty(0), np.empty(0), ())


def drop_relatives(
    cohort: Cohort, columns: np.ndarray, call_rates: np.ndarray, ancestry: Callable[[], OwnAncestry]
) -> Relatives:
    """`columns` are the kept variants that both sexes have two copies of."""
    if not (least := cohort.setting(STEP)):
        return NOBODY
    step, columns = replace(STEP, threshold=least), evenly(columns, MAX_MARKERS)
    if len(cohort.rows) > UNASKED_SAMPLES and cohort.options.kinship is None:
        slow = f"comparing all pairs of {len(cohort.rows):,} samples is slow"
        way = advice(mention("kinship", least), page=f"{least} typed under Filters, Relatives")
        cohort.skip(step, f"{slow}; ask with {way}")
        return NOBODY
    pairs, kinship = NO_PAIRS, np.empty(0)
    try:
        pairs, kinship, histogram = _by_kinship(cohort, columns, least, ancestry)
        step = replace(step, histogram=histogram)
    except UnsuitableError as why:
        step = replace(step, skipped=str(why))
    duplicates = replace(DUPLICATES, threshold=DUPLICATE)
    try:
        copies = _by_concordance(cohort, columns, everyone=bool(step.skipped))
    except UnsuitableError as why:
        copies = NO_PAIRS
        duplicates = replace(duplicates, skipped=str(why) if step.skipped else "")
    pairs, first = np.unique(np.vstack([pairs, copies]), axis=0, return_index=True)
    found = _described(cohort, columns, pairs, np.append(kinship, [0.5] * len(copies))[first])
    _leave_out(cohort, found, call_rates, step, duplicates)
    return found


def _leave_out(
    cohort: Cohort, found: Relatives, call_rates: np.ndarray, step: Step, duplicates: Step
) -> None:
    copies = to_drop(found.pairs[found.kinship > DUPLICATE], call_rates)
    dropped = to_drop(found.pairs[~np.isin(found.pairs, copies).any(axis=1)], call_rates)
    fewest = min(SMALL_COHORT, len(cohort.rows) / 2) if cohort.options.kinship is None else 0
    n_left = len(cohort.rows) - len(copies)
    if n_left < fewest:
        duplicates = replace(duplicates, skipped=f"most samples are copies, of only {n_left}")
    if len(dropped) and (n_left := n_left - len(dropped)) < fewest:
        step = replace(step, skipped=f"most samples are related, and only {n_left} would be left")
    for one, rows in ((step, dropped), (duplicates, copies)):
        cohort.leave_out(one, np.isin(cohort.rows, () if one.skipped else rows))


def _by_concordance(cohort: Cohort, columns: np.ndarray, everyone: bool) -> np.ndarray:
    unjudged = (cohort.ploidy != 2) | (cohort.inbreeding > PARTLY_INBRED) | everyone
    if len(samples := np.flatnonzero(unjudged[cohort.rows])) < 2:
        return NO_PAIRS
    if not len(columns):
        raise UnsuitableError("it needs autosomes")
    return find_copies(cohort.matrix, samples, columns, cohort.moments.mean[columns])


def _by_kinship(
    cohort: Cohort, columns: np.ndarray, least: float, ancestry: Callable[[], OwnAncestry]
) -> tuple[np.ndarray, np.ndarray, Histogram]:
    """Return the close pairs, as rows of the cohort's matrix."""
    outbred = np.flatnonzero(((cohort.ploidy == 2) & (cohort.inbreeding < TOO_INBRED))[cohort.rows])
    if len(outbred) < 2:
        raise UnsuitableError("it needs diploids with heterozygous calls")
    if not len(columns):
        raise UnsuitableError("it needs autosomes")
    if len(columns) < MIN_MARKERS:
        raise UnsuitableError(f"it needs thousands of markers, and there are {len(columns):,}")
    few = cohort.matrix.take(evenly(outbred, ERROR_SAMPLES), columns)
    if _holds_dosages(few):
        raise UnsuitableError("it needs calls, and these are dosages")
    error, usual = _error(few)
    # So many standard errors that one false pair among all is unlikely.
    doubt = error * np.sqrt(2 * np.log(100 * len(outbred) ** 2 / 2))
    if doubt > FIRST_DEGREE * np.sqrt(np.median(usual.support)):
        raise UnsuitableError("the markers are too few or too linked to tell siblings from chance")
    is_hybrid = ancestry().is_hybrid[outbred]
    # The commonest variants tell most.
    commonest = columns[np.argsort(np.abs(cohort.moments.mean[columns] - 1))]
    bar = max(least, doubt / usual.support.max() ** 0.5)
    pairs = king.candidates(
        cohort.matrix, outbred[~is_hybrid], commonest, bar, SCREEN_ERRORS * error
    )
    counts = count_pairs(cohort.matrix, columns, pairs)
    parts = [(pairs, counts.kinship, counts.support)]
    parts += _of_hybrids(ancestry(), outbred[is_hybrid], outbred, least)
    pairs, kinship, support = map(np.concatenate, zip(*parts, strict=True))
    close = (kinship > least) & (kinship * np.sqrt(support) > doubt)
    shown = np.concatenate([usual.kinship[usual.kinship <= least], kinship[kinship > least]])
    histogram = Histogram.of("kinship: all close pairs, and some others", shown, -0.125, 0.5)
    return pairs[close], kinship[close], histogram


def _of_hybrids(
    ancestry: OwnAncestry, hybrids: np.ndarray, everyone: np.ndarray, least: float
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Yield the close pairs, their kinship, and the heterozygous calls that it is worth."""
    partners = np.zeros(everyone.max() + 1, int)
    for pairs, kinship, shared in ancestry.kinships(hybrids, everyone):
        wanted = (kinship > least) & (pairs[:, 0] != pairs[:, 1])
        partners += np.bincount(pairs[wanted, 0], minlength=len(partners))
        if np.count_nonzero(partners > king.MAX_PARTNERS) >= king.SCREEN_ROWS:
            raise UnsuitableError(king.AS_IN_A_CROSS)
        yield np.sort(pairs[wanted]), kinship[wanted], shared[wanted] / 2


def _described(
    cohort: Cohort, columns: np.ndarray, pairs: np.ndarray, kinship: np.ndarray
) -> Relatives:
    if not len(pairs):
        return NOBODY
    counts = count_pairs(cohort.matrix, columns, pairs)
    # Strangers are opposite homozygotes half as often as they are both heterozygous.
    chances = expected_heterozygosity(cohort.moments.mean[columns])
    of_strangers = counts.support * (chances @ chances) / chances.sum() / 2
    first = np.where(
        counts.opposite < PARENT_OPPOSITE * of_strangers, "parent and child", "siblings"
    )
    degrees = np.select(
        [kinship > DUPLICATE, kinship > FIRST_DEGREE, kinship > SECOND_DEGREE],
        ["duplicate", first, "second degree"],
        "third degree or more",
    )
    ibs0, concordance = counts.opposite / counts.shared, 1 - counts.mismatch
    return Relatives(cohort.rows[pairs], kinship, ibs0, concordance, tuple(degrees.tolist()))


def _holds_dosages(matrix: Matrix) -> bool:
    if not isinstance(matrix, DenseMatrix):
        return False
    return bool((np.abs(matrix.values - matrix.values.round()) > 0.2).mean() > 0.05)


def _error(few: Matrix) -> tuple[float, PairCounts]:
    """Return the standard error of kinship times √h, and the counts of these samples' pairs.

    It comes from how far distant stretches of the genome disagree, so it includes linkage.
    """
    planes, pairs = bit_planes(few, np.arange(few.shape[1])), all_pairs(few.shape[0])
    stretches = np.array_split(planes, ERROR_STRETCHES, axis=2)
    counts = np.array([pair_counts(part, pairs, few.is_fast) for part in stretches])
    first, second = np.split(np.array([PairCounts(*part).kinship for part in counts]), 2)
    whole = PairCounts(*counts.sum(axis=0))
    gaps = np.abs(first - second) * np.sqrt(whole.support / (2 * ERROR_STRETCHES))
    # Pairs from different populations are far below zero and noisier, and in no danger.
    gaps = gaps[np.isfinite(gaps) & (whole.kinship > -SECOND_DEGREE)]
    measured = SD_PER_MEDIAN_GAP * float(np.median(gaps)) if len(gaps) >= 10 else 0
    return max(measured, UNLINKED_ERROR), whole
