"""Variants in genome order, less what the whole genome's structure predicts of them.

What still correlates between neighbours is then linkage, or a region's own story.
"""

from dataclasses import replace

import numpy as np

from dashboard.core import pca
from dashboard.core.matrix import Scaling
from dashboard.core.parallel import spans, thread_map
from dashboard.core.sampling import evenly
from dashboard.genetics.cohort import Cohort, binomial_scaling, sample_weights
from dashboard.genetics.peaks import Genome
from dashboard.genetics.significance import BEYOND_DOUBT, survey

# This many samples give r a standard error of 0.04 at most, which is enough to prune by.
MAX_SAMPLES, MIN_SAMPLES = 640, 10
# Copying that many out pays where there are this many times more.
WORTH_SAMPLING = 1.25
STRUCTURE_VARIANTS, STRUCTURE_COMPONENTS = 40_000, 16
WINDOW, WINDOWS_AT_ONCE = 32, 64
SQUARINGS = 5


class Residuals:
    """Variants are numbered by their place in `genome`."""

    def __init__(self, cohort: Cohort, genome: Genome) -> None:
        self.genome = genome
        self.matrix, self.columns = cohort.matrix, genome.columns
        self.moments, copies = cohort.moments, cohort.copies
        scale = binomial_scaling(cohort.moments, self.columns, cohort.ploidy[cohort.rows]).scale
        if len(copies) > WORTH_SAMPLING * MAX_SAMPLES:
            rows = evenly(np.arange(len(copies)), MAX_SAMPLES)
            self.matrix, copies = self.matrix.take(rows, self.columns), copies[rows]
            self.moments, self.columns = self.matrix.moments(), np.arange(len(self.columns))
        self.weights = sample_weights(copies)
        self.scaling = Scaling(self.columns, self.moments.mean[self.columns], scale)
        self.axes = np.empty((len(copies), 0), np.float32)
        self.take_out(self._structure())

    def take_out(self, axes: np.ndarray) -> None:
        """Subtract what these weighted scores predict too."""
        self.axes = np.linalg.qr(np.hstack([self.axes, axes])).Q.astype(np.float32)

    def parts(self, variants: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return values (variants, samples), their share on each axis, and a factor for each.

        Two variants' r is (values · values′ − shares · shares′) × factor × factor′.
        """
        values, shares, squares = self._split(variants)
        # Missing calls sit at the mean, which weakens r by the root of each call rate.
        squares *= self.moments.count[self.columns[variants]] / values.shape[1]
        return values, shares, 1 / np.sqrt(np.maximum(squares, 1e-12))

    def of_unit_length(self, variants: np.ndarray) -> np.ndarray:
        values, shares, squares = self._split(variants)
        values -= shares @ self.axes.T
        values /= np.sqrt(np.maximum(squares, 1e-12))[:, None]
        return values

    def window_axes(self, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For (windows, variants), return each one's first axis, and the sum of r² with that."""

        def some(part: slice) -> tuple[np.ndarray, np.ndarray]:
            shape = windows[part].shape
            values, shares, squares = self._split(windows[part].ravel())
            values, shares = values.reshape(*shape, -1), shares.reshape(*shape, -1)
            # The residuals are never made, as their products follow from these.
            factors = 1 / np.sqrt(np.maximum(squares, 1e-12)).reshape(shape)
            r = (values @ values.mT - shares @ shares.mT) * factors[:, None] * factors[..., None]
            loadings = _leading_vectors(r) * factors
            axes = np.vecmat(loadings, values) - np.vecmat(loadings, shares) @ self.axes.T
            strengths = np.vecdot(axes, axes)
            return axes / np.sqrt(np.maximum(strengths, 1e-12))[:, None], strengths

        axes, strengths = zip(*thread_map(some, spans(len(windows), WINDOWS_AT_ONCE)), strict=True)
        return np.concatenate(axes), np.concatenate(strengths)

    def _split(self, variants: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        values = self.matrix.centred_features(self.columns[variants], self.scaling.centre[variants])
        if self.weights is not None:
            values *= self.weights.astype(np.float32)
        shares = values @ self.axes
        # What structure explains entirely leaves only rounding error, which must not correlate.
        return values, shares, 1.001 * np.vecdot(values, values) - np.vecdot(shares, shares)

    def _structure(self) -> np.ndarray:
        """Return the weighted scores of the components that are strong all over the genome."""
        varying = np.flatnonzero(self.moments.squares[self.columns] > 0)
        if not len(thinned := evenly(varying, STRUCTURE_VARIANTS)):
            return self.axes
        scaling = self.scaling.part(thinned)
        scaling = replace(scaling, scale=scaling.scale * np.sqrt(self._loudness(thinned)))
        fit = pca.fit(self.matrix, scaling, self.moments, STRUCTURE_COMPONENTS, self.weights)
        margins = [margin for margin, _ in survey(fit.basis, self.genome.part(thinned))]
        chosen = fit.scores[:, np.flatnonzero(np.greater(margins, BEYOND_DOUBT))]
        return chosen if self.weights is None else chosen * self.weights[:, None]

    def _loudness(self, variants: np.ndarray) -> np.ndarray:
        """Return how many times the usual strength each variant's window has, or 1.

        Quietened by that, an inversion cannot blend into the axis of a population that carries it.
        """
        if len(variants) < WINDOW:
            return np.ones(len(variants))
        windows = variants[: len(variants) // WINDOW * WINDOW].reshape(-1, WINDOW)
        strengths = self.window_axes(windows)[1]
        loudness = np.maximum(strengths / np.median(strengths), 1).repeat(WINDOW)
        return np.pad(loudness, (0, len(variants) - len(loudness)), "edge")


def _leading_vectors(squares: np.ndarray) -> np.ndarray:
    """By repeated squaring, which takes a tenth of the time that `eigh` does on many small ones."""
    # Scaled so, the largest eigenvalue lies between 1 / √WINDOW and 1, and its powers fit float32.
    squares = squares @ squares
    squares /= np.sqrt(np.maximum(np.einsum("ijk,ijk->i", squares, squares), 1e-30))[:, None, None]
    for _ in range(SQUARINGS - 1):
        squares = squares @ squares
    longest = squares[np.arange(len(squares)), np.einsum("ijj->ij", squares).argmax(axis=1)]
    return longest / np.maximum(np.linalg.norm(longest, axis=1, keepdims=True), 1e-30)
