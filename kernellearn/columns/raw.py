"""One table's cells of one column, and everything that they could be read as."""

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kernellearn.arrays import Floats, Indices, Mask
from kernellearn.columns import dates
from kernellearn.columns.column import EXACT_DIGITS, Kind
from kernellearn.columns.numerals import CLOCK, Amounts, as_floats, matches, read_amounts
from kernellearn.io.cells import tidy
from kernellearn.io.numerals import MISSING_CODES, MISSING_NUMBER, number

_USUAL = pa.array(sorted(MISSING_CODES))
_PROBED = 200
_ENTRY = r"(?i:[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan|null|none)"
_LIST = rf"\[\s*{_ENTRY}((\s*[,;]\s*|\s+){_ENTRY})*\s*\]"
_TYPES: dict[Kind, tuple[Any, ...]] = {
    "boolean": (pa.types.is_boolean,),
    "date": (pa.types.is_date, pa.types.is_timestamp),
    "number": (pa.types.is_integer, pa.types.is_floating, pa.types.is_temporal, pa.types.is_null),
    "nested": (pa.types.is_nested,),
}


class Distinct(NamedTuple):
    """A column's distinct cells as tidy text, and each row's place among them. A null is ""."""

    texts: pa.Array
    codes: Indices


class RawColumn:
    """Cells, with their readings. Each reading has an entry for each row, and is made only once.

    Attributes:
        order: If the type says that the cells are categories: their order, or () for none.
        stored: The kind that the type declares, or None for text.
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
        is_exact = pa.types.is_decimal(cells.type)
        self.cells, self.marks = cells, "." if is_exact else marks
        self.stored = next((k for k in _TYPES if any(t(cells.type) for t in _TYPES[k])), None)

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, rows: Indices) -> "RawColumn":
        """Some of the cells, by their positions."""
        some = RawColumn(self.cells.take(rows), self.marks)
        some.order = self.order
        return some

    @property
    def bits(self) -> int:
        """The width of the floating-point type in which numbers were stored."""
        return self.cells.type.bit_width if pa.types.is_floating(self.cells.type) else 64

    @cached_property
    def distinct(self) -> Distinct:
        """The cells as text. Stored values are spelled as by pandas; durations in seconds."""
        cells = self.cells
        if self.stored == "nested":
            cells = pa.array([None if cell is None else str(cell) for cell in cells.to_pylist()])
        elif pa.types.is_duration(cells.type):
            cells = pa.array(dates.stored_seconds(cells))
        if pa.types.is_floating(cells.type):
            codes, values = pd.factorize(cells.to_numpy(zero_copy_only=False))
            written = [*(text.removesuffix(".0") for text in values.astype(str)), ""]
            return Distinct(pa.array(written, pa.large_string()), codes % len(written))
        spelled = cells.cast(pa.large_string()).fill_null("").dictionary_encode()
        encoded = spelled.combine_chunks() if isinstance(spelled, pa.ChunkedArray) else spelled
        texts = pc.utf8_trim_whitespace(encoded.dictionary)
        if self.stored == "boolean":
            texts = pc.ascii_capitalize(texts)
        elif self.stored == "date" or pa.types.is_decimal(cells.type):
            texts = pc.replace_substring_regex(texts, r"( 00:00:00)?(\.0+)?$|(\.\d*?)0+$", r"\3")
        elif not pc.all(pc.string_is_ascii(texts)).as_py():
            texts = pa.array(map(tidy, texts.to_pylist()), pa.large_string())
        return Distinct(texts, encoded.indices.to_numpy().astype(np.intp))

    @property
    def labels(self) -> NDArray[Any]:
        """Each cell as text."""
        return np.asarray(self.distinct.texts.to_numpy(zero_copy_only=False)[self.distinct.codes])

    def text(self, row: int) -> str:
        """One cell as text."""
        return str(self.distinct.texts[self.distinct.codes[row]].as_py())

    def spellings(self, rows: Mask) -> list[str]:
        """The distinct texts in some rows."""
        return list(self.distinct.texts.take(pd.unique(self.distinct.codes[rows])).to_pylist())

    def matching(self, pattern: str) -> Mask:
        """Which cells match a regular expression as a whole."""
        return np.asarray(matches(self.distinct.texts, pattern)[self.distinct.codes])

    @cached_property
    def plain(self) -> Floats | None:
        """The numbers, if the cells are bare numbers and blanks. Then no text needs to be read."""
        kind = self.cells.type
        if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_null(kind):
            return as_floats(self.cells)
        if self.stored or "." not in self.marks or pa.types.is_decimal(kind):
            return None
        # Arrow is slow to fail on many cells, so the first few decide whether to try.
        head = self.cells[:_PROBED].cast(pa.large_string()).drop_null()
        numerals = head.filter(pc.invert(pc.is_in(head, _USUAL)))
        if not len(numerals) or not matches(numerals, r"-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?").all():
            return None
        may_be_thousands = (
            "," in self.marks and matches(numerals, r"-?\d+|-?[1-9]\d?\d?\.\d{3}").all()
        )
        if may_be_thousands and pc.any(pc.match_substring(self.cells, ".")).as_py():
            return None
        with suppress(pa.ArrowInvalid):
            absent = pc.is_in(self.cells, _USUAL)
            has_gaps = pc.any(absent).as_py()
            return as_floats(pc.if_else(absent, None, self.cells) if has_gaps else self.cells)
        return None

    @cached_property
    def amounts(self) -> Amounts:
        """The cells as numbers. A stored duration is in seconds, and a truth value is 0 or 1."""
        if self.plain is not None:
            is_whole = self.stored or not (self.plain > np.floor(self.plain)).any()
            return Amounts(dict.fromkeys(self.marks if is_whole else ".", self.plain))
        if self.stored == "number":
            is_clock, seconds = pa.types.is_time(self.cells.type), dates.stored_seconds(self.cells)
            units = np.where(np.isnan(seconds), "", CLOCK if is_clock else "s").astype(object)
            return Amounts(dict.fromkeys(self.marks, seconds / (3600 if is_clock else 1)), units)
        texts, codes = self.distinct
        readings, written = read_amounts(texts, self.marks)
        truths = [matches(texts, f"(?i){word}") for word in ("false", "true")]
        by_row = {mark: np.select(truths, [0, 1], own)[codes] for mark, own in readings.items()}
        return Amounts(by_row, None if written is None else written[codes])

    @cached_property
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

    @cached_property
    def shapes(self) -> dict[Kind, Mask]:
        """The cells that look like each kind. A cell that looks like none is a word, or blank."""
        if self.plain is not None:
            return {"number": ~np.isnan(self.plain)}
        if self.stored:
            is_embedding = self.stored == "nested" and len(self.lists[1])
            return {"embedding" if is_embedding else self.stored: ~self.holds(())}
        truths, dated = self.matching("(?i)true|false"), self.matching(dates.DATE)
        found: dict[Kind, Mask] = {"boolean": truths, "date": dated}
        found["embedding"] = self.matching(_LIST)
        if not (dated | found["embedding"] | self.holds(MISSING_CODES)).all():
            found["number"] = ~np.isnan(self.amounts.values) & ~truths & ~dated
        return {kind: rows for kind, rows in found.items() if rows.any()}

    def holds(self, codes: Collection[str]) -> Mask:
        """Which cells are empty or hold one of the `codes`. The code -999 covers -999.0 too."""
        found = np.array(self.cells.is_null(nan_is_null=True))
        if self.stored is None:
            listed = pc.is_in(self.distinct.texts, pa.array(["", *codes]))
            found |= listed.to_numpy(zero_copy_only=False)[self.distinct.codes]
        for code in set(codes) - MISSING_CODES:
            if self.stored in ("date", "boolean"):
                found |= self.labels == code
            for mark, values in self.amounts.readings.items() if self.stored != "nested" else ():
                # A code is rounded as the column was, or -999.99 would match no float32.
                with np.errstate(over="ignore"):
                    found |= values == np.array(number(code, mark), f"float{self.bits}")
        return found

    def blanks(self, codes: Collection[str], usual: bool) -> Mask:
        """Which cells stand for no value, in a column of anything but labels."""
        if self.plain is not None and (usual or self.stored):
            return np.isnan(self.plain) | self.holds(codes) if codes else np.isnan(self.plain)
        if self.stored or not usual:
            return self.holds(codes)
        return self.holds({*codes, *MISSING_CODES}) | self.matching(f"(?i){MISSING_NUMBER.pattern}")

    @cached_property
    def is_padded(self) -> bool:
        """Whether the numbers are codes such as 007: digits alone, some with a zero in front."""
        if self.stored or "number" not in self.shapes:
            return False
        if self.plain is not None and (
            len(self.amounts.readings) < len(self.marks)
            or not pc.any(pc.match_substring_regex(self.cells, r"^0\d")).as_py()
        ):
            return False
        digits = self.matching(r"\d+")[self.shapes["number"]].all()
        return bool(digits and self.matching(r"0\d+").any())

    @cached_property
    def is_too_long(self) -> bool:
        """Whether numbers are written out with more digits than float64 can tell apart."""
        if "number" not in self.shapes or pa.types.is_floating(self.cells.type):
            return False
        rows, values = self.shapes["number"], self.amounts.values
        if pa.types.is_decimal(self.cells.type) and len(set(values[rows])) < len(
            self.spellings(rows)
        ):
            return True
        is_large = (np.abs(values[rows]) >= 10**EXACT_DIGITS).any()
        return bool(
            is_large and self.amounts.units is None and self.matching(r"[-+]?\d+")[rows].all()
        )

    @cached_property
    def written_dates(self) -> pa.Array:
        """Those of the distinct texts that are dates. The others are null."""
        texts = self.distinct.texts
        return pc.if_else(matches(texts, dates.DATE), texts, None)

    @cached_property
    def day_orders(self) -> tuple[set[bool], Mask]:
        """Whether some dates must have the day first, or the month; and the cells in doubt."""
        orders, doubtful = dates.day_orders(self.written_dates)
        return orders, doubtful[self.distinct.codes]

    @cached_property
    def zones(self) -> set[dates.Zone]:
        """The kinds of time zone that the dates are given in."""
        if self.stored is None:
            return dates.written_zones(self.written_dates.drop_null())
        zone = getattr(self.cells.type, "tz", None)
        if self.stored != "date" or zone in ("UTC", "+00:00", "Etc/UTC"):
            return {"UTC"}
        return {"local" if zone else "none"}
