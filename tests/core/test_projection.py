from dataclasses import replace

import numpy as np
import pytest

import dashboard
from dashboard.core.matrix import DenseMatrix
from dashboard.core.projection import least_squares, project, signed_like


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    values = rng.standard_normal((120, 3)) * [9, 5, 3] @ rng.standard_normal((3, 60))
    values += rng.standard_normal(values.shape) + 50
    return values, dashboard.pca(
        values, kind="table", scale="none", components=3
    ).outcome.projection


def onto(values, basis, method=project):
    return method(DenseMatrix(values), basis, basis.scaling)


def test_new_rows_are_centred_on_the_reference(fitted):
    values, fit = fitted
    moved = onto(values + 2 * fit.basis.components[:, 1], fit.basis)
    np.testing.assert_allclose(moved.scores - fit.scores, [[0, 2, 0]] * 120, atol=1e-9)
    assert not moved.fitted.any()


def test_gaps_are_fitted_by_least_squares_with_honest_errors(fitted):
    values, fit = fitted
    gaps = np.random.default_rng(1).random(values.shape) < 0.7
    placed = onto(np.where(gaps, np.nan, values), fit.basis, least_squares)
    for row in range(10):
        has = ~gaps[row]
        centred = (values[row] - fit.basis.scaling.centre)[has]
        expected = np.linalg.lstsq(fit.basis.components[has], centred)[0]
        np.testing.assert_allclose(placed.scores[row], expected, atol=1e-8)
    assert ((placed.scores - fit.scores) / placed.errors).std() < 1


def test_a_row_without_values_sits_at_the_origin_with_wide_errors(fitted):
    _, fit = fitted
    placed = onto(np.full((1, 60), np.nan), fit.basis, least_squares)
    assert not placed.scores.any()
    assert (placed.errors[0] >= np.sqrt(fit.variances)).all()


def test_signed_like_flips_scores_and_components_together(fitted):
    _, fit = fitted
    flipped = signed_like(fit, replace(fit, scores=fit.scores * [1, -1, 1]))
    np.testing.assert_array_equal(flipped.scores, fit.scores * [1, -1, 1])
    np.testing.assert_array_equal(flipped.basis.components, fit.basis.components * [1, -1, 1])


def test_rows_left_out_of_a_fit_are_projected(fitted):
    values, _ = fitted
    analysis = dashboard.pca(values, kind="table", components=3, keep=range(1, 61))
    half = dashboard.pca(values[:60], kind="table", components=3)
    np.testing.assert_allclose(analysis.coordinates[:60], half.coordinates, atol=1e-9)
    rest = dashboard.project(values[60:], half)
    np.testing.assert_allclose(analysis.coordinates[60:], rest.coordinates, atol=1e-9)
    assert analysis.scores["in_fit"].tolist() == ["fitted"] * 60 + ["not chosen"] * 60
