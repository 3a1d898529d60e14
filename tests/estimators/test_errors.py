"""The parts of a prediction's uncertainty, each against its definition."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import kernellearn as kl
from kernellearn.estimators.strays import far_out
from kernellearn.regression.errors import Cases, Shape, Size
from kernellearn.regression.groups import groups_left_out
from kernellearn.regression.ridge import exact_fit
from kernellearn.regression.training import Training, dealt
from kernellearn.regression.variance import variance_of
from kernellearn.regression.walls import Walls
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Sample


def test_leaving_a_group_out_is_fitting_without_it(rng):
    x, y, groups = rng.normal(size=(30, 2)), rng.normal(size=(30, 2)), rng.integers(9, size=30)
    rows = Training.of(Sample(x), y, rng.uniform(1, 3, 30))._replace(groups=groups)
    outputs, runner = y - rows.mean, Runner(1)
    fit, _ = exact_fit(kl.Gaussian(), rows.points, outputs, rows.weights, 0.1, runner)
    found = groups_left_out(fit, rows, np.arange(30), runner)
    for group in set(groups):
        own = groups == group
        rest, _ = exact_fit(
            kl.Gaussian(), rows.points[~own], outputs[~own], rows.weights[~own], 0.1, runner
        )
        np.testing.assert_allclose(found.predictions[own], rest(rows.points[own]), atol=1e-9)
        np.testing.assert_allclose(found.variances[own], variance_of(rest)(rows.points[own]))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 12), min_size=1, max_size=40), st.integers(2, 6))
def test_dealing_parts_the_rows_and_splits_no_group(units, most):
    units = np.array(units)
    parts = dealt(units, units % 2, most)
    assert sorted(np.concatenate(parts)) == [*range(len(units))]
    counts = [len(set(units[part])) for part in parts]
    assert sum(counts) == len(set(units))
    assert max(counts) - min(counts) <= 1


def test_the_size_of_errors_is_recovered(rng):
    means, variances = rng.uniform(size=5000), rng.lognormal(size=5000)
    rare = (rng.random((5000, 1)) < 0.1) * 1.0
    true = np.exp(2 * means + 1.5 * rare[:, 0]) * variances**0.3
    cases = Cases(Sample(means[:, None]), means, variances, rare)
    found = Size.of(cases, true * rng.normal(size=5000), np.ones(5000))(cases)
    assert np.log(found / true).std() < 0.06


def test_the_shape_of_errors_follows_a_skew_that_turns(rng):
    means = np.linspace(-1, 1, 20_000)
    shape = Shape.of(means, np.sign(means) * (rng.exponential(size=20_000) - 1), np.ones(20_000))
    low, high = stats.expon.ppf([0.1, 0.9]) - 1
    found = [shape(np.array([-0.6, 0.6]), stats.norm.ppf(level)) for level in (0.1, 0.9)]
    np.testing.assert_allclose(found, [[-high, low], [-low, high]], atol=0.12)


@pytest.mark.parametrize(
    "law", [stats.norm(), stats.lognorm(2), stats.pareto(1.2), stats.t(2), stats.poisson(0.05)]
)
def test_true_heavy_tails_are_not_taken_for_slips(law, rng):
    assert sum(len(far_out(1.0 * y)) > 0 for y in law.rvs((300, 200), rng)) <= 3


def test_two_slips_do_not_hide_each_other_but_many_are_data_unless_they_are_codes(rng):
    y = rng.normal(size=300)
    y[[3, 8]] = 9999, -9999
    assert far_out(y).tolist() == [3, 8]
    y[20:26] = 9999
    assert len(far_out(y)) == 8
    y[20:26] = 9000
    assert not len(far_out(y))


@pytest.mark.parametrize(
    ("draw", "ends"),
    [
        (lambda u: np.exp(3 * u), [0, np.inf]),
        (lambda u: -np.exp(3 * u), [-np.inf, 0]),
        (lambda u: 1 - u**4, [0, np.inf]),
        (lambda u: 9 - u**4, [-np.inf, np.inf]),
        (lambda u: u, [-np.inf, np.inf]),
        (lambda u: (u - 0.5).clip(max=0.3), [-np.inf, 0.3]),
    ],
)
def test_walls_stand_at_piles_and_at_zero_for_skewed_targets(draw, ends, rng):
    y = draw(rng.uniform(size=(1000, 1)))
    assert Walls.of(y, stats.zscore(y)).ends[:, 0].tolist() == ends
