"""One table's cells of one column, and everything that they could be read as."""

from collections.abc import Callable, Collection
from contextlib import nullcontext, suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kernellearn.arrays import Floats, Indices, Mask
from kernellearn.columns import dates, plain
from kernellearn.columns.column import EXACT_DIGITS, Kind
from kernellearn.columns.numerals import (
    CLOCK,
    NUMBER_LIKE,
    Amounts,
    as_floats,
    matches,
    read_amounts,
)
from kernellearn.io.cells import tidy
from kernellearn.io.numerals import MISSING_CODES, MISSING_NUMBER, number

_ENTRY = r"(?i:[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan|null|none)"
_LIST = rf"\[\s*{_ENTRY}((\s*[,;]\s*|\s+){_ENTRY})*\s*\]"
_SHAPES: dict[Kind, str] = {
    "boolean": "(?i)true|false",
    "date": dates.DATE,
    "embedding": _LIST,
    "number": NUMBER_LIKE,
}
_TYPES: dict[Kind, tuple[Any, ...]] = {
    "boolean": (pa.types.is_boolean,),
    "date": (pa.types.is_date, pa.types.is_timestamp),
    "number": (pa.types.is_integer, pa.types.is_floating, pa.types.is_temporal, pa.types.is_null),
    "nested": (pa.types.is_nested,),
}


T = TypeVar("T")


def _once(method: Callable[[Any], T]) -> "cached_property[T]":
    """`cached_property` without Python 3.11's lock, which would read columns one by one."""
    cached = cached_property(method)
    vars(cached)["lock"] = nullcontext()
    return cached


class Distinct(NamedTuple):
    """A column's distinct cells as tidy text, and each row's place among them. A null is ""."""

    texts: pa.Array
    codes: Indices


def _encoded(texts: Any) -> Distinct:
    encoded = texts.fill_null("").dictionary_encode()
    encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
    return Distinct(encoded.dictionary.cast(pa.large_string()), encoded.indices.to_numpy())


