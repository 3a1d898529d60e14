"""From columns of text to columns of numbers, booleans or labels."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernellearn.io import numerals
from kernellearn.io.cells import tidy
from kernellearn.io.table import EXACT_DIGITS, Column, codes_for
from kernellearn.messages import counted, listed, option, quoted
from kernellearn.samples import Floats

STRINGS = np.dtypes.StringDType()
# With at most this share of words among its distinct values, a column was meant to be numbers.
_STRAY_SHARE = 0.2
_SAMPLED = 1000
_IN_FULL = re.compile(r"[-+]?\d+([.,]\d*)?")
# A capital straight after a number, as in seat 12A, is part of a label.
_MEASURE = re.compile(r"[-+]?[\d.,]*\d\s?((?:(?<=\s)[A-Z]|[a-zµμ°])[A-Za-z/²³]{0,5})")


@dataclass
class Cells:
    """One column of text, and the numbers that it may spell.

    Attributes:
        texts: Strings without padding.
        marks: The decimal marks that are allowed.
        codes: The user's codes for a missing value.
    """

    texts: NDArray[Any]
    marks: str
    codes: Collection[str] = ()

    @cached_property
    def readings(self) -> dict[str, Floats]:
        """The numbers under the decimal mark that reads most cells; under both if they tie."""
        found: dict[str, Floats] = {}
        for mark in self.marks:
            if found and not self._needs_second_reading(found["."]):
                break
            found[mark] = numerals.numbers(self.texts, mark)
        unread = {mark: np.isnan(values).sum() for mark, values in found.items()}
        return {mark: found[mark] for mark in found if unread[mark] == min(unread.values())}

    def _needs_second_reading(self, with_point: Floats) -> bool:
        """Without a comma in sight, one number such as 0.5 settles that the mark is a point."""
        if (np.strings.find(self.texts, ",") >= 0).any():
            return True
        some = self.texts[np.flatnonzero(~np.isnan(with_point))[:100]]
        return not np.isnan(numerals.numbers(some, ",")).any()

    @cached_property
    def declared_missing(self) -> NDArray[np.bool_]:
        """The cells that hold one of the user's codes. The code -999 covers -999.0 too."""
        found = np.zeros(len(self.texts), bool)
        for code in self.codes:
            found |= self.texts == code
            for mark, values in self.readings.items():
                found |= values == numerals.number(code, mark)
        return found

    @cached_property
    def is_number(self) -> NDArray[np.bool_]:
        """Which cells are numbers."""
        return ~np.isnan(next(iter(self.readings.values()))) & ~self.declared_missing

    @cached_property
    def strays(self) -> list[str]:
        """The distinct cells that are neither numbers nor missing, in their order."""
        others = dict.fromkeys(self.texts[~self.is_number & ~self.declared_missing].tolist())
        return [text for text in others if not numerals.is_missing_number(tidy(text))]

    @cached_property
    def is_plainly_text(self) -> bool:
        """Whether cells from all over the column have words but no number. This spares work."""
        some = set(self.texts[:: len(self.texts) // _SAMPLED + 1].tolist()) - set(self.codes)
        has_words = not all(numerals.is_missing_number(tidy(text)) for text in some)
        return has_words and not any(map(numerals.is_number, some))

    @cached_property
    def has_leading_zeros(self) -> bool:
        """Whether the numbers are codes such as 007: digits alone, some with a zero in front."""
        if self.is_plainly_text or not np.strings.isdecimal(self.texts)[self.is_number].all():
            return False
        padded = np.strings.startswith(self.texts, "0") & (np.strings.str_len(self.texts) > 1)
        return bool(padded[self.is_number].any())

    def _has_too_many_digits(self) -> bool:
        """Whether numbers are written out in full that float64 could not tell from the next."""
        large = np.abs(next(iter(self.readings.values()))) >= 10**EXACT_DIGITS
        texts = self.texts[self.is_number & large].tolist()
        return bool(texts) and all(map(_IN_FULL.fullmatch, texts))

    @cached_property
    def is_numeric(self) -> bool:
        """Whether the column was meant to hold numbers."""
        if self.is_plainly_text or self.has_leading_zeros or self._has_too_many_digits():
            return False
        if not self.strays:
            return True
        # Numbers with the other decimal mark are no sign of a column of labels.
        words = sum(not numerals.is_number(text) for text in self.strays)
        return words <= _STRAY_SHARE * len({*self.texts[self.is_number].tolist(), *self.strays})

    @cached_property
    def doubtful(self) -> NDArray[np.intp]:
        """The rows whose number depends on which of the two marks is the decimal one."""
        first, *others = self.readings.values()
        return np.flatnonzero(self.is_number & (first != (others or [first])[0]))


@dataclass
class CellReader:
    """Types the columns of one table, and notes what it guessed.

    Attributes:
        table: The table's name.
        locate: Names a row's place, as in "line 7".
        separator: The file's separator, which hints at its decimal mark.
    """

    table: str
    locate: Callable[[int], str]
    separator: str = ","
    notes: list[str] = field(default_factory=list)
    _codes_seen: dict[str, None] = field(default_factory=dict)

    def read(self, columns: dict[str, Cells]) -> dict[str, Column]:
        """Each column, typed. A column that shows its decimal mark settles it for the others."""
        columns = {
            name: self._without_unit(name, replace(cells, codes=codes_for(name, cells.codes)))
            for name, cells in columns.items()
        }
        readings = [cells.readings for cells in columns.values() if cells.is_numeric]
        shown = {mark for found in readings if len(found) == 1 for mark in found}
        guessed = any(len(cells.marks) > 1 for cells in columns.values())
        if "," in shown and guessed:
            self.notes.append(
                f"{self.table} was read with decimal commas; --decimal overrides that."
            )
        typed = {
            name: self._numbers(name, cells, shown) if cells.is_numeric else self._text(name, cells)
            for name, cells in columns.items()
        }
        if codes := [code for code in self._codes_seen if code]:
            self.notes.append(f"In {self.table}, {listed(codes)} was read as missing.")
        return typed

    def _without_unit(self, name: str, cells: Cells) -> Cells:
        """A column such as 39.1 mm, 40.3 mm without its one unit; any other as it is."""
        first = next((text for text in cells.texts if not numerals.is_missing_number(text)), "")
        if not (measure := _MEASURE.fullmatch(first)):
            return cells
        unit = measure[1]
        has_digits = np.strings.isdecimal(np.strings.lstrip(cells.texts, "+-.,").astype("U1"))
        if 2 * np.strings.endswith(cells.texts, unit).sum() <= has_digits.sum():
            return cells
        texts = [text.removesuffix(unit).rstrip() for text in cells.texts.tolist()]
        bare = replace(cells, texts=np.array(texts, STRINGS))
        if not bare.is_numeric or not bare.is_number.any():
            return cells
        self._note_units(name, [unit.strip()])
        return bare

    def _note_units(self, name: str, units: list[str]) -> None:
        self.notes.append(
            f"In {self.table}, column {quoted(name)} was read as numbers without their "
            f"{listed(units)}."
        )

    def _numbers(self, name: str, cells: Cells, shown: set[str]) -> Column:
        mark, flaw, spelled = next(iter(cells.readings)), None, None
        if len(cells.doubtful):
            mark, flaw = self._settle_mark(name, cells, shown)
        if cells.strays:
            flaw, spelled = self._stray(name, cells), self.labels(cells)
        else:
            self._codes_seen.update(dict.fromkeys(cells.texts[~cells.is_number].tolist()))
        sample = "".join(cells.texts[np.flatnonzero(cells.is_number)[:_SAMPLED]].tolist())
        if units := sorted(set(numerals.UNIT.findall(sample))):
            self._note_units(name, units)
        values = np.where(cells.is_number, cells.readings[mark], np.nan)
        return Column("numbers", values, flaw, spelled, cells.texts)

    def _settle_mark(self, name: str, cells: Cells, shown: set[str]) -> tuple[str, str | None]:
        """The decimal mark of a column of numbers like 1.234, or why it cannot be told."""
        row = int(cells.doubtful[0])
        text = cells.texts[row]
        mark = next(iter(shown)) if len(shown) == 1 else "."
        # Thousands marks come and go with a number's size; three decimals are always there.
        always_a_point = "." in text and len(cells.doubtful) == cells.is_number.sum()
        usual = self.separator == "," or (self.separator != ";" and always_a_point)
        place = f"{self.table}, {self.locate(row)}: {quoted(text)} in column {quoted(name)}"
        if len(shown) != 1 and not usual:
            return mark, (
                f"{place} could be {cells.readings['.'][row]:g} or {cells.readings[','][row]:g}. "
                f"Name the decimal mark with {option('decimal')}."
            )
        if mark not in text or not (shown or self.separator == ","):
            self.notes.append(
                f"{place} was read as {cells.readings[mark][row]:g}; --decimal overrides that."
            )
        return mark, None

    def _stray(self, name: str, cells: Cells) -> str:
        text = cells.strays[0]
        row = int(np.argmax(cells.texts == text))
        remedy = f"Correct it, declare it with {option('missing')}, or --ignore the column."
        if numerals.is_number(text):
            remedy = f"Its decimal mark is not the column's: correct it, or {option('decimal')}."
        elif row < np.argmax(cells.is_number):
            remedy += " If that row holds units, delete it; if the names, --skip the lines above."
        return (
            f"{self.table}, {self.locate(row)}: column {quoted(name)} holds numbers, but "
            f"{quoted(text)} is not one. {remedy}"
        )

    def labels(self, cells: Cells) -> NDArray[Any]:
        """The cells as tidy strings, with None for missing."""
        codes, distinct = pd.factorize(cells.texts.astype(object))
        labels = np.array([tidy(text) for text in distinct], object)
        absent = np.array([label in numerals.MISSING_CODES for label in labels], bool)
        absent[codes[cells.declared_missing]] = True
        self._codes_seen.update(dict.fromkeys(labels[absent]))
        labels[absent] = None
        return np.asarray(labels[codes])

    def _text(self, name: str, cells: Cells) -> Column:
        labels = self.labels(cells)
        codes, distinct = pd.factorize(labels)
        if all(label.lower() in ("true", "false") for label in distinct):
            # A missing label has the code -1, which picks the NaN.
            truth = np.array([*(label.lower() == "true" for label in distinct), np.nan])
            return Column("booleans", truth[codes])
        if cells.has_leading_zeros:
            self.notes.append(
                f"Column {quoted(name)} has leading zeros, so it was read as codes and not as "
                "numbers; --type overrides that."
            )
        elif (
            not cells.is_plainly_text
            and 2 * cells.is_number.sum() > (codes >= 0).sum()
            and cells.strays
        ):
            self.notes.append(
                f"In {self.table}, column {quoted(name)} was read as text: beside its numbers it "
                f"has {counted(len(cells.strays), 'other value')} ({listed(cells.strays, 3)}). "
                "--missing declares codes for missing values."
            )
        return Column("text", labels)
