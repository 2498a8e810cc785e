"""Compares pairs of samples as bits, for KING-robust (Manichaikul et al. 2010) and concordance."""

import heapq
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from dashboard.core import progress
from dashboard.core.matrix import BLOCK_CELLS, Matrix
from dashboard.core.parallel import spans, thread_map
from dashboard.genetics.packed import CODE_OF_COUNT, MISSING, PackedGenotypes
from dashboard.genetics.streaming import StreamedGenotypes

WORD = 64
PLANE_VARIANTS = 8192
# Up to this many words in all pairs are compared sooner than the screen compiles.
UNSCREENED_WORDS = 3e7
SCREEN_MARKERS, SCREEN_ROWS, MAX_PARTNERS = 8192, 64, 800
AS_IN_A_CROSS = "samples look related to hundreds of others, as in a cross"


class UnsuitableError(Exception):
    """Says why pairs cannot be judged."""


class PairCounts(NamedTuple):
    """For each pair, counts of the variants at which both samples have a call."""

    first: np.ndarray  # only the first is heterozygous
    second: np.ndarray
    both: np.ndarray
    opposite: np.ndarray  # homozygotes
    shared: np.ndarray  # all of them

    @property
    def distance(self) -> np.ndarray:
        """Σ(g − g′)²."""
        return self.first + self.second + 4 * self.opposite

    @property
    def support(self) -> np.ndarray:
        """The heterozygous calls of the sample that has fewer."""
        return self.both + np.minimum(self.first, self.second)

    @property
    def kinship(self) -> np.ndarray:
        """As plink2 --make-king computes it."""
        return 0.5 - self.distance / np.where(self.support > 0, 4 * self.support, np.nan)

    @property
    def mismatch(self) -> np.ndarray:
        """The share of the calls that differ."""
        differing = self.first + self.second + self.opposite
        return differing / np.where(self.shared > 0, self.shared, np.nan)

    def take(self, pairs: np.ndarray) -> "PairCounts":
        return PairCounts(*(values[pairs] for values in self))


def candidates(
    matrix: Matrix, samples: np.ndarray, columns: np.ndarray, least: float, slack: float
) -> np.ndarray:
    """Return the pairs of these samples whose kinship could pass `least`. The best columns lead."""
    n_samples = len(samples)
    if n_samples**2 / 2 * len(columns) / WORD <= UNSCREENED_WORDS:
        return samples[all_pairs(n_samples)]
    from dashboard.genetics.kinship_kernel import STRIDE, screen

    # Shuffled, each stage samples the whole genome.
    shuffled = np.random.default_rng(0).permutation(columns[:SCREEN_MARKERS])
    parts = spans(len(shuffled), WORD * STRIDE)
    stages = np.zeros((len(parts), n_samples, 3, STRIDE), np.uint64)
    for words, part in zip(stages, parts, strict=True):
        planes = bit_planes(matrix, np.sort(shuffled[part]))
        words[..., : planes.shape[2]] = planes[samples]
    stage = f"Screening {n_samples * (n_samples - 1) // 2:,} pairs for relatives"

    def some(rows: slice) -> np.ndarray:
        progress.report(stage, (rows.start / n_samples) ** 2)
        found = np.empty((SCREEN_ROWS * MAX_PARTNERS, 2), np.int64)
        if (count := screen(stages, rows.start, rows.stop, least, slack, found)) < 0:
            raise UnsuitableError(AS_IN_A_CROSS)
        return found[:count].copy()

    return samples[np.concatenate(list(thread_map(some, spans(n_samples, SCREEN_ROWS))))]


def bit_planes(matrix: Matrix, columns: np.ndarray) -> np.ndarray:
    """Return words (samples, 3, ⌈variants / 64⌉): is a call heterozygous, homozygous, or 0?"""
    n_samples, n_words = matrix.shape[0], -(-len(columns) // WORD)
    planes = np.empty((n_samples, 3, n_words), np.uint64)

    def fill(words: slice) -> None:
        chosen = columns[WORD * words.start : WORD * words.stop]
        codes = np.full((WORD * (words.stop - words.start), n_samples), MISSING, np.uint8)
        codes[: len(chosen)] = codes_of(matrix, chosen)
        low, high = _words(codes & 1), _words(codes >> 1)
        planes[:, :, words] = np.stack([high & ~low, ~(high ^ low), high & low], axis=1)

    list(thread_map(fill, spans(n_words, 4 * BLOCK_CELLS // (WORD * n_samples))))
    return planes


def pair_counts(planes: np.ndarray, pairs: np.ndarray, compiled: bool) -> np.ndarray:
    """Return the fields of PairCounts as (5, pairs)."""

    def by_kernel(part: slice) -> np.ndarray:
        from dashboard.genetics.kinship_kernel import count

        counts = np.empty((5, part.stop - part.start), np.int32)
        count(np.ascontiguousarray(planes), np.ascontiguousarray(pairs[part]), counts)
        return counts

    def some(part: slice) -> np.ndarray:
        (het, hom, zero), (het2, hom2, zero2) = (
            planes[side].transpose(1, 0, 2) for side in pairs[part].T
        )
        homozygous = hom & hom2
        kinds = het & hom2, hom & het2, het & het2, homozygous & (zero ^ zero2), homozygous
        counts = np.array([np.bitwise_count(bits).sum(axis=1, dtype=np.int32) for bits in kinds])
        counts[-1] += counts[:3].sum(axis=0)
        return counts

    work, n_words = (by_kernel, BLOCK_CELLS) if compiled else (some, BLOCK_CELLS // 16)
    parts = spans(len(pairs), n_words // planes.shape[2])
    return np.hstack([np.empty((5, 0), np.int32), *thread_map(work, parts)])


def count_pairs(matrix: Matrix, columns: np.ndarray, pairs: np.ndarray) -> PairCounts:
    """Compare these pairs of rows, holding few variants' planes at a time."""
    involved, places = np.unique(pairs, return_inverse=True)
    counts = np.zeros((5, len(pairs)), np.int32)
    for part in spans(len(columns) if len(pairs) else 0, PLANE_VARIANTS):
        progress.report("Measuring kinship", part.start / len(columns))
        some = matrix.take(involved, columns[part])
        planes = bit_planes(some, np.arange(some.shape[1]))
        counts += pair_counts(planes, places.reshape(-1, 2), matrix.is_fast)
    return PairCounts(*counts)


def all_pairs(n_samples: int) -> np.ndarray:
    return np.column_stack(np.triu_indices(n_samples, 1))


def codes_of(matrix: Matrix, columns: np.ndarray) -> np.ndarray:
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


def to_drop(pairs: np.ndarray, call_rates: np.ndarray) -> np.ndarray:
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
