"""Finds copies of one sample by the concordance of their calls, whatever the ploidy."""

import numpy as np

from dashboard.core.matrix import Matrix
from dashboard.core.sampling import evenly
from dashboard.genetics import king
from dashboard.genetics.king import PairCounts, UnsuitableError, all_pairs, codes_of, count_pairs
from dashboard.genetics.packed import MISSING, ONE, TWO, ZERO, PackedGenotypes, pack

# Copies differ at under this share of the calls at which a usual pair differs.
MAX_MISMATCH = 0.06
# A usual pair must differ at so many calls, or strangers could agree by chance.
MIN_DIFFERENCES = 60
# Samples that are this many times further apart are no copies. If they are near all the same, the
# pair is part of a lineage, whose members differ by degrees.
GAP, NEAR = 3, 0.2
TYPICAL_SAMPLES = 64
# Two members of an outbred population share between these shares of their heterozygous calls.
# Copies share all that are true, and none that are errors.
SHARED_BY_STRANGERS, MIN_SHARED = (0.1, 0.65), 10
# Carriers of the rarer allele count as heterozygous in the screen. Copies then have a kinship
# of 0.5, and strangers one of 0.25 at most.
SCREEN_KINSHIP, SCREEN_SLACK = 0.42, 0.5


def find_copies(
    matrix: Matrix, samples: np.ndarray, columns: np.ndarray, means: np.ndarray
) -> np.ndarray:
    """Return the pairs of these samples that are copies. `means` are those of `columns`."""
    few = evenly(samples, TYPICAL_SAMPLES)
    usual = count_pairs(matrix, columns, few[all_pairs(len(few))])
    typical = float(np.median(np.nan_to_num(usual.mismatch)))
    if typical * np.median(usual.shared) < MIN_DIFFERENCES:
        raise UnsuitableError("the markers are too few to tell copies from chance")
    pairs = _candidates(matrix, samples, columns, means)
    counts = count_pairs(matrix, columns, pairs)
    relative = counts.mismatch / typical
    copies = (relative <= MAX_MISMATCH) & (typical * counts.shared >= MIN_DIFFERENCES)
    if copies.any():
        copies[copies] = ~_are_strangers(pairs[copies], counts.take(copies))
    nearest_other = np.full(matrix.shape[0], np.inf)
    near = (relative > MAX_MISMATCH) & (relative < NEAR)
    np.minimum.at(nearest_other, pairs[near], relative[near, None])
    return pairs[copies & (GAP * relative <= nearest_other[pairs].min(axis=1))]


def _are_strangers(pairs: np.ndarray, counts: PairCounts) -> np.ndarray:
    """Where diversity is low they differ as seldom as copies do, but in the way of mating.

    One pair has few calls to show that, so all that hang together are judged as one.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(pairs)), pairs.T), (pairs.max() + 1,) * 2)
    sets = connected_components(links, directed=False)[1][pairs[:, 0]]
    pooled = PairCounts(*(np.bincount(sets, values)[sets] for values in counts))
    share = pooled.both / np.maximum(pooled.support, 1)
    between = (share > SHARED_BY_STRANGERS[0]) & (share < SHARED_BY_STRANGERS[1])
    # Strangers are opposite homozygotes half as often as they are both heterozygous.
    mating = between & (pooled.both >= MIN_SHARED) & (4 * pooled.opposite > pooled.both)
    return mating & (GAP * counts.mismatch > pooled.mismatch)


def _candidates(
    matrix: Matrix, samples: np.ndarray, columns: np.ndarray, means: np.ndarray
) -> np.ndarray:
    if len(samples) ** 2 / 2 * len(columns) / king.WORD <= king.UNSCREENED_WORDS:
        return samples[all_pairs(len(samples))]
    commonest = np.sort(np.argsort(np.abs(means - 1))[: king.SCREEN_MARKERS // 4])
    codes = codes_of(matrix.take(samples, columns[commonest]), np.arange(len(commonest)))
    commoner = np.where(means[commonest] > 1, TWO, ZERO)[:, None]
    carried = np.where(codes == commoner, ZERO, np.where(codes == MISSING, MISSING, ONE))
    carriers = PackedGenotypes(pack(carried.astype(np.uint8)), len(samples))
    places, variants = (np.arange(size) for size in carriers.shape)
    return samples[king.candidates(carriers, places, variants, SCREEN_KINSHIP, SCREEN_SLACK)]
