"""Reading a text file whose cells are set apart by commas, tabs, spaces or the like."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from kernellearn.errors import InputError
from kernellearn.io.cells import Cells
from kernellearn.io.grid import Grid, read_grid
from kernellearn.io.layout import Record
from kernellearn.io.numerals import is_number
from kernellearn.io.options import Overrides
from kernellearn.io.separators import ALIGNED, ONE_COLUMN, find_separator
from kernellearn.runtime.runner import Runner

_LONGEST_LINE = 4_000_000
_GAP = re.compile(r"[ \t]{2,}|\t")


@dataclass(frozen=True)
class TextFile(Grid):
    """A file's text, in UTF-8."""

    data: bytes

    def lines(self) -> Iterator[str]:
        """The lines after those that are skipped, with their ends."""
        text = io.TextIOWrapper(io.BytesIO(self.data), "utf-8", newline="")
        in_preamble = True
        for line in islice(iter(partial(text.readline, _LONGEST_LINE), ""), self.skip, None):
            if len(line) == _LONGEST_LINE:
                raise InputError(
                    f"{self.name} has a line longer than the limit of {_LONGEST_LINE:,} "
                    "characters. Put each row on its own line, or keep fewer columns."
                )
            # A quote in a comment above the table opens no cell.
            in_preamble = in_preamble and line.startswith(("# ", "##", "#\n", "#\r"))
            # A file that was glued together from others has byte order marks further down too.
            yield line.replace('"', "") if in_preamble else line.lstrip("\ufeff")

    def records(self) -> Iterator[Record]:
        """Every record, blank ones too."""
        lines: Iterable[str] = self.lines()
        separator = self.separator
        if separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        elif separator == ALIGNED:
            lines, separator = (_GAP.sub("\t", line.strip()) + "\n" for line in lines), "\t"
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        line = self.skip + 1
        try:
            for fields in reader:
                last = self.skip + reader.line_num
                if last > line and _swallows_rows(fields, separator):
                    raise InputError(
                        f"{self.name}, line {line}: a stray quote, such as a ditto mark, joins "
                        f"the rows up to line {last} into one cell. Write out the value that it "
                        'stands for, or write the quote as """".'
                    )
                yield Record(line, fields)
                line = last + 1
        except csv.Error as error:
            problem = (
                "a quoted cell does not end at a separator. Close or double its quotes, write out "
                "what a ditto mark stands for, or --skip the line if it is a title"
            )
            if "limit" in str(error):
                problem = (
                    f"a cell is longer than the limit of {csv.field_size_limit():,} characters. "
                    "Shorten it, or close its quotes"
                )
            raise InputError(f"{self.name}, line {line}: {problem}.") from None

    def has_quoted_cells(self) -> bool:
        """Whether the first lines have quoted cells side by side, or all start with one."""
        lines = list(islice(self.lines(), 10))
        side_by_side = any(f'"{self.separator}"' in line for line in lines)
        return side_by_side or all(line.startswith('"') for line in lines)

    def most_rows(self) -> int:
        """The number of lines."""
        return max(self.data.count(b"\n"), self.data.count(b"\r"))


def read_delimited(
    text: bytes, name: str, overrides: Overrides, notes: list[str], runner: Runner
) -> Cells:
    """The table in a text that is given in UTF-8. Whatever `overrides` leaves open is guessed."""
    file, separator = TextFile(name, overrides.skip, ONE_COLUMN, text), overrides.separator
    file.check_size(width=1)
    if declared := re.fullmatch(r'"?sep=([^"\r\n])"?\1*[\r\n]+', next(file.lines(), "")):
        separator, file = separator or declared[1], replace(file, skip=file.skip + 1)
    if separator is None:
        separator = find_separator(file)
        if separator not in ("," + ONE_COLUMN):
            notes.append(f"{name} was cut at {separator!r}; --separator overrides that.")
    return read_grid(replace(file, separator=separator), overrides, notes, runner)


def _swallows_rows(fields: list[str], separator: str) -> bool:
    """Whether a record of several lines is really a row on each, between two stray quotes."""
    rows = [line.split(separator) for line in separator.join(fields).splitlines() if line.strip()]
    # A ditto mark is a whole cell, so what two of them enclose starts and ends where cells do.
    edges = (separator, "\n", "\r")
    for cell in (cell for cell in fields if cell.startswith(edges) and cell.endswith(edges)):
        if separator in (cell[0], cell[-1]) or all(len(row) == len(fields) for row in rows):
            return True
    patterns = {tuple(is_number(cell.strip()) for cell in row) for row in rows}
    return len(rows) > 1 and len(patterns) == 1 and len(rows[0]) == len(fields) and any(*patterns)
