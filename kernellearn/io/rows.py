"""From the records of a text file or a sheet to the cells of its table.

Blank lines, comments, a footer and totals are left out with a note. Any other line is a row, or is
refused.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kernellearn.errors import InputError
from kernellearn.io.cells import Cells, unique_names
from kernellearn.io.layout import Layout
from kernellearn.io.numerals import is_missing_number, is_number
from kernellearn.io.records import FileRecord, is_word
from kernellearn.io.totals import count_totals, unchecked_totals
from kernellearn.messages import counted, option, quoted

_MOST_FOOTER_LINES = 30
_BLOCK_CELLS = 1 << 17
_FOOTNOTE = re.compile(
    r"[*†©]|#+ |```|[-=_+]{3}|\x1a|\(?\d+ (rows?|records?)\b|\[\d+ rows|\(?\w\) |\[\w\] "
    r"|(data )?(sources?|notes?|quelle|fuente|fonte) ?:"
    r"|(generated|exported|created|printed|downloaded|last updated)( (on|by|at|from)\b|:)"
    r"|copyright\b|end of (file|report|data|table)",
    re.IGNORECASE,
)


class Block(NamedTuple):
    """Rows that are known to be data, as a table of text, and the line of each."""

    lines: Any
    table: pa.Table


class Rows:
    """The rows of one table, as they are told from what stands among and below them."""

    def __init__(self, name: str, layout: Layout, keep_empty: bool) -> None:
        self.name, self.layout, self.keep_empty = name, layout, keep_empty
        # Separators at the end of a line are optional, so a row has from `least` to `width` fields.
        self.width, self.least = layout.width, layout.first.filled_width
        self.skipped: dict[str, list[FileRecord]] = {"comments": [], "blank": [], "a footer": []}

    def cells(self, records: Iterable[FileRecord | Block], notes: list[str]) -> tuple[Cells, range]:
        """The table's cells, and the positions of its columns among the fields."""
        blocks = list(self._blocks(self._data(records)))
        if not blocks:
            return Cells(self.name, {}), range(0)
        lines = np.concatenate([block.lines for block in blocks], dtype=np.intp)
        table = pa.concat_tables(block.table for block in blocks)
        notes = [*notes, *self.layout.notes, *self._notes_on_skipped()]
        length = len(table) - count_totals(table, lines, self.name, notes)
        kept = self._own_columns(table[:length].columns, notes)
        return self._named(Block(lines[:length], table[:length]), kept, notes), kept

    def chunks(self, records: Iterable[FileRecord | Block], notes: list[str]) -> Iterator[Cells]:
        """The same cells, a block of rows at a time. The last chunk has all the notes."""
        kept, own_notes = range(0), [*self.layout.notes]
        for block, following in pairwise(chain(self._blocks(self._data(records)), [None])):
            assert block is not None
            kept = kept or self._own_columns(block.table.columns, own_notes)
            if following is None:
                own_notes += [*self._notes_on_skipped(), *unchecked_totals(*block, self.name)]
            yield self._named(block, kept, notes + own_notes)

    def _notes_on_skipped(self) -> Iterator[str]:
        for what, found in ((what, found) for what, found in self.skipped.items() if found):
            shown = f" ({quoted(found[0].text)})" if found[0].text else "; --missing '' keeps them"
            yield (
                f"{self.name}: skipped {counted(len(found), 'line')} as {what}, from line "
                f"{found[0].line}{shown}."
            )

    def _named(self, block: Block, kept: range, notes: list[str]) -> Cells:
        has_header, columns = self.layout.has_header, block.table.columns[kept.start : kept.stop]
        given = self.layout.first.fields[kept.start : kept.stop] if has_header else range(len(kept))
        named = dict(zip(unique_names(given, self.name, notes), columns, strict=True))
        return Cells(self.name, named, np.asarray(block.lines, np.intp), has_header, notes)

    def _data(self, records: Iterable[FileRecord | Block]) -> Iterator[FileRecord | Block]:
        """The records that should be rows. What may be a footer waits until a row follows it."""
        waiting = self.skipped["a footer"]
        after_gap = follows_gap = False
        longest = 0
        for record in records:
            if isinstance(record, FileRecord):
                if record.line < self.layout.data_line or self._is_skipped(record):
                    after_gap = after_gap or (longest > 0 and not record.filled)
                    continue
                # Where a blank line follows every row, it sets nothing apart.
                is_apart, follows_gap, after_gap = after_gap and not follows_gap, after_gap, False
                may_wait = longest > 0 and len(waiting) < _MOST_FOOTER_LINES
                if may_wait and self._is_footer(record, is_apart, longest):
                    waiting.append(record)
                    continue
                longest = max(longest, record.fields[0].count(" ") + 1)
            after_gap = False
            yield from [*waiting, record]
            waiting.clear()

    def _is_skipped(self, record: FileRecord) -> bool:
        """Whether a record is blank or a comment, and not a row such as #1 or #ff0000."""
        if not record.filled:
            # A lone "" is how a missing value is written in a file of one column.
            is_empty_row = len(record.fields) > 1 or self.width == 1
            if (self.keep_empty and is_empty_row) or (self.width == 1 and record.fields == [""]):
                return False
            self.skipped["blank"] += [record] * is_empty_row
            return True
        if not record.is_comment:
            return False
        is_misplaced = 0 in self.layout.numeric or not self._could_be_data(record)
        is_comment = len(record.fields) < self.least or (record.text[:2] == "# " and is_misplaced)
        self.skipped["comments"] += [record] * is_comment
        return is_comment

    def _is_uneven(self, record: FileRecord) -> bool:
        return len(record.fields) < self.least or any(record.fields[self.width :])

    def _could_be_data(self, record: FileRecord) -> bool:
        """Whether a record has a row's width, and more than words where numbers are due."""
        numeric = self.layout.numeric
        is_filled = record.has_numbers(numeric) if numeric else record.filled > 1 or self.width == 1
        return is_filled and not self._is_uneven(record)

    def _is_footer(self, record: FileRecord, is_apart: bool, longest: int) -> bool:
        """Whether a record is plainly not a row, nor one that was cut short.

        `longest` is the most words that a row above it has in its first cell.
        """
        first = next(filter(None, record.fields), "")
        # Most rows are full and come straight after another, and are spared the slower questions.
        is_plain = (
            record.filled == len(record.fields) == self.width > 1 and not self.layout.is_spaced
        )
        if not first or (is_plain and not is_apart and not self.skipped["a footer"]):
            return False
        is_footnote = _FOOTNOTE.match(record.text) and not is_missing_number(first.split()[0])
        if self._could_be_data(record):
            return bool(is_footnote and is_apart)
        if is_footnote or self.skipped["a footer"]:
            return True
        is_sentence, is_uneven = len(first.split()) > 2 * longest + 1, self._is_uneven(record)
        is_alone, is_misplaced = record.filled == 1 < self.width, 0 in self.layout.numeric
        if is_apart:
            is_misplaced = is_misplaced and (self.width > 1 or is_sentence)
            looks_so = is_uneven or is_misplaced or (is_alone and (is_sentence or ": " in first))
        elif is_misplaced:
            looks_so = (is_sentence or is_uneven) and not any(map(is_number, record.fields))
        else:
            looks_so = is_alone and is_sentence
        return looks_so and is_word(first)

    def _blocks(self, data: Iterable[FileRecord | Block]) -> Iterator[Block]:
        """The rows in Arrow's strings, which take a fraction of the memory of Python's."""
        names = [str(at) for at in range(self.width)]
        run: Any
        for kind, run in groupby(data, type):
            if kind is Block:
                yield from run
            while records := list(islice(run, _BLOCK_CELLS // self.width + 1)):
                columns = zip(*self._even(records), strict=True)
                arrays = [pa.array([c or None for c in cells], pa.string()) for cells in columns]
                yield Block([record.line for record in records], pa.table(arrays, names))

    def _even(self, records: list[FileRecord]) -> Iterator[list[str]]:
        """The fields of each row, padded or trimmed to the table's width."""
        for at, record in enumerate(records):
            self._refuse_second_table(record)
            if record.filled and self._is_uneven(record):
                # A title may stand above a second table.
                self._refuse_second_table(FileRecord(record.line, records[at : at + 2][-1].fields))
                raise InputError(
                    f"{self.name}, line {record.line}, is ragged: it has "
                    f"{counted(len(record.fields), 'field')} where line {self.layout.first.line} "
                    f"has {self.width}. Correct or delete the line, and quote cells that hold the "
                    f"separator, as a decimal comma may; or set {option('separator')}."
                )
            yield (record.fields + [""] * self.width)[: self.width]

    def _refuse_second_table(self, record: FileRecord) -> None:
        header = self.layout.first.fields[: self.least]
        if (
            record.fields[: self.least] == header
            and self.layout.has_header
            and any(map(is_word, header))
        ):
            raise InputError(
                f"{self.name}, line {record.line}: a second table starts here, with the header "
                "repeated. Save each table as its own file, or delete the second title and header "
                "to join them."
            )

    def _own_columns(self, columns: list[Any], notes: list[str]) -> range:
        """The positions of the table's own columns, without row names and empty margins."""
        layout = self.layout
        used = [
            at
            for at, column in enumerate(columns)
            if (layout.has_header and layout.first.fields[at])
            or pc.any(pc.match_substring_regex(column, r"\S")).as_py()
        ] or [0]
        if layout.has_row_names:
            if len(columns[0].unique()) < len(columns[0]):
                raise InputError(
                    f"{self.name}, line {layout.first.line}: the header has one name fewer than "
                    "the rows have fields, and the first fields repeat, so they are no row names. "
                    "Add the name."
                )
            notes.append(
                f"In {self.name}, the header has one name fewer than the rows have fields, so the "
                "first field was taken for the row's name and left out."
            )
        return range(max(used[0] * layout.has_header, layout.has_row_names), used[-1] + 1)
