"""From pandas, polars and Arrow frames, and from arrays, to tables."""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kernellearn.errors import InputError
from kernellearn.io import numerals
from kernellearn.io.cells import Cells as FileCells
from kernellearn.io.cells import check_width, unique_names
from kernellearn.io.options import Overrides
from kernellearn.io.reading import Header, PathLike, read_cells
from kernellearn.io.spellings import STRINGS, CellReader, Cells
from kernellearn.io.table import EXACT_DIGITS, Column, Table, codes_for
from kernellearn.messages import quoted

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")


def from_memory(data: Any, name: str, missing: Collection[str] = ()) -> Table:
    """A frame, a dict of columns or an array as a table. `missing` lists codes for no value."""
    frame = as_pandas(data, name)
    check_width(frame.shape[1], name)
    # What `read_table` guessed travels with its frame.
    earlier = frame.attrs.get("notes")
    notes = [str(note) for note in earlier] if isinstance(earlier, list) else []
    names = unique_names(frame.columns, name, notes)
    reader = CellReader(name, lambda row: f"row {row}", notes=notes)
    columns = {
        column: _column(column, series, reader, missing)
        for column, (_, series) in zip(names, frame.items(), strict=True)
    }
    has_header = list(frame.columns) != list(range(len(names)))
    return Table(name, columns, np.arange(len(frame)), None, has_header, notes)


def as_pandas(data: Any, name: str) -> Any:
    """`data` as a pandas frame, which may share its memory."""
    if isinstance(data, pd.DataFrame | pd.Series):
        return data.to_frame() if data.ndim == 1 else data
    if hasattr(data, "__dask_graph__"):
        return as_pandas(data.compute(), name)
    try:
        frame = nw.from_native(data, pass_through=True)
        if frame is data and hasattr(data, "__arrow_c_stream__") and hasattr(data, "schema"):
            frame = nw.from_arrow(data, backend="pyarrow")
        if isinstance(frame, nw.LazyFrame):
            frame = frame.collect()
        if isinstance(frame, nw.DataFrame):
            return pd.DataFrame({column.name: _series(column) for column in frame.iter_columns()})
        if isinstance(data, Mapping):
            return pd.DataFrame(dict(data))
        if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
            return pd.DataFrame(list(data))
        array = data if isinstance(data, np.ndarray) else np.asarray(data)
    except (ValueError, nw.exceptions.DuplicateError) as error:
        raise InputError(
            f"{name} is not a table: its rows or columns differ in length, or a column name is "
            f"repeated ({str(error).splitlines()[0]})"
        ) from None
    return _from_array(array, type(data).__name__, name)


def _from_array(array: Any, kind: str, name: str) -> Any:
    if array.ndim not in (1, 2):
        got = f"shape {array.shape}" if array.ndim else f"one {kind}"
        raise InputError(f"{name} must be a data frame, a 1-D or 2-D array or a path, got {got}.")
    if array.ndim == 2:
        check_width(array.shape[1], name)
    return pd.DataFrame(array.astype(array.dtype.newbyteorder("="), copy=False), copy=False)


def _series(column: nw.Series[Any]) -> Any:
    """A polars or Arrow column as a pandas one, with every value kept exactly."""
    kind = column.dtype
    if kind == nw.Time:
        # Python's times have no nanoseconds.
        return _series(column.cast(nw.String))
    if isinstance(kind, nw.Enum):
        return pd.Series(pd.Categorical(column.to_list(), list(kind.categories), ordered=True))
    if kind == nw.Categorical and nw.is_ordered_categorical(column):
        return column.to_arrow().to_pandas()
    if kind == nw.Categorical:
        return pd.Series(column.to_list(), dtype=object).astype("category")
    fits = kind.is_integer() and kind not in (nw.Int128, nw.UInt128) and not column.null_count()
    if fits or kind.is_float() or kind.is_temporal():
        return pd.Series(column.to_numpy())
    return pd.Series(column.to_list(), dtype=object)


def _column(name: str, series: Any, reader: CellReader, missing: Collection[str]) -> Column:
    if isinstance(series.dtype, pd.ArrowDtype):
        # pandas cannot select from some of Arrow's types, such as string_view.
        series = _series(nw.from_native(series.array.__arrow_array__(), series_only=True))
    if isinstance(series.dtype, pd.CategoricalDtype):
        return _categories(name, series, reader, missing)
    present = series.dropna()
    content = pd.api.types.infer_dtype(present) if len(present) else "empty"
    if content == "complex":
        raise InputError(
            f"{reader.table} has complex numbers in column {quoted(name)}; split them into their "
            "real and imaginary parts."
        )
    if content in ("datetime64", "datetime", "date"):
        # pandas 2 cannot hold a date such as 9999-12-31; such a column goes on as text.
        with suppress(pd.errors.OutOfBoundsDatetime):
            return Column.of_dates(pd.to_datetime(series, utc=True))
    if content in ("timedelta64", "timedelta"):
        return Column("numbers", _seconds(series))
    if content == "boolean":
        return Column("booleans", _floats(series))
    if content in _NUMBERS and not (content in ("integer", "decimal") and _is_too_long(present)):
        values = _floats(series)
        # A code is rounded as the column was, or -999.99 would match no float32.
        stored = getattr(series.dtype, "numpy_dtype", series.dtype)
        bits = {"float16": 16, "float32": 32}.get(str(stored), 64)
        if codes := [numerals.number(code, ".") for code in codes_for(name, missing)]:
            with np.errstate(over="ignore"):
                values = np.where(np.isin(values, np.array(codes, f"float{bits}")), np.nan, values)
        return Column("numbers", values, bits=bits)
    if isinstance(present.iloc[0], list | tuple | dict | np.ndarray):
        return _vectors(series)
    return _from_text(name, series, reader, missing)


