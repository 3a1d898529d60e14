"""Which columns of a pool are compared and as what, and why the others are not."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.io.table import Column
from kernellearn.messages import listed, option, quoted
from kernellearn.tables.dates import as_dates, numbers_as_dates, spells_dates
from kernellearn.tables.kinds import TYPE_OPTION, TYPES, as_declared, as_guessed
from kernellearn.tables.omissions import DATES, IDS, INDEX, Omission, is_index, omission
from kernellearn.tables.pooling import Names, Pool, content, pooled
from kernellearn.tables.sentinels import sentinel_notes


class Selection:
    """Every column of a pool ends up either in `columns` or in `left_out`.

    Attributes:
        columns: The pooled cells of the columns to compare.
        left_out: The reason for each of the others.
        changes: The columns that were "lost", "new", "emptied", "filled" or "retyped" from the
            first table to the second. Those that the user left out are not looked at.
    """

    def __init__(
        self, pool: Pool, ignore: Names | None, only: Names | None, types: Any, design: list[str]
    ) -> None:
        self.pool, self.notes = pool, pool.notes
        self.columns: dict[str, Column] = {}
        self.left_out: dict[str, str] = {}
        self.changes: dict[str, str] = {}
        self._omitted: dict[str, Omission] = {}

        kinds = _declared_kinds(pool, types)
        ignored = [] if ignore is None else pool.resolve("ignore", ignore, shared=False)
        wanted = set(pool.names if only is None else pool.resolve("only", only, shared=True))
        self._leave_out_unmatched(wanted - {*ignored}, ignored)
        unwanted = [name for name in pool.shared if name not in wanted and name not in design]
        self._leave_out([*ignored, *unwanted], "as asked", "Left out as asked", most=20)
        self._leave_out(design, "groups or strata", "Not compared, as they define groups or strata")
        for name in pool.shared:
            if name not in self.left_out:
                self._consider(name, kinds.get(name), insist=only is not None)
        self._leave_out_omitted()
        for name, column in self.columns.items():
            self._settle(name, column, kinds.get(name))

    def _leave_out(self, names: list[str], reason: str, note: str, most: int | None = None) -> None:
        if names:
            self.left_out |= dict.fromkeys(names, reason)
            self.notes.append(f"{note}: {listed(dict.fromkeys(names), most)}.")

    def _leave_out_unmatched(self, watched: set[str], ignored: list[str]) -> None:
        expected = {*self.pool.shared, *ignored}
        for table, change in zip(self.pool.tables, ("lost", "new"), strict=False):
            alone = [name for name in table.columns if name not in expected]
            self._omitted |= {name: INDEX for name in alone if is_index(name)}
            alone = [name for name in alone if not is_index(name)]
            self.changes |= {name: change for name in alone if name in watched}
            self._leave_out(
                alone, f"only in {table.name}", f"Left out, as only {table.name} has them"
            )

    def _consider(self, name: str, kind: str | None, *, insist: bool) -> None:
        """Pool one column, unless it is to be left out. With `insist`, no guess leaves it out."""
        tables = self.pool.tables
        parts = [as_declared(table, name, kind) for table in tables]
        empty = [part.missing.all() for part in parts]
        if any(empty) and not all(empty):
            self.changes[name] = "filled" if empty[0] else "emptied"
        if kind not in ("category", "text"):
            parts = _with_numbers_as_dates(name, parts)
        filled = [part for part, is_empty in zip(parts, empty, strict=True) if not is_empty]
        dated = kind == "date" or (bool(filled) and all(map(_holds_dates, filled)))
        if not insist and (kind in ("id", "date") or (dated and kind is None)):
            self._omitted[name] = INDEX if is_index(name) else IDS if kind == "id" else DATES
            return
        if dated and kind not in ("category", "text"):
            parts = self._as_dates(name, parts)
        column = pooled(parts)
        if not any(empty) and kind not in ("category", "text"):
            self._note_retyping(name, parts, column)
        if column is None:
            self.left_out[name] = "changed type"
            return
        self.columns[name] = column
        rows = [table.rows for table in tables]
        if not insist and kind is None and (why := omission(name, column, rows)):
            self._omitted[name] = why

    def _as_dates(self, name: str, parts: Sequence[Column]) -> list[Column]:
        dates = [as_dates(name, p, self.notes) if p.kind == "text" else p for p in parts]
        return [p.as_text() for p in parts] if any(p.kind == "text" for p in dates) else dates

    def _note_retyping(self, name: str, parts: Sequence[Column], column: Column | None) -> None:
        (x, y, *_), before, after = self.pool.tables, content(parts[0]), content(parts[1])
        # Parts of one table differ only by which of its values they happen to hold.
        if (before != after and parts[0].kind != parts[1].kind) or column is None:
            self.changes[name] = "retyped"
            self.notes.append(
                f"Column {quoted(name)} changed type: it holds {before} in {x.name} and {after} in "
                f"{y.name}. It was {f'compared as {column.kind}' if column else 'left out'}."
            )

    def _leave_out_omitted(self) -> None:
        omitted = self._omitted
        if self.columns.keys() <= omitted.keys():
            if doubtful := [name for name, why in omitted.items() if why.tentative]:
                self.notes.append(
                    "Compared, as no other column remains, although they look like row numbers "
                    f"or constants: {listed(doubtful)}."
                )
            omitted = {name: why for name, why in omitted.items() if not why.tentative}
        by_reason = defaultdict(list)
        for name, why in omitted.items():
            by_reason[why.reason].append(name)
            self.columns.pop(name, None)
        if not self.columns and omitted:
            reasons = "; ".join(f"{listed(names, 4)} as {why}" for why, names in by_reason.items())
            raise InputError(
                f"No column is left to compare, having left out {reasons}. To compare such "
                f"columns, name them with {option('only')}, or give their kind with {TYPE_OPTION}."
            )
        if not self.columns:
            raise InputError(f"No column is left to compare. {' '.join(self.notes[-3:])}".strip())
        for reason, names in by_reason.items():
            self._leave_out(names, reason, f"Left out as {reason}")

    def _settle(self, name: str, column: Column, kind: str | None) -> None:
        """Give a compared column its final kind, and note what is odd about its cells."""
        if kind == "text":
            column = Column("free text", column.values)
        elif kind != "number":
            column = as_guessed(name, column, self.notes)
        self.columns[name] = column.checked()
        if column.kind != "numbers":
            return
        self.notes += sentinel_notes(name, column.values)
        for table in self.pool.tables:
            if (own := table.columns[name]).spelled is not None:
                strays = dict.fromkeys(filter(None, own.spelled[own.missing]))
                self.notes.append(
                    f"In {table.name}, column {quoted(name)} was read as numbers, and "
                    f"{listed(strays, 3)} as missing."
                )


def _holds_dates(column: Column) -> bool:
    return column.kind == "dates" or spells_dates(column)


def _with_numbers_as_dates(name: str, parts: list[Column]) -> list[Column]:
    """Where one table has dates and the other numbers, those may be dates in another spelling."""
    is_number = [part.kind == "numbers" and not part.missing.all() for part in parts]
    if not any(is_number) or not (model := next(filter(_holds_dates, parts), None)):
        return parts
    model = as_dates(name, model, []) if model.kind == "text" else model
    return [
        (numbers_as_dates(part, model) or part) if numeric else model
        for part, numeric in zip(parts, is_number, strict=True)
    ]


def _declared_kinds(pool: Pool, types: Any) -> dict[str, str]:
    if types is None:
        return {}
    if not isinstance(types, Mapping):
        raise InputError(
            f"types must map columns to kinds, as in {{'postcode': 'category'}}, got {types!r}."
        )
    kinds = [arguments.one_of(f"The type of {quoted(n)}", kind, TYPES) for n, kind in types.items()]
    return dict(zip(pool.resolve("types", types, shared=False), kinds, strict=True))
