"""The blocked factorisation and the certified lowest eigenpairs, against LAPACK's."""

import numpy as np
import pytest

from kernellearn.solvers import eigen


@pytest.mark.parametrize("lowest", [-3.0, -1e-3, -1e-6, 1e-3])
def test_the_floor_is_true_and_close_for_crowded_eigenvalues(lowest):
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(300, 300))).Q
    matrix = rotation * (lowest + np.linspace(0, 2, 300) ** 3) @ rotation.T
    found = eigen.lowest_pairs(matrix, 4, np.zeros((300, 0)), 1e-7)
    assert min(10 * lowest, -1e-7) <= found.floor <= lowest <= found.values[0] + 1e-12
    assert (found.values[0] < 0) == (lowest < 0)


def test_a_factorisation_in_panels_is_the_usual_one():
    root = np.random.default_rng(0).normal(size=(1100, 600))
    matrix = root @ root.T
    expected = np.linalg.cholesky(matrix + np.eye(1100))
    np.testing.assert_allclose(eigen.cholesky(matrix, 1.0), expected, atol=1e-9)
    assert eigen.cholesky(matrix, -1e-3) is None
