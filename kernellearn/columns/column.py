"""A column whose kind is settled."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernellearn.errors import InputError

Kind: TypeAlias = Literal["number", "boolean", "date", "category", "text", "embedding", "nested"]

# float64 keeps this many digits. A longer whole number is a label.
EXACT_DIGITS = 15


@dataclass(frozen=True)
class Column:
    """The values of one column.

    Attributes:
        kind: What they are. Categories are either equal or not, and "text" is free text.
        values: For categories, text and nested values, strings with None for missing. Otherwise
            float64 with NaN for missing: seconds since 1970 for dates, and a row for an embedding.
        flaw: Why the values cannot be trusted. That is an error only if the column is used.
        levels: If the categories have an order, that.
    """

    kind: Kind
    values: NDArray[Any]
    flaw: str | None = None
    levels: tuple[str, ...] = ()

    @cached_property
    def missing(self) -> NDArray[np.bool_]:
        """Which rows have no value."""
        absent = np.asarray(pd.isna(self.values))
        return np.asarray(absent.all(axis=1)) if self.kind == "embedding" else absent

    def checked(self) -> "Column":
        """This column, unless it has a flaw."""
        if self.flaw:
            raise InputError(self.flaw)
        return self

    def take(self, rows: NDArray[Any]) -> "Column":
        """Some of the values, by a mask or by their positions."""
        return replace(self, values=self.values[rows])

    def cell(self, row: int) -> Any:
        """One value in a form that JSON can hold."""
        value = self.values[row]
        if self.kind == "embedding":
            return f"[{len(value)} numbers]"
        if value is None or isinstance(value, str):
            return value
        if np.isnan(value):
            return None
        if self.kind == "date":
            return str(np.datetime64(int(value), "s"))
        if self.kind == "boolean":
            return bool(value)
        if np.isinf(value):
            return str(value)
        return int(value) if value.is_integer() and abs(value) < 10**EXACT_DIGITS else float(value)

    def as_categories(self) -> "Column":
        """The same values as labels."""
        if self.values.dtype == object:
            return replace(self, kind="category")
        distinct, codes = np.unique(self.values, return_inverse=True)
        cells = map(replace(self, values=distinct).cell, range(len(distinct)))
        labels = np.array([None if cell is None else str(cell) for cell in cells], object)
        return Column("category", labels[codes], self.flaw)
