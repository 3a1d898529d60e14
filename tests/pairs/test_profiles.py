"""The table of polynomials, against the kernels themselves."""

import numpy as np
import pytest

import kernellearn as kl
from kernellearn.pairs.profiles import ProfileTable

LENGTHS = [0, 1e-9, 0.3, 1, 7, 1e8, np.inf]


@pytest.mark.parametrize(
    ("kind", "error"),
    [
        (kl.Gaussian, 1e-15),
        (kl.Laplacian, 1e-15),
        (kl.Matern, 1e-15),
        (kl.InverseMultiquadric, 1e-15),
        (kl.Periodic, 2e-15),
    ],
)
def test_a_table_is_right_to_rounding(kind, error, rng):
    kernels = [kind(h) for h in LENGTHS]
    separations = np.exp(rng.normal(0, [[1], [3], [20]], (3, 2000)))
    separations[:, :2] = 0, -0.0
    table = ProfileTable(kernels, separations[:, 2:].min(), separations.max())
    forms = [kernel.radial_form() for kernel in kernels]
    exact = np.array([form.at(separations ** (1 / form.geometry.power)) for form in forms])
    for weights, expected in zip(np.eye(len(kernels)), exact, strict=True):
        total = np.zeros(separations.shape)
        table.add(table.summed(weights), separations, total)
        assert np.abs(total - expected).max() < error
    columns = rng.normal(size=(2000, 17))
    np.testing.assert_allclose(table.products(separations, columns), exact @ columns, atol=1e-12)


@pytest.mark.parametrize("separation", [0, 1e-320, 1e-300, 1.7e308, np.inf])
def test_a_table_reaches_the_ends_of_the_floats(separation):
    table, total = ProfileTable([kl.Gaussian()], separation or np.inf, separation), np.zeros(2)
    table.add(table.summed(np.ones(1)), np.array([0.0, separation]), total)
    assert total.tolist() == [1, separation < 1]
