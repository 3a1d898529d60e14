"""The recursions along one column against whole Gram matrices, and the climb on their errors."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

import kernellearn as kl
from kernellearn.kernels.temporal import Separate
from kernellearn.kernels.trends import Drift, Line, Walk
from kernellearn.kernels.waves import Cycle, Season
from kernellearn.pairs import recursions
from kernellearn.pairs.covariance import Covariances, Recursive
from kernellearn.regression.process import Posterior
from kernellearn.samples import Sample
from kernellearn.solvers.scoring import Innovations, climb

TERMS = [
    Drift(math.inf),
    Line((2.0, 12.0)),
    Walk((2.0, 12.0)),
    Drift(3.0),
    Drift(5.0, 3),
    Cycle(4.3, 2.0),
    Season(7.0, 9.0, 3, 1.5, 3.0, (2.0, 12.0)),
]


def test_the_kernels_follow_their_formulas():
    t = np.array([-3.0, 1.0, 6.5, 7.5, 20.0])
    lags, places = np.abs(np.subtract.outer(t, t)), (t - 7) / 10
    nearer = np.minimum.outer(abs(places), abs(places)) * (np.outer(places, places) > 0)
    angles = 2 * np.pi * lags / 4
    expected = {
        Line((2, 12)): np.outer(places, places),
        Walk((2, 12)): nearer,
        Drift(3): np.exp(-lags / 3),
        Drift(0.5**0.5, 2): np.exp(-lags) * (np.cos(lags) + np.sin(lags)),
        Cycle(4, 2): np.exp(-lags / 8) * (np.cos(angles) + np.sin(angles) / (4 * np.pi)),
        Season(4, 2, 2): np.exp(-lags / 8) * (0.8 * np.cos(angles) + 0.2 * np.cos(2 * angles)),
    }
    for kernel, gram in expected.items():
        np.testing.assert_allclose(kernel(t), gram, atol=1e-12)


@pytest.mark.parametrize("kernel", TERMS, ids=repr)
def test_the_kernels_conform(kernel, rng):
    kl.check_kernel(kernel, rng.normal(7, 8, (30, 1)).round())


def check_against_whole_matrices(seed, count, series):
    rng = np.random.default_rng(seed)
    rows = np.c_[
        rng.uniform(-5, 25, count + 6).round(seed % 2), rng.integers(series, size=count + 6)
    ]
    terms = [Separate(term) if series > 1 else term.on(0) for term in TERMS]
    kernel = kl.Combination(terms, rng.exponential(size=len(terms)))
    y, noises = rng.normal(size=(count, 2)), rng.uniform(0.01, 1, count)
    old, new = Sample(rows[:count]), Sample(rows[count:])
    precision = np.linalg.inv(kernel(old) + np.diag(noises))

    covariance = Covariances(old).of(terms, np.array(kernel.weights), noises)
    assert isinstance(covariance, Recursive)
    assert np.log(covariance.variances).sum() == pytest.approx(-np.linalg.slogdet(precision)[1])
    np.testing.assert_allclose(covariance.solve(y), precision @ y, atol=1e-9)

    cross = kernel(new, old)
    posterior = kernel(new) - cross @ precision @ cross.T
    # A term of weight 0 that is not semiseparable sends the same process the dense way.
    for same in kernel, kernel + 0 * kl.Gaussian():
        process = Posterior.of(same, old, y, noises)
        means = process.mean + cross @ precision @ (y - process.mean)
        np.testing.assert_allclose(process.means(new), means, atol=1e-9)
        np.testing.assert_allclose(process.variances(new), posterior.diagonal(), atol=1e-9)
        np.testing.assert_allclose(process.covariance(new), posterior, atol=1e-9)
        np.testing.assert_allclose(process.left_out().variances, 1 / precision.diagonal())


@settings(max_examples=20, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), count=st.integers(1, 40), series=st.integers(1, 3))
def test_the_recursions_agree_with_whole_matrices(seed, count, series):
    check_against_whole_matrices(seed, count, series)


def test_they_do_so_uncompiled(monkeypatch):
    for name, function in vars(recursions).items():
        if hasattr(function, "py_func"):
            monkeypatch.setattr(recursions, name, function.py_func)
    check_against_whole_matrices(0, 8, 2)


def test_the_climb_ends_at_the_likeliest_parameters(rng):
    t = np.sort(rng.uniform(0, 60, 60))
    y = np.sin(t / 3) + rng.normal(0, 0.3, 60)
    on = Covariances(Sample(t[:, None]))

    def errors_at(place):
        weight, reach, noise = np.exp(place)
        covariance = on.of([Drift(reach, 2)], np.array([weight]), np.full(60, noise))
        return Innovations(covariance.whiten(y[:, None]), np.log(covariance.variances))

    def loss(place):
        weight, reach, noise = np.exp(place)
        gram = weight * Drift(reach, 2)(t) + noise * np.eye(60)
        return place @ place / 2 - multivariate_normal(cov=gram).logpdf(y)

    assert loss(climb(errors_at, np.zeros(3)).place) < minimize(loss, np.zeros(3)).fun + 0.05
