"""A dataset with its scores: what a page shows and what the API returns."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from dashboard.analysis.verdicts import Verdict
from dashboard.core.basis import Projection
from dashboard.core.dataset import Dataset
from dashboard.core.flags import Flag, annotation_flags
from dashboard.core.ledger import ROWS, Ledger
from dashboard.core.model import Model
from dashboard.core.sampling import evenly
from dashboard.core.tracy_widom import p_value
from dashboard.genetics.matching import VariantMatches
from dashboard.genetics.relatives import Relatives
from dashboard.genetics.samples import SampleMeasures

# The annotation that says why a row was projected, in a fit that left some out.
IN_FIT = "in_fit"
FLAG_ROWS = 50_000


@dataclass(frozen=True)
class Outcome:
    """What a fit or a projection computed. It is cached; the dataset is cached apart."""

    model: Model
    projection: Projection
    notes: tuple[str, ...]  # what was done to the data, in sentences
    # Of a fit:
    ledger: Ledger | None = None
    verdict: Verdict | None = None
    flags: tuple[Flag, ...] = ()  # but for those of annotations, which can be joined later
    # Of a fit to genotypes:
    samples: SampleMeasures | None = None
    relatives: Relatives | None = None
    # Of a projection of genotypes:
    matches: VariantMatches | None = None
    n_calls: np.ndarray | None = None  # that each sample was placed by


@dataclass(frozen=True, eq=False)
class Analysis:
    dataset: Dataset
    outcome: Outcome

    def __post_init__(self) -> None:
        if self.outcome.ledger and not self.outcome.projection.fitted.all():
            reasons = self.outcome.ledger.reasons(ROWS).add_categories("fitted").fillna("fitted")
            reasons = reasons.reorder_categories(["fitted", *reasons.categories[:-1]])
            annotations = self.dataset.annotations.assign(**{IN_FIT: reasons})
            object.__setattr__(self, "dataset", replace(self.dataset, annotations=annotations))

    @property
    def coordinates(self) -> np.ndarray:
        """The scores as an array, (observations, components)."""
        return self.outcome.projection.scores

    @property
    def names(self) -> list[str]:
        return [f"PC{number + 1}" for number in range(self.coordinates.shape[1])]

    @property
    def notes(self) -> tuple[str, ...]:
        return self.outcome.notes

    @property
    def scores(self) -> pd.DataFrame:
        """`id`, `PC1`, …, `fitted`, then the annotations; every row, in file order."""
        table = pd.DataFrame(self.coordinates, columns=self.names, copy=False)
        table.insert(0, "id", self.dataset.ids)
        table["fitted"] = self.outcome.projection.fitted
        clashing = {name: f"{name}_annotation" for name in table}
        return table.join(self.dataset.annotations.rename(columns=clashing))

    @property
    def variance(self) -> pd.DataFrame:
        """Each component's variance, and its fraction of the whole variance."""
        projection = self.outcome.projection
        return pd.DataFrame(
            {
                "component": np.arange(1, len(self.names) + 1),
                "variance": projection.variances,
                "fraction": projection.fractions,
            }
        )

    @property
    def loadings(self) -> pd.DataFrame:
        """One row per kept feature, indexed by its place in the file, counted from 0."""
        model = self.outcome.model
        table = pd.DataFrame(model.basis.components, columns=self.names)
        table = table if model.features is None else model.features.join(table)
        return table.set_axis(model.basis.scaling.columns)

    @property
    def verdict(self) -> str:
        """Whether PCA suits the data, in words; empty for a projection."""
        return self.outcome.verdict.text if self.outcome.verdict else ""

    @cached_property
    def flags(self) -> tuple[Flag, ...]:
        """Why each component above noise may be there."""
        verdict = self.outcome.verdict
        if verdict is None:
            return ()
        rows = evenly(np.flatnonzero(self.outcome.projection.fitted), FLAG_ROWS)
        scores = self.coordinates[rows, : verdict.above_noise.sum()]
        flags = [
            *self.outcome.flags,
            *annotation_flags(scores, self.dataset.annotations.iloc[rows]),
        ]
        return tuple(sorted(flags, key=lambda flag: flag.component))

    @property
    def significance(self) -> pd.DataFrame:
        """Whether each component is above noise; for genotypes, Patterson's statistic too."""
        table = self.variance[["component"]]
        if self.outcome.verdict:
            table = table.assign(above_noise=self.outcome.verdict.above_noise)
        if self.outcome.samples and (spectrum := self.outcome.model.basis.spectrum):
            table = table.assign(tracy_widom=spectrum.statistics(len(table)))
        return table

    @property
    def p_values(self) -> np.ndarray:
        """Of Patterson's statistics, which make no allowance for linkage; NaN where untested."""
        found = self.significance.reindex(columns=["tracy_widom"])["tracy_widom"]
        return found.map(p_value, na_action="ignore").to_numpy()

    @property
    def errors(self) -> pd.DataFrame:
        """`id` and the standard error of each score, for the projected samples."""
        projection = self.outcome.projection
        table = pd.DataFrame(projection.errors, columns=self.names)
        table.insert(0, "id", self.dataset.ids.iloc[: len(table)])
        if self.outcome.n_calls is not None:
            table["calls"] = self.outcome.n_calls
        return table[~projection.fitted[: len(table)]]

    def __repr__(self) -> str:
        rows = f"{len(self.dataset):,} {self.dataset.kind.observations}"
        return f"<Analysis of {rows} on {len(self.names)} components>"
