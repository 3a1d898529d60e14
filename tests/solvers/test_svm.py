import math

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kernellearn as kl
from kernellearn.solvers.cholesky import GrowingFactor
from kernellearn.solvers.svm import solve_svm
from kernellearn.solvers.svm_problem import SVMProblem


def two_classes(seed, count=40, width=2, shift=0.5):
    rng = np.random.default_rng(seed)
    signs = np.where(np.arange(count) < max(1, count // 3), 1.0, -1.0)
    return rng.normal(size=(count, width)) + shift * signs[:, None], signs


def assert_kkt(gram, problem, solution, tolerance):
    alpha = problem.signs * solution.coefficients
    margins = problem.signs * (gram @ solution.coefficients + solution.intercept)
    assert alpha.min() >= 0
    assert alpha.max() <= problem.cost
    assert np.all(margins[alpha < problem.cost] >= 1 - tolerance)
    assert np.all(margins[alpha > 0] <= 1 + tolerance)
    if problem.fit_intercept:
        assert abs(solution.coefficients.sum()) <= 1e-10 * alpha.sum()
    else:
        assert solution.intercept == 0


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10_000),
    count=st.integers(2, 50),
    kernel=st.sampled_from([kl.Linear(), kl.Polynomial(2), *map(kl.Gaussian, (0.1, 1, 10, 300))]),
    cost=st.sampled_from([1e-4, 1.0, 1e4]),
    fit_intercept=st.booleans(),
    ties=st.booleans(),
)
def test_soft_margins_meet_the_kkt_conditions(seed, count, kernel, cost, fit_intercept, ties):
    points, signs = two_classes(seed, count)
    gram = kernel(points.round() if ties else points)
    problem = SVMProblem(signs, cost, fit_intercept)
    assert_kkt(gram, problem, solve_svm(gram, problem), 1e-6)


@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize(("bandwidth", "shift"), [(5, 2.5), (100, 2.5), (3000, 2.5), (1, 0.9)])
def test_hard_margins_meet_them_on_numerically_singular_matrices(bandwidth, shift, fit_intercept):
    points, signs = two_classes(0, 200, shift=shift)
    gram = kl.Gaussian(bandwidth)(points)
    assert np.linalg.cond(gram) > 1e15
    problem = SVMProblem(signs, math.inf, fit_intercept)
    solution = solve_svm(gram, problem)
    assert solution.separable
    assert_kkt(gram, problem, solution, 1e-8 + 1e-15 / solution.margin**2)


@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize("cost", [0.3, math.inf])
def test_the_objective_is_that_of_the_primal_problem(cost, fit_intercept):
    points, signs = two_classes(1, shift=2.0)
    normal, offset = cp.Variable(2), cp.Variable() if fit_intercept else 0
    margins = cp.multiply(signs, points @ normal + offset)
    hard = cost == math.inf
    loss = 0 if hard else cost * cp.sum(cp.pos(1 - margins))
    primal = cp.Problem(cp.Minimize(cp.sum_squares(normal) / 2 + loss), [margins >= 1] * hard)
    primal.solve(solver="CLARABEL")
    solution = solve_svm(points @ points.T, SVMProblem(signs, cost, fit_intercept))
    assert solution.objective == pytest.approx(primal.value, rel=1e-6)
    assert solution.margin == pytest.approx(1 / np.linalg.norm(normal.value), rel=1e-4)


@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize(
    "gram",
    [
        kl.Linear()([[1, 1], [-1, -1], [1, -1], [-1, 1]]),
        kl.Gaussian()([0, 1, 2, 0]),
        np.zeros((4, 4)),
    ],
    ids=["xor", "one point in both classes", "zero kernel"],
)
def test_inseparable_classes_come_with_a_proof(gram, fit_intercept):
    signs = np.array([1.0, 1, -1, -1])
    solution = solve_svm(gram, SVMProblem(signs, math.inf, fit_intercept))
    assert not solution.separable
    assert solution.margin == 0
    proof = solution.coefficients / (signs @ solution.coefficients)
    assert np.all(signs * proof >= 0)
    assert proof @ gram @ proof <= 2e-12


@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize(
    ("cost", "bandwidth"), [(1.0, 1), (1e5, 1), (math.inf, 0.7), (math.inf, 9)]
)
def test_the_interior_point_detour_ends_at_the_same_optimum(
    monkeypatch, cost, bandwidth, fit_intercept
):
    points, signs = two_classes(5, 90)
    gram, problem = 7 * kl.Gaussian(bandwidth)(points), SVMProblem(signs, cost, fit_intercept)
    direct = solve_svm(gram, problem)
    monkeypatch.setattr("kernellearn.solvers.svm._EASY_WORK", -math.inf)
    detour = solve_svm(gram, problem)
    assert detour.separable == direct.separable == (bandwidth < 9)
    assert detour.objective == pytest.approx(direct.objective, rel=1e-7)
    if detour.separable:
        assert_kkt(gram, problem, detour, 1e-6)


def test_a_matrix_that_is_indefinite_within_the_hulls_tolerance_is_solved():
    points, signs = two_classes(2, 80, width=1)
    gram = kl.Gaussian(2.0)(points) - 2e-8 * np.eye(80)
    problem = SVMProblem(signs, 100.0, True)
    assert_kkt(gram, problem, solve_svm(gram, problem), 1e-7)


def test_any_feasible_start_leads_to_the_same_optimum():
    points, signs = two_classes(3)
    gram, problem = kl.Linear()(points), SVMProblem(signs, 2.0)
    warm = solve_svm(gram, problem, start=signs.copy())
    assert warm.objective == pytest.approx(solve_svm(gram, problem).objective, rel=1e-10)


def test_an_answer_that_rounding_decides_is_refused():
    points, signs = two_classes(4)
    with pytest.raises(kl.SolverError, match="Standardise the columns"):
        solve_svm(kl.Linear()(1e9 * points), SVMProblem(signs, 1.0, True))


def test_the_factor_follows_rows_as_they_come_and_go():
    gram = kl.Gaussian(0.5)(np.arange(6.0))
    factor = GrowingFactor(gram, 2.0, np.ones(6), np.array([4, 1]))
    factor.add(0)
    factor.add(5)
    factor.remove(1)
    assert factor.rows.tolist() == [4, 0, 5]
    right = np.array([1.0, -2, 3])
    block = gram[np.ix_([4, 0, 5], [4, 0, 5])] + 2
    np.testing.assert_allclose(factor.solve(right), np.linalg.solve(block, right))


def test_the_factor_survives_a_row_that_makes_the_matrix_slightly_indefinite():
    gram = np.ones((2, 2)) - 1e-8 * np.eye(2)
    factor = GrowingFactor(gram, 0.0, np.ones(2), np.array([0]))
    factor.add(1)
    np.testing.assert_allclose(gram @ factor.solve(np.ones(2)), 1, rtol=1e-6)
