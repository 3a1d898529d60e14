"""What each column is compared as, or why it is left out. Most cases need no test to be run."""

import datetime
from decimal import Decimal

import dask.dataframe
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kernellearn as kl
from kernellearn.columns.precision import at_precision
from kernellearn.tables.preparation import prepare
from kernellearn.tables.settings import ComparisonSettings

ROWS = 60
NOISE = np.random.default_rng(0).normal(size=ROWS)
TENTHS = np.arange(ROWS) % 10 / 10


def prepared(x, y, name="c", **options):
    tables = (pd.DataFrame({"noise": NOISE, name: side}) for side in (x, y))
    return prepare(list(tables), ComparisonSettings(**options))


def scattered(offset):
    return np.random.default_rng(offset).permutation(9000)[:ROWS] + offset


def days(offset):
    return pd.date_range(str(2000 + (offset > 0)), periods=ROWS)


def saved(tmp_path, *texts):
    for at, text in enumerate(texts):
        (tmp_path / f"{at}.csv").write_text(text)
    return [tmp_path / f"{at}.csv" for at in range(len(texts))]


@pytest.mark.parametrize(
    ("name", "make", "reason"),
    [
        ("customerId", scattered, "IDs"),
        ("customerid", scattered, "IDs"),
        ("id_cliente", scattered, "IDs"),
        ("batch_id", lambda offset: offset, "IDs"),
        ("Order No.", scattered, "IDs"),
        ("uuid", lambda offset: [f"k{at:x}" for at in scattered(offset)], "IDs"),
        ("hash_id", lambda offset: pd.Series(scattered(offset), dtype=object) + 10**400, "IDs"),
        ("Unnamed: 0", lambda offset: scattered(offset) // 1000, "an index"),
        ("__index_level_0__", lambda offset: NOISE + offset, "an index"),
        ("index", scattered, "row numbers"),
        ("n", lambda offset: np.arange(ROWS) + offset, "row numbers"),
        (
            "n",
            lambda offset: np.random.default_rng(0).permutation(120)[offset > 0 :: 2],
            "row numbers",
        ),
        ("tube", lambda offset: [f"T2-{at + offset:05}" for at in range(ROWS)], "row numbers"),
        ("seen", days, "dates or times"),
        ("seen", lambda offset: days(offset).date, "dates or times"),
        ("seen", lambda offset: days(offset).strftime("%d %b %Y"), "dates or times"),
        (
            "seen",
            lambda offset: days(1).strftime("%d.%m.%y") if offset else days(0),
            "dates or times",
        ),
        ("seen", lambda offset: f"{1 + (offset > 0)}/2/2024 10:30", "dates or times"),
        ("date", lambda offset: 20240101 + offset, "dates or times"),
        ("Time", lambda offset: f"{1 + (offset > 0)}:30", "dates or times"),
        ("created_at", lambda offset: scattered(offset) + 1.7e9, "dates or times"),
        ("created_at", lambda offset: scattered(offset) + 17 * 10**17, "dates or times"),
        ("planet", lambda offset: "Earth", "constant"),
        ("blank", lambda offset: None, "empty"),
        (
            "tags",
            lambda offset: [[1], [offset, 2]] * 30,
            "nested values, or lists of unequal length",
        ),
    ],
)
def test_columns_that_are_left_out(name, make, reason):
    found = prepared(make(0), make(10_000), name)
    assert found.notes == (f"Left out as {reason}: '{name}'.",)
    assert (found.left_out, found.changes) == ({name: reason}, {})
    # The test sees exactly what it would see without the column.
    assert found.points.numbers.ravel().tolist() == [*NOISE, *NOISE]


@pytest.mark.parametrize(
    ("name", "make", "kind"),
    [
        *[(name, scattered, "number") for name in ("NO2", "Reynolds number", "lipid", "key")],
        *[(name, scattered, "number") for name in ("ID (mm)", "cell no.", "time", "heat index")],
        ("sales to date", lambda offset: scattered(offset) + 20_000, "number"),
        ("until", lambda offset: [datetime.date(9999, 12, 31), None] * 30, "date"),
        ("sorted", lambda offset: np.sort(scattered(offset)), "number"),
        ("dose", lambda offset: 10 * np.arange(ROWS) + offset, "number"),
        ("Unnamed: 0", lambda offset: NOISE + offset, "number"),
        ("lap", lambda offset: [f"{at % 7}:{at:02}" for at in range(ROWS)], "number"),
        ("shop_id", lambda offset: [1, 2, 3] * 20, "category"),
        ("version", lambda offset: ["1.2.10", "1.3.11"] * 30, "category"),
        ("card", lambda offset: scattered(offset) + 10**18, "category"),
        ("Comments", lambda offset: [f"Call back {offset}", None, None] * 20, "category"),
        ("token", lambda offset: [f"k{at:x}" for at in scattered(offset)], "text"),
        ("reply", lambda offset: [f"I waited {at} hours" for at in scattered(offset)], "text"),
    ],
)
def test_a_column_in_doubt_is_compared(name, make, kind):
    assert prepared(make(0), make(10_000), name).columns[name].kind == kind


def test_an_index_that_one_table_lacks_is_no_lost_column():
    x = pd.DataFrame({"Unnamed: 0": 0, "v": NOISE})
    found = prepare([x, x[["v"]]], ComparisonSettings())
    assert (found.left_out, found.changes) == ({"Unnamed: 0": "an index"}, {})


@pytest.mark.parametrize(
    ("name", "cells", "declared", "outcome"),
    [
        ("id", scattered(0), "number", "number"),
        ("c", ["007", "07", "8"] * 20, "number", "number"),
        ("c", days(0).astype(str), "number", "date"),
        ("c", days(0), "category", "category"),
        ("c", scattered(0), "category", "category"),
        ("c", [f"k{at:x}" for at in scattered(0)], "category", "category"),
        ("c", ["red", "dark red"] * 30, "text", "text"),
        ("c", NOISE, "id", "IDs"),
        ("c", NOISE, "date", "dates or times"),
    ],
)
def test_types_overrule_every_guess(name, cells, declared, outcome):
    found = prepared(cells, cells, name, types={name.upper(): declared})
    assert (found.left_out.get(name) or found.columns[name].kind) == outcome


@pytest.mark.parametrize(
    ("types", "message"),
    [
        ({"c": "number"}, "row 1: .*'many' is not one"),
        ({"c": "colour"}, "type of 'c' must be"),
        ({"d": "id"}, "names 'd'"),
        ("number", "must map"),
    ],
)
def test_bad_types(types, message):
    with pytest.raises(kl.InputError, match=message):
        prepared(["1", "many"] * 30, ["1", "2"] * 30, types=types)


def test_numbers_as_categories_keep_their_spelling(tmp_path):
    files = saved(tmp_path, "v\n1.1\n1.10\n2\n", "v\n1.1\n2.0\n")
    found = prepare(files, ComparisonSettings(types={"v": "category"}))
    assert found.columns["v"].values.tolist() == ["1.1", "1.10", "2", "1.1", "2"]


def test_codes_with_leading_zeros_are_categories(tmp_path):
    files = saved(tmp_path, "agent,v\n007,0.5\n07,00.5\n7,1\n", "agent,v\n7,0\n10,1\n")
    found = prepare(files, ComparisonSettings())
    assert found.columns["agent"].values.tolist() == ["007", "07", "7", "7", "10"]
    assert (found.columns["v"].kind, found.changes) == ("number", {})
    assert "leading zeros" in found.notes[0]


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%b %d, %Y"])
def test_dates_that_are_asked_for_are_the_same_in_every_spelling(spelling):
    before, after = np.split(
        prepared(days(0), days(0).strftime(spelling), only="c").points.numbers, 2
    )
    assert before.tolist() == after.tolist()


@pytest.mark.parametrize(
    "numbers",
    [
        36526 + np.arange(ROWS),
        days(0).strftime("%Y%m%d").astype(int),
        *[(946684800 + 86400 * np.arange(ROWS)) * unit for unit in (1, 1000, 1e9)],
    ],
)
def test_numbers_that_spell_the_other_tables_dates_are_dates(numbers):
    found = prepared(days(0).astype(str), numbers)
    assert (found.left_out, found.changes) == ({}, {})
    before, after = np.split(prepared(numbers, days(0), only="c").points.numbers, 2)
    assert before.tolist() == after.tolist()
    assert prepared(days(0).astype(str), NOISE).left_out == {"c": "changed type"}


def test_an_ambiguous_date_is_refused_until_it_is_settled():
    doubtful = ["1/2/2024", "3/4/2024"] * 30
    with pytest.raises(kl.InputError, match=r"row 0: .*'1/2/2024' .*dayfirst="):
        prepared(doubtful, days(0), only="c")
    for dayfirst, first in (True, "2024-02-01"), (False, "2024-01-02"):
        column = prepared(doubtful, days(0), only="c", dayfirst=dayfirst).columns["c"]
        assert column.cell(0).startswith(first)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (TENTHS.astype("f4"), TENTHS),
        (TENTHS.astype("f2"), TENTHS),
        (TENTHS.astype("f4").astype("f8"), TENTHS),
        (TENTHS.astype("f4").astype("f8").round(15), TENTHS),
        (pd.array(TENTHS + 1000, "Float32"), (TENTHS + 1000).astype(str)),
        ((TENTHS / 3).astype("f4"), TENTHS / 3),
        (NOISE.astype("f4"), NOISE),
        (np.float32([0.1] * ROWS), 0.1),
        ((TENTHS + 100) - 100, TENTHS),
        (0.1 + 0.2, 0.3),
        (list(np.c_[TENTHS, NOISE].astype("f4")), list(np.c_[TENTHS, NOISE])),
    ],
)
def test_values_that_are_equal_at_the_coarser_precision_are_equal(x, y):
    before, after = np.split(prepared(x, y, only="c").points.numbers, 2)
    assert before.tolist() == after.tolist()


