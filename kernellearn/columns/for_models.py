"""The encoding for models, in which a category is a code, and a blank stays NaN."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernellearn.arrays import Floats
from kernellearn.columns.column import Column
from kernellearn.columns.dates import DAY
from kernellearn.columns.encoding import Encoding, Step, is_plain, numbered
from kernellearn.columns.field import Field, value_of
from kernellearn.columns.hints import Hints
from kernellearn.columns.schema import Schema, TablePool
from kernellearn.columns.text import TextFeatures
from kernellearn.errors import InputError
from kernellearn.io.numerals import MISSING_CODES
from kernellearn.messages import listed

UNSEEN = -1.0
"""The code of a category that the training rows did not have."""
CYCLES = ("time of day", "day of week", "day of year")
_TEXT_COMPONENTS, _TEXT_SCORES = 24, 16


class _Lookup(dict[str, int]):
    """The codes of some levels, and of any plain word that no reading would turn into one."""

    def __init__(self, levels: pd.Index) -> None:
        super().__init__((level, code) for code, level in enumerate(levels))
        self.taken = {*map(value_of, [*levels, *MISSING_CODES])}

    def __missing__(self, cell: object) -> int:
        is_word = isinstance(cell, str) and cell.isascii() and cell.replace("-", "_").isidentifier()
        if not is_word or value_of(str(cell)) in self.taken:
            raise KeyError(cell)
        return int(UNSEEN)


@dataclass(frozen=True, eq=False)
class Codes:
    """A category's place among the `levels`."""

    levels: pd.Index

    @property
    def codes(self) -> dict[str, int]:
        """Each level's code."""
        return _Lookup(self.levels)

    def __call__(self, column: Column) -> Column:
        known = self.levels.get_indexer(pd.Index(column.as_categories().values, object))
        return Column(
            "number", np.where(column.missing, np.nan, np.where(known < 0, UNSEEN, known))
        )


@dataclass(frozen=True)
class Calendar:
    """A date as days since 1970, and its place in each of the `CYCLES`."""

    def __call__(self, column: Column) -> Column:
        days = column.values / DAY
        # Time is counted from a Thursday, and the week is to start on a Monday.
        cycles = column.values % DAY / DAY, (days // 1 + 3) % 7, days % 365.2425
        return Column("embedding", np.column_stack([days, *cycles]))


def encoding_for_models(
    X: Any, hints: Hints, y: NDArray[Any] | None = None, weights: Floats | None = None
) -> tuple[Encoding, Floats, list[str]]:
    """The encoding that is fitted to a table, that table's matrix, and the notes.

    Free text is also scored against `y`, which holds classes' codes or columns of numbers.
    """
    if is_plain(X) and not hints.concern_numbers:
        fields = {str(at): Field(str(at), "number") for at in range(X.shape[1])}
        schema, named = (
            Schema(fields, (*range(len(fields)),), False),
            {name: (int(name),) for name in fields},
        )
        encoding = Encoding(schema, dict.fromkeys(fields, ()), named, ("number",) * len(fields))
        return encoding, np.asarray(X, np.float64), []
    pool = TablePool([("X", X)], hints)
    schema, columns, labels, kinds = pool.schema(), {}, dict[str, Any](), list[str]()
    steps: dict[str, tuple[Step, ...]] = {}
    scores: dict[str, Floats] = {}
    unused: dict[str, list[str]] = {"they are empty": [], "they only name the rows": []}
    for (name, field), key in zip(schema.fields.items(), schema.keys, strict=True):
        column = pool.column(name)
        levels = column.as_categories().values[~column.missing] if field.is_id else ()
        # An ID that repeats, as a shop's does, is a category. One that does not teaches nothing.
        names_rows = field.is_id and (name in pool.declared or len(set(levels)) == len(levels))
        if column.missing.all() or names_rows:
            unused["they are empty" if column.missing.all() else "they only name the rows"].append(
                name
            )
            continue
        columns[name], (steps[name], labels[name], kind) = column, _steps(field, column, key)
        if field.kind == "text" and not field.is_id:
            text = TextFeatures.of(column, _TEXT_COMPONENTS)
            if y is not None and weights is not None:
                text, scores[name] = text.scored(column, _targets(y, weights), weights)
            steps[name], labels[name] = (text,), numbered(key, text.width)
        kinds += [kind] + ["number"] * (len(labels[name]) - 1)
    notes = [f"Not used, as {why}: {listed(names)}." for why, names in unused.items() if names]
    if not columns:
        raise InputError(
            f"X has no column to learn from. {' '.join(notes)} Add one, or use types=."
        )
    encoding = Encoding(schema, steps, labels, tuple(kinds))
    matrix = encoding.matrix(columns)
    for name, own in scores.items():
        matrix[:, encoding.positions[name][len(labels[name]) - own.shape[1] :]] = own
    return encoding, matrix, [*dict.fromkeys([*pool.notes, *pool.notes_on(columns), *notes])]


def _steps(field: Field, column: Column, key: Any) -> tuple[tuple[Step, ...], tuple[Any, ...], str]:
    """A column's steps, the names of the numbers that it becomes, and the first one's kind."""
    if field.is_id or field.kind in ("category", "nested"):
        seen = (
            field.levels if field.is_ordered else sorted({*column.as_categories().values} - {None})
        )
        return (Codes(pd.Index(seen, object)),), (key,), "category"
    if field.kind == "date":
        return (Calendar(),), (key, *(f"{key}, {cycle}" for cycle in CYCLES)), "date"
    return (), numbered(key, field.width) if field.kind == "embedding" else (key,), "number"


def _targets(y: NDArray[Any], weights: Floats) -> Floats:
    """Indicators of the commonest classes, or the numbers with their far tails cut off."""
    if y.dtype.kind != "f":
        commonest = np.argsort(-np.bincount(y, weights), kind="stable")
        return np.asarray(y[:, None] == commonest[:-1][:_TEXT_SCORES], np.float64)
    y = y.reshape(len(y), -1)[:, :_TEXT_SCORES]
    limits = np.quantile(y, [0.01, 0.99], axis=0, weights=weights, method="inverted_cdf")
    return np.asarray(y.clip(*limits))
