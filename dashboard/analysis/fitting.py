"""Fits principal components with the preparation that suits each kind of data."""

from dataclasses import replace

import numpy as np

from dashboard.analysis import notes, verdicts
from dashboard.analysis.memory_budget import within_budget
from dashboard.analysis.result import Outcome
from dashboard.analysis.row_sets import decode_rows
from dashboard.core import pca, progress, projection, scaling
from dashboard.core.basis import Basis, Projection
from dashboard.core.dataset import Dataset, Kind
from dashboard.core.flags import few_rows_flags
from dashboard.core.ledger import FEATURES, KEPT, ROWS, Bookkeeper, Step
from dashboard.core.model import Model
from dashboard.core.options import OPTIONS, FitOptions, column_names
from dashboard.core.wording import flag_of
from dashboard.errors import EigenlensError
from dashboard.genetics.pc_flags import genotype_flags
from dashboard.genetics.placing import place_the_rest
from dashboard.genetics.preparation import fit_genotypes
from dashboard.spikes.snippet_format import format_of

DEFAULT_SCALE = {Kind.GENOTYPES: "binomial", Kind.WAVEFORMS: "none", Kind.TABLE: "standard"}
COLUMNS = Step("exclude", "Columns", FEATURES, "excluded by name")
NOT_CHOSEN = Step("rows", "Rows to fit on", ROWS, "not chosen")


def fit(dataset: Dataset, options: FitOptions) -> Outcome:
    books = Bookkeeper(dataset.matrix.shape)
    if options.rows is not None:
        books.leave_out(NOT_CHOSEN, np.flatnonzero(~decode_rows(options.rows, len(dataset))))
    if (count := len(books.kept(ROWS))) < 2:
        alone = "there is only one. To place it on other data's axes, use Compare or `project`"
        have = alone if count else "none is chosen"
        raise EigenlensError(f"PCA needs at least two {dataset.kind.observations}, and {have}.")
    options = replace(options, scale=options.scale or DEFAULT_SCALE[dataset.kind])
    method = _fit_genotypes if dataset.kind is Kind.GENOTYPES else _fit_measurements
    return method(within_budget(dataset, options), options, books)


def signed_like(outcome: Outcome, other: Outcome) -> Outcome:
    """Flip the axes of a refit so that each runs the way of the earlier axis most like it."""
    rows = outcome.projection.fitted
    new, old = (each.projection.scores[rows] for each in (outcome, other))
    old = old - old.mean(axis=0)
    likeness = new.T @ (old / np.maximum(np.linalg.norm(old, axis=0), 1e-300))
    likeness /= np.maximum(np.linalg.norm(new, axis=0), 1e-300)[:, None]
    # An axis that is still recognisably itself keeps its own direction on the screen.
    claims = np.abs(likeness) + np.eye(*likeness.shape) * (np.abs(likeness) > 0.5)
    signs = np.where(likeness[np.arange(len(likeness)), claims.argmax(axis=1)] < 0, -1.0, 1.0)
    flipped, known = projection.flipped(outcome.projection, signs), outcome.model.known
    if known:
        known = replace(known, scores=known.scores * signs, products=known.products * signs)
    model = replace(outcome.model, basis=flipped.basis, known=known)
    return replace(outcome, model=model, projection=flipped)


def _fit_genotypes(dataset: Dataset, options: FitOptions, books: Bookkeeper) -> Outcome:
    fit = fit_genotypes(dataset, options, books)
    ledger, basis = books.close(), fit.projection.basis
    assert basis.spectrum
    shrinkage = basis.spectrum.shrinkage(len(basis), fit.significance.noise)
    placed, known = place_the_rest(dataset, fit, ledger.rows == KEPT, shrinkage)
    model = replace(_model(dataset, basis), shrinkage=shrinkage, known=known)
    flags = genotype_flags(placed, fit.significance, fit.samples, dataset.ids)
    said = notes.of_fit(dataset, ledger, basis, fit.missing, options.components)
    said += notes.of_genotypes(dataset, ledger, fit.samples)
    verdict = verdicts.genotype_verdict(basis, ledger, fit.significance)
    return Outcome(model, placed, said, ledger, verdict, flags, fit.samples, fit.relatives)


def _fit_measurements(dataset: Dataset, options: FitOptions, books: Bookkeeper) -> Outcome:
    _require_no_genotype_options(options, dataset.kind)
    if options.exclude:
        books.leave_out(COLUMNS, _named_columns(dataset, options.exclude))
    rows, noun = books.kept(ROWS), dataset.kind.observations
    matrix = dataset.matrix if len(rows) == len(dataset) else dataset.matrix.take(rows)
    progress.report("Measuring each feature")
    moments = matrix.moments()
    columns = books.kept(FEATURES)
    varies = scaling.varying(moments)[columns]
    scaling.require_variation(varies, f"{len(rows):,} {noun}")
    if options.scale == "none":
        # Constant samples stay, so that a reconstructed waveform is whole.
        scaled = scaling.centred(moments, books.kept(FEATURES))
    else:
        books.leave_out(scaling.CONSTANT, columns[~varies])
        scaled = scaling.standardised(moments, books.kept(FEATURES))
    fit, ledger = pca.fit(matrix, scaled, moments, options.components), books.close()
    missing = 1 - moments.count[scaled.columns].mean() / len(rows)
    said = notes.of_fit(dataset, ledger, fit.basis, missing, options.components)
    verdict = verdicts.measurement_verdict(fit.basis, len(rows))
    leading = fit.scores[:, : verdict.above_noise.sum()]
    flags = tuple(few_rows_flags(leading, rows, dataset.ids, noun))
    placed = _with_the_rest(dataset, fit, ledger.rows == KEPT)
    return Outcome(_model(dataset, fit.basis), placed, said, ledger, verdict, flags)


def _named_columns(dataset: Dataset, listed: str) -> np.ndarray:
    assert dataset.features is not None
    names, wanted = dataset.features["name"], column_names(listed)
    if absent := [name for name in wanted if not names.eq(name).any()]:
        raise EigenlensError(f"There is no column {absent[0]!r} among the measurements.")
    return np.flatnonzero(names.isin(wanted))


def _with_the_rest(dataset: Dataset, fit: Projection, fitted: np.ndarray) -> Projection:
    if fitted.all():
        return fit
    basis, rest = fit.basis, dataset.matrix.take(np.flatnonzero(~fitted))
    scores, shared = (
        np.empty((len(dataset), len(basis)), order="F"),
        np.arange(len(basis.components)),
    )
    scores[fitted] = fit.scores
    scores[~fitted] = projection.project(rest, basis, basis.scaling, shared).scores
    return replace(fit, scores=scores, fitted=fitted)


def _require_no_genotype_options(options: FitOptions, kind: Kind) -> None:
    for name in options.given:
        if not OPTIONS[name].applies_to(kind) and name != "filters":
            raise EigenlensError(f"{flag_of(name)} needs genotypes, and this was read as {kind}.")
    if options.scale == "binomial":
        raise EigenlensError(f"Binomial scaling needs genotypes, and this was read as {kind}.")


def _model(dataset: Dataset, basis: Basis) -> Model:
    features = dataset.features
    if features is not None and len(basis.components) < len(features):
        features = features.iloc[basis.scaling.columns].reset_index(drop=True)
    model = Model(dataset.kind, basis, dataset.matrix.shape[1], features, dataset.snippets)
    return replace(model, form=format_of(dataset)) if dataset.snippets else model
