import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from kernellearn.ranks import mid_ranks, normal_scores


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2), st.integers(1, 3)), min_size=1))
def test_a_rank_is_the_weight_below_within_the_stratum(rows):
    values, strata, weights = np.transpose(rows)
    peers = (strata[:, None] == strata) * weights
    expected = (peers * (np.sign(values[:, None] - values) + 1) / 2).sum(axis=1) / peers.sum(axis=1)
    assert mid_ranks(values, strata, weights) == pytest.approx(expected)


@pytest.mark.parametrize("rows", [9, 300])
def test_normal_scores_of_a_table_are_scipys(rows, rng):
    table = rng.normal(size=(rows, 2)).round(1)
    expected = stats.norm.ppf((stats.rankdata(table, axis=0) - 0.5) / rows)
    assert normal_scores(mid_ranks(table)) == pytest.approx(expected)
    assert normal_scores(mid_ranks(table[:, 0])) == pytest.approx(expected[:, 0])


def test_the_columns_of_a_table_are_ranked_as_each_is_alone(rng):
    table, strata, weights = rng.normal(size=(30, 80)).round(1), np.arange(30) % 3, rng.random(30)
    table[rng.random(table.shape) < 0.1] = np.nan
    expected = np.column_stack([mid_ranks(column, strata, weights) for column in table.T])
    assert mid_ranks(table, strata, weights) == pytest.approx(expected)
