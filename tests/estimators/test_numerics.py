"""Each fast path against a slow and obvious one."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

import kernellearn as kl
from kernellearn.estimators import nystroem, relevance
from kernellearn.estimators.mixture import MEMBERS, Measures, Mixture
from kernellearn.estimators.repeats import without_copies
from kernellearn.estimators.ridge import exact_fit
from kernellearn.objectives import Evidence
from kernellearn.pairs.gram import gram_table
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Sample

PROFILES = {
    "Laplace": lambda r: np.exp(-r),
    "narrow Laplace": lambda r: np.exp(-4 * r),
    "Matern": lambda r: (1 + 3 * r) * np.exp(-3 * r),
    "Gaussian": lambda r: np.exp(-4 * r**2),
    "narrow Gaussian": lambda r: np.exp(-24 * r**2),
}
KERNEL = kl.Matern(1.5)


def regression(count, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(count, 2))
    y = np.c_[np.sin(2 * x[:, 0]), x[:, 1] ** 2] + 0.3 * rng.normal(size=(count, 2))
    return x, y - y.mean(axis=0), rng.uniform(0.5, 1.5, count)


def squared_loss(y):
    return lambda left_out: np.sum((left_out.predictions - y[left_out.rows]) ** 2)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([1, 3, 40]), st.sampled_from([0.01, 0.3, 30]))
def test_the_mixture_is_the_sum_of_its_formulas(seed, width, scale):
    rng = np.random.default_rng(seed)
    values, ranks = rng.normal(size=(12, width)), rng.random((12, width))
    ranks[:, 0] = rng.integers(4, size=12)
    maps = {
        "plain": scale * rng.random(width),
        "whitened": scale * rng.normal(size=(width, width)),
        "learned": scale * rng.random(width),
    }
    rank_weights = rng.dirichlet(np.ones(width), 3)
    measures = Measures(rng.random(width), np.arange(width), rank_weights, maps, 0.1)
    gaps = np.minimum(np.abs(ranks[:, None] - ranks), 1)
    points = {name: values @ (np.diag(m) if m.ndim == 1 else m) for name, m in maps.items()}
    distances = {name: cdist(p, p) for name, p in points.items()} | {
        "ranks": gaps @ rank_weights[0]
    }
    members = [
        values * measures.linear @ values.T,
        (1 - gaps) @ rank_weights[1],
        (1 - 20 * gaps).clip(0) @ rank_weights[2],
        *(PROFILES[profile](distances[metric]) for metric, profile in MEMBERS[3:]),
    ]
    weights = rng.random(len(MEMBERS)) * rng.integers(2, size=len(MEMBERS))
    kernel, expected = Mixture(measures, weights), np.tensordot(weights, members, 1)
    np.testing.assert_allclose(kernel(np.c_[values, ranks]), expected, atol=1e-11)
    np.testing.assert_allclose(kernel.diag(np.c_[values, ranks]), expected.diagonal())
    assert np.linalg.eigvalsh(expected)[0] > -1e-12


@pytest.mark.parametrize("field", ["metric", "rank_weights", "linear", "amplitudes", "noise"])
def test_the_pilots_slopes_are_the_evidences_derivatives(field):
    x, y, weights = regression(40)
    rows = relevance.Rows(np.c_[x, x.argsort(axis=0).argsort(axis=0) / 40], y, weights)
    pilot = relevance._first_pilot(rows._replace(features=np.float32(rows.features)))

    def evidence(pilot):
        covariance = pilot.parts(rows.features, rows.features)[0] + np.diag(pilot.noise / weights)
        scale = np.mean(y * np.linalg.solve(covariance, y))
        return multivariate_normal(cov=scale * covariance).logpdf(y.T).mean()

    value = np.asarray(getattr(pilot, field), float)
    direction = np.random.default_rng(0).normal(size=value.shape)
    # The metric's slope is in the logarithm of its square.
    step = 1e-2 * direction / (2 if field == "metric" else 1)
    up, down = (evidence(replace(pilot, **{field: value * np.exp(s)})) for s in (step, -step))
    gain, cost = (getattr(s, field.replace("rank_weights", "ranks")) for s in pilot.slopes(rows))
    assert np.sum((gain - cost) * direction) / 2 == pytest.approx((up - down) / 2e-2, rel=5e-3)


def test_the_closed_form_equals_refitting_without_each_row():
    x, y, weights = regression(25)
    fit, left_out = exact_fit(KERNEL, Sample(x), y, weights, squared_loss(y), 10.0)

    def refitted(ridge):
        covariance = KERNEL(x) + fit.offset + np.diag(ridge / weights)
        for row, rest in enumerate(~np.eye(25, dtype=bool)):
            solved = np.linalg.solve(covariance[np.ix_(rest, rest)], covariance[rest, row])
            yield *(solved @ y[rest]), 1 + fit.offset + ridge - solved @ covariance[rest, row]

    found = np.c_[left_out.predictions, left_out.variances]
    np.testing.assert_allclose(found, list(refitted(fit.ridge)), atol=1e-10)


@pytest.mark.parametrize("start", [1e-6, 1e-3, 10.0, 900.0])
def test_the_ridge_is_within_two_rows_worth_of_its_neighbours_error(start):
    x, y, weights = regression(400)
    fit, _ = exact_fit(KERNEL, Sample(x), y, weights, squared_loss(y), start)

    def error(ridge):
        precision = np.linalg.inv(KERNEL(x) + fit.offset + np.diag(ridge / weights))
        return np.sum((precision @ y / precision.diagonal()[:, None]) ** 2)

    assert (1 - 2 / 400) * error(fit.ridge) <= min(error(fit.ridge * 3), error(fit.ridge / 3))
    assert error(fit.ridge) <= 1.02 * min(map(error, np.geomspace(1e-4, 1e2, 25)))


def test_nystroem_with_every_row_as_a_centre_is_exact():
    x, y, weights = regression(60)
    problem, new = (KERNEL, Sample(x), y, weights, squared_loss(y), 0.1), Sample(x[:9] + 0.3)
    (exact, expected), (fit, found) = (
        exact_fit(*problem),
        nystroem.nystroem_fit(*problem, np.arange(60)),
    )
    np.testing.assert_allclose(fit(new), exact(new), atol=1e-5)
    np.testing.assert_allclose(fit.variances(new), exact.variances(new), atol=1e-5)
    np.testing.assert_allclose(found.predictions, expected.predictions, atol=1e-5)
    np.testing.assert_allclose(found.variances, expected.variances, atol=1e-5)


def test_the_iterations_solve_the_normal_equations_of_all_rows(monkeypatch):
    monkeypatch.setattr(nystroem, "_PROBES", 100)
    monkeypatch.setattr(nystroem, "_TILE", 16)
    monkeypatch.setattr(nystroem, "_TOLERANCE", 1e-14)
    x, y, weights = regression(1500)
    fit, _ = nystroem.nystroem_fit(
        KERNEL, Sample(x), y, weights, squared_loss(y), 0.1, np.arange(20)
    )
    cross = KERNEL(x, x[:20]) + fit.offset
    normal = cross.T * weights @ cross + fit.ridge * cross[:20]
    expected = cross @ np.linalg.solve(normal, cross.T * weights @ y)
    np.testing.assert_allclose(fit(Sample(x)), expected, atol=1e-5)


def test_a_table_of_tiles_is_the_gram_matrix():
    x, kernel = regression(750)[0], kl.Gaussian()
    np.testing.assert_allclose(gram_table(kernel, Sample(x), None, Runner()), kernel(x))
    found = gram_table(kernel, Sample(x[:200]), Sample(x), Runner())
    np.testing.assert_allclose(found, kernel(x[:200], x))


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
