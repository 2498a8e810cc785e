"""How much of a sample's calls the reference's components leave unexplained."""

import numpy as np

from dashboard.core.matrix import BLOCK_CELLS, Matrix, Scaling
from dashboard.core.parallel import single_threaded_blas, spans, thread_map
from dashboard.core.sampling import evenly
from dashboard.genetics.measures import expected_heterozygosity, heterozygosity_of

MAX_VARIANTS = 16_384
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
    scaling, shifts = scaling.part(some), components[some] * scaling.scale[some, None]

    def sums(part: slice) -> np.ndarray:
        calls = matrix.take(rows[part], scaling.columns).block()
        predicted = (scaling.centre + scores[part] @ shifts.T).clip(0, 2)
        terms = (
            (calls - predicted) ** 2,
            heterozygosity_of(calls),
            expected_heterozygosity(predicted),
        )
        return np.array([term.sum(axis=1, where=np.isfinite(calls)) for term in terms])

    parts = spans(len(rows), max(32, BLOCK_CELLS // len(some)))
    with single_threaded_blas():
        unexplained, found, expected = np.hstack([np.empty((3, 0)), *thread_map(sums, parts)])
    expected = np.maximum(expected, 1e-9)
    copies = np.where(found < HAPLOID_BELOW * expected, 1, ploidy)
    return unexplained * copies / (2 * expected) - 1, ERROR / np.sqrt(expected)
