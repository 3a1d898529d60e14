import pickle
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import kernellearn as kl
from kernellearn.inference.driver import Pooled
from kernellearn.inference.fused import surprisal
from kernellearn.inference.scaling import gaussians_for
from kernellearn.inference.several import AgainstRest, adjust_over_pairs
from kernellearn.pairs.tiling import Tiling
from kernellearn.resampling import sizes
from kernellearn.resampling.orders import Assignments
from kernellearn.runtime.runner import Runner
from kernellearn.samples import as_sample

GAUSSIAN = kl.Gaussian()


def quick(samples, **options):
    return kl.k_sample_test(samples, GAUSSIAN, **{"n_resamples": 99, "rng": 0, **options})


def ranked(statistic, null):
    pvalue = (1 + (null >= statistic).sum()) / (1 + len(null))
    return SimpleNamespace(statistic=statistic, null_distribution=null, pvalue=pvalue)


def test_the_adjustment_is_holms_where_the_resamples_resolve_it(rng):
    nulls = rng.exponential([[1], [10], [0.1], [5]], size=(4, 50_000))
    chances = [0.02, 0.005, 0.3, 0.025]
    tests = [ranked(np.quantile(n, 1 - p), n) for n, p in zip(nulls, chances, strict=True)]
    assert adjust_over_pairs(tests) == pytest.approx([0.06, 0.02, 0.3, 0.06], rel=0.1)
    assert adjust_over_pairs(tests, most_true=1) == pytest.approx(chances, rel=0.01)


def test_the_adjustment_holds_the_level_over_more_pairs_than_resamples(rng):
    def smallest(first):
        values = rng.chisquare(3, size=(30, 20))
        values[0, 0] += first
        return adjust_over_pairs([ranked(row[0], row[1:]) for row in values]).min()

    assert smallest(1000) == 0.05
    assert sum(smallest(0) <= 0.05 for _ in range(200)) <= 17


def test_the_default_names_the_sample_that_differs(rng):
    alike = rng.normal(size=(50, 2)) + 0.3 * rng.normal(size=(3, 50, 2))
    samples = dict(zip("abc", alike, strict=True))
    samples["c"][:, 1] += 1.5
    result = kl.k_sample_test(samples, rng=0)
    assert list(result.pairs) == [("a", "b"), ("a", "c"), ("b", "c")]
    same, *different = result.pairs.values()
    assert result.pvalue == different[0].pvalue == different[1].pvalue == 0.001
    assert same.pvalue > 0.05
    assert min(pair.mmd2 for pair in different) > 0.02 > same.mmd2
    assert different[0].test.column_pvalues.argmin() == 1
    lines = str(pickle.loads(pickle.dumps(result))).splitlines()
    assert lines[0] == "The samples differ (p = 0.001)."
    assert lines[-1].startswith("a v b")
    assert [text.get_text() for text in result.plot().axes[1].texts].count("0.001*") == 4
    plt.close("all")


def test_many_pairs_are_screened_and_those_that_stand_out_get_the_default_test(rng):
    samples = rng.normal(size=(11, 40, 2))
    samples[3, :, 0] += 2
    # No screen sees rounding.
    samples[7, :, 1] = (2 * samples[7, :, 1]).round() / 2
    result = kl.k_sample_test(samples, n_resamples=199, rng=0)
    flagged = {names for names, pair in result.pairs.items() if pair.pvalue <= 0.05}
    assert flagged == {names for names in result.pairs if {3, 7} & {*names}}
    assert result.pairs[0, 3].test.column_pvalues.argmin() == 0
    assert "All 55 pairs were screened" in result.notes[-1]
    assert sum(pair.test.column_pvalues is not None for pair in result.pairs.values()) <= 22


def test_the_analysis_of_variance_follows_its_definition(rng):
    sizes = np.array([6, 9, 25])
    sides, points = np.repeat([0, 1, 2], sizes), as_sample(rng.normal(size=(40, 2)))
    resamples = Assignments(np.arange(40), 0 * sides, sides).draw(60, rng)
    pooled = Pooled(points, Tiling.of(np.arange(40)), Runner(1), rng)
    found = AgainstRest(None, sizes, with_anova=True)._anova(pooled, resamples)[1]

    gram = gaussians_for(points, 4)[0](points)
    # The labelling of a sample with over half of the rows marks the rest.
    marks = [labelling.marks(slice(None), float) for labelling in resamples]
    marks[2] = 1 - marks[2]
    between = sum(
        np.einsum("ib,ij,jb->b", m, gram, m) / n for m, n in zip(marks, sizes, strict=True)
    )
    assert np.corrcoef(found, surprisal(between[None])[0])[0, 1] > 0.99


