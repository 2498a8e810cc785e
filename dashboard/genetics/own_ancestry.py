"""What each sample's own ancestry predicts of its calls, from a quick fit of unrelated samples.

Against the whole cohort, a member of a drifted population looks inbred, and two hybrids look like
siblings. What is left once ancestry is taken out tells them apart, as in PC-Relate (Conomos et al.
2016).
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from dashboard.core import pca
from dashboard.core.basis import Basis
from dashboard.core.matrix import Matrix
from dashboard.core.options import OPTIONS
from dashboard.core.parallel import spans, thread_map
from dashboard.core.projection import least_squares
from dashboard.core.sampling import evenly
from dashboard.core.scaling import centred, varying
from dashboard.core.spectrum import MIN_EIGENVALUES
from dashboard.genetics.cohort import Cohort, sample_weights
from dashboard.genetics.duplicates import MAX_MISMATCH
from dashboard.genetics.king import all_pairs, count_pairs, to_drop
from dashboard.genetics.measures import CallCounts

MARKERS, TRAINING_SAMPLES, COMPONENTS = 8192, 300, 10
# Closer pairs than this do not both take part in the fit, or their family could become an axis.
UNRELATED = OPTIONS["kinship"].usual
# A component that rests on fewer samples than this describes them and not a population.
MIN_MEMBERS = 3.5
# Samples' noise can differ twofold, so a component must be more than that above the bulk.
MIN_STRENGTH = 2.5
# An outbred sample's unexplained variance equals its heterozygosity. A hybrid's is lower.
HYBRID_BELOW = 0.9
PAIRED_ROWS, OTHER_ROWS = 512, 128

# As (variants, rows): residuals with unit variance over each row's calls, and where those are.
Unexplained = tuple[np.ndarray, np.ndarray]


class OwnAncestry:
    """Rows are those of the cohort's matrix."""

    def __init__(self, cohort: Cohort, columns: np.ndarray, call_rates: np.ndarray) -> None:
        n_rows = len(cohort.rows)
        everyone = cohort.matrix.take(np.arange(n_rows), evenly(columns, MARKERS))
        training = _unrelated(everyone, evenly(np.arange(n_rows), TRAINING_SAMPLES), call_rates)
        self.matrix, self.basis = everyone, _fit(everyone.take(training), cohort.copies[training])
        self.inbreeding, self.is_hybrid = np.zeros(n_rows), np.zeros(n_rows, bool)
        if self.basis is not None:
            self._place(self.basis, training)

    def _place(self, basis: Basis, training: np.ndarray) -> None:
        scaling = basis.scaling
        placed = least_squares(self.matrix, basis, scaling)
        self.scores = placed.scores
        # A fit takes up some of its own samples' noise, and adds its errors to the others'.
        leverage = np.square(placed.scores) @ (1 / np.square(placed.scores[training]).sum(axis=0))
        leverage = np.minimum(leverage + 1 / len(training), 0.5)
        leverage[training] *= -1
        unexplained = placed.unexplained / (1 + leverage)
        heterozygous = CallCounts(self.matrix, scaling.columns, scaling.centre).heterozygous
        self.inbreeding = (unexplained - heterozygous) / np.maximum(
            unexplained + heterozygous, 1e-9
        )
        self.is_hybrid = unexplained < HYBRID_BELOW * heterozygous

    def kinships(self, some: np.ndarray, others: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Yield pairs of one of `some` and one of `others`, their kinship, and their shared calls.

        Kinship is half the correlation of what ancestry leaves unexplained.
        """

        def compare(rows: np.ndarray, own: Unexplained, part: slice) -> tuple[np.ndarray, ...]:
            (values, present), (their_values, their_present) = own, self._residuals(others[part])
            shared = present.T @ their_present
            kinship = values.T @ their_values / np.maximum(shared, 1) / 2
            pairs = np.stack(np.meshgrid(rows, others[part], indexing="ij"), axis=2)
            return pairs.reshape(-1, 2), kinship.ravel(), shared.ravel()

        for rows in (some[part] for part in spans(len(some), PAIRED_ROWS)):
            with_others = partial(compare, rows, self._residuals(rows))
            yield from thread_map(with_others, spans(len(others), OTHER_ROWS))

    def _residuals(self, rows: np.ndarray) -> Unexplained:
        assert self.basis
        columns, centre = self.basis.scaling.columns, self.basis.scaling.centre
        # No call is −1, so about that centre only the gaps are 0.
        values = self.matrix.take(rows).centred_features(columns, np.full(len(columns), -1.0))
        present = (values != 0).astype(np.float32)
        axes = np.column_stack([self.basis.components, centre + 1]).astype(np.float32)
        values -= axes @ np.column_stack([self.scores[rows], np.ones(len(rows))]).T.astype(
            np.float32
        )
        values *= present
        variances = np.einsum("ij,ij->j", values, values) / np.maximum(present.sum(axis=0), 1)
        values /= np.sqrt(np.maximum(variances, 1e-12))
        return values, present


def _unrelated(matrix: Matrix, rows: np.ndarray, call_rates: np.ndarray) -> np.ndarray:
    """By KING, but with no more than the usual heterozygosity, so that hybrids stay in."""
    pairs = rows[all_pairs(len(rows))]
    counts = count_pairs(matrix, evenly(np.arange(matrix.shape[1]), MARKERS // 2), pairs)
    usual = np.median(counts.support / np.maximum(counts.shared, 1)) * counts.shared
    close = counts.distance < 4 * (0.5 - UNRELATED) * np.minimum(counts.support, usual)
    close |= counts.mismatch <= MAX_MISMATCH * np.median(np.nan_to_num(counts.mismatch))
    return np.setdiff1d(rows, to_drop(pairs[close], call_rates))


def _fit(training: Matrix, copies: np.ndarray) -> Basis | None:
    """Return the components that tell of populations, or at least the first; None for too few."""
    moments = training.moments()
    if training.shape[0] < MIN_EIGENVALUES + 1 or not len(
        usable := np.flatnonzero(varying(moments))
    ):
        return None
    fit = pca.fit(training, centred(moments, usable), moments, COMPONENTS, sample_weights(copies))
    basis, squares = fit.basis, np.square(fit.scores)
    assert basis.spectrum
    members = squares.sum(axis=0) ** 2 / np.square(squares).sum(axis=0)
    broad = np.flatnonzero(members >= MIN_MEMBERS)
    if not len(broad):
        return None
    values = basis.spectrum.values
    strong = values[broad] > MIN_STRENGTH * values[: 3 * COMPONENTS].min()
    chosen = broad[: max(np.count_nonzero(strong), 1)]
    return replace(basis, components=basis.components[:, chosen], variances=basis.variances[chosen])
