"""What stands among and below a table's rows, but is no data: comments, footers and totals."""

import math
import re
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.arrays import Indices
from kernellearn.io.layout import Layout, Record
from kernellearn.io.numerals import is_missing_number, is_number, number
from kernellearn.messages import counted

_MOST_FOOTER_LINES = 30
# In 1, 2, 3 the last number is the sum of the others by chance.
_FEWEST_ADDED = 4
_FOOTNOTE = re.compile(
    r"[*†©]|#+ |```|[-=_+]{3}|\x1a|\(?\d+ (rows?|records?)\b|\[\d+ rows|\(?\w\) |\[\w\] "
    r"|(data )?(sources?|notes?|quelle|fuente|fonte) ?:"
    r"|(generated|exported|created|printed|downloaded|last updated)( (on|by|at|from)\b|:)"
    r"|copyright\b|end of (file|report|data|table)",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    r"((grand )?totals?|sum|summe|gesamt|mean|average|avg|median|mittelwert"
    r"|min(imum)?|max(imum)?|count|std|stdev|sd):?",
    re.IGNORECASE,
)


def without_remarks(
    records: Iterator[Record], layout: Layout, name: str, notes: list[str]
) -> Iterator[Record]:
    """`records` without comment lines, and without the footer that the last ones may form."""
    tail: deque[Record] = deque()
    comments = []
    for record in records:
        if record.is_comment and _is_comment(record, layout):
            comments.append(record)
            continue
        tail.append(record)
        if len(tail) > _MOST_FOOTER_LINES:
            yield tail.popleft()
    last = list(tail)
    end = len(last)
    for at in range(len(last) - 1, 0, -1):
        if _could_be_data(last[at], layout) and not _is_footnote(last[at], layout):
            break
        if _opens_footer(last[at], last[:at], layout):
            end = at
    yield from last[:end]
    for skipped, what in ((comments, "comments"), (last[end:], "a footer")):
        if skipped:
            first = skipped[0]
            notes.append(
                f"{name}: skipped {counted(len(skipped), 'line')} as {what}, from line "
                f"{first.line} ({first.shown})."
            )


def without_summaries(
    lines: Indices, texts: NDArray[Any], name: str, notes: list[str]
) -> tuple[Indices, NDArray[Any]]:
    """The lines and cells without the last rows that give totals, means and the like."""
    while len(lines) > 1 and (_is_labelled_summary(texts) or _adds_up(texts)):
        shown = Record(0, texts[-1].tolist()).shown
        notes.append(
            f"{name}, line {lines[-1]} ({shown}), was skipped as a row of totals or means."
        )
        lines, texts = lines[:-1], texts[:-1]
    return lines, texts


def _is_comment(record: Record, layout: Layout) -> bool:
    """Whether a line that starts with # is a comment, and not a row such as #1 or #ff0000."""
    if len(record.fields) < layout.least_width:
        return True
    return record.text.startswith("# ") and (
        0 in layout.numeric or not _could_be_data(record, layout)
    )


def _is_uneven(record: Record, layout: Layout) -> bool:
    return len(record.fields) < layout.least_width or record.filled_width > layout.width


def _could_be_data(record: Record, layout: Layout) -> bool:
    """Whether a record has a row's width, and more than words where numbers are due."""
    if _is_uneven(record, layout):
        return False
    if layout.numeric:
        return layout.has_numbers(record)
    return record.filled > 1 or layout.width == 1


def _is_footnote(record: Record, layout: Layout) -> bool:
    """Whether a record starts as footnotes do, and is not a row that only happens to."""
    if not _FOOTNOTE.match(record.text) or is_missing_number(record.text.split(" ")[0]):
        return False
    return record.after_gap or not _could_be_data(record, layout)


def _opens_footer(record: Record, before: list[Record], layout: Layout) -> bool:
    """Whether a record is plainly not a row, nor one that was cut short."""
    if _is_footnote(record, layout):
        return True
    first = next((cell.strip() for cell in record.fields if cell.strip()), "")
    if is_number(first) or is_missing_number(first):
        return False
    # A sentence has clearly more words than the first cell of any row above it.
    usual = max(len(row.fields[0].split()) for row in before)
    is_sentence = len(first.split()) > usual + 2
    is_alone, is_uneven = record.filled == 1 and layout.width > 1, _is_uneven(record, layout)
    is_among_numbers = 0 in layout.numeric
    if record.after_gap and not before[-1].after_gap:
        is_misplaced = is_among_numbers and (layout.width > 1 or is_sentence)
        return is_uneven or is_misplaced or (is_alone and (is_sentence or ": " in first))
    if is_among_numbers:
        return (is_sentence or is_uneven) and not any(map(is_number, record.fields))
    return is_alone and is_sentence


def _is_labelled_summary(texts: NDArray[Any]) -> bool:
    """Whether the last row has a label such as Total, and nothing else but numbers."""
    filled = [(at, cell) for at, cell in enumerate(texts[-1].tolist()) if cell]
    if len(filled) < 2 or not _SUMMARY.fullmatch(filled[0][1]):
        return False
    (column, label), *others = filled
    above = texts[:-1, column]
    if label in above or not all(is_number(cell) or is_missing_number(cell) for _, cell in others):
        return False
    # Max is also a name, and SD a state. Such a word is a label only in a column of numbers.
    is_plain = re.match(r"(?i)grand|total|sum|gesamt|average|mean|mittel", label)
    is_out_of_place = 2 * sum(map(is_number, above[:50].tolist())) > len(above[:50])
    return bool(is_plain) or is_out_of_place


def _adds_up(texts: NDArray[Any]) -> bool:
    """Whether each number in the last row is the sum of its column, too often to be chance."""
    last = texts[-1].tolist()
    columns = [at for at, cell in enumerate(last) if is_number(cell)]
    least = 1 if re.search(r"(?i)\b(totals?|all|overall)\b", " ".join(last)) else 2
    return len(columns) >= least and all(_ends_in_its_sum(texts[:, at]) for at in columns)


def _ends_in_its_sum(cells: NDArray[Any]) -> bool:
    for mark in [mark for mark in ".," if abs(number(cells[-1], mark)) > 0]:
        values = np.nan_to_num(
            np.array([number(cell, mark) for cell in cells.tolist()]), nan=0, posinf=0, neginf=0
        )
        with np.errstate(over="ignore", invalid="ignore"):
            is_sum = math.isclose(values[:-1].sum(), values[-1], rel_tol=1e-6)
        if is_sum and np.count_nonzero(values[:-1]) >= _FEWEST_ADDED:
            return True
    return False
