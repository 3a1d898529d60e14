"""Sorted values of many columns, in which all cells of a table are looked up by one call."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.pairs.jit import compiled
from kernellearn.samples import Floats, Indices

BLANK = -np.inf
"""What stands for a blank where it has to be sorted, or compared with others."""


@dataclass(frozen=True, eq=False)
class Knots:
    """A rising run of `values` for each of some `columns`. Each run ends with infinity."""

    columns: Indices
    starts: Indices
    values: Floats

    @classmethod
    def of(cls, columns: Sequence[int] | Indices, runs: Sequence[Floats]) -> "Knots":
        """From finite runs, or runs that start with `BLANK`."""
        starts = np.cumsum([0, *(len(run) + 1 for run in runs)])
        values = np.concatenate([[], *(np.append(run, np.inf) for run in runs)])
        return cls(np.array(columns, np.intp), starts, values)

    @property
    def sizes(self) -> Indices:
        """The length of each run."""
        return np.diff(self.starts)

    def above(self, table: Floats) -> NDArray[np.int32]:
        """For each cell of the `columns`, the place in `values` of the first knot not below it."""
        return _above(np.ascontiguousarray(table.T[self.columns]), self.starts, self.values).T

    def equal(self, table: Floats) -> NDArray[np.int32]:
        """Each cell's own place in its run. All values that are no knots share the last place."""
        places = self.above(table)
        found = self.values[places] == with_blanks(table[:, self.columns])
        return (np.where(found, places, self.starts[1:] - 1) - self.starts[:-1]).astype(np.int32)


def with_blanks(cells: Floats) -> Floats:
    """`cells` with `BLANK` in place of NaN."""
    return np.fmax(cells, BLANK)


@compiled
def _above(cells: Floats, starts: Indices, values: Floats) -> NDArray[Any]:
    places = np.empty(cells.shape, np.int32)
    for k in range(len(cells)):
        own, found, count = cells[k], places[k], starts[k + 1] - starts[k]
        for i in range(len(own)):
            found[i] = starts[k]
        # All rows are bisected in step and without a branch, so that none waits for another.
        while count > 1:
            half = count // 2
            for i in range(len(own)):
                found[i] += half * (values[np.uint32(found[i] + half - 1)] < own[i])
            count -= half
    return places
