"""Few subjects in noisy runs are no walk, and the likelihoods that say so are right."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

import kernellearn as kl
from kernellearn.resampling import renewals
from kernellearn.resampling.planning import plan
from kernellearn.samples import pool

NOISES = renewals._NOISES[:, 0]


def log_density(values, correlations, noise):
    covariance = noise * np.eye(len(values)) + (1 - noise) * correlations
    logs = multivariate_normal(cov=covariance).logpdf(values.T)
    return logs.sum() + values.size / 2 * np.log(2 * np.pi)


def test_the_likelihood_of_runs_is_the_sum_over_all_borders(rng):
    values, rate = rng.normal(size=(5, 2)), 0.3
    found = renewals._as_runs(values, np.full((len(NOISES), 1), rate))
    for at in (1, 5):
        terms = [
            count * np.log(rate)
            + (4 - count) * np.log(1 - rate)
            + sum(log_density(values[a:b], 1, NOISES[at]) for a, b in pairwise([0, *borders, 5]))
            for count in range(5)
            for borders in combinations(range(1, 5), count)
        ]
        assert found[at] == pytest.approx(logsumexp(terms))


def test_the_kalman_filter_gives_the_normal_density(rng):
    values, lags = rng.normal(size=(9, 2)), np.abs(np.subtract.outer(*[np.arange(9)] * 2))
    found = renewals._as_autoregression(values, np.full((len(NOISES), 1), 0.2))
    assert found == pytest.approx([log_density(values, 0.8**lags, noise) for noise in NOISES])


def refusals(draw, runs):
    count = 0
    for seed in range(runs):
        x, y = (draw(rng) for rng in [np.random.default_rng(seed)] * 2)
        try:
            plan(pool(x, y)[0], {"x": len(x), "y": len(y)})
        except kl.InputError:
            count += 1
    return count


@pytest.mark.parametrize(("columns", "noise"), [(1, 0.3), (3, 0.6)])
def test_eight_subjects_in_noisy_runs_are_seldom_refused(columns, noise):
    def draw(rng):
        rows = rng.normal(size=(8, columns)).repeat(rng.integers(2, 11, 8), axis=0)
        return rng.normal(rows, noise)

    assert refusals(draw, 60) <= 6


@pytest.mark.parametrize("freedom", [2, 50])
def test_walks_are_still_refused_however_they_leap(freedom):
    assert refusals(lambda rng: rng.standard_t(freedom, 100).cumsum(), 15) >= 14


def test_a_walk_that_many_noisy_columns_share_is_refused():
    assert refusals(lambda rng: rng.normal(rng.normal(size=(300, 1)).cumsum(0), [2] * 10), 15) >= 14
