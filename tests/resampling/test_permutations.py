from collections import Counter
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from kernellearn.pairs import backend
from kernellearn.resampling.design import Design
from kernellearn.resampling.permutations import Permutations


def marks(splits):
    return splits.marks(slice(None)).T > 0


def assert_allowed(design, splits):
    assert np.array_equal(splits[0], design.marked)
    members = np.equal.outer(design.strata, np.unique(design.strata)) * 1
    assert (splits @ members == design.marked @ members).all()


@given(st.lists(st.integers(0, 2), min_size=2, max_size=11), st.data())
def test_enumeration_gives_each_allowed_split_once(strata, data):
    m = data.draw(st.integers(1, len(strata) - 1))
    design = Design.of(m, len(strata) - m, strata=strata)
    splits = marks(Permutations(design).enumerate(10**6))
    assert_allowed(design, splits)
    expected = np.prod([comb(strata.count(s), strata[:m].count(s)) for s in set(strata)])
    assert len(np.unique(splits, axis=0)) == len(splits) == expected == design.count_splits(10**6)


def test_small_splits_are_drawn_uniformly(rng):
    design = Design.of(3, 5, strata=[0, 0, 1, 0, 0, 0, 1, 1])
    splits = marks(Permutations(design).draw(6000, rng))
    assert_allowed(design, splits)
    counts = Counter(map(bytes, splits))
    assert len(counts) == comb(5, 2) * 3
    assert chisquare(list(counts.values())).pvalue > 1e-3


@pytest.mark.parametrize(("m", "n"), [(200, 200), (130, 270), (3, 397), (60, 340), (390, 10)])
def test_large_splits_favour_no_unit_and_no_pair(m, n, rng):
    design = Design.of(m, n)
    splits = marks(Permutations(design).draw(3000, rng))
    assert_allowed(design, splits)
    assert chisquare(splits[1:].sum(axis=0)).pvalue > 1e-3
    together = (splits[1:].T * 1.0 @ splits[1:])[np.triu_indices(400, 1)]
    share = min(m, n) * (min(m, n) - 1) / (400 * 399)
    assert together.var() == pytest.approx(3000 * share * (1 - share), rel=0.1)


def test_large_strata_may_be_mostly_or_wholly_on_one_side(rng):
    design = Design.of(500, 700, strata=np.repeat([0, 1, 0, 2], [300, 200, 10, 690]))
    splits = marks(Permutations(design).draw(200, rng))
    assert_allowed(design, splits)
    assert len(np.unique(splits, axis=0)) == 201


@pytest.mark.parametrize(("m", "n", "count"), [(300, 300, 999), (20, 700, 1100), (500, 130, 3)])
def test_a_seed_gives_the_same_splits_with_and_without_compiled_code(m, n, count, monkeypatch):
    found = []
    for compiles in (True, False):
        monkeypatch.setattr(backend, "compiles", lambda _, answer=compiles: answer)
        rng = np.random.default_rng(5)
        found.append((Permutations(Design.of(m, n)).draw(count, rng).words.tobytes(), rng.random()))
    assert found[0] == found[1]
