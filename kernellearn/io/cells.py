"""The cells of a table, before anything is known of what they mean."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kernellearn.errors import EmptyTableError, InputError
from kernellearn.messages import listed, quoted

MOST_COLUMNS = 20_000


@dataclass(frozen=True)
class Cells:
    """Named columns of equal length, as a file or a frame holds them.

    Attributes:
        name: What messages call the table.
        columns: Under tidy, distinct names. A column has the type that its source declares. Where
            there is none, as in a CSV file, it is text as it was written, perhaps with padding,
            and an empty cell is null.
        lines: Each row's line, if it came from a text file or a sheet.
        has_header: Whether the columns came with names. If not, they are called "0", "1" and so on.
        notes: What was guessed or skipped in reading it.
        separator: That of a delimited file, which hints at its decimal mark.
        decimal: The decimal mark, if the user gave it.
        with_points: The columns of text into which stored numbers were written, with a point.
    """

    name: str
    columns: dict[str, pa.Array | pa.ChunkedArray]
    lines: NDArray[np.intp] | None = None
    has_header: bool = True
    notes: list[str] = field(default_factory=list)
    separator: str | None = None
    decimal: str | None = None
    with_points: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def unless_empty(self) -> "Cells":
        """These cells, unless there are none."""
        if not len(self):
            raise EmptyTableError(
                f"{self.name} is empty: it has no rows of data. Give a table with some."
            )
        return self


def tidy(text: str) -> str:
    """`text` without padding, and with one spelling for each accent and for the space."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\0", "").strip()


def unique_names(given: Iterable[object], table: str, notes: list[str]) -> list[str]:
    """A tidy, distinct name for each column."""
    names: dict[str, None] = {}
    repeated = []
    for position, raw in enumerate(given):
        name = tidy(str(raw)) or f"Unnamed: {position}"
        if name in names:
            repeated.append(name)
            copy = 2
            while f"{name} ({copy})" in names:
                copy += 1
            name = f"{name} ({copy})"
        names[name] = None
    if repeated:
        notes.append(
            f"{table} repeats the column name {listed(dict.fromkeys(repeated))}; repeats are "
            f"numbered in their order, as in {quoted(f'{repeated[0]} (2)')}."
        )
    return list(names)


def check_width(width: int, table: str) -> None:
    """Refuse more columns than `compare` takes."""
    if width > MOST_COLUMNS:
        raise InputError(
            f"{table} has {width:,} columns, and the limit is {MOST_COLUMNS:,}. If its rows and "
            "columns are swapped, transpose it; otherwise keep fewer columns."
        )


def caseless(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def skeleton(name: str) -> str:
    """What is left of a name without case, spaces and the punctuation between words."""
    return re.sub(r"[\s_.()\[\]]+|(?<=\w)-", "", caseless(name))
