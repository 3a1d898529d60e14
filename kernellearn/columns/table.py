"""A table's raw columns, whatever file or frame it came from."""

import os
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from kernellearn.arrays import Indices, Mask
from kernellearn.columns.column import Kind
from kernellearn.columns.names import partners
from kernellearn.columns.raw import RawColumn
from kernellearn.errors import EmptyTableError, InputError
from kernellearn.io.containers import cells_of
from kernellearn.io.options import Overrides
from kernellearn.messages import counted, listed, quoted


@dataclass(frozen=True)
class Table:
    """Named columns of equal length, whose kinds are still open.

    Attributes:
        name: What messages call the table.
        rows: Each row's position in the file or frame that it came from.
        lines: Each row's line, if it came from a text file.
        has_header: Whether the columns came with names. If not, positions stand in for them.
        notes: What was guessed or skipped in reading it.
        separator: That of a delimited file.
        keys: What the caller calls each column, where that is not its tidy name.
    """

    name: str
    columns: dict[str, RawColumn]
    rows: Indices
    lines: Indices | None = None
    has_header: bool = True
    notes: list[str] = field(default_factory=list)
    separator: str | None = None
    keys: dict[str, Hashable] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        source: Any,
        name: str,
        overrides: Overrides | None = None,
        progress: bool | None = None,
    ) -> "Table":
        """The table in a file, which then goes by its own name, or in a container."""
        if isinstance(source, Table):
            return source
        if isinstance(source, str | os.PathLike):
            from kernellearn.io.reading import read_cells

            cells = read_cells(source, overrides, progress)
        else:
            cells = cells_of(source, name)
        columns = {
            part: RawColumn(values, "." if whole in cells.with_points else cells.decimal or ".,")
            for whole, column in cells.columns.items()
            for part, values in _flattened(whole, column)
        }
        if not len(cells) or not columns:
            lacking = "columns" if len(cells) else "rows of data"
            raise EmptyTableError(
                f"{cells.name} is empty: it has no {lacking}. Give a table with both."
            )
        keys: dict[str, Hashable] = (
            {} if cells.has_header else {key: int(key) for key in cells.columns}
        )
        if isinstance(source, pd.DataFrame) and source.columns.is_unique:
            keys = dict(zip(cells.columns, source.columns, strict=True))
            for column, kind in zip(cells.columns, source.dtypes, strict=True):
                if (
                    kind == np.dtype(object)
                    and _is_foreign(source[keys[column]].iloc[0])
                    and column in columns
                ):
                    columns[column].foreign = source[keys[column]].to_numpy()
        rows, layout = np.arange(len(cells)), (cells.lines, cells.has_header, cells.notes)
        return cls(cells.name, columns, rows, *layout, cells.separator, keys)

    def __len__(self) -> int:
        return len(self.rows)

    def place(self, row: int) -> str:
        """Where the user finds a row: by its line in a text file, else by its position."""
        where = f"row {self.rows[row]}" if self.lines is None else f"line {self.lines[row]}"
        return f"{self.name}, {where}"

    def take(self, rows: NDArray[Any], name: str) -> "Table":
        """Some of the rows, by their positions, as a table called `name`."""
        columns = {key: column.take(rows) for key, column in self.columns.items()}
        lines = None if self.lines is None else self.lines[rows]
        return replace(self, name=name, columns=columns, rows=self.rows[rows], lines=lines)

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The marks that columns of a file show, which settles the mark of the others."""
        numeric = (
            column.amounts.readings
            for column in self.columns.values()
            if self.separator and "number" in column.shapes and column.shapes["number"].mean() > 0.5
        )
        return {mark for readings in numeric if len(readings) == 1 for mark in readings}

    def renamed_as(self, names: list[str], has_header: bool, other: str) -> "Table":
        """This table, in which a column that the `other` has too goes by that one's name."""
        if len(names) == len(self.columns) == 1:
            return replace(self, columns=dict(zip(names, self.columns.values(), strict=True)))
        # A frame whose numbered columns were only reordered is still matched by name.
        if (self.has_header and has_header) or self.columns.keys() == set(names):
            known, note = partners(self.columns, names), ""
            if respelled := [(theirs, ours) for ours, theirs in known.items() if ours != theirs]:
                note = (
                    f"{counted(len(respelled), 'column name')} matched in another spelling, such "
                    f"as {' and '.join(map(quoted, respelled[0]))}."
                )
        elif len(names) == len(self.columns):
            known = dict(zip(self.columns, names, strict=True))
            note = "Only one table names its columns, so they were matched by position."
        else:
            raise InputError(
                f"Columns without names are matched by position, but {other} has {len(names)} and "
                f"{self.name} has {len(self.columns)}. Give both the same columns, or a "
                "header each."
            )
        if not known:
            raise InputError(
                f"{other} and {self.name} have no column in common: the first has "
                f"{listed(names, 4)}, the second {listed(self.columns, 4)}. Give the columns the "
                "same names, or check --separator and --header."
            )
        columns = {known.get(name, name): column for name, column in self.columns.items()}
        return replace(self, columns=columns, notes=[*self.notes, *filter(None, [note])])


@dataclass(frozen=True, eq=False)
class Part:
    """One table's part of a column, and which of its cells are not blank."""

    table: Table
    raw: RawColumn
    present: Mask

    @cached_property
    def shape(self) -> Kind | None:
        """What most of the cells look like, or None if all are blank."""
        count = np.count_nonzero(self.present)
        shapes = self.raw.shapes.items()
        most = (kind for kind, rows in shapes if 2 * np.count_nonzero(rows & self.present) > count)
        return next(most, "category") if count else None

    def is_all(self, kind: Kind) -> bool:
        """Whether every cell that is not blank looks like this."""
        return self.shape == kind and not (self.present & ~self.raw.shapes[kind]).any()


def _is_foreign(cell: Any) -> bool:
    """Whether a cell is an object such as a graph, a node or a list of tokens, and no value."""
    if isinstance(cell, list | np.ndarray):
        return not len(cell) or not isinstance(cell[0], float | np.floating)
    return not pd.api.types.is_scalar(cell) or (isinstance(cell, int) and abs(cell) >= 2**63)


def _flattened(name: str, cells: Any) -> Iterator[tuple[str, Any]]:
    """A column, or the columns such as "place.lat" that a struct consists of."""
    if not pa.types.is_struct(cells.type):
        yield name, cells
        return
    for part, values in zip(cells.type, cells.flatten(), strict=True):
        yield from _flattened(f"{name}.{part.name}", values)
