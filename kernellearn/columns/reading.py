"""`read_table`: a file as people save it, in; a pandas frame, out."""

import os
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from kernellearn.columns.column import EXACT_DIGITS, Column
from kernellearn.columns.field import LABELS
from kernellearn.columns.hints import Hints, Missing, Types
from kernellearn.columns.numerals import CLOCK
from kernellearn.columns.schema import TablePool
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
    pool = TablePool([("", Table.of(path, "", overrides))], hints, by_name=False)
    columns = list(Runner(progress=False).map(_series, pool, pool.names, "columns"))
    frame = pd.DataFrame(dict(zip(pool.schema().keys, columns, strict=True)), copy=False)
    frame.attrs["notes"] = [*pool.notes, *pool.notes_on(pool.names)]
    return frame


def _series(pool: TablePool, name: str) -> Any:
    """A column in the type that its file declares, or else in the one that pandas would give it."""
    raw, field = pool.tables[0].columns[name], pool.guess(name).field
    absent, declared = field.blanks(raw), pool.declared.get(name)
    is_text = field.kind in LABELS and raw.is_text
    if raw.order is not None or declared == "category":
        cells = pd.Series(raw.labels if is_text else raw.given.to_pandas()).mask(absent)
        levels = field.levels if field.is_ordered and is_text else None
        return pd.Categorical(cells, levels, field.is_ordered)
    if field.kind == "number" and raw.cells.type == pa.float64() and not field.missing:
        # The numbers by which the column was judged serve as they are, which spares a copy.
        return np.require(raw.amounts.values, requirements="W")
    if not is_text and not declared and (raw.stored or (field.kind in LABELS)):
        # pandas would round long whole numbers, to make room for NaN.
        exact = pd.ArrowDtype if raw.stored and raw.is_too_long and absent.any() else None
        cells = raw.cells.to_pandas(types_mapper=exact)
        return cells.mask(absent) if field.missing else cells.copy()
    column = None if is_text or field.unit == CLOCK else pool.column(name)
    if column is None or (column.kind == "date" and column.flaw):
        texts, codes = raw.distinct
        return texts.take(pa.array(codes, mask=absent)).to_pandas()
    return _from_values(column.checked(), has_zone=field.zone != "none")


def _from_values(column: Column, has_zone: bool) -> Any:
    values = column.values
    if column.kind == "date":
        # Seconds in float64 are exact to about a microsecond.
        moments = pd.Series((values * 1e6).round().astype("datetime64[us]"))
        return moments.dt.tz_localize("UTC") if has_zone else moments
    if column.kind == "embedding":
        return pd.Series(list(values)).mask(column.missing)
    if column.kind == "boolean":
        return pd.Series(values).astype("boolean" if column.missing.any() else bool)
    is_whole = column.kind == "number" and (values == values.round()).all()
    is_exact = is_whole and np.abs(values).max() < 10**EXACT_DIGITS
    return values.astype(np.int64) if is_exact else values.copy()
