"""A region's own PCA, and the clusters that an inversion's arrangements make on it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dashboard.core import pca
from dashboard.core.matrix import Index, Matrix
from dashboard.core.projection import least_squares
from dashboard.core.sampling import evenly
from dashboard.core.scaling import centred, require_variation, varying

MAX_VARIANTS = 2000
# Clusters are karyotypes if they hold this share of the first component's variance.
MIN_SHARE = 0.9
# Samples with both arrangements lie midway, give or take this share of the distance.
MIDWAY = 0.15
MIN_CALL_RATE = 0.1
NAMES = ("AA", "AB", "BB")  # A is the commoner arrangement
ROUNDS = 10


@dataclass(frozen=True)
class RegionPca:
    scores: np.ndarray  # (samples, 2); NaN for a sample with hardly a call there
    fractions: np.ndarray
    codes: np.ndarray  # into NAMES; −1 throughout where there are no such clusters
    n_variants: int

    @property
    def table(self) -> pd.DataFrame:
        karyotype = pd.Categorical.from_codes(self.codes, NAMES)
        return pd.DataFrame(self.scores, columns=["PC1", "PC2"]).assign(karyotype=karyotype)

    def take(self, rows: Index) -> "RegionPca":
        return replace(self, scores=self.scores[rows], codes=self.codes[rows])


def region_pca(matrix: Matrix, fitted: np.ndarray, columns: np.ndarray) -> RegionPca:
    """Fit these rows and place all."""
    everyone = matrix.take(np.arange(matrix.shape[0]), evenly(columns, MAX_VARIANTS))
    own = everyone.take(np.flatnonzero(fitted))
    moments = own.moments()
    require_variation(varying(moments), "fitted samples in this region")
    usable = np.flatnonzero(varying(moments))
    # Unscaled, the variants that part the arrangements outweigh the rare ones.
    basis = pca.fit(own, centred(moments, usable), moments, 2).basis
    placed = least_squares(everyone, basis, basis.scaling)
    known = placed.n_present >= MIN_CALL_RATE * np.median(placed.n_present[fitted])
    scores = np.full((len(known), 2), np.nan)
    scores[known] = np.pad(placed.scores[known], ((0, 0), (0, 2 - len(basis))))
    codes = np.full(len(known), -1)
    codes[known] = _clusters(scores[known, 0], fitted[known])
    return RegionPca(scores, np.pad(basis.fractions, (0, 2 - len(basis))), codes, len(columns))


def _clusters(values: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """Find three evenly spaced clusters. The middle one may be empty, as among inbred lines."""
    own = values[fitted]
    centres = np.linspace(own.min(), own.max(), 3)
    for _ in range(ROUNDS):
        nearest = np.abs(own[:, None] - centres).argmin(axis=1)
        sizes = np.bincount(nearest, minlength=3)
        centres = np.where(sizes, np.bincount(nearest, own, 3) / np.maximum(sizes, 1), centres)
    span = centres[2] - centres[0]
    tight = np.mean((own - centres[nearest]) ** 2) < (1 - MIN_SHARE) * own.var()
    apart = np.quantile(np.abs(own - centres[nearest]), 0.9) < MIDWAY * span
    if not (tight and apart and abs(centres[1] - centres[[0, 2]].mean()) < MIDWAY * span):
        return np.full(len(values), -1)
    codes = np.abs(values[:, None] - centres).argmin(axis=1)
    return codes if sizes[0] >= sizes[2] else 2 - codes
