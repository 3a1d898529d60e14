"""Reading Parquet files, folders of them, and Feather files, through pyarrow."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from kernellearn.errors import InputError
from kernellearn.io import limits
from kernellearn.io.cells import Cells
from kernellearn.io.containers import cells_from
from kernellearn.io.failures import require_extra, unreadable
from kernellearn.io.unpacking import is_hidden
from kernellearn.messages import counted, listed

PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
# A stored value becomes a float64, which is copied once on its way into a table.
_VALUE_BYTES = 16
# A long text that is stored once can stand in every row, so few rows are unpacked at a time.
_BATCH_ROWS = 1024


def read_parquet(data: bytes, name: str) -> Cells:
    """The pandas frame in a Parquet file."""
    require_extra(name, "Parquet", "parquet", "pyarrow.parquet")
    import pyarrow

    with unreadable(name, "Parquet file"):
        (table,) = _read_parts([pyarrow.BufferReader(data)], name)
        return _as_frame(table, name, [])


def read_folder(folder: Path, name: str) -> Cells:
    """The rows of all Parquet files under a folder. Subfolders such as year=2024 give a column."""
    files = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    visible = sorted((path for path in files if not is_hidden(path)), key=_in_counting_order)
    # Hive and Athena give their files no suffix.
    parts = [path for path in visible if path.suffix.lower() in PARQUET_SUFFIXES]
    parts = parts or [path for path in visible if not path.suffix]
    if not parts:
        raise InputError(
            f"{name} cannot be read: it is a folder without Parquet files. Name a file in it."
        )
    if (folder / "_delta_log").exists():
        raise InputError(
            f"{name} is a Delta Lake table, whose files may hold deleted rows. Export it as "
            "plain Parquet."
        )
    require_extra(name, "Parquet", "parquet", "pyarrow.parquet")
    import pyarrow

    notes = []
    if others := sorted({*visible} - {*parts}):
        notes.append(f"In {name}, only Parquet files were read, and not {listed(others, 3)}.")
    tables = _read_parts([folder / part for part in parts], name)
    with unreadable(name, "folder of Parquet files with the same columns"):
        tables = [_with_partitions(*pair) for pair in zip(tables, parts, strict=True)]
        joined = pyarrow.concat_tables(tables, promote_options="permissive")
        shared = set.intersection(*({*table.column_names} for table in tables))
        if lacking := [column for column in joined.column_names if column not in shared]:
            notes.append(
                f"In {name}, not all of the {counted(len(parts), 'file')} have {listed(lacking)}; "
                "the values count as missing there."
            )
        return _as_frame(joined, name, notes)


def read_feather(data: bytes, name: str) -> Cells:
    """The pandas frame in a Feather file, which is an Arrow IPC file, or in an Arrow stream."""
    require_extra(name, "Feather", "parquet", "pyarrow.dataset")
    import pyarrow.dataset

    with unreadable(name, "Feather file (version 2) or Arrow stream"):
        if data.startswith(b"ARROW1"):
            file = pyarrow.ipc.open_file(data)
            rows = (
                pyarrow.dataset.IpcFileFormat().make_fragment(pyarrow.py_buffer(data)).count_rows()
            )
            width = len(file.schema)
            limits.check_shape(name, rows, width, rows * width * _VALUE_BYTES)
            batches = map(file.get_batch, range(file.num_record_batches))
        else:
            batches = file = pyarrow.ipc.open_stream(data)
        table = pyarrow.Table.from_batches(_Allowance(name).spend(batches), file.schema)
        return _as_frame(table, name, [])


class _Allowance:
    """The bytes that a table may still take as its batches of rows are unpacked."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.left = self.limit = limits.most_bytes()

    def spend(self, batches: Iterable[Any]) -> Iterator[Any]:
        for batch in batches:
            self.left -= batch.get_total_buffer_size()
            if self.left < 0:
                raise limits.too_large(self.name, self.limit)
            yield batch


def _read_parts(sources: list[Any], name: str) -> list[Any]:
    """An Arrow table for each Parquet file. Their footers give their size before they are read."""
    import pyarrow.parquet

    rows = width = needed = 0
    for source in sources:
        with unreadable(_part_name(source, name), "Parquet file"):
            file = pyarrow.parquet.ParquetFile(source)
            rows, width = rows + file.metadata.num_rows, max(width, len(file.schema_arrow))
            for group in map(file.metadata.row_group, range(file.num_row_groups)):
                values = sum(group.column(at).num_values for at in range(group.num_columns))
                needed += max(values * _VALUE_BYTES, group.total_byte_size)
    limits.check_shape(name, rows, width, needed)

    tables, allowance = [], _Allowance(name)
    for source in sources:
        with unreadable(_part_name(source, name), "Parquet file"):
            file = pyarrow.parquet.ParquetFile(source)
            batches = allowance.spend(file.iter_batches(_BATCH_ROWS, use_threads=False))
            tables.append(pyarrow.Table.from_batches(batches, file.schema_arrow))
    return tables


def _part_name(source: Any, name: str) -> str:
    return f"{name}: {listed([source.name])}" if isinstance(source, Path) else name


def _in_counting_order(path: Path) -> str:
    """A key that puts part.9 before part.10, so that rows keep the order they were saved in."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.as_posix())


def _with_partitions(table: Any, path: Path) -> Any:
    """`table` with the columns that its folders spell out. They stay text, so 007 stays 007."""
    import pyarrow.dataset

    keys = [folder.partition("=")[0] for folder in path.parent.parts if "=" in folder]
    schema = pyarrow.schema(dict.fromkeys(keys, pyarrow.string()))
    partition = pyarrow.dataset.HivePartitioning(schema).parse(path.as_posix())
    for key, value in pyarrow.dataset.get_partition_keys(partition).items():
        if key not in table.column_names:
            cells = pyarrow.repeat(pyarrow.scalar(value, pyarrow.string()), len(table))
            table = table.append_column(key, cells)
    return table


def _as_frame(table: Any, name: str, notes: list[str]) -> Cells:
    rows, width = table.shape
    limits.check_shape(name, rows, width, sum(map(_unpacked_bytes, table.columns)))
    # Dask has its own name for an index that had none.
    names = (key.replace("__null_dask_index__", "__index_level_0__") for key in table.column_names)
    return cells_from(list(names), table.columns, name, notes)


def _unpacked_bytes(column: Any) -> float:
    """What a column takes once each row has its own copy of its category."""
    import pyarrow

    size: float = len(column) * _VALUE_BYTES
    if pyarrow.types.is_dictionary(column.type):
        size += sum(len(c) * c.dictionary.nbytes / max(1, len(c.dictionary)) for c in column.chunks)
    return size
