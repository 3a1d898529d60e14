import pickle
from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

import kernellearn as kl
from kernellearn.inference.default import formulas, rows, statistic
from kernellearn.inference.fused import surprisal
from kernellearn.pairs.marginals import feature_sums
from kernellearn.pairs.tiling import Tiling
from kernellearn.resampling import sizes
from kernellearn.runtime.runner import Runner
from tests import reference
from tests.pairs.test_resampled import resampled_of


@pytest.mark.parametrize("resamples", [99, 999])
def test_a_shifted_column_ranks_first_with_the_least_pvalue(resamples, rng):
    x, y = rng.normal(size=(2, 100, 50))
    y[:, 7] += 2
    result = kl.two_sample_test(1000 * x, 1000 * y, n_resamples=resamples, rng=0)
    assert result.pvalue == result.column_pvalues[7] == 1 / (1 + resamples)
    assert result.column_evidence.argmax() == 7
    assert np.delete(result.column_pvalues, 7).min() > 0.05
    assert result.kernel == result.kernel.kernel.on([7])
    assert result.witness(1000 * x).mean() > 0 > result.witness(1000 * y).mean()


def test_unchanged_columns_are_flagged_at_the_family_wise_level(rng):
    smallest = []
    for x, y in rng.normal(size=(100, 2, 20, 8)):
        y[:, 0] += 3
        smallest.append(kl.two_sample_test(x, y, n_resamples=99, rng=rng).column_pvalues[1:].min())
    reference.assert_level(smallest, 0.2)


@pytest.mark.parametrize("size", [60, 400])
def test_scaling_columns_does_not_change_the_pvalue(size, rng):
    x, y = rng.lognormal(size=(2, size, 4))
    factors = [1e-8, 3, 1e5, 0.7]
    plain, scaled = (kl.two_sample_test(x * f, y * f, rng=0) for f in (1, factors))
    assert scaled.pvalue == pytest.approx(plain.pvalue, abs=0.003)
    assert scaled.column_pvalues == pytest.approx(plain.column_pvalues, abs=0.003)


def test_constant_binary_and_rare_columns_and_more_columns_than_rows(rng):
    x, y = rng.normal(size=(2, 25, 80))
    x[:, :3], y[:, :3] = 0, 0
    y[:20, 1], y[0, 2] = 1, 1
    result = kl.two_sample_test(x, y, rng=0)
    assert result.pvalue == 0.001
    assert list(result.column_pvalues[:3]) == [1, 0.001, 1]
    assert np.isfinite(result.kernel(x, y)).all()


def test_an_outlier_does_not_hide_its_column(rng):
    x, y = rng.normal(size=(2, 150, 2))
    y[:, 1] = 0.8 * y[:, 0] + 0.6 * y[:, 1]
    x[0, 1] = 1e9
    assert kl.two_sample_test(x, y, rng=0).pvalue == 0.001


def test_a_changed_correlation_is_traced_to_its_two_columns(rng):
    x, y = rng.normal(size=(2, 300, 12))
    y[:, 9] = 0.6 * y[:, 4] + 0.8 * y[:, 9]
    result = kl.two_sample_test(x, y, rng=0)
    assert result.pvalue == 0.001
    assert result.column_pvalues.min() > 0.05
    assert result.kernel == result.kernel.kernel.on([4, 9])


def test_nystrom_features_see_what_a_small_budget_of_pairs_misses(rng, monkeypatch):
    # The four signs have a dependence that no three columns show, and no radius.
    x, y = rng.normal(size=(2, 6000, 4))
    y[:1700, 3] = np.abs(y[:1700, 3]) * np.sign(y[:1700, :3].prod(axis=1))
    options = {"max_pairs": 30_000, "n_resamples": 199, "rng": 0}
    # Projection pursuit may stumble on a diagonal that shows it too.
    monkeypatch.setattr(statistic, "PARTS", parts := dict(statistic.PARTS))
    del parts[formulas.directions]
    assert kl.two_sample_test(x, y, **options).pvalue == 0.005
    del parts[rows.low_rank]
    assert kl.two_sample_test(x, y, **options).pvalue > 0.05


