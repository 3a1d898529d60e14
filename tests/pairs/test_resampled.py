"""The sweep and the dense path against plain matrix products."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import kernellearn as kl
from kernellearn.pairs.resampled import resampled_chaos
from kernellearn.pairs.resampled_mmd import resampled_mmd
from kernellearn.pairs.tiles import by_geometry
from kernellearn.pairs.tiling import Tiling, unpack
from kernellearn.resampling.design import Design
from kernellearn.resampling.permutations import Permutations
from kernellearn.runtime.runner import Runner
from kernellearn.samples import as_sample
from tests import reference


def resampled_of(points, m, estimator="biased", groups=None, count=100, max_pairs=None):
    rng = np.random.default_rng(1)
    design = Design.of(m, len(points) - m, groups)
    tiling = Tiling.within_budget(design.units, max_pairs or 10**18, rng)
    splits = Permutations(design).draw(count, rng)
    resampled = resampled_mmd(as_sample(points), tiling, splits, estimator, Runner())
    return resampled, splits.marks(slice(None)).T > 0


def with_outlier(points):
    points[3] += 1e6
    return points


DATA = {
    "line": lambda rng, n: rng.normal(size=(n, 1)),
    "ten": lambda rng, n: rng.normal(size=(n, 10)),
    "wide": lambda rng, n: rng.normal(size=(n, 768)),
    "integers": lambda rng, n: rng.integers(8, size=(n, 3)),
    "outlier": lambda rng, n: with_outlier(rng.normal(size=(n, 10))),
    "wide outlier": lambda rng, n: with_outlier(rng.normal(size=(n, 100))),
    "offset": lambda rng, n: 1e9 + rng.normal(size=(n, 3)),
    "cauchy": lambda rng, n: rng.standard_cauchy(size=(n, 3)),
    "repeated": lambda rng, n: rng.normal(size=(n // 3, 40))[rng.integers(n // 3, size=n)],
}


@pytest.mark.parametrize("data", DATA)
@pytest.mark.parametrize(("m", "n"), [(300, 300), (100, 450), (180, 200)])
@pytest.mark.parametrize(
    ("kind", "metric"), [(kl.Gaussian, "euclidean"), (kl.Laplacian, "cityblock")]
)
def test_the_sweep_is_within_a_hundredth_of_the_null_spread(data, m, n, kind, metric, rng):
    points = DATA[data](rng, m + n)
    resampled, marks = resampled_of(points, m)
    distances = cdist(points, points, metric)
    bandwidths = np.geomspace(np.quantile(distances[distances > 0], 0.01), distances.max(), 8)
    swept = resampled.evaluate([kind(h) for h in bandwidths]).values
    weights = (marks / m - ~marks / n).T
    for h, values in zip(bandwidths, swept, strict=True):
        dense = (weights * (kind().profile(distances / h) @ weights)).sum(axis=0)
        assert 0 < np.sqrt(np.mean((values - dense) ** 2)) < 0.01 * dense.std()


def test_clusters_too_far_apart_for_float32_keep_their_inner_structure(rng):
    points = rng.normal(size=(600, 2)) + 1e9 * rng.integers(2, size=(600, 1))
    resampled, marks = resampled_of(points, 300)
    swept = resampled.evaluate([kl.Gaussian(h) for h in (0.5, 1, 2, 4)]).values[1]
    gram = reference.gaussian_gram(points, 1)
    dense = np.array([reference.mmd2(gram, split) for split in marks])
    assert np.abs(swept - dense).max() < 0.03 * dense.std()


@pytest.mark.parametrize("estimator", ["biased", "unbiased"])
@pytest.mark.parametrize("m", [40, 300, 550])
def test_the_dense_path_is_exact(estimator, m, rng):
    points = rng.normal(size=(600, 3))
    kernels = [kl.Polynomial(2), kl.Combination([kl.Linear(), kl.Gaussian()], [2, -1])]
    resampled, marks = resampled_of(points, m, estimator, count=10)
    for kernel, values in zip(kernels, resampled.evaluate(kernels).values, strict=True):
        expected = [reference.mmd2(kernel(points), split, estimator) for split in marks]
        assert values == pytest.approx(expected, abs=1e-11)
        assert resampled.functional(3).evaluate([kernel])[0] == pytest.approx(
            expected[3], abs=1e-11
        )
        assert reference.reordered(resampled, [5, 2]).negated().evaluate([kernel]).values[
            0
        ] == pytest.approx([-expected[5], -expected[2]], abs=1e-11)


@pytest.mark.parametrize("estimator", ["biased", "unbiased"])
@pytest.mark.parametrize(("in_x", "total"), [(30, 60), (40, 130)])
def test_a_group_counts_as_its_mean_embedding(estimator, in_x, total, rng):
    groups = np.repeat(np.arange(total), rng.integers(1, 10, total))
    points = rng.normal(size=(len(groups), 2)) + rng.normal(size=(total, 2))[groups]
    resampled, marks = resampled_of(points, np.sum(groups < in_x), estimator, groups)
    kernels = [kl.Polynomial(2), *(kl.Gaussian(h) for h in np.geomspace(0.3, 5, 20))]
    for kernel, values in zip(kernels, resampled.evaluate(kernels).values, strict=True):
        gram = reference.group_gram(kernel(points), groups)
        expected = np.array([reference.mmd2(gram, split, estimator) for split in marks])
        assert np.abs(values - expected).max() < 0.03 * expected.std()
    functional = resampled.functional(0)
    assert functional.evaluate([kernel])[0] == pytest.approx(expected[0])


def test_more_labellings_than_one_pass_holds(rng):
    points = rng.normal(size=(500, 2))
    resampled, marks = resampled_of(points, 200, count=1100)
    values = resampled.evaluate([kl.Gaussian(h) for h in range(1, 9)]).values[0, 1000:]
    gram = reference.gaussian_gram(points, 1)
    expected = np.array([reference.mmd2(gram, split) for split in marks[1000:]])
    assert np.abs(values - expected).max() < 0.03 * expected.std()


def test_a_budget_averages_each_kind_of_pair_over_the_visited_ones(rng):
    points = rng.normal(size=(900, 2))
    resampled, marks = resampled_of(points, 300, "unbiased", count=20, max_pairs=150_000)
    tiling = resampled.tiling
    block = np.empty(900, int)
    block[tiling.rows] = np.searchsorted(tiling.blocks, np.arange(900), "right")
    visited = np.equal.outer(block, block) & ~np.eye(900, dtype=bool)
    gram = reference.gaussian_gram(points, 1)

    def mean(a, b):
        return gram[visited & np.outer(a, b)].mean()

    expected = np.array([mean(s, s) + mean(~s, ~s) - 2 * mean(s, ~s) for s in marks])
    assert 100_000 < visited.sum() / 2 <= 150_000
    assert resampled.evaluate([kl.Gaussian()]).values[0] == pytest.approx(expected)
    swept = resampled.evaluate([kl.Gaussian(h) for h in range(1, 9)]).values[0]
    assert np.abs(swept - expected).max() < 0.03 * expected.std()


def test_rademacher_chaos_is_a_sum_over_pairs(rng):
    points = rng.normal(size=(12, 2))
    resampled = resampled_chaos(as_sample(points), 20, rng)
    signs = 2.0 * resampled.labellings.marks(slice(None)).T - 1
    upper = np.triu(reference.gaussian_gram(points, 1), 1)
    assert resampled.evaluate([kl.Gaussian()]).values[0] == pytest.approx(
        [rho @ upper @ rho / 12 for rho in signs]
    )


@given(st.lists(st.integers(0, 12), min_size=2, max_size=40), st.integers(1, 9), st.integers(0, 2))
def test_tiles_of_any_size_cover_each_pair_between_units_once(labels, size, cut):
    units = np.unique(labels, return_inverse=True)[1]
    tiling, visits = Tiling.of(units), np.zeros((len(units), len(units)))
    for tile in unpack(tiling.tiles(size, cut, by_weight=True)):
        block = np.ones((len(units), len(units)))[tile]
        tiling.leave_out(block, tile)
        visits[np.ix_(tiling.rows[tile.left], tiling.rows[tile.right])] += block
        assert np.ptp(np.outer(tiling.weights[tile.left], tiling.weights[tile.right])) == 0
    assert np.array_equal(visits + visits.T, np.not_equal.outer(units, units))


def test_multiples_of_a_long_vector_of_bandwidths_share_one_pass(rng):
    lengths = rng.lognormal(size=5000)
    assert len(by_geometry([kl.Gaussian(factor * lengths) for factor in rng.random(14)])) == 1


@pytest.mark.parametrize("data", ["line", "ten", "integers", "outlier", "repeated"])
@pytest.mark.parametrize(("rows", "m", "group"), [(600, 300, 1), (600, 90, 3), (300, 100, 1)])
def test_a_reach_levels_the_kernel_beyond_it(data, rows, m, group, rng):
    points, groups = DATA[data](rng, rows), np.arange(rows) // group
    resampled, marks = resampled_of(points, m, "unbiased", groups)
    distances = cdist(points, points)
    reach = np.quantile(distances[distances > 0], 0.1)
    near = replace(resampled, rough=True, reach=reach)
    gram = np.exp(-((np.minimum(distances, reach) / reach) ** 2) / 2)
    gram = gram.reshape(2 * (rows // group, group)).mean(axis=(1, 3))
    np.fill_diagonal(gram, 0)
    own, other = marks * 1.0, ~marks * 1.0
    expected = sum(
        sign * np.sum(a @ gram * b, axis=1) / (a.sum(1) * b.sum(1) - np.sum(a * b, axis=1))
        for sign, a, b in [(1, own, own), (1, other, other), (-2, own, other)]
    )
    found = near.evaluate([kl.Gaussian(reach)] * 14).values[0]
    assert found == pytest.approx(expected, abs=0.25 * expected.std())