def _is_too_long(exact: Any) -> bool:
    """Whether whole numbers or decimals have more digits than float64 keeps."""
    if 10**EXACT_DIGITS <= exact.max() < np.inf or -np.inf < exact.min() <= -(10**EXACT_DIGITS):
        return True
    return bool(exact.dtype == object and exact.astype(float).nunique() < exact.nunique())


def _floats(series: Any) -> Any:
    return series.to_numpy(np.float64, na_value=np.nan)


def _seconds(durations: Any) -> Any:
    if durations.dtype != object:
        return _floats(durations.dt.total_seconds())
    # Python's durations reach further than those of pandas.
    cells = (cell.item() if isinstance(cell, np.generic) else cell for cell in durations)
    return np.array([np.nan if pd.isna(cell) else cell.total_seconds() for cell in cells])


def _categories(name: str, series: Any, reader: CellReader, missing: Collection[str]) -> Column:
    """A categorical column stays one, whatever its labels look like."""
    categories, codes = pd.Series(series.cat.categories), series.cat.codes.to_numpy()
    # A missing value has the code -1, which picks the last of these.
    cells = pd.Series([*categories, None], dtype=object)
    if pd.api.types.infer_dtype(categories) == "string":
        labels = reader.labels(Cells(_texts(cells), ".", codes_for(name, missing)))
    elif (typed := _column(name, cells, reader, missing)).kind in ("numbers", "text"):
        labels = typed.as_text().values
    else:
        return typed.take(codes)
    order = dict.fromkeys(filter(None, labels)) if series.cat.ordered else ()
    return Column("text", labels[codes], levels=tuple(order))


def _vectors(series: Any) -> Column:
    present = series.notna().to_numpy()
    try:
        stacked = np.array(series[present].tolist(), np.float64)
    except (TypeError, ValueError):
        stacked = np.empty(0)
    if not stacked.size:
        cells = (cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in series)
        texts = [str(cell) if there else None for cell, there in zip(cells, present, strict=True)]
        return Column("objects", np.array(texts, object))
    vectors = np.full((len(series), stacked[0].size), np.nan)
    vectors[present] = stacked.reshape(len(stacked), -1)
    return Column("vectors", vectors)


def _texts(series: Any) -> Any:
    texts = [
        "" if absent else _spelling(cell).strip().encode(errors="backslashreplace").decode()
        for cell, absent in zip(series.tolist(), series.isna().tolist(), strict=True)
    ]
    return np.array(texts, STRINGS)


def _spelling(cell: Any) -> str:
    if not isinstance(cell, Decimal):
        return str(cell)
    # Equal decimals get one spelling, whatever their number of places.
    return f"{cell:f}".rstrip("0").rstrip(".") if "." in f"{cell:f}" else f"{cell:f}"


def _from_text(name: str, series: Any, reader: CellReader, missing: Collection[str]) -> Column:
    """Text is typed as in a file, so that a frame and the file it was saved to agree."""
    cells = Cells(_texts(series), ".", codes_for(name, missing))
    if pd.api.types.infer_dtype(series) == "decimal":
        return Column("text", reader.labels(cells))
    column = reader.read({name: cells})[name]
    if column.kind == "numbers" and not column.missing.all() and column.spelled is None:
        reader.notes.append(
            f"In {reader.table}, the text in column {quoted(name)} was read as numbers."
        )
    # A frame has no line to correct, so its stray words are noted if the column is compared.
    return replace(column, flaw=None)


