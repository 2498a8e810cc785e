import numpy as np
import pytest

from dashboard.core.matrix import Scaling
from dashboard.genetics import dosages
from tests.genetics.panels import COMPILED_CELLS


@pytest.mark.parametrize("compiled_from", [0, np.inf])
@pytest.mark.parametrize(("n_samples", "n_variants", "width"), [(81, 301, 3), (6, 37, 19)])
def test_dosages_are_measured_and_multiplied_as_numpy_does_in_float64(
    monkeypatch, compiled_from, n_samples, n_variants, width
):
    monkeypatch.setattr(COMPILED_CELLS, compiled_from)
    monkeypatch.setattr(dosages, "SHARD_VARIANTS", 32)
    monkeypatch.setattr(dosages, "SHARD_CELLS", 500)
    rng = np.random.default_rng(0)
    values = 2 * rng.random((n_variants, n_samples + 1), np.float32).T
    values[:, 0], values[:, 1] = 0.1, 1.5 - values[:, 1] / 100
    values[3:][rng.random(values[3:].shape) < 0.1] = np.nan
    matrix, exact = dosages.Dosages(values).take(np.arange(n_samples)), values[:-1].astype(float)
    moments = matrix.moments()
    assert moments.squares[0] == 0
    np.testing.assert_array_equal(moments.count, np.isfinite(exact).sum(axis=0))
    np.testing.assert_allclose(moments.mean, np.nanmean(exact, axis=0))
    np.testing.assert_allclose(moments.squares, np.nanvar(exact, axis=0) * moments.count)

    columns, vectors = np.arange(1, n_variants, 2), rng.standard_normal((n_samples, width))
    scaling = Scaling(columns, moments.mean[columns], np.nanstd(exact[:, columns], axis=0))
    z = np.nan_to_num((exact[:, columns] - scaling.centre) / scaling.scale)
    image, loadings = matrix.gram_product(scaling)(vectors)
    np.testing.assert_allclose(loadings, z.T @ vectors, atol=5e-4)
    np.testing.assert_allclose(image, z @ z.T @ vectors, atol=2e-3)
    (by_row,) = matrix.row_sums(scaling, [(np.square, loadings)])
    (by_column,) = matrix.column_sums(scaling, [(np.isnan, vectors)])
    np.testing.assert_allclose(by_row, z**2 @ loadings, atol=2e-3)
    np.testing.assert_allclose(by_column, np.isnan(exact[:, columns]).T @ vectors, atol=1e-4)
