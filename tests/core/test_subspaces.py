import numpy as np
import pytest
from scipy.linalg import subspace_angles

from dashboard.core.matrix import DenseMatrix
from dashboard.core.pca import fit
from dashboard.core.projection import carry_over, principal_angles_deg, project
from dashboard.core.scaling import centred

RNG = np.random.default_rng(0)
FIRST, SECOND = (RNG.normal(size=(400, 12)) @ RNG.normal(size=(12, 12)) for _ in range(2))


def fitted(values, columns=range(12)):
    matrix = DenseMatrix(values)
    return fit(matrix, centred(matrix.moments(), np.array(columns)), matrix.moments(), 5)


def test_shares_and_angles_agree_with_direct_sums():
    first, second = fitted(FIRST).basis, fitted(SECOND)
    projected = project(DenseMatrix(SECOND), first, first.scaling)
    found, axes, covariance = (
        carry_over(projected, second, 3),
        first.components[:, :3],
        np.cov(SECOND.T),
    )
    best = np.linalg.eigvalsh(covariance)[-3:].sum()
    assert found.own == pytest.approx(best / np.trace(covariance))
    assert found.ratio == pytest.approx(np.trace(axes.T @ covariance @ axes) / best)
    expected = np.degrees(subspace_angles(axes, second.basis.components[:, :3]))
    np.testing.assert_allclose(found.angles_deg, expected[::-1])


def test_a_dataset_carries_over_to_itself():
    found = carry_over(fitted(FIRST), fitted(FIRST), count=9)
    assert (found.count, found.ratio) == (5, 1)
    assert max(found.angles_deg) < 1e-4


def test_only_features_that_both_kept_are_compared():
    values = FIRST[:, :2] @ SECOND[:2]
    whole, part = fitted(values).basis, fitted(values, range(3, 9)).basis
    assert principal_angles_deg(whole, part, 2).max() < 1e-4
    assert principal_angles_deg(part, fitted(values, range(3)).basis, 2).tolist() == [90, 90]
