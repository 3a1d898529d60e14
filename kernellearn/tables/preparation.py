"""From tables as they were read to the matrix and the design that a test takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.errors import InputError
from kernellearn.io.frames import _codes, load
from kernellearn.io.table import Column, Table
from kernellearn.messages import option, quoted
from kernellearn.tables.encoding import Encoded, encode
from kernellearn.tables.matching import match_columns
from kernellearn.tables.pooling import Pool
from kernellearn.tables.selection import Selection
from kernellearn.tables.settings import Settings


@dataclass(frozen=True)
class Prepared:
    """Tables that are ready to be tested. Every array has their rows one table after another.

    Attributes:
        columns: The cells of the columns to compare.
        labels: The rows' "groups" and "strata", where the caller named such columns.
        left_out: The reason for each column that is not compared.
        changes: What became of each column that was lost, new, emptied, filled or retyped.
    """

    tables: Sequence[Table]
    columns: dict[str, Column]
    encoded: Encoded
    labels: dict[str, NDArray[Any]]
    left_out: dict[str, str]
    changes: dict[str, str]
    notes: list[str]

    def pair(self, first: int, second: int) -> "Prepared":
        """Two of several parts of one table, without the notes that concern all."""
        ends = np.cumsum([0, *map(len, self.tables)])
        rows = np.r_[ends[first] : ends[first + 1], ends[second] : ends[second + 1]]
        x, y = self.tables[first], self.tables[second]
        # Parts of one table have the same columns and types, but a part may lack all values.
        empty = {name: [t.columns[name].missing.all() for t in (x, y)] for name in self.changes}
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
        )


def prepare(sources: Sequence[Any], settings: Settings) -> Prepared:
    """Read, match, type and encode two tables, or any number of parts of one."""
    tables = [
        load(source, "y" if at else "x", None, settings.progress, _codes(settings.missing))
        for at, source in enumerate(sources)
    ]
    if len(short := min(tables, key=len)) < 2:
        raise InputError(f"{short.name} has only one row; a comparison needs at least two.")
    notes = list(dict.fromkeys(note for table in tables for note in table.notes))
    pool = Pool(match_columns(tables[0], tables[1], notes) if len(tables) == 2 else tables, notes)
    _check_missing(pool, _codes(settings.missing))
    design = {
        argument: pool.resolve(argument, name, shared=True)[0]
        for argument, name in (("groups", settings.groups), ("strata", settings.strata))
        if name is not None
    }
    labels = {argument: _labels(pool, argument, name) for argument, name in design.items()}
    chosen = Selection(pool, settings.ignore, settings.only, settings.types, [*design.values()])
    encoded = encode(chosen.columns, notes)
    return Prepared(
        pool.tables, chosen.columns, encoded, labels, chosen.left_out, chosen.changes, notes
    )


def _check_missing(pool: Pool, codes: Sequence[str]) -> None:
    """Refuse COLUMN=CODE for a column that does not exist, unless cells held that whole text."""
    for code in codes:
        if (name := code.rpartition("=")[0]) and not any(quoted(code) in n for n in pool.notes):
            pool.resolve("missing", name, shared=False)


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
