"""Where among rows of text a table starts, and whether it starts with the names of its columns."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from kernellearn.io.layout import Layout, Record, is_word
from kernellearn.io.legends import is_legend, is_rule
from kernellearn.io.numerals import is_number, number
from kernellearn.io.options import Overrides

# This many columns are enough to tell names from data.
_LOOKED_AT = 100
_FIRST_YEAR = 1800
_MOST_LEGENDS = 3
_COMMENT_SIGNS = ("#", "##", "%", "//", "!")


def find_layout(
    records: list[Record], separator: str, is_quoted: bool, overrides: Overrides
) -> Layout:
    """Guess the layout from the first records that are not blank, as far as it is left open."""
    head = _Head(records, separator, is_quoted, ())
    layout = head.worded_header() or head.other_start()
    if (has_header := overrides.header) is not None:
        # Where the user counted the lines to skip, or knows better, nothing more is skipped.
        keep_guess = not overrides.skip and (has_header or not layout.names)
        first = layout.first if keep_guess else head.records[0]
        names = layout.names if layout.names and first == layout.first else first.fields
        layout = layout.starting(first, names if has_header else ())
    return head.with_legends_and_row_names(layout) if layout.names else layout


class _Head:
    """A file's first records, and the questions that find the table among them.

    Attributes:
        width: The number of cells that most records fill.
        fitting: The records that could belong to a table of that width.
        layout: What is known before the start is: which columns hold numbers.
    """

    def __init__(
        self, records: list[Record], separator: str, is_quoted: bool, codes: Collection[str]
    ) -> None:
        self.is_spaced, self.is_quoted = separator.startswith(" "), is_quoted
        # A decimal comma makes a field too many, unless the writer knew to quote it.
        self.may_split_numbers = separator == "," and not is_quoted
        records = [Record(line, [cell.strip() for cell in fields]) for line, fields, _ in records]
        # A long preamble must not outvote the table, so comments count only if nothing else does.
        body = [record for record in records[1:] if not record.is_comment] or records[1:] or records
        self.width = width = Counter(record.filled_width for record in body).most_common(1)[0][0]
        self.records = _with_signs_joined(records, body, width) if self.is_spaced else records

        wide = [record for record in self.records if len(record.fields) >= width]
        rows = [record for record in wide[1:] if not record.is_comment] or wide[1:]
        columns = list(zip(*(record.fields[:_LOOKED_AT] for record in rows), strict=False))
        numeric = [at for at, cells in enumerate(columns[:width]) if _mostly_numbers(cells, codes)]
        self.layout = Layout(self.records[0], numeric, codes)
        # Any sentence has spaces, so between spaces only the table's own width will do.
        exact = [record for record in wide if len(record.fields) == width]
        self.fitting = (exact if self.is_spaced else wide) or self.records

    def worded_header(self) -> Layout | None:
        """The layout, if a header is known by its words above columns of numbers.

        Titles are known by being narrower or emptier than the header, or by a comment sign.
        """
        layout = self.layout
        above = takewhile(lambda record: not self._is_data(record), self.fitting)
        worded = [record for record in above if layout.words(record) and not self._is_title(record)]
        comments = [record for record in worded if record.is_comment and record.fields[0] != "#"]
        plain = [record for record in worded if record not in comments]
        comments = [record for record in comments if not layout.has_numbers(record)]
        # Under a commented header, a line with both words and numbers is a row with a flaw.
        if comments and all(map(layout.has_numbers, plain)):
            header = ([line for line in comments if not self._is_legend(line)] or comments)[-1]
            return layout.starting(header, header.fields, doubtful=True)
        if not plain:
            return None
        plain = _last_block(plain, self.records)
        only_words = [record for record in plain if not layout.has_numbers(record)]
        if self.is_spaced and only_words and len(layout.numeric) > 1:
            # A title may happen to have as many words as the table has columns.
            later = [record for record in only_words[1:] if not self._is_legend(record)]
            plain = later[-1:] or only_words
        elif len(plain[0].fields) > self.width:
            # Loggers describe themselves in a first line that is wider than the table.
            rows_width = max(len(record.fields) for record in self.fitting[-5:])
            plain = [record for record in only_words if len(record.fields) <= rows_width] or plain
        header = max(plain, key=lambda record: len(set(record.fields) - {""}))
        return layout.starting(header, header.fields)

    def other_start(self) -> Layout:
        """The layout, if no line of the table's width has words above columns of numbers."""
        rows = [r for r in self.fitting if not r.is_comment or self._is_data(r)] or self.fitting
        first = next((record for record in rows if not self._is_title(record)), rows[0])
        if found := self._header_of_another_width(self.records.index(first)):
            return found
        below = [record.fields for record in self.fitting if record.line > first.line]
        if self._is_data(first) or (self.layout.numeric and not _has_labels(first, below)):
            is_header = _counts_columns(first.fields, below)
        else:
            is_header = _has_labels(first, below) and not all(map(is_number, first.fields))
        return self.layout.starting(first, first.fields if is_header else (), doubtful=True)

    def with_legends_and_row_names(self, layout: Layout) -> Layout:
        """`layout`, completed by what stands under its header."""
        below = [record for record in self.records if record.line > layout.first.line]
        legends = list(takewhile(self._is_legend, below[:_MOST_LEGENDS]))
        names = [name.rstrip(",;") for name in layout.names] if self.is_spaced else layout.names
        names, rows = _without_hash(names), below[len(legends) :]
        if _has_row_names(names, rows) and not (self.may_split_numbers and _has_digit_pairs(rows)):
            return replace(layout, names=["", *names], legends=legends, has_row_names=True)
        return replace(layout, names=names, legends=legends)

    def _header_of_another_width(self, at: int) -> Layout | None:
        """The layout, if the line straight above the record at `at` is no title."""
        above, first = self.records[at - 1], self.records[at]
        if not at or above.line != first.line - 1:
            return None
        is_one_cell = above.filled == 1
        names = _names_cut_otherwise(above, first, self.layout)
        if names and (is_one_cell or self.is_spaced):
            return self.layout.starting(above, names, doubtful=True)
        is_title = is_one_cell or (self.is_spaced and not all(map(is_number, above.fields)))
        if self.is_quoted or not is_one_cell:
            is_title = is_title and not _has_row_names(above.fields, self.records[at:])
        if is_title or above.is_comment:
            return None
        # Unless the rows start with their names, they do not fit this line and will be refused.
        is_header = not any(map(is_number, above.fields))
        return self.layout.starting(above, above.fields if is_header else ())

    def _is_data(self, record: Record) -> bool:
        has_only_numbers = self.layout.has_numbers(record) and not self.layout.words(record)
        return has_only_numbers and 2 * record.filled > self.width

    def _is_title(self, record: Record) -> bool:
        return self.width > 1 and record.filled_width == 1 and is_word(record.fields[0], ())

    def _is_legend(self, record: Record) -> bool:
        """Whether a record gives the columns' units or formats, or only underlines their names."""
        if is_rule(record.fields):
            return True
        layout, cells = self.layout, record.fields
        # The unit of a pure number is written as 1.
        if layout.has_numbers(Record(0, ["" if cell == "1" else cell for cell in cells])):
            return False
        # A unit stands in its column once, but a dash for "no unit" may recur as a missing value.
        words = Record(0, [cell if is_word(cell, layout.codes) else "" for cell in cells])
        later = [row.fields for row in self.records if row.line > record.line]
        return is_legend(cells, layout.words(record)) and _has_labels(words, later)


