"""The cells of whatever holds a table in memory: a frame, a dict, records or an array."""

import datetime
from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from kernellearn.errors import InputError
from kernellearn.io.cells import Cells, check_width, unique_names
from kernellearn.messages import printable, quoted

# Arrow would quietly read True as 1.0 beside a number, or cut a time down to its day beside a date.
# So Python's objects keep their type only if they all belong to the same one of these families.
_FAMILIES = (
    str, (bool, np.bool_), (datetime.timedelta, np.timedelta64), Real, Decimal,
    (datetime.datetime, np.datetime64), datetime.date, datetime.time, (list, tuple, np.ndarray),
    dict,
)  # fmt: skip


def cells_of(data: Any, name: str) -> Cells:
    """The cells of a pandas, polars, Arrow, Dask or xarray table, a dict, records or an array.

    A column keeps its type and every digit. One of mixed Python objects becomes text. A frame's
    index is no column.
    """
    if isinstance(data, Cells):
        return data
    try:
        names, columns = _columns(_computed(data), name)
    except InputError:
        raise
    except (ValueError, nw.exceptions.DuplicateError) as error:
        raise InputError(
            f"{name} is not a table: its rows or columns differ in length, a column name is "
            f"repeated, or it has too many dimensions ({printable(error, 120)})."
        ) from None
    # What `read_table` guessed travels with its frame.
    notes = data.attrs.get("notes") if isinstance(data, pd.DataFrame) else None
    return cells_from(names, columns, name, [*map(str, notes)] if isinstance(notes, list) else [])


def cells_from(names: list[Any], columns: Iterable[Any], name: str, notes: list[str]) -> Cells:
    """The cells of columns from Arrow, pandas or NumPy, or of lists. Names 0, 1, ... are none."""
    check_width(len(names), name)
    arrays, with_points = {}, set()
    for key, column in zip(unique_names(names, name, notes), columns, strict=True):
        try:
            arrays[key], has_points = _as_arrow(column)
        except pa.ArrowNotImplementedError:
            raise InputError(
                f"{name} has complex numbers or raw bytes in column {quoted(key)}; split them into "
                "their real and imaginary parts, or drop the column."
            ) from None
        with_points |= {key} if has_points else set()
    has_header = names != list(range(len(names)))
    return Cells(name, arrays, None, has_header, notes, with_points=frozenset(with_points))


def _computed(data: Any) -> Any:
    # An xarray stays one when it is computed, so it is asked first.
    if type(data).__module__.startswith("xarray") and hasattr(data, "to_pandas"):
        return data.to_pandas()
    return data.compute() if hasattr(data, "__dask_graph__") else data


def _columns(data: Any, name: str) -> tuple[list[Any], Iterable[Any]]:
    """The names and the columns."""
    if isinstance(data, pd.DataFrame):
        return data.columns.tolist(), (column for _, column in data.items())
    if isinstance(data, pd.Series | pd.Index | pd.Categorical | pa.Array | pa.ChunkedArray):
        return [getattr(data, "name", None) or 0], [data]
    if isinstance(data, pa.Table | pa.RecordBatch):
        return data.column_names, data.columns
    if isinstance(data, Mapping):
        # pandas lines up Series by their index, and repeats a single value in every row.
        columns = {key: _as_vector(cells) for key, cells in data.items()}
        is_record = not any(map(pd.api.types.is_list_like, columns.values()))
        return _columns(pd.DataFrame(columns, index=[0] if is_record else None), name)
    if isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        keys = list(dict.fromkeys(key for row in data for key in row))
        return keys, ([row.get(key) for row in data] for key in keys)
    frame = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(frame, nw.Series):
        return [frame.name or 0], [_from_narwhals(frame)]
    if isinstance(frame, nw.DataFrame | nw.LazyFrame):
        frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
        return frame.columns, map(_from_narwhals, frame.iter_columns())
    if hasattr(data, "__arrow_c_stream__"):
        return _columns(pa.table(data), name)
    return _columns(_from_array(data, name), name)


