"""A schema: fitted once on the tables of a pool, and applied to any later rows."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kernellearn import arguments
from kernellearn.columns.column import Column
from kernellearn.columns.field import Field
from kernellearn.columns.guess import Guess, guess
from kernellearn.columns.hints import Hints
from kernellearn.columns.names import find_name
from kernellearn.columns.table import Table
from kernellearn.errors import InputError
from kernellearn.io.options import Overrides
from kernellearn.messages import listed, option, quoted

Names: TypeAlias = str | int | Iterable[str | int]
_TYPES = ("number", "category", "text", "date", "id", "embedding")


@dataclass(frozen=True, eq=False)
class Schema:
    """What each column of a table holds.

    Attributes:
        keys: What the caller calls each of the `fields`.
        has_header: Whether those are names. If not, later columns are matched by position.
    """

    fields: dict[str, Field]
    keys: tuple[Hashable, ...]
    has_header: bool = True

    @property
    def kinds(self) -> dict[Hashable, str]:
        """Each column's kind: number, category, text, date, id or embedding."""
        return dict(zip(self.keys, (f.public_kind for f in self.fields.values()), strict=True))

    def matched(self, data: Any, name: str, needed: Iterable[str]) -> Table:
        """Later rows under these names. Columns that are not `needed` are passed over."""
        table = Table.of(data, name).renamed_as(
            [*self.fields], self.has_header, "the earlier table"
        )
        if lacking := [column for column in needed if column not in table.columns]:
            raise InputError(
                f"{table.name} lacks the column {listed(lacking)}, which the earlier table had. "
                "Add it, with blanks if its values are not known."
            )
        return table


