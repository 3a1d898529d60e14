"""Dates and clock times, as people spell them."""

import re

import numpy as np
import pandas as pd

from kernellearn.io.table import Column
from kernellearn.messages import quoted

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([ap]m)? ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?"
_DAY = (
    r"[12]\d{3}[-/](0?[1-9]|1[0-2])|\d{4}[-/.][01]?\d[-/.][0-3]?\d"
    r"|[0-3]?\d[-/][0-3]?\d[-/]\d\d(\d\d)?|[0-3]?\d\. ?[01]?\d\. ?\d{4}|[0-3]\d\.[01]\d\.\d\d"
    rf"|(\d\d?(st|nd|rd|th)?[-./ ]*)?{_MONTH}[-/, ]*\d{{2,4}}|\d{{4}}[-/ ]{_MONTH}([-/ ]\d\d?)?"
    rf"|{_MONTH} \d\d?(st|nd|rd|th)?,? \d{{4}}"
)
_DATE = re.compile(rf"([a-z]{{3,9}},? )?({_DAY})([t ,]+{_TIME})?", re.IGNORECASE)
_CLOCK = re.compile(_TIME, re.IGNORECASE)
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)[-/.]")
_SERIAL_OF_1970 = 25_569
_NEAR = 30 * 365 * 86400


def spells_dates(column: Column) -> bool:
    """Whether a column is text, and at least four in five of its values are dates."""
    return _share_matching(column, _DATE) >= 0.8


def spells_clock_times(column: Column) -> bool:
    """Whether a column is text such as 12:30, which may be times of day or durations."""
    return _share_matching(column, _CLOCK) == 1


def _share_matching(column: Column, pattern: re.Pattern[str]) -> float:
    if column.kind != "text" or column.missing.all():
        return 0
    distinct = sorted(set(column.values) - {None})
    some = distinct[:: len(distinct) // 200 + 1]
    return sum(bool(pattern.fullmatch(text)) for text in some) / len(some)


def as_dates(name: str, column: Column, notes: list[str]) -> Column:
    """Text as dates. If any of it is no date, the column stays as it is."""
    codes, distinct = pd.factorize(column.values)
    moments = pd.to_datetime(distinct, format="ISO8601", utc=True, errors="coerce")
    if moments.isna().any():
        day_first = _is_day_first(name, distinct.tolist(), notes)
        moments = pd.to_datetime(
            distinct, format="mixed", dayfirst=day_first, utc=True, errors="coerce"
        )
    if moments.isna().any():
        notes.append(
            f"Column {quoted(name)} was compared as text, since "
            f"{quoted(distinct[moments.isna()][0])} could not be read as a date."
        )
        return column
    # A missing value has the code -1, which picks the NaN.
    return Column("dates", np.append(Column.of_dates(moments).values, np.nan)[codes])


def numbers_as_dates(column: Column, model: Column) -> Column | None:
    """Numbers as the dates that they encode, if that puts them near the dates of `model`.

    They may be a spreadsheet's serial days, days such as 20240131, or a count of seconds or parts
    of a second since 1970, as in JSON.
    """
    values = column.values
    if model.kind != "dates" or not 10_000 <= np.nanmedian(np.abs(values)) < 1e20:
        return None
    digits = np.nan_to_num(values.clip(0, 1e9)).astype(np.int64).astype(str)
    compact = pd.to_datetime(digits, format="%Y%m%d", errors="coerce")
    readings = [(values - _SERIAL_OF_1970) * 86400, *(values / unit for unit in (1, 1e3, 1e6, 1e9))]
    if (compact.isna() == column.missing).all():
        readings = [Column.of_dates(compact).values]
    gaps = np.abs(np.nanmedian(readings, axis=1) - np.nanmedian(model.values))
    nearest = readings[gaps.argmin()].round(3)
    return Column("dates", nearest) if gaps.min() < _NEAR and not np.isinf(nearest).any() else None


def _is_day_first(name: str, texts: list[str], notes: list[str]) -> bool:
    found = [match for text in texts if (match := _DAY_AND_MONTH.match(text))]
    if any(int(match[1]) > 12 or match[2] == "." for match in found):
        return True
    if found and all(int(match[3]) <= 12 for match in found):
        notes.append(
            f"In column {quoted(name)}, {quoted(found[0].string)} was read with the month first. "
            "If the day comes first, write the dates as year-month-day."
        )
    return False


def clock_numbers(column: Column) -> Column:
    """Clock times in units of their first part, so that 12:30 is 12.5."""
    codes, distinct = pd.factorize(column.values)
    return Column("numbers", np.array([*map(_clock_number, distinct), np.nan])[codes])


def _clock_number(text: str) -> float:
    if not (match := _CLOCK.fullmatch(text)):
        return np.nan
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0")[:3])
    if match[4]:
        hours = hours % 12 + 12 * (match[4].lower() == "pm")
    return hours + minutes / 60 + seconds / 3600
