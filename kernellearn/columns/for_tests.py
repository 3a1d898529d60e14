"""The encoding for tests, in which a category has an indicator, and a blank is a value of its own.

Nothing here looks at which table a row is from, or at the rows' order, so a test stays exact.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from kernellearn.arrays import LARGEST_VALUE, SMALLEST_RANGE, Floats
from kernellearn.columns.column import Column
from kernellearn.columns.encoding import Encoding, Step, numbered
from kernellearn.columns.field import NUMERAL
from kernellearn.columns.schema import Schema
from kernellearn.columns.text import TextFeatures
from kernellearn.io.cells import skeleton
from kernellearn.messages import listed, quoted

MOST_LEVELS = 24
_FEWEST_ROWS, _TEXT_COMPONENTS = 5, 12


def encoding_for_tests(schema: Schema, columns: Mapping[str, Column], notes: list[str]) -> Encoding:
    """Fit the encoding to the pooled `columns`, which are some of the schema's."""
    steps: dict[str, tuple[Step, ...]] = {}
    labels, keys = {}, dict(zip(schema.fields, schema.keys, strict=True))
    # In the order of the names, so that the order in the files changes nothing.
    for name in sorted(columns, key=lambda name: (skeleton(name), name)):
        column, steps[name] = columns[name], ()
        if column.kind == "text":
            steps[name] = (TextFeatures.of(column, _TEXT_COMPONENTS),)
            column = steps[name][0](column)
        encoder = (Indicators if column.values.dtype == object else Filled).of(name, column, notes)
        steps[name] += (encoder,)
        labels[name] = encoder.labels(keys[name])
    return Encoding(schema, steps, labels, ("number",) * sum(map(len, labels.values())))


@dataclass(frozen=True, eq=False)
class Filled:
    """Numbers within the range that a test takes, with the median where one is missing.

    Attributes:
        fillings: For each entry: its scale, its median, and what stands for either infinity.
        marks_blanks: Whether a further column says what share of a row's entries is missing.
    """

    fillings: Floats
    marks_blanks: bool

    @classmethod
    def of(cls, name: str, column: Column, notes: list[str]) -> "Filled":
        """Fit it to a column of numbers or of lists."""
        entries = column.values.reshape(len(column.values), -1).T
        if np.isinf(entries).any():
            notes.append(
                f"Infinities in column {quoted(name)} count as values beyond all the others."
            )
        return cls(np.array([*map(_filling, entries)]).T, bool(np.isnan(entries).any()))

    def labels(self, key: Any) -> tuple[Any, ...]:
        """The names of its columns."""
        width = self.fillings.shape[1]
        return (numbered(key, width) if width > 1 else (key,)) + (
            f"{key} missing",
        ) * self.marks_blanks

    def __call__(self, column: Column) -> Column:
        scale, median, low, high = self.fillings
        values = column.values.reshape(len(column.values), -1) / scale
        filled = np.nan_to_num(values, nan=median, neginf=low, posinf=high)
        blanks = [np.isnan(values).mean(axis=1)] if self.marks_blanks else []
        return Column("embedding", np.column_stack([filled, *blanks]))


def _filling(values: Floats) -> list[float]:
    if not len(finite := values[np.isfinite(values)]):
        return [1, 0, -1, 1]
    size = np.abs(finite).max()
    scale = size if size and not SMALLEST_RANGE**0.5 < size < LARGEST_VALUE**0.5 else 1
    ordered, half = np.sort(finite) / scale, len(finite) // 2
    low, median, high = ordered[0], (ordered[half] + ordered[~half]) / 2, ordered[-1]
    step = high - low or size / scale or 1.0
    return [scale, median, low - step, high + step]


@dataclass(frozen=True, eq=False)
class Indicators:
    """An indicator for each common category; and, of many or ordered ones, some summaries.

    Attributes:
        rows: The numbers for each of the `levels`, then for a blank, then for a new category.
        suffixes: What each of those numbers adds to the column's name.
    """

    levels: pd.Index
    rows: Floats
    suffixes: tuple[str, ...]

    @classmethod
    def of(cls, name: str, column: Column, notes: list[str]) -> "Indicators":
        """Fit it to a column of labels."""
        codes, levels = pd.factorize(column.values, sort=True)
        _note_look_alikes(name, levels.tolist(), notes)
        count, counts = len(levels), np.bincount(codes[codes >= 0], minlength=len(levels))
        shown = np.argsort(-counts, kind="stable")[:MOST_LEVELS].tolist()
        if count > MOST_LEVELS:
            # An indicator of a handful of rows would show nothing, and dilute the other columns.
            shown = [level for level in shown if counts[level] >= _FEWEST_ROWS]
        shown += [count] * bool((codes < 0).any())
        # Of two levels, one says everything.
        shown = shown[:1] if len(shown) == 2 and count <= 2 else shown
        features = {
            f" = {levels[at]}" if at < count else " missing": np.arange(count + 2) == at
            for at in shown
        }
        if count > MOST_LEVELS:
            features[", by frequency"] = np.r_[counts, 0, 0]
            notes.append(
                f"Column {quoted(name)} has {count:,} categories. The test saw the commonest one "
                "by one, and all of them by their frequency and their place in sorted order."
            )
        if count > MOST_LEVELS or (column.levels and count > 2):
            order = places(Column("category", levels, levels=column.levels))
            features[", by order"] = np.r_[order, [np.median(np.repeat(order, counts))] * 2]
        return cls(pd.Index(levels, object), np.array([*features.values()], float).T, (*features,))

    def labels(self, key: Any) -> tuple[Any, ...]:
        """The names of its columns."""
        return tuple(f"{key}{suffix}" for suffix in self.suffixes)

    def __call__(self, column: Column) -> Column:
        at = np.where(column.missing, len(self.levels), self.levels.get_indexer(column.values))
        return Column("embedding", self.rows[at])


def places(column: Column) -> Floats:
    """Each label's place in the categories' own order, or else in sorted order; NaN if missing."""
    codes, labels = pd.factorize(column.values)
    numerals = all(map(NUMERAL.fullmatch, labels))
    order = column.levels or sorted(labels, key=lambda text: (numerals and Decimal(text), text))
    return np.asarray(np.append(pd.Index(order).get_indexer(labels), np.nan)[codes])


def _note_look_alikes(name: str, labels: list[str], notes: list[str]) -> None:
    spellings = defaultdict(list)
    for label in labels:
        spellings[skeleton(label)].append(label)
    if alike := next((group for group in spellings.values() if len(group) > 1), None):
        notes.append(
            f"Column {quoted(name)} has categories that differ only in case or punctuation, such "
            f"as {listed(alike, 3)}. They were kept apart."
        )
