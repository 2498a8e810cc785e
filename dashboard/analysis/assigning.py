"""Says who each sample is, by the groups of an annotation of the reference."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dashboard.analysis.request import Cache
from dashboard.analysis.result import ASSIGNED, IN_FIT, Analysis, Assignment
from dashboard.core import progress
from dashboard.core.dataset import Dataset, Kind
from dashboard.core.doors import mention
from dashboard.core.matrix import ALL
from dashboard.core.selection import is_grouping
from dashboard.core.wording import counted, joined, listed
from dashboard.errors import EigenlensError
from dashboard.genetics.assignment import Groups, Guesses
from dashboard.genetics.loci import in_alleles_of
from dashboard.genetics.misfit import misfit
from dashboard.readers.tables.names import distinct

MIN_MEMBERS, MAX_GROUPS, MIN_COMPONENTS = 2, 300, 2
# From the first misfit on, the reference explains a sample badly. From the second on, the sample
# is of none of its groups, wherever it lands. Close inbreeding stays under that.
POOR_MISFIT, FOREIGN_MISFIT, MISFIT_ERRORS = 0.05, 0.15, 3
# On components that shrink more, the correction can carry a whole population past its members.
STEADY_SHRINKAGE = 0.8
NO_GROUP = "no group"


def assigned(analysis: Analysis, column: str, cache: Cache) -> Analysis:
    """The fitted samples that have a label define the groups: the reference's, or its own."""
    reference = analysis.reference or analysis
    try:
        _require_genotypes(analysis.dataset)
        taught = _teaching_labels(reference, column)
        _shrinkage(reference)
    except EigenlensError as error:
        # Groups come and go with sheets and edits, which must not take the picture along.
        return replace(analysis, unassignable=str(error))
    assignment = cache.derived("Assigning samples", _assignment, analysis, column, *taught)
    # With all of the reference's groups in their order, each keeps its colour.
    every = list(map(str, reference.dataset.annotations[column].cat.categories))
    given = members(assignment).cat.set_categories(every)
    annotations = analysis.dataset.annotations.assign(**{ASSIGNED: given})
    dataset = replace(analysis.dataset, annotations=annotations)
    return replace(analysis, dataset=dataset, assignment=assignment)


def members(assignment: Assignment) -> pd.Series:
    """Return each sample's group: its label if it has one, and else the one it was given."""
    table = assignment.table
    return table["label"].fillna(table["group"]) if "label" in table else table["group"]


def bar_order(assignment: Assignment) -> np.ndarray:
    """Return the rows by group, and within one from the purest on. Those of no group come last."""
    shares = assignment.table[assignment.share_columns].to_numpy()
    codes = members(assignment).cat.codes.to_numpy()
    largest = np.where(codes < 0, shares.argmax(axis=1), codes)
    return np.lexsort((-shares[np.arange(len(codes)), largest], largest, codes < 0))


def groupings(dataset: Dataset) -> list[str]:
    """Return the annotations that samples can be assigned by."""
    own = (name for name in dataset.annotations if name not in (IN_FIT, ASSIGNED))
    return [name for name in own if is_grouping(dataset, name)]


def summary(assignment: Assignment) -> str:
    """Say what became of the samples without a label, if there are any."""
    table = assignment.table
    new = table[table["label"].isna()] if "label" in table else table
    new = new[new[assignment.share_columns[0]].notna()]
    poor = new["id"][new["poorly_explained"]]
    sentences = []
    if len(new):
        given = f"{new['group'].count():,} of {counted(len(new), 'sample')}"
        sentences.append(f"Assigned by {assignment.column}: {given}.")
    if unassigned := (new["group"].isna() & ~new["too_few_calls"]).sum():
        sentences.append(f"No group fits {unassigned:,}.")
    if unclear := new["too_few_calls"].sum():
        sentences.append(f"The calls are too few to tell for {unclear:,}.")
    if assignment.too_small:
        sentences.append(f"Groups of one cannot be learnt: {listed(assignment.too_small, 5)}.")
    if len(poor):
        sentences.append(
            f"The reference explains {len(poor):,} badly ({listed(poor, 5)}), as with ancestry "
            "that it lacks, inbreeding or poor calls."
        )
    return joined(*sentences)


