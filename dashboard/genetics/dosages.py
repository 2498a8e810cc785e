"""Genotypes that are no whole calls: imputed dosages, and the calls of polyploids."""

from dataclasses import dataclass

import numpy as np

from dashboard.core.matrix import (
    ALL,
    BLOCK_CELLS,
    DenseMatrix,
    GramProduct,
    Index,
    Moments,
    Scaling,
    as_slice,
)
from dashboard.core.parallel import spans, thread_map
from dashboard.genetics import packed

# A shard has this many variants at least, and else about this many cells.
SHARD_VARIANTS, SHARD_CELLS = 256, 4 * BLOCK_CELLS


@dataclass(frozen=True)
class Dosages(DenseMatrix):
    """float32 from 0 to 2, with each variant together in memory. Kernels serve a large one."""

    @property
    def is_compiled(self) -> bool:
        return self.values.size > packed.COMPILED_CELLS

    def take(self, rows: np.ndarray, columns: Index = ALL) -> "Dosages":
        return Dosages(np.asfortranarray(super().take(rows, columns).values))

    def moments(self) -> Moments:
        return moments_of(self.values.T) if self.is_compiled else super().moments()

    def gram_product(self, scaling: Scaling) -> GramProduct:
        if not self.is_compiled:
            return super().gram_product(scaling)
        return lambda vectors: product_of(self.values.T, scaling, vectors)

    def _with_gaps(self, scaling: Scaling) -> np.ndarray:
        if not self.is_compiled:
            return super()._with_gaps(scaling)
        values = self.values[:, as_slice(scaling.columns)] - scaling.centre.astype(np.float32)
        values /= scaling.scale.astype(np.float32)
        return values


def moments_of(rows: np.ndarray) -> Moments:
    # Imported here so that small files never wait for the compiler.
    from dashboard.genetics import dosage_kernels
    from dashboard.genetics.products import read_only

    def of_part(part: slice) -> Moments:
        own = read_only(rows[part])
        count, mean, squares = np.empty(len(own), np.int32), np.empty(len(own)), np.empty(len(own))
        dosage_kernels.measure(own, count, mean, squares)
        return Moments(count, mean, squares)

    return Moments.gathered(of_part, len(rows), SHARD_CELLS // rows.shape[1])


def product_of(
    rows: np.ndarray, scaling: Scaling, vectors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    from dashboard.genetics import dosage_kernels
    from dashboard.genetics.kernels import TILE
    from dashboard.genetics.products import aligned_zeros, read_only
    from dashboard.genetics.simd import WIDTH

    (n_samples, width), n_variants = vectors.shape, len(scaling.columns)
    if width > WIDTH:
        parts = [product_of(rows, scaling, vectors[:, part]) for part in spans(width, WIDTH)]
        return np.hstack([image for image, _ in parts]), np.hstack([part for _, part in parts])
    padded, loadings = aligned_zeros(n_samples + -n_samples % 4), aligned_zeros(n_variants + TILE)
    padded[:n_samples, :width] = vectors

    def shard(part: slice) -> np.ndarray:
        own, image = scaling.part(part), aligned_zeros(len(padded))
        terms = own.columns.astype(np.int64), np.float32(own.centre), np.float32(1 / own.scale)
        dosage_kernels.gram_product(read_only(rows), *terms, padded, loadings[part.start :], image)
        return image

    step = max(SHARD_VARIANTS, SHARD_CELLS // n_samples // TILE * TILE)
    image = sum(thread_map(shard, spans(n_variants, step)), np.zeros(padded.shape))
    return image[:n_samples, :width], loadings[:n_variants, :width]
