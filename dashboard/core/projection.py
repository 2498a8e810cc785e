"""Places observations on axes that were fitted to others, and compares those with their own."""

from dataclasses import dataclass, replace

import numpy as np

from dashboard.core import progress
from dashboard.core.basis import Basis, Projection, multiply
from dashboard.core.matrix import ALL, Index, Matrix, Moments, Scaling, Term
from dashboard.core.parallel import single_threaded_blas, spans

# Products of pairs of components are summed this many at a time, to bound their memory.
PRODUCTS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Placed:
    """Least-squares scores (rows, components), and their standard errors."""

    scores: np.ndarray
    errors: np.ndarray
    products: np.ndarray  # the scores that filling the gaps with the mean would give
    n_present: np.ndarray  # the values that each row was placed by
    unexplained: np.ndarray  # each row's sum of squared residuals


@dataclass(frozen=True)
class CarryOver:
    count: int  # the axes that are compared
    held: float  # the share of the dataset's variance on that many borrowed axes
    own: float  # and on as many of its own
    angles_deg: tuple[float, ...]  # smallest first; 0 is a direction that both subspaces hold

    @property
    def ratio(self) -> float:
        """1 if the borrowed axes serve as well as the dataset's own."""
        return self.held / self.own if self.own else 0.0


def project(matrix: Matrix, basis: Basis, scaling: Scaling) -> Projection:
    """Score `matrix`, whose `scaling.columns` stand for the features of the basis.

    The centre is the basis's, never the new data's own. A row with gaps is fitted by least
    squares to the values that it has, as filling them with the mean would pull it to the origin.
    """
    progress.report("Projecting")
    moments = matrix.moments()
    if moments.count.min() == matrix.shape[0]:
        with single_threaded_blas():
            scores = multiply(matrix, scaling, basis.components)
    else:
        scores = least_squares(matrix, basis, scaling).scores
    return _described(scores, basis, scaling, moments)


def _described(scores: np.ndarray, basis: Basis, scaling: Scaling, moments: Moments) -> Projection:
    """Add to a dataset's scores on other axes how much of its own variance each holds."""
    n_rows = len(scores)
    variances = scores.var(axis=0) * n_rows / max(n_rows - 1, 1)
    # Variance per feature over the values present, extended to the features that are absent.
    counts = np.maximum(moments.count[scaling.columns] - 1, 1)
    per_feature = moments.squares[scaling.columns] / scaling.scale**2 / counts
    total = per_feature.mean() * len(basis.components)
    fractions = variances / total if total else np.zeros_like(variances)
    return Projection(basis, scores, np.zeros(n_rows, bool), variances, fractions)


def least_squares(matrix: Matrix, basis: Basis, scaling: Scaling, shared: Index = ALL) -> Placed:
    """Fit each row's scores to the values that it has of the basis's features `shared`."""
    components, n_features = basis.components[shared], len(basis.components)
    ones = np.ones((len(components), 1))
    terms: list[Term] = [(np.positive, components), (np.square, ones), (np.isfinite, ones)]
    products, squares, n_present = matrix.row_sums(scaling, terms)
    inverses = _inverted(information(matrix, scaling, components), n_features)
    scores = np.einsum("ijk,ik->ij", inverses, products)
    # The residual variance counts a typical feature too, so that a row without values has one.
    residual = np.maximum(squares[:, 0] - np.einsum("ij,ij->i", scores, products), 0)
    degrees = np.maximum(n_present[:, 0] - len(basis), 0)
    variance = (residual + basis.total_variance / n_features) / (degrees + 1)
    errors = np.sqrt(variance[:, None] * np.einsum("ijj->ij", inverses))
    counts = n_present[:, 0].round().astype(int)
    return Placed(np.asfortranarray(scores), errors, products, counts, residual)


def scores_on(matrix: Matrix, components: np.ndarray, scaling: Scaling) -> np.ndarray:
    """Return only the least-squares scores, on any orthonormal axes."""
    (products,) = matrix.row_sums(scaling, [(np.positive, components)])
    return np.matvec(_inverted(information(matrix, scaling, components), len(components)), products)


