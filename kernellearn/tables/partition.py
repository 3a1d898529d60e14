"""Several tables from one, by the value of a column."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from kernellearn.columns.hints import Hints
from kernellearn.columns.names import find_name
from kernellearn.columns.schema import TablePool
from kernellearn.columns.table import Table
from kernellearn.errors import InputError
from kernellearn.io.numerals import number
from kernellearn.messages import counted, listed, printable, quoted

_MOST_VALUES = 200


def split_by(
    table: Table,
    by: str,
    hints: Hints,
    values: Sequence[str] | None = None,
    control: str | None = None,
) -> list[Table]:
    """The rows where column `by` has each of `values`, by default all; the `control`'s first."""
    name, pool = find_name(by, table.columns), TablePool([("", table)], hints)
    if name is None or pool.guess(name).field.kind == "embedding":
        raise InputError(
            f"--by names {quoted(by)}, which is not a column of labels in {table.name}. Choose "
            f"from {listed(table.columns, 20)}."
        )
    if len(table.columns) == 1:
        raise InputError(f"{table.name} has no column to compare beside {quoted(name)}; add one.")
    column = pool.column(name)
    column = pool.column(name, "category") if column.flaw or column.kind == "date" else column
    labels, absent = column.as_categories().values, column.missing
    present = pd.unique(labels[~absent][np.argsort(column.values[~absent], kind="stable")]).tolist()
    present = [level for level in column.levels or () if level in present] or present
    chosen = _choose(present, name, values, control)

    notes, masks = list(table.notes), [labels == label for label in chosen]
    if single := [label for label, mask in zip(chosen, masks, strict=True) if mask.sum() < 2]:
        raise InputError(
            f"Only one row has {quoted(single[0])} in column {quoted(name)}, and a comparison "
            "needs at least two. Pick other values with --values, or choose a coarser column."
        )
    others = ~np.any([*masks, absent], axis=0)
    for rows, why in ((absent, "is missing"), (others, "has another value")):
        if count := int(rows.sum()):
            notes.append(f"Left out {counted(count, 'row')} where {quoted(name)} {why}.")
    rest = {key: column for key, column in table.columns.items() if key != name}
    table = replace(table, columns=rest, notes=notes)
    # Long values are cut short, unless that would make two of them look alike.
    limit = 40 if len({printable(label, 40) for label in chosen}) == len(chosen) else None
    return [
        table.take(np.flatnonzero(mask), f"{printable(name, 40)} = {printable(label, limit)}")
        for mask, label in zip(masks, chosen, strict=True)
    ]


def _choose(
    present: list[str], name: str, values: Sequence[str] | None, control: str | None
) -> list[str]:
    chosen = present if values is None else [_find(v, present, name, "--values") for v in values]
    if values and (repeated := [label for label in chosen if chosen.count(label) > 1]):
        raise InputError(f"--values names {quoted(repeated[0])} twice; give different values.")
    if control is not None:
        chosen = list(dict.fromkeys([_find(control, present, name, "--control"), *chosen]))
    if values and len(chosen) < 2:
        raise InputError("--values needs at least two values, or one and a --control.")
    if not 2 <= len(chosen) <= _MOST_VALUES:
        remedy = "Pick some with --values" if len(chosen) > 2 else "Choose another column"
        raise InputError(
            f"--by needs a column with 2 to {_MOST_VALUES} values, but {quoted(name)} has "
            f"{len(present):,} ({listed(present, 6)}). {remedy}."
        )
    return chosen


def _find(wanted: str, present: list[str], name: str, flag: str) -> str:
    found = wanted if wanted in present else None
    if np.isnan(value := number(wanted, ".")):
        found = found or find_name(wanted, present)
    else:
        found = found or next((label for label in present if number(label, ".") == value), None)
    if found is None:
        raise InputError(
            f"{flag} names {quoted(wanted)}, which no row has in column {quoted(name)}. Choose "
            f"from {listed(present)}."
        )
    return found
