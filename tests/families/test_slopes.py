import numpy as np
import pytest

import kernellearn as kl
from kernellearn.families.parametric import to_first_order
from kernellearn.pairs.functional import mmd_functional
from kernellearn.samples import pool


@pytest.mark.parametrize("estimator", ["biased", "unbiased"])
@pytest.mark.parametrize(
    "make_kernel",
    [
        kl.Gaussian,
        kl.Laplacian,
        lambda p: kl.Matern(p, nu=0.5),
        lambda p: kl.Gaussian([*p[:4], np.inf]),
        lambda p: kl.Gaussian(1 / np.cumsum(p)),
        lambda p: kl.InverseMultiquadric(p[:4], p[4]).on([4, 0, 2, 1]),
        lambda p: kl.Gaussian(p[:2]).on([0, 1]) + kl.Laplacian(p[2:]).on([2, 3, 4]),
        lambda p: kl.Gaussian(p.sum()),
    ],
)
def test_first_order_values_match_direct_ones(make_kernel, estimator):
    rng = np.random.default_rng(0)
    x, y = 1e6 + rng.normal(size=(230, 5)), 1e6 + rng.normal(0.3, 1.5, size=(170, 5))
    y[:5] = x[:5]
    objective = mmd_functional(*pool(x, y), estimator)
    centre = rng.uniform(0.5, 3, 5)
    kernels = [make_kernel(p) for p in (centre, *(centre + 1e-5 * np.eye(5)))]
    fast, direct = to_first_order(objective, kernels), objective.evaluate(kernels)
    np.testing.assert_allclose(fast - fast[0], direct - direct[0], rtol=1e-3, atol=1e-12)
    assert fast[0] == pytest.approx(direct[0], rel=1e-12)


def test_a_step_away_from_bandwidth_zero_is_evaluated_directly():
    objective = mmd_functional(*pool(*np.random.default_rng(0).normal(size=(2, 9, 3))), "biased")
    kernels = [kl.Gaussian(p) for p in (np.ones(3), *(1 - np.eye(3)))]
    np.testing.assert_array_equal(to_first_order(objective, kernels), objective.evaluate(kernels))
