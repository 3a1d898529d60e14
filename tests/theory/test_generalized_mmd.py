"""Section 4 of Sriperumbudur et al.: the supremum γ, the average β, and normalised families."""

from itertools import permutations

import numpy as np
import pytest
from scipy.stats import norm

import kernellearn as kl

KERNELS = [kl.Gaussian(0.3), kl.Gaussian(1.0), kl.Laplacian(3.0)]
RNG = np.random.default_rng(0)
SAMPLES = [RNG.normal(0, 1, 30), RNG.normal(1, 1, 25), RNG.normal(0, 3, 35)]
# Evenly spaced quantiles stand in for N(0, 1).
NORMAL = norm.ppf((np.arange(150) + 0.5) / 150)


@pytest.mark.parametrize("family", [kl.Bandwidths(kl.Gaussian()), kl.ConvexHull(KERNELS)])
def test_equation_6_is_a_pseudometric_above_each_member(family):
    gamma = np.array([[kl.generalized_mmd(x, y, family).mmd for y in SAMPLES] for x in SAMPLES])
    np.testing.assert_allclose(gamma, gamma.T, rtol=1e-5)
    np.testing.assert_allclose(gamma.diagonal(), 0, atol=1e-7)
    assert all(gamma[a, c] <= gamma[a, b] + gamma[b, c] for a, b, c in permutations(range(3)))
    for member in KERNELS[:2]:
        assert gamma[0, 1] >= kl.mmd(*SAMPLES[:2], member).mmd * (1 - 1e-6)


def test_equation_6_loses_the_triangle_inequality_if_the_kernel_depends_on_the_samples():
    def distance(x, y):
        spread = np.ptp(np.concatenate([x, y]))
        return kl.mmd(x, y, spread**2 * kl.Linear()).mmd

    assert distance([0], [2]) > distance([0], [1]) + distance([1], [2])


def test_example_11_the_best_bandwidth_tops_a_dense_grid_with_several_peaks():
    # Combs that differ in their teeth, and in their overall position.
    jitter = np.tile(np.linspace(-0.01, 0.01, 8), 6)
    x = np.repeat(np.arange(6.0), 8) + jitter
    y = x + 2.2
    squared = np.subtract.outer(*[np.concatenate([x, y])] * 2) ** 2
    weights = np.repeat([1, -1], 48) / 48
    curve = np.array(
        [weights @ np.exp(-sigma * squared) @ weights for sigma in np.geomspace(1e-3, 1e6, 1500)]
    )
    assert np.sum((curve[1:-1] > curve[:-2]) & (curve[1:-1] > curve[2:])) >= 2

    best = kl.generalized_mmd(x, y, kl.Bandwidths(kl.Gaussian()))
    assert curve.max() * (1 - 1e-6) <= best.mmd2 <= curve.max() * (1 + 1e-4)


def test_example_12_the_linear_program_picks_the_best_member():
    gains = [kl.mmd(*SAMPLES[:2], kernel).mmd2 for kernel in KERNELS]
    hull = kl.ConvexHull(KERNELS)
    assert hull.problem(*SAMPLES[:2]).solve(solver="CLARABEL") == pytest.approx(max(gains), 1e-5)
    best = kl.generalized_mmd(*SAMPLES[:2], hull)
    assert best.mmd2 == pytest.approx(max(gains))
    np.testing.assert_array_equal(best.weights, np.eye(3)[np.argmax(gains)])


def test_beta_averages_the_mmd_and_is_at_most_the_total_mass_times_gamma():
    x, y, hull, masses = *SAMPLES[:2], kl.ConvexHull(KERNELS), np.array([0.5, 2.0, 1.5])
    members = np.array([kl.mmd(x, y, kernel).mmd for kernel in KERNELS])
    beta = kl.averaged_mmd(x, y, hull, masses)
    assert beta == pytest.approx(masses @ members)
    assert beta < masses.sum() * kl.generalized_mmd(x, y, hull).mmd
    assert kl.averaged_mmd(x, y, hull, [0, 1, 0]) == pytest.approx(members[1])


def test_normalised_gaussians_peak_at_the_largest_sigma_not_the_least():
    def normalised(sigma):
        return np.sqrt(sigma / np.pi) * kl.Gaussian(1 / np.sqrt(2 * sigma))

    values = [kl.mmd(NORMAL, NORMAL + 1, normalised(sigma)).mmd2 for sigma in (0.1, 1, 10)]
    assert values == pytest.approx([0.0208, 0.0915, 0.1206], abs=2e-4)
    best = kl.generalized_mmd(NORMAL, NORMAL + 1, kl.Parametric(normalised, [(0.1, 10)]))
    assert best.mmd2 == pytest.approx(values[-1])


def test_normalised_inverse_quadratics_peak_at_the_least_sigma():
    def normalised(sigma):
        return np.sqrt(2 / np.pi) / sigma * kl.InverseMultiquadric(sigma, beta=1)

    values = [kl.mmd(NORMAL, NORMAL + 1, normalised(sigma)).mmd2 for sigma in (0.2, 1, 5)]
    assert values == sorted(values, reverse=True)
    best = kl.generalized_mmd(NORMAL, NORMAL + 1, kl.Parametric(normalised, [(0.2, 5)]))
    assert best.mmd2 == pytest.approx(values[0])
