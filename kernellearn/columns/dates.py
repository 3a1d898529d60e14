"""Dates as people write them. All come out as seconds since 1970."""

import re
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kernellearn.arrays import Floats, Mask
from kernellearn.columns.numerals import TIME_OF_DAY, as_floats, matches

Zone: TypeAlias = Literal["none", "UTC", "local"]

DAY = 86400.0
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"[12]\d{3}[-/](0?[1-9]|1[0-2])|\d{4}[-/.][01]?\d[-/.][0-3]?\d|(0?[1-9]|1[0-2])/(19|20)\d\d"
    r"|[0-3]?\d[-/][0-3]?\d[-/]\d\d(\d\d)?|[0-3]?\d\. ?[01]?\d\. ?\d{4}|[0-3]\d\.[01]\d\.\d\d"
    rf"|(\d\d?(st|nd|rd|th)?[-./ ]*)?{_MONTH}[-/, ]*\d{{2,4}}|\d{{4}}[-/ ]{_MONTH}([-/ ]\d\d?)?"
    rf"|{_MONTH} \d\d?(st|nd|rd|th)?,? \d{{4}}|\d{{4}}-?q[1-4]"
)
DATE = rf"(?i)((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?({_DAY})([t ,]+{TIME_OF_DAY})?"
_DAY_AND_MONTH = r"^(?:[A-Za-z]+,? )?(?P<a>\d\d?)(?P<mark>[-/.]) ?(?P<b>\d\d?)[-/.] ?"
_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}

_DATE_NAME = re.compile(
    r"(?!.*to date)((date|datetime|timestamp)( .*)?|.* (date|datetime|timestamp))"
)
TIME_WORDS = {"time", "timestamp", "ts", "at", "created", "updated", "epoch", "utc"}
# Dates that are stored as numbers: digits such as 20240131, a spreadsheet's serial days, or
# seconds or parts of a second since 1970. The sizes tell them apart.
_DIGITS = {
    "%Y": (1000, 2500),
    "%Y%m": (190_001, 220_000),
    "%Y%m%d": (1.9e7, 2.2e7),
    "%Y%m%d%H%M%S": (1.9e13, 2.2e13),
}
_SERIALS, _SERIAL_OF_1970 = (10_000, 80_000), 25_569
_EPOCHS, _RECENT_EPOCHS = (1e8, 4.1e9), (1e9, 4.1e9)


def stored_seconds(cells: pa.Array) -> Floats:
    """The seconds of Arrow's dates, timestamps or durations, or of its times since midnight."""
    if pa.types.is_date32(cells.type):
        return DAY * as_floats(cells.cast(pa.int32()))
    counts = as_floats(cells.cast(pa.int32() if cells.type.bit_width == 32 else pa.int64()))
    return counts / _PER_SECOND[getattr(cells.type, "unit", "ms")]


def written_seconds(texts: pa.Array, dayfirst: bool) -> Floats:
    """The moments that `texts` spell, or NaN. One without a zone counts as UTC."""
    # A year of two digits lies between 1950 and 2049.
    for digits, century in (r"[0-4]\d", 20), (r"[5-9]\d", 19):
        short = rf"^(\d\d?[-/.]\d\d?[-/.])({digits})\b"
        texts = pc.replace_substring_regex(texts, short, rf"\1 {century}\2")
    for quarter, month in zip("1234", ("01", "04", "07", "10"), strict=True):
        texts = pc.replace_substring_regex(texts, rf"(?i)^(\d{{4}})-?q{quarter}$", rf"\1-{month}")
    # With the year in front, no parser can exchange the day and the month of an impossible date.
    order = r"\4-\3-\1" if dayfirst else r"\4-\1-\3"
    texts = pc.replace_substring_regex(texts, rf"{_DAY_AND_MONTH}(\d{{4}})", order)
    written = texts.to_numpy(zero_copy_only=False)
    seconds = _parsed(written, format="ISO8601")
    unread = np.isnan(seconds)
    seconds[unread] = _parsed(written[unread], format="mixed")
    return seconds


def _parsed(written: Any, **how: Any) -> Floats:
    moments = pd.to_datetime(written, utc=True, errors="coerce", **how)
    return np.array(stored_seconds(pa.array(moments)))


def day_orders(texts: pa.Array) -> tuple[set[bool], Mask]:
    """Whether some of the dates must have the day first, or the month; and which are in doubt."""
    a, mark, b = pc.extract_regex(texts, _DAY_AND_MONTH).flatten()
    first, second, dotted = as_floats(a), as_floats(b), matches(mark, r"\.")
    shown = {True: (first > 12) | dotted, False: (second > 12) & ~dotted}
    doubtful = (first <= 12) & (second <= 12) & (first != second)
    return {order for order in shown if shown[order].any()}, doubtful


def written_zones(texts: pa.Array) -> set[Zone]:
    """The kinds of time zone that some dates are given in."""
    zoned = matches(texts, r"(?i).*:\d\d[\d.,]* ?([ap]m ?)?(z|utc|gmt|[+-]\d\d(:?\d\d)?)")
    utc = matches(texts, r"(?i).*(z|utc|gmt|[+-]00(:?00)?)")
    found: dict[Zone, Any] = {"none": ~zoned, "UTC": zoned & utc, "local": zoned & ~utc}
    return {zone for zone, rows in found.items() if rows.any()}


def suggests_dates(words: list[str]) -> bool:
    """Whether the words of a name are those of a date or a time."""
    return bool(_DATE_NAME.fullmatch(" ".join(words)) or TIME_WORDS & set(words))


def numbers_as_seconds(values: Floats, words: list[str] | None = None) -> Floats | None:
    """The dates that numbers encode, or None if they do not.

    Where nothing but the `words` of a column's name suggests dates, every value must fit.
    """
    present = values[~np.isnan(values)]
    named = words is None or bool(_DATE_NAME.fullmatch(" ".join(words)))
    if not len(present):
        return None
    sizes = np.median(np.abs(present)) if words is None else present

    def within(low: float, high: float, unit: float = 1) -> bool:
        return bool(np.all((low * unit <= sizes) & (sizes < high * unit)))

    for unit in _PER_SECOND.values():
        if within(*(_EPOCHS if words is None else _RECENT_EPOCHS), unit):
            return np.asarray(values / unit)
    if named and within(*_SERIALS):
        return np.asarray(((values - _SERIAL_OF_1970) * DAY).round(3))
    for spelling, span in _DIGITS.items():
        if named and within(*span):
            digits = np.nan_to_num(values.clip(0, 1e15)).astype(np.int64).astype(str)
            seconds = _parsed(digits, format=spelling)
            return seconds if (np.isnan(seconds) == np.isnan(values)).all() else None
    return None
