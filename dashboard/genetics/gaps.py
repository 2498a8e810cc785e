"""Fits components where calls are missing, by filling each gap from the sample's own ancestry.

A gap at the variant's mean pulls its sample toward the origin, and a library's gaps make an axis.
So the leading components are fitted again to the calls that are present, by alternating least
squares, and then stand in for those that are not.
"""

from dataclasses import replace

import numpy as np

from dashboard.core import pca, progress, projection
from dashboard.core.basis import Projection
from dashboard.core.matrix import Matrix, Moments, Scaling, Term
from dashboard.core.parallel import spans
from dashboard.core.sampling import evenly
from dashboard.core.spectrum import Spectrum
from dashboard.genetics.fill import MAX_COMPONENTS, Fill
from dashboard.genetics.filled import Filled

# The mean moves a sample by the share of calls that it lacks. Up to this share, nobody sees that.
NEGLIGIBLE_GAPS = 0.02
# However few components are asked for, so that the first do not depend on their number.
MIN_COMPONENTS = 10
# The rounds end early once the scores correlate so closely with those before.
ROUNDS, SETTLED = 3, 0.995
PRIOR_VARIANTS, PRIOR_ROUNDS = 1024, 8
# A component stays in the fill while it has this share of the strength that the test demands.
LEAST_STRENGTH = 0.5
SOLVED_VARIANTS = 16_384


def fit_with_gaps(
    matrix: Matrix, scaling: Scaling, moments: Moments, count: int, weights: np.ndarray | None
) -> tuple[Projection, int]:
    """As `pca.fit`. Also return how many components filled the gaps; with none, the mean did."""
    # A hasty first fit serves, unless the filled matrix shows a component that it missed.
    for hasty in (True, False) if pca.is_iterative(matrix, len(scaling.columns)) else (False,):
        first = pca.fit(matrix, scaling, moments, max(count, MIN_COMPONENTS), weights, hasty)
        spectrum, most = first.basis.spectrum, min(len(first.basis), MAX_COMPONENTS)
        assert spectrum
        if not (n_real := min(spectrum.noise.count, most)):
            break
        calls = _Calls(matrix, scaling, moments, weights, spectrum)
        if fill := calls.fitted_fill(first.scores[:, :n_real]):
            fit = calls.refitted(fill, count)
            assert fit.basis.spectrum
            if not hasty or min(fit.basis.spectrum.noise.count, most) <= n_real:
                return fit, fill.scores.shape[1]
    return projection.leading(first, count), 0


