"""Pooled columns as one matrix of numbers.

Nothing here looks at which table a row is from, or at the rows' order, so the test stays exact.
"""

from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pandas as pd

from kernellearn.errors import InputError
from kernellearn.io.cells import MOST_COLUMNS
from kernellearn.io.table import Column, skeleton
from kernellearn.messages import listed, option, quoted
from kernellearn.samples import LARGEST_VALUE, SMALLEST_RANGE, Floats, Indices
from kernellearn.tables.kinds import NUMERAL
from kernellearn.tables.prose import text_features

MOST_LEVELS = 24
_FEWEST_ROWS = 5


class Encoded(NamedTuple):
    """The matrix, and the positions in it of each of the table's columns."""

    matrix: Floats
    positions: dict[str, Indices]


def encode(columns: Mapping[str, Column], notes: list[str]) -> Encoded:
    """Encode every row. A missing value is a value of its own."""
    parts: list[Floats] = []
    positions = {}
    # In the order of the names, so that the order in the files changes nothing.
    for name in sorted(columns, key=lambda name: (skeleton(name), name)):
        column = columns[name]
        if column.kind == "free text":
            column = Column("vectors", text_features(column))
        encoder = _categories if column.values.dtype == object else _numbers
        features = encoder(name, column, notes)
        positions[name] = np.arange(len(parts), len(parts) + len(features))
        parts += features
        if len(parts) > MOST_COLUMNS:
            raise InputError(
                f"With their categories and lists spelled out, the tables pass the limit of "
                f"{MOST_COLUMNS:,} columns. Choose fewer with {option('only')}."
            )
    return Encoded(np.column_stack(parts), positions)


def _numbers(name: str, column: Column, notes: list[str]) -> list[Floats]:
    table = column.values.reshape(len(column.values), -1)
    features = [_filled(values) for values in table.T]
    absent = np.isnan(table).mean(axis=1)
    if absent.any():
        features.append(absent)
    if np.isinf(table).any():
        notes.append(f"Infinities in column {quoted(name)} count as values beyond all the others.")
    return features


def _filled(values: Floats) -> Floats:
    """`values` within the range that the test takes, with the median where one is missing."""
    is_finite = np.isfinite(values)
    finite = values if is_finite.all() else values[is_finite]
    if not len(finite):
        return np.nan_to_num(np.sign(values))
    size = np.abs(finite).max()
    if size and not SMALLEST_RANGE**0.5 < size < LARGEST_VALUE**0.5:
        return _filled(values / size)
    if is_finite.all():
        return values
    step = np.ptp(finite) or size or 1.0
    return np.nan_to_num(
        values, nan=np.median(finite), neginf=finite.min() - step, posinf=finite.max() + step
    )


def _categories(name: str, column: Column, notes: list[str]) -> list[Floats]:
    codes, labels = pd.factorize(column.values, sort=True)
    _note_look_alikes(name, labels.tolist(), notes)
    counts = np.bincount(codes[codes >= 0], minlength=len(labels))
    commonest = np.argsort(-counts, kind="stable")
    levels = commonest[:MOST_LEVELS].tolist()
    if len(labels) > MOST_LEVELS:
        # An indicator of a handful of rows would show nothing, and dilute the other columns.
        levels = [level for level in levels if counts[level] >= _FEWEST_ROWS]
    levels += [-1] * bool((codes < 0).any())
    # Of two levels, one says everything.
    only_two = len(levels) == 2 and len(labels) <= 2
    features = [(codes == level) * 1.0 for level in (levels[:1] if only_two else levels)]
    if len(labels) > MOST_LEVELS:
        features.append(np.where(codes < 0, 0.0, counts[codes]))
        notes.append(
            f"Column {quoted(name)} has {len(labels):,} categories. The test saw the commonest one "
            "by one, and all of them by their frequency and their place in sorted order."
        )
    if len(labels) > MOST_LEVELS or (column.levels and len(labels) > 2):
        features.append(_filled(places(column)))
    return features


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
