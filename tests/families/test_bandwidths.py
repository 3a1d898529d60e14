from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import kernellearn as kl
from kernellearn.families.base import Family, Settings
from kernellearn.pairs.resampled_mmd import resampled_mmd
from kernellearn.pairs.tiling import Tiling
from kernellearn.resampling.design import Design
from kernellearn.resampling.permutations import Permutations
from kernellearn.runtime.runner import Runner
from kernellearn.samples import as_sample
from tests import reference

GAUSSIANS = kl.Bandwidths(kl.Gaussian())
KINDS = [kl.Gaussian(), kl.Laplacian(), kl.Matern(nu=0.5), kl.InverseMultiquadric(beta=0.1)]


def curve(x, y, kernel, bandwidths, estimator="biased"):
    points = np.concatenate([x, y]).reshape(len(x) + len(y), -1)
    distances = cdist(points, points, "cityblock" if kernel.metric == "manhattan" else "euclidean")
    in_x = np.arange(len(points)) < len(x)
    grams = (kernel.profile(distances / h) for h in bandwidths)
    return np.array([reference.mmd2(gram, in_x, estimator) for gram in grams])


def assert_certified(result, x, y, grid_values, estimator="biased"):
    scale = max(np.abs(grid_values).max(), abs(result.mmd2))
    assert result.mmd2 >= grid_values.max() - 1e-6 * scale
    assert grid_values.max() <= result.upper_bound <= result.mmd2 + 1e-6 * scale + 1e-12
    own = kl.mmd(x, y, result.kernel, estimator=estimator).mmd2
    assert result.mmd2 == pytest.approx(own, rel=1e-9, abs=1e-14)


@given(
    st.integers(0, 10**6),
    st.sampled_from(KINDS),
    st.sampled_from(["biased", "unbiased"]),
    st.sampled_from([1, 3, 40]),
    st.sampled_from([0, 9]),
)
def test_no_bandwidth_of_a_dense_grid_is_better(seed, kernel, estimator, width, digits):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(12, width)), rng.normal(rng.random(), size=(9, width))
    x, y = x.round(digits), y.round(digits)
    result = kl.generalized_mmd(x, y, kl.Bandwidths(kernel), estimator=estimator)
    values = curve(x, y, kernel, np.geomspace(1e-4, 1e4, 2000), estimator)
    assert_certified(result, x, y, values, estimator)


@pytest.mark.parametrize(("far", "narrow_wins"), [(12, True), (26, False)])
def test_the_higher_of_two_peaks_is_found(far, narrow_wins, rng):
    x = np.repeat([0.0, 1], 30) + 0.01 * rng.normal(size=60)
    y = x + 0.1
    y[np.linspace(0, 59, far).astype(int)] += 1000
    x[:20] += 3000
    y[:20] += 3000
    bandwidths = np.geomspace(1e-3, 1e4, 2000)
    y = np.concatenate([y, 10 * rng.normal(size=0 if narrow_wins else 150) + 1000])
    values = curve(x, y, kl.Gaussian(), bandwidths)
    smooth = values[::20].round(6)
    assert np.sum(np.diff(np.sign(np.diff(smooth)[np.diff(smooth) != 0])) < 0) >= 2
    result = kl.generalized_mmd(x, y, GAUSSIANS)
    assert_certified(result, x, y, values)
    assert (result.kernel.bandwidth < 1) == narrow_wins
    assert result.status == "optimal"


def test_the_limits_belong_to_the_family():
    x, y = np.arange(0, 20, 2), np.arange(1, 20, 2)
    narrowest = kl.generalized_mmd(x, y, GAUSSIANS)
    assert (narrowest.kernel, narrowest.status) == (kl.Gaussian(0), "boundary")
    assert narrowest.mmd2 == pytest.approx(1 / 10 + 1 / 10)
    widest = kl.generalized_mmd(x, y, kl.Bandwidths(kl.Gaussian(), low=1), estimator="unbiased")
    assert (widest.kernel, widest.mmd2, widest.status) == (kl.Gaussian(np.inf), 0, "boundary")


