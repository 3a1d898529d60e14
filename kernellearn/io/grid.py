"""From rows of text cells, a text file's or a sheet's, to a table."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kernellearn.arrays import Indices
from kernellearn.errors import InputError
from kernellearn.io import limits
from kernellearn.io.cells import Cells, check_width, unique_names
from kernellearn.io.header import find_layout
from kernellearn.io.layout import Layout, Record
from kernellearn.io.margins import without_remarks, without_summaries
from kernellearn.io.numerals import is_number
from kernellearn.io.options import Overrides
from kernellearn.messages import counted, option
from kernellearn.runtime.runner import Runner

# Guesses rest on this many records, or as many as fit in this many characters.
_HEAD_RECORDS, _HEAD_CHARACTERS = 200, 1 << 18
STRINGS = np.dtypes.StringDType()
_CHUNK_CELLS = 1 << 14
# The least that reading takes at its peak, as measured on files of one-digit numbers.
_ROW_BYTES, _CELL_BYTES = 60, 40


@dataclass(frozen=True)
class Grid(ABC):
    """Rows of text cells, of which the first `skip` lines are passed over."""

    name: str
    skip: int
    separator: str

    @abstractmethod
    def records(self) -> Iterator[Record]:
        """Every record, blank ones too."""

    @abstractmethod
    def most_rows(self) -> int:
        """A bound on the number of records, found without reading them."""

    def has_quoted_cells(self) -> bool:
        """Whether the program that wrote the cells put words in quotes."""
        return False

    def head(self) -> Iterator[Record]:
        """The first records that are not blank."""
        count = size = 0
        for record in (record for record in self.records() if not record.is_blank):
            yield record
            # Hundreds of comment lines may come before the table.
            count += not record.is_comment
            size += sum(map(len, record.fields)) + len(record.fields)
            if count == _HEAD_RECORDS or size > _HEAD_CHARACTERS * (1 if count > 10 else 20):
                return

    def check_size(self, width: int) -> None:
        """Refuse the grid if there is no memory for its rows at this width."""
        rows = self.most_rows()
        limits.check_shape(self.name, rows, width, rows * (_ROW_BYTES + width * _CELL_BYTES))


def read_grid(
    grid: Grid,
    overrides: Overrides,
    notes: list[str],
    runner: Runner,
    with_points: Collection[int] = (),
) -> Cells:
    """The table in a grid. The columns at `with_points` are known to have decimal points."""
    layout = _layout(grid, overrides, notes)
    grid.check_size(layout.width)
    records = _filled_records(grid, layout, overrides.keep_empty, notes)
    rows = _even_rows(without_remarks(records, layout, grid.name, notes), layout, grid.name)
    lines, texts = without_summaries(*_gather(rows, layout.width, runner), grid.name, notes)

    kept = _kept_columns(layout, texts, grid.name, notes)
    given = [layout.names[at] for at in kept] if layout.names else range(len(kept))
    names = unique_names(given, grid.name, notes)
    if layout.names and grid.separator != "," and names[-1].endswith(","):
        names[-1] = names[-1].rstrip(",")
        texts[:, kept[-1]] = np.strings.rstrip(texts[:, kept[-1]], ",")
        notes.append(f"In {grid.name}, the commas at the ends of lines were ignored.")

    columns = {
        key: pa.array(texts[:, at].tolist(), pa.string())
        for key, at in zip(names, kept, strict=True)
    }
    points = frozenset(key for key, at in zip(names, kept, strict=True) if at in with_points)
    return Cells(
        grid.name,
        columns,
        lines,
        bool(layout.names),
        notes,
        grid.separator,
        overrides.decimal,
        points,
    )


def _layout(grid: Grid, overrides: Overrides, notes: list[str]) -> Layout:
    """The grid's layout, with a note for each guess in it."""
    head = list(grid.head())
    if not head:
        after = f" after line {grid.skip}" if grid.skip else ""
        raise InputError(f"{grid.name} is empty{after}; give a file with a table in it.")
    check_width(min(len(record.fields) for record in head[-2:]), grid.name)
    layout = find_layout(head, grid.separator, grid.has_quoted_cells(), overrides)
    line = layout.first.line
    if line > head[0].line:
        notes.append(
            f"{grid.name}: the table starts on line {line}, and the text above it "
            f"({head[0].shown}) was skipped; --skip overrides that."
        )
    if layout.doubtful:
        role = "the column names" if layout.names else "data, so columns are numbered from 0"
        notes.append(f"{grid.name}: line {line} was taken for {role}; --header overrides that.")
    notes += [
        f"{grid.name}, line {record.line} ({record.shown}), was skipped: it gives the columns' "
        "units or formats, and no data."
        for record in layout.legends
    ]
    return layout


