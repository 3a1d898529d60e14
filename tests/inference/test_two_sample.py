"""What holds for every method: exact p-values, designs, budgets and arguments."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

import kernellearn as kl
from kernellearn import samples
from kernellearn.inference import asymptotic
from kernellearn.samples import Sample
from tests import reference

GAUSSIANS = kl.Bandwidths(kl.Gaussian())
METHODS = pytest.mark.parametrize("family", [None, GAUSSIANS], ids=["default", "sup"])


@METHODS
def test_the_pvalue_is_never_zero(family):
    result = kl.two_sample_test(np.arange(20), np.arange(20) + 100, family, n_resamples=99, rng=0)
    assert result.pvalue == 0.01
    assert result.null_distribution.shape == (99,)
    assert result.witness([10])[0] > 0 > result.witness([110])[0]


@pytest.mark.parametrize("estimator", ["biased", "unbiased"])
@pytest.mark.parametrize("seed", range(5))
def test_few_splits_are_enumerated_and_ties_count(estimator, seed):
    tenths = np.random.default_rng(seed).integers(1, 4, size=8)
    gram = reference.gaussian_gram(tenths, 1)
    exact = np.array(
        [reference.mmd2(gram, split, estimator) for split in reference.every_split(4, 4)]
    )
    x, y = np.split(tenths / 10, 2)
    result = kl.two_sample_test(x, y, kl.Gaussian(0.1), estimator=estimator)
    assert result.pvalue == np.mean(exact >= exact[0] - 1e-9)
    assert np.sort(result.null_distribution) == pytest.approx(np.sort(exact), abs=1e-12)


def test_the_kernel_is_chosen_anew_for_each_split(rng):
    points = np.append(rng.normal(size=4), rng.normal(2, size=5))
    exact = np.array(
        [
            kl.generalized_mmd(points[s], points[~s], GAUSSIANS).mmd2
            for s in reference.every_split(4, 5)
        ]
    )
    result = kl.two_sample_test(points[:4], points[4:], method="sup")
    assert result.statistic == pytest.approx(exact[0], rel=1e-12)
    assert result.pvalue == np.mean(exact >= exact[0])
    assert np.sort(result.null_distribution) == pytest.approx(np.sort(exact), rel=1e-4)


@METHODS
@pytest.mark.parametrize("size", [30, 300])
def test_equal_samples_give_a_pvalue_of_one(family, size, rng):
    x = rng.normal(size=(size, 2))
    assert kl.two_sample_test(x, x[::-1], family, rng=0).pvalue >= (1 if family else 0.95)
    constant = kl.two_sample_test(np.ones((size, 2)), np.ones((9, 2)), family, rng=0)
    assert (constant.pvalue, constant.statistic) == (1, 0)


@METHODS
def test_a_column_of_mostly_zeros(family, rng):
    x, y = (rng.random((2, 400)) < 0.1) * rng.normal([[1], [3]], 0.3, size=(2, 400))
    assert kl.two_sample_test(x, y, family, rng=0).pvalue < 0.01


@METHODS
def test_units_and_types_do_not_change_the_pvalue(family, rng):
    x, y = rng.integers(0, 100, size=(250, 2)), rng.integers(3, 103, size=(250, 2))
    changes = [np.float64, np.int8, np.float32, lambda a: a * 1e-6, lambda a: a + 1e9]
    pvalues = [kl.two_sample_test(f(x), f(y), family, rng=0).pvalue for f in changes]
    assert 0.002 < pvalues[0] < 0.9
    assert np.ptp(pvalues) <= 0.003


@pytest.mark.parametrize("family", [None, GAUSSIANS, kl.Polynomial(2)])
def test_one_seed_gives_one_answer_on_any_number_of_threads(family, rng):
    x, y = rng.normal(size=(2, 600, 3))
    before = np.random.get_state()[1].copy(), x.copy()  # noqa: NPY002
    one, three = (kl.two_sample_test(x, y, family, rng=5, n_jobs=jobs) for jobs in (1, 3))
    assert one.pvalue == three.pvalue
    assert one.null_distribution == pytest.approx(three.null_distribution, rel=1e-5)
    assert np.array_equal(np.random.get_state()[1], before[0])  # noqa: NPY002
    assert np.array_equal(x, before[1])


def grouped(rng):
    groups = np.repeat(np.arange(16), rng.integers(1, 8, 16))
    rows = rng.normal(size=(16, 2))[groups] + 0.3 * rng.normal(size=(len(groups), 2))
    return rows[groups < 7], rows[groups >= 7], {"groups": groups}


def paired(rng):
    return *(rng.normal(size=(15, 2)) + 0.2 * rng.normal(size=(2, 15, 2))), {
        "strata": [*range(15)] * 2
    }


def confounded(rng):
    strata = np.repeat([0, 1, 0, 1], [12, 4, 4, 12])
    return *np.split(rng.normal(3 * strata), 2), {"strata": strata}


def groups_in_strata(rng):
    groups = np.repeat(np.arange(16), 2)
    strata = np.repeat([0, 1, 0, 1], [12, 4, 4, 12])
    rows = rng.normal(size=16)[groups] + rng.normal(3 * strata, 0.2)
    return *np.split(rows, 2), {"groups": groups, "strata": strata}


NULLS = {
    "unequal": lambda rng: (rng.normal(size=(5, 2)), rng.normal(size=(30, 2)), {}),
    "ties": lambda rng: (*rng.integers(4, size=(2, 15, 2)), {}),
    "budget": lambda rng: (*rng.normal(size=(2, 20, 2)), {"max_pairs": 300}),
    "grouped": grouped,
    "paired": paired,
    "confounded": confounded,
    "groups in strata": groups_in_strata,
}


def assert_uniform(pvalues, resamples):
    """The lower tail and the mean lie where a uniform rank's do 999 times in 1,000."""
    reference.assert_level(pvalues, 0.2)
    expected = (resamples + 2) / (2 * resamples + 2)
    assert abs(np.mean(pvalues) - expected) < 3.3 / np.sqrt(12 * len(pvalues))


