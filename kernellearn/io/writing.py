"""Writing a table chunk by chunk, as delimited text or as Parquet."""

from collections.abc import Iterable
from pathlib import PurePath
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from kernellearn.errors import InputError
from kernellearn.io.arrow import PARQUET_SUFFIXES
from kernellearn.messages import counted, quoted

_SEPARATORS = {"": ",", ".csv": ",", ".txt": ",", ".tsv": "\t"}
# A spreadsheet runs a cell that starts like this, in quotes or not, unless it is a plain number.
_FORMULA = r"^([\t\r]|[\s\pZ]*[=+\-@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}])"
_NUMBER = r"^[-+](\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?$"


def separator_for(path: str) -> str | None:
    """The separator that a file's suffix asks for, or None for Parquet."""
    suffix = PurePath(path).suffix.lower()
    if suffix not in (*_SEPARATORS, *PARQUET_SUFFIXES):
        raise InputError(f"{quoted(path)} cannot be written: name a .csv, .tsv or .parquet file.")
    return _SEPARATORS.get(suffix)


def write_chunks(chunks: Iterable[pa.Table], file: IO[bytes], separator: str | None) -> list[str]:
    """Write tables with the same columns as one, and give a note if any text was escaped."""
    if separator is None:
        _write_parquet(iter(chunks), file)
        return []
    escaped = 0
    for at, chunk in enumerate(chunks):
        names, count = _as_text(pa.array(chunk.column_names))
        columns, counts = zip(*map(_for_spreadsheets, chunk.columns), strict=True)
        escaped += sum(counts) + (count if at == 0 else 0)
        options = csv.WriteOptions(include_header=at == 0, delimiter=separator)
        text = pa.BufferOutputStream()
        csv.write_csv(pa.table([*columns], names.to_pylist()), text, options)
        file.write(text.getvalue())
    if not escaped:
        return []
    return [
        f"{counted(escaped, 'cell')} got a ' in front, so that no spreadsheet runs it as a "
        "formula. A .parquet file keeps text as it is."
    ]


def _write_parquet(chunks: Any, file: IO[bytes]) -> None:
    first = next(chunks)
    # A column that starts empty may hold anything further down, and text can stand for it all.
    schema = pa.schema(f.with_type(pa.string()) if f.type == pa.null() else f for f in first.schema)
    with parquet.ParquetWriter(file, schema) as writer:
        writer.write_table(first.cast(schema))
        for chunk in chunks:
            try:
                writer.write_table(chunk.cast(schema))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                raise InputError(
                    f"An ID changes its type further down ({error}), which Parquet cannot hold. "
                    "Write a .csv file."
                ) from None


def _for_spreadsheets(column: Any) -> tuple[Any, int]:
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return column, 0
    if pa.types.is_boolean(kind):
        return pc.if_else(column, "True", "False"), 0
    try:
        return _as_text(column.cast(pa.large_string()))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        cells = [cell if cell is None else str(cell) for cell in column.to_pylist()]
        return _as_text(pa.array(cells, pa.large_string()))


def _as_text(texts: Any) -> tuple[Any, int]:
    """The texts, with an apostrophe before each that looks like a formula, and how many do."""
    is_formula = pc.and_not(*(pc.match_substring_regex(texts, p) for p in (_FORMULA, _NUMBER)))
    marked = pc.utf8_replace_slice(texts, 0, 0, "'")
    return pc.if_else(is_formula, marked, texts), pc.sum(is_formula).as_py() or 0
