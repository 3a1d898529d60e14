import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kernellearn as kl
from benchmarks.mkl import plain_qcqp
from kernellearn.solvers.mkl import solve_mkl
from kernellearn.solvers.svm import solve_svm
from kernellearn.solvers.svm_problem import SVMProblem

KERNELS = [kl.Gaussian(0.5).on(0), kl.Gaussian(2), kl.Laplacian(3).on([1, 2]), kl.Linear().on(1)]


def grams_and_signs(seed, count=30, kernels=KERNELS):
    rng = np.random.default_rng(seed)
    signs = np.where(np.arange(count) < max(1, count // 3), 1.0, -1.0)
    points = rng.normal(size=(count, 3)) + 0.6 * signs[:, None]
    grams = np.array([kernel(points) for kernel in kernels])
    return grams / grams.trace(axis1=1, axis2=2)[:, None, None] * count, signs


@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize("cost", [0.1, 10.0, math.inf])
def test_it_reaches_the_optimum_of_the_plain_formulation(cost, fit_intercept):
    grams, signs = grams_and_signs(0)
    objective, weights = plain_qcqp(grams, signs, cost, fit_intercept, solver="CLARABEL")
    mixture = solve_mkl(grams, SVMProblem(signs, cost, fit_intercept))
    assert mixture.upper_bound == pytest.approx(objective, rel=1e-6)
    np.testing.assert_allclose(mixture.weights, weights, atol=2e-3)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10_000),
    count=st.integers(2, 40),
    kernels=st.lists(st.sampled_from(KERNELS), max_size=4),
    cost=st.sampled_from([1e-4, 1.0, 1e5, math.inf]),
    fit_intercept=st.booleans(),
)
def test_the_bracket_is_narrow_and_holds_the_objective(seed, count, kernels, cost, fit_intercept):
    grams, signs = grams_and_signs(seed, count, [kl.Gaussian(1.0), *kernels])
    problem = SVMProblem(signs, cost, fit_intercept)
    mixture = solve_mkl(grams, problem)
    assert mixture.weights.min() >= 0
    assert mixture.weights.sum() == pytest.approx(1)
    assert mixture.gap <= 1e-7
    objective = solve_svm(np.tensordot(mixture.weights, grams, 1), problem).objective
    assert mixture.lower_bound * (1 - 1e-8) <= objective <= mixture.upper_bound * (1 + 1e-8)
    assert all(objective <= solve_svm(gram, problem).objective * (1 + 1e-7) for gram in grams)


def test_a_large_cost_on_singular_matrices_converges():
    grams, signs = grams_and_signs(1, 150, [kl.Linear(), kl.Gaussian(30)])
    assert solve_mkl(grams, SVMProblem(signs, 1e5, True)).gap <= 1e-7


def test_a_useless_kernel_gets_exactly_no_weight():
    grams, signs = grams_and_signs(2, kernels=[kl.Gaussian(1), kl.Gaussian(math.inf)])
    assert solve_mkl(grams, SVMProblem(signs, 1.0, True)).weights.tolist() == [1, 0]


def test_candidates_are_mixed_like_the_matrices_they_stand_for():
    grams, signs = grams_and_signs(3)
    candidates = np.array([[0.5, 0.5, 0, 0], [0, 0.2, 0.3, 0.5], [0, 0, 1, 0]])
    problem = SVMProblem(signs, 1.0, True)
    spelled_out = solve_mkl(np.tensordot(candidates, grams, 1), problem)
    np.testing.assert_allclose(
        solve_mkl(grams, problem, candidates).weights, spelled_out.weights, atol=1e-6
    )


def test_classes_that_no_mixture_separates_have_no_finite_objective():
    grams, signs = grams_and_signs(4, kernels=[kl.Linear().on(0), kl.Linear().on(1)])
    assert solve_mkl(grams, SVMProblem(signs)).upper_bound == math.inf
