"""A caller's points as one NumPy array, in which no value is changed on the way."""

import math
import os
import sys
from collections.abc import Hashable, Sequence
from numbers import Integral, Number, Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kernellearn.errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

# Beyond these, squared distances overflow or vanish in float64.
LARGEST_VALUE = 1e100
SMALLEST_RANGE = 1e-100
_MOST_BYTES_COPIED = 32_000_000
# About this many cells of each sample are looked at to judge its precision.
_CELLS_PROBED = 1 << 15
# float64 holds every whole number below this, and only some of those above.
_EXACT_INTEGERS = 2.0**53


class ExactNumbers(np.ndarray[Any, Any]):
    """Numbers that are kept as Python objects, because float64 would merge some long integers."""


class Points(NamedTuple):
    """Rows in one array, with what is known of its columns.

    Attributes:
        kinds: Each column's, if a schema has said them.
        faults: For each column, why a kernel that needs all its values cannot have it, or None.
    """

    values: NDArray[Any]
    names: tuple[Hashable, ...] | None = None
    kinds: tuple[str, ...] | None = None
    faults: tuple[str | None, ...] | None = None


def is_table(data: Any) -> bool:
    """Whether `data` names its columns: a frame, a dict, records, or the path of a file."""
    if isinstance(data, str):
        return (
            data == "-"
            or bool(os.path.splitext(data)[1])
            or os.path.exists(os.path.expanduser(data))
        )
    if isinstance(data, list | tuple):
        return bool(data) and all(type(row) is dict for row in data)
    # A lazy frame works out its columns when asked for them, so its class is asked first.
    is_frame = (
        hasattr(type(data), "columns") or hasattr(data, "columns") or hasattr(data, "data_vars")
    )
    is_dict = isinstance(data, dict) and not hasattr(data, "toarray")  # A sparse matrix may be one.
    return is_frame or is_dict or isinstance(data, os.PathLike) or _needs_arrow(data)


def _needs_arrow(data: Any) -> bool:
    """Whether `data` is one column that NumPy would misread, as by filling its nulls."""
    module = type(data).__module__
    if module.startswith("polars"):
        return str(data.dtype).startswith(("Struct", "Int128", "UInt128"))
    has_dates_or_fields = getattr(getattr(data, "dtype", None), "kind", "") in ("m", "M", "V")
    return has_dates_or_fields or (
        module.startswith("pyarrow") and bool(getattr(data, "null_count", True))
    )


def plain_frame(data: Any) -> Points | None:
    """A pandas frame of NumPy's numbers, which needs no schema; None for anything else."""
    if not (pandas := sys.modules.get("pandas")) or not isinstance(data, pandas.DataFrame):
        return None
    types = set(data.dtypes)
    if (
        data.empty
        or not data.columns.is_unique
        or not all(isinstance(t, np.dtype) and t.kind in "biuf" for t in types)
    ):
        return None
    parts = [data.to_numpy()] if len(types) == 1 else [c.to_numpy() for _, c in data.items()]
    return Points(side_by_side(parts), tuple(data.columns))


