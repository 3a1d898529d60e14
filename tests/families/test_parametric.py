import functools
import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kernellearn as kl
from kernellearn.families.base import Settings
from kernellearn.pairs.resampled import resampled_chaos
from kernellearn.samples import as_sample
from tests import reference

H, NU = (0.5, 8), (0.5, 4.5)


def shifted(seed, size=30, width=2):
    x, y = np.random.default_rng(seed).normal(size=(2, size, width))
    y[:, 0] += 1.5
    return x, y


def slow_mmd2(x, y, kernel):
    return kernel(x).mean() + kernel(y).mean() - 2 * kernel(x, y).mean()


def members(family, count):
    return family.representatives(as_sample([0.0, 1.0]), count)


@pytest.mark.parametrize(
    ("make_kernel", "bounds", "expected"),
    [
        (kl.Gaussian, [H], kl.Gaussian(0.5)),
        (kl.Gaussian, H, kl.Gaussian(0.5)),
        (kl.Gaussian, np.array([H, (2, 3)]), kl.Gaussian([0.5, 2])),
        (kl.Matern, [H, NU], kl.Matern(0.5, 0.5)),
        (kl.Matern, [H] * 3, kl.Matern([0.5] * 3)),
        (functools.partial(kl.Matern, nu=2.5), [H] * 2, kl.Matern([0.5] * 2, 2.5)),
        (lambda h: kl.Gaussian(h), [H], kl.Gaussian(0.5)),
        (lambda p: kl.Gaussian(p[0]), [H], kl.Gaussian(0.5)),
        (lambda p: kl.Gaussian(*p), [H], kl.Gaussian(0.5)),
        (lambda p: kl.Gaussian(p.item()), [H], kl.Gaussian(0.5)),
        (lambda p: kl.Gaussian(np.repeat(p, len(p) + 1)), [H], kl.Gaussian([0.5] * 2)),
        (lambda p: kl.Gaussian(np.exp(p)[0]), [(0, 1)], kl.Gaussian(1)),
        (lambda p: kl.Gaussian(2 * p), [H] * 2, kl.Gaussian([1, 1])),
        (lambda p: kl.Matern(p[0], nu=p[1]), [H, (1, 2)], kl.Matern(0.5, 1)),
        (lambda p, nu=2.5: kl.Matern(p, nu), [H] * 2, kl.Matern([0.5] * 2, 2.5)),
        (lambda h, nu: kl.Matern(h, nu=nu), zip((0.5, 1), (8, 2), strict=True), kl.Matern(0.5, 1)),
        (lambda h, nu: kl.Matern(h, nu=nu), [H, (3, 3)], kl.Matern(0.5, 3)),
        (lambda *p: kl.Gaussian(p), [H] * 2, kl.Gaussian([0.5] * 2)),
    ],
)
def test_make_kernel_is_called_the_way_it_was_written(make_kernel, bounds, expected):
    assert members(kl.Parametric(make_kernel, bounds), 8)[0] == expected


def test_a_lone_parameter_can_be_indexed_after_make_kernel_has_returned():
    def make_kernel(p):
        return kl.Custom(lambda a, b: kl.Gaussian(p[0])(a, b))

    x, y = shifted(0)
    expected = kl.generalized_mmd(x, y, kl.Parametric(kl.Gaussian, [H])).mmd2
    assert kl.generalized_mmd(x, y, kl.Parametric(make_kernel, [H])).mmd2 == pytest.approx(expected)


def test_a_function_without_a_signature_is_tried_both_ways():
    class Compiled:
        __signature__ = "unknown"

        def __call__(self, p):
            return kl.Gaussian(p)

    assert members(kl.Parametric(Compiled(), [H] * 2), 8)[0] == kl.Gaussian([0.5] * 2)