@pytest.mark.parametrize("values", [1e9 + NOISE, 1e14 + np.arange(60.0), 1e-30 ** np.abs(NOISE)])
def test_values_that_differ_stay_as_they_are(values):
    assert prepared(values, values, only="c").columns["c"].values.tolist() == [*values, *values]


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=8), st.sampled_from([16, 32, 64]))
def test_a_common_precision_keeps_the_order_of_values(values, bits):
    tidy = at_precision(np.sort(values), bits)
    assert (tidy[1:] >= tidy[:-1]).all()
    np.testing.assert_allclose(tidy, np.sort(values), rtol=2e-3, atol=1e-7)


@pytest.mark.parametrize(
    "cells",
    [
        pa.array([2**60, 2**60 + 1, None]),
        pa.array([Decimal(10**25), Decimal(10**25 + 1), None], pa.decimal128(30, 2)),
        pa.array([Decimal(1), Decimal("1.000000000000000001"), None]),
        pa.array([f"-{2**60}", f"-{2**60 + 1}", None]),
        pa.array(["a", "b", None], pa.string_view()),
        pa.array([10**12 + 1, 10**13, None], pa.time64("ns")),
        pa.array([-(10**6), 10**7, None], pa.date32()),
        pa.array([0, 10**17, None], pa.duration("s")),
        pa.array([1.5, 2.5, None]).dictionary_encode(),
    ],
)
@pytest.mark.parametrize(
    "convert", [pa.table, lambda t: pa.table(t).to_pandas(types_mapper=pd.ArrowDtype)]
)
def test_arrow_types_keep_their_values_apart(cells, convert):
    column = prepare([convert({"c": cells})] * 2, ComparisonSettings(only="c")).columns["c"]
    assert column.missing[:3].tolist() == [False, False, True]
    assert column.values[0] != column.values[1]


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame({"c": pl.Series([2**100, 2**100 + 1], dtype=pl.Int128)}),
        pd.DataFrame({"c": pd.array([2**60, 2**60 + 1], "Int64")}),
        pd.DataFrame(
            {"c": pd.Series([datetime.timedelta.max, datetime.timedelta(1)], dtype=object)}
        ),
        pd.DataFrame({"c": [datetime.datetime(1, 1, 1), datetime.datetime(9999, 1, 1)]}),
        dask.dataframe.from_pandas(pd.DataFrame({"c": ["a", "b"]}), 1),
    ],
)
def test_other_odd_frames_keep_their_values_apart(frame):
    first, second, *_ = prepare([frame, frame], ComparisonSettings(only="c")).columns["c"].values
    assert first != second


