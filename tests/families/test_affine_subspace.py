"""The SDP that holds no Gram matrix, against plain cutting planes on whole matrices."""

import _thread
import re

import cvxpy as cp
import numpy as np
import pytest
from scipy import linalg, optimize

import kernellearn as kl
from kernellearn.families import gram_members
from kernellearn.families.base import Settings
from kernellearn.families.gram_members import GramMembers
from kernellearn.pairs import backend
from kernellearn.pairs.functional import quadratic_form
from kernellearn.pairs.resampled import resampled_chaos
from kernellearn.runtime.runner import Runner
from kernellearn.samples import as_sample
from kernellearn.solvers import gram_cone
from kernellearn.solvers.feasible_set import FeasibleSet
from kernellearn.solvers.triangles import PanelLayout
from tests.families.test_affine import KERNELS, assert_certified, samples


@pytest.fixture
def unheld(monkeypatch):
    """Treat small problems as large ones, whose Gram matrices are never kept."""
    monkeypatch.setattr(gram_members, "_MANY_POINTS", 0)


def cutting_planes(kernels, x, y, bounds=(-500, 500)):
    """The maximum by an LP and one eigenvector a round, sharing no code with the solver."""
    points = np.vstack([x, y])
    grams = np.array([kernel(points) + 1e-8 * np.eye(len(points)) for kernel in kernels])
    gains = np.array([kl.mmd(x, y, kernel).mmd2 for kernel in kernels])
    cuts, ones = [np.ones(len(kernels))], [np.ones(len(kernels))]
    options = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    while True:
        rules = -np.array(cuts), np.zeros(len(cuts)), ones, [1]
        weights = optimize.linprog(-gains / gains.max(), *rules, bounds, options=options).x
        values, vectors = linalg.eigh(np.tensordot(weights, grams, 1), grams.mean(axis=0))
        if values[0] > -1e-7:
            return gains @ weights
        cuts.append(grams @ vectors[:, 0] @ vectors[:, 0])


@pytest.fixture
def tabulated(monkeypatch):
    """Treat small problems as large ones, which use tables and start on a subsample."""
    monkeypatch.setattr(backend, "tabulates", lambda pairs, kernels: True)
    monkeypatch.setattr(gram_cone, "_MANY_POINTS", 0)
    monkeypatch.setattr(gram_cone, "_THINNING", 2)


@pytest.mark.parametrize("ways", [[], ["unheld"], ["tabulated"], ["unheld", "tabulated"]], ids=str)
def test_sums_and_projections_are_the_dense_ones(ways, request):
    for way in ways:
        request.getfixturevalue(way)
    rng = np.random.default_rng(0)
    points = as_sample(rng.normal(size=(700, 2)).round(1))
    mixed = 2 * kl.Gaussian(3) + kl.Matern(1)
    kernels = [kl.Gaussian(), kl.Linear(), kl.Laplacian(2).on(0), kl.Gaussian(0), mixed]
    members = GramMembers(kernels, points, PanelLayout([650, 50]), 0.5, Runner())
    inside = linalg.block_diag(np.ones((650, 650)), np.ones((50, 50)))
    grams = np.array([kernel(points) * inside + 0.5 * np.eye(700) for kernel in kernels])
    basis = rng.normal(size=(700, 20))
    for weights in ([2.0, 1, -3, 0.5, 0.5], [0.0, 0, 0, 0, 1]):
        expected = np.tensordot(weights, grams, 1) @ basis
        np.testing.assert_allclose(members.combine(np.array(weights)) @ basis, expected, atol=1e-4)
        exact = members.sum(np.array(weights)).shift(0.5) @ basis
        np.testing.assert_allclose(exact, expected, atol=1e-10)
    new, rows = basis[:, 2:], np.arange(0, 700, 7)
    np.testing.assert_allclose(members.project(basis, new), basis.T @ grams @ new, atol=1e-8)
    expected = basis[rows].T @ grams[:, rows][:, :, rows] @ new[rows]
    np.testing.assert_allclose(
        members.on(rows).project(basis[rows], new[rows]), expected, atol=1e-8
    )


AWKWARD = {
    "ordinary": lambda points: points,
    "repeated points": lambda points: points.round(),
    "a line": lambda points: np.outer(points[:, 0], [1, 2, -1]),
    "an outlier": lambda points: np.vstack([points[1:], [1e3, 0, 0]]),
    "separate clusters": lambda points: points + 1e3 * (np.arange(len(points)) % 2)[:, None],
}


