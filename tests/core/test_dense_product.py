import numpy as np
import pytest

from dashboard.core.matrix import DenseMatrix, Scaling


@pytest.mark.parametrize("oddity", [None, "gap", "other centre", "nearly constant"])
def test_the_product_of_float32_values_is_that_of_their_standardised_form(oddity):
    rng = np.random.default_rng(0)
    spread = 1e-4 if oddity == "nearly constant" else 1
    values = (1.5 - spread * rng.random((300, 80))).astype(np.float32).T
    if oddity == "gap":
        values[3, 4] = np.nan
    columns = np.arange(0, 300, 2)
    kept = values[:, columns].astype(float)
    centre = np.nanmean(kept, axis=0) + (0.01 if oddity == "other centre" else 0)
    if oddity == "nearly constant":
        centre = centre.astype(np.float32).astype(float)
    scaling, vectors = Scaling(columns, centre, np.nanstd(kept, axis=0)), rng.random((80, 3))
    z = np.nan_to_num((kept - centre) / scaling.scale)
    image, loadings = DenseMatrix(values).gram_product(scaling)(vectors)
    np.testing.assert_allclose(loadings, z.T @ vectors, atol=1e-4)
    np.testing.assert_allclose(image, z @ z.T @ vectors, atol=1e-3)
