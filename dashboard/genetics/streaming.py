"""Packed genotypes of which only a few blocks are in memory at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dashboard.core.matrix import (
    ALL,
    GramProduct,
    Index,
    Matrix,
    Moments,
    Scaling,
    Term,
    added,
    stacked,
)
from dashboard.core.memory import read_rows
from dashboard.core.parallel import Result, spans, thread_map
from dashboard.genetics.fill import Fill
from dashboard.genetics.packed import TABLE_VARIANTS, PackedGenotypes

BLOCK_BYTES = 8 << 20


@dataclass(frozen=True)
class StreamedGenotypes(Matrix):
    """Some samples and variants of `source`, which are read from it anew for every use."""

    source: PackedGenotypes
    variants: np.ndarray
    samples: np.ndarray | None = None  # all of them, if None

    @classmethod
    def of(cls, source: PackedGenotypes) -> "StreamedGenotypes":
        return cls(source, np.arange(source.shape[1], dtype=np.uint32))

    @property
    def shape(self) -> tuple[int, int]:
        n_samples = self.source.n_samples if self.samples is None else len(self.samples)
        return n_samples, len(self.variants)

    @property
    def is_fast(self) -> bool:
        return True

    def block(self, rows: Index = ALL, columns: Index = ALL) -> np.ndarray:
        return self.take(np.arange(self.shape[0])[rows], columns).load().block()

    def take(self, rows: np.ndarray, columns: Index = ALL) -> "StreamedGenotypes":
        samples = rows if self.samples is None else self.samples[rows]
        return StreamedGenotypes(self.source, self.variants[columns], samples)

    def load(self, columns: Index = ALL) -> PackedGenotypes:
        """Read these variants into memory."""
        variants, n_samples = self.variants[columns].astype(np.intp), self.source.n_samples
        pieces = []
        for part in spans(len(variants), self._block_variants):
            piece = PackedGenotypes(read_rows(self.source.rows, variants[part]), n_samples, True)
            pieces.append((piece if self.samples is None else piece.take(self.samples)).rows)
        rows = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
        return PackedGenotypes(rows, self.shape[0], True)

    def codes(self, variants: np.ndarray) -> np.ndarray:
        return self.load(variants).codes(ALL)

    def moments(self) -> Moments:
        return Moments.gathered(
            lambda part: self.load(part).moments(), self.shape[1], self._block_variants
        )

    def centred_features(self, columns: np.ndarray, centre: np.ndarray) -> np.ndarray:
        return self.load(columns).centred_features(np.arange(len(columns)), centre)

    def row_sums(self, scaling: Scaling, terms: Sequence[Term]) -> list[np.ndarray]:
        def sums(block: Matrix, own: Scaling, part: slice) -> list[np.ndarray]:
            return block.row_sums(own, [(apply, weights[part]) for apply, weights in terms])

        return added(self._sweep(scaling, sums))

    def column_sums(self, scaling: Scaling, terms: Sequence[Term]) -> list[np.ndarray]:
        return stacked(self._sweep(scaling, lambda block, own, _: block.column_sums(own, terms)))

    def gram_product(self, scaling: Scaling, fill: Fill | None = None) -> GramProduct:
        def product(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            loadings = np.empty((len(scaling.columns), vectors.shape[1]), np.float32)

            def share(block: PackedGenotypes, own: Scaling, part: slice) -> np.ndarray:
                image, loadings[part] = block.gram_product(own, fill and fill.part(part))(vectors)
                return image

            return np.asarray(sum(self._sweep(scaling, share))), loadings

        return product

    @property
    def _block_variants(self) -> int:
        return min(max(16, BLOCK_BYTES // self.source.rows.shape[1]), TABLE_VARIANTS)

    def _sweep(
        self, scaling: Scaling, work: Callable[[PackedGenotypes, Scaling, slice], Result]
    ) -> Iterator[Result]:
        """Give `work` each block, the scaling of its columns, and their place in `scaling`."""

        def on_block(part: slice) -> Result:
            some = scaling.part(part)
            own = Scaling(np.arange(len(some.columns)), some.centre, some.scale)
            return work(self.load(some.columns), own, part)

        return thread_map(on_block, spans(len(scaling.columns), self._block_variants))
