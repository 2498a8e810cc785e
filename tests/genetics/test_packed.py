import numpy as np
import pandas as pd
import pytest

import dashboard
from dashboard.core import pca
from dashboard.core.matrix import DenseMatrix, Scaling
from dashboard.genetics.fill import Fill
from dashboard.genetics.filled import Filled
from dashboard.genetics.significance import Shuffled
from tests.genetics.panels import (
    COMPILED_CELLS,
    HGDP,
    JAYS,
    WOLVES,
    dataset,
    draw,
    fit,
    masked,
    packed,
    plink2,
)


@pytest.fixture(params=["plain", "compiled", "iterative"])
def either_path(request, monkeypatch):
    monkeypatch.setattr(COMPILED_CELLS, 1e12 if request.param == "plain" else 0)
    if request.param == "iterative":
        monkeypatch.setattr(pca, "FAST_EXACT_SIDE", 0)


@pytest.mark.parametrize("shape", [(1, 3), (5, 17), (64, 9), (66, 4200), (331, 50)])
def test_packed_equals_dense(either_path, shape):
    rng = np.random.default_rng(0)
    counts = masked(draw([shape[0]], shape[1]), 0.2)
    ours, dense = packed(counts), DenseMatrix(counts)
    ours.rows[:, -1] |= 0xFF << 2 * (shape[0] % 4 or 4) & 0xFF  # spare bits may hold anything
    columns = rng.permutation(shape[1])[: shape[1] - 1]
    scaling = Scaling(columns, *rng.uniform(0.5, 1.5, (2, len(columns))))
    vectors, weights = rng.standard_normal((shape[0], 19)), rng.random((len(columns), 19))
    terms = [(np.positive, weights), (np.isfinite, weights[:, :1]), (np.square, weights)]
    rows, most = rng.integers(shape[0], size=7), np.flatnonzero(rng.random(shape[0]) < 0.9)
    by_row = [(np.isnan, vectors[:, :3]), (np.square, vectors)]
    fill = Fill(vectors[:, :3], weights[:, :3])
    rising = scaling.part(np.argsort(columns))
    for use in (
        lambda m: m.gram_product(scaling)(vectors),
        lambda m: m.row_sums(scaling, terms),
        lambda m: m.column_sums(scaling, by_row),
        lambda m: Filled(m, rising, fill).gram_product(rising)(vectors),
        lambda m: [m.take(some).block() for some in (most, np.arange(shape[0]))],
        lambda m: [m.take(rows, columns).block(), m.centred_features(columns, scaling.centre)],
        lambda m: [m.moments().count, m.moments().mean, m.moments().squares],
    ):
        for found, expected in zip(use(ours), use(dense), strict=True):
            np.testing.assert_allclose(found, expected, atol=1e-5 * np.nanmax(np.abs(expected)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", ["C", "F"])
def test_dense_sums_equal_numpy(monkeypatch, dtype, order):
    monkeypatch.setattr("dashboard.core.matrix.NEAR_CELLS", 200)
    monkeypatch.setattr("dashboard.core.matrix.BLOCK_CELLS", 200)
    rng = np.random.default_rng(0)
    values = masked(2 * rng.random((70, 90)), 0.3).astype(dtype, order)
    values[:40, 3], values[:, 4] = np.nan, np.where(np.isnan(values[:, 4]), np.nan, 0.1)
    matrix, exact = DenseMatrix(values), values.astype(float)
    moments, vectors = matrix.moments(), rng.standard_normal((70, 5))
    np.testing.assert_allclose(moments.mean, np.nanmean(exact, axis=0))
    np.testing.assert_allclose(moments.squares / moments.count, np.nanvar(exact, 0), atol=1e-14)
    assert moments.squares[4] == 0
    scaling = Scaling(np.arange(90), moments.mean, rng.uniform(0.5, 2, 90))
    z = np.nan_to_num((exact - scaling.centre) / scaling.scale)
    np.testing.assert_allclose(
        matrix.gram_product(scaling)(vectors)[0], z @ z.T @ vectors, atol=1e-4
    )
    rows, columns = np.array([9, 2, 9]), np.array([7, 3, 80])
    np.testing.assert_array_equal(matrix.take(rows, columns).values, values[rows][:, columns])


def test_a_shuffled_matrix_acts_as_its_copy_does(either_path):
    rng, counts = np.random.default_rng(0), masked(draw([30], 50), 0.1)
    parts, orders = rng.integers(3, size=50), np.array([rng.permutation(30) for _ in range(3)])
    centre, of_rows = rng.uniform(0.5, 1.5, 50), rng.uniform(0.5, 1, 30)
    weighted = centre + (counts - centre) * of_rows[:, None]
    copy = DenseMatrix(np.take_along_axis(weighted, orders[parts].T, axis=0))
    shuffled = Shuffled(packed(counts), parts, orders, centre, of_rows)
    columns = rng.permutation(50)[:40]
    scaling = Scaling(columns, centre[columns], rng.uniform(0.5, 1.5, 40))
    vectors, weights = rng.standard_normal((30, 3)), rng.random((40, 2))
    for use in (
        lambda m: m.gram_product(scaling)(vectors),
        lambda m: m.row_sums(scaling, [(np.square, weights)]),
        lambda m: [
            m.take(orders[0, :4]).block(),
            m.centred_features(scaling.columns, scaling.centre),
        ],
    ):
        for found, due in zip(use(shuffled), use(copy), strict=True):
            np.testing.assert_allclose(found, due, atol=1e-3)


@pytest.mark.parametrize("path", [HGDP, WOLVES, JAYS])
def test_real_components_equal_the_exact_solution(either_path, public_data, path):
    analysis = dashboard.pca(public_data / path, filters="none")
    z = analysis.dataset.matrix.standardised(analysis.outcome.model.basis.scaling)
    values, vectors = (part[..., ::-1] for part in np.linalg.eigh(z @ z.T / (len(z) - 1)))
    count = analysis.outcome.verdict.above_noise.sum()
    assert count >= 4
    np.testing.assert_allclose(analysis.variance["variance"][:count], values[:count], rtol=1e-5)
    np.testing.assert_allclose(analysis.variance["variance"], values[:10], rtol=0.01)
    assert correlations(analysis.coordinates, vectors, count).min() >= 0.9999


def test_weak_structure_in_packed_calls_equals_svd(either_path):
    counts = masked(draw([130, 125, 120, 128], 6000, fst=0.005), 0.02)
    analysis = fit(dataset(counts), filters="none")
    frequency = np.nanmean(counts, axis=0, dtype=float) / 2
    z = np.nan_to_num((counts - 2 * frequency) / np.sqrt(2 * frequency * (1 - frequency)))
    values, vectors = (part[..., ::-1] for part in np.linalg.eigh(z @ z.T / 502))
    assert analysis.outcome.verdict.above_noise.sum() == 3
    np.testing.assert_allclose(analysis.variance["variance"][:3], values[:3], rtol=1e-5)
    np.testing.assert_allclose(analysis.variance["variance"], values[:10], rtol=0.01)
    assert correlations(analysis.coordinates, vectors, 3).min() >= 0.9999


def correlations(one, other, count):
    return np.abs([np.corrcoef(one[:, k], other[:, k])[0, 1] for k in range(count)])


def test_hgdp_equals_plink2_and_the_published_result(either_path, public_data, program, tmp_path):
    bed = public_data / HGDP
    analysis = dashboard.pca(bed, filters="none", chromosomes="1-22")
    plink2(program, bed, tmp_path / "p", "--chr", "1-22", "--pca", "4", "meanimpute")
    theirs = pd.read_csv(tmp_path / "p.eigenvec", sep="\t").filter(like="PC").to_numpy()
    assert correlations(analysis.coordinates, theirs, 4).min() >= 0.9999
    published = np.loadtxt(bed.with_suffix(".eigs"), usecols=range(1, 5))
    assert correlations(analysis.coordinates, published, 4).min() >= 0.975
    shares = analysis.variance["fraction"][:3]
    np.testing.assert_allclose(shares, [0.0127658, 0.0102120, 0.0089086], atol=1e-7)
    assert analysis.scores["fitted"].all()