def _names_cut_otherwise(above: Record, first: Record, layout: Layout) -> list[str]:
    """The names in a line that has another separator than the numbers below it.

    NumPy writes its header as it is given, so "# depth speed" may stand above 0.4,1.2.
    """
    text = re.sub(r"(?i)^#* *((columns|fields) *:)?", "", above.text).strip()
    names = re.split(r" *[,;] *" if re.search("[,;]", text) else " +", text)
    is_plain_title = not above.is_comment and above.filled == 1 and " " in text
    fits = len(names) == len(first.fields) > 1 and layout.has_numbers(first)
    # Without a comment sign, only small letters tell "depth speed" from the title "Monday run".
    if not fits or (is_plain_title and not text.islower()) or any(map(is_number, names)):
        return []
    return names


def _with_signs_joined(records: list[Record], body: list[Record], width: int) -> list[Record]:
    """`records`, with the sign of a line such as "# depth speed" as part of its first cell."""
    # Straight above the numbers 1, 2, 3, a # is the name of their column.
    counts_rows = all(record.fields[0] == str(at) for at, record in enumerate(body[:3], 1))

    def joined(record: Record) -> Record:
        sign, *words = record.fields
        if counts_rows and record.line == body[0].line - 1 and record.filled == width:
            return record
        if words and sign in _COMMENT_SIGNS:
            return Record(record.line, [f"# {words[0]}", *words[1:]])
        return Record(record.line, [re.sub(r"^% ", "# ", sign), *words])

    return list(map(joined, records))


