import datetime
import decimal
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import kernellearn as kl
from kernellearn.inference import driver


def table(seed, rows=60, **changes):
    rng = np.random.default_rng(seed)
    columns = {
        "height": rng.normal(170, 10, rows).round(1),
        "visits": rng.poisson(3, rows),
        "town": rng.choice(["Bonn", "Lyon", "Turin"], rows),
        "member": rng.random(rows) < 0.5,
    }
    return pd.DataFrame(columns).assign(**changes)


X, Y = table(1), table(2)
TALLER = Y.assign(height=Y["height"] + 30)


def compare(x, y, **options):
    return kl.compare(x, y, **{"n_resamples": 99, **options})


def notes(result):
    return " ".join(result.notes)


def answer(result):
    return result.pvalue, result.auc, result.auc_interval, result.columns


@pytest.fixture(scope="module")
def taller():
    return compare(X, TALLER)


def test_a_shift_is_found_sized_and_placed(taller):
    assert (taller.different, taller.pvalue, taller.joint_only) == (True, 0.01, False)
    assert 0.8 < taller.auc_interval[0] <= taller.auc <= taller.auc_interval[1] <= 1
    first, *others = taller.columns
    medians = round(X["height"].median()), round(TALLER["height"].median())
    assert {key: first[key] for key in ("name", "pvalue", "description", "auc")} == {
        "name": "height",
        "pvalue": 0.01,
        "description": "median {} → {}".format(*medians),
        "auc": pytest.approx(taller.auc, abs=0.03),
    }
    assert min(column.pvalue for column in others) > 0.05
    assert repr(taller).startswith("<Comparison: different, p = 0.01, AUC 0.9")


def test_typical_rows_point_into_the_tables(taller):
    assert [row.table for row in taller.typical_rows] == list("xxxyyy")
    for row in taller.typical_rows:
        assert row.cells == (X if row.table == "x" else TALLER).iloc[row.row].to_dict()
        assert (row.witness > 0) == (row.cells["height"] < 185) == (row.table == "x")


def test_results_are_plain_data(taller):
    assert json.loads(json.dumps(taller.to_dict(), allow_nan=False)) == taller.to_dict()
    assert pickle.loads(pickle.dumps(taller)) == taller


def test_no_difference_is_never_called_sameness():
    result = compare(X, Y)
    assert not result.different
    assert result.auc_interval[0] < 0.5 < result.auc_interval[1]
    assert str(result).startswith("No difference detected")
    assert "same" not in str(result)
    assert not result.typical_rows


def test_a_table_against_itself_is_at_chance():
    result = compare(X, X[::-1])
    assert (result.pvalue, result.auc) == (1, 0.5)


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).lazy(),
        pa.Table.from_pandas,
        pd.DataFrame.convert_dtypes,
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype({"town": "category"}),
        lambda frame: frame.astype(object),
        lambda frame: frame.astype(str),
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.to_dict("records"),
        lambda frame: frame.iloc[:, ::-1].rename(columns=lambda name: f" {name.upper()}"),
    ],
)
def test_every_kind_of_frame_gives_one_answer(taller, convert):
    assert answer(compare(X, convert(TALLER))) == answer(taller)


def test_files_give_the_frames_answer_and_their_lines(taller, tmp_path):
    X.to_parquet(tmp_path / "x.parquet")
    TALLER.to_csv(tmp_path / "y.csv", index=False, sep=";", decimal=",")
    result = compare(tmp_path / "x.parquet", str(tmp_path / "y.csv"))
    assert answer(result) == answer(taller)
    assert result.typical_rows[-1].line == result.typical_rows[-1].row + 2
    assert "decimal commas" in notes(compare(X, kl.read_table(tmp_path / "y.csv")))


