"""A reference as batches, and a later batch as the reference's columns."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernellearn.arrays import Floats, Indices
from kernellearn.columns.column import Column
from kernellearn.columns.dates import DAY
from kernellearn.columns.encoding import is_plain
from kernellearn.columns.field import Field
from kernellearn.columns.hints import Hints
from kernellearn.columns.names import find_name
from kernellearn.columns.schema import Names, Schema, TablePool
from kernellearn.columns.table import Table
from kernellearn.errors import EmptyTableError, InputError
from kernellearn.io.numerals import MISSING_CODES
from kernellearn.io.options import Overrides
from kernellearn.messages import counted, listed, option, quoted

_EMPTY = "The batch is empty: it has no rows."
_UNMATCHED = "The batch's rows were not used, and which column it lacks cannot be told."


class Batch(NamedTuple):
    """Rows that have been read.

    Attributes:
        columns: All that the reference had. One that is lacking here is blank. There are none
            if no row can be used.
        faults: What is wrong with a column as a whole, as a kind and in words.
        digest: Equal for equal rows, whatever file or frame they came in.
    """

    columns: dict[str, Column]
    faults: dict[str, tuple[str, str]]
    notes: list[str]
    digest: str

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(next(iter(self.columns.values())).values) if self.columns else 0


@dataclass(frozen=True, eq=False)
class BatchReader:
    """Reads the reference and later batches in the same way.

    Attributes:
        watched: The columns that a batch must have.
        marker: The column that says which batch a row belongs to, if there is one.
        time: The column that says when a row is from, if the caller named one.
        by_day: Whether the marker has times, of which only the day counts.
    """

    schema: Schema
    watched: tuple[str, ...]
    marker: str | None
    time: str | None
    by_day: bool = False

    @classmethod
    def of(
        cls, pool: TablePool, marker: Any, time: Any, ignore: Names | None, only: Names | None
    ) -> "tuple[BatchReader, dict[str, Column], list[str]]":
        """The reader, the reference's columns, and the notes."""
        marker, time = (
            None if name is None else pool.resolve(argument, [name])[0]
            for argument, name in (("batches", marker), ("time", time))
        )
        wanted = pool.names if only is None else pool.resolve("only", only)
        unwanted = {marker, time, *pool.resolve("ignore", () if ignore is None else ignore)}
        if not (watched := [name for name in dict.fromkeys(wanted) if name not in unwanted]):
            raise InputError(f"No column is left to watch. Name some with {option('only')}.")
        used = list(dict.fromkeys(filter(None, [*watched, marker, time])))
        columns = {name: pool.column(name).checked() for name in used}
        if time and columns[time].kind != "date":
            raise InputError(
                f"{option('time')} must name a column of dates, but {quoted(time)} holds none. If "
                f"its numbers are dates, say so with --type {time}=date (in Python, types=)."
            )
        notes, by_day = [*pool.notes, *pool.notes_on(used)], False
        if marker:
            pool.labels("batches", marker)  # This refuses blanks and lists.
            values = columns[marker].values
            by_day = columns[marker].kind == "date" and bool((values % DAY).any())
            if by_day := by_day and 2 * len(np.unique(values)) > len(values):
                notes.append(f"The times in {quoted(marker)} seldom repeat, so a batch is a day.")
        self = cls(pool.schema(), (*watched,), marker, time, by_day)
        labels = {name: self.schema.fields[name].levels for name in watched}
        return self.knowing(labels), columns, notes

    def knowing(self, labels: Mapping[str, Iterable[Any]]) -> "BatchReader":
        """With only these of each column's categories. Others may be many, and may be personal."""
        fields = {}
        for name, field in self.schema.fields.items():
            # A category that is spelled like a blank must still be read as a category.
            kept = MISSING_CODES.union(labels.get(name, ()))
            fields[name] = replace(field, levels=(*filter(kept.__contains__, field.levels),))
        return replace(self, schema=replace(self.schema, fields=fields))

    def told(self, hints: Hints, ignore: Names | None, only: Names | None) -> "BatchReader":
        """With a batch's own codes and order of dates. All else must be as for the reference."""
        fields = self.schema.fields

        def found(names: Any) -> set[str | None]:
            return {find_name(name, fields) for name in names}

        kinds = {(find_name(name, fields), kind) for name, kind in hints.kinds.items()}
        contradicts = {
            "--ignore": found(ignore or ()) & {*self.watched},
            "--only": only and {*self.watched} - found(only),
            "--type": any(name and fields[name].public_kind != kind for name, kind in kinds),
        }
        if flag := next((flag for flag, differs in contradicts.items() if differs), None):
            raise InputError(
                f"{flag} differs from what the monitor was started with, which fixed the columns "
                "and their kinds. Leave it out, or start a new monitor."
            )
        own = [(find_name(name, fields), codes) for name, codes in hints.own_codes]
        told = {}
        for name, field in fields.items():
            codes = (code for key, codes in own if key == name for code in codes)
            missing = (*dict.fromkeys([*field.missing, *hints.codes, *codes]),)
            dayfirst = field.dayfirst if hints.dayfirst is None else hints.dayfirst
            told[name] = replace(field, missing=missing, dayfirst=dayfirst)
        return replace(self, schema=replace(self.schema, fields=told))

    def split(self, columns: Mapping[str, Column]) -> list[Indices]:
        """The rows of each value of the marker: by date or number, or else as they first appear."""
        values = columns[str(self.marker)].values
        codes = pd.factorize(values // DAY if self.by_day else values, values.dtype != object)[0]
        # A row without a value stays with the last batch, and is not lost.
        codes = np.where(codes < 0, max(codes.max(), 0), codes)
        return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])

    def read(self, data: Any) -> list[Batch]:
        """The batches in a table or file: one, unless the marker has several values."""
        fields = self.schema.fields
        if is_plain(data, len(fields)) and len(data) and all(map(_is_bare, fields.values())):
            numbers = np.ascontiguousarray(data.T, np.float64)
            columns = {key: Column("number", own) for key, own in zip(fields, numbers, strict=True)}
            whole = Batch(columns, {}, [], "")
        else:
            try:
                whole = self._read_table(data)
            except EmptyTableError:
                whole = Batch({}, {}, [_EMPTY], "")
        if not whole.columns:
            return [whole._replace(digest=repr(whole.faults))]
        parts = [whole]
        if self.marker and len(rows := self.split(whole.columns)) > 1:
            parts = [whole._replace(columns=taken(whole.columns, own)) for own in rows]
        return [part._replace(digest=_digest(part)) for part in parts]

    def _read_table(self, data: Any) -> Batch:
        fields = self.schema.fields
        keep_empty = any("" in field.missing for field in fields.values())
        table = Table.of(data, "the batch", Overrides(keep_empty=keep_empty))
        if self.schema.has_header or not table.columns.keys() < fields.keys():
            table = table.renamed_as([*fields], self.schema.has_header, "the reference")
        elif not table.has_header:
            # Without names, no column can be trusted to be the one that it stands for.
            words = f"lost: {len(table.columns):,} of {len(fields):,} unnamed columns are left"
            return Batch({}, {[*fields][-1]: ("lost", words)}, [_UNMATCHED], "")
        columns, faults, notes = {}, {}, [*table.notes]
        for name, field in fields.items():
            if name not in table.columns:
                columns[name] = _blank(field, len(table))
                faults[name] = "lost", "lost: the batch has no such column"
                continue
            column = columns[name] = field.read(table)
            if column.flaw and name in (self.marker, self.time):
                column.checked()
            if column.flaw and name in self.watched:
                filled = ~field.blanks(raw := table.columns[name])
                if 2 * (strays := filled & column.missing).sum() > filled.sum():
                    example = quoted(raw.text(int(strays.argmax())))
                    faults[name] = "retyped", f"retyped: it holds values such as {example}"
                elif strays.any():
                    count = counted(int(strays.sum()), "cell")
                    notes.append(f"{count} did not fit, and counted as missing. {column.flaw}")
                else:
                    column.checked()  # The cells have two readings, and either may be wrong.
        if new := [name for name in table.columns if name not in self.schema.fields]:
            notes.append(f"Not watched, as the reference did not have them: {listed(new)}.")
        return Batch(columns, {k: faults[k] for k in self.watched if k in faults}, notes, "")


