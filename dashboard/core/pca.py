"""Principal component analysis of any Matrix."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import partial

import numpy as np

from dashboard.core import progress
from dashboard.core.basis import Basis, Projection, multiply, row_blocks
from dashboard.core.context import holding
from dashboard.core.lanczos import leading_eigenvectors
from dashboard.core.matrix import BLOCK_CELLS, NEAR_CELLS, GramProduct, Matrix, Moments, Scaling
from dashboard.core.parallel import single_threaded_blas, spans, thread_map
from dashboard.core.spectrum import Spectrum

# A matrix whose shorter side is at most this is solved exactly; the second bound holds for one
# that is large and has a fast product.
EXACT_SIDE, FAST_EXACT_SIDE = 1500, 1000
# Eigenvalues below this share of the largest are rounding error, not components.
RANK_TOLERANCE = 1e-12
FLOAT32_PRODUCT_TOLERANCE, FLOAT32_GRAM_TOLERANCE = 1e-9, 1e-6
PRODUCT_FEATURES = 1 << 14

# Components, scores, the scores' weighted sums of squares, and which directions are resolved.
Axes = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
Distributor = Callable[[Matrix, Scaling], GramProduct]

_distributor: ContextVar[Distributor | None] = ContextVar("distributor", default=None)


def fit(
    matrix: Matrix,
    scaling: Scaling,
    moments: Moments,
    count: int,
    weights: np.ndarray | None = None,
    hasty: bool = False,
) -> Projection:
    """Fit up to `count` components; fewer come back where the data has a lower rank.

    `scaling` centres on the matrix's own means.
    `weights` scale the rows for the fit alone, so that noisier rows pull less on the axes.
    If `hasty`, only components that stand clearly above noise can be relied on.
    """
    squares = total_squares(matrix, scaling, moments, weights)
    return fit_given_squares(matrix, scaling, squares, count, weights, hasty)


def fit_given_squares(
    matrix: Matrix,
    scaling: Scaling,
    squares: float,
    count: int,
    weights: np.ndarray | None,
    hasty: bool = False,
) -> Projection:
    """As `fit`, where the weighted sum of all squared standardised values is known."""
    n_rows, n_features = matrix.shape[0], len(scaling.columns)
    count = min(count, n_rows - 1, n_features)
    weights = np.broadcast_to(1.0, (n_rows, 1)) if weights is None else weights[:, None]
    exact = _by_covariance if n_features <= n_rows else _by_gram
    solve = partial(_by_iteration, hasty=hasty) if is_iterative(matrix, n_features) else exact
    with single_threaded_blas():
        axes, spectrum = solve(matrix, scaling, count, weights, squares)
    components, scores, sums, resolved = axes
    _orient(components, scores)
    variances = sums / (n_rows - 1)
    basis = Basis(scaling, components, variances, squares / (n_rows - 1), resolved, spectrum)
    return Projection(basis, scores, np.ones(n_rows, bool), variances, basis.fractions)


def is_iterative(matrix: Matrix, n_features: int) -> bool:
    return min(matrix.shape[0], n_features) > (FAST_EXACT_SIDE if matrix.is_fast else EXACT_SIDE)


def spreading(distribute: Distributor) -> AbstractContextManager[None]:
    """Within this context, `distribute` makes the products, as on the workers of a cluster."""
    return holding(_distributor, distribute)


def total_squares(
    matrix: Matrix, scaling: Scaling, moments: Moments, weights: np.ndarray | None
) -> float:
    """Return the sum of all squared standardised values."""
    if weights is None:
        return float((moments.squares[scaling.columns] / scaling.scale**2).sum())
    (squares,) = matrix.row_sums(scaling, [(np.square, np.ones((len(scaling.columns), 1)))])
    return float(squares[:, 0] @ weights**2)


def _by_covariance(
    matrix: Matrix, scaling: Scaling, count: int, weights: np.ndarray, trace: float
) -> tuple[Axes, Spectrum]:
    weighted = (weights != 1).any()

    def scatter(rows: slice) -> np.ndarray:
        progress.report("Finding components", rows.start / matrix.shape[0])
        values = matrix.standardised(scaling, rows)
        if weighted:
            values *= weights[rows]
        return values.T @ values

    scatters = np.asarray(sum(thread_map(scatter, row_blocks(matrix, scaling))))
    components, spectrum = _leading(scatters, count, matrix.shape[0], trace, RANK_TOLERANCE)
    scores = multiply(matrix, scaling, components)
    sums = spectrum.values[: components.shape[1]]
    return (components, scores, sums, np.ones(len(sums), bool)), spectrum


def _by_gram(
    matrix: Matrix, scaling: Scaling, count: int, weights: np.ndarray, trace: float
) -> tuple[Axes, Spectrum]:
    def gram(part: slice) -> np.ndarray:
        progress.report("Finding components", part.start / len(scaling.columns))
        some = scaling.part(part)
        if not matrix.is_fast:
            values = matrix.standardised(some).T
        else:
            values = matrix.centred_features(some.columns, some.centre)
            values *= (1 / some.scale).astype(np.float32)[:, None]
        return values.T @ values

    n_rows = matrix.shape[0]
    parts = spans(len(scaling.columns), max(1024, BLOCK_CELLS // n_rows))
    grams = sum(thread_map(gram, parts), np.zeros((n_rows, n_rows))) * weights * weights.T
    tolerance = FLOAT32_GRAM_TOLERANCE if matrix.is_fast else RANK_TOLERANCE
    vectors, spectrum = _leading(grams, count, n_rows, trace, tolerance)
    resolved = np.ones(vectors.shape[1], bool)
    found = _product_once(matrix, scaling, vectors * weights)
    return _axes_of(*found, weights, resolved, RANK_TOLERANCE), spectrum


def _product_once(
    matrix: Matrix, scaling: Scaling, vectors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a Gram product, in little more memory than its loadings take."""
    if not matrix.is_fast:
        # The plain product stays in float64 and needs no compiler.
        return Matrix.gram_product(matrix, scaling)(vectors)
    loadings = np.empty((len(scaling.columns), vectors.shape[1]), np.float32, "F")

    def share(part: slice) -> np.ndarray:
        image, loadings[part] = matrix.gram_product(scaling.part(part))(vectors)
        return image

    return np.asarray(sum(thread_map(share, spans(len(loadings), PRODUCT_FEATURES)))), loadings


