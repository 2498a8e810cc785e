"""The samples and variants that are still in the running: their measures, scaling and weights.

At any ploidy, a call is held as twice the counted allele's share of it.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dashboard.core import progress
from dashboard.core.dataset import Dataset
from dashboard.core.ledger import FEATURES, ROWS, Bookkeeper, Step
from dashboard.core.matrix import Moments, Scaling
from dashboard.core.options import OPTIONS, FitOptions
from dashboard.core.scaling import standardised
from dashboard.errors import EigenlensError
from dashboard.genetics.measures import CallCounts

MIN_SAMPLES = 2


class Cohort:
    """`matrix` and `moments` cover the kept samples, and all variants as read."""

    def __init__(self, dataset: Dataset, options: FitOptions, books: Bookkeeper) -> None:
        self.dataset = dataset
        self.options = options
        self.books = books
        self.variants: pd.DataFrame = dataset.features
        # These two cover every sample as read.
        self.ploidy = stated_ploidy(dataset, options)
        self.inbreeding = np.zeros(len(dataset))
        self._take_rows()

    @property
    def rows(self) -> np.ndarray:
        return self.books.kept(ROWS)

    @property
    def columns(self) -> np.ndarray:
        return self.books.kept(FEATURES)

    @property
    def copies(self) -> np.ndarray:
        """How many independent alleles each kept sample's call is worth."""
        return (self.ploidy / (1 + self.inbreeding))[self.rows]

    @property
    def weights(self) -> np.ndarray | None:
        return sample_weights(self.copies)

    @cached_property
    def moments(self) -> Moments:
        progress.report("Measuring each variant")
        return self.matrix.moments()

    def forget_moments(self) -> None:
        """Free their memory. They are measured again if they are needed."""
        vars(self).pop("moments", None)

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
                name = OPTIONS[step.name].mention()
                raise EigenlensError(f"{name} cannot be met: {outcome}. Relax it.")
            self.skip(step, outcome)
            return
        self.books.leave_out(step, kept[fails])
        if by_sample and fails.any():
            self._take_rows()

    def count_calls(self, columns: np.ndarray) -> CallCounts:
        """Count for all samples as read, at these variants."""
        return CallCounts(self.dataset.matrix, columns, self.moments.mean[columns])

    def scaling(self) -> Scaling:
        """The ploidy sets the units, as in other tools. Inbreeding only changes the weights."""
        columns, ploidy = self.columns, self.ploidy[self.rows]
        if self.options.scale == "standard":
            return standardised(self.moments, columns)
        if self.options.scale == "binomial":
            return binomial_scaling(self.moments, columns, ploidy)
        # z = g − kp: centred copies of the allele.
        scale = np.full(len(columns), 2 / _usual_ploidy(ploidy))
        return Scaling(columns, self.moments.mean[columns], scale)

    def _take_rows(self) -> None:
        self.forget_moments()
        # The earlier copy goes before the next is made.
        self.matrix = self.dataset.matrix
        if len(self.rows) < len(self.dataset):
            self.matrix = self.matrix.take(self.rows)


def binomial_scaling(moments: Moments, columns: np.ndarray, ploidy: np.ndarray) -> Scaling:
    """z = (g − kp) / √(kp(1 − p)) for g copies in a sample of the usual ploidy k."""
    means = moments.mean[columns]
    variances = (2 - means) * means / _usual_ploidy(ploidy)
    return Scaling(columns, means, np.sqrt(variances, out=variances))


def sample_weights(copies: np.ndarray) -> np.ndarray | None:
    """Even out sampling noise, or each haploid among diploids would become a component."""
    return None if (copies == copies[0]).all() else np.sqrt(copies / np.median(copies))


def stated_ploidy(dataset: Dataset, options: FitOptions) -> np.ndarray:
    assert dataset.ploidy is not None
    return np.full(len(dataset), options.ploidy) if options.ploidy else dataset.ploidy


def _usual_ploidy(ploidy: np.ndarray) -> int:
    return int(np.bincount(ploidy).argmax())