def test_arrays_are_matched_by_position():
    frame = X[["height", "visits"]]
    result = compare(frame.to_numpy(), TALLER[["height", "visits"]])
    assert result.columns[0].name == "height"
    assert "by position" in notes(result)
    assert [c.name for c in compare(frame.to_numpy(), frame.to_numpy(), ignore=0).columns] == ["1"]
    numbered = pd.DataFrame(frame.to_numpy())
    assert compare(numbered[[1, 0]], numbered).pvalue == 1
    assert compare(range(20), pd.Series(range(100, 120))).pvalue == 0.01


def test_inputs_are_not_modified():
    x = X.assign(height=X["height"].mask(X["member"], np.inf))
    before = x.copy()
    assert "Infinities in column 'height'" in notes(compare(x, Y))
    pd.testing.assert_frame_equal(x, before)


@pytest.mark.parametrize("name", X.columns)
@pytest.mark.parametrize("step", [1, 2])
def test_missing_values_are_a_difference_and_drop_no_row(name, step):
    y = Y.assign(**{name: Y[name].astype(object).mask(Y.index % step == 0)})
    result = compare(X, y)
    assert (result.different, result.sizes) == (True, (60, 60))
    assert result.columns[0].name == name
    assert result.columns[0].description.startswith(f"missing 0% → {100 // step}%")


def test_nan_and_null_are_both_missing():
    values = [None, float("nan")] * 10 + [0.5, 1.5, 2.5]
    assert compare(pl.DataFrame({"v": values}), pd.DataFrame({"v": values})).pvalue == 1


def test_categories_share_one_vocabulary():
    result = compare({"c": ["a", "b"] * 20}, {"c": ["b", "c"] * 20})
    assert result.different
    assert result.columns[0].description == "lost value 'a' 50% → 0%; new value 'c' 0% → 50%"


def test_rare_categories_still_count():
    # No indicator tells these apart: each table has 120 rows outside the common 24.
    common = [f"c{at}" for at in range(24)] * 6
    x, y = (common + [f"{letter}{at}" for at in range(12)] * 10 for letter in "rR")
    result = compare({"c": sorted(x)}, {"c": sorted(y)})
    assert "48 categories" in notes(result)
    assert "only in case" in notes(result)
    assert result.different


def test_a_change_of_spread_is_described_as_one():
    steps = np.linspace(-1, 1, 101)
    result = compare({"v": steps}, {"v": 5 * steps})
    assert result.columns[0].description == "middle 80% from [-0.8, 0.8] to [-4, 4]"


def test_a_change_of_correlation_alone_is_called_joint(rng):
    a = rng.normal(size=100)
    b, c = a + 0.2 * rng.normal(size=100), rng.normal(size=100)
    result = compare({"a": a, "b": b, "c": c}, {"a": a, "b": rng.permutation(b), "c": c})
    assert result.different
    assert result.joint_only
    assert result.auc > 0.7
    assert "joint distribution" in str(result)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame, pa.table])
def test_lists_are_embeddings(rng, convert):
    x, y = rng.normal(size=(40, 8)).tolist(), rng.normal(1, size=(40, 8)).tolist()
    result = compare(convert({"e": x}), convert({"e": [*y, None]}))
    assert result.different
    assert [(c.name, c.description[:12]) for c in result.columns] == [("e", "centre moved")]
    assert result.plot(window=False).axes[0].get_title().startswith("e[")


def days(start):
    return pd.date_range(start, periods=60)


def scattered(offset):
    return np.random.default_rng(offset).permutation(9000)[:60] + offset


