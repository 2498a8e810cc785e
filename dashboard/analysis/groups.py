"""How groups of samples differ, and which groups there are where nobody has named any."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from dashboard.analysis.edits import Edits
from dashboard.analysis.fitting import ignored_rows
from dashboard.analysis.kinds import KINDS
from dashboard.analysis.result import Analysis
from dashboard.core import clusters
from dashboard.core.dataset import Dataset, Kind
from dashboard.core.ledger import Bookkeeper, Ledger
from dashboard.core.options import FitOptions
from dashboard.errors import EigenlensError
from dashboard.genetics.cohort import Cohort, stated_ploidy
from dashboard.genetics.contigs import genome_order
from dashboard.genetics.filters import OF_SITES, screen_sites
from dashboard.genetics.fst import Frequencies
from dashboard.genetics.sexes import infer_sexes

MAX_GROUPS = 300
Labels: TypeAlias = str | pd.Series | pd.Categorical | np.ndarray | None


@dataclass(frozen=True)
class Sites:
    """Where Fst is measured: at all sound variants. The other filters follow the fitted rows."""

    dataset: Dataset
    options: FitOptions
    ledger: Ledger | None
    ignored: np.ndarray | None

    @classmethod
    def of(cls, analysis: Analysis) -> "Sites":
        options = analysis.request.options if analysis.request else FitOptions()
        return cls(analysis.dataset, options, analysis.outcome.ledger, analysis.outcome.ignored)

    @classmethod
    def screened(cls, dataset: Dataset, edits: Edits, options: FitOptions) -> "Sites":
        """Find them without a fit."""
        if dataset.kind is not Kind.GENOTYPES:
            raise EigenlensError(f"Fst needs genotypes, and this was read as {dataset.kind}.")
        books, ignored = Bookkeeper(dataset.matrix.shape), ignored_rows(dataset, options)
        screen_sites(
            Cohort(dataset, options, books), infer_sexes(dataset, np.flatnonzero(~ignored))
        )
        return cls(KINDS[dataset.kind].annotate(dataset, edits), options, books.close(), ignored)

    def frequencies(self, rows: list[np.ndarray]) -> tuple[Frequencies, np.ndarray]:
        """Also return the variants' places in the file."""
        dataset, options = self.dataset, self.options
        if dataset.ploidy is None or dataset.features is None:
            raise EigenlensError(
                "Fst needs the genotypes themselves. Run it on an analysis of them."
            )
        sound = np.arange(len(dataset.features))
        if self.ledger:
            sound = sound[~self.ledger.left_out_by(*OF_SITES)]
        # The jackknife's blocks follow the genome.
        columns = sound[genome_order(dataset.features[["chromosome", "position"]].iloc[sound])]
        ploidy = stated_ploidy(dataset, options)
        return Frequencies(dataset.matrix, rows, ploidy, columns, options), columns


def fst(analysis: Analysis, groups: Labels = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    return fst_at(Sites.of(analysis), groups)


def fst_at(sites: Sites, groups: Labels) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return Hudson's Fst between all groups as a square, and as pairs with standard errors.

    `groups` is an annotation, or one label for each sample.
    """
    dataset, annotations = sites.dataset, sites.dataset.annotations
    groups = dataset.group if groups is None else groups
    if groups is None or (isinstance(groups, str) and groups not in annotations):
        names = ", ".join(annotations) or "none; give a sample sheet"
        raise EigenlensError(f"Fst needs an annotation to group by. There are: {names}.")
    labels = pd.Series(annotations[groups] if isinstance(groups, str) else groups)
    rows = np.arange(len(dataset)) if sites.ignored is None else np.flatnonzero(~sites.ignored)
    # A label for each row of the scores will do too.
    labels = labels.iloc[rows] if len(labels) == len(dataset) else labels
    codes, found = pd.factorize(labels, sort=True)
    if len(codes) != len(rows) or not 2 <= len(found) <= MAX_GROUPS:
        raise EigenlensError(f"Fst needs a label for each sample, in 2 to {MAX_GROUPS} groups.")
    members = [rows[codes == code] for code in range(len(found))]
    values, errors = sites.frequencies(members)[0].between_groups()
    (a, b), sizes = np.triu_indices(len(found), 1), np.array(list(map(len, members)))
    pairs = {"group_a": found[a], "group_b": found[b], "fst": values[a, b]}
    pairs |= {"standard_error": errors[a, b], "samples_a": sizes[a], "samples_b": sizes[b]}
    return pd.DataFrame(values, list(found), list(found)), pd.DataFrame(pairs)


def contrast(
    analysis: Analysis, chosen: np.ndarray, others: np.ndarray | None = None, count: int = 20
) -> tuple[float, float, pd.DataFrame]:
    """Return Fst between two masks of samples, its error, and the variants that differ most.

    `others` are all the rest unless given. The variants are indexed by their place in the file.
    """
    rows = [np.flatnonzero(mask) for mask in (chosen, ~chosen if others is None else others)]
    if not all(map(len, rows)):
        raise EigenlensError("Fst needs samples on both sides. Select some, but not all.")
    frequencies, columns = Sites.of(analysis).frequencies(rows)
    by_variant = frequencies.by_variant()
    top = np.argsort(-by_variant, kind="stable")[: min(count, np.isfinite(by_variant).sum())]
    assert analysis.dataset.features is not None
    table = analysis.dataset.features.iloc[columns[top]].drop(columns="passed")
    inside, outside = frequencies.counted[:, top]
    table = table.assign(fst=by_variant[top], frequency=inside, frequency_in_others=outside)
    value, error = (float(square[0, 1]) for square in frequencies.between_groups())
    return value, error, table


def suggested_clusters(analysis: Analysis) -> pd.Series:
    """Label each row by its cluster on the components above noise; one label if there is no gap."""
    verdict = analysis.outcome.verdict
    count = 2 if verdict is None or verdict.structured is None else verdict.above_noise.sum()
    numbers = clusters.suggest(analysis.coordinates[:, :count])
    names = [f"Cluster {number + 1}" for number in range(numbers.max() + 1)]
    return pd.Series(pd.Categorical.from_codes(numbers, names), name="cluster")
