"""What kind of values a column holds, by the user's word or else by a guess."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from kernellearn.errors import InputError
from kernellearn.io.spellings import STRINGS, Cells
from kernellearn.io.table import Column, Table
from kernellearn.messages import option, quoted
from kernellearn.tables.dates import clock_numbers, spells_clock_times, spells_dates
from kernellearn.tables.omissions import has_id_name

TYPES = ("number", "category", "text", "id", "date")
TYPE_OPTION = "--type (in Python, types=)"
NUMERAL = re.compile(r"[-+]?\d+(\.\d*)?", re.ASCII)
# Up to this many distinct values, text is categories however long it is.
_FEW, _FEW_PHRASES = 10, 30


def as_declared(table: Table, name: str, kind: str | None) -> Column:
    """One table's column as the `kind` of `types=`. IDs and dates keep their cells for now."""
    column = table.columns[name]
    if kind in ("category", "text"):
        if column.kind == "vectors":
            raise InputError(
                f"{TYPE_OPTION} calls {quoted(name)} {kind}, but it holds lists of "
                "numbers. Leave its type out."
            )
        return replace(_as_labels(column), levels=column.levels or ())
    if kind != "number" or column.values.dtype != object or spells_dates(column):
        return column
    if spells_clock_times(column):
        return clock_numbers(column)
    cells = Cells(np.where(column.missing, "", column.values).astype(STRINGS), ".,")
    if cells.strays:
        raise InputError(
            f"{table.name}, {table.locate(int(np.argmax(cells.texts == cells.strays[0])))}: "
            f"{TYPE_OPTION} calls {quoted(name)} a number, but "
            f"{quoted(cells.strays[0])} is not one. Correct it, or declare it with "
            f"{option('missing')}."
        )
    return Column("numbers", next(iter(cells.readings.values())))


def _as_labels(column: Column) -> Column:
    """Numbers keep their spelling, so that 1.10 is not 1.1. But 1.0 is 1, as pandas writes it."""
    labels = replace(column.as_text(), flaw=None)
    if column.texts is None or column.spelled is not None:
        return labels
    written = np.strings.replace(column.texts, ",", ".").astype(object)
    return replace(labels, values=np.where(column.values % 1 > 0, written, labels.values))


def as_guessed(name: str, column: Column, notes: list[str]) -> Column:
    """A pooled column that is to be compared, in its most likely kind."""
    if column.kind == "numbers" and has_id_name(name) and not column.flaw:
        distinct = pd.unique(column.values[~column.missing])
        is_category = len(distinct) <= _FEW and (distinct == distinct.round()).all()
        return column.as_text() if is_category else column
    if spells_clock_times(column):
        notes.append(f"Column {quoted(name)} was compared as numbers, with 12:30 as 12.5.")
        return clock_numbers(column)
    if column.kind != "text" or column.levels is not None:
        return column
    present = column.values[~column.missing]
    distinct = pd.unique(present)
    if len(distinct) <= _FEW or all(map(NUMERAL.fullmatch, distinct)):
        return column
    words = sum(len(text.split()) for text in distinct) / len(distinct)
    if len(distinct) > len(present) / 2 or (len(distinct) > _FEW_PHRASES and words >= 4):
        notes.append(f"Column {quoted(name)} was compared as free text, by its substrings.")
        return replace(column, kind="free text")
    return column
