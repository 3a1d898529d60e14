"""The statements on characteristic kernels, each as a check that can fail.

They are from Sriperumbudur et al., "Kernel Choice and Classifiability for RKHS Embeddings of
Probability Distributions", and from Fukumizu's lecture "Mean on RKHS and characteristic class".
"""

import numpy as np
import pytest

import kernellearn as kl
from kernellearn.theory.characteristic import is_characteristic
from kernellearn.theory.counterexample import counterexample

STRICTLY_POSITIVE_DEFINITE = [
    kl.Gaussian(0.5),
    kl.Laplacian(),
    kl.InverseMultiquadric(0.5),
    kl.BSpline(0.5),
    kl.ExpDot(2.0),
    kl.Weighted(kl.Gaussian(0.5), lambda x: 1 / (1 + x @ x)),
]
GRID = np.linspace(-60, 60, 1201)


def squared_mmd(kernel, points, p, q):
    return (p - q) @ kernel(points) @ (p - q)


def bell_and_rippled_bell(frequency):
    """Two distributions on GRID whose characteristic functions differ only near `frequency`."""
    bell = np.exp(-0.5 * (GRID / 7) ** 2)
    rippled = bell * (1 + np.cos(frequency * GRID))
    return bell / bell.sum(), rippled / rippled.sum()


@pytest.mark.parametrize("kernel", STRICTLY_POSITIVE_DEFINITE, ids=repr)
def test_definition_3_every_signed_measure_has_positive_energy(kernel):
    points = np.random.default_rng(0).uniform(-1, 1, (12, 2))
    # The lowest eigenvalue is the least energy of any signed measure of length 1.
    assert np.linalg.eigvalsh(kernel(points))[0] > 1e-6


@pytest.mark.parametrize("kernel", STRICTLY_POSITIVE_DEFINITE, ids=repr)
def test_theorem_4_strictly_positive_definite_kernels_separate_distributions(kernel):
    rng = np.random.default_rng(1)
    for _ in range(20):
        points, (p, q) = rng.uniform(-1, 1, (8, 2)), rng.dirichlet(np.ones(8), 2)
        assert squared_mmd(kernel, points, p, q) > 1e-4
    # A pair made to fool a quadratic kernel does not fool these.
    hard = counterexample(kl.Polynomial(2), points)
    assert squared_mmd(kernel, points, hard.p, hard.q) > 1e-5


def test_theorem_4_needs_a_weight_without_zeros():
    kernel = kl.Weighted(kl.Gaussian(), lambda x: np.maximum(x, 0))
    assert kl.mmd([-1.0, 1.0], [-2.0, 1.0], kernel).mmd2 == pytest.approx(0, abs=1e-15)
    assert is_characteristic(kernel).verdict is None


@pytest.mark.parametrize("kernel", STRICTLY_POSITIVE_DEFINITE, ids=repr)
def test_corollary_5_an_expansion_determines_its_points(kernel):
    rng = np.random.default_rng(2)
    x, alpha = rng.uniform(-1, 1, (5, 2)), rng.uniform(1, 2, 5)

    def squared_distance_to_span(y):
        overlaps = kernel(y, x) @ alpha
        return alpha @ kernel(x) @ alpha - overlaps @ np.linalg.solve(kernel(y), overlaps)

    assert squared_distance_to_span(x[::-1]) == pytest.approx(0, abs=1e-9)
    assert squared_distance_to_span(np.vstack([x[1:], x[0] + 0.3])) > 1e-3


@pytest.mark.parametrize(
    "kernel",
    [kl.Gaussian(), kl.Laplacian(), kl.InverseMultiquadric(beta=1), kl.BSpline()],
    ids=repr,
)
def test_bochner_a_spectrum_with_full_support_sees_every_frequency(kernel):
    assert is_characteristic(kernel).verdict is True
    for frequency in 0.5, 2, 4:
        assert squared_mmd(kernel, GRID, *bell_and_rippled_bell(frequency)) > 1e-6


def test_bochner_isolated_zeros_of_the_spline_spectrum_hide_nothing():
    assert kl.BSpline().spectral_density([2 * np.pi])[0] < 1e-30
    assert squared_mmd(kl.BSpline(), GRID, *bell_and_rippled_bell(2 * np.pi)) > 1e-9


def test_bochner_sinc_misses_densities_that_differ_only_outside_its_band():
    assert is_characteristic(kl.Sinc()).verdict is False
    assert squared_mmd(kl.Sinc(), GRID, *bell_and_rippled_bell(0.5)) > 1e-2
    p, q = bell_and_rippled_bell(2)
    assert np.abs(p - q).sum() / 2 > 0.3
    assert abs(squared_mmd(kl.Sinc(), GRID, p, q)) < 1e-15


def test_bochner_a_polynomial_misses_moments_above_its_degree():
    assert is_characteristic(kl.Polynomial(3)).verdict is False
    x, y = [-1, 1], [-2, 0, 0, 0, 0, 0, 0, 2]  # the moments 0, 1, 0, and then 1 against 4
    assert kl.mmd(x, y, kl.Polynomial(3)).mmd2 == pytest.approx(0, abs=1e-13)
    assert kl.mmd(x, y, kl.Polynomial(4)).mmd2 == pytest.approx((4 - 1) ** 2)


@pytest.mark.parametrize("harmonic", [1, 2, 5])
def test_bochner_on_the_torus_every_nonzero_frequency_must_be_present(harmonic):
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    p, q = np.full(64, 1 / 64), (1 + np.cos(harmonic * angles)) / 64
    kernel = kl.Periodic()

    def without(frequency):
        mass = kernel.spectral_density([frequency])[0] * (2 if frequency else 1)
        return kl.Custom(lambda x, y: kernel(x, y) - mass * np.cos(frequency * (x - y.T)))

    expected = kernel.spectral_density([harmonic])[0] / 2
    assert is_characteristic(kernel).verdict is True
    assert squared_mmd(kernel, angles, p, q) == pytest.approx(expected)
    assert squared_mmd(without(0), angles, p, q) == pytest.approx(expected)
    assert squared_mmd(without(harmonic), angles, p, q) == pytest.approx(0, abs=1e-15)


def test_appendix_1_a_function_orthogonal_to_the_space_gives_two_distributions():
    points = np.arange(5.0)
    found = counterexample(kl.Polynomial(3), points)
    # On five evenly spaced points, only the fourth difference is orthogonal to all cubics.
    f = np.array([1, -4, 6, -4, 1]) / 16
    np.testing.assert_allclose(found.p, np.abs(f))
    np.testing.assert_allclose(found.q, np.abs(f) - f, atol=1e-14)
    elsewhere = kl.Polynomial(3)(np.linspace(-3, 3, 7), points)
    np.testing.assert_allclose(elsewhere @ found.p, elsewhere @ found.q)