@pytest.mark.parametrize(
    ("make_kernel", "bounds", "message"),
    [
        (kl.Gaussian(), [H], "make_kernel must be a function"),
        ("gaussian", [H], "make_kernel must be a function"),
        (lambda h: h, [H], "must return a kernel"),
        (lambda h, nu: kl.Matern(h, nu), [H], "one pair for each parameter"),
        (lambda p: kl.Matern(p[0], p[2]), [H, NU], "IndexError"),
        (kl.Matern, [H, (0, 2)], r"make_kernel\(0.5, 0.0\) failed.*nu must be above 0"),
        (kl.Gaussian, [], "list of .low, high. pairs"),
        (kl.Gaussian, None, "list of .low, high. pairs"),
        (kl.Gaussian, [1, 2, 3], "list of .low, high. pairs"),
        (kl.Gaussian, [H, 3], "list of .low, high. pairs"),
        (kl.Gaussian, ["12"], "list of .low, high. pairs"),
        (kl.Gaussian, {"h": H}, "list of .low, high. pairs"),
        (kl.Gaussian, [H, (2, 1)], r"bounds\[1\].*lower end first"),
        (kl.Gaussian, [(1, math.inf)], r"bounds\[0\] must be a finite number"),
        (kl.Gaussian, [(math.nan, 1)], r"bounds\[0\] must be a finite number"),
        (kl.Gaussian, [(1, None)], r"bounds\[0\] must be a finite number"),
    ],
)
def test_bad_arguments_are_refused_at_once(make_kernel, bounds, message):
    with pytest.raises(kl.InputError, match=message):
        kl.Parametric(make_kernel, bounds)


def test_n_starts_must_be_positive():
    with pytest.raises(kl.InputError, match="n_starts"):
        kl.Parametric(kl.Gaussian, [H], n_starts=0)


def test_it_is_an_immutable_value():
    family = kl.Parametric(kl.Gaussian, [list(H)] * 2)
    assert {pickle.loads(pickle.dumps(family))} == {kl.Parametric(kl.Gaussian, (H, H))}
    with pytest.raises(AttributeError):
        family.bounds = [H]


@pytest.mark.parametrize(
    ("bounds", "expected"), [((0.01, 100), [0.01, 0.1, 1, 10, 100]), ((0, 4), [0, 1, 2, 3, 4])]
)
def test_positive_boxes_are_logarithmic_and_others_linear(bounds, expected):
    kernels = members(kl.Parametric(kl.Gaussian, [bounds]), 5)
    assert [kernel.bandwidth for kernel in kernels] == pytest.approx(expected)


@settings(derandomize=True, deadline=None, max_examples=12)
@given(st.integers(0, 2**32), st.sampled_from(["biased", "unbiased"]), st.integers(-6, 6))
def test_one_bandwidth_reaches_the_certified_optimum(seed, estimator, exponent):
    unit = 10.0**exponent
    x, y = (unit * sample for sample in shifted(seed))
    low, high = 0.01 * unit, 100 * unit
    found = kl.generalized_mmd(x, y, kl.Parametric(kl.Gaussian, [(low, high)]), estimator=estimator)
    best = kl.generalized_mmd(x, y, kl.Bandwidths(kl.Gaussian(), low, high), estimator=estimator)
    assert found.mmd2 == pytest.approx(best.mmd2, rel=2e-6)
    assert (found.status, found.upper_bound) == ("local", math.inf)


def test_the_higher_of_two_peaks_is_found():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 3, 150) + rng.normal(0, 0.002, 150)
    y = rng.integers(0, 3, 150) + np.where(rng.random(150) < 0.5, 0.02, 100)
    grid = [slow_mmd2(x, y, kl.Gaussian(h)) for h in np.geomspace(1e-4, 1e3, 120)]
    assert (np.diff(np.sign(np.diff(grid))) < 0).sum() >= 2
    found = kl.generalized_mmd(x, y, kl.Parametric(kl.Gaussian, [(1e-4, 1e3)]))
    assert max(grid) <= found.mmd2 <= 1.01 * max(grid)


@pytest.mark.parametrize("kind", [kl.Matern, kl.InverseMultiquadric])
def test_bandwidth_and_shape_beat_a_grid(kind):
    x, y = shifted(1, size=20)
    found = kl.generalized_mmd(x, y, kl.Parametric(kind, [H, NU]))
    grid = [kind(h, shape) for h in np.geomspace(*H, 20) for shape in np.geomspace(*NU, 8)]
    assert found.mmd2 >= max(slow_mmd2(x, y, kernel) for kernel in grid) - 1e-12
    assert found.mmd2 == pytest.approx(slow_mmd2(x, y, found.kernel), rel=1e-10)


@pytest.mark.parametrize("kind", [kl.Gaussian, kl.Laplacian])
def test_one_bandwidth_a_column_finds_the_columns_that_differ(kind):
    x, y = shifted(2, size=100, width=8)
    y[:, 5] -= 1.5
    found = kl.generalized_mmd(x, y, kl.Parametric(kind, [(0.3, 100)] * 8))
    bandwidths = np.array(found.kernel.bandwidth)
    assert np.flatnonzero(bandwidths < 6).tolist() == [0, 5]
    for nudge in np.exp(0.02 * np.vstack([np.eye(8), -np.eye(8)])):
        neighbour = kind(np.clip(bandwidths * nudge, 0.3, 100))
        assert slow_mmd2(x, y, neighbour) <= found.mmd2 * (1 + 1e-6)


