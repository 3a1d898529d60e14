"""Where among rows of text a table starts, and whether it starts with the names of its columns."""

import re
from itertools import accumulate, pairwise, takewhile
from statistics import mode

from kernellearn.errors import EmptyTableError
from kernellearn.io.cells import check_width
from kernellearn.io.numerals import is_missing_number, is_number
from kernellearn.io.options import Overrides
from kernellearn.io.records import FileRecord, is_word
from kernellearn.messages import quoted

# This many columns are enough to tell names from data.
_LOOKED_AT = 100
_FIRST_YEAR = 1800
_MOST_LEGENDS = 3


class Layout:
    """How a table lies in its file, guessed from the first records that are not blank.

    Attributes:
        is_spaced: Whether spaces set the cells apart.
        numeric: The positions of the columns that mostly hold numbers.
        first: The header, with a name for each field of a row, or else the first row.
        has_header: Which of the two that is.
        has_row_names: Whether each row starts with its name, for which the header had no cell.
        data_line: The first line that may hold data.
        notes: What was guessed.
    """

    def __init__(
        self,
        head: list[FileRecord],
        name: str,
        overrides: Overrides,
        separator: str,
        is_quoted: bool,
    ) -> None:
        if not head:
            after = f" after line {overrides.skip}" if overrides.skip else ""
            raise EmptyTableError(f"{name} is empty{after}; give a file with a table in it.")
        check_width(min(len(record.fields) for record in head[-2:]), name)
        self._head, self.is_spaced, self._is_quoted = head, separator.startswith(" "), is_quoted
        # A long preamble must not outvote the table, so comments count only if nothing else does.
        body = [record for record in head[1:] if not record.is_comment] or head[1:] or head
        self._width = width = mode(record.filled_width for record in body)
        wide = [record for record in head if len(record.fields) >= width]
        rows = [record for record in wide[1:] if not record.is_comment] or wide[1:]
        columns = zip(*(row.fields[: min(width, _LOOKED_AT)] for row in rows), strict=False)
        self.numeric = [at for at, cells in enumerate(columns) if _mostly_numbers(cells)]
        # Any sentence has spaces, so between spaces only the table's own width will do.
        self._fitting = [r for r in wide if not self.is_spaced or len(r.fields) == width] or head

        self.first, self.has_header, is_doubtful = self._start()
        if overrides.header is not None:
            # Where the user counted the lines to skip, or knows better, nothing more is skipped.
            keeps_guess = not overrides.skip or self.first.line == head[0].line
            if not keeps_guess or (self.has_header and not overrides.header):
                self.first = head[0]
            self.has_header, is_doubtful = overrides.header, False
        self.notes, line = [], self.first.line
        if line > head[0].line:
            self.notes.append(
                f"{name}: the table starts on line {line}, and the text above it "
                f"({quoted(head[0].text)}) was skipped; --skip overrides that."
            )
        if is_doubtful:
            role = "the column names" if self.has_header else "data, so columns are numbered from 0"
            self.notes.append(f"{name}: line {line} was taken for {role}; --header overrides that.")
        self.data_line, self.has_row_names = line, False
        if self.has_header:
            self._complete_header(name, separator)

    @property
    def width(self) -> int:
        """The number of fields in a row."""
        return len(self.first.fields)

    def _start(self) -> tuple[FileRecord, bool, bool]:
        """The table's first record, whether it is a header, and whether that is in doubt."""
        rows = [r for r in self._fitting if not r.is_comment or self._is_data(r)] or self._fitting
        first = next((record for record in rows if not self._is_title(record)), rows[0])
        above = [record for record in self._head if record.line < first.line]
        # A header is best known by its words above columns of numbers.
        leading = takewhile(lambda record: not self._is_data(record), rows)
        worded = [r for r in leading if r.words(self.numeric) and not self._is_title(r)]
        named = [FileRecord(r.line, self._names_in(r, first)) for r in above[-_MOST_LEGENDS:]]
        named = [record for record in named if record.words(self.numeric)]
        # Under a commented header, a line with both words and numbers is a row with a flaw.
        if named and all(record.has_numbers(self.numeric) for record in worded):
            return ([r for r in named if not r.is_legend(self.numeric)] or named)[-1], True, True
        if worded:
            return (header := self._fullest(worded)), True, header.has_numbers(self.numeric)
        if above and above[-1].line == first.line - 1 and self._is_short_header(above[-1]):
            # Unless the rows start with their names, they do not fit this line and are refused.
            return above[-1], not any(map(is_number, above[-1].fields)), False
        below = [record.fields for record in self._fitting if record.line > first.line]
        if self._is_data(first) or all(map(is_number, first.fields)):
            return first, _counts_columns(first.fields, below), True
        return first, not _recurs(first.fields, below), True

    def _is_data(self, record: FileRecord) -> bool:
        has_only_numbers = record.has_numbers(self.numeric) and not record.words(self.numeric)
        return has_only_numbers and 2 * record.filled > self._width

    def _is_title(self, record: FileRecord) -> bool:
        is_alone = self._width > 1 and record.filled_width == 1 and is_word(record.fields[0])
        return is_alone or record.text.startswith("```")

    def _names_in(self, record: FileRecord, first: FileRecord) -> list[str]:
        """The names in a comment, or in a line that has another separator than the rows.

        NumPy writes its header as it is given, so "# depth speed" may stand above 0.4,1.2.
        """
        text = re.sub(r"(?i)^#* *((columns|fields) *:)?", "", record.text).strip()
        names = re.split(r" *[,;] *" if re.search("[,;]", text) else " +", text)
        # Straight above the number 1, a # is the name of the column that counts the rows.
        is_cut_alike = not self.is_spaced or (record.fields[0], first.fields[0]) == ("#", "1")
        # Without a comment sign, only small letters tell "depth speed" from "Monday run".
        is_no_title = record.is_comment or (text.islower() and record.line == first.line - 1)
        if record.is_comment and is_cut_alike and len(record.fields) == len(first.fields):
            names = record.fields
        elif not is_no_title or (record.filled > 1 and not self.is_spaced):
            return []
        fits = len(names) == len(first.fields) and not FileRecord(0, names).has_numbers(
            self.numeric
        )
        return names if fits else []

    def _fullest(self, worded: list[FileRecord]) -> FileRecord:
        """The header among lines of words. Titles are emptier, or stand above a blank line."""
        # Below a name for every column, a line with both words and numbers is a row with a flaw.
        full = next((r for r in worded if all(r.fields[1 : self._width])), worded[-1])
        worded = [r for r in worded if r.line <= full.line or not r.has_numbers(self.numeric)]
        taken = {record.line for record in self._head}
        start = max((r.line for r in worded if r.line - 1 not in taken), default=0)
        block = [record for record in worded if record.line >= start]
        widest = max(len(record.fields) for record in self._fitting[-5:])
        plain = [r for r in block if not (r.has_numbers(self.numeric) or r.is_legend(self.numeric))]
        # Loggers describe themselves in a first line that is wider than the table. Between spaces,
        # a title may happen to have as many words as the table has columns.
        if block[0].filled_width > widest or (
            self.is_spaced and block[0] in plain and len(self.numeric) > 1
        ):
            block = [record for record in plain if record.filled_width <= widest][-1:] or block
        return max(block, key=lambda record: len({*record.fields} - {""}))

    def _is_short_header(self, record: FileRecord) -> bool:
        """Whether the line straight above the rows, which has another width, is no title."""
        rows = [row for row in self._head if row.line > record.line]
        is_one_cell = record.filled == 1
        may_be_title = is_one_cell or (self.is_spaced and not all(map(is_number, record.fields)))
        names_rows = (self._is_quoted or not is_one_cell) and _has_row_names(record.fields, rows)
        return not record.is_comment and (names_rows or not may_be_title)

    def _complete_header(self, name: str, separator: str) -> None:
        """Take in a second row of names, pass over units, and find out if rows have names."""
        near = [record for record in self._head if abs(record.line - self.first.line) <= 1]
        joined = (self._joined(top, lower) for top, lower in pairwise(near))
        line, names = next(filter(None, joined), self.first)
        if names is not self.first.fields:
            self.notes.append(f"{name}: lines {line - 1} and {line} together give the names.")
        rows = [record for record in self._head if record.line > line]
        self.data_line = line + 1
        for record in rows[:_MOST_LEGENDS]:
            # A unit stands in its column once, but a dash for "no unit" may recur as no value.
            words = [cell if is_word(cell) else "" for cell in record.fields]
            if not record.is_legend(self.numeric) or _recurs(words, [r.fields for r in rows[1:]]):
                break
            self.data_line, rows = record.line + 1, rows[1:]
            self.notes.append(
                f"{name}, line {record.line} ({quoted(record.text)}), was skipped: it gives the "
                "columns' units or formats, and no data."
            )
        names = [cell.rstrip(",;") if self.is_spaced else cell for cell in names]
        if "#" not in "".join(names[1:]):
            # The sign in "# depth,speed" is no part of the name, unless it means "number of".
            names[0] = re.sub(r"^#+ *(?!of )(?=[^# ])", "", names[0])
        # A decimal comma makes a field too many, unless the writer knew to quote it.
        is_split = separator == "," and not self._is_quoted and _has_digit_pairs(rows)
        self.has_row_names = _has_row_names(names, rows) and not is_split
        self.first = FileRecord(line, [""] * self.has_row_names + names)

    def _joined(self, top: FileRecord, lower: FileRecord) -> FileRecord | None:
        """The header that two rows make, if the upper one has names that span several columns."""
        upper, under = top.fields[: self._width], lower.fields[: self._width]
        # A cell that is merged downwards stands in both rows.
        is_merged = any(a == b and is_word(a) for a, b in zip(upper, under, strict=False))
        has_names = lower.words(self.numeric) and not lower.has_numbers(self.numeric)
        is_spanning = _has_gaps(upper) and _has_gaps(self.first.fields[: self._width])
        are_both = (is_spanning or upper == under) and (is_merged or has_names)
        if len(upper) != len(under) or self._is_title(top) or not are_both:
            return None
        groups = accumulate(upper, _own_or_last)
        names = [a if a == b else f"{a} {b}".strip() for a, b in zip(groups, under, strict=True)]
        header = FileRecord(lower.line, names + lower.fields[self._width :])
        return header if len({*names}) == len(names) else None


