"""Finds duplicates and close relatives, where the markers can tell, and chooses who stays.

Kinship is KING-robust (Manichaikul et al. 2010), as plink2 --make-king computes it.
"""

import heapq
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from dashboard.core import progress
from dashboard.core.ledger import ROWS, Histogram, Step
from dashboard.core.matrix import BLOCK_CELLS, DenseMatrix, Matrix
from dashboard.core.options import OPTIONS
from dashboard.core.parallel import spans, thread_map
from dashboard.core.sampling import evenly
from dashboard.genetics.cohort import Cohort
from dashboard.genetics.contigs import is_sex_or_organelle, plink_human_codes
from dashboard.genetics.packed import CODE_OF_COUNT, MISSING, PackedGenotypes
from dashboard.genetics.streaming import StreamedGenotypes

STEP = Step("kinship", "Relatives", ROWS, "close relative", countable=True)
DUPLICATES = Step("duplicates", "Duplicates", ROWS, "duplicate", countable=True)
# KING's bounds lie at the geometric means between degrees.
DUPLICATE, FIRST_DEGREE, SECOND_DEGREE = 2**-1.5, 2**-2.5, OPTIONS["kinship"].usual
MIN_MARKERS, MAX_MARKERS, SCREEN_MARKERS = 1000, 65_536, 8192
# For unlinked markers, the standard error of kinship is about this over √(heterozygous calls).
UNLINKED_ERROR = 0.5
ERROR_SAMPLES, ERROR_STRETCHES = 64, 8
SD_PER_MEDIAN_GAP = 1.4826
SCREEN_ERRORS = 3
# Up to this many words in all pairs are compared sooner than the screen compiles.
UNSCREENED_WORDS = 3e7
SCREEN_ROWS, MAX_PARTNERS = 64, 800
# The screen is quadratic. Up to this many samples it takes no longer than the fit does.
UNASKED_SAMPLES = 200_000
# Where families are most of a small cohort, they are its subject and not a nuisance.
SMALL_COHORT = 30

WORD = 64
PLANE_VARIANTS = 8192


@dataclass(frozen=True)
class Relatives:
    pairs: np.ndarray  # (pairs, 2): rows as read
    kinship: np.ndarray


NOBODY = Relatives(np.empty((0, 2), np.int64), np.empty(0))


class _UnsuitableError(Exception):
    """Says why kinship cannot be judged."""


def drop_relatives(cohort: Cohort, call_rates: np.ndarray) -> Relatives:
    if not (least := cohort.setting(STEP)):
        return NOBODY
    step = replace(STEP, threshold=least)
    try:
        found, histogram = _find(cohort, least)
    except _UnsuitableError as why:
        cohort.skip(step, str(why))
        return NOBODY
    step = replace(step, histogram=histogram)
    dropped = _to_drop(found.pairs, call_rates)
    n_left = len(cohort.rows) - len(dropped)
    if cohort.options.kinship is None and n_left < min(SMALL_COHORT, len(cohort.rows) / 2):
        cohort.skip(step, f"most samples are related, and only {n_left} would be left")
        return found
    twins = found.pairs[found.kinship > DUPLICATE]
    copies = np.intersect1d(dropped, _to_drop(twins, call_rates))
    cohort.leave_out(step, np.isin(cohort.rows, dropped))
    if len(cohort.rows) == n_left:
        cohort.books.leave_out(replace(DUPLICATES, threshold=DUPLICATE), copies)
    return found


