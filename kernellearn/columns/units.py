"""The unit and the decimal mark of a column of numbers."""

from collections import Counter
from dataclasses import replace

import numpy as np

from kernellearn.columns.field import Field
from kernellearn.columns.labels import FEW
from kernellearn.columns.numerals import CLOCK, CURRENCIES, SECONDS
from kernellearn.columns.table import Part
from kernellearn.messages import quoted

_MOST_UNITS = 3
# In "5k" beside "800" the letter is a factor, and no unit.
_FACTORS = {"k", "K", "m", "M", "mn", "bn", "B"}
_READINGS = {"%": "fractions, with 12% as 0.12", CLOCK: "numbers, with 12:30 as 12.5"}


def common_unit(parts: list[Part]) -> str:
    """The column's unit, or "" if any letters after its numbers are more likely labels."""
    counts = Counter[str]()
    for part in parts:
        if (units := part.raw.amounts.units) is not None:
            counts.update(units[part.present & ~np.isnan(part.raw.amounts.values)])
    bare = counts.pop("", 0)
    if not counts or counts.keys() <= SECONDS.keys():
        return min(counts, key=lambda unit: (SECONDS[unit], unit), default="")
    unit = max(sorted(counts), key=counts.__getitem__)
    if {*unit} & {*CURRENCIES, "%"}:
        return unit
    is_rare = counts.total() <= bare or (unit in _FACTORS and bare > 0)
    # A few values such as "3 doors" and "1 axle" are labels, and so are 12a and 12b.
    distinct = {text for part in parts for text in part.raw.spellings(part.present)}
    may_mix = len(distinct) > FEW and max(map(len, counts)) > 1
    return "" if is_rare or len(counts) > (_MOST_UNITS if may_mix else 1) else unit


def as_numbers(given: Field, parts: list[Part], unit: str, notes: list[str]) -> Field:
    """The field of numbers in this `unit`."""
    amounts = [part.raw.amounts for part in parts]
    marks = {mark for own in amounts if len(own.readings) == 1 for mark in own.readings}
    percentages = [own.values[own.units == "%"] for own in amounts if unit == "%"]
    largest = max((np.abs(own).max(initial=0) / 100 for own in percentages), default=0)
    decimal = marks.pop() if len(marks) == 1 else None
    field = replace(given, kind="number", unit=unit, decimal=decimal, largest=float(largest))
    written = [part for part in parts if not part.raw.stored]
    if unit and written:
        reading = _READINGS.get(unit, f"numbers in {quoted(unit)}")
        notes.append(f"Column {quoted(field.name)} was read as {reading}.")
    notes.extend(filter(None, (_on_the_mark(field, part) for part in written)))
    return field


def _on_the_mark(field: Field, part: Part) -> str | None:
    """A note, if the decimal mark was guessed and is not the usual one of its file."""
    raw, table, mark = part.raw, part.table, field.mark_in(part.raw, part.table)
    if mark == "," and len(raw.marks) > 1 and raw.matching(".*[.,].*").any():
        return f"{table.name} was read with decimal commas; --decimal overrides that."
    if mark and raw.amounts.doubtful.any() and len(table.decimal_marks) != 1:
        text = raw.text(row := int(raw.amounts.doubtful.argmax()))
        if "," in text or table.separator not in (",", None):
            reading = f"{quoted(text)} was read as {raw.amounts.readings[mark][row]:g}"
            return f"{table.place(row)}: {reading}; --decimal overrides that."
    return None