@pytest.mark.parametrize(
    ("name", "x", "y"),
    [
        ("paid", scattered(0), scattered(10_000)),
        ("heat index", scattered(0), scattered(10_000)),
        ("version", 1, 2),
        ("shop_id", [1, 2] * 30, [2] * 60),
        ("wait", pd.to_timedelta(scattered(0), "s"), pd.to_timedelta(scattered(10_000), "s")),
        ("cost", decimal.Decimal("1.5"), decimal.Decimal("2.5")),
        ("huge", 1e300 * X["height"], -1e300 * Y["height"]),
        ("tiny", 1e-300 * X["height"], -1e-300 * Y["height"]),
        ("edge", np.inf, -np.inf),
    ],
)
def test_columns_that_are_kept(name, x, y):
    result = compare(X.assign(**{name: x}), Y.assign(**{name: y}))
    assert result.different
    assert result.columns[0].name == name
    json.dumps(result.to_dict(), allow_nan=False)


def test_only_brings_dates_in():
    x, y = X.assign(seen=days("2020").astype(str)), Y.assign(seen=days("2021").astype(str))
    result = compare(x, y, only=["SEEN", "town"])
    assert result.columns[0].description == "median 2020-01-31 → 2021-01-31"
    assert datetime.datetime.fromisoformat(result.typical_rows[0].cells["seen"]).year == 2020
    assert "Left out as asked: 'height', 'visits', 'member'." in result.notes
    assert result.plot(window=False).axes[0].get_title() == "seen (year)"


def test_equal_constants_are_no_difference():
    assert compare(np.ones((9, 2)), np.ones((7, 2))).pvalue == 1


def test_one_sided_columns_and_changed_types_are_noted():
    x = X.assign(old=1, junk=2, size=X["visits"], when=X["height"])
    y = Y.assign(new=1, size=Y["town"], when=days("2020"), member=Y["member"] * 1)
    result = compare(x, y, ignore=["junk"])
    assert result.notes[:6] == [
        "Left out, as only x has them: 'old'.",
        "Left out, as only y has them: 'new'.",
        "Left out as asked: 'junk'.",
        "Column 'member' changed type: it holds booleans in x and numbers in y. It was compared "
        "as numbers.",
        "Column 'size' changed type: it holds numbers in x and text in y. It was compared as text.",
        "Column 'when' changed type: it holds numbers in x and dates in y. It was left out.",
    ]
    assert result.columns[0].name == "size"


def test_a_flawed_column_matters_only_if_it_is_compared(tmp_path):
    dirty = Y.assign(height=["tall", *Y["height"][1:]])
    dirty.to_csv(tmp_path / "y.csv", index=False)
    with pytest.raises(kl.InputError, match=r"line 2: .*'tall'"):
        compare(X, tmp_path / "y.csv")
    assert len(compare(X, tmp_path / "y.csv", ignore="height").columns) == 3
    assert "'tall' as missing" in notes(compare(X, dirty))


def test_min_auc_lets_a_small_drift_pass(rng):
    x, y = rng.normal(size=300), rng.normal(0.4, size=300)
    passed = compare(x, y, min_auc=0.75)
    assert (passed.pvalue, passed.different) == (0.01, False)
    assert str(passed).startswith("Significant, but below the minimum AUC of 0.75")
    assert compare(x, y, min_auc=0.52).different


