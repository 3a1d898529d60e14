"""Reading a text file whose cells are set apart by commas, tabs, spaces or the like.

Python's csv module reads the first and the last lines, and any stretch with something odd in it,
since it knows each record's line and is strict about quotes. Arrow reads the rest, far faster.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from kernellearn.errors import InputError
from kernellearn.io import limits
from kernellearn.io.cells import Cells
from kernellearn.io.layout import Layout
from kernellearn.io.numerals import is_number
from kernellearn.io.options import Overrides
from kernellearn.io.records import Record, head_of
from kernellearn.io.rows import Block, Rows
from kernellearn.io.separators import ALIGNED, ONE_COLUMN, find_separator
from kernellearn.runtime.runner import Runner

_LONGEST_LINE = 4_000_000
_BLOCK_BYTES, _FOOTER_BYTES = 1 << 21, 1 << 14
# The least that a table takes while it is read and typed.
_ROW_BYTES, _CELL_BYTES = 60, 30


@dataclass(frozen=True)
class TextFile:
    """A file's text in UTF-8 with Unix's line ends, from line `first_line` on."""

    name: str
    data: bytes
    first_line: int
    separator: str = ONE_COLUMN

    def records(self, layout: Layout | None = None) -> Iterator[Record | Block]:
        """Every record, blank ones too. Given a layout, plain rows come in whole blocks."""
        stream, line, slow_until = io.BytesIO(self.data), self.first_line, 0
        separator = "\t" if self.separator == ALIGNED else self.separator
        reader = csv.reader(
            self._lines(stream), delimiter=separator, skipinitialspace=True, strict=True
        )
        while (start := stream.tell()) < len(self.data):
            if layout and line > layout.data_line + 100 and start >= slow_until:
                end = min(start + _BLOCK_BYTES, max(0, len(self.data) - _FOOTER_BYTES))
                slow_until = self.data.rfind(b"\n", start, end) + 1 or start + _BLOCK_BYTES
                if slow_until <= end and (
                    table := self._plain(self.data[start:slow_until], layout)
                ):
                    yield Block(np.arange(line, line := line + len(table)), table)
                    stream.seek(slow_until)
                    continue
            before = reader.line_num
            try:
                fields = next(reader)
            except csv.Error as error:
                raise InputError(f"{self.name}, line {line}: {_problem(error)}.") from None
            last = line + reader.line_num - before - 1
            if last > line and _swallows_rows(fields, separator):
                raise InputError(
                    f"{self.name}, line {line}: a stray quote, such as a ditto mark, joins the "
                    f"rows up to line {last} into one cell. Write out the value that it stands "
                    'for, or write the quote as """".'
                )
            yield Record(line, [*map(str.strip, fields)])
            line = last + 1

    def head(self) -> Iterator[Record]:
        """The first records that are not blank."""
        return head_of(record for record in self.records() if isinstance(record, Record))

    def has_quoted_cells(self) -> bool:
        """Whether the first lines have quoted cells side by side, or all start with one."""
        lines = list(islice(self._lines(io.BytesIO(self.data)), 10))
        side_by_side = any(f'"{self.separator}"' in line for line in lines)
        return side_by_side or all(line.startswith('"') for line in lines)

    def _lines(self, stream: io.BytesIO) -> Iterator[str]:
        in_preamble = True
        for raw in iter(partial(stream.readline, _LONGEST_LINE), b""):
            if len(raw) == _LONGEST_LINE:
                raise InputError(
                    f"{self.name} has a line longer than the limit of {_LONGEST_LINE:,} bytes. Put "
                    "each row on its own line, or keep fewer columns."
                )
            # A file that was glued together from others has byte order marks further down too.
            line = raw.decode().lstrip("\ufeff")
            if self.separator.startswith(" "):
                gap, mark = (r"[ \t]{2,}|\t", "\t") if self.separator == ALIGNED else ("\t", " ")
                line = re.sub(r"^(%|//|!) ", "# ", re.sub(gap, mark, line.strip())) + "\n"
            # A quote in a comment above the table opens no cell.
            in_preamble = in_preamble and line.startswith(("# ", "##", "#\n"))
            yield line.replace('"', "") if in_preamble else line

    def _plain(self, text: bytes, layout: Layout) -> pa.Table | None:
        """The table in `text`, if each of its lines is a whole row and could be nothing else."""
        mark, names = (
            re.escape(self.separator),
            [str(at) for at, _ in enumerate(layout.first.fields)],
        )
        well_quoted = rf'^(?:(?:"(?:[^"\n]|"")*"|[^"{mark}\n]*)[{mark}\n])*$'
        if (
            layout.is_spaced
            or not self.separator.isascii()
            or (b'"' in text and not _matches(pa.array([text]), well_quoted))
        ):
            return None
        with suppress(pa.ArrowInvalid):
            table = arrow_csv.read_csv(
                pa.BufferReader(text),
                arrow_csv.ReadOptions(use_threads=False, block_size=len(text), column_names=names),
                arrow_csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
            # A blank line, a comment and a repeated header all show in their first cell.
            header = [re.escape(cell) for cell in layout.first.fields[:3]]
            odd = table.filter(
                pc.match_substring_regex(table[0], rf"^[\s\pZ]*($|#|\x{{feff}}|{header[0]}\s*$)")
            )
            joined = pc.binary_join_element_wise(*odd.columns, " ")
            is_odd = _matches(
                joined, r"^[\s\pZ]*($|#\s|\x{feff}|" + r"\s*".join(header) + r"(\s|$))"
            )
            return None if is_odd else table
        return None


def read_delimited(
    text: bytes, name: str, overrides: Overrides, notes: list[str], runner: Runner
) -> Cells:
    """The table in a text that is given in UTF-8. Whatever `overrides` leaves open is guessed."""
    limits.check_shape(name, count := text.count(b"\n") + 1, 1, count * _ROW_BYTES)
    file, separator = TextFile(name, text, overrides.skip + 1), overrides.separator
    if declared := re.match(rb'"?sep=([^"\n\x80-\xff])"?\1*\n', text):
        separator = separator or declared[1].decode()
        file = TextFile(name, text[declared.end() :], file.first_line + 1)
    if separator is None:
        is_quoted = replace(file, separator=" ").has_quoted_cells()
        separator = find_separator(lambda mark: replace(file, separator=mark).head(), is_quoted)
        if separator not in ("," + ONE_COLUMN):
            notes.append(f"{name} was cut at {separator!r}; --separator overrides that.")
    file = replace(file, separator=separator)
    layout = Layout(list(file.head()), name, overrides, separator, file.has_quoted_cells())
    rows = Rows(name, layout, overrides.keep_empty)
    limits.check_shape(name, count, rows.width, count * (_ROW_BYTES + rows.width * _CELL_BYTES))
    cells, _ = rows.cells(runner.track(file.records(layout), "reading"), notes)
    if separator != "," and (last := next(reversed(cells.columns), "")).endswith(","):
        # A spreadsheet that took each line for comma-separated has padded it with commas.
        cells.columns[last.rstrip(",")] = pc.utf8_rtrim(cells.columns.pop(last), ", ")
        cells.notes.append(f"In {name}, the commas at the ends of lines were ignored.")
    return replace(cells, separator=separator, decimal=overrides.decimal)


def _matches(texts: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(texts, pattern)).as_py())


def _problem(error: csv.Error) -> str:
    return (
        f"a cell is longer than the limit of {csv.field_size_limit():,} characters. Shorten it, or "
        "close its quotes"
        if "limit" in str(error)
        else "a quoted cell does not end at a separator. Close or double its quotes, write out "
        "what a ditto mark stands for, or --skip the line if it is a title"
    )


def _swallows_rows(fields: list[str], separator: str) -> bool:
    """Whether a record of several lines is really a row on each, between two stray quotes."""
    rows = [line.split(separator) for line in separator.join(fields).splitlines() if line.strip()]
    # A ditto mark is a whole cell, so what two of them enclose starts and ends where cells do.
    edges = (separator, "\n")
    for cell in (cell for cell in fields if cell.startswith(edges) and cell.endswith(edges)):
        if separator in (cell[0], cell[-1]) or all(len(row) == len(fields) for row in rows):
            return True
    patterns = {tuple(is_number(cell.strip()) for cell in row) for row in rows}
    return len(rows) > 1 and len(patterns) == 1 and len(rows[0]) == len(fields) and any(*patterns)
