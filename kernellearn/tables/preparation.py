"""From tables as they were read to the matrix and the design that a test takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.arrays import Floats, Indices
from kernellearn.columns.column import Column
from kernellearn.columns.for_tests import encoding_for_tests
from kernellearn.columns.schema import Pool
from kernellearn.columns.selection import Selection
from kernellearn.columns.table import Table
from kernellearn.errors import InputError
from kernellearn.messages import option
from kernellearn.tables.settings import Settings


class Encoded(NamedTuple):
    """The matrix, with the `positions` and `sources` of its encoding."""

    matrix: Floats
    positions: dict[str, Indices]
    sources: list[int] | None = None


@dataclass(frozen=True)
class Prepared:
    """Tables that are ready to be tested. Every array has their rows one table after another.

    Attributes:
        columns: The cells of the columns to compare.
        labels: The rows' "groups" and "strata", where the caller named such columns.
        left_out: The reason for each column that is not compared.
        changes: What became of each column that was lost, new, emptied, filled or retyped.
        ids: The rows' labels in each column that was left out as IDs.
    """

    tables: Sequence[Table]
    columns: dict[str, Column]
    encoded: Encoded
    labels: dict[str, NDArray[Any]]
    left_out: dict[str, str]
    changes: dict[str, str]
    notes: list[str]
    ids: dict[str, NDArray[Any]]

    def pair(self, first: int, second: int) -> "Prepared":
        """Two of several parts of one table, without the notes that concern all."""
        ends = np.cumsum([0, *map(len, self.tables)])
        rows = np.r_[ends[first] : ends[first + 1], ends[second] : ends[second + 1]]
        x, y = self.tables[first], self.tables[second]
        # Parts of one table have the same columns and types, but a part may lack all values.
        empty = {n: [t.columns[n].blanks((), True).all() for t in (x, y)] for n in self.changes}
        return replace(
            self,
            tables=[x, y],
            changes={
                name: "filled" if a else "emptied" for name, (a, b) in empty.items() if a != b
            },
            columns={name: column.take(rows) for name, column in self.columns.items()},
            encoded=self.encoded._replace(matrix=self.encoded.matrix[rows]),
            labels={argument: labels[rows] for argument, labels in self.labels.items()},
            notes=[],
            ids={name: labels[rows] for name, labels in self.ids.items()},
        )


def prepare(sources: Sequence[Any], settings: Settings) -> Prepared:
    """Read, match, type and encode two tables, or any number of parts of one."""
    named = (("y" if at else "x", source) for at, source in enumerate(sources))
    pool = Pool(named, settings.hints, progress=settings.progress)
    if len(short := min(pool.tables, key=len)) < 2:
        raise InputError(f"{short.name} has only one row; a comparison needs at least two.")
    design = {
        argument: pool.resolve(argument, name, shared=True)[0]
        for argument, name in (("groups", settings.groups), ("strata", settings.strata))
        if name is not None
    }
    labels = {argument: _labels(pool, argument, name) for argument, name in design.items()}
    chosen = Selection(pool, [*design.values()], settings.ignore, settings.only)
    encoding = encoding_for_tests(pool.schema(chosen.columns), chosen.columns, chosen.notes)
    encoded = Encoded(encoding.matrix(chosen.columns), encoding.positions, encoding.sources)
    return Prepared(
        pool.tables,
        chosen.columns,
        encoded,
        labels,
        chosen.left_out,
        chosen.changes,
        chosen.notes,
        chosen.ids,
    )


def _labels(pool: Pool, argument: str, name: str) -> NDArray[Any]:
    labels = pool.labels(argument, name)
    first, *others = sides = [set(side) for side in pool.split(labels)]
    if argument == "groups" and min(map(len, sides)) < 2:
        raise InputError(
            f"{option('groups')} leaves a table with a single group, and a comparison needs at "
            "least two in each. Add data, or choose a finer column."
        )
    if argument == "strata" and all(map(first.isdisjoint, others)):
        raise InputError(
            f"No value of {name!r} occurs in both tables, so {option('strata')} leaves "
            "nothing to compare. Choose a column whose values both tables share."
        )
    return labels