def test_a_budget_goes_to_near_pairs_and_so_keeps_fine_ripples(rng):
    x, y = rng.random((2, 4000, 2))
    y = y[rng.random(4000) < 0.75 + 0.25 * np.sin(45 * y).prod(axis=1) * 2]
    result = kl.two_sample_test(x, y, max_pairs=300_000, n_resamples=199, rng=0)
    assert result.pvalue == 0.005
    assert result.fraction_of_pairs < 0.015


@pytest.mark.parametrize("count", [1, 5, 16])
def test_blocks_of_neighbours_are_equal_and_keep_units_whole(count, rng):
    units, places = np.arange(4000) // 2, rng.normal(size=(2000, 2)) * [1, 1e-3]
    tiling = Tiling.of_neighbours(units, count, places, rng)
    assert np.array_equal(np.diff(tiling.blocks), [4000 // count] * count)
    blocks = np.split(places[tiling.units, 0], tiling.blocks[1:-1])
    assert all(one.max() < other.min() for one, other in pairwise(blocks))


def test_only_the_default_test_on_many_rows_has_a_budget_unasked(rng, monkeypatch):
    x, y = rng.normal(size=(2, 1600, 2))
    options = {"n_resamples": 99, "rng": 0}
    assert kl.two_sample_test(x, y, **options).fraction_of_pairs == 1
    monkeypatch.setattr(sizes, "_PAIRS_TIMES_COLUMNS", 10**6)
    some, every = (kl.two_sample_test(x, y + 0.3, max_pairs=b, **options) for b in ("auto", None))
    assert some.fraction_of_pairs < 0.3 < every.fraction_of_pairs == 1
    assert "budget" in some.notes[-1]
    assert np.array_equal(some.curve.observed, every.curve.observed)
    assert kl.two_sample_test(x, y, kl.Gaussian(), **options).fraction_of_pairs == 1
    with pytest.raises(kl.InputError, match="max_pairs"):
        kl.two_sample_test(x, y, max_pairs="some")


def test_a_curve_that_is_read_late_is_that_of_the_samples_as_they_were(rng, monkeypatch):
    # The samples count as too large to be copied or joined.
    monkeypatch.setattr("kernellearn.arrays._MOST_BYTES_COPIED", 0)
    monkeypatch.setattr("kernellearn.samples._BLOCK_CELLS", 4000)
    x, y = rng.normal(size=(2, 500, 8))
    early, late = (kl.two_sample_test(x, y, n_resamples=99, rng=0) for _ in range(2))
    expected = np.array(list(early.curve))
    y += 5
    assert np.array_equal(list(pickle.loads(pickle.dumps(late)).curve), expected)


@pytest.mark.parametrize(
    "design", [{}, {"strata": [*range(600)] * 2}, {"groups": np.arange(1200) // 60}]
)
def test_a_curve_of_many_rows_takes_some_at_random(design, rng, monkeypatch):
    x, y = rng.normal(size=(2, 600, 3))
    _, observed, low, high = kl.two_sample_test(x, y + 1, n_resamples=99, rng=0, **design).curve
    monkeypatch.setattr("kernellearn.inference.curve._MOST_ROWS", 150)
    some = kl.two_sample_test(x, y + 1, n_resamples=99, rng=0, **design).curve
    assert some.observed == pytest.approx(observed, abs=0.3 * observed.max())
    assert 1 < (some.high - some.low).sum() / (high - low).sum() < 6


def test_a_curve_holds_no_resamples(rng):
    x, y = rng.normal(size=(2, 30, 2))
    for family in None, kl.Bandwidths(kl.Gaussian()):
        assert len(pickle.dumps(kl.two_sample_test(x, y, family, rng=0).curve)) < 10_000


@pytest.mark.parametrize(("size", "width"), [(300, 1), (300, 3), (300, 60), (500, 8)])
def test_the_curve_is_the_mmd_of_its_bandwidths(size, width, rng):
    x, y = rng.normal(size=(2, size, width))
    y += 1 / width**0.5
    curve = kl.two_sample_test(x, y, rng=0).curve
    spread = np.vstack([x, y]).clip(*np.quantile(np.vstack([x, y]), [0.025, 0.975], axis=0)).std(0)
    kernels = [kl.Gaussian((one * spread).tolist()) for one in curve.bandwidths]
    exact = [kl.mmd(x, y, kernel, estimator="unbiased").mmd2 for kernel in kernels]
    assert curve.observed == pytest.approx(exact, abs=0.01 * max(exact))


def test_a_declared_family_is_fused_on_its_members_own_scales(rng):
    x, y = rng.normal(size=(2, 100, 2))
    y[:, 1] += 1
    quiet = kl.Gaussian().on(1)
    hull = kl.ConvexHull([1e6 * kl.Gaussian().on(0), quiet])
    fused = kl.two_sample_test(x, y, hull, method="fused", rng=0)
    assert (fused.pvalue, fused.kernel, fused.column_pvalues) == (0.001, quiet, None)
    assert kl.two_sample_test(x, y, hull, rng=0).pvalue > 0.05


def test_surprisal_is_the_tail_of_a_gamma_law_fitted_to_the_other_values(rng):
    values = rng.chisquare(6, size=500)
    values[0] = 60
    expected = []
    for at in range(20):
        others = np.delete(values, at)
        z, skew = (values[at] - others.mean()) / others.std(), stats.skew(others)
        skew = np.clip(skew, 0.05, 2.83)
        expected.append(-stats.norm.logsf(6 / skew * (np.cbrt(1 + skew * z / 2) - 1) + skew / 6))
    assert surprisal(values[None])[0, :20] == pytest.approx(expected, rel=0.02, abs=0.17)
    assert surprisal(rng.permutation(values)[None]).max() == pytest.approx(expected[0], rel=0.02)
    assert not surprisal(1 + 1e-15 * values[None]).any()


@pytest.mark.parametrize(("size", "group"), [(100, 1), (600, 1), (600, 3), (2100, 1)])
def test_feature_sums_are_a_product_with_the_labels(size, group, rng):
    groups = np.arange(size) // group
    resampled, marks = resampled_of(np.zeros(size), 30, groups=groups, count=1100)
    features = rng.integers(-99, 99, (size, 35)) / 64
    expected = features.T @ marks[:, groups].T / group
    expected -= expected.mean(axis=1, keepdims=True)
    assert np.abs(feature_sums(resampled, features.__getitem__, Runner()) - expected).max() < 1e-10


@pytest.mark.parametrize("size", [100, 3000])
def test_rounding_does_not_single_out_the_observed_split(size, rng):
    # Swapping within a pair of equal rows changes only the order in which sums are rounded.
    x = np.column_stack([rng.normal(size=(size, 5)), np.arange(size) < size // 3])
    result = kl.two_sample_test(x, x, strata=[*range(size)] * 2, n_resamples=99, rng=0)
    assert result.pvalue == result.column_pvalues.min() == 1


@pytest.mark.parametrize(("size", "width", "group"), [(220, 1, 1), (400, 3, 1), (500, 1, 5)])
def test_one_odd_row_is_no_evidence(size, width, group):
    points = np.zeros((2 * size, width))
    points[0] = 1
    groups = np.arange(2 * size) // group
    result = kl.two_sample_test(points[:size], points[size:], groups=groups, n_resamples=499, rng=0)
    assert min(result.pvalue, *result.column_pvalues) > 0.4


def test_rare_flags_beside_a_small_sample_do_not_drown_the_other_searches(rng):
    table = np.c_[
        rng.normal(size=(1030, 2)), rng.random((1030, 25)) < np.geomspace(0.002, 0.05, 25)
    ]
    table[:30, 0] += 1
    result = kl.two_sample_test(table[:30], table[30:], rng=0)
    assert np.quantile(result.null_distribution, 0.99) < 5.5
    assert result.subsets[0].columns == (0,)
