"""What a column holds, judged on the cells of all tables together.

Every rule counts cells, so neither their order nor the container that they came in has a say.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kernellearn.arrays import Mask
from kernellearn.columns import dates, names
from kernellearn.columns.column import Kind
from kernellearn.columns.field import NUMERAL, Field, value_of
from kernellearn.columns.numerals import CLOCK, CURRENCIES, SECONDS, matches
from kernellearn.columns.raw import RawColumn
from kernellearn.columns.table import Table
from kernellearn.errors import InputError
from kernellearn.io.numerals import MISSING_CODES
from kernellearn.messages import counted, listed, quoted

TYPE_OPTION = "--type (in Python, types=)"
FEW = 10
"""Up to this many distinct values are categories, whatever their name and however long they are."""
_FEW_PHRASES, _PHRASE_WORDS, _MOST_UNITS = 30, 4, 3
# With at most this share of words among its distinct values, a column was meant to hold no words.
_STRAY_SHARE = 0.2
# In "5k" beside "800" the letter is a factor, and no unit.
_FACTORS = {"k", "K", "m", "M", "mn", "bn", "B"}
_CONTENTS = {"number": "numbers", "boolean": "booleans", "date": "dates", "category": "text"}


class Guess:
    """The `field` of one column, with `notes` on whatever was guessed.

    Attributes:
        contents: What most of each table's cells are, in words, or None if all are blank.
        is_compatible: Whether the tables' cells can be read as one kind.
    """

    def __init__(
        self, given: Field, tables: Sequence[Table], declared: str | None, by_name: bool
    ) -> None:
        self.field = self._given = given
        self.declared, self.notes = declared, list[str]()
        self._called = f"Column {quoted(given.name)}"
        raws = [table.columns[given.name] for table in tables]
        present = [~raw.blanks(given.missing, given.has_usual_codes) for raw in raws]
        self._parts = [part for part in zip(tables, raws, present, strict=True) if part[2].any()]
        shapes = [_main_shape(*part) for part in zip(raws, present, strict=True)]
        self.contents = [_in_words(*part) for part in zip(raws, shapes, strict=True)]
        self.is_compatible = True
        self._settle(set(filter(None, shapes)), names.words(given.name) if by_name else [])
        if self.field.kind in ("category", "text"):
            self._settle_labels(raws)
        if declared == "id" or (by_name and not declared and names.has_id_name(given.name)):
            self._settle_id(raws)

    def _set(self, **changes: Any) -> None:
        self.field = replace(self.field, **changes)

    def _settle(self, shapes: set[Kind], name_words: list[str]) -> None:
        """Choose the kind. Labels stay categories for now."""
        raws, declared = [raw for _, raw, _ in self._parts], self.declared
        if declared in ("category", "text") and "embedding" in shapes:
            raise InputError(
                f"{TYPE_OPTION} calls {quoted(self.field.name)} {declared}, but it holds lists of "
                "numbers. Leave its type out."
            )
        if declared in ("category", "text"):
            self._set(kind="category")
        elif shapes & {"embedding", "nested"} or declared == "embedding":
            lengths = [set(raw.lists[0][rows].tolist()) for _, raw, rows in self._parts]
            widths = set().union(*lengths)
            self.is_compatible = len(widths) <= 1 or max(map(len, lengths)) > 1
            is_even = declared == "embedding" or (len(widths) == 1 and 0 not in widths)
            self._set(kind="embedding" if is_even else "nested", width=max(widths | {1}))
        elif declared == "date" or ("date" in shapes and self._mostly("date", self._dated(None))):
            self._settle_dates()
        elif "date" in shapes and len(shapes) > 1:
            self._set(kind="category")
            self.is_compatible = False
        elif declared == "number":
            self._settle_numbers()
        elif shapes == {"boolean"} and all(
            raw.shapes["boolean"][rows].all() for _, raw, rows in self._parts
        ):
            self._set(kind="boolean")
        elif (
            name_words
            and shapes == {"number"}
            and all(rows.any() for rows in self._dated(name_words))
        ):
            self._set(kind="date")
        elif any(raw.order is not None or raw.is_padded for raw in raws) or self._too_long():
            self._set(kind="category")
        else:
            self._settle_numbers()

    def _too_long(self) -> bool:
        raws = [raw for _, raw, _ in self._parts]
        return any(raw.is_too_long for raw in raws) and not any(
            pa.types.is_floating(raw.cells.type) for raw in raws
        )

    def _dated(self, words: list[str] | None) -> list[Mask]:
        """Each table's cells that are dates, or numbers that stand for dates."""
        found = []
        for _, raw, rows in self._parts:
            numeric = rows & raw.shapes.get("number", False)
            seconds = numeric.any() and dates.numbers_as_seconds(raw.amounts.values[numeric], words)
            found.append(raw.shapes.get("date", numeric & (seconds is not None)))
        return found

    def _mostly(self, kind: Kind, fitting: list[Mask]) -> bool:
        """Whether few cells are not `fitting`. In a frame, those then count as missing."""
        pairs = list(zip(self._parts, fitting, strict=True))
        if all(fits[rows].all() for (_, _, rows), fits in pairs):
            return True
        strays = [raw.spellings(rows & ~fits) for (_, raw, rows), fits in pairs]
        others = {text for (_, raw, rows), fits in pairs for text in raw.spellings(rows & fits)}
        words = {text for own in strays for text in own}
        if len(words) > _STRAY_SHARE * len(words | others) or not all(f.any() for f in fitting):
            return False
        # A frame has no line to correct. A file does, so its stray words are refused.
        for (table, _, _), own in zip(self._parts, strays, strict=True):
            if own and table.lines is None and not self.declared:
                self._set(missing=(*self.field.missing, *own))
                self.notes.append(
                    f"In {table.name}, column {quoted(self.field.name)} was read as "
                    f"{_CONTENTS[kind]}, and {listed(own, 3)} as missing."
                )
        return True

    def _settle_dates(self) -> None:
        raws = [raw for _, raw, _ in self._parts if "date" in raw.shapes]
        shown = {
            o for raw in raws if not raw.stored for o in dates.day_orders(raw.written_dates)[0]
        }
        zones = {zone for raw in raws for zone in raw.zones}
        self._set(kind="date", zone=next((z for z in ("local", "none") if z in zones), "UTC"))
        if self.field.dayfirst is None and len(shown) == 1:
            self._set(dayfirst=shown.pop())

    def _settle_numbers(self) -> None:
        """Numbers, in the column's unit, unless too many cells are something else."""
        fitting = [~np.isnan(raw.amounts.values) for _, raw, _ in self._parts]
        unit = self._unit(fitting)
        for (_, raw, _), fits in zip(self._parts, fitting, strict=True):
            if not unit and raw.amounts.units is not None:
                fits &= raw.amounts.units == ""
            # Numbers with the other decimal mark are no sign of labels, and must not be lost.
            fits |= raw.plain is None and raw.matching(r"[-+]?\d*[.,]\d+")
        if not self._mostly("number", fitting) and self.declared != "number":
            return self._set(kind="category")
        shown = {
            mark for _, raw, _ in self._parts if len(r := raw.amounts.readings) == 1 for mark in r
        }
        self._set(kind="number", unit=unit, decimal=shown.pop() if len(shown) == 1 else None)
        if unit == "%":
            amounts = (raw.amounts for _, raw, _ in self._parts)
            sizes = (
                np.abs(a.values[a.units == "%"]).max(initial=0)
                for a in amounts
                if a.units is not None
            )
            self._set(largest=float(max(sizes)) / 100)
        if unit and not (unit == "s" and all(raw.stored for _, raw, _ in self._parts)):
            how = {"%": "fractions, with 12% as 0.12", CLOCK: "numbers, with 12:30 as 12.5"}
            self.notes.append(
                f"{self._called} was read as {how.get(unit, f'numbers in {quoted(unit)}')}."
            )
        return self._note_marks()

    def _note_marks(self) -> None:
        for table, raw, _ in self._parts:
            mark, readings = self.field.mark_in(raw, table), raw.amounts.readings
            if mark == "," and len(raw.marks) > 1 and raw.plain is None and not raw.stored:
                if raw.matching(".*[.,].*").any():
                    self.notes.append(
                        f"{table.name} was read with decimal commas; --decimal overrides that."
                    )
            elif mark and len(readings) > 1 and raw.plain is None and len(table.decimal_marks) != 1:
                rows = np.flatnonzero(raw.amounts.doubtful)
                if len(rows) and ("," in raw.text(rows[0]) or table.separator not in (",", None)):
                    self.notes.append(
                        f"{table.place(rows[0])}: {quoted(raw.text(rows[0]))} was read as "
                        f"{readings[mark][rows[0]]:g}; --decimal overrides that."
                    )

    def _unit(self, numeric: list[Mask]) -> str:
        """The column's unit, or "" if the letters after its numbers are more likely labels."""
        pairs = zip(self._parts, numeric, strict=True)
        tallies = [
            Counter(pd.Series(raw.amounts.units[rows & fits]).value_counts().to_dict())
            for (_, raw, rows), fits in pairs
            if raw.amounts.units is not None
        ]
        total = sum(tallies, Counter[str]())
        bare = total.pop("", 0)
        if not total:
            return ""
        if len(total) > 1 and total.keys() <= SECONDS.keys():
            return min(total, key=lambda unit: (SECONDS[unit], unit))
        unit = max(sorted(total), key=total.__getitem__)
        if unit == "%" or any(sign in unit for sign in CURRENCIES):
            return unit
        is_rare = total.total() <= bare or (unit in _FACTORS and bare > 0)
        distinct = {text for _, raw, rows in self._parts for text in raw.spellings(rows)}
        # Several single letters, as in 12a and 12b, are no units.
        may_mix = len(distinct) > FEW and max(map(len, total)) > 1
        return "" if is_rare or len(total) > (_MOST_UNITS if may_mix else 1) else unit

    def _settle_labels(self, raws: list[RawColumn]) -> None:
        """Categories with their levels, or free text."""
        field, usual = self.field, MISSING_CODES if self.field.has_usual_codes else frozenset()
        blanks = [raw.holds({*field.missing, *usual}) for raw in raws]
        own = [
            raw.distinct.texts.take(np.unique(raw.distinct.codes[~gaps])).cast(pa.large_string())
            for raw, gaps in zip(raws, blanks, strict=True)
        ]
        texts, rows = pc.unique(pa.chunked_array(own)), sum(int((~gaps).sum()) for gaps in blanks)
        orders = [raw.order for raw in raws if raw.order is not None]
        if self.declared == "text" or (
            self.declared != "category" and not orders and _is_free_text(texts, rows)
        ):
            self.notes += [f"{self._called} was read as free text."] * (not self.declared)
            return self._set(kind="text")
        # Numbers lose their spelling on their way through other programs. So those of one table
        # stand for the labels of another, if these have the same values.
        levels: set[str] = set()
        is_bare = [
            raw.stored is not None or (_all_numerals(t) and not raw.is_padded)
            for raw, t in zip(raws, own, strict=True)
        ]
        for bare, labels in sorted(zip(is_bare, own, strict=True), key=lambda pair: pair[0]):
            known = set(map(value_of, levels)) if bare else set()
            levels |= {
                text for text in labels.to_pylist() if not known or value_of(text) not in known
            }
        if "NA" not in field.missing and _is_code_among(texts, raws):
            levels.add("NA")
        order = [
            level
            for level in max(orders, key=len, default=())
            if level in levels or level not in usual
        ]
        is_ordered = bool(order) and levels <= set(order)
        self._set(levels=tuple(order if is_ordered else sorted(levels)), is_ordered=is_ordered)
        if self.declared or orders:
            return None
        if any(raw.is_padded for raw in raws):
            self.notes.append(
                f"{self._called} has leading zeros, so it was read as codes and not as numbers; "
                "--type overrides that."
            )
        elif set(self.contents) == {"numbers"} and (
            words := [t for t in sorted(levels) if not NUMERAL.fullmatch(t)]
        ):
            self.notes.append(
                f"{self._called} was read as categories: beside its numbers it has "
                f"{counted(len(words), 'other value')} ({listed(words, 3)}). --missing declares "
                "codes for missing values."
            )
        return None

    def _settle_id(self, raws: list[RawColumn]) -> None:
        """Whole numbers or labels under the name of an ID are one, unless there are only a few."""
        values = [
            raw.amounts.values[rows] for _, raw, rows in self._parts if self.field.kind == "number"
        ]
        if not self.declared and (
            self.field.kind not in ("number", "category", "text")
            or any((v > np.floor(v)).any() for v in values)
        ):
            return
        rows = sum(int(present.sum()) for _, _, present in self._parts)
        count = len(np.unique(np.concatenate(values))) if values else len(self.field.levels)
        is_id = bool(self.declared) or self.field.kind == "text" or count > min(FEW, rows / 2)
        if self.field.kind == "number" and (not is_id or any(np.isnan(v).any() for v in values)):
            self.field, self.declared = replace(self._given, kind="category"), "category"
            self._settle_labels(raws)
        self.notes.clear()
        self._set(is_id=is_id)


