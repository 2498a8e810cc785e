"""Puts samples where they belong on axes that others made."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dashboard.core.basis import Projection
from dashboard.core.dataset import Dataset
from dashboard.core.model import KnownRows
from dashboard.core.projection import Placed, least_squares
from dashboard.genetics.preparation import GenotypeFit

# In standard errors: a sample with a known id is that sample if it lands this near to it,
# and one with any id if it has the very same calls.
SAME_SAMPLE, SAME_CALLS = 4, 0.01
# On fewer components than this, strangers coincide by chance.
TELLING_COMPONENTS = 3


def place_the_rest(
    dataset: Dataset,
    fit: GenotypeFit,
    fitted: np.ndarray,
    ignored: np.ndarray,
    shrinkage: np.ndarray,
) -> tuple[Projection, KnownRows]:
    """Return the scores of all samples. One that is ignored, or has no call, has none."""
    basis = fit.projection.basis
    scores = np.zeros((len(dataset), len(basis)), order="F")
    scores[fitted] = fit.projection.scores
    products = scores.copy()
    if fit.n_filling:
        (products,) = dataset.matrix.row_sums(basis.scaling, [(np.positive, basis.components)])
    errors, placeless = None, ignored.copy()
    if len(others := np.flatnonzero(~fitted & ~ignored)):
        scaling = replace(basis.scaling, columns=np.arange(len(basis.components)))
        placed = least_squares(dataset.matrix.take(others, basis.scaling.columns), basis, scaling)
        # A relative shares some of the noise that made the axes, and that part has not shrunk.
        kin = np.zeros_like(scores)
        for row, relative in (fit.relatives.pairs.T, fit.relatives.pairs.T[::-1]):
            np.add.at(kin, row, 2 * fit.relatives.kinship[:, None] * scores[relative])
        scores[others] = (placed.scores - (1 - shrinkage) * kin[others]) / shrinkage
        errors = np.zeros_like(scores)
        products[others], errors[others] = placed.products, placed.errors / shrinkage
        placeless[others] = placed.n_present == 0
    scores[placeless], rows = np.nan, np.flatnonzero(~placeless)
    ids = dataset.ids.astype("str").iloc[rows].reset_index(drop=True)
    known = KnownRows(ids, scores[rows], products[rows], fit.samples.call_rate[rows])
    return replace(fit.projection, scores=scores, fitted=fitted, errors=errors), known


def corrected(
    placed: Placed, ids: pd.Series, shrinkage: np.ndarray, known: KnownRows
) -> tuple[Placed, np.ndarray]:
    """Undo shrinkage, and return which samples the reference knows.

    Those never shrank, or were corrected already, so they return to their place in its picture.
    """
    scores, errors = placed.scores / shrinkage, placed.errors / shrinkage
    plain = known.products / np.maximum(known.call_rate, 1e-9)[:, None]
    namesakes = _with_same_id(ids, known.ids)
    rows = np.flatnonzero(namesakes >= 0)
    places = namesakes[rows]
    offsets = placed.scores[rows] - plain[places]
    near = (np.abs(offsets) <= SAME_SAMPLE * placed.errors[rows]).all(axis=1)
    scores[rows[near]] = known.scores[places[near]] + offsets[near]
    recognised = np.isin(np.arange(len(scores)), rows[near])

    places = _with_same_calls(placed, known, namesakes)
    same = places >= 0
    scores[same] = known.scores[places[same]]
    recognised |= same
    errors[recognised] = placed.errors[recognised]
    return replace(placed, scores=scores, errors=errors), recognised


def _with_same_id(ids: pd.Series, known: pd.Series) -> np.ndarray:
    """Return for each sample the first known one with its id, or -1."""
    firsts = np.flatnonzero(~known.duplicated())
    return np.append(firsts, -1)[pd.Index(known.iloc[firsts]).get_indexer(ids.astype("str"))]


def _with_same_calls(placed: Placed, known: KnownRows, namesakes: np.ndarray) -> np.ndarray:
    """Return for each sample a known one with the same products, or -1."""
    order = np.argsort(known.products[:, 0])
    # A sample with few calls has wide errors, which must not pass for sameness.
    tolerances = SAME_CALLS * np.minimum(placed.errors, known.products.std(axis=0) / 10)
    lows, highs = (
        np.searchsorted(known.products[order, 0], placed.products[:, 0] + sign * tolerances[:, 0])
        for sign in (-1, 1)
    )
    places = np.full(len(lows), -1)
    for row in np.flatnonzero(highs > lows):
        near = order[lows[row] : highs[row]]
        gaps = np.abs(known.products[near] - placed.products[row])
        alike = near[(gaps <= tolerances[row]).all(axis=1)]
        if namesakes[row] in alike:
            places[row] = namesakes[row]
        elif gaps.shape[1] >= TELLING_COMPONENTS:
            places[row] = alike.max(initial=-1)
    return places
