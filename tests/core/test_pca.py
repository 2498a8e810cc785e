import numpy as np
import pytest
from scipy.special import airy

import dashboard
from dashboard.core import pca, scaling
from dashboard.core.matrix import DenseMatrix
from dashboard.core.spectrum import CRITICAL, Spectrum


@pytest.fixture(params=["exact", "iterative"])
def solver(request, monkeypatch):
    if request.param == "iterative":
        monkeypatch.setattr(pca, "EXACT_SIDE", 0)


def fit(values, count, weights=None):
    matrix = DenseMatrix(values)
    moments = matrix.moments()
    scaled = scaling.centred(moments, np.arange(values.shape[1]))
    return pca.fit(matrix, scaled, moments, count, weights)


def spiked(shape, strengths, seed=0):
    """White noise plus spikes, in units of the weakest that can be detected."""
    rng = np.random.default_rng(seed)
    left, right = (np.linalg.qr(rng.standard_normal((n, len(strengths)))).Q for n in shape)
    sizes = np.sqrt(np.array(strengths) * np.sqrt(shape[0] * shape[1]))
    return rng.standard_normal(shape) + left * sizes @ right.T + 100


def assert_like_svd(result, values, count):
    centred = values - values.mean(axis=0)
    left, singular, _ = np.linalg.svd(centred, full_matrices=False)
    scores = result.scores[:, :count]
    correlations = (left[:, :count] * scores).sum(axis=0) / np.linalg.norm(scores, axis=0)
    assert np.abs(correlations).min() >= 0.9999
    variances = singular**2 / (len(values) - 1)
    np.testing.assert_allclose(result.variances[:count], variances[:count], rtol=1e-5)
    np.testing.assert_allclose(result.variances, variances[: len(result.variances)], rtol=0.01)
    assert result.basis.total_variance == pytest.approx(variances.sum())
    np.testing.assert_allclose(result.scores, centred @ result.basis.components, atol=1e-6)


@pytest.mark.parametrize(
    ("shape", "count"),
    [((3, 5), 2), ((7, 2), 2), ((67, 331), 10), ((331, 67), 10), ((203, 401), 37)],
)
def test_equals_svd(solver, shape, count):
    values = spiked(shape, 200 * 0.9 ** np.arange(count))
    assert_like_svd(fit(values, count), values, count)


@pytest.mark.parametrize("shape", [(700, 2500), (1500, 600)])
def test_weak_close_structure_is_converged_and_counted(solver, shape):
    values = spiked(shape, [1.9, 1.87, 1.84, 1.8])
    result = fit(values, 10)
    assert result.basis.spectrum.noise.count == 4
    assert result.basis.resolved[:4].all()
    assert_like_svd(result, values, 4)


