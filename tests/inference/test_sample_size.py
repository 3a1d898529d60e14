"""`sample_size`, against the rows that a t-test needs."""

import math

import numpy as np
import pytest
from scipy.stats import norm

import kernellearn as kl
from kernellearn.inference import sample_size


def normal(rows, rng):
    """A sample without luck: the normal quantiles, in a random order."""
    return rng.permutation(norm.ppf((np.arange(rows) + 0.5) / rows))


@pytest.fixture(autouse=True)
def _few_subsamples(monkeypatch):
    monkeypatch.setattr(sample_size, "_ROUNDS", (3, 10))


def test_a_clear_pilot_asks_for_somewhat_more_than_a_t_test_needs(rng):
    result = kl.sample_size(normal(80, rng), normal(120, rng) + 1)
    # The t-test, which knows where to look, needs 17 rows a side.
    assert 17 <= result.rows <= 32
    assert result.interval[0] < result.rows < result.interval[1] < 100
    assert f"about {result.rows} rows a side" in str(result)
    assert result.plot().axes[0].get_title() == "Power"


def test_a_pilot_that_is_barely_significant_asks_for_many_more_rows(rng):
    x, y = normal(40, rng), normal(40, rng) + 0.68
    result = kl.sample_size(x, y)
    assert 0.005 < result.pvalue < 0.05
    assert result.rows > 80
    assert kl.sample_size(x, y, power=0.95, alpha=0.01).rows > 1.5 * result.rows


def test_pairs_need_fewer_rows(rng):
    before = 5 * normal(40, rng)
    result = kl.sample_size(before, before + normal(40, rng) + 2, strata=[*range(40)] * 2)
    assert 6 <= result.rows <= 20


def test_a_pilot_that_shows_nothing_gives_a_lower_bound(rng):
    result = kl.sample_size(normal(50, rng), normal(50, rng) + 0.1)
    assert result.is_lower_bound
    assert 50 < result.rows < 1570
    assert result.interval == (result.rows, math.inf)
    with pytest.raises(kl.InputError, match="power must be above alpha"):
        kl.sample_size([1, 2], [3, 4], power=0.01)