def test_a_control_comes_first_in_its_pairs_alone(rng):
    samples = [
        pd.DataFrame(rng.normal([s, 0], size=(n, 2))) for s, n in [(2, 20), (0, 30), (0, 25)]
    ]
    result = quick(samples, control=1)
    assert list(result.pairs) == [(1, 0), (1, 2)]
    for (first, second), pair in result.pairs.items():
        assert pair.mmd2 == pytest.approx(kl.mmd(samples[first], samples[second], GAUSSIAN).mmd2)
        assert pair.pvalue >= max(result.pvalue, pair.test.pvalue)
    assert result.pairs[1, 0].test.witness([[0, 0]]) > 0


def test_two_samples_get_the_two_sample_test(rng):
    x, y = rng.normal([[0], [0.4]], size=(2, 30))
    result = quick([x, y])
    expected = kl.two_sample_test(x, y, GAUSSIAN, n_resamples=99, rng=0).pvalue
    assert result.pvalue == result.pairs[0, 1].pvalue == expected


def test_the_levels_hold_overall_and_beside_samples_that_differ(rng):
    overall = pair = 0
    for _ in range(30):
        a, b, c = rng.normal(size=(3, 12))
        overall += quick([a, b, c[:7]], rng=rng).pvalue <= 0.1
        pair += quick([a, b, 0.01 * rng.normal(size=40)], rng=rng).pairs[0, 1].pvalue <= 0.1
    assert overall <= 7
    assert pair <= 7


@pytest.mark.filterwarnings("ignore:This design allows only")
def test_samples_too_small_for_any_pair_still_differ_overall(rng):
    result = quick([rng.normal(2 * at, 0.5, size=3) for at in range(6)])
    assert result.pvalue <= 0.05 < min(pair.pvalue for pair in result.pairs.values())


def test_groups_strata_and_blocks_reach_every_comparison(rng):
    groups = np.repeat(np.arange(24), 8)
    means = rng.normal(size=8) + np.array([[0], [0.3], [0.6]])
    samples = list(means.repeat(8, axis=1))
    assert quick(samples, blocks=1).pvalue <= 0.05 < quick(samples, groups=groups).pvalue

    samples = list(rng.normal(size=20) + rng.normal([[0], [0], [0.2]], 0.05, size=(3, 20)))
    pairs = quick(samples, strata=[*range(20)] * 3, control=2).pairs
    assert pairs[2, 0].pvalue <= 0.05 < quick(samples).pvalue

    samples = list(lfilter([0.44], [1, -0.9], rng.normal(size=(3, 200))))
    plain, blocked = quick(samples, blocks=1), quick(samples)
    assert plain.pvalue <= 0.05 < min(pair.test.pvalue for pair in blocked.pairs.values())
    assert "blocks of" in str(blocked)


def test_strings_are_taken_and_odd_keys_print_safely(rng):
    shares = {"a\x1b": 0.3, "$b$": 0.3, 3: 0.7}
    samples = {
        key: ["".join(rng.choice(["a", "b"], 20, p=[p, 1 - p])) for _ in range(15)]
        for key, p in shares.items()
    }
    result = kl.k_sample_test(samples, kl.Spectrum(2), method="fused", rng=0)
    assert result.pairs["$b$", 3].pvalue < 0.05 < result.pairs["a\x1b", "$b$"].pvalue
    assert "a\\x1b v 3" in str(result)


X = np.arange(12.0)


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        ([X], {}, "at least two samples"),
        (np.ones((5, 3)), {}, "list or a dict"),
        ({"a": X, "b": [1, np.inf]}, {}, r"samples\['b'\] has inf at row 1"),
        ([X, X, np.ones((5, 2))], {}, r"samples\[2\] has 2 columns but samples\[0\] has 1"),
        ([X, X, [1.0]], {}, r"samples\[2\] has only one row"),
        ([X, X, X], {"control": "a"}, r"choose from \[0, 1, 2\]"),
        ([X, X, X], {"control": X}, "names none of the samples"),
        ([X, X, X], {"groups": np.arange(36) // 5}, "several samples"),
        ([X, X, X], {"method": "best"}, "method must be one of"),
        ([X] * 101, {}, "5,050 pairs"),
    ],
)
def test_bad_input_is_refused(samples, options, message):
    with pytest.raises(kl.InputError, match=message):
        kl.k_sample_test(samples, **options)


def test_several_large_samples_take_a_smaller_budget_than_two(rng, monkeypatch):
    monkeypatch.setattr(sizes, "_PAIRS_TIMES_COLUMNS", 10**8)
    samples = rng.normal(size=(2, 400, 1))
    (pair,) = kl.k_sample_test(samples, n_resamples=99, rng=0).pairs.values()
    assert pair.test.fraction_of_pairs < 0.6
    assert kl.two_sample_test(*samples, n_resamples=99, rng=0).fraction_of_pairs == 1
