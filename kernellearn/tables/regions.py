"""The test's subsets of the encoded matrix, told in the table's own columns and units."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernellearn.inference.subsets import Subset
from kernellearn.io.table import Column
from kernellearn.messages import listed, printable
from kernellearn.samples import Floats
from kernellearn.tables.changes import describe, is_concentrated
from kernellearn.tables.encoding import Encoded
from kernellearn.tables.phrases import above, below, day, percentages


class Region(NamedTuple):
    """Columns that differ together, and the rows where they do.

    Attributes:
        inside: Which pooled rows lie in the region.
        context: Which meet its conditions on any columns after the first two.
        context_words: Those conditions in words.
        shares: The share of x's rows, and of y's, that do.
        share: The gap between those, or 0 if it is only a slight drift of many rows.
    """

    columns: tuple[str, ...]
    pvalue: float
    description: str
    inside: NDArray[np.bool_]
    context: NDArray[np.bool_]
    context_words: str
    shares: tuple[float, float]
    share: float


def regions(
    subsets: Sequence[Subset],
    columns: Mapping[str, Column],
    encoded: Encoded,
    m: int,
    sides: Sequence[str],
) -> list[Region]:
    """A region for each subset, strongest first. None has all the columns of another."""
    owners: dict[Any, str] = {at: name for name, own in encoded.positions.items() for at in own}

    def read(at: Any) -> Floats:
        return encoded.matrix[:, at]

    # A column may be spread over several of the matrix, so two subsets can have the same owners.
    named: dict[frozenset[str], Subset] = {}
    for subset in subsets:
        named.setdefault(frozenset(owners[at] for at in subset.columns), subset)
    found = []
    for subset in (one for key, one in named.items() if not any(other < key for other in named)):
        names = tuple(dict.fromkeys(owners[at] for at in subset.columns))
        masks: dict[str, Any] = defaultdict(lambda: True)
        for condition in subset.conditions:
            masks[owners[condition.column]] &= condition.holds(read)
        inside = subset.contains(read)
        shares = float(inside[:m].mean()), float(inside[m:].mean())
        where = _where(subset, names, masks, columns)
        before, after = percentages(*shares)
        words = f"{where}: {before} of {sides[0]}, {after} of {sides[1]}"
        if len(names) == 1 and not where:
            words = f"{_name(names[0])}: {describe(columns[names[0]], m)[0]}"
        share = abs(shares[0] - shares[1]) * (subset.kind == "values" or is_concentrated(*shares))
        rest = {
            name: masks[name] for name in names[2:] if not _has_formula(subset) and name in masks
        }
        context = np.all([np.ones(len(inside), bool), *rest.values()], axis=0)
        found.append(
            Region(
                names,
                float(subset.pvalue),
                words,
                inside,
                context,
                _box(rest, columns),
                shares,
                float(share),
            )
        )
    return found


def _where(
    subset: Subset, names: tuple[str, ...], masks: Mapping[str, Any], columns: Mapping[str, Column]
) -> str:
    """The region in words; nothing for one column whose own description says it better."""
    first, *others = map(_name, names)
    if not others:
        if subset.kind == "rounding" or _has_formula(subset):
            return ""
        words = _range(columns[names[0]], masks[names[0]])
        return f"{first} {words}" if words and not words.endswith(" more") else ""
    if not _has_formula(subset):
        return _box(masks, columns)
    if subset.kind == "relation":
        return f"{first} out of line with {' and '.join(others)}"
    return f"a range of a combination of {' and '.join([first, *others])}"


def _has_formula(subset: Subset) -> bool:
    return any(condition.formula for condition in subset.conditions)


def _box(masks: Mapping[str, Any], columns: Mapping[str, Column]) -> str:
    ranges = {name: _range(columns[name], mask) for name, mask in masks.items()}
    return " and ".join(f"{_name(n)} {words or 'of certain values'}" for n, words in ranges.items())


def _name(name: str) -> str:
    return f"column {name}" if name.isdecimal() else printable(name, 40)


def _range(column: Column, inside: NDArray[np.bool_]) -> str:
    """Which of a column's values the marked rows have; nothing if that is not quickly said."""
    absent = column.missing
    if not inside[~absent].any() or inside[~absent].all():
        return "missing" if inside[absent].any() else "present"
    if column.kind in ("vectors", "free text"):
        return ""
    words = (_interval if column.kind in ("numbers", "dates") else _choice)(
        column.take(~absent), inside[~absent]
    )
    return f"{words} (or missing)" if words and inside[absent].any() else words


def _choice(column: Column, inside: NDArray[np.bool_]) -> str:
    labels = pd.Series(column.as_text().values)
    within, without = (labels[rows].value_counts().index for rows in (inside, ~inside))
    word, shown = ("is", within) if len(within) <= len(without) else ("is not", without)
    return f"{word} {listed(shown, 3)}" if len(shown) == 1 else f"{word} one of {listed(shown, 3)}"


def _interval(column: Column, inside: NDArray[np.bool_]) -> str:
    distinct, firsts = np.unique(column.values, return_index=True)
    marked = inside[firsts]
    cuts = np.flatnonzero(np.diff(marked))
    is_date = column.kind == "dates"
    for word, picked in (("is", distinct[marked]), ("is not", distinct[~marked])):
        if len(picked) == 1:
            return f"{word} {day(picked[0]) if is_date else format(picked[0] + 0, ',.10g')}"
    if len(cuts) > 2:
        return ""
    bounds = []
    for cut in cuts:
        low, high = distinct[cut : cut + 2]
        if marked[cut]:
            bounds.append(f"before {day(high)}" if is_date else below(low, high))
        else:
            bounds.append(f"after {day(low)}" if is_date else above(low, high))
    return (" or " if marked[0] else " but ").join(bounds)
