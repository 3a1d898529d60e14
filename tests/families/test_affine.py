"""AffineHull on the sample: feasibility, the gap, other solvers' answers and bad input."""

import pickle

import cvxpy as cp
import numpy as np
import pytest
import scs

import kernellearn as kl
from kernellearn.families.base import Settings
from kernellearn.families.gram_blocks import GramBlocks
from kernellearn.pairs.functional import quadratic_form
from kernellearn.runtime import memory
from kernellearn.runtime.runner import Runner
from kernellearn.samples import as_sample
from kernellearn.solvers import scs_route

KERNELS = [kl.Gaussian(h) for h in (0.5, 1, 2, 4)]


def samples(count=12, dim=2, seed=0):
    x, y = np.random.default_rng(seed).normal(size=(2, count, dim))
    return x, 1.7 * y


def assert_certified(best, kernels, x, y, estimator="biased", max_norm=1e3):
    points = np.vstack([x, y])
    gains = np.array([kl.mmd(x, y, kernel, estimator=estimator).mmd2 for kernel in kernels])
    ridge = 1e-8 * np.mean([kernel.diag(points) for kernel in kernels])
    assert np.linalg.eigvalsh(best.kernel(points))[0] >= -1.1 * ridge
    assert best.weights.sum() == pytest.approx(1, abs=1e-10)
    assert np.abs(best.weights).sum() <= max_norm * (1 + 1e-12)
    assert best.mmd2 == pytest.approx(gains @ best.weights, rel=1e-9, abs=1e-13)
    assert best.mmd2 >= gains.max() - 1e-14
    assert 0 <= best.upper_bound - best.mmd2 <= 1.001e-6 * max(*np.abs(gains), abs(best.mmd2))


def interior_point(kernels, x, y, constraints=lambda w: []):
    """The SDP as it is defined, sharing no code with the library's solvers."""
    points, weights = np.vstack([x, y]), cp.Variable(len(kernels))
    gains = np.array([kl.mmd(x, y, kernel).mmd2 for kernel in kernels])
    gram = sum(weights[at] * kernel(points) for at, kernel in enumerate(kernels))
    rules = [cp.sum(weights) == 1, cp.norm1(weights) <= 1e3, gram + 1e-8 * np.eye(len(points)) >> 0]
    problem = cp.Problem(cp.Maximize(gains @ weights), rules + constraints(weights))
    return problem.solve(cp.CLARABEL)


@pytest.mark.parametrize("seed", range(30))
def test_random_problems_are_certified(seed):
    rng = np.random.default_rng(seed)
    dim, count = rng.choice([1, 2, 5, 50]), rng.choice([2, 3, 5, 10, 20], p=[0.24] * 4 + [0.04])
    x, y = (side.round(seed % 3 * 4) for side in samples(rng.integers(4, 30), dim, seed))
    kinds = [kl.Gaussian, kl.Laplacian, kl.Matern, kl.InverseMultiquadric][: 1 + seed % 4]
    lengths = np.sqrt(dim) * np.geomspace(0.5, 4, count) * (1e3 if seed % 7 == 0 else 1)
    kernels = [kinds[rng.integers(len(kinds))](h) for h in lengths]
    estimator = ["biased", "unbiased"][seed % 2]
    best = kl.generalized_mmd(x, y, kl.AffineHull(kernels), estimator=estimator)
    assert_certified(best, kernels, x, y, estimator)


@pytest.mark.parametrize("solver", ["auto", "scs"])
@pytest.mark.parametrize(
    "constraints",
    [None, lambda w: [w >= -0.1, w[0] == 0.3], lambda w: [cp.norm(w) <= 1, w[3] >= 0.5]],
)
def test_both_solvers_agree_with_an_interior_point_method(solver, constraints):
    x, y = samples(8, dim=3)
    hull = kl.AffineHull(KERNELS, constraints=constraints)
    best = kl.generalized_mmd(x, y, hull, solver=solver)
    expected = interior_point(KERNELS, x, y, constraints or (lambda w: []))
    assert best.mmd2 == pytest.approx(expected, rel=1e-5)
    assert best.upper_bound >= expected * (1 - 1e-7)
    assert best.solver == {"auto": "subspace", "scs": "scs"}[solver]
    assert hull.problem(x, y).solve(cp.CLARABEL) == pytest.approx(expected, rel=1e-5)


def test_negative_weights_beat_every_mixture_on_many_points():
    x, y = samples(280)
    best = kl.generalized_mmd(x, y, kl.AffineHull(KERNELS))
    assert_certified(best, KERNELS, x, y)
    assert best.weights.min() < 0
    assert best.mmd2 > 1.05 * kl.generalized_mmd(x, y, kl.ConvexHull(KERNELS)).mmd2


