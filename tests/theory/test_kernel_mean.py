"""Fukumizu's lecture "Mean on RKHS and characteristic class": the mean and its asymptotics."""

import numpy as np
import pytest
from scipy import stats

import kernellearn as kl

KERNEL = kl.Gaussian(1.0)
# The population is a distribution on five points, so that its embedding is known exactly.
ATOMS, MASSES = np.array([-2, -0.5, 0, 1, 3]), np.array([0.1, 0.2, 0.3, 0.25, 0.15])


def function(centres, coefficients):
    """Σ coefficientsᵢ k(·, centresᵢ)."""
    return kl.mean_embedding(centres, KERNEL, coefficients)


def estimation_errors(n, repeats):
    """m̂ - m, for many samples of size n."""
    shares = np.random.default_rng(0).multinomial(n, MASSES, repeats) / n
    return [function(ATOMS, share) - function(ATOMS, MASSES) for share in shares]


def test_kernel_mean_turns_expectations_into_inner_products():
    x = np.random.default_rng(0).normal(size=50)
    values = 2 * np.exp(-((x - 1) ** 2) / 2) - 3 * np.exp(-((x + 0.5) ** 2) / 2)
    mean = kl.mean_embedding(x, KERNEL)
    assert mean.inner(function([1, -0.5], [2, -3])) == pytest.approx(values.mean())


def test_kernel_mean_of_expdot_has_the_moments_as_derivatives():
    x, near_zero = np.random.default_rng(0).uniform(-1, 2, 50), np.linspace(-0.3, 0.3, 41)
    mean = kl.mean_embedding(x, kl.ExpDot())
    local = np.polynomial.Polynomial.fit(near_zero, mean(near_zero), 12)
    for order in range(1, 5):
        assert local.deriv(order)(0) == pytest.approx(np.mean(x**order), rel=1e-6)


@pytest.mark.parametrize("n", [10, 1000])
def test_asymptotics_the_mean_squared_error_is_the_variance_over_n(n):
    variance = KERNEL.diag(ATOMS) @ MASSES - MASSES @ KERNEL(ATOMS) @ MASSES
    squares = [error.norm() ** 2 for error in estimation_errors(n, 600)]
    assert np.mean(squares) == pytest.approx(variance / n, rel=0.1)


def test_asymptotics_the_uniform_law_over_the_unit_ball():
    (error,), rng = estimation_errors(100, 1), np.random.default_rng(1)

    def deviation(f):
        return abs(error.inner(f)) / f.norm()

    others = [function(rng.normal(size=4), rng.normal(size=4)) for _ in range(50)]
    assert max(map(deviation, others)) < error.norm()
    assert deviation(error) == pytest.approx(error.norm())


def test_asymptotics_the_limit_is_gaussian_with_the_covariance_of_f_and_g():
    f, g = function([0.0], [1.0]), function([1.0, 3.0], [1.0, -2.0])
    draws = np.sqrt(500) * np.array(
        [[e.inner(f), e.inner(g)] for e in estimation_errors(500, 1000)]
    )
    expected = np.cov([f(ATOMS), g(ATOMS)], aweights=MASSES, ddof=0)
    np.testing.assert_allclose(np.cov(draws.T), expected, rtol=0.15)
    assert stats.kstest(draws[:, 1] / np.sqrt(expected[1, 1]), "norm").pvalue > 0.01


def test_asymptotics_fail_without_a_finite_mean_of_k():
    # Under a linear kernel the embedding is the mean, and that of Cauchy draws never settles.
    samples = np.random.default_rng(0).standard_cauchy((60, 300))
    few, many = (
        np.median([kl.mean_embedding(x[:n], kl.Linear()).norm() for x in samples]) for n in (3, 300)
    )
    assert many > few / 2


def test_asymptotic_test_the_spectral_null_agrees_with_permutations():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(200, 2)), rng.normal(0.12, 1, (300, 2))
    spectral, permuted = (
        kl.two_sample_test(x, y, KERNEL, null=null, n_resamples=3999, rng=0)
        for null in ("asymptotic", "permutation")
    )
    assert stats.ks_2samp(spectral.null_distribution, permuted.null_distribution).statistic < 0.04
    assert spectral.pvalue == pytest.approx(permuted.pvalue, abs=0.03)
