"""A table's columns as one matrix of numbers, in the same way for any later rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from kernellearn.arrays import Floats, Indices, Points, plain_frame
from kernellearn.columns.column import Column
from kernellearn.columns.schema import Schema
from kernellearn.errors import InputError
from kernellearn.io.cells import MOST_COLUMNS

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

    def points(self, data: Any, name: str) -> Points:
        """Later rows, read and encoded."""
        plain = plain_frame(data) or Points(data, self.schema.keys)
        if (
            self._keeps_numbers
            and plain.names == self.schema.keys
            and is_plain(plain.values, len(self.kinds))
        ):
            return self.of_matrix(np.asarray(plain.values, np.float64))
        table = self.schema.matched(data, name, self.steps)
        return self.of_matrix(
            self.matrix({c: self.schema.fields[c].read(table) for c in self.steps})
        )

    @cached_property
    def _keeps_numbers(self) -> bool:
        """Whether plain numbers come out as they went in, so that they need not be read."""
        fields = self.schema.fields.values()
        are_bare = all(
            f.kind in ("number", "boolean") and not (f.missing or f.unit) for f in fields
        )
        return are_bare and list(self.steps.items()) == [(f.name, ()) for f in fields]

    def of_matrix(self, matrix: Floats) -> Points:
        """Encoded rows, with what is known of their columns."""
        names = tuple(label for labels in self.labels.values() for label in labels)
        return Points(matrix, names, self.kinds)


def is_plain(data: Any, width: int | None = None) -> bool:
    """Whether `data` is a 2-D array of numbers, with so many columns."""
    is_numeric = type(data) in (np.ndarray, np.memmap) and data.dtype.kind in "biuf"
    return is_numeric and data.ndim == 2 and width in (None, data.shape[1])


def numbered(key: Any, count: int) -> tuple[Any, ...]:
    """Names for the entries of a list."""
    return tuple(f"{key}[{at}]" for at in range(count))