@pytest.mark.parametrize("psd", ["sample", "everywhere"])
class TestDegenerateHulls:
    @pytest.mark.parametrize("max_norm", [5, 1e3, 1e9])
    @pytest.mark.parametrize("factor", [2, 1.01])
    def test_a_kernel_and_its_multiple_are_unbounded(self, psd, factor, max_norm):
        hull = kl.AffineHull([kl.Gaussian(), factor * kl.Gaussian()], psd, max_norm=max_norm)
        with pytest.raises(kl.UnboundedError, match="equal traces"):
            kl.generalized_mmd(*samples(), hull)

    @pytest.mark.parametrize("max_norm", [1e3, 1e12])
    def test_dependent_members_change_nothing(self, psd, max_norm):
        padded = [*KERNELS, KERNELS[0], 0.5 * KERNELS[1] + 0.5 * KERNELS[2]]
        plain = kl.generalized_mmd(*samples(), kl.AffineHull(KERNELS, psd))
        loose = kl.generalized_mmd(*samples(), kl.AffineHull(KERNELS, psd, max_norm=max_norm))
        best = kl.generalized_mmd(*samples(), kl.AffineHull(padded, psd))
        assert (best.mmd2, loose.mmd2) == pytest.approx((plain.mmd2, plain.mmd2), rel=2e-6)
        assert best.status == loose.status == "optimal"

    @pytest.mark.parametrize("solver", ["auto", "scs"])
    def test_a_hull_of_one_is_its_kernel(self, psd, solver):
        best = kl.generalized_mmd(*samples(), kl.AffineHull(KERNELS[:1], psd), solver=solver)
        assert best.weights.tolist() == [1]
        assert best.mmd2 == best.upper_bound == pytest.approx(kl.mmd(*samples(), KERNELS[0]).mmd2)

    def test_zero_gains_give_zero(self, psd):
        x, hull = samples()[0], kl.AffineHull(KERNELS, psd)
        assert kl.generalized_mmd(x, x[::-1], hull).upper_bound == 0
        assert kl.two_sample_test(x, x[::-1], hull, n_resamples=19, rng=0).pvalue == 1
        assert kl.two_sample_test(0 * x, 0 * x, hull, n_resamples=19, rng=0).pvalue == 1

    def test_a_binding_norm_is_a_boundary(self, psd):
        best = kl.generalized_mmd(*samples(), kl.AffineHull(KERNELS, psd, max_norm=1.05))
        assert_certified(best, KERNELS, *samples(), max_norm=1.05)
        assert best.status == "boundary"

    def test_constraints_may_leave_one_point_or_none(self, psd):
        pinned = kl.AffineHull(KERNELS, psd, constraints=lambda w: [w == np.eye(4)[3]])
        best = kl.generalized_mmd(*samples(), pinned)
        np.testing.assert_allclose(best.weights, [0, 0, 0, 1], atol=1e-8)
        impossible = kl.AffineHull(KERNELS, psd, constraints=lambda w: [w[0] <= -5])
        with pytest.raises(kl.InputError, match="no feasible weights"):
            kl.generalized_mmd(*samples(), impossible)


def test_unequal_traces_alone_are_not_unbounded():
    kernels = [*(kl.Gaussian(h) for h in np.geomspace(1, 2, 8)), kl.Linear()]
    best = kl.generalized_mmd(*samples(30), kl.AffineHull(kernels))
    assert_certified(best, kernels, *samples(30))
    assert best.status == "boundary"


def test_unlabeled_points_join_the_constraint():
    x, y = samples(6)
    more = np.vstack(samples(40, seed=1))
    hull = kl.AffineHull(KERNELS, unlabeled=more)
    best, free = kl.generalized_mmd(x, y, hull), kl.generalized_mmd(x, y, kl.AffineHull(KERNELS))
    everything = np.vstack([x, y, more])
    assert np.linalg.eigvalsh(best.kernel(everything))[0] >= -1.1e-8
    assert np.linalg.eigvalsh(free.kernel(everything))[0] < -1e-4
    assert pickle.loads(pickle.dumps(hull)) == hull == hull.traits.with_members(hull.traits.members)
    assert hull != kl.AffineHull(KERNELS, unlabeled=more + 1)
    with pytest.raises(kl.InputError, match="unlabeled has 2 columns"):
        kl.generalized_mmd(x[:, 0], y[:, 0], hull)


