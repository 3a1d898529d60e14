"""A history as a matrix in time order: what `change_points` makes of its arguments."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kernellearn.arrays import Floats, Indices
from kernellearn.columns.column import Column
from kernellearn.columns.dates import DAY
from kernellearn.columns.encoding import is_plain
from kernellearn.columns.for_tests import encoding_for_tests
from kernellearn.columns.hints import Hints
from kernellearn.columns.schema import Names, TablePool
from kernellearn.columns.selection import ColumnSelection
from kernellearn.errors import InputError
from kernellearn.inference.wording import exactly
from kernellearn.messages import listed, option, quoted
from kernellearn.streams.serials import are_serial

_FEWEST_DAYS = 14


@dataclass(frozen=True, eq=False)
class History:
    """Rows in time order.

    Attributes:
        columns: Those that are searched.
        values: Those as numbers, with NaN for a blank number.
        sources: The name of the column behind each of `values`.
        times: Each row's date or number, if it has one.
        rows: If the rows had to be sorted, where each stood before.
    """

    name: str
    columns: dict[str, Column]
    values: Floats
    sources: list[str]
    times: Column | None
    rows: Indices | None
    notes: list[str]

    @classmethod
    def of(cls, data: Any, time: Any, ignore: Names, only: Names | None, hints: Hints) -> "History":
        """Read a series or a table. `time` is a column, or a value for each row, or None."""
        is_named = isinstance(time, str | int | np.integer)
        if isinstance(data, np.ndarray) and data.ndim == 1 and data.dtype.kind in "biuf":
            data = data[:, None]
        is_whole = only is None and isinstance(ignore, tuple | list) and not ignore
        if is_plain(data) and data.size and is_whole and not (is_named or hints.concern_numbers):
            values = np.asarray(data, np.float64)
            columns = {str(at): Column("number", own) for at, own in enumerate(values.T)}
            self = cls("X", columns, values, [*columns], None, None, [])
        else:
            self = cls._read(
                TablePool([("X", data)], hints), time if is_named else None, ignore, only
            )
        index = data.index if isinstance(data, pd.Series | pd.DataFrame) else None
        if time is None and isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
            time = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index
        if time is None or is_named:
            return self._in_order(self.times)
        given = TablePool([("time", {"time": time})], Hints(dayfirst=hints.dayfirst), by_name=False)
        if len(given.tables[0]) != len(self.values):
            raise InputError(
                f"time has {len(given.tables[0]):,} values for {len(self.values):,} rows. Give one "
                "for each row, or the name of a column."
            )
        return self._in_order(_times(given, "time"))

    @classmethod
    def _read(cls, pool: TablePool, time: Any, ignore: Names, only: Names | None) -> "History":
        ignored, notes = pool.resolve("ignore", () if ignore is None else ignore), []
        if time is not None:
            (time,) = pool.resolve("time", [time])
        elif time := _sorted_dates(pool, ignored) or _steady_count(pool, ignored, only):
            notes.append(f"The rows' times were taken from {quoted(time)}.")
        times = None if time is None else _times(pool, time)
        chosen = ColumnSelection(pool, [], [*ignored, *filter(None, [time])], only)
        notes += [note for note in chosen.notes if note != f"Left out as asked: {quoted(time)}."]
        order = np.argsort(times.values, kind="stable") if times else np.arange(len(pool.tables[0]))
        serial = [name for name, own in chosen.columns.items() if are_serial(own.take(order))]
        columns = chosen.columns
        if only is None and 0 < len(serial) < len(columns):
            columns = {name: own for name, own in columns.items() if name not in serial}
            notes.append(f"Left out, as they only count up: {listed(serial)}.")
        encoding = encoding_for_tests(pool.schema(columns), columns, notes)
        values, sources = encoding.matrix(columns), [""] * len(encoding.kinds)
        for name, positions in encoding.positions.items():
            sources[positions[0] : positions[-1] + 1] = [name] * len(positions)
            if columns[name].kind == "number":
                values[columns[name].missing, positions[0]] = np.nan
        return cls(pool.tables[0].name, columns, values, sources, times, None, notes)

    def _in_order(self, times: Column | None) -> "History":
        rows, columns, values, notes = None, self.columns, self.values, self.notes
        if times and (np.diff(times.values) < 0).any():
            rows = np.argsort(times.values, kind="stable")
            columns = {name: column.take(rows) for name, column in columns.items()}
            values, times = values[rows], times.take(rows)
            notes = [
                *notes,
                "The rows were sorted by their times, and positions count in that order.",
            ]
        return History(self.name, columns, values, self.sources, times, rows, notes)

    @property
    def moments(self) -> Floats | None:
        """Each row's time. Records that come at uneven times, over many days, have their day."""
        if not self.times or self.times.kind != "date":
            return self.times.values if self.times else None
        seconds = self.times.values
        gaps, days = np.diff(np.unique(seconds)), seconds // DAY
        if np.count_nonzero(np.diff(days)) < _FEWEST_DAYS:
            return seconds
        is_even = np.mean(np.abs(gaps / np.median(gaps) - 1) < 0.1) > 0.5
        return seconds if is_even else days

    def time_at(self, position: int) -> Any:
        """A row's date as ISO text, or its number; None without times."""
        if self.times and self.times.kind == "date":
            return exactly(self.times.values[position], is_date=True)
        return self.times.cell(position) if self.times else None


def _sorted_dates(pool: TablePool, ignored: list[str]) -> str | None:
    """The first column of dates by which the rows are sorted, either way."""
    for name in pool.names:
        if name not in ignored and pool.guess(name).field.kind == "date":
            moves = np.diff((column := pool.column(name)).values)
            if not column.flaw and moves.any() and ((moves >= 0).all() or (moves <= 0).all()):
                return name
    return None


def _steady_count(pool: TablePool, ignored: list[str], only: Names | None) -> str | None:
    """The first column of numbers that counts up by one, such as a year or a day's number."""
    names = [name for name in pool.names if name not in ignored]
    for name in names if only is None and len(names) > 1 else ():
        if pool.guess(name).field.kind == "number" and not (column := pool.column(name)).flaw:
            moves = np.diff(column.values) if np.isfinite(column.values).all() else np.zeros(0)
            steps = moves[moves != 0]
            if len(steps) >= _FEWEST_DAYS and steps.min() > 0 and np.mean(steps == 1) > 0.7:
                return name
    return None


def _times(pool: TablePool, name: str) -> Column:
    column = pool.column(name).checked()
    if column.kind not in ("date", "number"):
        raise InputError(
            f"{option('time')} must give dates or numbers, but {quoted(name)} holds neither. Name "
            "another column, or leave it out to take the rows as they stand."
        )
    if column.missing.any():
        raise InputError(
            f"{pool.tables[0].place(int(column.missing.argmax()))}: column {quoted(name)} is "
            f"missing its value, but {option('time')} needs one for every row. Fill it in or drop "
            "the row."
        )
    return column
