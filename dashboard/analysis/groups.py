"""How groups of samples differ, and which groups there are where nobody has named any."""

import numpy as np
import pandas as pd

from dashboard.analysis.result import Analysis
from dashboard.core import clusters
from dashboard.core.ledger import KEPT
from dashboard.errors import EigenlensError
from dashboard.genetics.fst import Frequencies

MAX_GROUPS = 300


def fst(analysis: Analysis, groups: str | pd.Series | np.ndarray | None = None) -> pd.DataFrame:
    """Return Hudson's Fst between all groups of an annotation, or of one label for each sample."""
    annotations = analysis.dataset.annotations
    groups = analysis.dataset.group if groups is None else groups
    if groups is None or (isinstance(groups, str) and groups not in annotations):
        names = ", ".join(annotations) or "none; give a sample sheet"
        raise EigenlensError(f"Fst needs an annotation to group by. There are: {names}.")
    labels = pd.Series(annotations[groups] if isinstance(groups, str) else groups)
    codes, found = pd.factorize(labels, sort=True)
    if len(codes) != len(analysis.dataset) or not 2 <= len(found) <= MAX_GROUPS:
        raise EigenlensError(f"Fst needs a label for each sample, in 2 to {MAX_GROUPS} groups.")
    rows = [np.flatnonzero(codes == code) for code in range(len(found))]
    return pd.DataFrame(_frequencies(analysis, rows)[0].between_groups(), list(found), list(found))


def contrast(
    analysis: Analysis, chosen: np.ndarray, others: np.ndarray | None = None, count: int = 20
) -> tuple[float, pd.DataFrame]:
    """Return Fst between two masks of samples, and the variants that differ most.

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
    return float(frequencies.between_groups()[0, 1]), table


def suggested_clusters(analysis: Analysis) -> pd.Series:
    """Label each row by its cluster on the components above noise; one label if there is no gap."""
    verdict = analysis.outcome.verdict
    count = 2 if verdict is None or verdict.structured is None else verdict.above_noise.sum()
    numbers = clusters.suggest(analysis.coordinates[:, :count])
    names = [f"Cluster {number + 1}" for number in range(numbers.max() + 1)]
    return pd.Series(pd.Categorical.from_codes(numbers, names), name="cluster")


def _frequencies(analysis: Analysis, rows: list[np.ndarray]) -> tuple[Frequencies, np.ndarray]:
    """Count at all sound variants: the rare and the linked were left out for PCA's sake only."""
    dataset, ledger, samples = analysis.dataset, analysis.outcome.ledger, analysis.outcome.samples
    if dataset.ploidy is None:
        raise EigenlensError("Fst needs the genotypes themselves. Run it on an analysis of them.")
    columns = np.arange(dataset.matrix.shape[1])
    if ledger:
        columns = columns[(ledger.features == KEPT) | ledger.left_out_by("maf", "prune_r2")]
    ploidy = samples.ploidy if samples else dataset.ploidy
    return Frequencies(dataset.matrix, rows, ploidy, columns), columns
