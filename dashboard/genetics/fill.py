"""What stands in for missing calls."""

from dataclasses import dataclass

import numpy as np

from dashboard.core.matrix import Index

# Each adds to the cost of every product with a filled matrix.
MAX_COMPONENTS = 16


@dataclass(frozen=True)
class Fill:
    """A missing call's standardised value is its sample's scores times its variant's loadings."""

    scores: np.ndarray  # (samples, components)
    loadings: np.ndarray  # (variants, components)

    def part(self, variants: Index) -> "Fill":
        return Fill(self.scores, self.loadings[variants])
