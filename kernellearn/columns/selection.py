"""Which columns of a pool are compared and as what, and why the others are not."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kernellearn.arrays import Floats, Mask
from kernellearn.columns.column import Column
from kernellearn.columns.exports import moving_with_export
from kernellearn.columns.guess import TYPE_OPTION
from kernellearn.columns.names import is_index
from kernellearn.columns.omissions import DATES, IDS, INDEX, NESTED, Omission, moments, omission
from kernellearn.columns.precision import at_precision, stored_bits
from kernellearn.columns.schema import Names, TablePool
from kernellearn.columns.sentinels import sentinel_notes
from kernellearn.errors import InputError
from kernellearn.messages import listed, option, quoted

_WORDS = {"number": "numbers", "category": "text", "text": "free text", "nested": "text"}


class ColumnSelection:
    """Every column of a pool ends up either in `columns` or in `left_out`.

    Attributes:
        columns: The pooled cells of the columns to compare.
        left_out: The reason for each of the others.
        changes: The columns that were "lost", "new", "emptied", "filled" or "retyped" from the
            first table to the second. Those that the user left out are not looked at.
        present: Which pooled rows have a value, for each column that was emptied or filled.
        ids: Each pooled row's label, or None, in the columns that were left out as IDs.
        times: Each pooled row's seconds in the columns that were left out as dates.
    """

    def __init__(
        self,
        pool: TablePool,
        design: list[str],
        ignore: Names | None = None,
        only: Names | None = None,
        *,
        is_comparison: bool = True,
        covariates: Sequence[str] = (),
    ) -> None:
        self.pool, self.notes = pool, list(pool.notes)
        self.columns: dict[str, Column] = {}
        self.left_out: dict[str, str] = {}
        self.changes: dict[str, str] = {}
        self.present: dict[str, Mask] = {}
        self.times: dict[str, Floats] = {}
        self._omitted: dict[str, Omission] = {}

        ignored = [] if ignore is None else pool.resolve("ignore", ignore)
        wanted = set(pool.names if only is None else pool.resolve("only", only, shared=True))
        self._leave_out_unmatched(wanted - {*ignored}, ignored)
        self.left_out |= dict.fromkeys(covariates, "covariates")
        used = {*wanted, *design, *covariates}
        unwanted = [name for name in pool.shared if name not in used]
        self._leave_out([*ignored, *unwanted], "as asked", "Left out as asked", most=20)
        self._leave_out(design, "groups or strata", "Not compared, as they define groups or strata")
        for name in pool.shared:
            if name not in self.left_out:
                self._consider(name, insist=only is not None)
        candidates = dict(self.columns)
        if is_comparison and only is None:
            self._omit_dates_of_export()
        if not is_comparison:
            # Times and counts are variables like any other, and so is an ID that stands alone.
            naming = IDS.reason, INDEX.reason, NESTED.reason
            ids = [name for name, why in self._omitted.items() if why.reason in naming]
            self._omitted = {
                name: self._omitted[name] for name in ids if len(ids) < len(candidates)
            }
        self._leave_out_omitted()
        self.ids = {
            name: candidates[name].as_categories().values
            for name, reason in self.left_out.items()
            if reason == IDS.reason
        }
        self.notes += pool.notes_on(self.columns)
        for name, column in self.columns.items():
            if column.checked().kind == "number":
                self.notes += sentinel_notes(name, column.values)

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

    def _consider(self, name: str, *, insist: bool) -> None:
        """Pool one column, unless it is to be left out. With `insist`, no guess leaves it out."""
        pool, guess, declared = self.pool, self.pool.guess(name), self.pool.declared.get(name)
        (x, y, *_), (before, after, *_) = pool.tables * 2, guess.contents * 2
        if None in guess.contents and any(guess.contents):
            self.changes[name] = "emptied" if before else "filled"
        elif (
            before != after
            and not declared
            and not ({before, after} == {"numbers", "text"} and self._may_be_one_mixture(name))
            and (guess.field.kind != "date" or not guess.is_compatible)
        ):
            self.changes[name] = "retyped"
            fate = f"compared as {_WORDS[guess.field.kind]}" if guess.is_compatible else "left out"
            self.notes.append(
                f"Column {quoted(name)} changed type: it holds {before} in {x.name} and {after} in "
                f"{y.name}. It was {fate}."
            )
        if not guess.is_compatible:
            self.left_out[name] = "changed type"
            return
        column = pool.column(name)
        if column.kind in ("number", "embedding"):
            bits = min(stored_bits(column.values), *(t.columns[name].bits for t in pool.tables))
            column = replace(column, values=at_precision(column.values, bits))
        self.columns[name] = column
        if self.changes.get(name) in ("emptied", "filled"):
            self.present[name] = ~column.missing
        why = IDS if declared == "id" else None
        if declared is None:
            why = omission(guess.field, column, [t.rows for t in pool.tables])
        if why and not insist:
            self._omitted[name] = why

    def _omit_dates_of_export(self) -> None:
        dates = {
            name: self.pool.split(seconds)
            for name, column in self.columns.items()
            if self.pool.declared.get(name) in (None, "date")
            and (seconds := moments(self.pool.guess(name).field, column)) is not None
        }
        # Unless two tables have dates, nothing shows whether they move.
        alone = [n for n, sides in dates.items() if sum(np.isfinite(s).any() for s in sides) < 2]
        moving = moving_with_export(dates)
        self.times = {name: np.concatenate(dates[name]) for name in moving}
        self._omitted |= dict.fromkeys([*moving, *alone], DATES)

    def _may_be_one_mixture(self, name: str) -> bool:
        """Whether chance may have given one table most of a column's numerals, as among codes."""
        from scipy.stats import fisher_exact

        sides = [table.columns[name] for table in self.pool.tables[:2]]
        present = self.pool.split(~self.pool.column(name).missing)
        counts = [
            np.bincount(raw.shapes.get("number", rows & False)[rows], minlength=2)
            for raw, rows in zip(sides, present, strict=False)
        ]
        is_clean_cut = all(rows.all() for rows in present) and np.count_nonzero(counts) == 2
        return not is_clean_cut and bool(fisher_exact(counts).pvalue > 0.001)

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
