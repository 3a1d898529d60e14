"""The default test finds differences that hide, and names the columns that they are in."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri

import kernellearn as kl
from kernellearn.inference.default.ranks import CODE_SCORES, ByteRanks, as_written
from kernellearn.inference.default.statistic import Default
from kernellearn.inference.driver import Pooled
from kernellearn.runtime.runner import Runner
from tests import reference
from tests.pairs.test_resampled import resampled_of


def run(x, y, **options):
    """The test's result, once it has been checked for what every result must satisfy."""
    result = kl.two_sample_test(x, y, **{"n_resamples": 499, "rng": 0, **options})
    assert result.column_pvalues.min() >= result.pvalue
    pvalues = [subset.pvalue for subset in result.subsets]
    assert pvalues == sorted(pvalues)
    for subset in result.subsets:
        assert result.pvalue <= subset.pvalue <= options.get("alpha", 0.05)
        assert not any(set(other.columns) < set(subset.columns) for other in result.subsets)
        frames = map(pd.DataFrame, (x, y))
        shares = [subset.contains(lambda c, f=f: f[c].to_numpy()).mean() for f in frames]
        assert {"blocks", "strata"} & {*options} or subset.shares == pytest.approx(shares)
    return result


def found(result):
    return [(subset.kind, set(subset.columns)) for subset in result.subsets]


def test_a_three_way_dependence_is_traced_to_its_three_columns(rng):
    x, y = rng.normal(size=(2, 300, 40))
    y[:200, 31] = np.abs(y[:200, 31]) * np.sign(y[:200, 4] * y[:200, 17])
    result = run(x, y)
    assert found(result) == [("dependence", {4, 17, 31})]
    assert "of the 9,880 triples" in result.notes[0]


def test_a_pair_is_found_among_hundreds_of_columns_and_the_screen_is_reported(rng):
    x, y = rng.normal(size=(2, 200, 300))
    y[:, 250] = rng.choice([-0.95, 0.95], 200) * y[:, 7] + 0.3 * y[:, 250]
    result = run(x, y)
    assert found(result) == [("dependence", {7, 250})]
    assert "of the 44,850 pairs" in result.notes[0]


def test_a_lost_subgroup_is_given_in_the_columns_own_units(rng):
    names = ["alcohol", "sugar", "pH", "acid"]
    x, y = (
        pd.DataFrame(rng.normal([10, 5, 3.2, 7], [1, 2, 0.1, 1], (1500, 4)), columns=names)
        for _ in "xy"
    )
    y = y[~((y.alcohol > 10.7) & (y.pH < 3.15))]
    (subset,) = run(x, y).subsets
    assert (subset.kind, subset.columns) == ("box", ("alcohol", "pH"))
    assert subset.conditions[0].low == pytest.approx(10.7, abs=0.15)
    assert subset.conditions[1].high == pytest.approx(3.15, abs=0.015)
    assert subset.description.startswith("alcohol above 10.")
    assert " and pH below 3.1" in subset.description
    assert pickle.loads(pickle.dumps(subset)) == subset


def test_a_subgroup_may_be_one_code_of_a_category(rng):
    x, y = (np.c_[rng.integers(5, size=700), rng.normal(size=(700, 3))] for _ in "xy")
    y[y[:, 0] == 2, 3] += 1.3
    (subset,) = run(x, y).subsets
    assert subset.description.startswith("column 0 is 2 and column 3 ")


@pytest.mark.parametrize("shift", [0.6, 5])
@pytest.mark.parametrize("correlation", [0, 0.9])
def test_shifted_columns_are_reported_alone_and_not_their_supersets(shift, correlation, rng):
    own, common = rng.normal(size=(2, 400, 6)), rng.normal(size=(2, 400, 1))
    x, y = np.sqrt(1 - correlation) * own + np.sqrt(correlation) * common
    y[:, [1, 4]] += shift
    assert sorted(subset.columns for subset in run(x, y).subsets) == [(1,), (4,)]


