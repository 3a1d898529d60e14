"""Trees as a family: against exhaustive searches, and wherever a family may stand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kernellearn as kl
from kernellearn.families.forest import Binned
from kernellearn.objectives import MMD, Alignment, Evidence, Margin, Ridge
from kernellearn.pairs import tree_loops


def splits(column):
    """Every way to cut a column at a threshold, with its blanks on either side."""
    for threshold in [-np.inf, *np.unique(column[~np.isnan(column)])]:
        yield column <= threshold
        yield (column <= threshold) | np.isnan(column)


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from([0, 0.3]))
def test_the_best_stump_is_the_best_of_all(seed, blank):
    rng = np.random.default_rng(seed)
    z = np.where(rng.random((21, 3)) < blank, np.nan, rng.normal(size=(21, 3)).round(1))
    signs = np.repeat([1 / 9, -1 / 12], [9, 12])
    best = kl.generalized_mmd(pd.DataFrame(z[:9]), pd.DataFrame(z[9:]), kl.Partitions(1))
    values = [2 * signs[side].sum() ** 2 for column in z.T for side in splits(column)]
    assert (best.status, best.mmd2) == ("optimal", pytest.approx(max(values)))


def greedy_cells(bins, slope, rows, depth, ridge):
    def score(cells):
        return sum(slope[cell].sum() ** 2 / (len(cell) + ridge) for cell in cells)

    columns = np.where(bins[rows] == 0, np.nan, bins[rows]).T
    cuts = [[rows[s], rows[~s]] for c in columns for s in splits(c) if 0 < s.sum() < len(rows)]
    best = max([[rows], *cuts], key=score)
    if not depth or len(best) == 1:
        return [rows.tolist()]
    return [cell for side in best for cell in greedy_cells(bins, slope, side, depth - 1, ridge)]


@pytest.mark.parametrize("is_compiled", [True, False])
@pytest.mark.parametrize(("seed", "depth", "ridge"), [(0, 1, 1.0), (1, 3, 0.1), (2, 5, 4.0)])
def test_a_tree_is_the_one_that_a_slow_greedy_search_grows(
    seed, depth, ridge, is_compiled, monkeypatch
):
    for name, function in [] if is_compiled else [*vars(tree_loops).items()]:
        if hasattr(function, "py_func"):
            monkeypatch.setattr(tree_loops, name, function.py_func)
    rng = np.random.default_rng(seed)
    bins, slope = rng.integers(9, size=(50, 3)), rng.normal(size=50)
    rows = Binned.of(bins, [], [])
    with np.errstate(over="ignore"):
        leaves = rows.leaves(rows.grow(slope, depth, ridge), depth)
    found = [np.flatnonzero(leaves == leaf).tolist() for leaf in np.unique(leaves)]
    assert sorted(found) == sorted(greedy_cells(bins, slope, np.arange(50), depth, ridge))


@pytest.mark.parametrize("estimator", ["biased", "unbiased"])
def test_the_value_is_the_mmd_of_the_tree_and_its_features_are_exact(estimator, rng):
    x, y = rng.normal(size=(40, 3)), rng.normal(size=(50, 3)) * [1, 3, 1]
    best = kl.generalized_mmd(x, y, kl.Partitions(3), estimator=estimator)
    assert best.status == "local"
    assert best.mmd2 == pytest.approx(kl.mmd(x, y, best.kernel, estimator=estimator).mmd2)
    assert best.mmd2 >= kl.generalized_mmd(x, y, kl.Partitions(1), estimator=estimator).mmd2 - 1e-12
    features = best.kernel.features(y)
    assert features.nnz == len(y)
    np.testing.assert_array_equal((features @ features.T).toarray(), best.kernel(y))


@pytest.mark.parametrize("objective", [MMD(), Alignment(), Ridge(0.1), Margin(), Evidence()])
@pytest.mark.parametrize("in_a_hull", [False, True])
def test_a_rule_is_learned_under_every_objective(objective, in_a_hull, rng):
    x = rng.uniform(size=(300, 3))
    y = (x[:, 0] > 0.3) & (x[:, 2] < 0.7)
    family = kl.ConvexHull([kl.Partitions(2)]) if in_a_hull else kl.Partitions(2)
    gram = kl.learn_kernel(x[:80], y[:80], family, objective=objective).kernel(x[80:], x[:80])
    nearer = gram[:, y[:80]].mean(axis=1) > gram[:, ~y[:80]].mean(axis=1)
    assert np.mean(nearer == y[80:]) > 0.9


def test_one_split_parts_hundreds_of_levels(rng):
    codes, sides = np.arange(1200) % 300, rng.random(300) < 0.5
    table = pd.DataFrame({"shop": pd.Categorical(codes)})
    best = kl.generalized_mmd(table[sides[codes]], table[~sides[codes]], kl.Partitions(1))
    assert best.mmd2 == pytest.approx(2)


def test_a_pair_of_categories_is_found_where_neither_tells(rng):
    codes, sides = rng.integers(15, size=(2, 2500)), rng.random((15, 15)) < 0.5
    table, y = pd.DataFrame({"a": codes[0], "b": codes[1]}, dtype="category"), sides[*codes]
    model = kl.KernelClassifier(kl.Partitions(1)).fit(table[:2000], y[:2000])
    assert model.score(table[2000:], y[2000:]) > 0.97


def test_a_test_with_trees_keeps_its_level_and_finds_a_rule():
    def pvalue(seed, differ):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame({"size": rng.normal(size=80), "shop": rng.choice([*"abcdefgh"], 80)})
        table.loc[rng.random(80) < np.repeat([0.1, 0.6 if differ else 0.1], 40), "size"] = np.nan
        options = {"n_resamples": 19, "rng": seed, "blocks": 1}
        return kl.two_sample_test(table[:40], table[40:], kl.Partitions(3), **options).pvalue

    assert 0.35 < np.mean([pvalue(seed, False) for seed in range(20)]) < 0.7
    assert pvalue(0, True) == 0.05


@pytest.mark.parametrize("depth", [0, 1.5, "deep"])
def test_a_bad_depth_is_refused(depth):
    with pytest.raises(kl.InputError, match="max_depth"):
        kl.Partitions(depth)