class _Calls:
    """The calls that are present, each sample's counting as much as its weight squared."""

    def __init__(
        self,
        matrix: Matrix,
        scaling: Scaling,
        moments: Moments,
        weights: np.ndarray | None,
        spectrum: Spectrum,
    ) -> None:
        self.matrix, self.scaling, self.weights = matrix, scaling, weights
        self.precisions = np.ones(matrix.shape[0]) if weights is None else weights**2
        self.counts = moments.count[scaling.columns]
        self.call_rate = float(self.counts.mean() / matrix.shape[0])
        n_real = spectrum.noise.count
        bulk = (spectrum.trace - spectrum.values[:n_real].sum()) / (spectrum.size - n_real)
        self.noise = bulk / len(self.counts) / self.call_rate  # the variance of one call
        self.least_strength = self.noise * (
            1 + LEAST_STRENGTH * (spectrum.noise.ceiling / bulk - 1)
        )

    def fitted_fill(self, scores: np.ndarray) -> Fill | None:
        """Start from the scores that the mean gave. The last step is the samples'."""
        fill, axes = None, self._orthonormal(scores)
        for done in range(ROUNDS):
            progress.report("Filling the gaps", done / ROUNDS)
            offsets, loadings = self._loadings(axes)
            if not loadings.shape[1]:
                return None
            centre = self.scaling.centre + self.scaling.scale * offsets
            scores = projection.scores_on(
                self.matrix, loadings, replace(self.scaling, centre=centre)
            )
            fill = Fill(scores - scores.mean(axis=0), loadings)
            before, axes = axes, self._orthonormal(scores)
            cosines = np.linalg.svdvals(before.T @ (axes * self.precisions[:, None]))
            if cosines.min() > SETTLED:
                break
        return fill

    def refitted(self, fill: Fill, count: int) -> Projection:
        # With this centre the filled values add up to zero, as PCA needs.
        (lacking,) = self.matrix.column_sums(self.scaling, [(np.isnan, fill.scores)])
        offsets = np.vecdot(lacking, fill.loadings) / self.counts
        scaling = replace(self.scaling, centre=self.scaling.centre + self.scaling.scale * offsets)
        ones = np.ones((len(self.counts), 1))
        (squares,) = self.matrix.row_sums(scaling, [(np.square, ones)])
        in_gaps = self._squares_in_gaps(fill)
        total = float((squares[:, 0] + in_gaps) @ self.precisions)
        filled = Filled(self.matrix, scaling, fill)
        fit = pca.fit_given_squares(filled, scaling, total, count, self.weights)
        whole = np.vecdot(fill.scores @ (fill.loadings.T @ fill.loadings), fill.scores)
        observed = 1 - (in_gaps @ self.precisions) / (whole @ self.precisions)
        return self._as_observed(fit, fill.scores.shape[1], observed)

    def _as_observed(self, fit: Projection, n_filled: int, observed: float) -> Projection:
        """A fill is no evidence for its own components, and lacks the noise that calls have."""
        spectrum = fit.basis.spectrum
        assert spectrum
        values = spectrum.values.copy()
        values[:n_filled] *= observed**2
        trace = spectrum.trace - float((spectrum.values - values).sum())
        total = fit.basis.total_variance + self.noise * len(self.counts) * (1 - self.call_rate)
        spectrum = replace(spectrum, values=values, trace=trace)
        basis = replace(fit.basis, total_variance=total, spectrum=spectrum)
        return replace(fit, basis=basis, fractions=basis.fractions)

    def _squares_in_gaps(self, fill: Fill) -> np.ndarray:
        seen = projection.information(self.matrix, self.scaling, fill.loadings)
        unseen = fill.loadings.T @ fill.loadings - seen
        return np.einsum("ij,ijk,ik->i", fill.scores, unseen, fill.scores)

    def _orthonormal(self, scores: np.ndarray) -> np.ndarray:
        roots = np.sqrt(self.precisions)[:, None]
        centred = scores - np.average(scores, axis=0, weights=self.precisions)
        return np.linalg.qr(centred * roots).Q / roots

    def _loadings(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Regress each variant on the scores. Return its offset, and its real loadings.

        Where a library lacks a variant, its calls cannot tell ancestry from an axis that the gaps
        made. A prior, learnt from all variants, settles that. The axes of gaps lose their variance
        in it, since no call supports them.
        """
        sample = self.scaling.part(evenly(np.arange(len(self.counts)), PRIOR_VARIANTS))
        equations = _Equations(self.matrix, sample, scores, self.precisions)
        prior = np.eye(scores.shape[1]) * np.square(equations.right).mean(axis=0).max()
        for _ in range(PRIOR_ROUNDS):
            loadings, doubt = equations.solved(prior, self.noise)
            prior = loadings.T @ loadings / len(loadings) + doubt
        offsets, parts = [], []
        for part in spans(len(self.counts), SOLVED_VARIANTS):
            equations = _Equations(self.matrix, self.scaling.part(part), scores, self.precisions)
            parts.append(equations.loadings(prior, self.noise))
            offsets.append(equations.offsets(parts[-1]))
        loadings, rates = np.concatenate(parts), self.counts[:, None] / len(scores)
        strengths, directions = np.linalg.eigh(loadings.T @ (loadings * rates) / len(loadings))
        real = directions[:, strengths > self.least_strength]
        return np.concatenate(offsets), np.linalg.qr(loadings @ real).Q


class _Equations:
    """The normal equations of some variants, each over its own calls and about its own means."""

    def __init__(
        self, matrix: Matrix, scaling: Scaling, scores: np.ndarray, precisions: np.ndarray
    ) -> None:
        design = np.column_stack([np.ones(len(scores)), scores])
        pairs = np.triu_indices(design.shape[1])
        weighted = design * precisions[:, None]
        terms: list[Term] = [
            (np.isfinite, weighted[:, pairs[0]] * design[:, pairs[1]]),
            (np.positive, weighted),
        ]
        products, sums = matrix.column_sums(scaling, terms)
        left = np.empty((len(sums), design.shape[1], design.shape[1]))
        left[:, *pairs] = left[:, *pairs[::-1]] = products
        totals, self.call_rates = left[:, 0, 1:], left[:, 0, :1] / precisions.sum()
        self.mean_scores, self.mean_values = totals / left[:, 0, :1], sums[:, 0] / left[:, 0, 0]
        self.left = left[:, 1:, 1:] - totals[:, :, None] * self.mean_scores[:, None]
        self.right = sums[:, 1:] - totals * self.mean_values[:, None]

    def loadings(self, prior: np.ndarray, noise: float) -> np.ndarray:
        """The prior settles only what the calls cannot tell.

        Its pull is undone as far as a variant called at random would feel it, since loadings that
        shrink with the call rate would move the samples that lack those variants.
        """
        pull = noise * np.linalg.inv(prior)
        shrunk = np.linalg.solve(self.left + pull, self.right[..., None])[..., 0]
        return shrunk + shrunk @ pull / self.call_rates

    def solved(self, prior: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the loadings, and the mean covariance of their errors."""
        inverses = np.linalg.inv(self.left + noise * np.linalg.inv(prior))
        return np.matvec(inverses, self.right), noise * inverses.mean(axis=0)

    def offsets(self, loadings: np.ndarray) -> np.ndarray:
        return self.mean_values - np.vecdot(self.mean_scores, loadings)