def as_array(data: Any, name: str) -> NDArray[Any]:
    """Points that are no table of named columns, as one array."""
    if np.ma.is_masked(data):
        raise InputError(f"{name} has masked values; fill them in or drop their rows.")
    if (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(data):
        raise InputError(f"{name} is a sparse matrix; pass {name}.toarray().")
    if hasattr(data, "__array__") and (array := np.asarray(data)).ndim:
        return array
    if isinstance(data, str | bytes) or not isinstance(data, Sequence):
        raise InputError(
            f"{name} must be an array, a table, a list of points or the path of a file, got "
            f"one {type(data).__name__}. If that is a single point, put it in a list."
        )
    return _from_sequence(data)


def side_by_side(columns: list[NDArray[Any]]) -> NDArray[Any]:
    """Columns as one array, in a type that holds every value."""
    if any(column.dtype.kind not in "biuf" for column in columns):
        return numeric_if_possible(np.column_stack([one.astype(object) for one in columns]))
    return np.column_stack(kept_exact(columns))


def _from_sequence(data: Sequence[Any]) -> NDArray[Any]:
    """A table if all points are rows of one length, and otherwise the points as objects."""
    objects = np.fromiter(data, object, len(data))
    # NumPy would take a graph apart into its nodes, so only plain containers are handed to it.
    if not all(isinstance(row, list | tuple | Number) or hasattr(row, "__array__") for row in data):
        return objects
    try:
        array = np.asarray(data)
    except ValueError:  # The rows differ in length.
        return objects
    # A graph's nodes can be nested tuples, and a sequence of tokens can be empty.
    if (array.ndim > 2 and isinstance(data[0], tuple)) or array.shape[1:] == (0,):
        return objects
    rounded = array.dtype.kind == "f" and (np.abs(array) >= np.float64(_EXACT_INTEGERS)).any()
    return np.asarray(data, object) if rounded or array.dtype.kind in "US" else array


def numeric_if_possible(array: NDArray[Any]) -> NDArray[Any]:
    """Objects that are all numbers, as float64 if that loses nothing."""
    if array.dtype != object:
        return array
    if not all(issubclass(kind, Real | np.bool_) for kind in set(map(type, array.flat))):
        return array
    try:
        floats = np.asarray(array, np.float64)
    except OverflowError:  # The check of the sample goes on to name the cell.
        return array
    large = np.abs(floats) >= _EXACT_INTEGERS
    pairs = zip(array[large], floats[large].tolist(), strict=True)
    if any(isinstance(cell, Integral) and int(cell) != rounded for cell, rounded in pairs):
        return array.view(ExactNumbers)
    return floats


def kept_exact(arrays: list[NDArray[Any]]) -> list[NDArray[Any]]:
    """`arrays`, in types that can be joined without rounding a long integer."""
    if np.result_type(*arrays).kind != "f":
        return arrays
    return [one.astype(object).view(ExactNumbers) if _rounds(one) else one for one in arrays]


def _rounds(array: NDArray[Any]) -> bool:
    """Whether `array` holds an integer that float64 does not."""
    if array.dtype not in (np.int64, np.uint64):
        return False
    # Testing the extremes first spares a large array of small integers any copy.
    if array.min(initial=0) > -_EXACT_INTEGERS and array.max(initial=0) < _EXACT_INTEGERS:
        return False
    with np.errstate(invalid="ignore"):
        return bool((array.astype(np.float64).astype(array.dtype) != array).any())


def at_common_precision(x: NDArray[Any], y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Both tables, with a column rounded to float32 in one if that is how the other holds it.

    0.1 in float32 is not 0.1 in float64, and a test would find that difference between two samples
    of tenths. Only columns in which the rounding brings values together are rounded.
    """
    if x.dtype.kind != "f" or y.dtype.kind != "f":
        return x, y
    return _rounded_like(x, y), _rounded_like(y, x)


def _rounded_like(fine: NDArray[Any], coarse: NDArray[Any]) -> NDArray[Any]:
    rows = max(64, _CELLS_PROBED // fine.shape[1])
    ours, theirs = (table[:: len(table) // rows + 1] for table in (fine, coarse))
    with np.errstate(over="ignore", under="ignore"):
        rounded = ours.astype(np.float32)
        was_rounded = (theirs.astype(np.float32) == theirs).all(axis=0)
    moves = (rounded != ours) & (rounded != 0)
    columns = [
        at
        for at in np.flatnonzero(was_rounded & moves.any(axis=0))
        # Continuous values meet by chance too, but far more rarely than this.
        if np.isin(rounded[moves[:, at], at], theirs[:, at]).mean() > 0.05
        and np.abs(fine[:, at]).max() < np.finfo(np.float32).max
    ]
    if columns:
        fine = np.array(fine)
        fine[:, columns] = fine[:, columns].astype(np.float32)
    return fine


def are_numbers(array: NDArray[Any]) -> bool:
    """Whether an array holds nothing but numbers."""
    return array.dtype != object or isinstance(array, ExactNumbers)


def checked_array(array: NDArray[Any], name: str) -> NDArray[Any]:
    """Numbers in rows and columns, or objects."""
    if array.dtype.kind in "cmMV":
        raise InputError(f"{name} holds {array.dtype} values; convert them to real numbers.")
    if array.dtype.kind in "USTO":
        array = numeric_if_possible(np.array(array, object))
    if array.ndim == 1 and are_numbers(array):
        array = array[:, None]
    if array.ndim > 2:
        raise InputError(
            f"{name} has shape {array.shape}; flatten each point to a row, as with "
            f"{name}.reshape(len({name}), -1)."
        )
    if array.size == 0:
        missing = "columns" if len(array) else "rows"
        raise InputError(f"{name} has no {missing}; pass at least one point.")
    return array


def snapshot(data: Any) -> Any:
    """A copy of a modest array, so that a result's witness outlives the caller's reuse of it."""
    is_lazy = isinstance(data, np.memmap) or hasattr(data, "__dask_graph__")
    if is_lazy or getattr(data, "ndim", 0) < 1 or not hasattr(data, "copy"):
        return data
    return data.copy() if getattr(data, "nbytes", math.inf) <= _MOST_BYTES_COPIED else data


def is_sequence(point: object) -> bool:
    """Whether `point` is a list, a tuple or an array."""
    return isinstance(point, list | tuple | np.ndarray)


def is_missing(cell: object) -> bool:
    """Whether `cell` is None, NaN or one of pandas' marks for a missing value."""
    if isinstance(cell, Real):
        return cell != cell
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def unusable(cells: NDArray[Any]) -> Mask:
    """Which cells are blank, or numbers that are too large to compute with."""
    if cells.dtype != object:
        return np.asarray(~(np.abs(cells) <= LARGEST_VALUE))
    return np.reshape([*map(_is_unusable, cells.flat)], cells.shape)


def _is_unusable(cell: Any) -> bool:
    if isinstance(cell, Real):
        # A Python integer may be too long to be turned into a float.
        return not abs(cell if isinstance(cell, int) else float(cell)) <= LARGEST_VALUE
    return is_missing(cell)
