"""A table of measurements. The other kinds of data say only where they differ from it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dashboard.analysis import notes, verdicts
from dashboard.analysis.edits import GROUPS, NAMED, Edits
from dashboard.analysis.result import Outcome
from dashboard.core import pca, progress, projection, scaling
from dashboard.core.basis import Basis, Projection
from dashboard.core.dataset import Dataset
from dashboard.core.flags import few_rows_flags
from dashboard.core.ledger import FEATURES, IGNORED, KEPT, ROWS, Bookkeeper, Step
from dashboard.core.matrix import Scaling
from dashboard.core.model import Model
from dashboard.core.options import FitOptions, column_names
from dashboard.errors import EigenlensError

COLUMNS = Step("exclude", "Columns", FEATURES, "excluded by name")


class DataKind:
    scales: tuple[str, ...] = ("standard", "none")  # the default first
    feature = "column"  # in the methods
    placed_by = ""  # how rows are put on other axes, in the methods
    shows_left_out = True  # do charts show the rows that a fit left out?

    def screen(self, dataset: Dataset) -> Dataset:
        """Add what can be told of each row as soon as it is read."""
        return dataset

    def facts(self, dataset: Dataset) -> dict[str, str]:
        return {}

    def annotate(self, dataset: Dataset, edits: Edits) -> Dataset:
        """Add what users have made of the rows."""
        if GROUPS not in edits or not (sort := edits[GROUPS].sort).units:
            return dataset
        codes = pd.Index(list(sort.units)).get_indexer(sort.labels)
        column = pd.Categorical.from_codes(codes, [unit.name for unit in sort.units.values()])
        annotations = dataset.annotations.assign(**{NAMED: column})
        return replace(dataset, annotations=annotations, group=dataset.group or NAMED)

    def fit(self, dataset: Dataset, options: FitOptions, books: Bookkeeper) -> Outcome:
        """Fit the rows that `books` keeps, entering each step there, and project the others."""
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
        said = tuple(notes.of_fit(dataset, ledger, fit.basis, missing, options.components))
        verdict = verdicts.measurement_verdict(fit.basis, len(rows))
        leading = fit.scores[:, : verdict.above_noise.sum()]
        flags = tuple(few_rows_flags(leading, rows, dataset.ids, noun))
        placed = _with_the_rest(dataset, fit, ledger.rows == KEPT)
        placed.scores[books.left_out_as(IGNORED)] = np.nan
        return Outcome(self.model(dataset, fit.basis), placed, said, ledger, verdict, flags)

    def model(self, dataset: Dataset, basis: Basis) -> Model:
        features = dataset.features
        if features is not None and len(basis.components) < len(features) / 2:
            features = features.iloc[basis.scaling.columns].reset_index(drop=True)
        return Model(dataset.kind, basis, dataset.matrix.shape[1], features, dataset.snippets)

    def project(self, dataset: Dataset, model: Model, correct_shrinkage: bool) -> Outcome:
        scaled = _by_name(dataset.features, model)
        if dataset.ignored is None:
            return Outcome(model, projection.project(dataset.matrix, model.basis, scaled), ())
        rows = np.flatnonzero(~dataset.ignored)
        placed = projection.project(dataset.matrix.take(rows), model.basis, scaled)
        scores = np.full((len(dataset), len(model.basis)), np.nan, order="F")
        scores[rows] = placed.scores
        whole = replace(placed, scores=scores, fitted=np.zeros(len(dataset), bool))
        return Outcome(model, whole, ())

    def in_line(self, dataset: Dataset, model: Model) -> Dataset:
        """Return the dataset as it was put on these axes."""
        return dataset


def _named_columns(dataset: Dataset, listed: str) -> np.ndarray:
    assert dataset.features is not None
    names, wanted = dataset.features["name"], column_names(listed)
    if absent := [name for name in wanted if not names.eq(name).any()]:
        raise EigenlensError(f"There is no column {absent[0]!r} among the measurements.")
    return np.flatnonzero(names.isin(wanted))


def _with_the_rest(dataset: Dataset, fit: Projection, fitted: np.ndarray) -> Projection:
    if fitted.all():
        return fit
    basis, rest = fit.basis, dataset.take(np.flatnonzero(~fitted))
    scores = np.empty((len(dataset), len(basis)), order="F")
    scores[fitted] = fit.scores
    scores[~fitted] = projection.project(rest.matrix, basis, basis.scaling).scores
    return replace(fit, scores=scores, fitted=fitted)


def _by_name(features: pd.DataFrame, model: Model) -> Scaling:
    assert model.features is not None
    places = {name.casefold(): column for column, name in enumerate(features["name"])}
    places |= {name: column for column, name in enumerate(features["name"])}
    columns = [places.get(name, places.get(name.casefold())) for name in model.features["name"]]
    if None in columns:
        absent = model.features["name"][columns.index(None)]
        raise EigenlensError(f"The axes need a column {absent!r}, which this table lacks.")
    return replace(model.basis.scaling, columns=np.array(columns))
