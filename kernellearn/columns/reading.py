"""`read_table`: a file as people save it, in; a pandas frame, out."""

import os
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from kernellearn.columns.column import EXACT_DIGITS, Column
from kernellearn.columns.hints import Hints, Missing, Types
from kernellearn.columns.numerals import CLOCK
from kernellearn.columns.schema import Pool
from kernellearn.columns.table import Table
from kernellearn.errors import InputError
from kernellearn.io.options import Overrides
from kernellearn.runtime.runner import Runner


def read_table(
    path: str | os.PathLike[str],
    *,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: Literal["auto"] | bool | int | None = "auto",
    missing: Missing = (),
    skip: int = 0,
    sheet: str | int | None = None,
    types: Types = None,
    dayfirst: bool | None = None,
) -> "pd.DataFrame":
    """Read a file as every test and estimator does.

    It may be delimited text such as CSV, a workbook, JSON lines, Parquet, Feather, ARFF or .npy,
    and it may be compressed.

    Args:
        path: The file, a folder of Parquet files, or "-" for standard input. Nothing is ever
            unpickled.
        separator: One character, "tab" or "space". Guessed by default.
        decimal: "." or ","; the other is then a thousands mark. Guessed by default.
        encoding: By default UTF-8, 16 or 32, else cp1252.
        header: Whether the table starts with the column names, or the number of lines above them.
        missing: As in `compare`.
        skip: The number of lines above the table. By default titles are found and skipped.
        sheet: A workbook's sheet, by its name or its number from 1. By default the first table.
        types: As in `compare`.
        dayfirst: As in `compare`. Dates that nothing settles stay text.

    Returns:
        A pandas frame. Its `attrs["notes"]` lists every guess, and `compare` repeats them.

    Raises:
        InputError: If the file is missing, empty, damaged, too large, ragged or ambiguous. The
            message gives the line, and the option that settles it.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be a file's path, got one {type(path).__name__}.")
    hints = Hints.of(types, missing, dayfirst)
    overrides = Overrides.of(
        separator=separator, decimal=decimal, encoding=encoding, header=header, skip=skip,
        sheet=sheet, keep_empty="" in hints.codes,
    )  # fmt: skip
    pool = Pool([("", Table.of(path, "", overrides))], hints, by_name=False)
    read = Runner(progress=False).map(Pool.column, pool, pool.names, "columns")
    columns = dict(zip(pool.names, read, strict=True))
    series = {pool.tables[0].keys.get(n, n): _series(pool, n, c) for n, c in columns.items()}
    frame = pd.DataFrame(series, copy=False)
    frame.attrs["notes"] = [*pool.notes, *pool.notes_on(columns)]
    return frame


def _series(pool: Pool, name: str, column: Column) -> Any:
    """A column in the type that its file declares, or else in the one that pandas would give it."""
    raw, field, values = pool.tables[0].columns[name], pool.guess(name).field, column.values
    if raw.order is not None or pool.declared.get(name) == "category":
        stored = raw.stored and raw.cells.to_pandas().mask(column.missing)
        levels = field.levels if field.is_ordered and not raw.stored else None
        return pd.Categorical(stored if raw.stored else values, levels, field.is_ordered)
    if pa.types.is_decimal(raw.cells.type) and column.kind == "category":
        return raw.cells.to_pandas()
    if raw.stored and name not in pool.declared:
        exact = {kind: pd.ArrowDtype(kind) for kind in (pa.int64(), pa.uint64())}
        cells = raw.cells.to_pandas(
            types_mapper=exact.get if raw.is_too_long and raw.cells.null_count else None
        )
        return cells.mask(column.missing) if field.missing else cells
    if (column.kind == "date" and column.flaw) or field.unit == CLOCK:
        return pd.Series(raw.labels).mask(raw.blanks(field.missing, field.has_usual_codes))
    column.checked()
    if column.kind == "date":
        # Seconds in float64 are exact to about a microsecond.
        moments = pd.Series((values * 1e6).round().astype("datetime64[us]"))
        return moments if field.zone == "none" else moments.dt.tz_localize("UTC")
    if column.kind == "embedding":
        return pd.Series(list(values)).mask(column.missing)
    if column.kind == "boolean":
        return pd.Series(values).astype("boolean" if column.missing.any() else bool)
    is_whole = column.kind == "number" and (values == values.round()).all()
    return (
        values.astype(np.int64)
        if is_whole and np.abs(values).max() < 10**EXACT_DIGITS
        else values.copy()
    )