class TablePool:
    """Tables whose columns are matched by name and judged together.

    Args:
        sources: The files or containers, under what messages call them.
        hints: What the caller says of the columns.
        by_name: Whether a name such as "user_id" or "date" may decide what numbers are.

    Attributes:
        names: The columns of any table.
        shared: The columns that all tables have.
        notes: What was guessed in reading them.
    """

    def __init__(
        self,
        sources: Iterable[tuple[str, Any]],
        hints: Hints,
        *,
        by_name: bool = True,
        progress: bool | None = None,
    ) -> None:
        overrides = Overrides(keep_empty="" in hints.codes)
        first, *others = (Table.of(data, name, overrides, progress) for name, data in sources)
        model = next((table for table in [first, *others] if table.has_header), first)
        self.tables = [
            t if t is model else t.renamed_as([*model.columns], model.has_header, model.name)
            for t in [first, *others]
        ]
        self.names = list(dict.fromkeys(name for t in self.tables for name in t.columns))
        self.shared = [name for name in self.names if all(name in t.columns for t in self.tables)]
        self.notes = list(dict.fromkeys(note for table in self.tables for note in table.notes))
        self._model, self._by_name, self._hints = model, by_name, hints
        self._guesses: dict[tuple[str, str | None], Guess] = {}
        self.declared = {
            self.resolve("types", [name])[0]: arguments.one_of(
                f"The type of {quoted(name)}", kind, _TYPES
            )
            for name, kind in hints.kinds.items()
        }
        self._own_codes: dict[str, tuple[str, ...]] = {}
        for name, codes in hints.own_codes:
            # A code such as "n=a" only looks as if it named a column.
            whole = f"{name}={''.join(codes)}"
            if find_name(name, self.names) or not self._holds(whole):
                (column,) = self.resolve("missing", [name])
                self._own_codes[column] = self._own_codes.get(column, ()) + codes

    def _holds(self, code: str) -> bool:
        raws = (raw for table in self.tables for raw in table.columns.values() if raw.is_text)
        return any(code in raw.labels for raw in raws)

    def resolve(self, argument: str, wanted: Names, *, shared: bool = False) -> list[str]:
        """The columns that an argument names. With `shared`, all tables must have them."""
        found = []
        for name in (
            [wanted] if isinstance(wanted, str) or not isinstance(wanted, Iterable) else wanted
        ):
            match = find_name(name, self.names)
            if not match or (shared and match not in self.shared):
                where = " that both tables have" if match else ""
                raise InputError(
                    f"{option(argument)} names {quoted(name)}, which is not a column{where}. "
                    f"Choose from {listed(self.shared, 12)}."
                )
            found.append(match)
        return found

    def guess(self, name: str, declared: str | None = None) -> Guess:
        """What a shared column holds; or how it reads as the `declared` kind."""
        if (name, declared) not in self._guesses:
            own, hints = self._own_codes.get(name), self._hints
            codes = hints.codes + (own or ())
            given = Field(name, "number", False, codes, own != (), dayfirst=hints.dayfirst)
            kind = declared or self.declared.get(name)
            self._guesses[name, declared] = guess(given, self.tables, kind, self._by_name)
        return self._guesses[name, declared]

    def column(self, name: str, declared: str | None = None) -> Column:
        """A shared column's values, one table's after another's."""
        field = self.guess(name, declared).field
        first, *others = parts = [field.read(table) for table in self.tables]
        values = np.concatenate([part.values for part in parts]) if others else first.values
        return replace(first, values=values, flaw=next(filter(None, (p.flaw for p in parts)), None))

    def notes_on(self, names: Collection[str]) -> list[str]:
        """What was guessed about the columns that are used."""
        notes = [note for name in names for note in self.guess(name).notes]
        for table in self.tables:
            codes = {code for name in names for code in self._codes_in(name, table)}
            if codes:
                notes.append(f"In {table.name}, {listed(sorted(codes))} was read as missing.")
        return list(dict.fromkeys(notes))

    def _codes_in(self, name: str, table: Table) -> set[str]:
        """The codes for a missing value, but for stray words, which have a note of their own."""
        field = self.guess(name).field
        strays = {*field.missing} - {*self._hints.codes, *self._own_codes.get(name, ())}
        return field.codes_in(table) - strays

    def split(self, pooled: NDArray[Any]) -> list[NDArray[Any]]:
        """Each table's part of an array with an entry for each pooled row."""
        return np.split(pooled, np.cumsum([len(table) for table in self.tables[:-1]]))

    def labels(self, argument: str, name: str) -> NDArray[Any]:
        """A label for each pooled row, from the column that `groups` or `strata` names."""
        if any("embedding" in table.columns[name].shapes for table in self.tables):
            raise InputError(
                f"{option(argument)} must name a column with one label a row, but {quoted(name)} "
                "holds lists."
            )
        column = self.column(name, "category")
        for table, missing in zip(self.tables, self.split(column.missing), strict=True):
            if missing.any():
                raise InputError(
                    f"{table.place(int(missing.argmax()))}: column {quoted(name)} is missing its "
                    f"value, but {option(argument)} needs a label for every row. Fill it in or "
                    "drop the row."
                )
        return column.values

    def require_same_columns(self, but_for: Iterable[str] = ()) -> None:
        """Refuse tables of which only some have a column, or in which one has changed its type."""
        called = " and ".join(table.name for table in self.tables[:2])
        if unshared := sorted({*self.names} - {*self.shared, *but_for}):
            raise InputError(
                f"{called} must have the same columns, but only one has {unshared}. Select the "
                "same columns from all, or use compare(), which reports such changes."
            )
        self.require_one_type(self.shared)

    def require_one_type(self, names: Iterable[str]) -> None:
        """Refuse any of these columns that has changed its type."""
        for name in names:
            if not self.guess(name).is_compatible:
                held = " and ".join(dict.fromkeys(filter(None, self.guess(name).contents)))
                raise InputError(
                    f"Column {quoted(name)} holds {held} in different samples. Give it one type, "
                    "or use compare(), which reports such changes."
                )

    def schema(self, names: Iterable[str] | None = None) -> Schema:
        """The schema of the shared columns, or of some of them."""
        fields = {
            name: self.guess(name).field for name in (self.shared if names is None else names)
        }
        keys = tuple(self._model.keys.get(name, name) for name in fields)
        return Schema(fields, keys, self._model.has_header)
