"""The rows of text in a file or a sheet, and how a table lies in them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from kernellearn.io.numerals import is_missing_number, is_number
from kernellearn.messages import quoted


class Record(NamedTuple):
    """One row of a file, the line on which it starts, and whether a blank line comes before it."""

    line: int
    fields: list[str]
    after_gap: bool = False

    @property
    def is_blank(self) -> bool:
        """Whether no cell has anything in it."""
        return not "".join(self.fields).strip()

    @property
    def is_comment(self) -> bool:
        """Whether the record starts with #, and that is not the #N/A of a spreadsheet."""
        return self.fields[0].startswith("#") and not is_missing_number(self.fields[0].strip())

    @property
    def filled(self) -> int:
        """The number of cells that are not empty."""
        return sum(bool(cell.strip()) for cell in self.fields)

    @property
    def filled_width(self) -> int:
        """The number of cells, not counting empty ones at the end."""
        ends = (at for at in range(len(self.fields), 0, -1) if self.fields[at - 1].strip())
        return next(ends, 0)

    @property
    def text(self) -> str:
        """The cells, with spaces between them."""
        return " ".join(self.fields).strip()

    @property
    def shown(self) -> str:
        """The record as a message quotes it."""
        return quoted(self.text)


@dataclass(frozen=True)
class Layout:
    """How a table lies in its file.

    Attributes:
        first: The header, or else the first row.
        numeric: The positions of the columns that mostly hold numbers.
        codes: The user's codes for a missing value.
        names: A name for each column, or none if there is no header.
        doubtful: Whether the cells barely support the guess about the header.
        legends: The rows of units or formats under the header.
        has_row_names: Whether each row starts with its name, for which the header has no cell.
    """

    first: Record
    numeric: list[int]
    codes: Collection[str]
    names: Sequence[str] = ()
    doubtful: bool = False
    legends: Sequence[Record] = ()
    has_row_names: bool = False

    @property
    def width(self) -> int:
        """The number of fields in a row."""
        return len(self.names or self.first.fields)

    @cached_property
    def least_width(self) -> int:
        """The fewest fields that a row may have: separators at its end are optional."""
        return Record(0, list(self.names or self.first.fields)).filled_width

    @property
    def data_line(self) -> int:
        """The first line that may hold data."""
        return [self.first, *self.legends][-1].line + bool(self.names)

    def starting(self, first: Record, names: Sequence[str], doubtful: bool = False) -> "Layout":
        """This layout, with the table starting at `first`."""
        return replace(self, first=first, names=names, doubtful=doubtful)

    def words(self, record: Record) -> list[str]:
        """The words that `record` has in the columns of numbers."""
        return [cell for cell in self._in_numeric(record) if is_word(cell, self.codes)]

    def has_numbers(self, record: Record) -> bool:
        """Whether `record` has a number in any column of numbers."""
        return any(map(is_number, self._in_numeric(record)))

    def _in_numeric(self, record: Record) -> list[str]:
        return [record.fields[at].strip() for at in self.numeric if at < len(record.fields)]


def is_word(cell: str, codes: Collection[str]) -> bool:
    """Whether a cell is neither a number nor says that one is missing."""
    return not (cell in codes or is_number(cell) or is_missing_number(cell))