def _filled_records(
    grid: Grid, layout: Layout, keep_empty: bool, notes: list[str]
) -> Iterator[Record]:
    """The records below the header. Blank ones are left out, unless they stand for a row."""
    width, data_line = layout.width, layout.data_line
    empty, after_gap = 0, False
    for record in grid.records():
        if record.line < data_line:
            continue
        if record.is_blank:
            # A lone "" is how a missing value is written in a file of one column.
            fields = record.fields
            if not ((keep_empty and (fields or width == 1)) or (width == 1 and fields == [""])):
                empty += len(fields) > 1 or width == 1
                after_gap = True
                continue
            record = Record(record.line, [""] * width)
        yield record._replace(after_gap=True) if after_gap else record
        after_gap = False
    if empty:
        notes.append(
            f"In {grid.name}, {counted(empty, 'row')} with nothing in any cell counted as blank; "
            "--missing '' keeps such rows as missing values."
        )


def _even_rows(records: Iterator[Record], layout: Layout, name: str) -> Iterator[Record]:
    """The data rows, each padded or trimmed to the table's width."""
    width, least = layout.width, layout.least_width
    for record in records:
        if _repeats_header(record, layout):
            raise _second_table(name, record.line)
        if len(record.fields) != width:
            if len(record.fields) < least or record.filled_width > width:
                raise _ragged(name, record, layout, next(records, None))
            record = Record(record.line, (record.fields + [""] * width)[:width])
        yield record


def _repeats_header(record: Record, layout: Layout) -> bool:
    header = layout.first.fields
    if not layout.names or record.fields[0].strip() != header[0]:
        return False
    pairs = zip_longest(record.fields, header, fillvalue="")
    return all(cell.strip() == name for cell, name in pairs) and not is_number(header[-1])


def _ragged(name: str, record: Record, layout: Layout, following: Record | None) -> InputError:
    if len(record.fields) == 1 and following and _repeats_header(following, layout):
        return _second_table(name, record.line)
    return InputError(
        f"{name}, line {record.line}, is ragged: it has {counted(len(record.fields), 'field')} "
        f"where line {layout.first.line} has {layout.width}. Correct or delete the line, and quote "
        f"cells that hold the separator, as a decimal comma may; or set {option('separator')}."
    )


def _second_table(name: str, line: int) -> InputError:
    return InputError(
        f"{name}, line {line}: a second table starts here, with the header repeated. Save each "
        "table as its own file, or delete the second title and header to join them."
    )


def _gather(rows: Iterator[Record], width: int, runner: Runner) -> tuple[Indices, NDArray[Any]]:
    """The rows' lines and cells. NumPy's strings take a quarter of the memory of Python's."""
    lines: list[int] = []
    chunks = [np.empty((0, width), STRINGS)]
    batches = iter(lambda: list(islice(rows, _CHUNK_CELLS // width + 1)), [])
    for chunk in runner.track(batches, "reading"):
        lines += [record.line for record in chunk]
        chunks.append(np.strings.strip(np.array([record.fields for record in chunk], STRINGS)))
    return np.array(lines, np.intp), np.concatenate(chunks)


def _kept_columns(layout: Layout, texts: NDArray[Any], name: str, notes: list[str]) -> range:
    """The positions of the table's own columns, without row names and empty margins."""

    def is_margin(at: int) -> bool:
        return not (layout.names and layout.names[at]) and not texts[:, at].any()

    start, stop = 0, layout.width
    while stop > 1 and is_margin(stop - 1):
        stop -= 1
    while layout.names and start < stop - 1 and is_margin(start):
        start += 1
    if layout.has_row_names:
        if len(set(texts[:, 0].tolist())) < len(texts):
            raise InputError(
                f"{name}, line {layout.first.line}: the header has one name fewer than the rows "
                "have fields, and the first fields repeat, so they are no row names. Add the name."
            )
        notes.append(
            f"In {name}, the header has one name fewer than the rows have fields, so the first "
            "field was left out as the row's name."
        )
        start = 1
    return range(start, stop)