def test_a_maximum_on_the_boundary_is_met_exactly():
    family = kl.Parametric(lambda h: (1 / h) * kl.Gaussian(h), [(0.3, 7)])
    found = kl.generalized_mmd(*shifted(3, width=1), family)
    assert found.kernel == (1 / 0.3) * kl.Gaussian(0.3)


def test_a_box_of_one_point_is_its_kernel():
    x, y = shifted(4)
    family = kl.Parametric(kl.Gaussian, [(2, 2)])
    assert kl.generalized_mmd(x, y, family).kernel == kl.Gaussian(2)
    assert kl.two_sample_test(x, y, family, n_resamples=99, rng=0).pvalue == 0.01


def test_equal_rows_give_no_evidence():
    x, family = np.ones((8, 3)), kl.Parametric(kl.Gaussian, [H] * 3)
    assert kl.generalized_mmd(x, x, family).mmd2 == pytest.approx(0, abs=1e-12)
    assert kl.two_sample_test(x, x, family, n_resamples=19, rng=0).pvalue == 1


def test_search_maximises_any_objective():
    points = np.linspace(0, 6, 12)
    wanted = kl.Matern(1.7, nu=2.2)(points)

    class Nearness(kl.Objective):
        def value(self, gram, target):
            ruled_out = gram[0, -1] > 0.5
            return -math.inf if ruled_out else -np.sum((gram - wanted) ** 2)

        def slope(self, gram, target):
            return 2 * (wanted - gram)

    family = kl.Parametric(kl.Matern, [H, NU])
    best = kl.learn_kernel(points, points, family, objective=Nearness(), tol=1e-8)
    assert best.parameters["values"] == pytest.approx((1.7, 2.2), rel=0.02)
    assert best.kernel == kl.Matern(*best.parameters["values"])


def test_maxima_do_not_depend_on_the_order_of_the_resamples():
    rng = np.random.default_rng(5)
    resampled = resampled_chaos(as_sample(rng.normal(size=(30, 3))), 40, rng)
    family, order = kl.Parametric(kl.Gaussian, [H] * 3), rng.permutation(40)
    straight = family.select_each(resampled, Settings()).values
    shuffled = family.select_each(reference.reordered(resampled, order), Settings()).values
    np.testing.assert_allclose(shuffled, straight[order], rtol=1e-6)


def test_maxima_are_close_lower_bounds_and_reach_the_top():
    rng = np.random.default_rng(6)
    resampled = resampled_chaos(as_sample(rng.normal(size=(25, 2))), 12, rng)
    family = kl.Parametric(kl.Gaussian, [H] * 2)
    pooled = family.select_each(resampled, Settings()).values
    separate = np.array(
        [family.select(resampled.functional(b), Settings()).value for b in range(12)]
    )
    shortfall = (separate - pooled) / separate.std()
    assert shortfall.min() > -0.01
    assert shortfall.max() < 0.2
    assert shortfall[separate.argmax()] < 0.01


def test_the_test_holds_its_level_where_the_ascent_overfits_most():
    family = kl.Parametric(kl.Gaussian, [(0.3, 30)] * 4, n_starts=1)
    pvalues = [
        kl.two_sample_test(
            x, y, family, estimator="unbiased", n_resamples=9, alpha=0.1, rng=seed
        ).pvalue
        for seed, (x, y) in enumerate(np.random.default_rng(7).normal(size=(80, 2, 8, 4)))
    ]
    # Uniform on 0.1, ..., 1: the mean is 0.55 with a standard error of 0.032.
    assert np.mean(pvalues) == pytest.approx(0.55, abs=0.08)
    assert np.mean(np.array(pvalues) <= 0.1) < 0.2


def test_the_test_finds_one_changed_column_and_reports_the_selection():
    x, y = shifted(8, size=40, width=6)
    family = kl.Parametric(kl.Gaussian, [(0.3, 30)] * 6)
    result = kl.two_sample_test(x, y, family, rng=0)
    assert result.pvalue == 0.001
    assert result.statistic == pytest.approx(kl.generalized_mmd(x, y, family).mmd2, rel=1e-3)