def test_groups_stop_repeated_measurements_from_passing_for_evidence(rng):
    levels = np.repeat(rng.normal(size=(16, 3)), 8, axis=0) + 0.01 * rng.normal(size=(128, 3))
    frame = pd.DataFrame(levels, columns=list("abc")).assign(mouse=np.arange(128) // 8)
    naive = compare(frame[:64], frame[64:], ignore="mouse", blocks=1)
    grouped = compare(frame[:64], frame[64:], groups="mouse")
    assert naive.different
    assert naive.auc > 0.9
    assert not grouped.different
    assert grouped.auc_interval[0] < 0.5


def test_labels_that_are_mostly_numbers_stay_labels():
    x, y = X.assign(mouse=[*map(str, range(58)), "J1", "J2"]), Y.assign(mouse=range(100, 160))
    assert compare(x, y, groups="mouse").notes == [
        "Not compared, as they define groups or strata: 'mouse'."
    ]


def test_strata_remove_a_confounder(rng):
    site = np.r_[np.arange(100) < 20, np.arange(100) < 80]
    frame = pd.DataFrame({"v": rng.normal(size=200) + 5 * site, "site": site})
    assert compare(frame[:100], frame[100:], ignore="site").auc > 0.7
    within = compare(frame[:100], frame[100:], strata="site")
    assert not within.different
    assert within.auc_interval[0] < 0.5 < within.auc_interval[1]


def test_pairs_reveal_a_shift_far_below_the_spread(rng):
    before = pd.DataFrame({"v": rng.normal(size=40), "id": range(40)})
    result = compare(before, before.assign(v=before["v"] + 0.2), strata="id")
    assert result.different
    assert result.auc > 0.85


def test_too_few_rows_to_hold_out_leave_a_placeholder():
    # The tables share a single stratum, of one row each.
    lone = compare(
        X.assign(g=[0] + [1] * (len(X) - 1)),
        Y.assign(g=[0] + [2] * (len(Y) - 1)),
        strata="g",
        alpha=0.999,
    )
    assert (lone.auc, lone.auc_interval, lone.different) == (0.5, (0, 1), False)
    assert "placeholder" in notes(lone)


def test_large_tables_get_a_budget_and_say_so(monkeypatch, rng):
    monkeypatch.setattr(driver, "automatic_pairs", lambda *_: 20_000)
    x, y = rng.normal(size=200), rng.normal(1, size=200)
    budgeted = compare(x, y)
    assert budgeted.different
    assert budgeted.fraction_of_pairs <= 20_000 / 79_800
    assert "budget" in notes(budgeted)
    assert compare(x, y, max_pairs=None).fraction_of_pairs == 1


def test_an_executor_changes_nothing(taller):
    with ThreadPoolExecutor(2) as executor:
        assert compare(X, TALLER, executor=executor) == taller


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (X[:0], {}, "x is empty"),
        (X[:1], {}, "only one row"),
        (None, {}, "NoneType"),
        (np.ones((2, 2, 2)), {}, r"shape \(2, 2, 2\)"),
        ([[1, 2], [3]], {}, "differ in length"),
        (np.ones((5, 2)), {}, "y has 4 and x has 2"),
        (X.assign(height=1j), {}, "complex"),
        (X.add_prefix("other "), {}, "no column in common"),
        (X, {"ignore": "weight"}, "ignore.*'weight'"),
        (X, {"ignore": X.columns}, "No column is left"),
        (X.assign(extra=1), {"only": "extra"}, "both tables"),
        (X, {"groups": np.arange(120)}, "groups must be a column's name"),
        (X, {"groups": "town"}, "'(Bonn|Lyon|Turin)' has rows in both"),
        (X.assign(town=None), {"strata": "town"}, "x, row 0: column 'town' is missing"),
        (X.assign(town=[[1, 2]] * 60), {"strata": "town"}, "one label a row"),
        (X.assign(town="Graz"), {"groups": "town"}, "single group"),
        (X.assign(town="Graz"), {"strata": "town"}, "no stratum in common"),
        (X, {"alpha": 5}, "alpha"),
        (X, {"min_auc": 60}, "min_auc"),
        (X, {"max_pairs": "few"}, "max_pairs"),
        (X, {"n_resamples": 0}, "n_resamples"),
    ],
)
def test_bad_input(x, options, message):
    with pytest.raises(kl.InputError, match=message):
        compare(x, Y, **options)


def test_ids_alone_are_refused_unless_asked_for():
    x, y = {"id": range(20)}, {"id": range(20, 40)}
    with pytest.raises(kl.InputError, match=r"'id' as IDs.*--only"):
        compare(x, y)
    assert compare(x, y, only="id").different


def test_the_limit_counts_the_entries_of_lists():
    wide = {"e": list(np.ones((2, 20_001)))}
    with pytest.raises(kl.InputError, match="20,000 columns"):
        compare(wide, wide)