def _find(cohort: Cohort, least: float) -> tuple[Relatives, Histogram]:
    diploids = np.flatnonzero(cohort.ploidy[cohort.rows] == 2)
    columns = evenly(_autosomal(cohort), MAX_MARKERS)
    if len(diploids) < 2:
        raise _UnsuitableError("it needs diploid calls")
    if not len(columns):
        raise _UnsuitableError("it needs autosomes")
    if len(columns) < MIN_MARKERS:
        raise _UnsuitableError(f"it needs thousands of markers, and there are {len(columns):,}")
    if len(diploids) > UNASKED_SAMPLES and cohort.options.kinship is None:
        raise _UnsuitableError(
            f"comparing all pairs of {len(diploids):,} samples is slow; ask with --kinship {least}"
        )
    few = cohort.matrix.take(evenly(diploids, ERROR_SAMPLES), columns)
    if _holds_dosages(few):
        raise _UnsuitableError("it needs calls, and these are dosages")
    error, typical, support = _error(few)
    # So many standard errors that one false pair among all is unlikely.
    doubt = error * np.sqrt(2 * np.log(100 * len(diploids) ** 2 / 2))
    if doubt > FIRST_DEGREE * np.sqrt(np.median(support)):
        raise _UnsuitableError("the markers are too few or too linked to tell siblings from chance")

    pairs = _candidates(cohort, diploids, columns, max(least, doubt / support.max() ** 0.5), error)
    kinship, support = pair_kinship(cohort.matrix, columns, pairs)
    close = (kinship > least) & (kinship * np.sqrt(support) > doubt)
    shown = np.concatenate([typical[typical <= least], kinship[kinship > least]])
    histogram = Histogram.of("kinship: all close pairs, and some others", shown, -0.125, 0.5)
    return Relatives(cohort.rows[pairs[close]], kinship[close]), histogram


def _autosomal(cohort: Cohort) -> np.ndarray:
    """Sex contigs may be in the fit, but males are haploid there."""
    contigs = cohort.variants["chromosome"]
    special = is_sex_or_organelle(contigs) | contigs.isin(plink_human_codes(cohort.variants))
    return cohort.columns[~special.to_numpy()[cohort.columns]]


def _holds_dosages(matrix: Matrix) -> bool:
    if not isinstance(matrix, DenseMatrix):
        return False
    return bool((np.abs(matrix.values - matrix.values.round()) > 0.2).mean() > 0.05)


