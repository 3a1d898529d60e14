"""Matrices in panels, against the same matrices held whole."""

import numpy as np
import pytest
from scipy.linalg import block_diag

from kernellearn.solvers.triangles import PanelLayout, Symmetric, is_definite


def in_panels(matrix, sizes):
    result = Symmetric(PanelLayout(sizes))
    for panel in result.layout.panels:
        panel.of(result.cells)[:] = matrix[panel.rows, panel.columns]
    return result


@pytest.mark.parametrize("sizes", [[1], [256], [257], [384], [700], [3, 390, 40, 1]])
def test_products_mixtures_and_solves_are_the_dense_ones(sizes):
    rng = np.random.default_rng(0)
    first, second = (
        block_diag(*(root @ root.T for root in (rng.normal(size=(n, 20)) for n in sizes)))
        for _ in range(2)
    )
    vectors = rng.normal(size=(sum(sizes), 3))
    matrix = in_panels(first, sizes)
    matrix.mix(matrix, in_panels(second, sizes), 0.25).shift(0.5)
    whole = 0.75 * first + 0.25 * second + 0.5 * np.eye(sum(sizes))
    np.testing.assert_allclose(matrix @ vectors, whole @ vectors, atol=1e-10)
    for panel in matrix.layout.panels:
        rows = slice(panel.columns.start + panel.width // 2, panel.columns.stop)
        np.testing.assert_allclose(matrix.rows(rows), whole[rows, panel.block], atol=1e-10)
    factor, lower = matrix.factor(), np.linalg.cholesky(whole)
    np.testing.assert_allclose(factor.times_transposed(vectors), lower.T @ vectors, atol=1e-10)
    np.testing.assert_allclose(lower @ factor.solve(vectors), vectors, atol=1e-10)
    np.testing.assert_allclose(lower.T @ factor.solve_transposed(vectors), vectors, atol=1e-10)


@pytest.mark.parametrize("size", [2, 200, 400])
def test_definiteness_is_decided_to_a_thousandth_of_the_ridge(size):
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(size, size))).Q
    matrix = rotation * (np.linspace(0, 1, size) ** 8 - 1e-8) @ rotation.T
    assert is_definite(matrix, 1.001e-8)
    assert not is_definite(matrix, 0.999e-8)
