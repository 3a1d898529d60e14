"""Every spectral density against a numerical Fourier transform of its kernel."""

import math

import numpy as np
import pytest
from scipy.integrate import quad

import kernellearn as kl

SHIFT_INVARIANT = [
    kl.Gaussian(0.7),
    kl.Laplacian(0.7),
    *(kl.Matern(0.7, nu) for nu in (0.5, 1.5, 3.3)),
    *(kl.InverseMultiquadric(0.7, beta) for beta in (0.5, 1, 2.5)),
    *(kl.BSpline(0.7, degree) for degree in (1, 3, 7)),
    kl.Combination([kl.Gaussian(), kl.Laplacian(2)], [2, -0.5]),
]


@pytest.mark.parametrize("kernel", SHIFT_INVARIANT, ids=repr)
def test_on_the_line(kernel):
    def value(t):
        return kernel([t], [0])[0, 0]

    frequencies = [0.4, -1.3, 3.0]
    # This rule integrates an oscillating tail exactly to infinity, however slowly it decays.
    expected = [quad(value, 0, np.inf, weight="cos", wvar=w)[0] / np.pi for w in frequencies]
    np.testing.assert_allclose(kernel.spectral_density(frequencies), expected, atol=1e-7)


@pytest.mark.parametrize(
    "kernel",
    [
        kl.Gaussian([0.7, 1.2]),
        kl.Laplacian([0.7, 1.2]),
        kl.Matern([0.7, 1.2], 2.5),
        kl.InverseMultiquadric([0.7, 1.2], 4),
        kl.BSpline([0.7, 1.2]),
    ],
    ids=repr,
)
def test_in_the_plane(kernel):
    # These kernels are even in each column, so one quadrant gives the integral.
    nodes, weights = np.polynomial.legendre.leggauss(150)
    t, weights = 10 * (nodes + 1), 10 * weights
    grid = np.stack(np.meshgrid(t, t, indexing="ij"), axis=-1).reshape(-1, 2)
    values = kernel(grid, [[0, 0]]).reshape(len(t), len(t))
    frequencies = [(0, 0), (1, -0.5), (0.3, 2)]
    expected = [
        (weights * np.cos(u * t)) @ values @ (weights * np.cos(v * t)) / np.pi**2
        for u, v in frequencies
    ]
    np.testing.assert_allclose(kernel.spectral_density(frequencies), expected, rtol=1e-4)


def test_sinc():
    kernel, t = kl.Sinc(0.5), np.arange(-2000, 2000, 0.25)
    # The integral converges only conditionally. A wide window blurs just the edge of the band.
    windowed = kernel(t, [0])[:, 0] * np.exp(-((t / 400) ** 2))
    frequencies = np.array([0, -1, 1.9, 2.1, 5])
    expected = np.cos(np.outer(frequencies, t)) @ windowed * 0.25 / (2 * np.pi)
    np.testing.assert_allclose(kernel.spectral_density(frequencies), expected, atol=1e-9)
    np.testing.assert_allclose(kl.Sinc([1, 3]).spectral_density([[0.9, 0.3], [0, 0.4]]), [0.75, 0])


@pytest.mark.parametrize("bandwidth", [5e-5, 1e-3, 0.3, 4, math.inf])
def test_periodic_has_the_coefficients_of_its_fourier_series(bandwidth):
    kernel, count = kl.Periodic(bandwidth, period=3), 1 << 18
    expected = np.fft.fft(kernel(3 * np.arange(count) / count, [0])[:, 0]).real / count
    harmonics = np.array([0, 1, -2, 7, 3000, 30_000])
    coefficients = kernel.spectral_density(2 * np.pi / 3 * harmonics)
    np.testing.assert_allclose(coefficients, expected[harmonics], rtol=1e-7, atol=1e-14)


def test_fourier_coefficients_on_the_torus_sum_to_1():
    lattice = np.indices((41, 41)).reshape(2, -1).T - 20
    assert kl.Periodic([0.5, 2]).spectral_density(lattice).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (kl.Linear(), "no known spectral density"),
        (kl.Sinc(0), "no spectral density"),
        (kl.BSpline(math.inf), "no spectral density"),
        (kl.Periodic(0), "no Fourier series"),
        (kl.Periodic(), "multiples of.*got 0.5"),
    ],
)
def test_where_there_is_no_density(kernel, words):
    with pytest.raises(kl.InputError, match=words):
        kernel.spectral_density([0.5])
