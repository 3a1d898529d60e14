"""Reading Parquet files, folders of them, and Feather files, through pyarrow."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import dataset, parquet

from kernellearn.errors import InputError
from kernellearn.io import limits
from kernellearn.io.cells import Cells
from kernellearn.io.containers import cells_from
from kernellearn.io.unpacking import is_hidden
from kernellearn.messages import counted, listed, printable, quoted

PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
# A stored value becomes a float64, which is copied once on its way into a table.
_VALUE_BYTES = 16
# A long text that is stored once can stand in every row, so few rows are unpacked at a time.
_BATCH_ROWS = 1024


def read_parquet(data: bytes, name: str) -> Cells:
    """The cells of a Parquet file."""
    (table,) = _read_parts({name: pa.BufferReader(data)}, name)
    return _as_cells(table, name, [])


def read_feather(data: bytes, name: str) -> Cells:
    """The cells of a Feather file, which is an Arrow IPC file, or of an Arrow stream."""
    with limits.unreadable(name, "Feather file (version 2) or Arrow stream"):
        if data.startswith(b"ARROW1"):
            file = pa.ipc.open_file(data)
            rows = dataset.IpcFileFormat().make_fragment(pa.py_buffer(data)).count_rows()
            limits.check_shape(name, rows, width := len(file.schema), rows * width * _VALUE_BYTES)
            batches = map(file.get_batch, range(file.num_record_batches))
        else:
            batches = file = pa.ipc.open_stream(data)
        return _as_cells(_gathered(batches, file.schema, name), name, [])


def read_folder(folder: Path, name: str) -> Cells:
    """The rows of all Parquet files under a folder. Subfolders such as year=2024 give a column."""
    parts, notes = _parts_of(folder, name)
    tables = _read_parts({f"{name}: '{printable(part)}'": folder / part for part in parts}, name)
    with limits.unreadable(name, "folder of Parquet files with the same columns"):
        tables = list(map(_with_partitions, tables, parts))
        joined = pa.concat_tables(tables, promote_options="permissive")
    return _as_cells(joined, name, notes + _notes_on_lacking(tables, joined, name))


def parquet_chunks(path: Path, name: str, cells: int) -> Iterator[Cells]:
    """The rows of a Parquet file or of a folder of them, about so many `cells` at a time."""
    parts, notes = _parts_of(path, name) if path.is_dir() else ([Path()], [])
    with limits.unreadable(name, "Parquet table"):
        empties = []
        for part in parts:
            with _parquet_file(path / part) as file:
                empties.append(_with_partitions(file.schema_arrow.empty_table(), part))
        whole = pa.concat_tables(empties, promote_options="permissive")
        notes += _notes_on_lacking(empties, whole, name)
        for part in parts:
            # With a buffer, a long row group is read bit by bit.
            with _parquet_file(path / part, buffer_size=1 << 20, pre_buffer=False) as file:
                values = sum(
                    map(_values_in, map(file.metadata.row_group, range(file.num_row_groups)))
                )
                rows = 1 + cells * file.metadata.num_rows // max(values, 1)
                for batch in file.iter_batches(rows, use_threads=False):
                    table = _with_partitions(pa.table(batch), part)
                    table = pa.concat_tables([whole, table], promote_options="permissive")
                    yield _as_cells(table, name, [*notes])


def feather_chunks(path: Path, name: str) -> Iterator[Cells]:
    """The rows of a Feather file, in the batches that it was written in."""
    with limits.unreadable(name, "Feather file (version 2)"), pa.OSFile(str(path)) as source:
        file = pa.ipc.open_file(source)
        for at in range(file.num_record_batches):
            yield _as_cells(pa.table(file.get_batch(at)), name, [])


def _parts_of(folder: Path, name: str) -> tuple[list[Path], list[str]]:
    """The Parquet files within a folder, in the order of their rows, and a note on any others."""
    if (folder / "_delta_log").exists():
        raise InputError(
            f"{name} is a Delta Lake table, whose files may hold deleted rows. Export it as "
            "plain Parquet."
        )
    with limits.unreadable(name, "folder"):
        files = [path.relative_to(folder) for path in _files_under(folder, name, set())]
    # Part 9 comes before part 10, so that rows keep the order that they were saved in.
    files.sort(key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path.as_posix()))
    # Hive and Athena give their files no suffix.
    parts = [path for path in files if path.suffix.lower() in PARQUET_SUFFIXES]
    if not (parts := parts or [path for path in files if not path.suffix]):
        raise InputError(
            f"{name} cannot be read: it is a folder without Parquet files. Name a file in it."
        )
    notes = []
    if others := sorted({*files} - {*parts}):
        notes.append(f"In {name}, only Parquet files were read, and not {listed(others, 3)}.")
    return parts, notes


def _notes_on_lacking(tables: list[pa.Table], joined: pa.Table, name: str) -> list[str]:
    shared = set.intersection(*({*table.column_names} for table in tables))
    if not (lacking := [column for column in joined.column_names if column not in shared]):
        return []
    return [
        f"In {name}, not all of the {counted(len(tables), 'file')} have {listed(lacking)}; the "
        "values count as missing there."
    ]


def _files_under(folder: Path, name: str, seen: set[Path]) -> Iterator[Path]:
    """The files that are not hidden, also behind symbolic links."""
    for path in (path for path in folder.iterdir() if not is_hidden(Path(path.name))):
        if not path.exists() or path.resolve() in seen:
            raise InputError(
                f"In {name}, {quoted(path.name)} is reached through a link that leads nowhere, or "
                "is reached twice. Mend or delete the link."
            )
        seen.add(path.resolve())
        yield from _files_under(path, name, seen) if path.is_dir() else [path]


def _read_parts(sources: dict[str, Any], name: str) -> list[pa.Table]:
    """A table for each Parquet file. Their footers give their size before they are read."""
    rows = needed = 0
    tables: list[pa.Table] = []
    for part, source in sources.items():
        with limits.unreadable(part, "Parquet file"), _parquet_file(source) as file:
            rows += file.metadata.num_rows
            for group in map(file.metadata.row_group, range(file.num_row_groups)):
                needed += max(_values_in(group) * _VALUE_BYTES, group.total_byte_size)
            limits.check_shape(name, rows, len(file.schema_arrow), needed)
            batches = file.iter_batches(_BATCH_ROWS, use_threads=False)
            tables.append(_gathered(batches, file.schema_arrow, name))
    return tables


def _parquet_file(source: Any, **options: Any) -> parquet.ParquetFile:
    # In nanoseconds, Spark's timestamps would wrap around outside the years 1677 to 2262.
    return parquet.ParquetFile(source, coerce_int96_timestamp_unit="us", **options)


def _values_in(group: Any) -> int:
    return sum(group.column(at).num_values for at in range(group.num_columns))


def _gathered(batches: Iterable[Any], schema: pa.Schema, name: str) -> pa.Table:
    """The table of `batches`, unless they unpack to more than a file may."""
    kept, size, limit = [], 0, limits.most_bytes()
    for batch in batches:
        limits.check_size(name, size := size + batch.get_total_buffer_size(), limit)
        kept.append(batch)
    return pa.Table.from_batches(kept, schema)


def _with_partitions(table: pa.Table, path: Path) -> pa.Table:
    """`table` with the columns that its folders spell out. They stay text, so 007 stays 007."""
    for key, sign, value in (map(unquote, part.partition("=")) for part in path.parent.parts):
        if sign and key not in table.column_names:
            cell = pa.scalar(None if value == "__HIVE_DEFAULT_PARTITION__" else value, pa.string())
            table = table.append_column(key, pa.repeat(cell, len(table)))
    return table


def _as_cells(table: pa.Table, name: str, notes: list[str]) -> Cells:
    # Each row may get its own copy of its category.
    coded = [part for c in table.columns if pa.types.is_dictionary(c.type) for part in c.chunks]
    labels = sum(len(c) * c.dictionary.nbytes / max(1, len(c.dictionary)) for c in coded)
    rows, width = table.shape
    limits.check_shape(name, rows, width, rows * width * _VALUE_BYTES + labels)
    # Dask has its own name for an index that had none.
    names = [key.replace("__null_dask_index__", "__index_level_0__") for key in table.column_names]
    return cells_from(names, table.columns, name, notes)
