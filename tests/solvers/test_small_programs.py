"""The interior-point method by its optimality conditions, and many bounds at once against HiGHS."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from kernellearn.solvers import interior_point
from kernellearn.solvers.dense_cone import whiten
from kernellearn.solvers.relaxation import upper_bounds


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.integers(0, 10**6), st.integers(2, 12), st.integers(1, 20), st.sampled_from([1.1, 9, 1e3])
)
def test_the_interior_point_answer_meets_the_optimality_conditions(seed, count, size, radius):
    rng = np.random.default_rng(seed)
    roots, gains = rng.normal(size=(count, size, size)), rng.uniform(size=count)
    matrices, cuts = roots @ roots.mT, rng.uniform(size=(3, count))
    whiten(matrices, 0)
    request = interior_point.Request(gains, radius, cuts, np.full(count, 1 / count), 1, 1e-7)
    weights, dual, multipliers = interior_point.maximize(request, matrices)

    assert weights.sum() == pytest.approx(1, abs=1e-10)
    assert np.abs(weights).sum() <= radius * (1 + 1e-12)
    assert np.linalg.eigvalsh(np.tensordot(weights, matrices, 1))[0] >= -1e-10
    assert min(*(cuts @ weights), *multipliers, np.linalg.eigvalsh(dual)[0]) >= -1e-10
    # The Lagrangian is linear, so its maximum on the ball is at a vertex.
    lifted = gains + np.tensordot(matrices, dual) + multipliers @ cuts
    bound = lifted.max() + (radius - 1) / 2 * np.ptp(lifted)
    assert -1e-9 <= bound - gains @ weights <= 1e-6


@pytest.mark.parametrize("count", [2, 3, 6])
@pytest.mark.parametrize("cut_count", [1, 200])
def test_many_bounds_are_valid_and_tight_unless_the_norm_binds(count, cut_count):
    rng = np.random.default_rng(count)
    gains, cuts = rng.normal(size=(12, count)), rng.uniform(size=(cut_count, count))
    cuts = np.vstack([cuts, cuts[:5]])
    for row, bound in zip(gains, upper_bounds(gains, cuts, 1e3), strict=True):
        rules = np.vstack([np.hstack([-cuts, cuts]), np.ones(2 * count)])
        limits, total = [*np.zeros(len(cuts)), 1e3], [np.repeat([1, -1], count)]
        best = linprog(np.concatenate([-row, row]), rules, limits, total, [1])
        assert bound >= -best.fun - 1e-8
        assert cut_count == 1 or bound <= -best.fun + 1e-8
