"""Reading a text file whose cells are set apart by commas, tabs, spaces or the like.

Python's csv module reads the first and the last lines, and any stretch with something odd in it,
since it knows each record's line and is strict about quotes. Arrow reads the rest, far faster.
"""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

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
from kernellearn.io.records import FileRecord, head_of
from kernellearn.io.rows import Block, Rows
from kernellearn.io.separators import ALIGNED, ONE_COLUMN, find_separator
from kernellearn.runtime.runner import Runner

_LONGEST_LINE = 4_000_000
# Arrow is offered blocks of these sizes. The first and the last bytes are always left to Python.
_LEAST_BLOCK, _MOST_BLOCK, _EDGE = 1 << 18, 1 << 26, 1 << 14
_ODD_START = "^[\\s\\pZ]*(\ufeff|$|(#|{})(\\s|$))"
# The number of rows is estimated from this many bytes.
_SAMPLED = 1 << 22
# The least that a table takes while it is read and typed.
_ROW_BYTES, _CELL_BYTES = 60, 30


def read_delimited(
    text: bytes, name: str, overrides: Overrides, notes: list[str], runner: Runner
) -> Cells:
    """The table in UTF-8 text with Unix's line ends, whose skipped lines are already gone."""
    count = round(text.count(b"\n", 0, _SAMPLED) * max(1, len(text) / _SAMPLED))
    limits.check_shape(name, count, 1, count * _ROW_BYTES)
    records, separator, layout = _laid_out(text, name, overrides, notes)
    limits.check_shape(name, count, layout.width, count * (_ROW_BYTES + layout.width * _CELL_BYTES))
    rows = runner.track(records(separator, layout), "reading")
    cells, _ = Rows(name, layout, overrides.keep_empty).cells(rows, notes)
    return _finished(cells, separator, overrides)


def delimited_chunks(
    text: bytes, more: Iterator[bytes], name: str, overrides: Overrides, notes: list[str]
) -> Iterator[Cells]:
    """The same table in chunks, for a `text` that goes on in `more` pieces."""
    records, separator, layout = _laid_out(text, name, overrides, notes)
    rows = Rows(name, layout, overrides.keep_empty)
    for cells in rows.chunks(records(separator, layout, more), notes):
        yield _finished(cells, separator, overrides)


def _laid_out(
    text: bytes, name: str, overrides: Overrides, notes: list[str]
) -> tuple[Callable[..., Iterator[Any]], str, Layout]:
    """The function that gives the text's `_records`, and the separator and layout to give it."""
    line, separator = overrides.skip + 1, overrides.separator
    if declared := re.match(rb'"?sep=([^"\n\x80-\xff])"?\1*\n', text):
        text, line, separator = text[declared.end() :], line + 1, separator or declared[1].decode()
    records = partial(_records, text, name, line)
    # A program that quotes its words puts quoted cells side by side, or starts each line with one.
    start = text[:_EDGE].splitlines()[:10]
    is_quoted = any(re.search(rb'"[,;\t| ]"', s) for s in start) or all(
        s[:1] == b'"' for s in start
    )
    if separator is None:
        separator = find_separator(records, is_quoted)
        if separator not in ("," + ONE_COLUMN):
            notes.append(f"{name} was cut at {separator!r}; --separator overrides that.")
    layout = Layout(list(head_of(records(separator))), name, overrides, separator, is_quoted)
    return records, separator, layout


def _finished(cells: Cells, separator: str, overrides: Overrides) -> Cells:
    if separator != "," and (last := next(reversed(cells.columns), "")).endswith(","):
        # A spreadsheet that took each line for comma-separated has padded it with commas.
        cells.columns[last.rstrip(",")] = pc.utf8_rtrim(cells.columns.pop(last), ", ")
        cells.notes.append(f"In {cells.name}, the commas at the ends of lines were ignored.")
    return replace(cells, separator=separator, decimal=overrides.decimal)


