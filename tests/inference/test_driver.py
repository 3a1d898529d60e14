"""The driver and the p-values, apart from any one test."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kernellearn as kl
from kernellearn.inference.driver import (
    Evaluation,
    Options,
    Statistic,
    adjusted_pvalues,
    pvalue,
    run_test,
)
from kernellearn.pairs.labellings import Labellings
from kernellearn.pairs.resampled_mmd import resampled_mmd
from kernellearn.pairs.tiling import Tiling
from kernellearn.resampling.base import Resampler
from kernellearn.runtime.runner import Runner
from kernellearn.samples import as_sample
from tests import reference


class Orders(Resampler):
    def draw(self, count, rng):
        return np.array([range(5), *(rng.permutation(5) for _ in range(count))])

    def enumerate(self, at_most):
        return np.array(list(permutations(range(5)))) if at_most >= 120 else None


class Trend(Statistic):
    least_resamples = 50

    def evaluate(self, pooled, resamples):
        return Evaluation(pooled.points.numbers[resamples, 0] @ np.arange(5), offset=7)


@pytest.mark.parametrize(
    ("asked", "counted", "null"), [(9, 10, 9), (118, 119, 118), (119, 120, 120)]
)
def test_resamples_need_not_be_splits_and_only_those_asked_for_count(asked, counted, null):
    options = Options.of(5, n_resamples=asked, rng=0)
    outcome = run_test(as_sample(range(5)), Orders(), Trend(), options)
    values = outcome.evaluation.values
    assert (outcome.counted, len(values)) == (counted, max(counted, 51))
    assert outcome.pvalue == np.mean(values[:counted] == 30)
    assert np.array_equal(outcome.null_distribution, 7 + values[counted - null : counted])


def test_values_within_their_rounding_are_tied():
    assert pvalue(np.array([1, 0.9, 0.7, 2])) == 0.5
    assert pvalue(np.array([1, 0.9, 0.7, 2]), 0.06) == 0.75


@given(st.lists(st.lists(st.integers(0, 5), min_size=6, max_size=6), min_size=1, max_size=4))
def test_an_adjusted_pvalue_is_the_share_of_resamples_in_which_any_statistic_reaches_it(rows):
    values = np.array(rows, float)
    expected = [(values >= row[0]).any(axis=0).mean() for row in values]
    assert list(adjusted_pvalues(values[:, 0], values.max(axis=0))) == expected


@pytest.mark.parametrize("rows", [30, 500])
def test_splits_may_mark_different_numbers_of_rows(rows, rng):
    points, marks = rng.normal(size=(rows, 2)), rng.random((rows, 20)) < 0.5
    marks[:, 0] = np.arange(rows) < rows // 2
    tiling, splits = Tiling.of(np.arange(rows)), Labellings.of(marks)
    mmd = resampled_mmd(as_sample(points), tiling, splits, "unbiased", Runner())
    gram = reference.gaussian_gram(points, 1)
    expected = np.array([reference.mmd2(gram, split, "unbiased") for split in marks.T])
    found = mmd.evaluate([kl.Gaussian(h) for h in range(1, 6)]).values[0]
    assert np.abs(found - expected).max() < 0.02 * expected.std()
