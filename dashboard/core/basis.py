"""Fitted axes, and a dataset's place on them."""

from dataclasses import dataclass, replace

import numpy as np

from dashboard.core.matrix import BLOCK_CELLS, Matrix, Scaling
from dashboard.core.parallel import spans, thread_map
from dashboard.core.spectrum import Spectrum


@dataclass(frozen=True)
class Basis:
    scaling: Scaling
    components: np.ndarray  # (kept features, components), orthonormal columns; may be float32
    variances: np.ndarray  # of the fitted scores, over n − 1
    total_variance: float  # of all kept features, not of the components
    resolved: np.ndarray  # false for a component in the noise bulk, whose direction is arbitrary
    spectrum: Spectrum | None = None  # not kept in a result folder

    def __len__(self) -> int:
        return len(self.variances)

    @property
    def fractions(self) -> np.ndarray:
        return self.variances / self.total_variance

    def reconstruct(self, scores: np.ndarray) -> np.ndarray:
        """Return the kept features that the first `len(scores)` components predict."""
        standardised = self.components[:, : len(scores)] @ scores
        return self.scaling.centre + self.scaling.scale * standardised


@dataclass(frozen=True)
class Projection:
    """A dataset's scores on a basis, whether or not the basis was fitted to it."""

    basis: Basis
    scores: np.ndarray  # (observations, components); NaN for a row that has no place
    fitted: np.ndarray  # false for a row that did not shape the basis
    # The dataset's own variance along each axis, and that as a share of its whole variance.
    variances: np.ndarray
    fractions: np.ndarray
    # Standard errors of the scores of projected genotypes; 0 for a fitted row.
    errors: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Projection":
        errors = None if self.errors is None else self.errors[rows]
        scores = np.asfortranarray(self.scores[rows])
        return replace(self, scores=scores, fitted=self.fitted[rows], errors=errors)


def multiply(matrix: Matrix, scaling: Scaling, components: np.ndarray) -> np.ndarray:
    """Return standardised rows × components, a column at a time in memory for fast plotting."""
    scores = np.empty((matrix.shape[0], components.shape[1]), order="F")

    def fill(rows: slice) -> None:
        np.matmul(components.T, matrix.standardised(scaling, rows).T, out=scores.T[:, rows])

    list(thread_map(fill, row_blocks(matrix, scaling)))
    return scores


def row_blocks(matrix: Matrix, scaling: Scaling) -> list[slice]:
    # With fewer rows than features, summing the blocks' products would cost more than making them.
    n_features = len(scaling.columns)
    least = min(n_features, max(16, 4 * BLOCK_CELLS // n_features))
    return spans(matrix.shape[0], max(least, BLOCK_CELLS // n_features))
