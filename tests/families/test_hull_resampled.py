"""Permutation tests over hulls, against a separate solve for every labelling."""

from itertools import combinations

import numpy as np
import pytest

import kernellearn as kl
from kernellearn.families.base import Settings
from kernellearn.pairs.resampled import resampled_chaos
from kernellearn.samples import as_sample

KERNELS = [kl.Gaussian(h) for h in (0.5, 1.5, 4)]


@pytest.mark.filterwarnings("ignore:This design allows only")
@pytest.mark.parametrize("estimator", ["biased", "unbiased"])
@pytest.mark.parametrize(
    "hull",
    [
        kl.ConvexHull(KERNELS, 0.6),
        kl.ConvexHull([kl.ConvexHull(KERNELS), kl.Linear()], constraints=lambda w: [w[1] <= 0.5]),
        kl.AffineHull(KERNELS),
        kl.AffineHull(KERNELS, psd="everywhere"),
    ],
    ids=["capped", "nested", "sample", "everywhere"],
)
def test_an_enumerated_test_is_the_brute_force_one(hull, estimator):
    points = np.random.default_rng(3).normal(size=(6, 2))
    values = np.array(
        [
            kl.generalized_mmd(
                points[list(rows)], np.delete(points, rows, 0), hull, estimator=estimator
            ).mmd2
            for rows in combinations(range(6), 3)
        ]
    )
    result = kl.two_sample_test(points[:3], points[3:], hull, estimator=estimator, alpha=0.1)
    assert result.pvalue == pytest.approx(np.mean(values >= values[0] - 1e-5))
    assert np.abs(result.null_distribution[:, None] - values).min(axis=1).max() < 1e-5


@pytest.mark.parametrize("sign", [1, -1])
def test_many_points_give_accurate_values_on_the_right_side_of_the_first(sign):
    rng, hull = np.random.default_rng(0), kl.AffineHull(KERNELS)
    resampled = resampled_chaos(as_sample(rng.normal(size=(160, 4))), 40, rng)
    resampled = resampled if sign > 0 else resampled.negated()
    values = hull.select_each(resampled, Settings()).values
    shared = Settings()
    exact = np.array(
        [hull.select(resampled.functional(at), shared).value for at in range(len(resampled))]
    )
    assert np.abs(values - exact).max() < 0.012 * exact.std()
    np.testing.assert_array_equal(values >= values[0], exact >= exact[0])