def test_a_spike_is_named_by_its_value(rng):
    x, y = rng.normal(size=(2, 500, 6))
    y[:25, 2] = 0
    result = run(x, y)
    assert result.subsets[0].description == "column 2 is 0: 0% of x, 5% of y"
    assert result.column_pvalues[2] == result.pvalue == 0.002


@pytest.mark.parametrize(("digits", "step"), [(0, 5), (12, 2)])
def test_rounding_is_named_by_its_step(digits, step, rng):
    x, y = rng.normal(100, 20, size=(2, 400, 4)).round(digits)
    y[:200, 1] = step * np.round(y[:200, 1] / step)
    (subset,) = run(x, y).subsets
    assert subset.kind == "rounding"
    assert subset.description.startswith(f"column 1 a multiple of {step}: ")


@pytest.mark.parametrize("stored", [np.float32, lambda values: values.round(5)])
def test_the_format_of_a_file_is_no_difference(stored, rng):
    continuous, cents = rng.normal(size=(2, 6000)), rng.integers(50, size=(2, 6000)) / 100
    x, y = np.stack([continuous, cents], axis=2)
    assert run(x, stored(y), max_pairs=10**5).pvalue > 0.05


def test_a_tail_of_a_few_rows(rng):
    x, y = rng.normal(size=(2, 800, 5))
    y[:28, 3] = 4 + rng.random(28)
    (subset,) = run(x, y).subsets
    assert (subset.kind, subset.columns) == ("range", (3,))
    assert 2.3 < subset.conditions[0].low < 4.3


def test_a_total_that_no_longer_is_price_times_quantity(rng):
    def orders():
        table = pd.DataFrame(rng.uniform(1, 9, (500, 3)), columns=["price", "quantity", "age"])
        return table.assign(total=table.price * table.quantity)

    x, y = orders(), orders()
    y.loc[:39, "total"] = rng.permutation(y.total[:40])
    (subset,) = run(x, y).subsets
    assert (subset.kind, subset.columns[0]) == ("relation", "total")
    assert set(subset.columns) == {"total", "price", "quantity"}
    assert subset.shares == pytest.approx([0, 0.07], abs=0.02)


def test_a_product_is_fitted_among_many_other_columns(rng):
    x, y = rng.uniform(1, 9, (2, 500, 40))
    for side in (x, y):
        side[:, 30] = side[:, 5] * side[:, 20]
    y[:40, 30] = rng.permutation(y[:40, 30])
    assert found(run(x, y)) == [("relation", {5, 20, 30})]


def test_two_modes_along_a_hidden_direction(rng):
    x, y = rng.normal(size=(2, 500, 10))
    direction = np.r_[np.full(6, 6**-0.5), np.zeros(4)]
    modes = rng.choice([-0.95, 0.95], 500) + 0.31 * rng.normal(size=500)
    y += np.outer(modes - y @ direction, direction)
    assert found(run(x, y)) == [("direction", set(range(6)))]


def test_a_constant_column_does_not_shift_the_positions(rng):
    x, y = rng.normal(size=(2, 150, 4)) * [0, 1, 0, 1]
    y[:, 3] = 0.9 * y[:, 1] + 0.44 * y[:, 3]
    assert [set(subset.columns) for subset in run(x, y).subsets] == [{1, 3}]


@pytest.mark.parametrize("design", ["groups", "strata", "blocks"])
def test_a_spike_is_found_under_each_design_and_the_design_itself_is_not(design, rng):
    x, y = rng.normal(size=(2, 400, 3))
    if design == "strata":
        # The sites differ in column 0, and x has more rows from the first.
        labels = np.repeat([0, 1, 0, 1], [300, 100, 100, 300])
        x[300:, 0], y[100:, 0] = 3 + x[300:, 0], 3 + y[100:, 0]
    else:
        labels = np.arange(800) // 10
        x[:, 0], y[:, 0] = rng.normal(size=80)[labels].reshape(2, 400)
    y[::7, 2] = 1.5
    result = run(x, y, **{design: 10 if design == "blocks" else labels})
    assert found(result) == [("values", {2})]


