"""Each fast path against a slow and obvious one."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

import kernellearn as kl
from kernellearn.families.ranks import OnRanks
from kernellearn.learning.tuning import Process, TuningRows
from kernellearn.objectives import Evidence
from kernellearn.pairs.prepared import Prepared
from kernellearn.regression import local
from kernellearn.regression.repeats import without_copies
from kernellearn.regression.ridge import best_ridge, exact_fit
from kernellearn.regression.variance import variance_of
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Sample

KERNEL, SERIAL = kl.Matern(1.5), Runner(1)


def regression(count, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(count, 2))
    y = np.c_[np.sin(2 * x[:, 0]), x[:, 1] ** 2] + 0.3 * rng.normal(size=(count, 2))
    return x, y - y.mean(axis=0), rng.uniform(0.5, 1.5, count)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([1, 3, 40]))
def test_the_kernel_on_ranks_is_the_sum_of_its_formulas(seed, width):
    rng = np.random.default_rng(seed)
    ranks, columns = rng.random((12, width)), rng.dirichlet(np.ones(width), 3)
    ranks[:, 0] = rng.integers(4, size=12)
    gaps = np.minimum(np.abs(ranks[:, None] - ranks), 1)
    members = [
        (1 - gaps) @ columns[1],
        (1 - 20 * gaps).clip(0) @ columns[2],
        np.exp(-gaps @ columns[0]),
        np.exp(-4 * gaps @ columns[0]),
    ]
    weights = rng.random(4) * rng.integers(2, size=4)
    kernel, expected = OnRanks(columns, weights), np.tensordot(weights, members, 1)
    np.testing.assert_allclose(kernel(ranks), expected, atol=1e-11)
    np.testing.assert_allclose(kernel.diag(ranks), expected.diagonal())


@pytest.mark.parametrize(("rough", "error"), [(False, 1e-6), (True, 2e-3)])
def test_a_prepared_kernel_gives_the_gram_matrix(rough, error):
    x = regression(400)[0] + 1e3
    kernel = KERNEL + 2 * kl.Gaussian(0.3) + kl.Laplacian().on(1) + 1e-6 * kl.Linear().on(0)
    prepared = Prepared(kernel, Sample(x), rough=rough)
    rows = prepared.describe(Sample(x))
    np.testing.assert_allclose(prepared.gram(rows, runner=Runner(2)), kernel(x), atol=error)
    np.testing.assert_allclose(prepared.gram(rows[:200], rows), kernel(x[:200], x), atol=error)
    np.testing.assert_allclose(prepared.diagonal(rows), kernel.diag(x))


@pytest.mark.parametrize(
    ("family", "field", "power"),
    [
        (kl.Lines(), "weights", 1),
        (kl.Ranks(), "columns", 1),
        (kl.Metrics(kl.Matern(nu=1.5) + kl.Gaussian(0.5)), "place", 2),
        (kl.Metrics(kl.Laplacian()), "place", 1),
    ],
)
def test_a_tuned_members_slopes_are_the_evidences_derivatives(family, field, power):
    x, y, weights = regression(40)
    member = family.start(Sample(x), y)

    def evidence(member):
        covariance = member.on(Sample(x)).gram + np.diag(0.5 / weights)
        scale = np.mean(y * np.linalg.solve(covariance, y))
        return multivariate_normal(cov=scale * covariance).logpdf(y.T).mean()

    value = getattr(member, field)
    direction = np.random.default_rng(0).normal(size=value.shape)
    step = 1e-2 * direction / power
    up, down = (evidence(replace(member, **{field: value * np.exp(s)})) for s in (step, -step))
    gain, cost = Process([member], 0.5).slopes(
        TuningRows(Sample(x), *map(np.float32, (y, weights)))
    )[0]
    slope = (gain - cost)[: value.size] @ direction.ravel() / 2
    assert slope == pytest.approx((up - down) / 2e-2, rel=1e-2)


def refitted(covariance, y, noises, ridge):
    """For each row, the others' prediction of it, and the variance of a new row's error there."""
    for row, rest in enumerate(~np.eye(len(y), dtype=bool)):
        others = covariance[np.ix_(rest, rest)] + np.diag(noises[rest])
        solved = np.linalg.solve(others, covariance[rest, row])
        yield *(solved @ y[rest]), covariance[row, row] + ridge - solved @ covariance[rest, row]


def test_the_closed_form_equals_refitting_without_each_row():
    x, y, weights = regression(25)
    fit, left_out = exact_fit(KERNEL, Sample(x), y, weights, 0.1, SERIAL)
    expected = refitted(KERNEL(x) + fit.offset, y, 0.1 / weights, 0.1)
    np.testing.assert_allclose(np.column_stack(left_out), list(expected), atol=1e-9)


@pytest.mark.parametrize("start", [1e-6, 1e-3, 10.0, 900.0])
def test_the_ridge_is_within_two_rows_worth_of_its_neighbours_error(start):
    x, y, weights = regression(200)
    ridge = best_ridge(KERNEL, Sample(x), y, weights, start, SERIAL)

    def error(ridge):
        precision = np.linalg.inv(KERNEL(x) + 1 + np.diag(ridge / weights))
        return np.sum(weights @ (precision @ y / precision.diagonal()[:, None]) ** 2)

    assert (1 - 2 / 200) * error(ridge) <= min(error(ridge * 3), error(ridge / 3))
    assert error(ridge) <= 1.03 * min(map(error, np.geomspace(1e-4, 1e2, 13)))


@pytest.mark.parametrize(("ridge", "kept", "error"), [(0.1, 0, 2e-3), (1e-4, 1e9, 1e-5)])
def test_the_local_fit_is_the_process_of_its_stated_covariance(ridge, kept, error, monkeypatch):
    monkeypatch.setattr(local, "_CELL_ROWS", 10)
    monkeypatch.setattr(local, "_KEPT_BYTES", kept)
    x, y, weights = regression(60)
    problem = KERNEL, Sample(x[:50]), y[:50], weights[:50], ridge, np.arange(8), np.arange(50)
    fit, left_out = local.local_fit(*problem, Runner(2))

    homes = np.empty(60)
    for cell, rows, *_ in fit.layout.visits(fit.layout.prepared.describe(Sample(x))):
        homes[rows] = cell
    assert np.unique(homes[:50], return_counts=True)[1].tolist() == [10] * 5
    low_rank = KERNEL(x, x[:8]) @ np.linalg.solve(KERNEL(x[:8]), KERNEL(x[:8], x))
    covariance = np.where(homes[:, None] == homes, KERNEL(x), low_rank) + fit.layout.offset
    noises = ridge / weights[:50]
    expected = list(refitted(covariance[:50, :50], y[:50], noises, ridge))
    np.testing.assert_allclose(np.column_stack(left_out), expected, atol=error)
    solved = np.linalg.solve(covariance[:50, :50] + np.diag(noises), covariance[:50, 50:])
    np.testing.assert_allclose(fit(Sample(x[50:])), solved.T @ y[:50], atol=error)
    variances = covariance.diagonal()[50:] + ridge - np.sum(solved * covariance[:50, 50:], axis=0)
    np.testing.assert_allclose(variance_of(fit)(Sample(x[50:])), variances, atol=error)


def test_early_stopping_climbs_from_equal_variances_towards_the_optimum():
    x, y, _ = regression(80)
    hull = kl.ConvexHull([kl.Gaussian(0.7).on(0), kl.Gaussian(0.7).on(1), kl.Gaussian(3)])
    results = [kl.learn_kernel(x, y[:, 0], hull, objective=Evidence(s)) for s in (0, 1, 4, None)]
    variances = results[0].weights * [1 - member(x).mean() for member in hull.members]
    assert variances == pytest.approx([variances[0]] * 3)
    assert np.all(np.diff([result.value for result in results]) > 0)
    assert 0.5 < results[2].weights[0] < results[3].weights[0]


def test_early_stopping_ignores_the_members_units():
    x, y, _ = regression(50)
    grams = []
    for factor in 1, 1e6:
        hull = kl.ConvexHull([kl.Gaussian(), factor * kl.Linear()])
        gram = kl.learn_kernel(x, y, hull, objective=Evidence(3)).kernel(x)
        grams.append(gram / gram.trace())
    np.testing.assert_allclose(*grams, atol=1e-5)


def test_copies_are_merged_and_coincidences_are_not():
    x, y, _ = regression(30)
    rows, weights = without_copies(np.tile(x, (3, 1)), np.tile(y, (3, 1)), np.ones(90))
    assert sorted(rows % 30) == list(range(30))
    assert np.all(weights == 3)
    coins = np.arange(20.0)[:, None] % 2
    rows, weights = without_copies(coins, coins, np.ones(20))
    assert coins[rows, 0].tolist() == [0] * 10 + [1] * 10
    assert np.all(weights == 1)
