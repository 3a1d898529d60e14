"""A table as `compare` sees it, whatever file or frame it came from."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernellearn.errors import InputError
from kernellearn.io.cells import tidy
from kernellearn.samples import Indices

Kind: TypeAlias = Literal["numbers", "booleans", "dates", "text", "free text", "vectors", "objects"]

# float64 keeps this many digits. A longer whole number is a label, and is kept as text.
EXACT_DIGITS = 15


@dataclass(frozen=True)
class Column:
    """The cells of one column.

    Attributes:
        kind: What the cells hold. Those of "text" are labels, which are either equal or not.
        values: For text and objects, strings with None for missing. Otherwise float64 with NaN
            for missing: seconds since 1970 for dates, and a row for each vector.
        flaw: Why the column could not be read. That is an error only if the column is needed.
        spelled: For numbers with words among them, every cell as a label, so that none is lost.
        texts: For numbers that were read from text, the cells as they were written.
        levels: If the text is known to be categories: their order, or () if they have none.
        bits: The width of the floating-point type in which the numbers were stored.
    """

    kind: Kind
    values: NDArray[Any]
    flaw: str | None = None
    spelled: NDArray[Any] | None = None
    texts: NDArray[Any] | None = None
    levels: tuple[str, ...] | None = None
    bits: int = 64

    @classmethod
    def of_dates(cls, moments: Any) -> "Column":
        """The column for what `pandas.to_datetime` returned, in UTC."""
        times = pd.DatetimeIndex(moments).tz_localize(None).to_numpy("datetime64[ms]")
        return cls("dates", (times - np.datetime64(0, "ms")) / np.timedelta64(1, "s"))

    @cached_property
    def missing(self) -> NDArray[np.bool_]:
        """Which rows have no value."""
        absent = np.asarray(pd.isna(self.values))
        return np.asarray(absent.all(axis=1)) if self.kind == "vectors" else absent

    def checked(self) -> "Column":
        """This column, unless it has a flaw."""
        if self.flaw:
            raise InputError(self.flaw)
        return self

    def take(self, rows: NDArray[Any]) -> "Column":
        """Some of the cells, by a mask or by their positions."""
        spelled, texts = (None if a is None else a[rows] for a in (self.spelled, self.texts))
        return replace(self, values=self.values[rows], spelled=spelled, texts=texts)

    def cell(self, row: int) -> Any:
        """One value in a form that JSON can hold."""
        value = self.values[row]
        if self.kind == "vectors":
            return f"[{len(value)} numbers]"
        if value is None or isinstance(value, str):
            return value
        if np.isnan(value):
            return None
        if self.kind == "dates":
            return str(np.datetime64(int(value), "s"))
        if self.kind == "booleans":
            return bool(value)
        if np.isinf(value):
            return str(value)
        return int(value) if value.is_integer() and abs(value) < 10**EXACT_DIGITS else float(value)

    def as_text(self) -> "Column":
        """The same cells as labels."""
        if self.spelled is not None:
            return Column("text", self.spelled)
        if self.values.dtype == object:
            return replace(self, kind="text")
        distinct, codes = np.unique(self.values, return_inverse=True)
        cells = map(replace(self, values=distinct).cell, range(len(distinct)))
        labels = np.array([None if cell is None else str(cell) for cell in cells], object)
        return Column("text", labels[codes], self.flaw)


@dataclass(frozen=True)
class Table:
    """Named columns of equal length.

    Attributes:
        name: What messages call the table.
        rows: Each row's position in the file or frame that it came from.
        lines: Each row's line, if it came from a text file.
        has_header: Whether the columns came with names. If not, positions stand in for them.
        notes: What was guessed or skipped in reading it.
    """

    name: str
    columns: dict[str, Column]
    rows: Indices
    lines: Indices | None = None
    has_header: bool = True
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.rows)

    def locate(self, row: int) -> str:
        """Where the user finds a row: by its line in a text file, else by its position."""
        return f"row {self.rows[row]}" if self.lines is None else f"line {self.lines[row]}"

    def take(self, rows: NDArray[Any], name: str) -> "Table":
        """Some of the rows, by a mask or by their positions, as a table called `name`."""
        columns = {key: column.take(rows) for key, column in self.columns.items()}
        lines = None if self.lines is None else self.lines[rows]
        return replace(self, name=name, columns=columns, rows=self.rows[rows], lines=lines)


def _caseless(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def skeleton(name: str) -> str:
    """What is left of a name without case, spaces and the punctuation between words."""
    return re.sub(r"[\s_.()\[\]]+|(?<=\w)-", "", _caseless(name))


# Ways to tell that two names are the same, from the strictest to the loosest.
SPELLINGS: tuple[Callable[[str], str], ...] = (str, _caseless, skeleton)


def find_name(wanted: object, names: Iterable[str]) -> str | None:
    """The one name that `wanted` stands for, if there is one."""
    for spelling in SPELLINGS:
        key = spelling(tidy(str(wanted)))
        if len(found := [name for name in names if spelling(name) == key]) == 1:
            return found[0]
    return None


def codes_for(name: str, missing: Iterable[str]) -> list[str]:
    """The codes for a missing value that hold in one column. COLUMN=CODE holds only in COLUMN."""
    parts = [code.rpartition("=") for code in missing]
    own = [code.strip() for column, _, code in parts if column and find_name(column, [name])]
    return [*missing, *own]