@METHODS
@pytest.mark.parametrize("null", NULLS)
def test_the_level_holds(family, null, rng):
    if family and null == "paired":
        # Over all bandwidths, most splits of close pairs tie at the limit of bandwidth 0.
        family = kl.Bandwidths(kl.Gaussian(), 0.5, 8)
    draws = (NULLS[null](rng) for _ in range(80))
    pvalues = [
        kl.two_sample_test(x, y, family, n_resamples=19, rng=rng, **design).pvalue
        for x, y, design in draws
    ]
    assert_uniform(pvalues, 19)
    # The check must be able to fail: p-values twice or half as large do not pass it.
    for wrong in (np.minimum(2 * np.array(pvalues), 1), np.array(pvalues) / 2):
        with pytest.raises(AssertionError):
            assert_uniform(wrong, 19)


def test_the_supremum_keeps_its_level_in_a_thousand_columns(rng):
    draws = rng.normal(size=(80, 2, 12, 1000))
    pvalues = [
        kl.two_sample_test(x, y, GAUSSIANS, n_resamples=39, rng=rng).pvalue for x, y in draws
    ]
    reference.assert_level(pvalues, 0.15)
    assert min(pvalues) <= 0.05


@pytest.mark.parametrize("null", [grouped, confounded])
def test_ignoring_the_design_breaks_the_level(null, rng):
    pvalues = [
        kl.two_sample_test(*null(rng)[:2], n_resamples=99, blocks=1, rng=rng).pvalue
        for _ in range(60)
    ]
    assert np.mean(np.array(pvalues) <= 0.05) > 0.3


@METHODS
def test_pairing_reveals_a_small_shift(family, rng):
    x = rng.normal(size=40)
    y = x + rng.normal(0.15, 0.05, size=40)
    options = {"estimator": "unbiased", "rng": 0}
    family = family and kl.Bandwidths(kl.Gaussian(), 0.5, 2)
    assert kl.two_sample_test(x, y, family, **options).pvalue > 0.2
    assert kl.two_sample_test(x, y, family, strata=[*range(40)] * 2, **options).pvalue < 0.01


def test_the_witness_outlives_changes_to_the_samples(rng):
    x, y = pd.Series(rng.normal(size=20)), rng.normal(size=20)
    result = kl.two_sample_test(x, y, rng=0)
    before = result.witness([0, 1])
    x.iloc[:], y[:] = 5.0, 7.0
    assert np.array_equal(result.witness([0, 1]), before)


def test_a_memory_map_is_read_in_blocks(tmp_path, rng, monkeypatch):
    np.save(tmp_path / "points.npy", rng.normal(size=(20_000, 60)).astype(np.float32))
    points = np.load(tmp_path / "points.npy", mmap_mode="r")
    converted, values = [], Sample.values.fget
    monkeypatch.setattr(Sample, "values", property(lambda s: converted.append(len(s)) or values(s)))
    monkeypatch.setattr(samples, "_BLOCK_CELLS", 1 << 16)
    options = {"max_pairs": 10**6, "n_resamples": 19, "rng": 0}
    result = kl.two_sample_test(points[:10_000], points[10_000:], **options)
    assert result.witness(points[:3]).shape == (3,)
    assert max(converted) <= 5000


def test_the_default_test_refuses_more_values_than_fit():
    with pytest.raises(kl.InputError, match="room for 828 splits"):
        kl.two_sample_test(*np.ones((2, 10, 80_000)))


def test_a_budget_that_misses_the_smaller_sides_pairs_says_so_and_stays_centred(rng):
    x, y = rng.normal(size=(4, 2)), rng.normal(size=(3000, 2))
    options = {"estimator": "unbiased", "max_pairs": 50_000, "n_resamples": 99, "rng": 0}
    with pytest.warns(UserWarning, match="among the 4 points of the smaller side"):
        result = kl.two_sample_test(x, y, kl.Gaussian(5), **options)
    assert abs(np.median(result.null_distribution)) < 0.05