def _own_or_last(last: str, cell: str) -> str:
    return cell or last


def _mostly_numbers(cells: tuple[str, ...]) -> bool:
    present = [cell for cell in cells if not is_missing_number(cell)]
    some = present[:: len(present) // 30 + 1]
    return 2 * sum(map(is_number, some)) >= max(1, len(some))


def _has_gaps(names: list[str]) -> bool:
    """Whether names repeat or lack. The first does not count, since pandas leaves it empty."""
    return len({*names[1:]} - {""}) < len(names) - 1


def _recurs(first: list[str], below: list[list[str]]) -> bool:
    """Whether any cell of `first` turns up again further down its column."""
    pairs = (pair for row in below if row != first for pair in zip(first, row, strict=False))
    return any(cell and cell == other for cell, other in pairs)


def _has_row_names(names: list[str], rows: list[FileRecord]) -> bool:
    """Whether the rows have one field more than the header, as R's write.table gives them."""
    even = [row.fields for row in rows if len(row.fields) == len(names) + 1]
    is_usual = 2 * len(even) > len(rows) and even[0] == rows[0].fields
    are_names = not any(is_number(row[0]) and not row[0].isdecimal() for row in even)
    return is_usual and are_names and any(row[-1] for row in even)


def _has_digit_pairs(rows: list[FileRecord]) -> bool:
    """Whether two columns side by side could be the two halves of numbers such as -4,25."""
    even = [row.fields[:_LOOKED_AT] for row in rows if len(row.fields) == len(rows[0].fields)]
    return any(
        all(cell.lstrip("-").isdecimal() for cell in left) and all(map(str.isdecimal, right))
        for left, right in pairwise(zip(*even, strict=True))
    )


def _counts_columns(first: list[str], below: list[list[str]]) -> bool:
    """Whether a row of numbers is a header such as 0, 1, 2 or 2019, 2020, 2021."""
    if not below or not _counts_up(first) or _counts_up(below[0]):
        return False
    counted = [at for at, cell in enumerate(first) if cell.isdecimal()]
    if (start := float(first[counted[0]])) >= _FIRST_YEAR:
        return len(first) > 2
    fractions = sum(
        all(not row[at].isdecimal() for row in below[:20] if at < len(row)) for at in counted
    )
    return start <= 1 and (fractions >= 2 or (start == 0 and len(first) > 4))


def _counts_up(row: list[str]) -> bool:
    steps = sum(
        a.isdecimal() and b.isdecimal() and float(b) == float(a) + 1 for a, b in pairwise(row)
    )
    # One column, the labels' or the index's, may stand outside the count.
    return steps >= max(1, len(row) - 2)