def _by_iteration(
    matrix: Matrix, scaling: Scaling, count: int, weights: np.ndarray, trace: float, hasty: bool
) -> tuple[Axes, Spectrum]:
    distribute = _distributor.get()
    product = distribute(matrix, scaling) if distribute else matrix.gram_product(scaling)
    size = matrix.shape[0] - 1
    # Centring leaves one direction with eigenvalue 0. Where features far outnumber rows, the
    # noise is so narrow that this one outlier would spoil the estimate of its width. A mirror
    # turns that direction into the last row, which the solver never sees.
    normal = 1 / weights / np.linalg.norm(1 / weights)
    normal[-1] += 1
    normal *= np.sqrt(2) / np.linalg.norm(normal)

    def mirrored(vectors: np.ndarray) -> np.ndarray:
        return vectors - normal * (normal[:, 0] @ vectors)

    def lifted(vectors: np.ndarray) -> np.ndarray:
        return mirrored(np.pad(vectors, ((0, 1), (0, 0))))

    def image(block: np.ndarray) -> np.ndarray:
        return mirrored(product(lifted(block) * weights)[0] * weights)[:-1]

    rank = min(size, len(scaling.columns))
    found, resolved, spectrum = leading_eigenvectors(image, size, count, rank, trace, hasty)
    products = product(lifted(found) * weights)
    return _axes_of(*products, weights, resolved, FLOAT32_PRODUCT_TOLERANCE), spectrum


def _leading(
    symmetric: np.ndarray, count: int, n_rows: int, trace: float, tolerance: float
) -> tuple[np.ndarray, Spectrum]:
    values, vectors = (part[..., ::-1] for part in np.linalg.eigh(symmetric))
    rank = min(int((values > tolerance * values[0]).sum()), n_rows - 1)
    spectrum = Spectrum(values[:rank].copy(), rank, n_rows - 1, trace)
    return np.array(vectors[:, : min(count, rank)]), spectrum


def _axes_of(
    image: np.ndarray,
    loadings: np.ndarray,
    weights: np.ndarray,
    resolved: np.ndarray,
    tolerance: float,
) -> Axes:
    """Turn the product of eigenvectors of ZZᵀ into components, and scores that are Z times those.

    The components keep the precision of `loadings`, and take its place where they can.
    """
    loadings = np.asfortranarray(loadings)
    squares = np.einsum("ij,ij->j", loadings, loadings, dtype=np.float64)
    real = np.flatnonzero(squares > tolerance * squares[0])
    # Within the noise bulk, the scores' variances can come out in another order than the vectors.
    sums = np.square(image[:, real] * weights).sum(axis=0) / squares[real]
    ranks = np.argsort(-sums, kind="stable")
    order = real[ranks]
    lengths = np.sqrt(squares[order])

    def normalise(part: slice) -> None:
        loadings[part, : len(order)] = loadings[part, order] / lengths

    list(thread_map(normalise, spans(len(loadings), NEAR_CELLS // len(order))))
    components = loadings[:, : len(order)]
    return components, np.asfortranarray(image[:, order] / lengths), sums[ranks], resolved[order]


def _orient(components: np.ndarray, scores: np.ndarray) -> None:
    """Make each component's farthest score positive; the first of them where several tie.

    Unlike a rule on loadings, this does not depend on which allele a file counts.
    """

    def orient(column: np.ndarray) -> int:
        low, high = -column.min(), column.max()
        far = max(low, high) * (1 - 1e-6)
        if low >= far and (high < far or column[(np.abs(column) >= far).argmax()] < 0):
            column *= -1
            return -1
        return 1

    components *= np.array(list(thread_map(orient, scores.T)), components.dtype)