def _records(
    text: bytes,
    name: str,
    line: int,
    separator: str,
    layout: Layout | None = None,
    more: Iterator[bytes] | None = None,
) -> Iterator[Any]:
    """Every record, blank ones too. Given a layout, plain rows come as a `Block` at a time."""
    stream, next_try, size = io.BytesIO(text), _EDGE, _MOST_BLOCK
    mark = "\t" if separator == ALIGNED else separator
    lines = _lines(stream, name, separator)
    reader = csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=True)
    while (start := stream.tell()) < len(text):
        if more and len(text) - start <= _LONGEST_LINE and (piece := next(more, b"")):
            # The window on a long file moves on before any record could run past its end.
            text, next_try = text[start:] + piece, next_try - start
            stream.truncate(stream.seek(0))
            stream.write(text)
            stream.seek(0)
            continue
        if layout and line > layout.data_line and next_try <= start < len(text) - _EDGE:
            limit = min(start + size, len(text) - _EDGE)
            end = max(start, text.rfind(b"\n", start, limit) + 1)
            # Blocks shrink towards an odd line, so that Python reads only what is around it.
            if table := _plain_table(text, start, end, separator, layout):
                yield Block(np.arange(line, line := line + len(table)), table)
                next_try, size = stream.seek(end), min(2 * size, _MOST_BLOCK)
            else:
                next_try = start if limit - start > _LEAST_BLOCK else limit
                size = max((limit - start) // 4, _LEAST_BLOCK)
            continue
        before = reader.line_num
        try:
            fields = next(reader)
        except csv.Error as error:
            raise InputError(
                f"{name}, line {line}: a cell is longer than the limit of "
                f"{csv.field_size_limit():,} characters. Shorten it, or close its quotes."
                if "limit" in str(error)
                else f"{name}, line {line}: a quoted cell does not end at a separator. Close or "
                "double its quotes, write out what a ditto mark stands for, or --skip the line if "
                "it is a title."
            ) from None
        following = line + reader.line_num - before
        if following > line + 1 and _swallows_rows(fields, mark):
            raise InputError(
                f"{name}, line {line}: a stray quote, such as a ditto mark, joins the rows up to "
                f"line {following - 1} into one cell. Write out the value that it stands for, or "
                'write the quote as """".'
            )
        yield FileRecord(line, [*map(str.strip, fields)])
        line = following


def _lines(stream: io.BytesIO, name: str, separator: str) -> Iterator[str]:
    in_preamble = True
    while raw := stream.readline(_LONGEST_LINE):
        if len(raw) == _LONGEST_LINE:
            raise InputError(
                f"{name} has a line longer than the limit of {_LONGEST_LINE:,} bytes. Put each row "
                "on its own line, or keep fewer columns."
            )
        # A file that was glued together from others has byte order marks further down too.
        line = raw.decode().lstrip("\ufeff") if raw.strip(b" \n") else "\n"
        if separator.startswith(" "):
            gap, mark = (r"[ \t]{2,}|\t", "\t") if separator == ALIGNED else ("\t", " ")
            line = re.sub(r"^(%|//|!) ", "# ", re.sub(gap, mark, line.strip())) + "\n"
        # A quote in a comment above the table opens no cell.
        in_preamble = in_preamble and line.startswith(("# ", "##", "#\n"))
        yield line.replace('"', "") if in_preamble else line


def _plain_table(text: bytes, start: int, end: int, separator: str, layout: Layout) -> Any:
    """The table in a stretch of text, if each line is a whole row and could be nothing else."""
    mark, names = re.escape(separator), [*map(str, range(layout.width))]
    well_quoted = rf'^(?:(?:"(?:[^"\n]|"")*"|[^"{mark}\n]*)[{mark}\n])*$'
    block, has_quotes = memoryview(text)[start:end], text.find(b'"', start, end) >= 0
    if not separator.isascii() or layout.is_spaced:
        return None
    if has_quotes:
        # The check takes as long as the parsing, so two threads share it.
        middle = max(text.rfind(b"\n", start, (start + end) // 2) + 1 - start, 0)
        halves = [pa.array([half]) for half in (block[:middle], block[middle:])]
        if not all([*Runner(progress=False).map(_has_match, well_quoted, halves, "quotes")]):
            return None
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(block),
            arrow_csv.ReadOptions(column_names=names),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    # A blank line, a comment and a repeated header all show in their first cell, so only those
    # rows are looked at whole.
    header = [re.escape(cell) for cell in layout.first.fields[:3]]
    odd = pc.match_substring_regex(table[0], _ODD_START.format(header[0])).fill_null(True)
    rows = pc.binary_join_element_wise(*table.filter(odd).columns, " ", null_handling="replace")
    return None if _has_match(_ODD_START.format(r"\s*".join(header)), rows) else table


def _has_match(pattern: str, texts: pa.Array) -> bool:
    return bool(pc.any(pc.match_substring_regex(texts, pattern)).as_py())


def _swallows_rows(fields: list[str], separator: str) -> bool:
    """Whether a record of several lines is really a row on each, between two stray quotes."""
    rows = [line.split(separator) for line in separator.join(fields).splitlines() if line.strip()]
    # A ditto mark is a whole cell, so what two of them enclose starts and ends where cells do.
    edges = (separator, "\n")
    whole = [cell for cell in fields if cell.startswith(edges) and cell.endswith(edges)]
    is_even = all(len(row) == len(fields) for row in rows)
    if any(is_even or separator in (cell[0], cell[-1]) for cell in whole):
        return True
    patterns = {tuple(is_number(cell.strip()) for cell in row) for row in rows if is_even}
    return len(rows) > 1 and len(patterns) == 1 and any(*patterns)