def _main_shape(raw: RawColumn, present: Mask) -> Kind | None:
    """What most of a table's cells look like, or None if all are blank."""
    if not present.any():
        return None
    return next(
        (kind for kind, rows in raw.shapes.items() if rows[present].mean() > 0.5), "category"
    )


def _in_words(raw: RawColumn, shape: Kind | None) -> str | None:
    if shape == "embedding":
        return f"lists of {raw.lists[0].max()} numbers"
    return shape and _CONTENTS.get(shape, "nested values")


def _all_numerals(texts: pa.Array) -> bool:
    return bool(matches(texts, NUMERAL.pattern).all())


def _is_free_text(texts: pa.Array, rows: int) -> bool:
    if len(texts) <= FEW or _all_numerals(texts):
        return False
    return len(texts) > rows / 2 or (
        len(texts) > _FEW_PHRASES
        and pc.mean(pc.count_substring_regex(texts, r"\S+")).as_py() >= _PHRASE_WORDS
    )


def _is_code_among(texts: pa.Array, raws: list[RawColumn]) -> bool:
    """Whether NA is one of some codes such as ZA and BW, and so Namibia or North America."""
    if not matches(texts, "[A-Z]{2,5}").all() or not matches(texts, "[A-Z]{2}").any():
        return False
    has = [(bool(raw.matching("NA").any()), bool(raw.matching("").any())) for raw in raws]
    # Where one table has NA and another has blanks instead, both mean the same.
    return not matches(texts, "YES").any() and any(na for na, _ in has) and (False, True) not in has
