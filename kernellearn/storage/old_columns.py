"""The estimators of 0.1 had a schema of their own. These functions turn it into the shared one."""

import re
from typing import Any

import numpy as np
import pandas as pd

from kernellearn.columns.dates import DAY
from kernellearn.columns.encoding import Encoding
from kernellearn.columns.field import Field
from kernellearn.columns.for_models import CYCLES, Calendar, Codes
from kernellearn.columns.schema import Schema
from kernellearn.estimators.reading import RowReader
from kernellearn.io.cells import tidy
from kernellearn.samples import Sample
from kernellearn.storage.old_estimators import Scores


def encoding(names: Any, kinds: Any, levels: Any) -> Encoding:
    """The encoding that gives the same numbers, but for days in place of seconds."""
    keys, fields, steps, labels, coded = (
        names or (*range(len(kinds)),),
        {},
        dict[str, Any](),
        {},
        [],
    )
    for at, (key, kind) in enumerate(zip(keys, kinds, strict=True)):
        name, known = tidy(str(key)), tuple(map(_level, levels.get(at, ())))
        unit = "s" if kind == "duration" else ""
        today: Any = "number" if unit else kind
        fields[name] = Field(name, today, has_usual_codes=not known, unit=unit, levels=known)
        steps[name] = {"category": (Codes(pd.Index(known, object)),), "date": (Calendar(),)}.get(
            kind, ()
        )
        labels[name] = (key, *(f"{key}, {cycle}" for cycle in CYCLES if kind == "date"))
        coded += [today, *["number"] * (len(labels[name]) - 1)]
    return Encoding(Schema(fields, keys, names is not None), steps, labels, tuple(coded))


def _level(label: str) -> str:
    """A category as it is spelled today. NumPy had spelled durations, and cut them short."""
    if found := re.fullmatch(r"(-?\d+) micro[a-z]*", label):
        return str(int(found[1]) / 1e6).removesuffix(".0")
    return tidy(label)


def scores(schema: Encoding, features: Any, means: Any, spreads: Any) -> Scores:
    """The same features, of dates and times of day that are now in days."""
    dated = np.array(schema.kinds) == "date"
    in_days = [
        one._replace(median=one.median / DAY, unit=one.unit / DAY, knots=one.knots / DAY)
        if hasattr(one, "knots") and dated[max(one.source - 1, 0) : one.source + 1].any()
        else one
        for one in features
    ]
    return Scores(schema, tuple(in_days), means, spreads)


def reader(encoding: Scores | None, examples: Any) -> RowReader:
    """The examples were kept as they came, and are now kept as the schema reads them."""
    if encoding is not None:
        columns = encoding.encoding
        table = dict(zip(columns.schema.keys, examples.columns, strict=True))
        for key, field in zip(columns.schema.keys, columns.schema.fields.values(), strict=True):
            if field.levels:
                table[key] = [
                    _level(cell) if isinstance(cell, str) else cell for cell in table[key]
                ]
        examples = Sample.of(columns.points(table, "X"))
    return RowReader(encoding.encoding if encoding else None, examples)
