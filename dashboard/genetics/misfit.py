"""How much of a sample's calls the reference's components leave unexplained."""

import numpy as np

from dashboard.core.matrix import NEAR_CELLS, Matrix, Scaling
from dashboard.core.parallel import single_threaded_blas, spans, thread_map
from dashboard.core.sampling import evenly
from dashboard.genetics.measures import (
    calls_and_presence,
    expected_heterozygosity,
    heterozygosity_of,
)

MAX_VARIANTS, ROWS_AT_ONCE = 16_384, 128
# With less than this share of the predicted heterozygous calls, a diploid's are single alleles.
HAPLOID_BELOW = 0.1
# The standard error of a misfit, times the root of the heterozygous calls that are predicted.
ERROR = 0.8


def misfit(
    matrix: Matrix,
    rows: np.ndarray,
    scaling: Scaling,
    components: np.ndarray,
    scores: np.ndarray,
    ploidy: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's excess of unexplained variance, as a share, and its standard error.

    The scores predict a sample's own allele frequencies, and those say how much its calls should
    vary. Drift that the reference lacks raises that, as inbreeding does. `scores` and `ploidy`
    are those of `rows`.
    """
    some = evenly(np.arange(len(components)), MAX_VARIANTS)
    scaling = scaling.part(some)
    # The centre counts as one more component, on which everybody scores 1.
    axes = np.c_[components[some] * scaling.scale[:, None], scaling.centre].astype(np.float32)
    scores = np.c_[scores, np.ones(len(scores))].astype(np.float32)

    def sums(part: slice) -> np.ndarray:
        own, totals = matrix.take(rows[part], scaling.columns), np.zeros((3, len(rows[part])))
        for block in spans(len(some), NEAR_CELLS // own.shape[0]):
            calls, present = calls_and_presence(own, np.arange(block.start, block.stop))
            predicted = (axes[block] @ scores[part].T).clip(0, 2) * present
            terms = (
                (calls - predicted) ** 2,
                heterozygosity_of(calls),
                expected_heterozygosity(predicted),
            )
            totals += [term.sum(axis=0) for term in terms]
        return totals

    parts = spans(len(rows), ROWS_AT_ONCE)
    with single_threaded_blas():
        unexplained, found, expected = np.hstack([np.empty((3, 0)), *thread_map(sums, parts)])
    expected = np.maximum(expected, 1e-9)
    copies = np.where(found < HAPLOID_BELOW * expected, 1, ploidy)
    return unexplained * copies / (2 * expected) - 1, ERROR / np.sqrt(expected)