def test_separate_clusters_are_solved_apart(monkeypatch):
    x, y = (side + 1e3 * (np.arange(120) % 6)[:, None] for side in samples(120))
    blocks = GramBlocks(KERNELS, as_sample(np.vstack([x, y])), 1e3, Runner())
    assert [set(rows % 6) for rows in blocks.groups] == [{0}, {1}, {2}, {3}, {4}, {5}]
    # A member that is all but absent joins the clusters into one block.
    joined = [KERNELS[0] + 1e-13 * kl.Gaussian(np.inf), *KERNELS[1:]]
    whole = kl.generalized_mmd(x, y, kl.AffineHull(joined))
    monkeypatch.setattr(memory, "available_bytes", lambda: 8 * 240**2)
    best = kl.generalized_mmd(x, y, kl.AffineHull(KERNELS))
    assert_certified(best, KERNELS, x, y)
    assert best.mmd2 == pytest.approx(whole.mmd2, rel=2e-6)


def test_a_problem_too_big_for_memory_is_refused():
    with pytest.raises(kl.InputError, match=r"needs at least [\d,.]+ GB.*everywhere"):
        kl.generalized_mmd(*samples(200_000, dim=1), kl.AffineHull(KERNELS))


@pytest.mark.parametrize("excess", [1, 1.5e-8])
def test_an_indefinite_member_is_refused(excess):
    member = kl.Precomputed([[1, -1 - excess], [-1 - excess, 1]])
    with pytest.raises(kl.InputError, match=rf"Precomputed.*eigenvalue {-excess:g}"):
        kl.generalized_mmd([0], [1], kl.AffineHull([member, member]))


@pytest.mark.parametrize(
    "options",
    [{"kernels": []}, {"psd": "yes"}, {"max_norm": 0.5}, {"constraints": 3}, {"unlabeled": 1}],
)
def test_bad_arguments_are_named(options):
    with pytest.raises(kl.InputError, match=next(iter(options))):
        kl.AffineHull(**{"kernels": KERNELS, **options})


def test_an_unfinished_solve_reports_its_gap(monkeypatch):
    monkeypatch.setattr(scs_route, "_ITERATIONS", 3)
    with pytest.raises(kl.SolverError, match=r"relative gap of \d"):
        kl.generalized_mmd(*samples(40), kl.AffineHull(KERNELS), solver="scs")


def test_weights_spoilt_by_rounding_are_not_returned():
    blocks = GramBlocks(KERNELS, as_sample(samples()[0]), 1e3, Runner())
    with pytest.raises(kl.SolverError, match="Lower max_norm"):
        blocks.recheck(np.array([-1.0, 0, 0, 2]))


def test_ctrl_c_inside_scs_stays_ctrl_c(monkeypatch):
    monkeypatch.setattr(scs, "solve", lambda *_, **__: {"info": {"status_val": scs.SIGINT}})
    with pytest.raises(KeyboardInterrupt):
        kl.generalized_mmd(*samples(), kl.AffineHull(KERNELS), solver="scs")


def test_the_oracle_answers_as_separate_selections_do():
    points, hull = as_sample(np.vstack(samples())), kl.AffineHull(KERNELS)
    shared = Settings()
    for weights in np.random.default_rng(0).normal(size=(4, len(points))):
        form = quadratic_form(points, weights)
        assert hull.select(form, shared).value == pytest.approx(
            hull.select(form, Settings()).value, rel=2e-6
        )
    assert hull.representatives(points, 9) == KERNELS


@pytest.mark.parametrize("solver", ["auto", "scs"])
@pytest.mark.parametrize("limit", [np.inf, np.array([np.inf, 0.5, np.inf, np.inf])])
def test_an_infinite_bound_always_holds(solver, limit):
    x, y = samples(8, dim=3)
    hull = kl.AffineHull(KERNELS, constraints=lambda w: [w <= limit, -np.inf <= w[0]])
    expected = interior_point(KERNELS, x, y, lambda w: [w <= np.minimum(limit, 1e3)])
    assert kl.generalized_mmd(x, y, hull, solver=solver).mmd2 == pytest.approx(expected, rel=1e-5)
    assert hull.problem(x, y).solve(cp.SCS) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("hull", [kl.AffineHull, kl.ConvexHull])
@pytest.mark.parametrize(
    "constraints",
    [
        lambda w: [cp.FiniteSet(w, [0, 0.5])],
        lambda w: [w == cp.Variable(4, boolean=True)],
        lambda w: [4 * w[0] == cp.Variable(integer=True)],
        lambda w: [cp.norm(w) >= 0.9],
    ],
)
def test_constraints_that_are_not_convex_are_refused(hull, constraints):
    with pytest.raises(kl.InputError, match="must be convex"):
        kl.generalized_mmd(*samples(), hull(KERNELS, constraints=constraints))