def test_a_categorical_of_integers_holds_categories():
    result = kl.compare(
        {"c": pd.Categorical([1, 2, 2, 2] * 9)}, {"c": [1, 1, 1, 2] * 9}, n_resamples=19
    )
    assert (result.columns[0].description, result.schema_changes) == ("'2' 75% → 25%", [])


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame,
        pa.Table.from_pandas,
        lambda f: pl.DataFrame({"c": f["c"].tolist()}, {"c": pl.Enum(["low", "mid", "high"])}),
    ],
)
def test_ordered_categories_keep_their_order(convert):
    frame = pd.DataFrame(
        {"c": pd.Categorical(["high", "low", "mid"], ["low", "mid", "high"], True)}
    )
    assert prepare([convert(frame)] * 2, ComparisonSettings()).points.numbers[:3, -1].tolist() == [
        2,
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("cells", "code"),
    [
        ([-999.99, *(400 + NOISE[1:])], "-999.99"),
        (np.float32([-999.99, *NOISE[1:]]), "-999.99"),
        ([9999, *scattered(0)[1:] // 100], "9999"),
        ([98, 99, 1, 2, 3, 4] * 10, "99"),
        ([-200] * 3 + [*scattered(0)[3:] // 5], "-200"),
        ([-1, 0, 1, 2, 3] * 12, None),
        ([0] * 10 + [*(400 + NOISE[10:])], None),
        ([99, *range(40, 99)], None),
        ([4000, *NOISE[1:]], None),
    ],
)
def test_a_likely_code_for_a_missing_value_is_noted(cells, code):
    notes = [
        note for note in prepared(cells, cells, types={"c": "number"}).notes if "--missing" in note
    ]
    assert [f"--missing 'c={code}'" in note for note in notes] == [True] * (code is not None)


@pytest.mark.parametrize("missing", [{"A": -999.99, "c": ["?!"]}, ["a=-999.99", "c=?!"]])
def test_a_code_can_hold_for_one_column(tmp_path, missing):
    (path,) = saved(tmp_path, "a,b,c\n-999.99,-999.99,?!\n1.5,2,3\n")
    frame = pd.read_csv(path).astype({"a": "f4"})
    found = prepare([path, frame], ComparisonSettings(missing=missing, only=list("abc"))).columns
    assert [(c.kind, int(c.missing.sum())) for c in found.values()] == [
        ("number", n) for n in (2, 0, 2)
    ]


def test_a_code_may_hold_an_equals_sign():
    assert prepared(["n=a", "b", "c"] * 20, "b", missing="n=a").columns["c"].missing.sum() == 20