@pytest.mark.parametrize("change", AWKWARD.values(), ids=AWKWARD)
def test_the_maximum_is_that_of_cutting_planes(change, request):
    x, y = map(change, samples(50, dim=3))
    expected = cutting_planes(KERNELS, x, y)
    for way in ("unheld", "tabulated"):
        request.getfixturevalue(way)
        best = kl.generalized_mmd(x, y, kl.AffineHull(KERNELS))
        assert_certified(best, KERNELS, x, y)
        assert best.mmd2 == pytest.approx(expected, rel=1.2e-6)
        assert best.upper_bound >= expected * (1 - 2e-7)


@pytest.mark.parametrize("way", ["unheld", "tabulated"])
def test_constraints_bind_as_in_cutting_planes(way, request):
    request.getfixturevalue(way)
    x, y = samples(50, dim=3)
    hull = kl.AffineHull(KERNELS, constraints=lambda w: [w >= -0.1, w <= 0.6])
    best = kl.generalized_mmd(x, y, hull)
    assert best.mmd2 == pytest.approx(cutting_planes(KERNELS, x, y, (-0.1, 0.6)), rel=1.2e-6)
    assert -0.1 - 1e-8 <= best.weights.min() < best.weights.max() <= 0.6 + 1e-8
    pinned = kl.AffineHull(KERNELS, constraints=lambda w: [w == np.eye(4)[3]])
    np.testing.assert_allclose(kl.generalized_mmd(x, y, pinned).weights, [0, 0, 0, 1], atol=1e-8)
    with pytest.raises(kl.InputError, match="no feasible weights"):
        kl.generalized_mmd(x, y, kl.AffineHull(KERNELS, constraints=lambda w: [w[0] <= -5]))


