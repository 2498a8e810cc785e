"""Sums and products of float32 dosages, a row for each variant, with NaN where one is missing."""

import numpy as np

from dashboard.core.compiling import njit
from dashboard.genetics.kernels import TILE, four_products
from dashboard.genetics.simd import load, store


# Sums vectorise only where their order is free.
@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def measure(rows: np.ndarray, count: np.ndarray, mean: np.ndarray, squares: np.ndarray) -> None:
    """Fill the moments. Copies of a float32 value add up exactly, so a constant has no squares."""
    for variant in range(len(rows)):
        row, n_present, total, spread = rows[variant], 0, 0.0, 0.0
        for i in range(len(row)):
            n_present += row[i] == row[i]
            total += np.float64(row[i]) if row[i] == row[i] else 0.0
        centre = total / max(n_present, 1)
        for i in range(len(row)):
            deviation = row[i] - centre if row[i] == row[i] else 0.0
            spread += deviation * deviation
        count[variant], mean[variant], squares[variant] = n_present, centre, spread


@njit(nogil=True, inline="always")
def _standardise(row: np.ndarray, centre: float, factor: float, out: np.ndarray) -> None:
    for i in range(len(row)):
        out[i] = (row[i] - centre) * factor if row[i] == row[i] else np.float32(0)


@njit(cache=True, nogil=True)
def gram_product(
    rows: np.ndarray,
    variants: np.ndarray,
    centres: np.ndarray,
    factors: np.ndarray,
    vectors: np.ndarray,
    loadings: np.ndarray,
    image: np.ndarray,
) -> None:
    """Set `loadings` to Zᵀ·vectors and add Z·loadings to `image`, in one pass over the dosages.

    `loadings` has a multiple of TILE rows, and `vectors` and `image` a multiple of four.
    """
    n_rows = len(vectors)
    tile = np.zeros((TILE, n_rows), np.float32)
    for first in range(0, len(variants), TILE):
        used, own = min(TILE, len(variants) - first), loadings[first:]
        for slot in range(used):
            at = first + slot
            _standardise(rows[variants[at]], centres[at], factors[at], tile[slot])
        for slot in range(0, used, 4):
            starts = slot * n_rows, (slot + 1) * n_rows, (slot + 2) * n_rows, (slot + 3) * n_rows
            sums = four_products(tile, starts, 1, vectors, n_rows)
            for i in range(4):
                store(own, slot + i, sums[i])
        for at in range(0, n_rows, 4):
            sums = four_products(tile, (at, at + 1, at + 2, at + 3), n_rows, own, used)
            for i in range(4):
                store(image, at + i, load(image, at + i) + sums[i])