def test_ties_that_come_from_rounding_are_refused(rng):
    x, y = rng.normal(size=(2, 200))
    with pytest.raises(kl.InputError, match="nearly the same"):
        kl.two_sample_test(1e-6 * x, 1e-6 * y, kl.Gaussian(1), rng=0)


def test_the_witness_weighs_groups_equally():
    x, y = [0, 0, 0, 1, 2, 3], [5, 6, 7, 8]
    result = kl.two_sample_test(x, y, kl.Linear(), groups=[*"aaabcdefgh"])
    assert result.witness([1.0]) == pytest.approx([1.5 - 6.5])


def test_weak_designs_are_refused_or_mended(rng):
    with pytest.raises(kl.InputError, match="least p-value possible is 1,"):
        kl.two_sample_test([1, 2, 3], [7, 8, 9], strata=list("aaabbb"))
    groups = np.repeat(np.arange(20), [1] * 10 + [15] * 10)
    result = kl.two_sample_test(rng.normal(size=10), rng.normal(size=150), groups=groups)
    assert "evening them out leaves out 140 rows" in result.notes[0]


def test_a_budget_is_reported_and_a_sorted_sample_does_not_bias_it(rng):
    x, y = np.sort(rng.normal(size=1500)), np.sort(rng.normal(0.5, size=1500))
    result = kl.two_sample_test(x, y, kl.Gaussian(), max_pairs=300_000, n_resamples=99, rng=0)
    assert 0.9 * 300_000 < result.fraction_of_pairs * 3000 * 2999 / 2 <= 300_000
    assert result.statistic == pytest.approx(kl.mmd(x, y, kl.Gaussian()).mmd2, rel=0.1)
    assert kl.two_sample_test(x[::30], y[::30], max_pairs=1e9).fraction_of_pairs == 1


@pytest.mark.parametrize(("width", "m"), [(1, 200), (30, 60)])
@pytest.mark.parametrize("estimator", ["biased", "unbiased"])
def test_the_asymptotic_null_agrees_with_permutations(width, m, estimator, rng):
    x, y = rng.normal(size=(m, width)), rng.normal(0.12, size=(400 - m, width))
    options = {"estimator": estimator, "n_resamples": 4000, "rng": 0}
    limit = kl.two_sample_test(x, y, kl.Gaussian(3), null="asymptotic", **options)
    exact = kl.two_sample_test(x, y, kl.Gaussian(3), **options)
    assert limit.statistic == pytest.approx(exact.statistic)
    assert limit.pvalue == pytest.approx(exact.pvalue, abs=0.04)
    quantiles = [np.quantile(r.null_distribution, [0.5, 0.95]) for r in (limit, exact)]
    assert np.abs(quantiles[0] - quantiles[1]).max() < 0.3 * exact.null_distribution.std()


def test_asymptotic_pvalues_go_far_below_the_permutations(rng):
    x, y = rng.normal(size=200), rng.normal(1, size=200)
    assert 0 < kl.two_sample_test(x, y, kl.Gaussian(), null="asymptotic").pvalue < 1e-10
    assert kl.two_sample_test(0 * x, 0 * y, kl.Gaussian(), null="asymptotic").pvalue == 1


@pytest.mark.parametrize("degrees", [1, 3, 40])
@pytest.mark.parametrize("tail", [0.9, 0.05, 1e-4, 1e-30, "mean"])
def test_the_saddlepoint_tail_is_that_of_a_chi_square(degrees, tail):
    value = degrees if tail == "mean" else chi2.isf(tail, degrees)
    found = asymptotic.upper_tail(np.ones(degrees), value - degrees)
    assert found == pytest.approx(
        chi2.sf(value, degrees), rel=0.15 if degrees == 1 else 0.05, abs=0
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "best"}, "method must be one of"),
        ({"null": "bootstrap"}, "null must be one of"),
        ({"n_resamples": 0}, "n_resamples must be a whole number"),
        ({"n_resamples": 10**9}, "Lower it"),
        ({"max_pairs": 3}, "Allow at least 20"),
        ({"executor": "dask"}, "executor must be"),
        ({"groups": [1, 2]}, "10 labels.*got 2"),
        ({"strata": "site"}, "'site', which is not a column"),
        ({"strata": np.ones((10, 2))}, "flat list"),
        ({"groups": [0, 1, 2, 3, "m", "m", 6, 7, 8, 9]}, "Group 'm' has rows in both x and y"),
        ({"groups": [0, 0, *range(1, 9)], "strata": [0, 1] * 5}, "Group 0 .* several strata"),
        ({"groups": [0, 1, np.nan, *range(3, 10)]}, "no label for row 2"),
        ({"groups": [0] * 5 + [1, 2, 3, 4, 5]}, "least p-value possible is 0.167"),
        ({"null": "asymptotic"}, "one kernel"),
        ({"null": "asymptotic", "family": GAUSSIANS}, "one kernel"),
        ({"null": "asymptotic", "family": kl.Linear(), "strata": [0] * 10}, "cannot take strata"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(kl.InputError, match=message):
        kl.two_sample_test(range(5), range(5, 10), **options)
