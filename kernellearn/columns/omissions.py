"""Which columns a comparison leaves out unless they are asked for.

An ID alone makes any two files differ. But a column that is wrongly left out lets a real change
pass, so every rule here asks for clear evidence, and a column in doubt is compared.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernellearn.arrays import Floats, Indices, Points
from kernellearn.columns.column import Column
from kernellearn.columns.dates import TIME_WORDS
from kernellearn.columns.field import Field
from kernellearn.columns.labels import FEW
from kernellearn.columns.names import has_id_name, is_index, words
from kernellearn.columns.numerals import CLOCK

_ROW_NAMES = {"index", "idx", "level", "row", "rownames"}
_DATE_WORDS = {*TIME_WORDS, "date", "datetime"}
_SUBJECTS = {"subject", "patient", "participant", "respondent", "customer", "mouse", "animal"}
_NUMBERED = re.compile(r"(\D*(?:\d+\D+)*?)(\d{1,15})(\D*)")


class Omission(NamedTuple):
    """Why a column is left out. A tentative reason gives way if no other column remains."""

    reason: str
    tentative: bool = False


IDS, DATES, INDEX = Omission("IDs"), Omission("dates or times"), Omission("an index")
_SUBJECT_IDS = Omission(IDS.reason, tentative=True)
NESTED = Omission("nested values, or lists of unequal length")


def may_be_left_out(plain: Points) -> bool:
    """Whether plain numbers have a column that is worth a closer look. Few have."""
    values = plain.values.astype(np.float64, copy=False)
    whole = values[:, (values[:FEW] == values[:FEW].round()).all(axis=0)]
    is_unique = (np.diff(np.sort(whole, axis=0), axis=0) > 0).all(axis=0)
    names, telling = (str(name) for name in plain.names or ()), _DATE_WORDS | _SUBJECTS
    return bool(is_unique.any()) or any(
        has_id_name(name) or is_index(name) or telling & {*words(name)} for name in names
    )


def omission(field: Field, column: Column, rows: Sequence[Indices]) -> Omission | None:
    """Why a pooled column should be left out, if it should.

    Args:
        field: What it holds.
        column: Its values in all tables, one table after another.
        rows: For each table, where its rows stood in the file or frame.
    """
    name, absent = field.name, column.missing
    if absent.all():
        return Omission("empty", tentative=True)
    if column.kind in ("nested", "embedding"):
        return NESTED if column.kind == "nested" else None
    cells = column.values[~absent]
    is_label = cells.dtype == object or bool((cells == cells.round()).all())
    if is_index(name) and (is_label or name.startswith("__")):
        return INDEX
    if (cells == cells[0]).all():
        return None if absent.any() or column.flaw else Omission("constant", tentative=True)
    may_name_rows = is_label and not field.unit and column.kind != "date"
    return _naming_rows(field, column, rows) if may_name_rows else None


def moments(field: Field, column: Column) -> Floats | None:
    """The seconds of dates, or of times of day; None for any other column."""
    if field.unit == CLOCK and set(words(field.name)) <= TIME_WORDS:
        return np.asarray(3600 * column.values)
    return column.values if column.kind == "date" else None


def _naming_rows(field: Field, column: Column, rows: Sequence[Indices]) -> Omission | None:
    """Whether text or whole numbers only name the rows."""
    sides = np.split(column.values, np.cumsum([len(own) for own in rows[:-1]]))
    if has_id_name(field.name):
        # A few values that the tables share, as of shop_id, are categories.
        first, *others = (set(side[pd.notna(side)]) for side in sides)
        if field.is_id or (others and all(map(first.isdisjoint, others))):
            return IDS
    if any(pd.Series(side).dropna().duplicated().any() for side in sides):
        return _SUBJECT_IDS if names_subjects(field.name, column.kind, sides) else None
    if column.kind == "number" and " ".join(words(field.name)) in _ROW_NAMES:
        return Omission("row numbers")
    return Omission("row numbers", tentative=True) if _counts_rows(column, rows) else None


def is_subject_name(name: str) -> bool:
    """Whether a column is called as the things are that get measured repeatedly."""
    return " ".join(words(name)) in _SUBJECTS


def names_subjects(name: str, kind: str, sides: list[NDArray[Any]]) -> bool:
    """Whether many repeating labels are IDs, by two of three signs.

    Those are a name such as "patient", a number in each label, and tables that hardly share any.
    The last is not enough alone, as all categories may have been respelled.
    """
    first, *others = each = [set(side[pd.notna(side)]) for side in sides]
    count, rows = sum(map(len, each)), sum(int(pd.notna(side).sum()) for side in sides)
    is_named = is_subject_name(name)
    if kind == "text" or count <= FEW * len(sides):
        return False
    if kind == "number":
        return is_named
    is_numbered = all(re.search(r"\d", label) for label in first.union(*others))
    # Labels that seldom repeat are seldom shared either.
    are_new = others and 3 * count < 2 * rows and len(first.union(*others)) > 0.9 * count
    return is_named + is_numbered + bool(are_new) >= 2


def _counts_rows(column: Column, rows: Sequence[Indices]) -> bool:
    """Whether whole numbers without repeats, or labels such as A001, leave hardly a gap."""
    numbers = column.values
    if numbers.dtype == object:
        parts = [_NUMBERED.fullmatch(text[-60:]) for text in numbers[~column.missing]]
        found = [part for part in parts if part]
        if len(found) < len(numbers) or len({(part[1], part[3]) for part in found}) > len(rows):
            return False
        numbers = np.array([float(part[2]) for part in found])
    sides = np.split(numbers, np.cumsum([len(own) for own in rows[:-1]]))
    if len(numbers) >= 2 * FEW and _is_gapless(numbers):
        return True
    # A part of a file has gaps, but its numbers still keep step with the file's rows.
    return max(map(len, sides)) >= FEW and all(
        _is_gapless(side) or len(np.unique(side - own)) == 1
        for side, own in zip(sides, rows, strict=True)
    )


def _is_gapless(numbers: Floats) -> bool:
    numbers = numbers[np.isfinite(numbers)]
    count = len(np.unique(numbers))
    return bool(count == len(numbers) > 1 and numbers.max() < numbers.min() + 1.25 * count)
