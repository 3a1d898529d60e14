"""Which date columns move with the export, as the dates of orders do and those of births do not.

Two exports differ in such dates whatever they hold. Only their scale tells them from a change in
the rows: they advance by the time between the exports, and in no other way.
"""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from kernellearn.arrays import Floats
from kernellearn.columns.dates import DAY
from kernellearn.columns.names import words
from kernellearn.ranks import mid_ranks

# Weekends, holidays and billing days move one date of a row against another by up to a month or so.
_SLACK, _YEAR = 45 * DAY, 400 * DAY
_BY_CHANCE = 0.002
_BIRTH = re.compile(r"birth|\b(born|dob|bday|geburt|naissance|nacimiento|nascita)")


def moving_with_export(dates: Mapping[str, Sequence[Floats]]) -> list[str]:
    """The names of those columns. `dates` has each one's seconds, or NaN, in each table."""
    pairs = {name: pair for name, sides in dates.items() if (pair := _furthest_apart(sides))}
    lags = {name: max(_lag(name, x, y), _lag(name, y, x)) for name, (x, y) in pairs.items()}
    lag = max(lags.values(), default=0)
    return [name for name, pair in pairs.items() if lags[name] or (lag and _follows(*pair, lag))]


def _furthest_apart(sides: Sequence[Floats]) -> tuple[Floats, Floats] | None:
    """The earliest table's sorted dates and the latest's, but for codes such as 9999-12-31."""
    filled = [np.sort(own) for side in sides if len(own := side[np.isfinite(side)])]
    if len(filled) < 2:
        return None
    distinct = np.unique(np.concatenate(filled))
    for end, inner in ((0, 1), (-1, -2)) if len(distinct) > 2 else ():
        is_code = abs(distinct[end] - distinct[inner]) > 5 * _YEAR
        if is_code and all(own[end] == distinct[end] != own[~end] for own in filled):
            filled = [own[own != distinct[end]] for own in filled]
    filled.sort(key=lambda own: own[len(own) // 2] + own[-1])
    return filled[0], filled[-1]


def _lag(name: str, x: Floats, y: Floats) -> float:
    """How far y's dates lie ahead of x's, if that alone shows a later export; otherwise 0."""
    start, middle, late, end = np.subtract(*(np.quantile(v, [0, 0.5, 0.95, 1]) for v in (y, x)))
    span = max(np.ptp(np.quantile(own, [0.05, 0.95])) for own in (x, y))
    if _BIRTH.search(" ".join(words(name))) and max(span, middle) > _SLACK:
        return 0
    auc = 0.5 + np.subtract(*(r.mean() for r in np.split(mid_ranks(np.r_[y, x]), [len(y)])))
    lag = max(middle, end)
    if auc > 0.9:
        # One period follows the other, or two short ones lie any time apart.
        is_later = span < 3 * _YEAR or (span < 10 * _YEAR and abs(y[0] - x[-1]) < _YEAR)
    else:
        newer, older = _all_from(y, x, y > x[-1]), _all_from(x, y, x < y[0])
        # Old rows drop out of a window of months. Those of decades are a cohort.
        if older < _BY_CHANCE and start > _SLACK and span > 5 * _YEAR:
            return 0
        error = math.sqrt((1 / len(x) + 1 / len(y)) / 12)
        drifts = auc > 0.5 + 2.5 * error and middle < _SLACK and late > middle / 2
        is_later = lag < _YEAR and (drifts or newer * older ** (start < _SLACK) < _BY_CHANCE)
        lag = max(lag, start if start < _SLACK else 0)
    return float(lag) if is_later and lag > 0 and _within(x, y, max(lag, start)) else 0


def _follows(x: Floats, y: Floats, lag: float) -> bool:
    """Whether a `lag` that another column shows could be seen in this one, and explains it."""
    both = np.sort(np.r_[x, y])
    crowd = (both.searchsorted(both + lag, "right") - both.searchsorted(both)).max()
    # A week's lag moves a handful of birth dates past the others, which no test would notice.
    return bool(crowd > min(10, len(both) / 4)) and _within(x, y, lag)


def _within(x: Floats, y: Floats, lag: float) -> bool:
    """Whether moving dates by about `lag` can make the samples alike, but for chance."""
    reach, noise = 1.25 * lag + _SLACK, 1.95 * math.sqrt(1 / len(x) + 1 / len(y))
    for one, other in (x, y), (y, x):
        ahead = np.arange(len(one)) / len(one) - other.searchsorted(one + reach, "right") / len(
            other
        )
        strays = (one < other[0] - reach) | (one > other[-1] + reach)
        if ahead.max() > noise or _all_from(one, other, strays) < _BY_CHANCE:
            return False
    return True


def _all_from(one: Floats, other: Floats, marked: Floats) -> float:
    """The chance that as many pooled rows as are `marked` would all be from `one` sample."""
    return float((len(one) / (len(one) + len(other))) ** np.count_nonzero(marked))
