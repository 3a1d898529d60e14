"""`Frequencies` against sums over all pairs, and in each place where a family can stand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

import kernellearn as kl
from kernellearn.families.base import Settings
from kernellearn.pairs.functional import mmd_functional
from kernellearn.pairs.labellings import Labellings
from kernellearn.pairs.resampled_mmd import resampled_mmd
from kernellearn.pairs.slope import Slope
from kernellearn.pairs.tiling import Tiling
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Sample


def at_cosines(matrix, t, frequencies):
    waves = np.exp(2j * np.pi * np.outer(frequencies, t))
    return np.vecdot(waves, waves @ matrix).real


def perturbed(frequency, size, rng):
    x = rng.normal(0, 10**0.5, size)
    return np.where(rng.uniform(-1, 1, size) < np.sin(frequency * x), x, -x)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    count=st.integers(4, 30),
    is_even=st.booleans(),
    kind=st.sampled_from(["biased", "unbiased", "any slope"]),
    low=st.floats(0, 1),
    width=st.sampled_from([0, 1e-3, 0.4, 2.5]),
)
def test_the_bound_holds_over_the_whole_band_and_is_reached(seed, count, is_even, kind, low, width):
    rng = np.random.default_rng(seed)
    t = rng.integers(25, size=count) if is_even else rng.normal(0, 5, count)
    points, matrix = Sample(1e3 + t[:, None]), rng.normal(size=(count, count))
    if kind == "any slope":
        matrix = matrix + matrix.T
        functional = Slope.of(points, matrix, Runner())
    else:
        functional = mmd_functional(points, count // 2, kind)
        sizes = np.repeat([count // 2, count - count // 2], [count // 2, count - count // 2])
        in_x = np.arange(count) < count // 2
        pairs = np.outer(sizes, sizes) - (kind == "unbiased") * np.equal.outer(in_x, in_x) * sizes
        matrix = np.where(np.equal.outer(in_x, in_x), 1, -1) / pairs
        matrix -= (kind == "unbiased") * np.diag(matrix.diagonal())
    high = max(low + width, 1e-3)
    best = kl.Frequencies(low, high).select(functional, Settings())
    most = at_cosines(matrix, t, np.linspace(low, high, 2000)).max()
    slack = 1e-9 * np.abs(matrix).sum()
    assert most <= best.upper_bound <= best.value + 1e-6 * abs(best.value) + slack
    for found in (best, *best.alternatives):
        assert low * (1 - 1e-12) <= 1 / found.parameters["period"] <= high * (1 + 1e-12)
        assert found.value == pytest.approx(functional.evaluate([found.kernel])[0], abs=slack)


@pytest.mark.parametrize("units", [np.arange(40), np.arange(40) % 27], ids=["rows", "groups"])
@pytest.mark.parametrize("blocks", [1, 2])
def test_each_resample_gets_the_maximum_of_its_own_search(units, blocks):
    rng = np.random.default_rng(0)
    count, family = units.max() + 1, kl.Frequencies()
    tiling = Tiling.of(units, np.arange(count) % blocks)
    marks = rng.permuted(np.tile(np.arange(count) < 11, (6, 1)), axis=1).T
    points = Sample(rng.normal(size=(40, 1)))
    resampled = resampled_mmd(points, tiling, Labellings.of(marks), "biased", Runner())
    alone = [family.select(resampled.functional(at), Settings()).value for at in range(6)]
    assert family.select_each(resampled, Settings()).values == pytest.approx(alone, rel=0.02)


def test_it_finds_the_ripple_that_gaussian_bandwidths_miss():
    rng = np.random.default_rng(0)
    x, y = perturbed(0, 200, rng), perturbed(40, 200, rng)
    best = kl.generalized_mmd(x, y, kl.Frequencies())
    assert best.status == "optimal"
    assert best.parameters["period"] == pytest.approx(2 * np.pi / 40, rel=0.01)
    assert kl.two_sample_test(x, y, kl.Frequencies(), n_resamples=99, rng=0).pvalue == 0.01
    assert (
        kl.two_sample_test(x, y, kl.Bandwidths(kl.Gaussian()), n_resamples=99, rng=0).pvalue > 0.05
    )


def test_its_test_keeps_its_level():
    rng = np.random.default_rng(1)
    pvalues = [
        kl.two_sample_test(
            *rng.normal(size=(2, 15)), kl.Frequencies(), n_resamples=19, rng=rng
        ).pvalue
        for _ in range(60)
    ]
    assert 0.4 < np.mean(pvalues) < 0.65


def test_dates_are_days_and_other_columns_are_passed_over():
    rng = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", periods=700)
    x, y = (
        pd.DataFrame({"shop": "a", "date": rng.choice(some, 150)})
        for some in (days, days[days.day_of_week < 4])
    )
    family = kl.Frequencies().on("date")
    assert kl.generalized_mmd(x, y, family).parameters["period"] == pytest.approx(7, rel=0.01)
    assert kl.two_sample_test(x, y, family, n_resamples=99, rng=0).pvalue == 0.01


OBJECTIVES = [kl.objectives.Alignment(), kl.objectives.Ridge(10.0), kl.objectives.Evidence()]


@pytest.mark.parametrize("objective", OBJECTIVES, ids=lambda objective: type(objective).__name__)
@pytest.mark.parametrize("harmonics", [False, True])
@pytest.mark.parametrize("in_hull", [False, True])
def test_every_objective_finds_the_period_of_uneven_points(objective, harmonics, in_hull):
    rng = np.random.default_rng(0)
    t = rng.uniform(0, 60, 60)
    y = np.sin(2 * np.pi * t / 7.3) + rng.normal(0, 0.2, 60)
    family = kl.Frequencies(harmonics=harmonics)
    best = kl.learn_kernel(
        t, y, kl.ConvexHull([family]) if in_hull else family, objective=objective
    )
    assert best.parameters["period"] == pytest.approx(7.3, rel=0.02)
    assert best.status == ("optimal" if in_hull and objective.certifies else "local")


def test_the_evidence_mixes_seasons_with_other_families(rng):
    X = pd.DataFrame({"t": np.arange(70.0), "x": rng.normal(size=70)})
    y = 2.0 * (X["t"] % 5 == 0) + np.sin(2 * X["x"]) + X["t"] / 20 + rng.normal(0, 0.1, 70)
    others = [kl.Trends().on("t"), kl.Bandwidths(kl.Gaussian().on("x"))]
    hull = kl.ConvexHull([kl.Frequencies(harmonics=True).on("t"), *others])
    best = kl.learn_kernel(X, y, hull, objective=kl.objectives.Evidence())
    assert best.parameters["period"] == 5
    assert best.parameters["noise"] == pytest.approx(0.01, rel=0.6)
    covariance = best.parameters["scale"] * best.kernel(X) + best.parameters["noise"] * np.eye(70)
    assert best.value == pytest.approx(multivariate_normal(cov=covariance).logpdf(y - y.mean()))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kl.Frequencies(7, 1), "period of 7 is the frequency"),
        (lambda: kl.Frequencies(high=0), "above 0"),
        (lambda: kl.generalized_mmd(np.eye(3), np.eye(3), kl.Frequencies()), r"\.on\("),
        (lambda: kl.generalized_mmd([0, 1, 2], [3, 4, 1e9], kl.Frequencies()), "Give a high below"),
    ],
)
def test_bad_input_is_refused_with_a_remedy(call, message):
    with pytest.raises(kl.InputError, match=message):
        call()


def test_equal_points_do_not_differ():
    assert kl.generalized_mmd([2, 2], [2, 2], kl.Frequencies()).mmd2 == pytest.approx(0, abs=1e-6)
    assert kl.two_sample_test([2] * 9, [2] * 9, kl.Frequencies()).pvalue == 1
