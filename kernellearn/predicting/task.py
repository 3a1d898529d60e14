"""What a table asks of a model: its target, and the columns to predict that from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.columns.hints import Hints
from kernellearn.columns.names import find_name
from kernellearn.columns.schema import Names, TablePool
from kernellearn.columns.table import Table
from kernellearn.errors import InputError
from kernellearn.messages import counted, quoted

_FEW_NUMBERS = 10
_UNSUITED = {"text": "free text", "date": "dates", "embedding": "lists", "nested": "nested values"}


@dataclass(frozen=True)
class Task:
    """The rows that have a target.

    Attributes:
        features: The columns to learn from.
        y: Numbers, or labels if they `are_classes`.
        hints: What the user said of the `features`.
        groups: Each row's group, if the user named a column of them, `grouped_by`.
        times: Each row's time, if the user named a column of them, `timed_by`.
    """

    target: str
    features: Table
    y: NDArray[Any]
    are_classes: bool
    hints: Hints
    notes: list[str]
    groups: NDArray[Any] | None = None
    grouped_by: str | None = None
    times: NDArray[Any] | None = None
    timed_by: str | None = None

    @classmethod
    def of(
        cls,
        table: Table,
        target: str,
        hints: Hints,
        *,
        ignore: Names | None = None,
        only: Names | None = None,
        groups: str | None = None,
        time: str | None = None,
    ) -> "Task":
        """Split a table. The arguments name its columns, as the flags of `kernellearn fit` do."""
        pool = TablePool([("", table)], hints)
        (target,) = pool.resolve("target", [target])
        y, are_classes, known, notes = _read_target(pool, target)
        if not known.all():
            notes.append(
                f"{counted(int(np.sum(~known)), 'row')} without a target, the first at "
                f"{table.place(int(known.argmin()))}, could not be learned from."
            )
            table = table.take(np.flatnonzero(known), table.name)
            pool = TablePool([("", table)], hints)
        names = pool.resolve("only", only) if only else pool.names
        unwanted = {target, *pool.resolve("ignore", ignore or ())}
        if not (columns := {name: table.columns[name] for name in names if name not in unwanted}):
            raise InputError(
                f"{table.name} has no column to predict {quoted(target)} from. Add one."
            )
        # Once the target is gone, columns without names can no longer go by their positions.
        features = replace(table, columns=columns, has_header=True, keys={})
        own = _without(hints, [name for name in pool.names if name not in columns])
        task = cls(target, features, y, are_classes, own, notes)
        if groups is not None:
            (name,) = pool.resolve("groups", [groups])
            task = replace(task, groups=pool.labels("groups", name), grouped_by=name)
        if time is not None:
            (name,) = pool.resolve("time", [time])
            task = replace(task, times=_read_times(pool, name), timed_by=name)
        return task

    def take(self, rows: NDArray[Any]) -> "Task":
        """Some of the rows, in the order that is given."""
        groups, times = (None if own is None else own[rows] for own in (self.groups, self.times))
        features = self.features.take(rows, self.features.name)
        return replace(self, features=features, y=self.y[rows], groups=groups, times=times)


def _without(hints: Hints, gone: list[str]) -> Hints:
    """The hints of a command's flags, without those on columns that the model does not get."""
    codes = (code for code in hints.codes if not find_name(code.rpartition("=")[0], gone))
    return hints.about(lambda name: not find_name(name, gone))._replace(codes=(*codes,))


def _read_target(
    pool: TablePool, name: str
) -> tuple[NDArray[Any], bool, NDArray[np.bool_], list[str]]:
    """The targets that are known, whether they are classes, their rows, and any notes."""
    field, called = pool.guess(name).field, f"The target {quoted(name)}"
    if field.kind in _UNSUITED:
        raise InputError(
            f"{called} holds {_UNSUITED[field.kind]}, and only numbers and classes can be "
            f"predicted. Name another, or say --type {quoted(f'{name}=category')}."
        )
    column, notes = pool.column(name).checked(), pool.notes_on([name])
    y = column.values[~column.missing]
    if (distinct := len(np.unique(y))) < 2:
        held = "one value only" if distinct else "no values"
        raise InputError(f"{called} has {held}, so there is nothing to learn. Name another.")
    if field.kind == "category":
        return y, True, ~column.missing, notes
    if np.isinf(y).any():
        place = pool.tables[0].place(int(np.isinf(column.values).argmax()))
        raise InputError(f"{place}: the target is infinite. Correct it, or leave it blank.")
    are_whole, is_open = bool((y == y.round()).all()), name not in pool.declared
    if field.kind == "boolean" or (are_whole and is_open and (distinct == 2 or field.is_id)):
        return y.astype(bool if field.kind == "boolean" else np.int64), True, ~column.missing, notes
    if are_whole and is_open and distinct <= _FEW_NUMBERS:
        notes.append(
            f"{called} has only {distinct} values, which were taken for amounts. If they are "
            f"classes, say --type {quoted(f'{name}=category')}."
        )
    return y, False, ~column.missing, notes


def _read_times(pool: TablePool, name: str) -> NDArray[Any]:
    column = pool.column(name).checked()
    if column.kind not in ("date", "number"):
        raise InputError(f"--time names {quoted(name)}, but it needs a column of dates or numbers.")
    if column.missing.any():
        place = pool.tables[0].place(int(column.missing.argmax()))
        raise InputError(f"{place}: {quoted(name)} is blank, but --time needs it. Fill it in.")
    return column.values