def _error(few: Matrix) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the standard error of kinship times √h, and these samples' kinships and h.

    It comes from how far distant stretches of the genome disagree, so it includes linkage.
    """
    planes, pairs = bit_planes(few, np.arange(few.shape[1])), all_pairs(few.shape[0])
    stretches = np.array_split(planes, ERROR_STRETCHES, axis=2)
    counts = np.array([pair_counts(part, pairs) for part in stretches])
    first, second = np.split(np.array([from_counts(part)[0] for part in counts]), 2)
    kinship, support = from_counts(counts.sum(axis=0))
    gaps = np.abs(first - second) * np.sqrt(support / (2 * ERROR_STRETCHES))
    # Pairs from different populations are far below zero and noisier, and in no danger.
    gaps = gaps[np.isfinite(gaps) & (kinship > -SECOND_DEGREE)]
    measured = SD_PER_MEDIAN_GAP * float(np.median(gaps)) if len(gaps) >= 10 else 0
    return max(measured, UNLINKED_ERROR), kinship, support


def _candidates(
    cohort: Cohort, samples: np.ndarray, columns: np.ndarray, least: float, error: float
) -> np.ndarray:
    """Return the pairs of these samples that could be closer than `least`."""
    n_samples = len(samples)
    if n_samples**2 / 2 * len(columns) / WORD <= UNSCREENED_WORDS:
        return samples[all_pairs(n_samples)]
    from dashboard.genetics.kinship_kernel import STRIDE, screen

    # The commonest variants tell most. Shuffled, each stage samples the whole genome.
    commonest = columns[np.argsort(np.abs(cohort.moments.mean[columns] - 1))[:SCREEN_MARKERS]]
    shuffled = np.random.default_rng(0).permutation(commonest)
    parts = spans(len(shuffled), WORD * STRIDE)
    stages = np.zeros((len(parts), n_samples, 3, STRIDE), np.uint64)
    for words, part in zip(stages, parts, strict=True):
        planes = bit_planes(cohort.matrix, np.sort(shuffled[part]))
        words[..., : planes.shape[2]] = planes[samples]
    stage = f"Screening {n_samples * (n_samples - 1) // 2:,} pairs for relatives"

    def some(rows: slice) -> np.ndarray:
        progress.report(stage, (rows.start / n_samples) ** 2)
        found = np.empty((SCREEN_ROWS * MAX_PARTNERS, 2), np.int64)
        count = screen(stages, rows.start, rows.stop, least, SCREEN_ERRORS * error, found)
        if count < 0:
            raise _UnsuitableError("samples look related to hundreds of others, as in a cross")
        return found[:count].copy()

    return samples[np.concatenate(list(thread_map(some, spans(n_samples, SCREEN_ROWS))))]


def _to_drop(pairs: np.ndarray, call_rates: np.ndarray) -> np.ndarray:
    """Keep first whoever has the fewest relatives left, then the best called; drop theirs."""
    partners = defaultdict(set)
    for one, other in pairs.tolist():
        partners[one].add(other)
        partners[other].add(one)
    queue = sorted((len(others), -call_rates[row], row) for row, others in partners.items())
    dropped: list[int] = []
    while queue:
        for relative in partners.pop(heapq.heappop(queue)[2], ()):
            dropped.append(relative)
            for row in partners.pop(relative) & partners.keys():
                partners[row].discard(relative)
                heapq.heappush(queue, (len(partners[row]), -call_rates[row], row))
    return np.array(dropped, np.int64)


def bit_planes(matrix: Matrix, columns: np.ndarray) -> np.ndarray:
    """Return words (samples, 3, ⌈variants / 64⌉): is a call heterozygous, homozygous, or 0?"""
    n_samples, n_words = matrix.shape[0], -(-len(columns) // WORD)
    planes = np.empty((n_samples, 3, n_words), np.uint64)

    def fill(words: slice) -> None:
        chosen = columns[WORD * words.start : WORD * words.stop]
        codes = np.full((WORD * (words.stop - words.start), n_samples), MISSING, np.uint8)
        codes[: len(chosen)] = _codes(matrix, chosen)
        low, high = _words(codes & 1), _words(codes >> 1)
        planes[:, :, words] = np.stack([high & ~low, ~(high ^ low), high & low], axis=1)

    list(thread_map(fill, spans(n_words, 4 * BLOCK_CELLS // (WORD * n_samples))))
    return planes


def pair_counts(planes: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Count the variants where only the first of a pair (pairs, 2) is heterozygous, only the
    second, both, and where they are opposite homozygotes: (4, pairs).
    """

    def some(part: slice) -> np.ndarray:
        (het, hom, zero), (het2, hom2, zero2) = (
            planes[side].transpose(1, 0, 2) for side in pairs[part].T
        )
        kinds = het & hom2, hom & het2, het & het2, hom & hom2 & (zero ^ zero2)
        return np.array([np.bitwise_count(bits).sum(axis=1, dtype=np.int32) for bits in kinds])

    parts = spans(len(pairs), BLOCK_CELLS // (16 * planes.shape[2]))
    return np.hstack([np.empty((4, 0), np.int32), *thread_map(some, parts)])


def from_counts(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the kinship of each pair, and the heterozygous calls that it rests on.

    Kinship is 1/2 − Σ(g − g′)² / 4h, with h the fewer heterozygous calls where both are called.
    """
    first, second, both, opposite = counts
    distance, support = first + second + 4 * opposite, both + np.minimum(first, second)
    return 0.5 - distance / np.where(support > 0, 4 * support, np.nan), support


def pair_kinship(
    matrix: Matrix, columns: np.ndarray, pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return `from_counts` for these pairs of rows, holding few variants' planes at a time."""
    involved, places = np.unique(pairs, return_inverse=True)
    counts = np.zeros((4, len(pairs)), np.int32)
    for part in spans(len(columns) if len(pairs) else 0, PLANE_VARIANTS):
        progress.report("Measuring kinship", part.start / len(columns))
        some = matrix.take(involved, columns[part])
        counts += pair_counts(bit_planes(some, np.arange(some.shape[1])), places.reshape(-1, 2))
    return from_counts(counts)


def all_pairs(n_samples: int) -> np.ndarray:
    return np.column_stack(np.triu_indices(n_samples, 1))


def _codes(matrix: Matrix, columns: np.ndarray) -> np.ndarray:
    if isinstance(matrix, PackedGenotypes | StreamedGenotypes):
        return matrix.codes(columns)
    values = matrix.block(columns=columns).T
    calls = CODE_OF_COUNT[np.nan_to_num(values).round().astype(np.intp)]
    return np.where(np.isnan(values), MISSING, calls)


def _words(bits: np.ndarray) -> np.ndarray:
    """Pack bits (variants, samples) into words (samples, variants / 64)."""
    packed = bits[0::8].copy()
    for bit in range(1, 8):
        packed |= bits[bit::8] * np.uint8(1 << bit)
    return np.ascontiguousarray(packed.T).view(np.uint64)
