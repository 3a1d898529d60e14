"""What a column is, and what becomes of later rows."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kernellearn as kl
from kernellearn.columns import plain
from kernellearn.columns.hints import Hints
from kernellearn.columns.schema import TablePool

WORDS = ["parcel", "box", "driver", "door", "morning", "street", "order", "item"]
DAYS = pd.date_range("2021-03-01", periods=400)


def pool(*sides, name="c", **hints):
    return TablePool([(f"t{at}", {name: side}) for at, side in enumerate(sides)], Hints.of(**hints))


def values(*sides, **hints):
    return pool(*sides, **hints).column("c").checked().values.tolist()


def later(fitted, cells, **hints):
    schema = pool(fitted, **hints).schema()
    table = schema.matched({"c": cells}, "X", ["c"])
    return schema.fields["c"].read(table).checked().values.tolist()


def seconds(*moments):
    return [pd.Timestamp(moment).timestamp() for moment in moments]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["$1,234", "$5.50", "-$2", "($3)"], [1234, 5.5, -2, -3]),
        (["1.234,50 €", "7 €"], [1234.5, 7]),
        (["３９．１", "4"], [39.1, 4]),
        (["50 m²", "7 m²"], [50, 7]),
        (["USD 12", "USD 3"], [12, 3]),
        (["3,5", "4"], [3.5, 4]),
        (["7%", "150%", "0"], [0.07, 1.5, 0]),
        (["1 year", "2 years"], [1, 2]),
        (["90 min", "2 h"], [90, 120]),
        (["12:30", "1:15 pm"], [12.5, 13.25]),
        (["2 days 00:00:01", "0 days 01:00:00"], [172801, 3600]),
        (["1 day, 0:00:01", "1:00:00"], [86401, 3600]),
        (pd.to_timedelta([10**4, 1], "D"), [864e6, 86400]),
        (["?", "1.5", "n.a."], [np.nan, 1.5, np.nan]),
        (["TRUE", "false"], [1, 0]),
        (["13/01/2024", "01/02/2024"], seconds("2024-01-13", "2024-02-01")),
        (["01/13/24", "01/02/24"], seconds("2024-01-13", "2024-01-02")),
        (["31/12/63", "01/02/49"], seconds("1963-12-31", "2049-02-01")),
        (["250:30", "1:00"], [250.5, 1]),
        (["0000-00-00", "2024-01-31"], [np.nan, *seconds("2024-01-31")]),
        (["1.2.2024 10:30"], seconds("2024-02-01 10:30")),
        (["13/01/2024 1:30 PM", "2024/03/01"], seconds("2024-01-13 13:30", "2024-03-01")),
        (["1950-02", "2024-12"], seconds("1950-02-01", "2024-12-01")),
        (["2024-Q2", "Mar 2020"], seconds("2024-04-01", "2020-03-01")),
        (["2024-01-01T01:00+01:00", "2024-01-01T00:00Z"], seconds(*["2024-01-01"] * 2)),
        (["[1, 2.5]", "[ 3e0\n -4 ]", ""], [[1, 2.5], [3, -4], [np.nan] * 2]),
        (["ZA", "NA", "BW"], ["ZA", "NA", "BW"]),
        (["YES", "NA", "NO"], ["YES", None, "NO"]),
        (["12a", "12b", "4"], ["12a", "12b", "4"]),
        (["5k", "800", "2k"], ["5k", "800", "2k"]),
    ],
)
def test_cells_mean_what_they_say(cells, expected):
    np.testing.assert_equal(values(cells), expected)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (["12%", "7%"], [0.12, 0.07]),
        (["60 kg", "70 kg"], [60, 70]),
        (["3 days", "4 days"], pd.to_timedelta([3, 4], "D")),
        (["02134", "10001"], [2134, 10001]),
        (pd.Categorical([True, False]), [1, 0]),
        (pd.Categorical([0.1, 0.2]), np.float32([0.1, 0.2])),
        (["01/03/2024", "13/03/2024"], pd.to_datetime(["2024-03-01", "2024-03-13"])),
        (["TX", "NA", "NY"], ["TX", None, "NY"]),
    ],
)
def test_two_spellings_of_one_column_agree(x, y):
    for both in values(x, y), values(y, x):
        assert both[: len(x)] == both[len(x) :]
        assert len(set(both)) == len(x)


def test_one_table_settles_the_day_and_the_month_for_the_other():
    assert values(["01/03/2024"], ["13/03/2024"]) == seconds("2024-03-01", "2024-03-13")
    # Each is certain by itself here, so they need not agree.
    assert values(["03/13/2024"], ["13/03/2024"]) == seconds("2024-03-13") * 2


KILOS = [f"{at} kg" for at in range(60, 90)]


@pytest.mark.parametrize(
    ("sides", "message"),
    [
        (
            [KILOS, [cell.replace("kg", "lb") for cell in KILOS]],
            "t1, row 0: .*'60 lb' .* unit, 'kg'",
        ),
        ([[*KILOS, "500 g"]], "row 30: .*'500 g' .* one unit"),
        ([["$1", "$2"], ["€1"]], "'€1' .* one unit"),
        ([["12%", "15"]], "'15' .* percentages"),
        ([["01/02/2024"], ["03/04/2024"]], "dayfirst="),
        ([["13/01/2024", "01/13/2024"]], "not one of its dates"),
        ([["2024-02-31", "2024-01-01"]], "'2024-02-31' is not one of its dates"),
        ([DAYS.tz_localize("Asia/Tokyo"), DAYS], "time zone"),
    ],
)
def test_what_is_not_certain_is_refused(sides, message):
    with pytest.raises(kl.InputError, match=message):
        values(*sides)


def test_the_usual_codes_can_be_switched_off_for_one_column():
    cells = ["None", "Low", "NA", ""]
    assert values(cells) == [None, "Low", None, None]
    assert values(cells, missing={"c": []}) == values(cells, missing=["c="]) == [*cells[:3], None]


@pytest.mark.parametrize(
    ("fitted", "cells", "expected"),
    [
        (["02134", "10001"], [2134, 10001.0, 5], ["02134", "10001", "5"]),
        (["Oslo", "Lyon"], ["OSLO ", "Pisa", "NA"], ["Oslo", "Pisa", None]),
        (["true", "false", "maybe"], [1, 0], ["true", "false"]),
        ([True, False], ["1", "FALSE"], [1, 0]),
        (["ZA", "NA"], ["NA"], ["NA"]),
        (["13/01/2024"], ["01/02/2024"], seconds("2024-02-01")),
        (DAYS, [20240131], seconds("2024-01-31")),
        (["3,5", "4,25"], ["1,234"], [1.234]),
        (["$5"], [7.5], [7.5]),
        ([7.5], ["$1,200"], [1200]),
        (["12%"], [0.2], [0.2]),
        ([[1.0, 2.0]], ["[3, 4]"], [[3, 4]]),
        (KILOS, [None], [np.nan]),
        (DAYS, [None], [np.nan]),
        (DAYS, [np.nan], [np.nan]),
        ([[1.0, 2.0]], [np.nan], [[np.nan] * 2]),
    ],
)
def test_later_cells_are_converted_where_that_is_certain(fitted, cells, expected):
    np.testing.assert_equal(later(fitted, cells), expected)


@pytest.mark.parametrize(
    ("fitted", "cells", "message"),
    [
        ([1.5, 2], ["2", "tall"], "X, row 1: in column 'c', 'tall' is not one of its numbers"),
        ([1.5, 2], ["60 lb"], "'60 lb' .* one unit"),
        ([1.5, 2], DAYS, "not one of its numbers"),
        ([1.5, 2], [[1, 2]], "not one of its numbers"),
        (KILOS, ["60 lb"], "'60 lb' .* one unit"),
        (["12%", "30%"], [12], "percentages"),
        (["007", "07"], [7], "several of its categories"),
        (DAYS, ["01/02/2024"], "dayfirst="),
        (DAYS, [0.5], "not one of its dates"),
        (DAYS.tz_localize("Asia/Tokyo"), DAYS, "time zone"),
        (DAYS, DAYS.tz_localize("Asia/Tokyo"), "time zone"),
        ([[1.0, 2.0]], [[1, 2, 3]], "no list of 2 numbers"),
        ([[1.0, 2.0]], [1.5], "no list of 2 numbers"),
    ],
)
def test_later_cells_that_do_not_fit_are_refused_by_row_and_column(fitted, cells, message):
    with pytest.raises(kl.InputError, match=message):
        later(fitted, cells)


MAKERS = {
    "amount": ("number", lambda rng, n: [f"${v:,.2f}" for v in rng.lognormal(6, 2, n)]),
    "size": ("number", lambda rng, n: rng.normal(size=n).tolist()),
    "count": ("number", lambda rng, n: rng.poisson(2, n).tolist()),
    "share": ("number", lambda rng, n: [f"{v}%" for v in rng.integers(99, size=n)]),
    "flag": ("number", lambda rng, n: (rng.random(n) < 0.5).tolist()),
    "wait": ("number", lambda rng, n: pd.to_timedelta(rng.integers(10**6, size=n), "s").tolist()),
    "town": ("category", lambda rng, n: rng.choice(WORDS, n).tolist()),
    "postcode": ("category", lambda rng, n: rng.choice(["02134", "07030"], n).tolist()),
    "seen": ("date", lambda rng, n: DAYS[rng.integers(400, size=n)].tolist()),
    "paid": ("date", lambda rng, n: DAYS[rng.integers(400, size=n)].strftime("%d/%m/%Y").tolist()),
    "remark": ("text", lambda rng, n: [" ".join(rng.choice(WORDS, 6)) for _ in range(n)]),
    "order_id": ("id", lambda rng, n: rng.permutation(10**4)[:n].tolist()),
    "vector": ("embedding", lambda rng, n: rng.normal(size=(n, 3)).tolist()),
}


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.sampled_from([30, 60, 400]), st.sampled_from([0, 0.2]))
def test_kinds_depend_neither_on_the_order_nor_on_the_container(tmp_path_factory, seed, n, gaps):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("kinds")
    columns = {
        name: [None if rng.random() < gaps else cell for cell in make(rng, n)]
        for name, (_, make) in MAKERS.items()
    }
    frame = pd.DataFrame(columns)
    records = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    frame.to_csv(folder / "t.csv", index=False)
    frame.to_csv(folder / "t.tsv", index=False, sep="\t", na_rep="NA")
    (folder / "t.json").write_text(json.dumps(records, default=str))
    texts = pd.read_csv(folder / "t.csv", dtype=str)
    forms = [columns, records, frame, frame.sample(frac=1, random_state=0), frame.astype(object)]
    forms += [texts, texts.sort_values("size"), pl.from_pandas(texts), pa.table(columns)]
    for form in [*forms, *folder.iterdir()]:
        kinds = TablePool([("t", form)], Hints()).schema().kinds
        assert kinds == {name: kind for name, (kind, _) in MAKERS.items()}


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(
        st.sampled_from(
            ["1", "07", "2.5", "1,5", "1.234", "3 kg", "4%", "x", "NA", "", "1/2/2024"]
        ),
        min_size=1,
        max_size=12,
    ),
    st.randoms(use_true_random=False),
)
def test_no_order_of_odd_cells_changes_their_meaning(cells, random):
    order = random.sample(range(len(cells)), len(cells))
    first, second = pool(cells).column("c"), pool([cells[at] for at in order]).column("c")
    assert (first.kind, bool(first.flaw)) == (second.kind, bool(second.flaw))
    np.testing.assert_equal(first.values[order], second.values)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.sampled_from([["1", "20", "0"], ["1.5", "-2", "3e-05"], ["2024-01-31", "2024-02-01 10:30"]]),
    st.lists(st.sampled_from(["", "NA", "-", "007", "1.234", "x", " 5", "0x1f", "9" * 17, "inf"])),
)
def test_the_short_cut_for_plain_text_changes_nothing(common, odd):
    # The odd cells stand where the probe of the column passes over them.
    cells = common * 1000
    cells[1 : 1 + len(odd[:3])] = odd[:3]
    quick = pool(cells).column("c")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plain, "LEAST_ROWS", np.inf)
        slow = pool(cells).column("c")
    assert (quick.kind, quick.flaw) == (slow.kind, slow.flaw)
    np.testing.assert_array_equal(quick.values, slow.values)