@pytest.mark.parametrize(("low", "high", "best"), [(5, 50, 5), (0.2, 0.4, 0.4), (3, 3, 3)])
def test_a_bound_that_binds_is_reported(low, high, best, rng):
    x, y = rng.normal(size=100), rng.normal(2, size=100)
    result = kl.generalized_mmd(x, y, kl.Bandwidths(kl.Gaussian(7), low, high))
    assert (result.kernel, result.status) == (kl.Gaussian(best), "boundary")


def test_a_vector_is_scaled_as_a_whole_also_under_a_view(rng):
    x, y = rng.normal(size=(400, 3)), rng.normal(0.5, size=(300, 3))
    result = kl.generalized_mmd(x, y, kl.Bandwidths(kl.Gaussian([1, 3]).on([2, 0])))
    plain = kl.generalized_mmd(x[:, [2, 0]] / [1, 3], y[:, [2, 0]] / [1, 3], GAUSSIANS)
    assert result.mmd2 == pytest.approx(plain.mmd2, rel=1e-9)
    expected = plain.kernel.bandwidth * np.array([1, 3])
    assert result.kernel.kernel.bandwidth == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("factor", "offset"), [(1e-6, 0), (1e30, 0), (1, 1e9)])
def test_the_units_do_not_matter(factor, offset, rng):
    x, y = rng.normal(size=(50, 2)), rng.normal(1, size=(50, 2))
    moved = kl.generalized_mmd(factor * x + offset, factor * y + offset, GAUSSIANS)
    assert moved.mmd2 == pytest.approx(kl.generalized_mmd(x, y, GAUSSIANS).mmd2, rel=1e-6)


@dataclass(frozen=True)
class Triangle(kl.Radial):
    def profile(self, r):
        return np.maximum(1 - r, 0)


@pytest.mark.parametrize("kernel", [Triangle(), kl.BSpline()])
def test_other_kernels_get_a_good_answer_without_a_certificate(kernel, rng):
    x, y = 1e3 * rng.normal(size=40), 1e3 * rng.normal(1.5, size=40)
    result = kl.generalized_mmd(x, y, kl.Bandwidths(kernel))
    grid = [kl.mmd(x, y, kernel.with_bandwidth(h)).mmd2 for h in np.geomspace(1e2, 1e5, 200)]
    assert result.mmd2 >= max(grid) * (1 - 1e-4)
    assert (result.status, result.upper_bound) == ("local", np.inf)


@pytest.mark.parametrize("family", [GAUSSIANS, kl.Bandwidths(kl.Laplacian(), 0.5, 3)])
@pytest.mark.parametrize(("size", "estimator"), [(40, "biased"), (300, "unbiased")])
def test_suprema_agree_with_selecting_for_each_labelling(family, size, estimator, rng):
    design = Design.of(size // 2, size // 2)
    points, splits = as_sample(rng.normal(size=(size, 2))), Permutations(design).draw(20, rng)
    resampled = resampled_mmd(points, Tiling.of(design.units), splits, estimator, Runner())
    one_by_one = Family.select_each(family, resampled, Settings()).values
    error = family.select_each(resampled, Settings()).values - one_by_one
    assert np.abs(error).max() < 0.02 * one_by_one.std()


def test_representatives_stay_in_range_and_ignore_the_order_of_points(rng):
    points = rng.normal(size=(600, 2))
    first, second = (GAUSSIANS.representatives(as_sample(p), 5) for p in (points, points[::-1]))
    assert [k.bandwidth for k in first] == pytest.approx([k.bandwidth for k in second])
    far = kl.Bandwidths(kl.Gaussian(), 100, 200).representatives(as_sample(points), 5)
    assert [k.bandwidth for k in far] == pytest.approx(np.geomspace(100, 200, 5))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((kl.Linear(),), "no bandwidth"),
        ((kl.Gaussian,), "must be a kernel"),
        ((kl.Gaussian(), 2, 1), "No bandwidth lies between"),
        ((kl.Gaussian(), -1), "low must be 0 or more"),
        ((kl.Gaussian(), None, np.nan), "high must be a finite number"),
    ],
)
def test_bad_declarations(arguments, message):
    with pytest.raises(kl.InputError, match=message):
        kl.Bandwidths(*arguments)
