"""A table's columns as one matrix of numbers, in the same way for any later rows."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from kernellearn.arrays import Floats, Indices, Points, plain_frame
from kernellearn.columns.column import Column
from kernellearn.columns.schema import Schema
from kernellearn.columns.table import Table
from kernellearn.errors import InputError
from kernellearn.io.cells import MOST_COLUMNS

_FEW_ROWS = 16
Step: TypeAlias = Callable[[Column], Column]


@dataclass(frozen=True, eq=False)
class Encoding:
    """Takes each column that is used through some fitted steps, and sets the results side by side.

    Attributes:
        steps: For each column that is used.
        labels: For each of those, the names of the numbers that it becomes.
        kinds: For each column of the matrix: "category" if it holds codes, "date" if it holds days,
            and otherwise "number".
    """

    schema: Schema
    steps: dict[str, tuple[Step, ...]]
    labels: dict[str, tuple[Any, ...]]
    kinds: tuple[str, ...]

    def __post_init__(self) -> None:
        if len(self.kinds) > MOST_COLUMNS:
            raise InputError(
                f"With its categories and lists spelled out, the table passes the limit of "
                f"{MOST_COLUMNS:,} columns. Choose fewer."
            )

    @cached_property
    def positions(self) -> dict[str, Indices]:
        """Where each column of the table stands in the matrix."""
        ends = np.cumsum([len(labels) for labels in self.labels.values()])
        return dict(zip(self.steps, np.split(np.arange(ends[-1]), ends[:-1]), strict=True))

    @property
    def sources(self) -> list[int]:
        """A number for each column of the matrix. Those that encode one value share theirs."""
        sources = np.arange(len(self.kinds))
        for name, positions in self.positions.items():
            if self.schema.fields[name].kind not in ("embedding", "text"):
                sources[positions] = positions[0]
        return list(sources)

    def matrix(self, columns: Mapping[str, Column]) -> Floats:
        """The numbers for columns that the schema has read."""
        parts = []
        for name, steps in self.steps.items():
            column = columns[name].checked()
            for step in steps:
                column = step(column)
            parts.append(column.values)
        return np.column_stack(parts)

    def feature(self, read: Callable[[Any], Any], label: Any) -> Floats:
        """One column of the matrix, for the later rows of which `read` gives any column's cells."""
        name = next(name for name, labels in self.labels.items() if label in labels)
        key = self.schema.keys[list(self.schema.fields).index(name)]
        table = Table.of({name: read(key)}, "The rows")
        column = self.schema.fields[name].read(table).checked()
        for step in self.steps[name]:
            column = step(column)
        return column.values.reshape(len(table), -1)[:, self.labels[name].index(label)]

    def points(self, data: Any, name: str) -> Points:
        """Later rows, read and encoded."""
        if (matrix := self._without_reading(data)) is None:
            table = self.schema.matched(data, name, self.steps)
            matrix = self.matrix({key: self.schema.fields[key].read(table) for key in self.steps})
        return self.of_matrix(matrix)

    def _without_reading(self, data: Any) -> Floats | None:
        """The matrix of plain numbers, or of a few rows of numbers and known categories.

        Reading takes some tenths of a millisecond a column, which a single prediction would feel.
        """
        codes, is_frame = self._codes, isinstance(data, pd.DataFrame)
        if codes is None or (is_frame and (*data.columns,) != self.schema.keys):
            return None
        if is_frame and 0 < len(data) <= _FEW_ROWS:
            with suppress(KeyError, TypeError):
                return np.array([[*map(_familiar, row, codes)] for row in data.to_numpy(object)])
        values = (plain_frame(data) or Points(data)).values
        is_usable = not any(codes) and is_plain(values, len(codes))
        return np.asarray(values, np.float64) if is_usable else None

    @cached_property
    def _codes(self) -> list[dict[str, int]] | None:
        """For each column, the codes of its categories; None unless all others are bare numbers."""
        codes = []
        for name, field in self.schema.fields.items():
            levels = getattr(next(iter(self.steps.get(name, ())), None), "codes", None)
            is_bare = field.kind in ("number", "boolean") and self.steps.get(name) == ()
            if field.missing or field.unit == "%" or not (levels or is_bare):
                return None
            codes.append(levels or {})
        return codes

    def of_matrix(self, matrix: Floats) -> Points:
        """Encoded rows, with what is known of their columns."""
        names = tuple(label for labels in self.labels.values() for label in labels)
        return Points(matrix, names, self.kinds)


def _familiar(cell: Any, codes: dict[str, int]) -> float:
    """A number as it is, or the code of a category. Any other cell raises `KeyError`."""
    is_number = type(cell) in (int, float, bool) and (not codes or cell != cell)
    return float(cell if is_number else codes[cell])


def is_plain(data: Any, width: int | None = None) -> bool:
    """Whether `data` is a 2-D array of numbers, with so many columns."""
    is_numeric = type(data) in (np.ndarray, np.memmap) and data.dtype.kind in "biuf"
    return is_numeric and data.ndim == 2 and width in (None, data.shape[1])


def numbered(key: Any, count: int) -> tuple[Any, ...]:
    """Names for the entries of a list."""
    return tuple(f"{key}[{at}]" for at in range(count))
