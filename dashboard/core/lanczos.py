"""Leading eigenvectors of a large positive semi-definite matrix, by block Lanczos."""

from collections.abc import Callable

import numpy as np

from dashboard.core import progress
from dashboard.core.matrix import BLOCK_CELLS
from dashboard.core.parallel import spans, thread_map
from dashboard.core.spectrum import Spectrum

BLOCK = 16
MAX_STEPS = 100
# Taking out so little leaves vectors orthonormal to within its square.
NEGLIGIBLE_OVERLAP, MAX_PASSES = 1e-5, 4
# Bound on the angle to the true eigenvector; 0.003 means a correlation above 0.999995.
ANGLE_TOLERANCE = 3e-3
# Products are rounded to float32, so smaller residuals than this share of the top are noise.
ROUNDING = 1e-6
# The noise bulk is where BLOCK further eigenvalues crowd within this share below one.
BULK_WIDTH = 0.05
# On the estimate of what is still to come, which proves about four times the final error.
BULK_VARIANCE_TOLERANCE, HASTY_TOLERANCE = 1e-2, 1e-1
# Columns whose Gram matrix is conditioned better than this are made orthonormal by way of that.
WELL_CONDITIONED = 1e6


def leading_eigenvectors(
    multiply: Callable[[np.ndarray], np.ndarray],
    size: int,
    count: int,
    rank: int,
    trace: float,
    hasty: bool = False,
) -> tuple[np.ndarray, np.ndarray, Spectrum]:
    """Return eigenvectors (size, count), whether each direction is resolved, and the spectrum.

    An eigenvector in the noise bulk is left unresolved once its eigenvalue is known to within
    1% and cannot rise above noise: its neighbours are so close that its direction means nothing.
    A `hasty` search that has resolved something above noise leaves the rest at 10%, and so may miss
    a weak component.
    """
    basis: list[np.ndarray] = []  # float32 blocks, as they are most of the memory
    projected, previous, resolved = np.empty((0, 0)), np.zeros(count), np.zeros(count, bool)
    rest = np.random.default_rng(0).standard_normal((size, min(BLOCK, size)))
    for step in range(1, MAX_STEPS + count // BLOCK + 1):
        # The number of steps is not known in advance, so the bar approaches its end.
        progress.report("Finding components", 1 - 0.85**step)
        basis.append(_orthonormal(rest[:, : size - len(projected)], basis))
        rest = multiply(basis[-1].astype(np.float64))
        projected = _bordered(projected, _take_out(rest, basis))
        values, rotation = (part[..., ::-1] for part in np.linalg.eigh(projected))
        wanted = np.ascontiguousarray(rotation[:, :count])
        if len(values) == size:
            resolved = np.ones(count, bool)
            spectrum = Spectrum(values[:rank], rank, size, trace)
            break
        spectrum = Spectrum(values.copy(), rank, size, trace, rotation[:BLOCK] ** 2)
        if len(values) > count + BLOCK:
            # The images of all earlier blocks lie within the basis.
            resolved = _resolved(values, np.linalg.norm(rest @ wanted[-BLOCK:], axis=0))
            if _rest_is_noise(spectrum, ~resolved, previous, step, hasty):
                break
            previous = values[:count]
    parts = zip(basis, spans(len(wanted), BLOCK), strict=True)
    return np.asarray(sum(block @ wanted[part] for block, part in parts)), resolved, spectrum


def _take_out(vectors: np.ndarray, basis: list[np.ndarray]) -> np.ndarray:
    """Remove from `vectors` what lies in the basis, and return its coefficients."""

    def overlaps(rows: slice) -> np.ndarray:
        return _joined(basis, rows).T @ vectors[rows]

    def subtract(rows: slice) -> None:
        vectors[rows] -= _joined(basis, rows) @ coefficients

    parts = spans(len(vectors), BLOCK_CELLS // (BLOCK * len(basis)))
    coefficients = np.asarray(sum(thread_map(overlaps, parts)))
    list(thread_map(subtract, parts))
    return coefficients


def _joined(basis: list[np.ndarray], rows: slice) -> np.ndarray:
    return np.concatenate([block[rows] for block in basis], axis=1, dtype=float)


def _orthonormal(rest: np.ndarray, basis: list[np.ndarray]) -> np.ndarray:
    """What little is left of a block that nearly lay in the basis is not yet orthogonal to it."""
    for _ in range(MAX_PASSES):
        rest = _span_of(rest)
        if not basis or np.linalg.norm(_take_out(rest, basis)) < NEGLIGIBLE_OVERLAP:
            break
    return rest.astype(np.float32)


def _span_of(vectors: np.ndarray) -> np.ndarray:
    """Return orthonormal columns. Two products take a tenth of the time of a tall QR."""
    squares, directions = np.linalg.eigh(vectors.T @ vectors)
    if squares[0] * WELL_CONDITIONED <= squares[-1]:
        return np.linalg.qr(vectors).Q
    # The symmetric root mixes the columns least, so that random ones stay independent probes.
    return vectors @ (directions / np.sqrt(squares) @ directions.T)


def _bordered(square: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Grow a symmetric matrix by these columns and the matching rows."""
    return np.block([[square, columns[: len(square)]], [columns.T]])


def _resolved(values: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """The angle to an eigenvector is at most the residual over the gap to other eigenvalues."""
    below = -np.diff(values[: len(residuals) + 1])
    gaps = np.minimum(below, np.append(np.inf, below[:-1]))
    return residuals <= np.maximum(ANGLE_TOLERANCE * gaps, ROUNDING * values[0])


def _rest_is_noise(
    spectrum: Spectrum, rest: np.ndarray, previous: np.ndarray, step: int, hasty: bool
) -> bool:
    current, further = (spectrum.values[first : first + len(rest)][rest] for first in (0, BLOCK))
    crowded = further > (1 - BULK_WIDTH) * current
    # At the edge of a bulk the error falls as 1 / step², so it is step / 2 times the last rise.
    remaining = (current - previous[rest]) * step / 2
    if hasty and (remaining < HASTY_TOLERANCE * current).all() and spectrum.noise.count:
        return not rest[: spectrum.noise.count].any()
    if not (crowded & (remaining < BULK_VARIANCE_TOLERANCE * current)).all():
        return False
    return not rest.any() or bool((current + remaining < spectrum.noise.ceiling).all())
