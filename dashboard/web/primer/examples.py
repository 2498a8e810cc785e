"""The two worked examples of the primer. Both go through the PCA that every analysis uses."""

from dataclasses import dataclass

import numpy as np

from dashboard.core import pca, projection, scaling
from dashboard.core.basis import Projection
from dashboard.core.matrix import DenseMatrix

N_POINTS, SPREADS, CORRELATION = 250, (1.4, 1.0), 0.75
PEOPLE = ("A", "B", "C", "D", "E", "F")
VARIANTS = ("v1", "v2", "v3", "v4", "v5")
# Three people from each of two populations, which differ at the first three variants.
GENOTYPES = (
    *((2, 2, 0, 1, 0), (2, 1, 0, 0, 1), (1, 2, 0, 2, 1)),
    *((0, 0, 2, 1, 1), (0, 1, 2, 2, 0), (0, 0, 1, 0, 2)),
)


@dataclass(frozen=True)
class Worked:
    """A small table, with each step from it to its scores."""

    values: np.ndarray
    centred: np.ndarray
    fit: Projection

    @property
    def covariance(self) -> np.ndarray:
        return self.centred.T @ self.centred / (len(self.values) - 1)

    @property
    def mean(self) -> np.ndarray:
        return self.fit.basis.scaling.centre

    def from_one_component(self) -> np.ndarray:
        return np.array([self.fit.basis.reconstruct(scores[:1]) for scores in self.fit.scores])

    def fresh_sample(self, seed: int) -> np.ndarray:
        """Draw independent scores with each component's variance, and turn them back."""
        basis = self.fit.basis
        draws = np.random.default_rng([1, seed]).standard_normal(self.fit.scores.shape)
        return np.array([basis.reconstruct(one) for one in draws * np.sqrt(basis.variances)])


def worked(values: np.ndarray) -> Worked:
    """A missing value is NaN, and counts as its column's mean."""
    matrix = DenseMatrix(np.where(np.isnan(values).all(axis=0), 0, values))
    moments = matrix.moments()
    scaling.require_variation(scaling.varying(moments), "rows")
    centring = scaling.centred(moments, np.arange(values.shape[1]))
    fit = pca.fit(matrix, centring, moments, values.shape[1])
    return Worked(values, matrix.standardised(centring), fit)


def gaussian_cloud(correlation: float) -> Worked:
    """The same draws serve every correlation, so the points glide as it changes."""
    draws = np.random.default_rng(3).standard_normal((N_POINTS, 2))
    draws -= draws.mean(axis=0)
    # Whitened, so that the cloud has exactly the correlation that was asked for.
    first, second = np.linalg.solve(np.linalg.cholesky(np.cov(draws.T)), draws.T)
    mixed = correlation * first + np.sqrt(1 - correlation**2) * second
    found = worked(np.column_stack([first, mixed]) * SPREADS)
    # An axis has no sign of its own. Pointing right and up keeps the arrows from flipping.
    signs = np.where(np.diag(found.fit.basis.components) < 0, -1.0, 1.0)
    return Worked(found.values, found.centred, projection.flipped(found.fit, signs))
