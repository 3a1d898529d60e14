"""`read_table`: a file as people save it, in; a table, out."""

import io
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from kernellearn.errors import InputError
from kernellearn.io.arff import read_arff
from kernellearn.io.arrow import PARQUET_SUFFIXES, read_feather, read_folder, read_parquet
from kernellearn.io.delimited import read_delimited
from kernellearn.io.frames import as_pandas, from_memory
from kernellearn.io.json_records import read_json
from kernellearn.io.options import Overrides
from kernellearn.io.table import EXACT_DIGITS, Column, Table
from kernellearn.io.text import decode
from kernellearn.io.unpacking import read_bytes
from kernellearn.io.workbook import read_workbook
from kernellearn.messages import printable
from kernellearn.runtime.runner import Runner

PathLike: TypeAlias = str | os.PathLike[str]
Header: TypeAlias = Literal["auto"] | bool | int | None

_ARROW_STARTS = (b"ARROW1\0\0", b"\xff\xff\xff\xff")
_OLD_WORKBOOK_START = b"\xd0\xcf\x11\xe0"
_MARKUP = re.compile(r"\s*<(!doctype html|html|\?xml|table)\b", re.IGNORECASE)
_ARFF = re.compile(r"^\s?@relation\s", re.IGNORECASE | re.MULTILINE)
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_LOOKED_AT = 1 << 16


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
    overrides = Overrides.of(separator, decimal, encoding, header, missing, skip, sheet)
    name, content = _open(path, overrides, None)
    if isinstance(content, Table):
        frame = pd.DataFrame({key: _as_series(c.checked()) for key, c in content.columns.items()})
        if not content.has_header:
            frame.columns = range(frame.shape[1])
        frame.attrs["notes"] = content.notes
        return frame
    notes = content.attrs.get("notes", [])
    if overrides.missing:
        typed = from_memory(content, name, overrides.missing).columns.values()
        content = content.mask(np.column_stack([column.missing for column in typed]))
    content.attrs["notes"] = notes
    return content


def load(
    source: Any, name: str, overrides: Overrides | None = None, progress: bool | None = None
) -> Table:
    """A path, a frame or an array as a table. A file goes by its own name, the rest by `name`."""
    overrides = overrides or Overrides()
    if isinstance(source, str | os.PathLike):
        name, source = _open(source, overrides, progress)
    table = source if isinstance(source, Table) else from_memory(source, name, overrides.missing)
    _refuse_empty(table.name, len(table), len(table.columns))
    return table


def _refuse_empty(name: str, rows: int, columns: int) -> None:
    if not rows or not columns:
        lacking = "columns" if rows else "rows of data"
        raise InputError(f"{name} is empty: it has no {lacking}. Give a table with both.")


def _open(path: PathLike, overrides: Overrides, progress: bool | None) -> tuple[str, Any]:
    """The file's name, and a table if its cells had to be typed, or else a pandas frame."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be a file's path, got one {type(path).__name__}.")
    file = None if path == "-" else Path(os.path.expanduser(path))
    name = "standard input" if file is None else printable(os.fspath(path))
    # Path("") is the current folder, but an empty name is more likely a variable that was not set.
    if file is not None and name and os.path.isdir(file):
        content = read_folder(file, name)
    else:
        content = _read(*read_bytes(file, name), name, overrides, Runner(progress=progress))
    _refuse_empty(name, len(content), len(content.columns))
    return name, content


def _read(data: bytes, suffix: str, name: str, overrides: Overrides, runner: Runner) -> Any:
    """A file's content. Its format is known by its first bytes, or else by its suffix."""
    if data.startswith(b"\x93NUMPY") or suffix == ".npy":
        return _read_npy(data, name)
    if (data.startswith(b"PAR1") and data.endswith(b"PAR1")) or suffix in PARQUET_SUFFIXES:
        return read_parquet(data, name)
    if data.startswith(_ARROW_STARTS) or suffix in (".feather", ".arrow"):
        return read_feather(data, name)
    # Many a program calls its tab-separated export .xls, so that suffix is not believed.
    if data.startswith(_OLD_WORKBOOK_START) or suffix in (".xlsx", ".xlsm", ".xlsb", ".ods"):
        return read_workbook(data, name, overrides, runner)

    notes: list[str] = []
    text = decode(data, name, overrides.encoding, notes)
    if _MARKUP.match(text):
        raise InputError(f"{name} is a web page or XML, and not a table. Save the table as CSV.")
    if suffix == ".arff" or _ARFF.search(text[:_LOOKED_AT]):
        return read_arff(text, name, notes)
    if suffix in (".json", ".jsonl", ".ndjson") or (suffix != ".csv" and _JSON.match(text)):
        return read_json(text, name, overrides, notes)
    # Text takes less memory in UTF-8, and the original is not needed any more.
    data, text = text.encode(errors="replace"), ""
    return read_delimited(data, name, overrides, notes, runner)


def _read_npy(data: bytes, name: str) -> Any:
    try:
        array = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # A damaged header fails in NumPy's parser in many ways.
        raise InputError(
            f"{name} is not a .npy file of plain values, and pickled objects are never loaded "
            f"({printable(error, 120)}). Save numbers with numpy.save."
        ) from None
    return as_pandas(array, name)


def _as_series(column: Column) -> Any:
    """A text file's column in the type that pandas would give it."""
    values = column.values
    if column.kind == "vectors":
        return pd.Series(list(values)).mask(column.missing)
    if column.kind == "booleans":
        return pd.Series(values).astype("boolean" if column.missing.any() else bool)
    whole = column.kind == "numbers" and (np.abs(values) < 10**EXACT_DIGITS).all()
    return values.astype(np.int64) if whole and (values == values.round()).all() else values
