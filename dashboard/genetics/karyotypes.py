"""A region's own PCA, and the clusters that an inversion's arrangements make on it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dashboard.core import pca
from dashboard.core.basis import Basis
from dashboard.core.matrix import Index, Matrix
from dashboard.core.projection import least_squares
from dashboard.core.sampling import evenly
from dashboard.core.scaling import centred, require_variation, varying

MAX_VARIANTS = 2000
# Clusters are karyotypes if they hold this share of the first component's variance.
MIN_SHARE = 0.9
# Samples with both arrangements lie midway, give or take this share of the distance.
MIDWAY = 0.15
# They are heterozygous at over this share of the variants that tell the arrangements apart best.
HETEROZYGOUS = 0.6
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
    centres = _first_centres(own, basis, scores[fitted, 0])
    codes[known] = _clusters(scores[known, 0], fitted[known], centres)
    return RegionPca(scores, np.pad(basis.fractions, (0, 2 - len(basis))), codes, len(columns))


def _first_centres(fitted: Matrix, basis: Basis, values: np.ndarray) -> np.ndarray:
    """Where an arrangement is rare, one end has both, and the third cluster lies beyond it."""
    telling = np.argsort(-np.abs(basis.components[:, 0]))[: max(len(basis.components) // 10, 1)]
    ends = np.array([np.nanargmin(values), np.nanargmax(values)])
    calls = fitted.block(ends, basis.scaling.columns[telling])
    has_both = (calls == 1).sum(axis=1) > HETEROZYGOUS * np.isfinite(calls).sum(axis=1)
    low, high = values[ends]
    beyond = (high - low) * (has_both & ~has_both[::-1])
    return np.linspace(low - beyond[0], high + beyond[1], 3)


def _clusters(values: np.ndarray, fitted: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Find three evenly spaced clusters. One may be empty, as the middle is among inbred lines."""
    own = values[fitted]
    for _ in range(ROUNDS):
        nearest = np.abs(own[:, None] - centres).argmin(axis=1)
        sizes = np.bincount(nearest, minlength=3)
        centres = np.bincount(nearest, own, 3) / np.maximum(sizes, 1)
        present = np.flatnonzero(sizes)
        if len(present) < 2:
            return np.full(len(values), -1)
        evenly_spaced = np.polyval(np.polyfit(present, centres[present], 1), np.arange(3))
        centres = np.where(sizes, centres, evenly_spaced)
    span = centres[2] - centres[0]
    tight = np.mean((own - centres[nearest]) ** 2) < (1 - MIN_SHARE) * own.var()
    apart = np.quantile(np.abs(own - centres[nearest]), 0.9) < MIDWAY * span
    if not (tight and apart and abs(centres[1] - centres[[0, 2]].mean()) < MIDWAY * span):
        return np.full(len(values), -1)
    codes = np.abs(values[:, None] - centres).argmin(axis=1)
    return codes if sizes[0] >= sizes[2] else 2 - codes