@pytest.mark.parametrize("seed", range(10))
def test_nearly_dependent_members_are_certified(seed):
    rng = np.random.default_rng(seed)
    dim, count = rng.choice([1, 2, 5, 50]), rng.choice([2, 5, 8, 14])
    x, y = (side.round(seed % 3 * 4) for side in samples(rng.integers(33, 80), dim, seed))
    kinds = [kl.Gaussian, kl.Laplacian, kl.Matern, kl.InverseMultiquadric][: 1 + seed % 4]
    lengths = np.sqrt(dim) * np.geomspace(1, [1.001, 1.2, 8][seed // 4], count)
    kernels = [kinds[rng.integers(len(kinds))](h) for h in [*lengths, lengths[0]]]
    estimator = ["biased", "unbiased"][seed % 2]
    best = kl.generalized_mmd(x, y, kl.AffineHull(kernels), estimator=estimator)
    assert_certified(best, kernels, x, y, estimator)


@pytest.mark.parametrize("max_norm", [1, 1.05, 1e12])
def test_any_norm_is_kept_to(max_norm):
    best = kl.generalized_mmd(*samples(40), kl.AffineHull(KERNELS, max_norm=max_norm))
    assert_certified(best, KERNELS, *samples(40), max_norm=max_norm)


def test_degenerate_hulls_are_solved_or_refused():
    x, y = samples(40)
    assert kl.generalized_mmd(x, y, kl.AffineHull(KERNELS[:1])).weights.tolist() == [1]
    assert kl.generalized_mmd(0 * x, 0 * y, kl.AffineHull(KERNELS)).upper_bound == 0
    unbounded = kl.AffineHull([kl.Gaussian(), 2 * kl.Gaussian()])
    with pytest.raises(kl.UnboundedError):
        kl.generalized_mmd(x, y, unbounded)
    form = quadratic_form(as_sample(x.repeat(2, axis=0)), np.ones(80))
    allowed = unbounded.select(form, Settings(allow_unbounded=True))
    np.testing.assert_allclose(allowed.weights, [-499.5, 500.5], rtol=1e-5)
    indefinite = kl.Combination(KERNELS[:2], [-1, 2])
    with pytest.raises(kl.InputError, match="not positive semidefinite"):
        kl.generalized_mmd(x, y, kl.AffineHull([kl.Gaussian(), indefinite]))


def test_later_selections_are_right_and_take_fewer_rounds(monkeypatch):
    rounds, project = [], GramMembers.project
    monkeypatch.setattr(GramMembers, "project", lambda *a: rounds.append(1) or project(*a))
    rng, hull, shared = np.random.default_rng(0), kl.AffineHull(KERNELS), Settings()
    points = as_sample(rng.normal(size=(150, 4)))
    forms = [
        quadratic_form(points, row) for row in rng.normal(size=150) + rng.normal(0, 0.1, (5, 150))
    ]
    warm = [hull.select(form, shared) for form in forms]
    warm_rounds = len(rounds)
    for form, best in zip(forms, warm, strict=True):
        assert best.value == pytest.approx(hull.select(form, Settings()).value, rel=2e-6)
        values = form.evaluate([other.kernel for other in best.alternatives])
        np.testing.assert_allclose(values, [other.value for other in best.alternatives])
    assert warm_rounds < 0.7 * (len(rounds) - warm_rounds)


def test_wild_weights_are_soon_tamed(monkeypatch):
    bounds, examine = [], FeasibleSet._examine
    monkeypatch.setattr(
        FeasibleSet, "_examine", lambda *a: bounds.append(a[0].latest.upper_bound) or examine(*a)
    )
    x, y = np.random.default_rng(0).normal(size=(2, 150, 3))
    kernels = [kl.Gaussian(h) for h in np.geomspace(0.5, 8, 16)]
    best = kl.generalized_mmd(x, y * [1.6, 1, 1], kl.AffineHull(kernels), tol=0.01)
    assert bounds[:5][-1] < 1.5 * best.mmd2


def test_a_test_without_gram_matrices_orders_its_values_as_one_with_them(request):
    rng, hull = np.random.default_rng(0), kl.AffineHull(KERNELS)
    resampled = resampled_chaos(as_sample(rng.normal(size=(120, 4))), 40, rng)
    held = hull.select_each(resampled, Settings()).values
    request.getfixturevalue("unheld")
    values = hull.select_each(resampled, Settings()).values
    assert np.abs(values - held).max() < 0.024 * held.std()
    np.testing.assert_array_equal(values >= values[0], held >= held[0])


def test_progress_shows_the_gap_closing(monkeypatch):
    notes = []
    monkeypatch.setattr("tqdm.auto.tqdm.set_postfix_str", lambda _, note, **__: notes.append(note))
    kl.generalized_mmd(*samples(60), kl.AffineHull(KERNELS), progress=True)
    gaps = [float(re.fullmatch(r"gap (\S+), wanted 1e-06", note)[1]) for note in notes]
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[-1] < 0.01 * gaps[0]


@pytest.mark.usefixtures("unheld")
@pytest.mark.parametrize("calls", [8, 20, 30])
def test_ctrl_c_stops_the_solve_and_spoils_no_later_one(calls):
    seen = []

    class Interrupting(kl.Gaussian):
        def profile(self, r):
            seen.append(1)
            if len(seen) == limit:
                _thread.interrupt_main()
            return super().profile(r)

    hull = kl.AffineHull([Interrupting(h) for h in (0.5, 1, 2, 4)])
    points, settings = as_sample(np.vstack(samples(50))), Settings()
    form, limit = quadratic_form(points, np.repeat([1.0, -1], 50)), 0
    expected = hull.select(form, Settings()).value
    limit = 2 * len(seen) - calls
    with pytest.raises(KeyboardInterrupt):
        hull.select(form, settings)
    assert hull.select(form, settings).value == pytest.approx(expected, rel=2e-6)


def test_a_general_solvers_weights_can_be_repaired_for_an_svm():
    x, y = samples(15)
    hull, points, labels = kl.AffineHull(KERNELS), np.vstack([x, y]), np.repeat([0, 1], 15)
    problem = hull.problem(x, y)
    problem.solve(cp.SCS, eps=1e-4)
    best = kl.generalized_mmd(x, y, hull)
    overshoot = best.weights + 1e-3 * (best.weights - 0.25)
    with pytest.raises(kl.InputError, match="not positive semidefinite"):
        kl.SoftMarginSVM(kl.Combination(KERNELS, overshoot)).fit(points, labels)
    for weights in (problem.variables()[0].value, overshoot):
        kernel = hull.repair(weights, x, y)
        assert kl.SoftMarginSVM(kernel).fit(points, labels).score(points, labels) > 0.5
        assert kl.mmd(x, y, kernel).mmd2 == pytest.approx(best.mmd2, rel=2e-3)
    assert hull.repair([0.25] * 4, x, y).weights == (0.25,) * 4
    with pytest.raises(kl.InputError, match="sum to about 1"):
        hull.repair([1, 1, 1, 1], x, y)

    mixtures = kl.ConvexHull(KERNELS, max_weight=0.7).problem(x, y)
    mixtures.solve(cp.SCS)
    assert mixtures.variables()[0].value.min() >= 0
