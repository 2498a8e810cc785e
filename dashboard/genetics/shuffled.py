"""A matrix whose rows are in another order in each part of its columns. Nothing is copied."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dashboard.core.matrix import (
    ALL,
    DenseMatrix,
    GramProduct,
    Index,
    Matrix,
    Moments,
    Scaling,
    Term,
    added,
)


@dataclass(frozen=True)
class Shuffled(Matrix):
    matrix: Matrix
    part_of_column: np.ndarray
    orders: np.ndarray  # (parts, rows): the row of `matrix` that each row shows

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    @property
    def is_fast(self) -> bool:
        return self.matrix.is_fast

    def block(self, rows: Index = ALL, columns: Index = ALL) -> np.ndarray:
        columns = np.arange(self.shape[1])[columns]
        values = np.empty((len(self.orders[0, rows]), len(columns)), order="F")
        for order, places in self._parts(columns):
            values[:, places] = self.matrix.block(order[rows], columns[places])
        return values

    def take(self, rows: np.ndarray, columns: Index = ALL) -> Matrix:
        return DenseMatrix(self.block(rows, columns))

    def moments(self) -> Moments:
        return self.matrix.moments()

    def centred_features(self, columns: np.ndarray, centre: np.ndarray) -> np.ndarray:
        values = self.matrix.centred_features(columns, centre)
        for order, places in self._parts(columns):
            values[places] = values[places].take(order, axis=1)
        return values

    def row_sums(self, scaling: Scaling, terms: Sequence[Term]) -> list[np.ndarray]:
        def share(order: np.ndarray, places: np.ndarray) -> list[np.ndarray]:
            sums = self.matrix.row_sums(scaling.part(places), [(f, w[places]) for f, w in terms])
            return [each[order] for each in sums]

        return added(share(*part) for part in self._parts(scaling.columns))

    def gram_product(self, scaling: Scaling) -> GramProduct:
        parts = [
            (order, np.argsort(order), places, self.matrix.gram_product(scaling.part(places)))
            for order, places in self._parts(scaling.columns)
        ]

        def product(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            image = np.zeros(vectors.shape)
            loadings = np.empty((len(scaling.columns), vectors.shape[1]), np.float32)
            for order, inverse, places, multiply in parts:
                addend, loadings[places] = multiply(vectors[inverse])
                image += addend[order]
            return image, loadings

        return product

    def _parts(self, columns: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each part's order of rows, and its places among these columns."""
        parts = self.part_of_column[columns]
        for part in np.unique(parts):
            yield self.orders[part], np.flatnonzero(parts == part)
