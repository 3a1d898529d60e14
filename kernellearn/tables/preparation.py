"""From tables as they were read to the matrix and the design that a test takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kernellearn.arrays import Mask
from kernellearn.columns.for_tests import encoding_for_tests
from kernellearn.columns.schema import TablePool
from kernellearn.columns.selection import ColumnSelection
from kernellearn.columns.sentinels import without_codes
from kernellearn.columns.table import Table
from kernellearn.errors import InputError
from kernellearn.inference.adjustment.covariates import Covariates
from kernellearn.inference.inputs import Inputs
from kernellearn.messages import option, quoted
from kernellearn.samples import Sample
from kernellearn.tables.settings import ComparisonSettings


@dataclass(frozen=True, eq=False, kw_only=True)
class PreparedTables(Inputs):
    """Tables that are ready to be tested, with what became of the columns that are not.

    Attributes:
        left_out: The reason for each column that is not compared.
        changes: What became of each column that was lost, new, emptied, filled or retyped.
        present: Which rows have a value, for each column that was emptied or filled.
        covariates: What the comparison is to be adjusted for.
    """

    tables: Sequence[Table]
    left_out: dict[str, str]
    changes: dict[str, str]
    present: dict[str, Mask]
    covariates: Covariates | None

    def pair(self, first: int, second: int) -> "PreparedTables":
        """Two of several parts of one table, without the notes that concern all."""
        ends = np.cumsum([0, *map(len, self.tables)])
        rows = np.r_[ends[first] : ends[first + 1], ends[second] : ends[second + 1]]
        x, y = self.tables[first], self.tables[second]
        # Parts of one table have the same columns and types, but a part may lack all values.
        present = {name: own[rows] for name, own in self.present.items()}
        filled = {name: (own[: len(x)].any(), own[len(x) :].any()) for name, own in present.items()}
        return replace(
            self,
            points=self.points[rows],
            sizes={"x": len(x), "y": len(y)},
            groups=None if self.groups is None else self.groups[rows],
            strata=None if self.strata is None else self.strata[rows],
            notes=(),
            ids={name: labels[rows] for name, labels in self.ids.items()},
            columns={name: column.take(rows) for name, column in self.columns.items()},
            tables=[x, y],
            changes={n: "emptied" if a else "filled" for n, (a, b) in filled.items() if a != b},
            present=present,
            covariates=self.covariates and self.covariates.take(rows),
        )

    def require_a_design(self) -> None:
        """Refuse two tables whose groups or strata leave nothing to compare."""
        x, y = self.tables
        if self.groups is not None and min(len({*g}) for g in np.split(self.groups, [len(x)])) < 2:
            raise InputError(
                f"{option('groups')} leaves a table with a single group, and a comparison needs at "
                "least two in each. Add data, or choose a finer column."
            )
        if self.strata is not None and {*self.strata[: len(x)]}.isdisjoint(self.strata[len(x) :]):
            raise InputError(
                f"{x.name} and {y.name} have no stratum in common, so {option('strata')} leaves "
                "nothing to compare. Choose a column whose values both share."
            )


def prepare(
    sources: Sequence[Any], settings: ComparisonSettings, names: Sequence[str] = "xy"
) -> PreparedTables:
    """Read, match, type and encode two tables, or any number of parts of one."""
    tables = ((names[min(at, len(names) - 1)], source) for at, source in enumerate(sources))
    pool = TablePool(tables, settings.hints, progress=settings.progress)
    if len(short := min(pool.tables, key=len)) < 2:
        raise InputError(f"{short.name} has only one row; a comparison needs at least two.")
    design = {
        argument: pool.resolve(argument, name, shared=True)[0]
        for argument, name in (("groups", settings.groups), ("strata", settings.strata))
        if name is not None
    }
    labels = [
        pool.labels(key, design[key]) if key in design else None for key in ("groups", "strata")
    ]
    named = () if settings.covariates is None else settings.covariates
    held = [n for n in pool.resolve("covariates", named, shared=True) if n not in design.values()]
    chosen = ColumnSelection(
        pool, [*design.values()], settings.ignore, settings.only, covariates=held
    )
    chosen.notes += pool.notes_on(held)
    covariates = _covariates(pool, held, chosen.notes) if held else None
    # A report calls every column by its tidy name.
    schema = replace(pool.schema(chosen.columns), keys=tuple(chosen.columns))
    called = "xy" if len(sources) == 2 else map(str, range(len(sources)))
    return PreparedTables.encoded(
        chosen,
        schema,
        called,
        *labels,
        tables=pool.tables,
        left_out=chosen.left_out,
        changes=chosen.changes,
        present=chosen.present,
        covariates=covariates,
    )


def _covariates(pool: TablePool, names: list[str], notes: list[str]) -> Covariates:
    pool.require_one_type(names)
    # Codes under a name such as "site_id" are categories, though they may be spelled as numbers.
    kinds = {name: "category" if pool.guess(name).field.is_id else None for name in names}
    columns = {name: pool.column(name, kind).checked() for name, kind in kinds.items()}
    for name in (name for name in names if columns[name].kind == "number"):
        values, codes = without_codes(columns[name].values)
        if codes:
            columns[name] = replace(columns[name], values=values)
            notes.append(f"In the covariate {quoted(name)}, {codes} was read as missing.")
    encoding = encoding_for_tests(replace(pool.schema(columns), keys=(*columns,)), columns, [])
    points = Sample.of(encoding.of_matrix(encoding.matrix(columns)))
    return Covariates.of(Inputs(points, {}, encoding=encoding, columns=columns))