def test_an_estimated_spectrum_agrees_with_the_whole(monkeypatch):
    values = spiked((900, 2000), [30, 3, 2])
    exact = fit(values, 5).basis.spectrum
    monkeypatch.setattr(pca, "EXACT_SIDE", 0)
    estimate = fit(values, 5).basis.spectrum
    assert estimate.shares is not None
    assert estimate.noise.ceiling == pytest.approx(exact.noise.ceiling, rel=0.03)
    np.testing.assert_allclose(
        estimate.shrinkage(5, estimate.noise), exact.shrinkage(5, exact.noise), rtol=0.01
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_narrow_noise_of_very_wide_data_is_no_structure(monkeypatch, seed):
    # Bartlett's factor has the same products of rows as 500 × 2,000,000 values of white noise.
    rng, n_rows = np.random.default_rng(seed), 500
    values = np.tril(rng.standard_normal((n_rows, n_rows)), -1)
    values += np.diag(np.sqrt(rng.chisquare(2e6 - np.arange(n_rows))))
    exact = fit(values, 5).basis.spectrum.noise
    monkeypatch.setattr(pca, "EXACT_SIDE", 0)
    estimate = fit(values, 5).basis.spectrum.noise
    assert estimate.count == exact.count == 0
    assert estimate.ceiling == pytest.approx(exact.ceiling, rel=0.005)
    values[1] = values[0]
    assert fit(values, 5).basis.spectrum.noise.count == 1


def test_one_overwhelming_component_does_not_hide_itself():
    assert fit(spiked((14, 500), [3000]), 5).basis.spectrum.noise.count == 1


@pytest.mark.parametrize("shape", [(90, 150), (150, 90)])
def test_rank_deficient_input_gives_only_its_components(solver, shape):
    rng = np.random.default_rng(2)
    values = rng.standard_normal((shape[0], 3)) * [5, 3, 1] @ rng.standard_normal((3, shape[1]))
    result = fit(values, 10)
    assert len(result.basis) == 3
    assert_like_svd(result, values, 3)


@pytest.mark.parametrize("shape", [(40, 90), (90, 40)])
def test_weights_shape_the_axes_and_their_order(solver, shape):
    values, weights = spiked(shape, [3, 2]), np.where(np.arange(shape[0]) % 3, 1, 2.0)
    singular = np.linalg.svd((values - values.mean(axis=0)) * weights[:, None], compute_uv=False)
    shares = singular**2 / (singular**2).sum()
    np.testing.assert_allclose(fit(values, 10, weights).fractions, shares[:10], rtol=1e-4)


def test_signs_do_not_depend_on_the_direction_of_features(solver):
    values = spiked((80, 120), [9, 6, 4])
    np.testing.assert_allclose(fit(values, 3).scores, fit(-values, 3).scores, atol=1e-6)


def test_the_three_by_five_example():
    rows = [[1, 1, 1, 1, 1], [0, 1, 0, 0, 1], [1, 1, 0, 1, 1]]
    shares = dashboard.pca(rows, scale="none").variance["fraction"]
    np.testing.assert_allclose(shares, [0.788675, 0.211325], atol=1e-6)
    assert np.isfinite(dashboard.pca(rows).coordinates).all()


@pytest.mark.parametrize("folder", ["pittsburgh_labelled", "jclust_tetrode"])
def test_waveforms_equal_svd(public_data, folder):
    analysis = dashboard.pca(min((public_data / "spikes" / folder).glob("*.mat")))
    assert_like_svd(analysis.outcome.projection, analysis.dataset.matrix.block(), 10)
    assert analysis.outcome.verdict.structured


def test_the_verdict_on_measurements_tells_flat_from_flat_enough_to_draw():
    noise = dashboard.pca(spiked((400, 30), [0]), kind="table")
    assert not noise.outcome.verdict.structured
    assert "spectrum is flat" in noise.verdict
    plane = dashboard.pca(spiked((400, 30), [300, 200]), kind="table")
    assert plane.outcome.verdict.above_noise.sum() == 2
    assert "tells most of the story" in plane.verdict


def p_value(statistic):
    """Return the upper tail: 1 − det(I − K) for the kernel Ai(x + y + s), by quadrature."""
    if statistic < -8:
        return 1.0
    nodes, weights = np.polynomial.legendre.leggauss(48)
    reach = 6 / np.sqrt(max(statistic, 4) / 4) - min(statistic, 0)
    nodes, roots = (nodes + 1) * reach / 2, np.sqrt(weights * reach / 2)
    kernel = roots[:, None] * airy(nodes[:, None] + nodes + statistic)[0] * roots
    return abs(float(np.expm1(np.log1p(-np.linalg.eigvalsh(kernel).clip(max=1 - 1e-15)).sum())))


def test_tracy_widom_equals_eigensoft(public_data):
    folder = public_data / "genotypes/eigensoft_example"
    values = np.loadtxt(folder / "twexample.eval")
    statistics, tails = np.genfromtxt(folder / "twexample.out", usecols=(3, 4), unpack=True)
    spectrum = Spectrum(values, len(values), len(values), values.sum())
    ours = spectrum.statistics(len(values))
    np.testing.assert_allclose(ours, statistics, atol=6e-4)
    np.testing.assert_allclose([p_value(s) for s in ours[:140]], tails[:140], atol=1e-5)
    assert spectrum.noise.count == 2
    assert p_value(CRITICAL) == pytest.approx(0.01, abs=1e-5)