def check(assignment: Assignment) -> str:
    counts = assignment.confusion.to_numpy()
    right = f"{np.trace(counts):,} of the {counts.sum():,} labelled samples"
    return f"Left out one at a time, {right} get their own group."


def _require_genotypes(dataset: Dataset) -> None:
    if dataset.kind is not Kind.GENOTYPES:
        raise EigenlensError(
            f"{mention('assign')} needs genotypes, and this was read as {dataset.kind}."
        )


def _assignment(
    analysis: Analysis, column: str, labels: pd.Categorical, too_small: tuple[str, ...]
) -> Assignment:
    progress.report("Learning the groups")
    reference, teaching = analysis.reference or analysis, np.flatnonzero(labels.codes >= 0)
    groups = Groups(_scores(reference, reference)[teaching], labels.codes[teaching])
    table = _table(analysis, reference, groups, labels)
    confusion = _confusion(groups, labels[teaching])
    return Assignment(column, table, confusion, groups.centres.shape[1], too_small)


def _table(
    analysis: Analysis, reference: Analysis, groups: Groups, labels: pd.Categorical
) -> pd.DataFrame:
    """Members of the groups are judged as if they were left out."""
    rows, is_own = np.flatnonzero(analysis.has_scores), reference is analysis
    teaching = np.flatnonzero(labels.codes >= 0) if is_own else rows[:0]
    judged = _judged(analysis, reference, groups, labels, np.setdiff1d(rows, teaching))
    if is_own:
        judged = pd.concat([judged, _guess_table(groups.members, labels, teaching)])
    shares = groups.shares(_scores(analysis, reference)[rows])
    names = [f"share_{name}" for name in labels.categories]
    table = pd.DataFrame({"id": analysis.dataset.ids}).join(judged[["group", "probability"]])
    table = table.join(pd.DataFrame(shares, rows, names)).join(judged["misfit"])
    for name in ("poorly_explained", "too_few_calls"):
        table[name] = judged[name].reindex(table.index).eq(True)
    return table.assign(label=labels) if is_own else table


def _teaching_labels(reference: Analysis, column: str) -> tuple[pd.Categorical, tuple[str, ...]]:
    """Return the labels of the fitted rows, and apart from them the groups too small to learn."""
    dataset = reference.dataset
    if column not in (known := groupings(dataset)):
        remedy = f"Choose from {', '.join(known)}" if known else "Fit it with a sample sheet"
        raise EigenlensError(
            f"The reference has no groups called {column!r} to assign to. {remedy}."
        )
    labels = dataset.annotations[column].where(reference.outcome.projection.fitted)
    sizes = labels.value_counts(sort=False)
    if not 2 <= len(names := sizes.index[sizes >= MIN_MEMBERS]) <= MAX_GROUPS:
        raise EigenlensError(
            f"Assigning needs 2 to {MAX_GROUPS} groups with at least {MIN_MEMBERS} fitted samples "
            f"each, and {column} has {len(names):,}."
        )
    too_small = tuple(map(str, sizes.index[sizes.between(1, MIN_MEMBERS - 1)]))
    return labels.cat.set_categories(list(names)).cat.rename_categories(str).array, too_small


def _shrinkage(reference: Analysis) -> np.ndarray:
    """Return it for the components that are used: those above noise, or at least the first two."""
    verdict, shrinkage = reference.outcome.verdict, reference.outcome.model.shrinkage
    assert verdict and shrinkage is not None
    if not verdict.above_noise.any():
        why = "is too small to test" if verdict.structured is None else "has only noise"
        raise EigenlensError(f"Assigning needs a component above noise, and the reference {why}.")
    return shrinkage[: max(int(verdict.above_noise.sum()), MIN_COMPONENTS)]


