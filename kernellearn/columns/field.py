"""What one column holds, and how any table's cells of it are read accordingly."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernellearn.arrays import Mask
from kernellearn.columns import dates
from kernellearn.columns.column import Column, Kind
from kernellearn.columns.numerals import conversion
from kernellearn.columns.raw import RawColumn
from kernellearn.columns.table import Table
from kernellearn.io.numerals import MISSING_CODES, is_number
from kernellearn.messages import option, quoted

NUMERAL = re.compile(r"[-+]?\d+(\.\d*)?", re.ASCII)
LABELS = ("category", "text", "nested")
_PUBLIC_KINDS = {"boolean": "number", "nested": "category"}
_NOUNS = {"date": "dates", "boolean": "truth values", "number": "numbers"}


@dataclass(frozen=True, eq=False)
class Field:
    """All that was learned about a column.

    Attributes:
        is_id: Whether its values only name things.
        missing: Codes for a missing value.
        has_usual_codes: Whether codes such as NA count too.
        unit: That of numbers, such as "kg" or "$".
        largest: For percentages, the largest that was seen, as a fraction.
        decimal: The decimal mark that the column has shown.
        dayfirst: Whether 01/02/2024 is in February, or None if nothing has shown that.
        zone: Whether its times have a zone.
        levels: The categories that were seen, or that the type declares.
        is_ordered: Whether `levels` are in an order that means something.
        width: The length of an embedding.
    """

    name: str
    kind: Kind
    is_id: bool = False
    missing: tuple[str, ...] = ()
    has_usual_codes: bool = True
    unit: str = ""
    largest: float = 0.0
    decimal: str | None = None
    dayfirst: bool | None = None
    zone: dates.Zone = "UTC"
    levels: tuple[str, ...] = ()
    is_ordered: bool = False
    width: int = 1

    @property
    def public_kind(self) -> str:
        """The kind as users know it."""
        return "id" if self.is_id else _PUBLIC_KINDS.get(self.kind, self.kind)

    def blanks(self, raw: RawColumn) -> Mask:
        """Which cells stand for no value."""
        if self.kind not in LABELS:
            return raw.blanks(self.missing, self.has_usual_codes)
        usual = MISSING_CODES.difference(self.levels) if self.has_usual_codes else ()
        return raw.holds({*self.missing, *usual})

    def codes_in(self, table: Table) -> set[str]:
        """The codes for a missing value that one table uses in this column."""
        raw = table.columns[self.name]
        has_any = raw.is_text and (absent := self.blanks(raw)).sum() > raw.given.null_count
        return {*RawColumn(raw.given.filter(absent).unique()).labels} - {""} if has_any else set()

    def read(self, table: Table) -> Column:
        """The table's cells of this column. A cell that does not fit is the column's flaw."""
        raw = table.columns[self.name]
        absent = self.blanks(raw)
        if self.kind in LABELS:
            values, doubts = self._labels(raw, absent)
        else:
            reader = {"date": self._seconds, "embedding": self._vectors}.get(
                self.kind, self._numbers
            )
            values, doubts = reader(raw, table, absent)
            if (np.isnan(values.reshape(len(raw), -1)[:, 0]) != absent).any():
                values = values.copy()
                values[absent] = np.nan
                if self.kind != "embedding":
                    doubts.append((np.isnan(values), self._stray(raw, np.isnan(values) & ~absent)))
        flaw = None
        for rows, reason in reversed(doubts):
            if (rows := rows & ~absent).any():
                cell = quoted(raw.text(row := int(rows.argmax())))
                flaw = f"{table.place(row)}: in column {quoted(self.name)}, {cell} {reason}"
        return Column(self.kind, values, flaw, self.levels if self.is_ordered else ())

    def _stray(self, raw: RawColumn, rows: Mask) -> str:
        remedy = f"Correct it, declare it with {option('missing')}, or leave the column out."
        if self.kind == "number" and is_number(raw.text(int(rows.argmax()))):
            remedy = f"Its decimal mark is not the column's: correct it, or {option('decimal')}."
        elif rows[0] and not rows[1:].any() and len(rows) > 1:
            remedy += " If that row holds units, delete it; if the names, --skip the lines above."
        return f"is not one of its {_NOUNS[self.kind]}. {remedy}"

    def mark_in(self, raw: RawColumn, table: Table) -> str | None:
        """The decimal mark of one table's cells, or None if that cannot be told."""
        if not raw.amounts.doubtful.any():
            return next(iter(raw.amounts.readings))
        if len(table.decimal_marks) == 1:
            return next(iter(table.decimal_marks))
        # Thousands marks come and go with a number's size; three decimals are always there.
        always_a_point = raw.matching(r".*\..*")[~np.isnan(raw.amounts.values)].all()
        if table.separator == "," or (table.separator != ";" and always_a_point):
            return "." if table.separator else self.decimal or "."
        return self.decimal or (None if table.separator else ".")

    def _numbers(self, raw: RawColumn, table: Table, absent: Mask) -> "_Reading":
        readings, units = raw.amounts
        mark = self.mark_in(raw, table)
        values, doubts = readings[mark or "."], []
        if mark is None:
            row = (doubtful := raw.amounts.doubtful).argmax()
            both = f"{values[row]:g} or {readings[','][row]:g}"
            doubts.append(
                (doubtful, f"could be {both}. Name the decimal mark with {option('decimal')}.")
            )
        if self.unit == "%":
            bare = (np.abs(values) > max(1, 3 * self.largest)) & (units is None or units == "")
            doubts.append(
                (bare, "stands among percentages. Give it a % sign, or make it a fraction.")
            )
        if units is not None:
            codes, names = pd.factorize(units)
            factors = np.array([conversion(unit, self.unit) for unit in names])[codes]
            # Dividing gives the nearest number to 0.07, and multiplying by 0.01 does not.
            values = values * factors.clip(min=1) / (1 / factors.clip(max=1)).round()
            own = (
                f"the column's unit, {quoted(self.unit)}"
                if self.unit
                else "the column's bare numbers"
            )
            doubts.append((np.isnan(factors), f"is not in {own}. Convert all to one unit."))
        return values, doubts

    def _seconds(self, raw: RawColumn, table: Table, absent: Mask) -> "_Reading":
        doubts = []
        if {"none", "local"} <= {self.zone, *raw.zones} and "date" in raw.shapes:
            reason = "mixes times with and without a time zone. Give all of them their zone."
            doubts.append((~absent, f"cannot be placed, as the column {reason}"))
        if raw.stored == "date":
            return dates.stored_seconds(raw.cells), doubts
        if "date" not in raw.shapes and "number" in raw.shapes:
            seconds = dates.numbers_as_seconds(np.where(absent, np.nan, raw.amounts.values))
            return np.full(len(raw), np.nan) if seconds is None else seconds, doubts
        shown, doubtful = raw.day_orders
        dayfirst = next(iter(shown)) if len(shown) == 1 else self.dayfirst
        if dayfirst is None:
            reason = f"could have the day or the month first. Say which with {option('dayfirst')}."
            doubts.append((doubtful, reason))
        return dates.written_seconds(raw.written_dates, bool(dayfirst))[raw.distinct.codes], doubts

    def _vectors(self, raw: RawColumn, table: Table, absent: Mask) -> "_Reading":
        lengths, entries = raw.lists
        fits, vectors = lengths == self.width, np.full((len(raw), self.width), np.nan)
        vectors[fits] = entries[np.repeat(fits, lengths)].reshape(-1, self.width)
        return vectors, [(~fits, f"is no list of {self.width} numbers. Correct it, or blank it.")]

    def _labels(self, raw: RawColumn, absent: Mask) -> "_Reading":
        texts, codes = raw.distinct
        labels, unsure = texts.to_numpy(zero_copy_only=False).copy(), np.zeros(len(texts), bool)
        unknown = np.flatnonzero(self.index.get_indexer(pd.Index(labels, object)) < 0)
        for at in unknown if self.levels else ():
            alike = self._by_value.get(value_of(labels[at]), [labels[at]])
            labels[at] = alike[0] if len(alike) == 1 else labels[at]
            unsure[at] = len(alike) > 1 and not raw.is_text
        values = labels[codes]
        values[absent] = None
        return values, [(unsure[codes], "could be several of its categories. Pass it as text.")]

    @cached_property
    def index(self) -> pd.Index:
        """The `levels`, to look labels up in."""
        return pd.Index(self.levels, object)

    @cached_property
    def _by_value(self) -> dict[Hashable, list[str]]:
        alike: dict[Hashable, list[str]] = {}
        for level in self.levels:
            alike.setdefault(value_of(level), []).append(level)
        return alike

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


_Reading = tuple[NDArray[Any], list[tuple[Mask, str]]]
"""Values, and for each doubt its rows and the end of a sentence about the first of them."""


def value_of(label: str) -> Hashable:
    """What a label stays through other programs: "02134" comes back as 2134, and True as 1."""
    if not NUMERAL.fullmatch(numeral := label.replace(",", ".")):
        return {"true": 1, "false": 0}.get(label.casefold(), label.casefold())
    exact = Decimal(numeral)
    return (
        exact if exact == exact.to_integral() else ("fraction", np.float32(min(float(exact), 1e38)))
    )
