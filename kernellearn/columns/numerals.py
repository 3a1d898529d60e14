"""Amounts as people write them: with marks, signs and units, or as clock times and durations."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kernellearn.arrays import Floats, Mask
from kernellearn.io.numerals import GRAMMARS

CURRENCIES = "$€£¥₹"
CLOCK = "h:m"
"""The unit of clock times, in which 12:30 is 12.5."""
SECONDS = {"s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "day": 86400, "week": 604800}
SECONDS |= dict.fromkeys(["h", "hour", CLOCK], 3600)
TIME_OF_DAY = r"(\d+):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([ap]m)? ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?"

# A capital straight after a number, as in seat 12A, is part of a label. Accountants write -5 as
# (5) or 5-.
_AMOUNT = (
    rf"^(?P<opening>[(+−-]?)(?P<before>[{CURRENCIES}%]|[A-Z]{{1,2}}\$|(?:USD|EUR|GBP|CHF|JPY) )? ?"
    r"(?P<sign>[+−-]?)(?P<numeral>[.,]?\d(?:[\d.,'’ ]*[\d.,])?(?:[eE][+-]?\d+)?|(?i:inf|infinity))"
    rf"(?P<after> ?[{CURRENCIES}%]| ?[a-zµμ°][A-Za-z/²³]{{0,7}}| [A-Z][A-Za-z/²³]{{0,7}})?"
    r"(?P<closing>[)-]?)$"
)
_DURATION = r"^(-?\d+ days?,? \+?\d\d?:\d\d:[\d.]+|-?P(\d+D)?T[\d.HMS]+)$"
_WIDE = r"^[－＋]?[０-９][０-９．，]*％?$"
NUMBER_LIKE = rf"{_AMOUNT}|{_DURATION}|(?i:{TIME_OF_DAY})|{_WIDE}".replace(" ", r"\pZ")
_CLOCK = re.compile(TIME_OF_DAY, re.IGNORECASE)
_ORDINALS = ["st", "nd", "rd", "th"]


class Amounts(NamedTuple):
    """What some cells say, if they are read as numbers.

    Attributes:
        readings: The numbers under the decimal mark that reads most cells, or under both marks if
            they tie. A cell that is no number is NaN.
        units: Each cell's unit, which is "" for a bare number; None if all are bare.
    """

    readings: dict[str, Floats]
    units: NDArray[Any] | None = None

    @property
    def values(self) -> Floats:
        """The first reading. Both agree on which cells are numbers."""
        return next(iter(self.readings.values()))

    @property
    def doubtful(self) -> Mask:
        """Which cells are one number or another, depending on the decimal mark."""
        first, last = self.values, [*self.readings.values()][-1]
        return np.zeros(len(first), bool) if first is last else (first < last) | (first > last)


def matches(texts: pa.Array, pattern: str) -> Mask:
    """Which of the texts match a regular expression as a whole. Arrow's engine cannot hang."""
    found = pc.match_substring_regex(texts, f"^(?:{pattern})$").fill_null(False)
    return np.asarray(found.to_numpy(zero_copy_only=False))


def as_floats(values: Any) -> Floats:
    """An Arrow array as float64, with NaN for null."""
    chunks = getattr(values, "chunks", None) or [values]
    parts = [chunk.cast(pa.float64(), safe=False).to_numpy(False) for chunk in chunks]
    return np.asarray(np.concatenate(parts) if len(parts) > 1 else parts[0])


def read_amounts(texts: pa.Array, marks: str) -> Amounts:
    """The amounts that distinct, tidy `texts` spell with one of these decimal `marks`."""
    # Only wide digits are normalised, since normalising would also turn 10⁴ into 104.
    texts = pc.if_else(matches(texts, _WIDE), pc.utf8_normalize(texts, "NFKC"), texts)
    texts = pc.replace_substring_regex(texts, r"\p{Zs}", " ")
    parts = pc.extract_regex(texts, _AMOUNT).flatten()
    opening, before, sign, numeral, after, closing = (part.fill_null("") for part in parts)
    signs = pc.binary_join_element_wise(opening, sign, closing, pa.scalar("", texts.type))
    factors = np.select([matches(signs, r"\+?"), matches(signs, r"[−-]|\(\)")], [1, -1], np.nan)
    units = _units(pc.binary_join_element_wise(before, after, pa.scalar("", texts.type)))
    factors[pd.Index(units).isin(_ORDINALS)] = np.nan

    readings = {}
    for mark in marks:
        valid = pc.if_else(matches(numeral, f"(?i){GRAMMARS[mark].pattern}"), numeral, None)
        digits = pc.replace_substring_regex(valid, f"[{'.' if mark == ',' else ','}'’ ]", "")
        readings[mark] = factors * as_floats(pc.replace_substring(digits, ",", "."))
    for unit, pattern, read in (CLOCK, f"(?i){TIME_OF_DAY}", _hours), ("s", _DURATION, _seconds):
        if (found := matches(texts, pattern)).any():
            units[found], values = unit, read(texts.filter(found).to_pylist())
            for reading in readings.values():
                reading[found] = values
    unread = {mark: np.isnan(values).sum() for mark, values in readings.items()}
    best = {mark: readings[mark] for mark in marks if unread[mark] == min(unread.values())}
    units[np.isnan(next(iter(best.values())))] = ""
    return Amounts(best, units if units.any() else None)


def _units(written: pa.Array) -> NDArray[Any]:
    """Each unit in one spelling: "2 days" has the unit of "1 day"."""
    encoded = written.dictionary_encode()
    names = [unit.strip() for unit in encoded.dictionary.to_pylist()]
    singular = [
        unit.removesuffix("s") if len(unit) > 3 and unit.isalpha() else unit for unit in names
    ]
    return np.asarray(np.array(singular, object)[encoded.indices.to_numpy()])


def _hours(texts: list[str]) -> list[float]:
    found = []
    for match in filter(None, map(_CLOCK.fullmatch, texts)):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0")[:3])
        if match[4]:
            hours = hours % 12 + 12 * (match[4].lower() == "pm")
        found.append(hours + minutes / 60 + seconds / 3600)
    return found


def _seconds(texts: list[str]) -> Floats:
    return np.asarray(pd.to_timedelta(texts, errors="coerce").total_seconds(), np.float64)


def conversion(unit: str, into: str) -> float:
    """The factor from one unit into a column's own, or NaN if that is not certain."""
    if unit == "%":
        return 0.01 if into in ("", "%") else np.nan
    if unit in SECONDS and into in SECONDS:
        return SECONDS[unit] / SECONDS[into]
    # A program that reads prices drops their currency sign, and leaves the amounts as they are.
    return 1.0 if unit in ("", into) or (not into and unit in CURRENCIES) else np.nan
