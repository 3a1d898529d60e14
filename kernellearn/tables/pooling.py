"""Pooling the cells of tables whose columns have been matched."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kernellearn.errors import InputError
from kernellearn.io.table import Column, Table, find_name
from kernellearn.messages import listed, option, quoted
from kernellearn.tables.kinds import NUMERAL
from kernellearn.tables.precision import at_precision, stored_bits

Names: TypeAlias = str | int | Iterable[str | int]


class Pool:
    """Two or more tables. Pooled cells are the first table's, then the second's, and so on.

    Attributes:
        names: The columns of any table.
        shared: The columns that all tables have.
        notes: What was guessed or left out.
    """

    def __init__(self, tables: Sequence[Table], notes: list[str]) -> None:
        self.tables, self.notes = tables, notes
        self.names = list(dict.fromkeys(name for table in tables for name in table.columns))
        self.shared = [name for name in self.names if all(name in t.columns for t in tables)]

    def split(self, pooled: NDArray[Any]) -> list[NDArray[Any]]:
        """Each table's part of an array with an entry for each pooled row."""
        return np.split(pooled, np.cumsum([len(table) for table in self.tables[:-1]]))

    def resolve(self, argument: str, wanted: Names, *, shared: bool) -> list[str]:
        """The columns that an argument names. With `shared`, all tables must have them."""
        found = []
        for name in (
            [wanted] if isinstance(wanted, str) or not isinstance(wanted, Iterable) else wanted
        ):
            match = find_name(name, self.names)
            if not match or (shared and match not in self.shared):
                where = "both tables have" if match else "either table has"
                raise InputError(
                    f"{option(argument)} names {quoted(name)}, which is not a column that {where}. "
                    f"Choose from {listed(self.shared, 12)}."
                )
            found.append(match)
        return found

    def labels(self, argument: str, name: str) -> NDArray[Any]:
        """A label for each pooled row, from the column that `groups` or `strata` names."""
        sides = []
        for table in self.tables:
            if table.columns[name].kind == "vectors":
                raise InputError(
                    f"{option(argument)} must name a column with one label a row, but "
                    f"{quoted(name)} holds lists."
                )
            labels = table.columns[name].as_text()
            if labels.missing.any():
                raise InputError(
                    f"{table.name}, {table.locate(int(labels.missing.argmax()))}: column "
                    f"{quoted(name)} is missing its value, but {option(argument)} needs a label "
                    "for every row. Fill it in or drop the row."
                )
            sides.append(labels.values)
        return np.concatenate(sides)


def content(column: Column) -> str:
    """What a column holds, in words. Codes such as 007 and very long numerals count as numbers."""
    if column.kind == "vectors":
        return f"lists of {column.values.shape[1]} numbers"
    if column.kind == "text" and all(map(NUMERAL.fullmatch, filter(None, column.values))):
        return "numbers"
    return column.kind


def pooled(parts: Sequence[Column]) -> Column | None:
    """The tables' cells of one column, in a common kind and precision; None if there is none."""
    filled = [part for part in parts if not part.missing.all()] or parts[:1]
    if len({(part.kind, part.values.shape[1:]) for part in filled}) > 1:
        if not {part.kind for part in filled} <= {"numbers", "booleans", "text"}:
            return None
        convert = _as_numbers if all(map(_measures, filled)) else _as_labels
        return pooled([convert(part) for part in parts])
    first = filled[0]
    values = np.concatenate([_blank(first, p) if p.missing.all() else p.values for p in parts])
    if first.kind in ("numbers", "vectors"):
        values = at_precision(values, min(stored_bits(values), *(part.bits for part in filled)))
    flaw = next(filter(None, (part.flaw for part in parts)), None)
    return Column(first.kind, values, flaw, levels=_levels(filled))


def _measures(column: Column) -> bool:
    """Whether the cells are amounts, even if they were too long to be read as numbers."""
    if column.kind != "text":
        return True
    padded = (text[0] == "0" and text[1:2].isdigit() for text in filter(None, column.values))
    return column.levels is None and content(column) == "numbers" and not any(padded)


def _as_numbers(column: Column) -> Column:
    values = np.where(column.missing, np.nan, column.values).astype(np.float64)
    return replace(column, kind="numbers", values=values)


def _as_labels(column: Column) -> Column:
    return replace(column.as_text(), flaw=None) if column.kind != "text" else column


def _blank(model: Column, part: Column) -> NDArray[Any]:
    blank = None if model.values.dtype == object else np.nan
    return np.full((len(part.values), *model.values.shape[1:]), blank, model.values.dtype)


def _levels(parts: Sequence[Column]) -> tuple[str, ...] | None:
    """The categories' order, if one table's order covers them all."""
    if not (declared := [part.levels for part in parts if part.levels is not None]):
        return None
    order = max(declared, key=len)
    return order if all({*part.values} <= {*order, None} for part in parts) else ()
