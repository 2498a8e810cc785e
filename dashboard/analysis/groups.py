"""How groups of samples differ, and which groups there are where nobody has named any."""

from typing import TypeAlias

import numpy as np
import pandas as pd

from dashboard.analysis.result import Analysis
from dashboard.core import clusters
from dashboard.core.options import FitOptions
from dashboard.errors import EigenlensError
from dashboard.genetics.cohort import stated_ploidy
from dashboard.genetics.contigs import genome_order
from dashboard.genetics.filters import OF_SITES
from dashboard.genetics.fst import Frequencies

MAX_GROUPS = 300
Labels: TypeAlias = str | pd.Series | pd.Categorical | np.ndarray | None


def fst(analysis: Analysis, groups: Labels = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return Hudson's Fst between all groups as a square, and as pairs with standard errors.

    `groups` is an annotation, or one label for each sample.
    """
    annotations = analysis.dataset.annotations
    groups = analysis.dataset.group if groups is None else groups
    if groups is None or (isinstance(groups, str) and groups not in annotations):
        names = ", ".join(annotations) or "none; give a sample sheet"
        raise EigenlensError(f"Fst needs an annotation to group by. There are: {names}.")
    labels = pd.Series(annotations[groups] if isinstance(groups, str) else groups)
    ignored = analysis.outcome.ignored
    rows = np.arange(len(analysis.dataset)) if ignored is None else np.flatnonzero(~ignored)
    # A label for each row of the scores will do too.
    labels = labels.iloc[rows] if len(labels) == len(analysis.dataset) else labels
    codes, found = pd.factorize(labels, sort=True)
    if len(codes) != len(rows) or not 2 <= len(found) <= MAX_GROUPS:
        raise EigenlensError(f"Fst needs a label for each sample, in 2 to {MAX_GROUPS} groups.")
    members = [rows[codes == code] for code in range(len(found))]
    values, errors = _frequencies(analysis, members)[0].between_groups()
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
    frequencies, columns = _frequencies(analysis, rows)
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


def _frequencies(analysis: Analysis, rows: list[np.ndarray]) -> tuple[Frequencies, np.ndarray]:
    """Count at all sound variants. The other filters follow the fitted rows, and serve PCA."""
    dataset, ledger = analysis.dataset, analysis.outcome.ledger
    if dataset.ploidy is None or dataset.features is None:
        raise EigenlensError("Fst needs the genotypes themselves. Run it on an analysis of them.")
    sound = np.arange(len(dataset.features))
    if ledger:
        sound = sound[~ledger.left_out_by(*OF_SITES)]
    # The jackknife's blocks follow the genome.
    columns = sound[genome_order(dataset.features.iloc[sound])]
    options = analysis.request.options if analysis.request else FitOptions()
    ploidy = stated_ploidy(dataset, options)
    return Frequencies(dataset.matrix, rows, ploidy, columns, options), columns
