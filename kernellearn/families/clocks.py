"""Which columns of a table are times, and which tell its series apart."""

import re

import numpy as np

from kernellearn.pairs.knots import with_blanks
from kernellearn.samples import Floats, Indices, Sample

FEWEST_TIMES = 5
_MOST_CLOCKS = 3
_NAME = re.compile(r"(t|time|timestamp|year|period|step|(quarter|month|week|day|hour))(_?index)?")
# A column of months or weeks that stays below this may be a place in the calendar, and no time.
_PAST_THE_CALENDAR = 54
# A column with such a name needs the first number of times, and one without it the second.
_FEWEST_NAMED, _FEWEST_UNNAMED = 10, 48
# The share of the rows that a time and a series must identify.
_IDENTIFIED = 0.95


def time_columns(points: Sample) -> list[int]:
    """The columns along which the rows may form a series. Their order has no say.

    These are the dates; or else a lone column of numbers; or else the numbers that are named as a
    time, or that count off even steps.
    """
    if "unread" in (kinds := points.kinds or ["number"] * points.width) or not points.has_columns:
        return []
    dates = [at for at, kind in enumerate(kinds) if kind == "date"]
    numbers = [at for at, kind in enumerate(kinds) if kind == "number" and not points.is_code[at]]
    is_lone = len(numbers) == 1 == sum(kind != "id" for kind in kinds)
    found = []
    for at in dates or numbers:
        column = points.select([at]).coded[:, 0]
        times, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        name = str(points.column_label(at)).lower()
        is_full = len(times) >= FEWEST_TIMES and 2 * counts.sum() > len(column)
        if is_full and (dates or is_lone or _is_time(name, times, counts)):
            found.append(at)
    return found[:_MOST_CLOCKS]


def _is_time(name: str, times: Floats, counts: Indices) -> bool:
    if named := _NAME.fullmatch(name):
        is_calendar = named[2] and times[-1] < _PAST_THE_CALENDAR and counts.max() > 1
        return len(times) >= _FEWEST_NAMED and not is_calendar
    return len(times) >= _FEWEST_UNNAMED and is_on_grid(times) and counts.std() < counts.mean() / 3


def is_on_grid(times: Floats) -> bool:
    """Whether most of some rising times are a whole number of equal steps apart."""
    if not len(gaps := np.diff(times)):
        return False
    steps = gaps / np.quantile(gaps, 0.25, method="lower")
    is_whole = (np.abs(steps - steps.round()) < 0.05) & (steps > 0.5)
    return bool(is_whole.mean() > 0.9)


def series_columns(points: Sample, moments: Indices, others: list[int]) -> list[int]:
    """Those of the `others` that say whose series a row is, such as a shop and a product.

    `moments` numbers each row's time. There are no such columns unless the times repeat, and the
    time and the series together identify nearly every row.
    """
    coded, most = points.coded, np.bincount(moments).max()
    if len(moments) < 1.5 * (moments.max() + 1):
        return []
    codes = {
        at: np.unique(with_blanks(coded[:, at]), return_inverse=True)[1]
        for at in others
        if points.is_code[at] or np.array_equal(coded[:, at], coded[:, at].round())
    }
    chosen, series = list[int](), np.zeros(len(moments), np.intp)
    while True:
        options = []
        for at, own in codes.items():
            finer = np.unique(series * len(own) + own, return_inverse=True)[1]
            if series.max() < finer.max() < 3 * most:
                pairs = len(np.unique(finer * len(own) + moments))
                options.append((pairs, -finer.max(), -at, finer))
        if not options:
            return []
        pairs, _, at, series = max(options)
        chosen.append(-at)
        if pairs >= _IDENTIFIED * len(moments):
            return chosen
