"""The samples and variants that are still in the running: their measures, scaling and weights.

At any ploidy, a call is held as twice the counted allele's share of it.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from dashboard.core import progress
from dashboard.core.dataset import Dataset
from dashboard.core.ledger import FEATURES, ROWS, Bookkeeper, Step
from dashboard.core.matrix import Moments, Scaling
from dashboard.core.options import FitOptions
from dashboard.core.scaling import standardised
from dashboard.core.wording import flag_of
from dashboard.errors import EigenlensError

MIN_SAMPLES = 2
# Pseudo-haploids, and lines inbred to fixation, have next to none of the heterozygous calls
# that the allele frequencies promise. So many must be promised for their lack to mean that.
HOMOZYGOUS_SHARE, MIN_EXPECTED_HETEROZYGOUS = 0.01, 30


@dataclass(frozen=True)
class SampleMeasures:
    call_rate: np.ndarray
    heterozygosity: np.ndarray  # mean of x(2 − x) over the calls: for diploids, the share of 1s
    ploidy: np.ndarray  # as used: 1 for a sample that is never heterozygous


class Cohort:
    """`matrix` and `moments` cover the kept samples, and all variants as read."""

    def __init__(self, dataset: Dataset, options: FitOptions, books: Bookkeeper) -> None:
        assert dataset.ploidy is not None
        self.dataset = dataset
        self.options = options
        self.books = books
        self.variants: pd.DataFrame = dataset.features
        # Of every sample as read: what the file states, and what is used.
        self.stated_ploidy = self.ploidy = dataset.ploidy
        self._measure()

    @property
    def rows(self) -> np.ndarray:
        return self.books.kept(ROWS)

    @property
    def columns(self) -> np.ndarray:
        return self.books.kept(FEATURES)

    @property
    def weights(self) -> np.ndarray | None:
        return sample_weights(self.ploidy[self.rows])

    def skip(self, step: Step, why: str) -> None:
        self.books.note(replace(step, skipped=why))

    def setting(self, step: Step, usual: float | None = None) -> Any:
        """Return a step's threshold or text. Where it is off, enter it so and return None."""
        given = getattr(self.options, step.name)
        value = given if isinstance(given, str) else self.options.threshold(step.name, usual)
        if not value:
            self.books.note(replace(step, off=True))
        return value or None

    def leave_out(self, step: Step, fails: np.ndarray) -> None:
        """Apply a step; `fails` covers the kept samples or variants.

        A default that would leave nothing does not suit the file, such as one of mtDNA alone.
        """
        kept = self.books.kept(step.axis)
        by_sample = step.axis == ROWS
        if fails.any() and (~fails).sum() < (MIN_SAMPLES if by_sample else 1):
            outcome = f"it would leave too few {'samples' if by_sample else 'variants'}"
            if getattr(self.options, step.name, None) is not None:
                raise EigenlensError(f"{flag_of(step.name)} cannot be met: {outcome}. Relax it.")
            self.skip(step, outcome)
            return
        self.books.leave_out(step, kept[fails])
        if by_sample and fails.any():
            self._measure()

    def measure_samples(self, columns: np.ndarray) -> SampleMeasures:
        """Measure all samples at these variants, and use the ploidy that they show from now on."""
        mean, ones = self.moments.mean[columns], np.ones(len(columns))
        present, mixed = self.dataset.matrix.row_sums(
            Scaling(columns, 0 * ones, ones),
            [
                (np.isfinite, np.column_stack([ones, mean * (2 - mean) / 2])),
                (lambda values: values * (2 - values), ones[:, None]),
            ],
        )
        (n_calls, expected), observed = present.T, mixed[:, 0]
        homozygous = observed <= HOMOZYGOUS_SHARE * expected
        self.ploidy = np.where(homozygous & (expected >= MIN_EXPECTED_HETEROZYGOUS), 1, self.ploidy)
        heterozygosity = observed / np.maximum(n_calls, 1)
        return SampleMeasures(n_calls / len(columns), heterozygosity, self.ploidy)

    def scaling(self) -> Scaling:
        """The file's ploidy sets the units, as in other tools; the one in use gives weights."""
        columns, ploidy = self.columns, self.stated_ploidy[self.rows]
        if self.options.scale == "standard":
            return standardised(self.moments, columns)
        if self.options.scale == "binomial":
            return binomial_scaling(self.moments, columns, ploidy)
        # z = g − kp: centred copies of the allele.
        scale = np.full(len(columns), 2 / _usual_ploidy(ploidy))
        return Scaling(columns, self.moments.mean[columns], scale)

    def _measure(self) -> None:
        progress.report("Measuring each variant")
        # The earlier copy goes before the next is made.
        self.matrix = self.dataset.matrix
        if len(self.rows) < len(self.dataset):
            self.matrix = self.matrix.take(self.rows)
        self.moments = self.matrix.moments()


def binomial_scaling(moments: Moments, columns: np.ndarray, ploidy: np.ndarray) -> Scaling:
    """z = (g − kp) / √(kp(1 − p)) for g copies in a sample of the usual ploidy k."""
    frequency = moments.mean[columns] / 2
    scale = 2 * np.sqrt(frequency * (1 - frequency) / _usual_ploidy(ploidy))
    return Scaling(columns, moments.mean[columns], scale)


def sample_weights(ploidy: np.ndarray) -> np.ndarray | None:
    """Even out sampling noise, or each haploid among diploids would become a component."""
    return None if (ploidy == ploidy[0]).all() else np.sqrt(ploidy / _usual_ploidy(ploidy))


def _usual_ploidy(ploidy: np.ndarray) -> int:
    return int(np.bincount(ploidy).argmax())
