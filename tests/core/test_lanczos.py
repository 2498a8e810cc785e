from unittest.mock import Mock

import numpy as np
import pytest

from dashboard.core.lanczos import leading_eigenvectors


def solve(values, count):
    size = len(values)
    axes = np.linalg.qr(np.random.default_rng(1).standard_normal((size, size))).Q
    matrix = axes * values @ axes.T
    rank = int((values > 0).sum())
    return axes, matrix, *leading_eigenvectors(matrix.__matmul__, size, count, rank, values.sum())


@pytest.mark.parametrize(("size", "count"), [(5, 3), (17, 16), (33, 10), (301, 1), (301, 37)])
def test_finds_separate_eigenvectors_at_any_size(size, count):
    axes, _, vectors, resolved, _ = solve(0.9 ** np.arange(size), count)
    assert resolved.all()
    assert np.abs((axes[:, :count] * vectors).sum(axis=0)).min() > 0.99999


def test_haste_finds_what_is_above_noise_in_fewer_steps():
    noise = np.random.default_rng(1).standard_normal((600, 2400))
    values = np.append([20.0, 8], np.linalg.eigvalsh(noise @ noise.T / 2400)[2:])
    multiply = Mock(side_effect=lambda block: values[:, None] * block)
    leading_eigenvectors(multiply, 600, 10, 600, values.sum())
    n_careful, multiply.call_count = multiply.call_count, 0
    vectors, _, spectrum = leading_eigenvectors(multiply, 600, 10, 600, values.sum(), hasty=True)
    assert multiply.call_count < 0.7 * n_careful
    assert spectrum.noise.count == 2 and np.abs(np.diag(vectors)[:2]).min() > 0.99999


def test_low_rank_gives_orthonormal_vectors():
    axes, _, vectors, *_ = solve(np.concatenate([[9.0, 5, 2], np.zeros(197)]), 10)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(10), atol=1e-8)
    assert np.abs((axes[:, :3] * vectors[:, :3]).sum(axis=0)).min() > 0.99999


def test_equal_eigenvalues_give_their_subspace():
    _, matrix, vectors, *_ = solve(np.concatenate([np.full(6, 5.0), np.linspace(1, 0.1, 194)]), 6)
    np.testing.assert_allclose(matrix @ vectors, 5 * vectors, atol=1e-4)
