"""The cells of a table, before anything is known of what they mean."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


@dataclass(frozen=True)
class Cells:
    """Named columns of equal length, as a file or a frame holds them.

    Attributes:
        name: What messages call the table.
        columns: Under tidy, distinct names. A column has the type that its source declares. Where
            there is none, as in a CSV file, it is text as it was written, perhaps with padding.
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