def leading(fit: Projection, count: int) -> Projection:
    """Return a fit's first components alone."""
    basis = fit.basis
    if count >= len(basis):
        return fit
    variances, resolved = basis.variances[:count], basis.resolved[:count]
    components = basis.components[:, :count].copy()
    basis = replace(basis, components=components, variances=variances, resolved=resolved)
    return Projection(basis, fit.scores[:, :count], fit.fitted, variances, basis.fractions)


def signed_like(own: Projection, other: Projection) -> Projection:
    """Flip a dataset's own axes so that each runs the same way as its scores on other axes."""
    count = min(len(own.basis), len(other.basis))
    signs = np.ones(len(own.basis))
    agreement = np.einsum("ij,ij->j", own.scores[:, :count], other.scores[:, :count])
    signs[:count] = np.where(agreement < 0, -1, 1)
    return flipped(own, signs)


def flipped(projection: Projection, signs: np.ndarray) -> Projection:
    components = projection.basis.components
    basis = replace(projection.basis, components=components * signs.astype(components.dtype))
    return replace(projection, basis=basis, scores=projection.scores * signs)


def carry_over(projected: Projection, own: Projection, count: int) -> CarryOver:
    """Compare one dataset's projections on another's axes and on its own.

    Both bases must number their features alike, as those of waveforms in line do.
    """
    count = min(count, len(projected.basis), len(own.basis))
    held, own_share = (float(p.fractions[:count].sum()) for p in (projected, own))
    angles_deg = principal_angles_deg(projected.basis, own.basis, count)
    return CarryOver(count, held, own_share, tuple(angles_deg.tolist()))


def principal_angles_deg(first: Basis, second: Basis, count: int) -> np.ndarray:
    """Return the angles between the spans of the first `count` axes, smallest first.

    Only features that both kept can be compared. A direction outside those stands at 90°.
    """
    _, in_first, in_second = np.intersect1d(
        first.scaling.columns, second.scaling.columns, return_indices=True
    )
    # Each basis has its own scale, so the second's axes are put in the first's units.
    rescaled = second.scaling.scale[in_second] / first.scaling.scale[in_first]
    one = _orthonormal(first.components[in_first, :count])
    other = _orthonormal(second.components[in_second, :count] * rescaled[:, None])
    cosines = np.linalg.svd(one.T @ other, compute_uv=False)
    return np.degrees(np.arccos(np.pad(cosines, (0, count - len(cosines))).clip(0, 1)))


def information(matrix: Matrix, scaling: Scaling, components: np.ndarray) -> np.ndarray:
    """Return VᵀV over the features that each row has: (rows, components, components)."""
    count = components.shape[1]
    pairs = np.triu_indices(count)
    sums = np.zeros((matrix.shape[0], len(pairs[0])))
    for part in spans(len(components), PRODUCTS_AT_ONCE // len(pairs[0])):
        progress.report("Projecting", part.start / len(components))
        factors = np.ascontiguousarray(components[part].T)
        products = (factors[pairs[0]] * factors[pairs[1]]).T
        sums += matrix.row_sums(scaling.part(part), [(np.isfinite, products)])[0]
    whole = np.empty((matrix.shape[0], count, count))
    whole[:, *pairs] = whole[:, *pairs[::-1]] = sums
    return whole


def _inverted(information: np.ndarray, n_features: int) -> np.ndarray:
    """A direction that the values hardly see gets one feature's worth, to stay finite."""
    strengths, directions = np.linalg.eigh(information)
    strengths = np.maximum(strengths, 1 / n_features)[:, None, :]
    return directions / strengths @ directions.transpose(0, 2, 1)


def _orthonormal(axes: np.ndarray) -> np.ndarray:
    directions, lengths, _ = np.linalg.svd(axes, full_matrices=False)
    return directions[:, lengths > 1e-10 * lengths.max(initial=0)]
