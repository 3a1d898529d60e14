"""Whatever holds a table in memory gives the same cells, and loses nothing."""

import datetime
from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr

import kernellearn as kl
from kernellearn.io.containers import cells_of

COLUMNS = {"n": [1, 2, 3], "v": [0.5, None, 2.5], "s": ["a", "b", None]}
RECORDS = [{"n": 1, "v": 0.5, "s": "a"}, {"n": 2, "s": "b"}, {"n": 3, "v": 2.5}]
CONTAINERS = {
    "dict": lambda: COLUMNS,
    "records": lambda: RECORDS,
    "pandas": lambda: pd.DataFrame(COLUMNS, index=[7, 7, 5]),
    "pandas, nullable": lambda: pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas on Arrow": lambda: pa.table(COLUMNS).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "polars, lazy": lambda: pl.LazyFrame(COLUMNS),
    "Arrow": lambda: pa.table(COLUMNS),
    "Arrow stream": lambda: pa.table(COLUMNS).to_reader(),
    "dict of Arrow": lambda: {key: pa.array(cells) for key, cells in COLUMNS.items()},
    "dict of polars": lambda: pl.DataFrame(COLUMNS).to_dict(),
    "dict of dicts": lambda: pd.DataFrame(COLUMNS).to_dict(),
    "Dask": lambda: dd.from_pandas(pd.DataFrame(COLUMNS), npartitions=2),
    "xarray": lambda: xr.Dataset.from_dataframe(pd.DataFrame(COLUMNS)),
}


def values(data):
    return {key: column.to_pylist() for key, column in cells_of(data, "x").columns.items()}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_cells(container):
    assert values(CONTAINERS[container]()) == COLUMNS


@pytest.mark.parametrize("make", [list, np.array, pd.Series, pl.Series, pa.array, xr.DataArray])
def test_one_column_without_a_name(make):
    assert values(make([1, 2])) == {"0": [1, 2]}
    assert not cells_of(make([1, 2]), "x").has_header


def test_rows_keep_their_types():
    assert values([[2**60 + 1, 0.5, "a"], [1, None, "b"]]) == {
        "0": [2**60 + 1, 1], "1": [0.5, None], "2": ["a", "b"]
    }  # fmt: skip
    assert values({"a": 1, "b": "x"}) == {"a": [1], "b": ["x"]}
    assert values(np.ma.array([1.5, 2], mask=[0, 1])) == {"0": [1.5, None]}
    assert values(np.array([(1, "u")], [("a", int), ("b", "U1")])) == {"a": [1], "b": ["u"]}
    assert values(np.array(["a"], np.dtypes.StringDType())) == {"0": ["a"]}
    assert values({"e": np.eye(2)}) == {"e": [[1, 0], [0, 1]]}


NOON = datetime.datetime(2024, 5, 1, 12)


@pytest.mark.parametrize(
    "cells",
    [
        [2**60 + 1, None],
        [Decimal("0.10000000000000000000001"), None],
        [datetime.datetime(9999, 12, 31, 5), None],
        [datetime.date(1, 1, 1), None],
        [datetime.timedelta(days=200_000, microseconds=1), None],
        [NOON.replace(tzinfo=datetime.timezone(datetime.timedelta(hours=2))), None],
        [[0.5, 1.5], None],
        [True, None],
    ],
)
def test_objects_of_one_type_lose_nothing(cells):
    assert values(pd.Series(cells, dtype=object)) == {"0": cells}


@pytest.mark.parametrize(
    "cells",
    [
        [1.5, True],
        [1, "a"],
        [NOON.date(), NOON],
        [NOON, NOON.replace(tzinfo=datetime.UTC)],
        [10**30, 1],
        [2**60 + 1, 0.5],
    ],
)
def test_mixed_objects_become_text(cells):
    assert values(pd.Series(cells, dtype=object)) == {"0": [str(cell) for cell in cells]}


def test_declared_types_are_kept():
    levels = ["low", "high"]
    frame = pd.DataFrame(
        {
            "half": np.float16([0.1]),
            "single": np.float32([0.1]),
            "when": pd.to_datetime(["2024-05-01"]).as_unit("ns").tz_localize("Asia/Tokyo"),
            "grade": pd.Categorical(["high"], levels, ordered=True),
        }
    )
    frame.attrs["notes"] = ["A guess."]
    cells = cells_of(frame, "x")
    kinds = [column.type for column in cells.columns.values()]
    assert kinds[:3] == [pa.float16(), pa.float32(), pa.timestamp("ns", "Asia/Tokyo")]
    assert cells.notes == ["A guess."]
    enum = cells_of(pl.Series(["high"], dtype=pl.Enum(levels)), "x").columns["0"]
    for grade in (cells.columns["grade"], enum):
        assert grade.type.ordered
        assert grade.dictionary.to_pylist() == levels
    assert values(pl.Series([2**100], dtype=pl.Int128)) == {"0": [str(2**100)]}
    assert values(pd.cut([1], [0, 2])) == {"0": ["(0, 2]"]}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"a": [1], "b": [1, 2]}, "differ in length"),
        ([[1], [1, 2]], "differ in length"),
        (np.zeros((2, 2, 2)), "shape"),
        (xr.DataArray(np.zeros((2, 2, 2))), "dimensions"),
        (3, "one int"),
        ({"z": np.array([1j])}, "complex numbers.* 'z'"),
        ({"z": [1j]}, "complex numbers.* 'z'"),
    ],
)
def test_what_is_no_table_is_refused(data, message):
    with pytest.raises(kl.InputError, match=message):
        cells_of(data, "x")