def _without_hash(names: Sequence[str]) -> Sequence[str]:
    """A header such as "# depth,speed" without the sign, unless it means "number of"."""
    first, *others = names
    signed = re.fullmatch(r"#+ *(?!of )([^# ].*)", first)
    return [signed[1], *others] if signed and "#" not in "".join(others) else names


def _has_row_names(names: Sequence[str], rows: list[Record]) -> bool:
    """Whether the rows have one field more than the header, as R's write.table gives them."""
    width = len(names) + 1
    even = [row.fields for row in rows if len(row.fields) == width]
    if 2 * len(even) <= len(rows) or not any(row[-1] for row in even) or even[0] != rows[0].fields:
        return False
    return not any(is_number(row[0]) and not row[0].isdecimal() for row in even)


def _has_digit_pairs(rows: list[Record]) -> bool:
    """Whether two columns side by side could be the two halves of numbers such as -4,25."""
    even = [row.fields[:_LOOKED_AT] for row in rows if len(row.fields) == len(rows[0].fields)]
    return any(
        all(cell.lstrip("-").isdecimal() for cell in left) and all(map(str.isdecimal, right))
        for left, right in pairwise(zip(*even, strict=True))
    )


def _mostly_numbers(cells: tuple[str, ...], codes: Collection[str]) -> bool:
    return sum(map(is_number, cells)) >= max(1, sum(is_word(cell, codes) for cell in cells))


def _last_block(records: list[Record], head: list[Record]) -> list[Record]:
    """Those of `records` that come after the last blank line between them."""
    taken = {record.line for record in head}
    gaps = [record.line for record in records if record.line - 1 not in taken]
    return [record for record in records if record.line >= max(gaps, default=0)]


def _has_labels(first: Record, below: list[list[str]]) -> bool:
    """Whether no cell of `first` turns up again further down its column."""
    return not any(
        cell and cell == other
        for row in below
        if row != first.fields
        for cell, other in zip(first.fields, row, strict=False)
    )


def _counts_columns(first: list[str], below: list[list[str]]) -> bool:
    """Whether a row of numbers is a header such as 0, 1, 2 or 2019, 2020, 2021."""

    def counts(row: list[str]) -> bool:
        steps = sum(
            a.isdecimal() and number(b, ".") == number(a, ".") + 1 for a, b in pairwise(row)
        )
        # One column, the labels' or the index's, may stand outside the count.
        return steps >= max(1, len(row) - 2)

    if not below or not counts(first) or counts(below[0]):
        return False
    start = number(next(cell for cell in first if cell.isdecimal()), ".")
    if start >= _FIRST_YEAR:
        return len(first) > 2
    counted = [at for at, cell in enumerate(first) if cell.isdecimal()]
    fractions = sum(
        all(not row[at].isdecimal() for row in below[:20] if at < len(row)) for at in counted
    )
    return start <= 1 and (fractions >= 2 or (start == 0 and len(first) > 4))
