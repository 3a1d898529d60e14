"""The last rows of a table, if their numbers are the totals or means of the rows above."""

import math
import re
from typing import Any

import numpy as np
import pyarrow as pa

from kernellearn.io.numerals import is_number, number
from kernellearn.messages import quoted

_SUM = re.compile(r"\b(totale?s?|sum|summe|gesamt|all|overall)\b", re.IGNORECASE)
_MEAN = re.compile(r"\b(mean|average|avg|mittelwert|overall)\b", re.IGNORECASE)
# In 1, 2, 3 the last number is the sum of the others by chance.
_FEWEST_ADDED = 4
_TRIED_FIRST = 200


def count_totals(table: pa.Table, lines: Any, name: str, notes: list[str]) -> int:
    """How many rows at the end of a table of text sum up the others: none, one or two."""
    last = [[(cell or "").strip() for cell in row.values()] for row in table[-2:].to_pylist()]
    counts = (n for n in (2, 1) if n < len(table))
    count = next((n for n in counts if all(_sums_up(row, table[:-n]) for row in last[-n:])), 0)
    for at in range(-count, 0):
        shown = quoted(" ".join(last[at]).strip())
        notes.append(f"{name}, line {lines[at]} ({shown}), was skipped: it holds totals or means.")
    if not count and _is_label(last[-1][0]):
        notes.append(
            f"{name}, line {lines[-1]} ({quoted(last[-1][0])}), was kept as data, since its "
            "numbers are not the totals or means of the rows above."
        )
    return count


def unchecked_totals(lines: Any, table: pa.Table, name: str) -> list[str]:
    """A note if the last row calls itself a total, and the rows above it are out of reach."""
    if not _is_label(label := (table[0][-1].as_py() or "").strip()):
        return []
    return [
        f"{name}, line {lines[-1]} ({quoted(label)}), was kept as data, since a file this long is "
        "not searched for totals."
    ]


def _is_label(cell: str) -> bool:
    return bool(_SUM.fullmatch(cell) or _MEAN.fullmatch(cell))


def _sums_up(row: list[str], above: pa.Table) -> bool:
    """Whether the numbers in a row are sums or means too often to be chance."""
    numbers = [(cell, above[at]) for at, cell in enumerate(row) if is_number(cell)]
    says_sum, says_mean = (bool(label.search(" ".join(row))) for label in (_SUM, _MEAN))
    if not (says_sum or says_mean):
        # Reading every number takes long, and a true total is seldom less than that of some rows.
        is_large = all(_is_large(cell, column[-_TRIED_FIRST:]) for cell, column in numbers)
        return (
            len(numbers) > 1
            and is_large
            and all(_matches(*pair, _FEWEST_ADDED)[0] for pair in numbers)
        )
    sums, means = np.reshape([_matches(*pair, 2) for pair in numbers], (-1, 2)).astype(bool).T
    # A row of totals may give a mean for some columns, and a ratio for a few.
    is_as_labelled = (says_sum and sums.any()) or (says_mean and means.any())
    return bool(is_as_labelled and 2 * (sums | means).sum() > len(numbers))


def _is_large(cell: str, column: Any) -> bool:
    return any(abs(number(cell, mark)) >= 0.99 * abs(sum(_values(column, mark))) for mark in ".,")


def _matches(cell: str, column: Any, fewest: int) -> tuple[bool, bool]:
    """Whether a cell is the sum of at least `fewest` numbers in a column, and if it is the mean."""
    is_sum = is_mean = False
    for mark in (mark for mark in ".," if math.isfinite(number(cell, mark))):
        value, values = number(cell, mark), _values(column, mark)
        # The cell is rounded to the digits that it shows, and so were the numbers above it.
        places = sum(map(str.isdecimal, cell.partition(mark)[2]))
        slack = 0.51 * 10.0**-places + 1e-9 * abs(value)
        total, added = sum(values), sum(map(bool, values))
        is_sum |= added >= fewest and abs(total - value) <= slack * (
            math.sqrt(added) if places else 1
        )
        is_mean |= bool(values) and abs(total / len(values) - value) <= slack
    return is_sum, is_mean


def _values(column: Any, mark: str) -> list[float]:
    return [
        v
        for cell in column.drop_null().to_pylist()
        if math.isfinite(v := number(cell.strip(), mark))
    ]