def read_table(
    path: PathLike,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: Header = "auto",
    missing: Iterable[str | float] | Mapping[str, Any] = (),
    skip: int = 0,
    sheet: str | int | None = None,
) -> "pd.DataFrame":
    """Read a file as `compare` does.

    It may be delimited text such as CSV, a workbook, JSON lines, Parquet, Feather, ARFF or .npy,
    and it may be compressed.

    Args:
        path: The file, a folder of Parquet files, or "-" for standard input. Nothing is ever
            unpickled.
        separator: One character, "tab" or "space". Guessed by default.
        decimal: "." or ","; the other is then a thousands mark. Guessed by default.
        encoding: By default UTF-8, 16 or 32, else cp1252.
        header: Whether the table starts with the column names, or the number of lines above them.
        missing: Codes for a missing value, beside the usual ones such as NA. A mapping
            from names to codes gives them for single columns.
        skip: The number of lines above the table. By default titles are found and skipped.
        sheet: A workbook's sheet, by its name or its number from 1. By default the first table.

    Returns:
        A pandas frame. Its `attrs["notes"]` lists every guess, and `compare` repeats them.

    Raises:
        InputError: If the file is missing, empty, damaged, too large, ragged or ambiguous. The
            message gives the line, and the option that settles it.
    """
    missing = _codes(missing)
    overrides = Overrides.of(
        separator=separator,
        decimal=decimal,
        encoding=encoding,
        header=header,
        skip=skip,
        sheet=sheet,
    )
    cells = read_cells(path, replace(overrides, keep_empty="" in missing))
    table = _typed(cells, missing)
    if (
        cells.separator
        or any(pa.types.is_list(c.type) for c in cells.columns.values())
        or cells.lines is not None
    ):
        frame = pd.DataFrame({key: _as_series(c.checked()) for key, c in table.columns.items()})
        frame.attrs["notes"] = table.notes
    else:
        frame = _frame(cells)
        if missing:
            frame = frame.mask(np.column_stack([c.missing for c in table.columns.values()]))
        frame.attrs["notes"] = cells.notes
    if not cells.has_header:
        frame.columns = range(frame.shape[1])
    return frame


def load(
    source: Any,
    name: str,
    overrides: Overrides | None = None,
    progress: bool | None = None,
    missing: Collection[str] = (),
) -> Table:
    """A path, a frame or an array as a table. A file goes by its own name, the rest by `name`."""
    if isinstance(source, str | os.PathLike):
        overrides = replace(overrides or Overrides(), keep_empty="" in missing)
        return _typed(read_cells(source, overrides, progress), missing)
    table = source if isinstance(source, Table) else from_memory(source, name, missing)
    if not len(table) or not table.columns:
        lacking = "columns" if len(table) else "rows of data"
        raise InputError(f"{table.name} is empty: it has no {lacking}. Give a table with both.")
    return table


def _frame(cells: FileCells) -> Any:
    return pd.DataFrame({key: _from_arrow(column) for key, column in cells.columns.items()})


def _typed(cells: FileCells, missing: Collection[str]) -> Table:
    lines, notes = cells.lines, list(cells.notes)
    if cells.separator is None or lines is None:
        table = from_memory(_frame(cells), cells.name, missing)
        return replace(table, lines=lines, has_header=cells.has_header, notes=notes + table.notes)
    reader = CellReader(cells.name, lambda row: f"line {lines[row]}", cells.separator, notes)
    marks = dict.fromkeys(cells.columns, cells.decimal or ".,") | dict.fromkeys(
        cells.with_points, "."
    )
    stored = {
        key: _column(key, _from_arrow(c), reader, missing)
        for key, c in cells.columns.items()
        if c.type not in (pa.string(), pa.large_string())
    }
    texts = {
        key: Cells(
            np.strings.strip(np.array(c.fill_null("").to_pylist(), STRINGS)), marks[key], missing
        )
        for key, c in cells.columns.items()
        if key not in stored
    }
    typed = reader.read(texts) | stored
    columns = {key: typed[key] for key in cells.columns}
    return Table(cells.name, columns, np.arange(len(lines)), lines, cells.has_header, notes)


def _from_arrow(column: Any) -> Any:
    if pa.types.is_time(column.type):
        # Python's times end at microseconds.
        column = column.cast(pa.time64("us"), safe=False)
    # pandas turns whole numbers with gaps into floats, which would merge the long ones.
    is_long = pa.types.is_integer(column.type) and any(
        abs(end or 0) >= 10**EXACT_DIGITS for end in pc.min_max(column).as_py().values()
    )
    return column.to_pandas(integer_object_nulls=is_long, use_threads=False)


def _as_series(column: Column) -> Any:
    """A text file's column in the type that pandas would give it."""
    values = column.values
    if column.kind == "vectors":
        return pd.Series(list(values)).mask(column.missing)
    if column.kind == "booleans":
        return pd.Series(values).astype("boolean" if column.missing.any() else bool)
    whole = column.kind == "numbers" and (np.abs(values) < 10**EXACT_DIGITS).all()
    return values.astype(np.int64) if whole and (values == values.round()).all() else values


def _codes(given: Any) -> tuple[str, ...]:
    """One code for a missing value, or several, or None, as a tuple of strings."""
    if isinstance(given, Mapping):
        given = [f"{name}={code}" for name in given for code in _codes(given[name])]
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = () if given is None else [given]
    return tuple(str(code).strip() for code in given)