def test_every_split_is_searched_alike(rng):
    """Exactness: if the splits are listed in another order, their statistics only change places."""
    groups = np.arange(500) // 2
    rows = rng.normal(size=(500, 5)).round(1)
    rows[:, 4] += rows[:, 0] * rows[:, 1]
    rows[:30, 2] = 7
    resampled, _ = resampled_of(rows, 160, groups=groups, count=599)
    order = np.roll(np.arange(600), 123)

    def values(splits):
        pooled = Pooled(resampled.points, resampled.tiling, Runner(), np.random.default_rng(0))
        evaluation = Default().evaluate(pooled, splits)
        _, searches = evaluation.subsets.args
        assert len({search.reading.kind for search in searches}) == 6
        return evaluation.values

    moved = reference.reordered(resampled, order).labellings
    assert values(moved) == pytest.approx(values(resampled.labellings)[order], rel=1e-3, abs=1e-3)


def test_a_long_list_is_cut_with_a_note(rng):
    x, y = rng.normal(size=(2, 60, 30))
    result = run(x, y + 3)
    assert [len(subset.columns) for subset in result.subsets] == [1] * 20
    assert result.notes[-1] == "Only the 20 strongest subsets are listed."


def test_alpha_decides_what_is_listed(rng):
    x, y = rng.normal(size=(2, 40, 3))
    assert run(x, y).subsets == ()
    assert run(x, y, alpha=0.999).subsets
    with pytest.raises(kl.InputError, match="alpha"):
        run(x, y, alpha=5)


def test_warnings_are_notes_too(rng):
    x, y = rng.normal(size=4), rng.normal(size=300)
    with pytest.warns(UserWarning, match="max_pairs leaves") as caught:
        result = kl.two_sample_test(x, y, kl.Gaussian(), max_pairs=5000, n_resamples=19, rng=0)
    assert str(caught[0].message) in result.notes


def test_indicators_of_one_category_are_not_searched_together(rng):
    codes, values = rng.integers(24, size=(2, 100)), rng.normal(size=(2, 100))
    x, y = (np.c_[np.eye(24)[own], v] for own, v in zip(codes, values, strict=True))
    assert "300 pairs" in kl.two_sample_test(x, y, rng=0).notes[0]
    x, y = ({"c": [f"c{at}" for at in own], "v": v} for own, v in zip(codes, values, strict=True))
    assert not any("pairs" in note for note in kl.compare(x, y).notes)


def test_ranks_do_not_depend_on_the_order_of_equal_rows(rng):
    columns = np.array([rng.integers(3, size=900), rng.lognormal(size=900)])
    order = rng.permutation(900)
    ranks = ByteRanks.of(columns)
    assert np.array_equal(ByteRanks.of(columns[:, order]).codes, ranks.codes[:, order])
    normal = ndtri((columns[1].argsort().argsort() + 0.5) / 900)
    assert CODE_SCORES[ranks.codes[1]] == pytest.approx(normal, abs=0.017)
    levels = ranks.levels(np.array([0.1, 0.2, 0.5]))
    assert np.array_equal(levels[0], np.array([0, 2, 3])[columns[0].astype(int)])
    assert list(np.bincount(levels[1])) == pytest.approx([90, 90, 270, 450], abs=5)
    assert not ByteRanks.of(as_written(1e9 + np.arange(50.0)[None])).ties.any()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("change", ["shifted", "correlated"])
