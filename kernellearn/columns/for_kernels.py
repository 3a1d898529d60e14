"""A table for kernels that a caller names: numbers unscaled, dates as days, labels as they are."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernellearn.arrays import Floats, Mask, Points, side_by_side
from kernellearn.columns.dates import DAY
from kernellearn.columns.encoding import numbered
from kernellearn.columns.hints import Hints
from kernellearn.columns.schema import Schema, TablePool
from kernellearn.columns.table import Table


@dataclass(frozen=True, eq=False)
class Verbatim:
    """Reads rows by a schema. What is wrong with a column matters only if a kernel looks at it.

    Attributes:
        stored: For categories that came as numbers or other objects: each label's object.
    """

    schema: Schema
    stored: dict[str, dict[str, Any]]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, named: Mapping[str, Any], hints: Hints) -> tuple["Verbatim", list[Table]]:
        """The reader that is fitted to some samples together, and their tables."""
        pool = TablePool(named.items(), hints, by_name=False)
        pool.require_same_columns()
        notes = [*pool.notes, *(note for name in pool.names for note in pool.guess(name).notes)]
        schema, stored = pool.schema(), dict[str, Any]()
        for name, field in schema.fields.items():
            raws = [table.columns[name] for table in pool.tables]
            if field.kind in ("category", "nested") and all(
                raw.stored and not raw.is_text for raw in raws
            ):
                cells = (cell for raw in raws for cell in raw.given.to_pylist())
                stored[name] = dict(zip(pool.column(name).values, cells, strict=True))
        return cls(schema, stored, tuple(dict.fromkeys(notes))), pool.tables

    def points(self, data: Any, name: str) -> Points:
        """The rows of a table that has the schema's columns."""
        table = self.schema.matched(data, name, self.schema.fields)
        parts, names, kinds, faults = [], list[Any](), list[str](), list[str | None]()
        for key, field in zip(self.schema.keys, self.schema.fields.values(), strict=True):
            column, raw = field.read(table), table.columns[field.name]
            values, kind, fault = column.values, field.public_kind, column.flaw
            if raw.foreign is not None:
                values, kind, fault = raw.foreign, "category", None
            elif fault:
                # A learned kernel has a schema of its own, which may make sense of the cells.
                values, kind = raw.labels, "unread"
            elif field.kind == "date":
                values = values / DAY
            elif (known := self.stored.get(field.name)) is not None:
                cells = map(known.get, values, raw.given.to_pylist())
                values = np.fromiter(cells, object, len(raw))
            entries = list(values.reshape(len(values), -1).T)
            parts += entries
            names += numbered(key, len(entries)) if kind == "embedding" else [key]
            kinds += [kind] * len(entries)
            faults += [fault] * len(entries)
        has_names = self.schema.has_header or hasattr(type(data), "columns")
        return Points(side_by_side(parts), (*names,) if has_names else None, (*kinds,), (*faults,))


def coded(cells: NDArray[Any], is_code: Mask) -> Floats:
    """Rows of numbers and labels as float64, with a hash in place of each label."""
    matrix = np.empty(cells.shape, order="F")
    for at, column in enumerate(cells.T):
        if is_code[at]:
            codes, labels = pd.factorize(column)
            hashes = pd.util.hash_array(np.array([*map(str, labels)], object)) >> 12
            column = np.append(hashes, np.nan)[codes]
        matrix[:, at] = column
    return matrix


def as_table(points: Points) -> Any:
    """The table that some points were read from, for another schema to read."""
    if points.names is None:
        return points.values
    columns: dict[Any, Any] = {}
    kinds = points.kinds or ["number"] * len(points.names)
    for name, kind, values in zip(points.names, kinds, points.values.T, strict=True):
        if kind == "embedding":
            columns.setdefault(str(name).rpartition("[")[0], []).append(values.astype(float))
        elif kind == "date":
            moments = (values.astype(float) * DAY * 1000).round().astype("datetime64[ms]")
            columns[name] = pd.Series(moments).dt.tz_localize("UTC")
        else:
            columns[name] = values
    return {name: np.column_stack(v) if isinstance(v, list) else v for name, v in columns.items()}