def _scores(analysis: Analysis, reference: Analysis) -> np.ndarray:
    """Shrunk again, all components have errors of one size."""
    shrinkage = _shrinkage(reference)
    return analysis.coordinates[:, : len(shrinkage)] * shrinkage


def _judged(
    analysis: Analysis,
    reference: Analysis,
    groups: Groups,
    labels: pd.Categorical,
    rows: np.ndarray,
) -> pd.DataFrame:
    """Judge rows that the groups were not learnt from."""
    scores = _scores(analysis, reference)[rows]
    variances = _extra_variances(analysis, reference)[rows]
    guesses, too_few = groups.guess(scores, variances), ~groups.can_tell(variances)
    values, errors = _misfit(analysis, rows, scores)
    # Estimated frequencies miss by chance, and a selfing group's members lack heterozygous calls.
    excess = (
        values
        - MISFIT_ERRORS * errors
        - 2 * (scores.shape[1] + 1) / reference.outcome.projection.fitted.sum()
    )
    excess -= _inbreeding_of_groups(reference, labels)[guesses.groups]
    foreign = excess >= FOREIGN_MISFIT
    if steady := int(np.cumprod(_shrinkage(reference) >= STEADY_SHRINKAGE).sum()):
        foreign |= groups.at_the_edge(scores, guesses.groups, steady)
    guesses = replace(guesses, fits=guesses.fits & ~foreign & ~too_few)
    return _guess_table(guesses, labels, rows).assign(
        misfit=values, poorly_explained=excess > POOR_MISFIT, too_few_calls=too_few
    )


def _guess_table(guesses: Guesses, labels: pd.Categorical, rows: np.ndarray) -> pd.DataFrame:
    group = pd.Categorical.from_codes(np.where(guesses.fits, guesses.groups, -1), labels.categories)
    return pd.DataFrame(
        {"group": group, "probability": np.where(guesses.fits, guesses.probabilities, np.nan)}, rows
    )


def _extra_variances(analysis: Analysis, reference: Analysis) -> np.ndarray:
    """Return what gaps and single alleles add to the error of a fully called sample's scores."""
    basis, samples = reference.outcome.model.basis, analysis.outcome.samples
    assert samples
    shrinkage, errors = _shrinkage(reference), analysis.outcome.projection.errors
    usual = (basis.total_variance - basis.variances[: len(shrinkage)].sum()) / len(basis.components)
    variances = usual * (1 + samples.inbreeding) / np.maximum(samples.call_rate, 1e-9)
    if errors is not None:
        measured = np.square(errors[:, : len(shrinkage)] * shrinkage).mean(axis=1)
        variances = np.where(analysis.outcome.projection.fitted, variances, measured)
    return np.maximum(variances - usual, 0)


def _misfit(
    analysis: Analysis, rows: np.ndarray, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    basis, matches, samples = (
        analysis.outcome.model.basis,
        analysis.outcome.matches,
        analysis.outcome.samples,
    )
    assert samples
    scaling = matches.scaling(basis.scaling) if matches else basis.scaling
    components = basis.components[matches.reference if matches else ALL, : scores.shape[1]]
    dataset = analysis.dataset
    if matches:
        dataset = in_alleles_of(analysis.outcome.model.features, dataset)
    return misfit(dataset.matrix, rows, scaling, components, scores, samples.ploidy[rows])


def _inbreeding_of_groups(reference: Analysis, labels: pd.Categorical) -> np.ndarray:
    assert reference.outcome.samples
    return pd.Series(reference.outcome.samples.inbreeding).groupby(labels).quantile(0.9).to_numpy()


def _confusion(groups: Groups, labels: pd.Categorical) -> pd.DataFrame:
    """Count the members of each group by the one that they get when they are left out."""
    names, guesses = list(labels.categories), groups.members
    counts = np.zeros((len(names), len(names) + 1), np.int64)
    np.add.at(counts, (labels.codes, np.where(guesses.fits, guesses.groups, len(names))), 1)
    return pd.DataFrame(counts, names, distinct([*names, NO_GROUP]))
