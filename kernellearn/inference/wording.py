"""The one wording of findings: numbers with as few digits as serve, and regions of columns."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.inference.subsets import RowCondition
from kernellearn.messages import listed, printable
from kernellearn.samples import Floats

MOST_LISTED = 4
"""More exact values than this are counted, and not listed."""


class NamedColumn(NamedTuple):
    """A column as its user knows it, which a test may have seen as several columns of numbers.

    Attributes:
        values: Numbers, in which NaN is missing, or labels, in which None is. Cells that have no
            short spelling, such as texts and embeddings, are all 0.
        are_dates: Whether the numbers are seconds since 1970.
    """

    name: Hashable
    values: NDArray[Any]
    are_dates: bool = False

    def __str__(self) -> str:
        name = printable(self.name, 40)
        return f"column {name}" if name.isdecimal() else name


def apart(*values: float, digits: int = 3) -> list[str]:
    """The values with as few digits as tell the unequal ones apart."""
    for precision in range(digits, 16):
        rounded = [float(f"{value:.{precision}g}") for value in values]
        if len(set(rounded)) == len(set(values)):
            break
    # Rounding 4,325 to 4,320 would save nothing.
    shown = [
        round(v) if 100 <= abs(v) < 1e15 and r.is_integer() else r
        for v, r in zip(values, rounded, strict=True)
    ]
    return [f"{value + 0:,.15g}" for value in shown]


def percentages(before: float, after: float) -> list[str]:
    """Two shares, as in "3.4%" and "0.4%"."""
    return [f"{text}%" for text in apart(*np.round([100 * before, 100 * after], 9), digits=2)]


def exactly(value: float, is_date: bool = False) -> str:
    """One value as it was probably written. A date has no time of day if that is midnight."""
    if is_date:
        return str(np.datetime_as_string(np.datetime64(int(value), "s"), unit="auto"))
    was_float32 = abs(value) < 1e6 and float(np.float32(value)) == value
    return f"{(float(str(np.float32(value))) if was_float32 else value) + 0:,.12g}"


def roundest(low: float, high: float) -> float:
    """A number of few digits from `low` up to, but not including, `high`."""
    near = (low, low / 2 + high / 2)
    shortened = (float(f"{value:.{digits}g}") for digits in range(1, 17) for value in near)
    return next((number for number in chain([0.0], shortened) if low <= number < high), low)


def beyond(low: float, high: float, upper: bool, are_dates: bool = False) -> str:
    """As in "above 11.2": the `upper` or the lower side of a gap between two values of a column."""
    if are_dates:
        return f"after {exactly(low, True)}" if upper else f"before {exactly(high, True)}"
    if upper:
        return f"above {roundest(low, high) + 0:,.15g}"
    return f"below {0 - roundest(-high, -low):,.15g}"


def with_shares(words: str, shares: Sequence[float], sides: Sequence[str] = ("x", "y")) -> str:
    """A region's `words`, with the share of either sample that lies in it."""
    return "{}: {} of {}, {} of {}".format(
        words, *chain(*zip(percentages(*shares), sides, strict=True))
    )


def region_words(
    kind: str,
    labels: Sequence[Hashable],
    conditions: Sequence[RowCondition],
    read: Callable[[Hashable], Floats],
    source_of: Callable[[Hashable], NamedColumn],
) -> str:
    """A finding's region, in the user's own columns and units.

    Args:
        kind: See `Subset.kind`.
        labels: The finding's columns, as the test saw them.
        conditions: What the rows in the region meet.
        read: Gives the values of a column as the test saw it.
        source_of: Gives the user's column behind it.
    """
    sources = {label: source_of(label) for label in labels}
    plain, parts = [each for each in conditions if not each.formula], []
    for column in {sources[each.column].name: sources[each.column] for each in plain}.values():
        own = [each for each in plain if sources[each.column].name == column.name]
        inside = np.all([each.holds(read) for each in own], axis=0)
        parts.append(f"{column} {_of_marked(column, inside, own[0].step)}")
    if formula := conditions[0].formula:
        names = list(dict.fromkeys(str(sources[label]) for label in formula.main_columns()))
        words = _of_formula(kind, names, conditions[0], formula(read))
        return ", and ".join([words, *parts])
    return "a changed dependence, clearest with " * (kind == "dependence") + " and ".join(parts)


def _of_formula(kind: str, names: list[str], condition: RowCondition, values: Floats) -> str:
    median, inside = np.median(values), (values > condition.low) & (values <= condition.high)
    if condition.outside:
        where = "far from"
    elif condition.low < median <= condition.high:
        where = "close to"
    else:
        far = "far " * bool(inside.mean() < 0.15 and math.isinf(condition.high - condition.low))
        where = far + ("above" if condition.low >= median else "below")
    if kind == "relation" and len(names) > 1:
        return f"{names[0]} {where} what {_joined(names[1:])} predict{'s' * (len(names) == 2)}"
    return f"a weighted sum, mostly of {_joined(names)}, {where} its median"


def _of_marked(column: NamedColumn, inside: NDArray[np.bool_], step: float | None) -> str:
    """Which of a column's values the rows `inside` have."""
    has_labels = column.values.dtype == object
    present = (
        np.not_equal(column.values, np.array(None)) if has_labels else ~np.isnan(column.values)
    )
    if inside[present].all() or not inside[present].any():
        return "missing" if inside[~present].any() else "present"
    values, marked = column.values[present], inside[present]
    if has_labels:
        words = _of_labels(values, marked)
    else:
        words = _of_numbers(values, marked, step, column.are_dates)
    return words + " (or missing)" * bool(inside[~present].any())


def _of_labels(labels: NDArray[Any], inside: NDArray[np.bool_]) -> str:
    within, without = (dict(Counter(labels[rows]).most_common()) for rows in (inside, ~inside))
    word, shown = ("is", within) if len(within) <= len(without) else ("is not", without)
    return f"{word}{' one of' * (len(shown) > 1)} {listed(shown, 3)}"


def _of_numbers(values: Floats, inside: NDArray[np.bool_], step: float | None, dates: bool) -> str:
    distinct, firsts = np.unique(values, return_index=True)
    marked = inside[firsts]
    picked, cuts = distinct[marked], np.flatnonzero(np.diff(marked))
    if len(distinct) == 1:
        return "of certain values"
    if step and not dates:
        through_zero = abs(picked[0] / step - round(picked[0] / step)) < 0.01
        return f"{'a multiple of' if through_zero else 'on a grid of step'} {step:.4g}"
    if len(picked) == 1 or (len(cuts) > 2 and len(picked) <= MOST_LISTED):
        return f"is {_joined([exactly(value, dates) for value in picked], 'or')}"
    if len(picked) == len(distinct) - 1:
        return f"is not {exactly(distinct[~marked][0], dates)}"
    if len(cuts) > 2:
        return f"is one of {len(picked):,} repeated values"
    bounds = (beyond(distinct[at], distinct[at + 1], not marked[at], dates) for at in cuts)
    return (" or " if marked[0] else " but ").join(bounds)


def _joined(words: Sequence[str], last: str = "and") -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} {last} {words[-1]}"
