"""`Bandwidths` works for every kernel with a bandwidth, and says when it has no certificate."""

import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import kernellearn as kl

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(30, 2)), RNG.normal([1.2, 0], size=(25, 2))
WEIGHTS = np.r_[np.full(30, 1 / 30), np.full(25, -1 / 25)]
CERTIFIED = [kl.ExpDistance(distance=cdist), kl.Periodic(), kl.Periodic([1, 3], period=9)]
LOCAL = [kl.BSpline(), kl.Sinc([1, 2]), kl.Weighted(kl.Gaussian(), lambda x: np.cos(x[:, 1]))]


@pytest.mark.parametrize("kernel", CERTIFIED + LOCAL, ids=repr)
def test_the_best_bandwidth_is_no_worse_than_a_dense_grid(kernel):
    def squared_mmd(member):
        return WEIGHTS @ member(np.vstack([X, Y])) @ WEIGHTS

    best = kl.generalized_mmd(X, Y, kl.Bandwidths(kernel))
    on_grid = max(squared_mmd(kernel.with_bandwidth(h)) for h in np.geomspace(1e-2, 1e2, 150))
    assert best.mmd2 == pytest.approx(squared_mmd(best.kernel), rel=1e-9)
    assert best.mmd2 >= on_grid * (1 - 1e-6)
    if kernel in CERTIFIED:
        assert best.status == "optimal"
        assert on_grid <= best.upper_bound <= best.mmd2 * (1 + 1e-5)
    else:
        assert (best.status, best.upper_bound) == ("local", math.inf)


@pytest.mark.parametrize("kernel", CERTIFIED + LOCAL, ids=repr)
def test_a_shift_is_found_over_all_bandwidths(kernel):
    assert kl.two_sample_test(X, Y, kl.Bandwidths(kernel), n_resamples=99, rng=0).pvalue <= 0.05


def test_angles_written_in_another_turn_do_not_differ():
    best = kl.generalized_mmd(X, X + 2 * math.pi, kl.Bandwidths(kl.Periodic()))
    assert best.mmd2 == pytest.approx(0, abs=1e-12)


def test_words_under_the_hamming_distance():
    x, y = (["".join(row) for row in RNG.choice(list(pool), (25, 6))] for pool in ("ab", "abbbb"))
    family = kl.Bandwidths(kl.ExpDistance(distance=lambda a, b: sum(map(str.__ne__, a, b))))
    assert kl.generalized_mmd(x, y, family).status == "optimal"
    assert kl.two_sample_test(x, y, family, n_resamples=99, rng=0).pvalue == 0.01


def test_delta_gives_the_distance_between_frequencies():
    assert kl.mmd(list("aab"), list("bc"), kl.Delta()).mmd2 == pytest.approx(4 / 9 + 1 / 36 + 1 / 4)