def test_related_discrete_columns_are_not_blamed_for_a_change_beside_them(change, seed):
    rng = np.random.default_rng(seed)
    flags = rng.random((1200, 1)) < 0.5
    kinds = np.eye(3)[rng.integers(3, size=1200)]
    table = np.c_[rng.normal(size=(1200, 2)), flags, flags ^ (rng.random((1200, 1)) < 0.1), kinds]
    x, y = table[:600], table[600:]
    y[:, 1] = y[:, 1] + 2 if change == "shifted" else 0.9 * y[:, 0] + 0.436 * y[:, 1]
    assert [columns for _, columns in found(run(x, y))] == [{1} if change == "shifted" else {0, 1}]


def test_a_broken_relation_is_still_named_beside_a_shifted_column(rng):
    x, y = rng.normal(size=(2, 600, 5))
    for table in x, y:
        table[:, 2] = table[:, 0] + table[:, 1] + 0.1 * table[:, 2]
    y[:40, 2] = rng.permutation(y[:40, 2])
    y[:, 4] += 2
    assert found(run(x, y)) == [("range", {4}), ("relation", {0, 1, 2})]


def test_a_hole_in_the_middle_of_two_columns_is_found_and_bounded(rng):
    x, y = rng.normal(size=(2, 1000, 10))
    result = run(x, y[(np.abs(y[:, [3, 7]] - [0.2, -0.1]) > 0.36).any(axis=1)])
    assert found(result) == [("box", {3, 7})]
    bounds = {c.column: (c.low, c.high) for c in result.subsets[0].conditions}
    assert [*bounds[3], *bounds[7]] == pytest.approx([-0.16, 0.56, -0.46, 0.26], abs=0.15)


def test_a_subset_of_texts_or_categories_speaks_of_the_callers_columns(rng):
    def table(*extra):
        words = rng.choice(["red", "quiet", "house", "garden", "sunny", "large", "old"], (80, 6))
        texts = [" ".join([*row, *extra * (rng.random() < 0.6)]) for row in words]
        return pd.DataFrame({"advert": texts, "shop": rng.choice([*"abc", *"d" * len(extra)], 80)})

    x, y = table(), table("refund", "now")
    subsets = run(x, y).subsets
    assert {c.column for subset in subsets for c in subset.conditions} == {"advert", "shop"}
    for subset in subsets:
        assert [subset.contains(own.get).mean() for own in (x, y)] == pytest.approx(subset.shares)


def test_a_residual_that_moves_within_a_subgroup_is_named_with_that_subgroup(rng):
    def flats():
        table = pd.DataFrame(rng.normal(size=(800, 4)), columns=["area", "rooms", "age", "rent"])
        return table.assign(rent=table.area + table.rooms + 0.2 * table.rent)

    x, y = flats(), flats()
    y["rent"] += 0.25 * (np.abs(y.age) < 0.4) - 0.07
    (subset,) = run(x, y).subsets
    assert (subset.kind, set(subset.columns)) == ("relation", {"rent", "area", "rooms", "age"})
    within = subset.conditions[1]
    assert (within.column, within.low, within.high) == pytest.approx(("age", -0.4, 0.4), abs=0.15)
    assert " predict, and age above -0." in subset.description


def test_stripes_in_two_columns_among_many(rng):
    x, y = rng.random((2, 1000, 20))
    y = y[rng.random(1000) < 0.55 + 0.45 * np.cos(14 * y[:, 3] - 9 * y[:, 11])]
    assert found(run(x, y, alpha=0.005)) == [("dependence", {3, 11})]


def test_a_relation_of_many_small_terms_is_kept_whole(rng):
    def table(noise):
        items = rng.normal(size=(600, 1)) + 0.5 * rng.normal(size=(600, 60))
        return np.c_[items, items.mean(axis=1) + noise * rng.normal(size=600)]

    assert run(table(0.3), table(0.45)).subsets[0].columns[0] == 60


@pytest.mark.parametrize(("m", "n", "width"), [(3, 4, 3), (4, 4, 9), (5, 10, 40)])
def test_a_handful_of_rows_that_lie_apart(m, n, width, rng):
    assert run(rng.normal(size=(m, width)), rng.normal(9, size=(n, width))).pvalue < 0.05