class RawColumn:
    """Cells, with their readings. Each reading has an entry for each row, and is made only once.

    Attributes:
        order: If the type says that the cells are categories: their order, or () for none.
        given: The cells as they came.
        marks: The decimal marks that text may have.
        foreign: The cells themselves, if they are objects such as graphs that only a kernel knows.
    """

    foreign: NDArray[Any] | None = None

    def __init__(self, cells: pa.Array | pa.ChunkedArray, marks: str = ".,") -> None:
        self.order: tuple[str, ...] | None = None
        if pa.types.is_dictionary(cells.type):
            cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
            spelled = RawColumn(cells.dictionary).labels if cells.type.ordered else ()
            self.order, cells = tuple(dict.fromkeys(spelled)), cells.dictionary_decode()
        self.given, self.marks = cells, "." if pa.types.is_decimal(cells.type) else marks
        self.is_text = pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)

    @_once
    def cells(self) -> Any:
        """The cells, of which long runs of plain text are converted at once."""
        is_worth_it = self.is_text and "." in self.marks and len(self) >= plain.LEAST_ROWS
        return plain.converted(self.given) if is_worth_it else self.given

    @_once
    def stored(self) -> Kind | None:
        """The kind that the type of the `cells` declares, or None for text."""
        return next((k for k in _TYPES if any(test(self.cells.type) for test in _TYPES[k])), None)

    def __len__(self) -> int:
        return len(self.given)

    def take(self, rows: Indices) -> "RawColumn":
        """Some of the cells, by their positions."""
        some = RawColumn(self.given.take(rows), self.marks)
        some.order = self.order
        return some

    @property
    def bits(self) -> int:
        """The width of the floating-point type in which numbers were stored."""
        return self.cells.type.bit_width if pa.types.is_floating(self.cells.type) else 64

    @_once
    def distinct(self) -> Distinct:
        """The cells as text. Stored values are spelled as by pandas; durations in seconds."""
        cells = self.given
        if pa.types.is_nested(cells.type):
            cells = pa.array([None if cell is None else str(cell) for cell in cells.to_pylist()])
        elif pa.types.is_duration(cells.type):
            cells = pa.array(dates.stored_seconds(cells))
        if pa.types.is_floating(cells.type):
            codes, values = pd.factorize(cells.to_numpy(zero_copy_only=False))
            written = [*(text.removesuffix(".0") for text in values.astype(str)), ""]
            return Distinct(pa.array(written, pa.large_string()), codes % len(written))
        found = _encoded(cells if self.is_text else cells.cast(pa.large_string()))
        texts = pc.utf8_trim_whitespace(found.texts)
        if pa.types.is_boolean(cells.type):
            texts = pc.ascii_capitalize(texts)
        elif pa.types.is_timestamp(cells.type) or pa.types.is_decimal(cells.type):
            texts = pc.replace_substring_regex(texts, r"( 00:00:00)?(\.0+)?$|(\.\d*?)0+$", r"\3")
        elif not pc.all(pc.string_is_ascii(texts)).as_py():
            texts = pa.array(map(tidy, texts.to_pylist()), pa.large_string())
        if texts.equals(found.texts):
            return found
        tidied = _encoded(texts)
        return Distinct(tidied.texts, tidied.codes[found.codes])

    def _by_row(self, marks: Mask) -> Mask:
        """For each row, the mark of its text."""
        is_even = marks.all() or not marks.any()
        return np.full(len(self), marks.all()) if is_even else marks[self.distinct.codes]

    @property
    def labels(self) -> NDArray[Any]:
        """Each cell as text."""
        return np.asarray(self.distinct.texts.to_numpy(zero_copy_only=False)[self.distinct.codes])

    def text(self, row: int) -> str:
        """One cell as text."""
        return str(self.distinct.texts[self.distinct.codes[row]].as_py())

    def texts_in(self, rows: Mask) -> pa.Array:
        """The distinct texts in some rows."""
        texts, codes = self.distinct
        is_used = np.zeros(len(texts), bool)
        is_used[codes[rows]] = True
        return texts.filter(is_used)

    def spellings(self, rows: Mask) -> list[str]:
        """The same, as a list."""
        return list(self.texts_in(rows).to_pylist())

    def matching(self, pattern: str) -> Mask:
        """Which cells match a regular expression as a whole."""
        return self._by_row(matches(self.distinct.texts, pattern))

    @_once
    def amounts(self) -> Amounts:
        """The cells as numbers. A stored duration is in seconds, and a truth value is 0 or 1."""
        kind = self.cells.type
        if self.stored == "number" and pa.types.is_temporal(kind):
            is_clock, seconds = pa.types.is_time(kind), dates.stored_seconds(self.cells)
            units = np.where(np.isnan(seconds), "", CLOCK if is_clock else "s").astype(object)
            return Amounts(dict.fromkeys(self.marks, seconds / (3600 if is_clock else 1)), units)
        if self.stored in ("number", "boolean"):
            shows_point = self.is_text and pa.types.is_floating(kind)
            return Amounts(dict.fromkeys("." if shows_point else self.marks, as_floats(self.cells)))
        texts, codes = self.distinct
        readings, written = read_amounts(texts, self.marks)
        truths = [matches(texts, f"(?i){word}") for word in ("false", "true")]
        by_row = {mark: np.select(truths, [0, 1], own)[codes] for mark, own in readings.items()}
        return Amounts(by_row, None if written is None else written[codes])

    @_once
    def lists(self) -> tuple[Indices, Floats]:
        """The length of each cell's list of numbers, or 0; and all their entries in a row."""
        cells = self.cells
        if self.stored is None:
            texts, codes = self.distinct
            inner = pc.utf8_trim(pc.if_else(matches(texts, _LIST), texts, None), "[] \t\r\n")
            inner = pc.replace_substring_regex(inner, "(?i)null|none", "nan")
            cells = pc.split_pattern_regex(inner, r"[,;\s]+").take(codes)
        with suppress(pa.ArrowException):
            entries = pc.list_flatten(cells)
            if self.stored is None or RawColumn(entries).stored in ("number", "boolean"):
                lengths = pc.list_value_length(cells).fill_null(0).to_numpy(zero_copy_only=False)
                return lengths.astype(np.intp), as_floats(entries)
        return np.zeros(len(self), np.intp), np.empty(0)

    @_once
    def shapes(self) -> dict[Kind, Mask]:
        """The cells that look like each kind. A cell that looks like none is a word, or blank."""
        if self.stored:
            is_embedding = self.stored == "nested" and len(self.lists[1])
            return {"embedding" if is_embedding else self.stored: ~self._nulls}
        # One pass over the texts rules out every shape for most columns of words.
        if not self.matching("|".join(f"(?:{shape})" for shape in _SHAPES.values())).any():
            return {}
        found = {kind: self.matching(pattern) for kind, pattern in _SHAPES.items()}
        if found["number"].any():
            found["number"] &= ~np.isnan(self.amounts.values) & ~found["date"]
        return {kind: rows for kind, rows in found.items() if rows.any()}

    @_once
    def _nulls(self) -> Mask:
        if self.stored == "number":
            return np.asarray(np.isnan(self.amounts.values))
        return np.asarray(self.cells.is_null())

    def holds(self, codes: Collection[str]) -> Mask:
        """Which cells are empty or hold one of the `codes`. The code -999 covers -999.0 too."""
        if self.is_text or self.stored is None:
            listed = pc.is_in(self.distinct.texts, pa.array(["", *codes]))
            found = self._by_row(listed.to_numpy(zero_copy_only=False))
        else:
            found = self._nulls.copy()
        if not (own := set(codes) - MISSING_CODES) or self.stored == "nested":
            return found
        if self.stored in ("date", "boolean"):
            found |= pd.Index(self.labels).isin(own)
        for mark, values in self.amounts.readings.items():
            # A code is rounded as the column was, or -999.99 would match no float32.
            with np.errstate(over="ignore"):
                found |= np.isin(
                    values, np.array([number(c, mark) for c in own], f"f{self.bits // 8}")
                )
        return found

    def blanks(self, codes: Collection[str], usual: bool) -> Mask:
        """Which cells stand for no value, in a column of anything but labels."""
        if self.stored and not codes and (usual or not self.is_text):
            return self._nulls
        if not usual or (self.stored and not self.is_text):
            return self.holds(codes)
        return self.holds({*codes, *MISSING_CODES}) | self.matching(f"(?i){MISSING_NUMBER.pattern}")

    @_once
    def is_padded(self) -> bool:
        """Whether the numbers are codes such as 007: digits alone, some with a zero in front."""
        if self.stored or "number" not in self.shapes:
            return False
        digits = self.matching(r"\d+")[self.shapes["number"]].all()
        return bool(digits and self.matching(r"0\d+").any())

    @_once
    def is_too_long(self) -> bool:
        """Whether numbers are written out with more digits than float64 can tell apart."""
        if "number" not in self.shapes or pa.types.is_floating(self.cells.type):
            return False
        rows, values = self.shapes["number"], self.amounts.values
        if pa.types.is_decimal(self.cells.type) and len(set(values[rows])) < len(
            self.spellings(rows)
        ):
            return True
        is_large = max(np.fmax.reduce(values), -np.fmin.reduce(values)) >= 10**EXACT_DIGITS
        return bool(
            is_large and self.amounts.units is None and self.matching(r"[-+]?\d+")[rows].all()
        )

    @_once
    def written_dates(self) -> pa.Array:
        """Those of the distinct texts that are dates. The others are null."""
        texts = self.distinct.texts
        return pc.if_else(matches(texts, dates.DATE), texts, None)

    @_once
    def day_orders(self) -> tuple[set[bool], Mask]:
        """Whether some dates must have the day first, or the month; and the cells in doubt."""
        orders, doubtful = dates.day_orders(self.written_dates)
        return orders, doubtful[self.distinct.codes]

    @_once
    def zones(self) -> set[dates.Zone]:
        """The kinds of time zone that the dates are given in."""
        if self.stored is None:
            return dates.written_zones(self.written_dates.drop_null())
        zone = getattr(self.cells.type, "tz", None)
        if self.stored != "date" or zone in ("UTC", "+00:00", "Etc/UTC"):
            return {"UTC"}
        return {"local" if zone else "none"}