def runs(rows: int, length: int) -> list[Indices]:
    """Runs of so many rows. What is left over joins the last."""
    return np.split(np.arange(rows), np.arange(1, rows // length) * length)


def taken(columns: Mapping[str, Column], rows: Indices) -> dict[str, Column]:
    """Some rows of all the columns."""
    return {name: column.take(rows) for name, column in columns.items()}


def _is_bare(field: Field) -> bool:
    return field.kind == "number" and not field.missing and not field.unit


def _blank(field: Field, rows: int) -> Column:
    if field.kind in ("category", "text", "nested"):
        return Column(field.kind, np.full(rows, None))
    shape = (rows, field.width) if field.kind == "embedding" else (rows,)
    return Column(field.kind, np.full(shape, np.nan))


def _digest(batch: Batch) -> str:
    """A hash of all columns, so that even an ID or a date tells two batches apart."""
    values: list[NDArray[Any]] = [column.values for column in batch.columns.values()]
    numbers: Floats = np.column_stack(
        [np.zeros(batch.size), *(v for v in values if v.dtype != object)]
    )
    # A text file may round a number's last digits, and NaN has many spellings in bits.
    bits = np.where(np.isnan(numbers), np.nan, numbers + 0.0).view(np.uint64) + 2**11 >> 12
    labels = [pd.util.hash_array(v) for v in values if v.dtype == object]
    cells = np.column_stack([pd.util.hash_array(bits.ravel()).reshape(bits.shape), *labels])
    rows = cells @ (2 * np.arange(cells.shape[1], dtype=np.uint64) + 1)
    # An export may shuffle its rows. But where most rows repeat, two batches may well have the
    # same ones, and only their order tells them apart.
    if 2 * len(np.unique(rows)) > len(rows):
        rows.sort()
    return hashlib.blake2b(
        rows.tobytes() + repr([*batch.faults]).encode(), digest_size=12
    ).hexdigest()


def relative(
    columns: Mapping[str, Column], clock: str | None, now: Floats | float
) -> dict[str, Column]:
    """The columns, with each date but the `clock` as the days by which it follows `now`."""
    return {
        name: replace(column, values=(column.values - now) / DAY)
        if column.kind == "date" and name != clock
        else column
        for name, column in columns.items()
    }