def _as_vector(cells: Any) -> Any:
    """A list as objects, since pandas would make floats of whole numbers that have gaps."""
    cells = cells.to_arrow() if hasattr(cells, "to_arrow") else cells
    if isinstance(cells, pa.Array | pa.ChunkedArray):
        return pd.arrays.ArrowExtensionArray(cells)
    is_matrix = isinstance(cells, np.ndarray) and cells.ndim > 1
    return np.fromiter(cells, object) if is_matrix or isinstance(cells, list | tuple) else cells


def _from_narwhals(column: nw.Series[Any]) -> Any:
    is_foreign = column.dtype in (nw.Int128, nw.UInt128, nw.Object)
    return column.to_list() if is_foreign else column.to_arrow()


def _from_array(data: Any, name: str) -> Any:
    array = np.asanyarray(data)
    if array.ndim not in (1, 2):
        got = f"shape {array.shape}" if array.ndim else f"one {type(data).__name__}"
        raise InputError(f"{name} must be a data frame, a 1-D or 2-D array or a path, got {got}.")
    check_width(array.shape[1] if array.ndim == 2 else 1, name)
    if isinstance(data, list | tuple):
        return pd.DataFrame(np.array(data, object), dtype=object)
    native = array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))
    return pd.DataFrame(native, copy=False)


def _as_arrow(column: Any) -> tuple[Any, bool]:
    """A column in Arrow, and whether fractions were written into it as text."""
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return _without_views(column), False
    kind: Any = getattr(column, "dtype", np.dtype(object))
    if isinstance(kind, pd.CategoricalDtype):
        codes, (labels, has_points) = pd.Categorical(column).codes, _as_arrow(kind.categories)
        labels = labels.combine_chunks() if isinstance(labels, pa.ChunkedArray) else labels
        indices = pa.array(codes, mask=codes < 0)
        return pa.DictionaryArray.from_arrays(indices, labels, ordered=kind.ordered), has_points
    if isinstance(kind, np.dtype) and kind.kind in "biufcmM":
        cells = column.to_numpy() if isinstance(column, pd.Series) else column
        values = np.asarray(cells, np.float64 if kind == np.longdouble else None)
        return pa.array(values, from_pandas=True), False
    if isinstance(kind, np.dtype | pd.PeriodDtype | pd.IntervalDtype | pd.SparseDtype):
        return _from_objects(np.fromiter(column, object))
    try:
        return _without_views(pa.array(column)), False
    except (pa.ArrowException, UnicodeError):
        return _from_objects(np.asarray(column, object))


def _without_views(column: Any) -> Any:
    """Few of Arrow's functions take its string views, so they become plain strings."""
    return column.cast(pa.large_string()) if pa.types.is_string_view(column.type) else column


def _from_objects(cells: Any) -> tuple[Any, bool]:
    absent = pd.isna(cells)
    kinds = set(map(type, cells[~absent]))
    families: set[Any] = {
        next((f for f in _FAMILIES if issubclass(kind, f)), None) for kind in kinds
    }
    if any(issubclass(kind, complex | np.complexfloating) for kind in kinds):
        raise pa.ArrowNotImplementedError
    if len(families) == 1 and any(issubclass(kind, datetime.datetime) for kind in kinds):
        # A time without a zone would pass for UTC beside one that has a zone.
        families = {getattr(cell, "tzinfo", None) is None for cell in cells[~absent]}
    if len(families) <= 1 and None not in families:
        with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
            return pa.array(
                [None if gone else cell for cell, gone in zip(cells, absent, strict=True)]
            ), False
    texts = [None if gone else _spelling(cell) for cell, gone in zip(cells, absent, strict=True)]
    has_points = any(issubclass(k, Real | Decimal) and not issubclass(k, Integral) for k in kinds)
    return pa.array(texts, pa.large_string()), has_points


def _spelling(cell: Any) -> str:
    text = str(cell.tolist() if isinstance(cell, np.ndarray) else cell)
    return text.encode(errors="backslashreplace").decode()
