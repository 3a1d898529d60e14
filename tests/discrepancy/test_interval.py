from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import kernellearn as kl
from benchmarks.intervals import categories, gaussians
from kernellearn.discrepancy.variance import MMD2, Moments
from kernellearn.runtime.runner import Runner
from kernellearn.samples import as_sample


@pytest.mark.parametrize(
    "case",
    [gaussians(1, 0), gaussians(2, 0.3), gaussians(3, 1.5), categories([0.97, 0.03], [0.85, 0.15])],
    ids=["zero", "small", "large", "rare category"],
)
def test_the_interval_covers_the_truth_and_is_not_much_too_wide(case, rng):
    draw, kernel, truth = case
    results = [kl.mmd(*draw(rng, 30, 40), kernel, estimator="unbiased") for _ in range(120)]
    low, high = np.array([result.confidence_interval() for result in results]).T
    assert np.mean((low <= truth) & (truth <= high)) >= 0.92
    assert (low >= 0).all()
    assert (high > low).all()
    assert np.mean(high - low) < 2.2 * 3.92 * np.std([result.mmd2 for result in results])


def test_far_from_zero_it_is_the_estimate_and_two_standard_errors(rng):
    draw, kernel, _ = gaussians(1, 1.5)
    result = kl.mmd(*draw(rng, 400, 400), kernel, estimator="unbiased")
    reach = 1.96 * result.standard_error()
    expected = result.mmd2 - reach, result.mmd2 + reach
    assert result.confidence_interval() == pytest.approx(expected, abs=0.15 * reach)


@given(st.integers(0, 1000), st.floats(0, 3), st.floats(0.05, 20), st.integers(4, 20))
def test_intervals_nest_and_ignore_the_estimator_the_order_and_the_scale(seed, shift, h, n):
    rng, kernel = np.random.default_rng(seed), kl.Gaussian(h)
    x, y = rng.normal(size=(12, 2)), rng.normal(shift, size=(n, 2))
    narrow, wide = (kl.mmd(x, y, kernel).confidence_interval(level) for level in (0.8, 0.99))
    assert 0 <= wide.low <= narrow.low <= narrow.high < wide.high
    other = kl.mmd(y, x, 1e6 * kernel, estimator="unbiased").confidence_interval(0.8)
    assert np.array(other) / 1e6 == pytest.approx(narrow, rel=1e-4, abs=1e-9)


def test_the_moments_are_unbiased_over_all_samples_from_two_coins():
    kernel, chances, sides = kl.Linear(), np.repeat([0.3, 0.6], 4), np.repeat([0, 1], 4)
    value, overlaps = 0, 0
    for bits in product([0, 1], repeat=8):
        moments = Moments.of(kernel, as_sample(bits), sides, Runner(1))
        chance = np.where(bits, chances, 1 - chances).prod()
        value, overlaps = value + chance * moments.value(MMD2), overlaps + chance * moments.overlaps
    assert value == pytest.approx(0.3**2)
    assert overlaps == pytest.approx(np.outer([0.21, 0.24], [0.21, 0.24]))


def test_equal_and_constant_samples_leave_room_for_a_difference(rng):
    x = rng.normal(size=30)
    for first, second, kernel in [(x, x, kl.Gaussian()), (["a"] * 30, ["a"] * 30, kl.Delta())]:
        low, high = kl.mmd(first, second, kernel).confidence_interval()
        assert low == 0
        assert 0.005 < high < 0.3


def test_what_would_mislead_is_refused(rng):
    x, y = rng.normal(size=(2, 20, 2))
    with pytest.raises(kl.InputError, match="confidence_level must lie"):
        kl.mmd(x, y, kl.Gaussian()).confidence_interval(95)
    with pytest.raises(kl.InputError, match="4 points"):
        kl.mmd(x[:3], y, kl.Gaussian()).confidence_interval()
    with pytest.raises(kl.InputError, match="selected on these very rows"):
        kl.generalized_mmd(x, y, kl.Bandwidths(kl.Gaussian())).confidence_interval()
    single = kl.generalized_mmd(x, y, kl.Gaussian())
    assert single.confidence_interval() == kl.mmd(x, y, kl.Gaussian()).confidence_interval()
    with pytest.warns(UserWarning, match="is a distance"):
        result = kl.mmd(x, y, kl.Custom(cdist))
    with pytest.raises(kl.InputError, match="is a distance"):
        result.confidence_interval()
