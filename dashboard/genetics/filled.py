"""Genotypes whose gaps are filled as they are read. Nothing is copied."""

from dataclasses import dataclass

import numpy as np

from dashboard.core.matrix import ALL, GramProduct, Index, Overlay, Scaling, as_places
from dashboard.genetics.fill import Fill
from dashboard.genetics.packed import PackedGenotypes
from dashboard.genetics.streaming import StreamedGenotypes


@dataclass(frozen=True)
class Filled(Overlay):
    """Only the variants of `scaling` can be read, and the fill is in its units."""

    scaling: Scaling
    fill: Fill

    @property
    def may_have_gaps(self) -> bool:
        return False

    def block(self, rows: Index = ALL, columns: Index = ALL) -> np.ndarray:
        values, places = self.matrix.block(rows, columns), self._places(columns)
        guesses = self.fill.scores[rows] @ self._shifts(places).T
        guesses += self.scaling.centre[places]
        return np.where(np.isnan(values), guesses, values)

    def centred_features(self, columns: np.ndarray, centre: np.ndarray) -> np.ndarray:
        # No call is −1, so about that centre only the gaps are 0.
        values = self.matrix.centred_features(columns, np.full(len(columns), -1.0))
        shifts = self._shifts(self._places(columns)).astype(np.float32)
        guesses = shifts @ self.fill.scores.T.astype(np.float32)
        return np.where(values == 0, guesses, values - (centre + 1).astype(np.float32)[:, None])

    def gram_product(self, scaling: Scaling) -> GramProduct:
        if isinstance(self.matrix, PackedGenotypes | StreamedGenotypes):
            return self.matrix.gram_product(scaling, self.fill.part(self._places(scaling.columns)))
        return super().gram_product(scaling)

    def _places(self, columns: Index) -> np.ndarray:
        return np.searchsorted(self.scaling.columns, as_places(columns, self.shape[1]))

    def _shifts(self, places: np.ndarray) -> np.ndarray:
        """The loadings in the units of the calls."""
        return self.fill.loadings[places] * self.scaling.scale[places, None]
