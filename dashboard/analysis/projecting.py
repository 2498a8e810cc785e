"""Puts a dataset on another's axes, after checking that the two can be compared."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dashboard.analysis.notes import of_correction, of_matches
from dashboard.analysis.result import Outcome
from dashboard.core import projection
from dashboard.core.dataset import Dataset, Kind
from dashboard.core.matrix import Scaling
from dashboard.core.model import Model
from dashboard.errors import EigenlensError
from dashboard.genetics.ascertainment import check_sites
from dashboard.genetics.matching import match_variants
from dashboard.genetics.placing import corrected
from dashboard.spikes.harmonising import bring_into_line

Pairing = tuple[Scaling, np.ndarray]


def project(dataset: Dataset, model: Model, correct_shrinkage: bool = True) -> Outcome:
    if dataset.kind is not model.kind:
        raise EigenlensError(f"The axes were fitted to {model.kind}, and this is {dataset.kind}.")
    if dataset.kind is Kind.GENOTYPES:
        return _project_genotypes(dataset, model, correct_shrinkage)
    dataset, notes = in_line(dataset, model)
    pairing = _in_order(model) if model.snippets else _by_name(dataset.features, model)
    return Outcome(model, projection.project(dataset.matrix, model.basis, *pairing), notes)


def in_line(dataset: Dataset, model: Model) -> tuple[Dataset, tuple[str, ...]]:
    """Return waveforms in the form of those that the axes were fitted to, and what was changed."""
    return bring_into_line(dataset, model.form) if model.form else (dataset, ())


def _project_genotypes(dataset: Dataset, model: Model, correct_shrinkage: bool) -> Outcome:
    matches, notes = None, []
    if _has_names(dataset.features) or _has_names(model.features):
        matches = match_variants(model.features, dataset.features)
        scaling, shared = matches.scaling(model.basis.scaling), matches.reference
        notes.append(of_matches(matches))
    elif dataset.matrix.shape[1] == model.n_features:
        scaling, shared = _in_order(model)
    else:
        raise EigenlensError(
            f"The variants have no names, so they must come in the reference's order; but there "
            f"are {dataset.matrix.shape[1]:,} here and {model.n_features:,} there."
        )
    moments = dataset.matrix.moments()
    notes += check_sites(moments, scaling)
    placed = projection.least_squares(dataset.matrix, model.basis, scaling, shared)
    if correct_shrinkage and model.shrinkage is not None and model.known:
        placed, recognised = corrected(placed, dataset.ids, model.shrinkage, model.known)
        notes += of_correction(model.shrinkage, recognised)
    if count := (placed.n_present == 0).sum():
        notes.append(
            f"At the origin for want of any call to place them by: {count:,} of the samples."
        )
    result = projection.described(placed.scores, model.basis, scaling, moments)
    # Corrected scores and their errors are no part of any variance, so the shares stay the axes'.
    result = replace(result, errors=placed.errors, fractions=model.basis.fractions)
    return Outcome(model, result, tuple(notes), matches=matches, n_calls=placed.n_present)


def _in_order(model: Model) -> Pairing:
    return model.basis.scaling, np.arange(len(model.basis.components))


def _has_names(variants: pd.DataFrame) -> bool:
    return bool((variants["position"] > 0).any() or (~variants["id"].isin(["", "."])).any())


def _by_name(features: pd.DataFrame, model: Model) -> Pairing:
    assert model.features is not None
    places = {name.casefold(): column for column, name in enumerate(features["name"])}
    places |= {name: column for column, name in enumerate(features["name"])}
    columns = [places.get(name, places.get(name.casefold())) for name in model.features["name"]]
    if None in columns:
        absent = model.features["name"][columns.index(None)]
        raise EigenlensError(f"The axes need a column {absent!r}, which this table lacks.")
    fitted = model.basis.scaling
    return Scaling(np.array(columns), fitted.centre, fitted.scale), np.arange(len(columns))
