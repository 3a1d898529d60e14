"""Resamplers that put rows in a new order: for independence, and for more than two samples."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, permutations, product
from typing import NamedTuple

import numpy as np

from kernellearn.pairs.labellings import Labellings
from kernellearn.resampling.base import Resampler
from kernellearn.samples import Indices

_CELLS_AT_ONCE = 1 << 20


class Orders(NamedTuple):
    """Orders of the rows, the observed one first. They are made on demand, to save memory.

    Attributes:
        total: The number of orders.
        between: Gives the orders from a start to a stop, one in each row of an array.
    """

    total: int
    between: Callable[[int, int], Indices]

    def lots(self, size: int) -> list[tuple[int, int]]:
        """Starts and stops that cover all orders, `size` at a time."""
        size = max(size, 1)
        return [(start, min(start + size, self.total)) for start in range(0, self.total, size)]


class Reorderings(Resampler[Orders]):
    """Units trade places, row for row, with units of their own size and stratum."""

    def __init__(self, units: Indices, strata: Indices) -> None:
        """`units` has each row's unit, and `strata` each unit's stratum."""
        sizes = np.bincount(units)
        kinds = np.unique(strata * (sizes.max() + 1) + sizes, return_inverse=True)[1]
        # The units stand in one line, kind after kind, and so do their rows.
        line = np.argsort(kinds, kind="stable")
        self._kinds, self._places = kinds[line], line.argsort()[units]
        self._rows = np.argsort(self._places, kind="stable")
        self._starts = np.cumsum(sizes[line]) - sizes[line]
        self._offsets = self._rows.argsort() - self._starts[self._places]

    def count(self, at_most: int) -> int:
        """The number of orders, or `at_most` if that is less."""
        total = 1
        for size in np.bincount(self._kinds).tolist():
            # 20! is beyond any number of resamples.
            total = min(total * math.factorial(min(size, 20)), at_most)
        return total

    def enumerate(self, at_most: int) -> Orders | None:
        if self.count(at_most + 1) > at_most:
            return None
        kinds = np.split(np.arange(len(self._kinds)), np.cumsum(np.bincount(self._kinds))[:-1])
        lines = np.array([[*chain(*choice)] for choice in product(*map(permutations, kinds))])
        return Orders(len(lines), lambda start, stop: self._of_rows(lines[start:stop]))

    def draw(self, count: int, rng: np.random.Generator) -> Orders:
        seed, units = int(rng.integers(2**63)), len(self._kinds)

        def between(start: int, stop: int) -> Indices:
            lots = np.random.default_rng([seed, start]).random((stop - start, units))
            lines = np.argsort(self._kinds + lots / 2, axis=1)
            if start == 0:
                lines[0] = np.arange(units)
            return self._of_rows(lines)

        return Orders(1 + count, between)

    def _of_rows(self, lines: Indices) -> Indices:
        return np.asarray(self._rows[self._starts[lines[:, self._places]] + self._offsets])


@dataclass(frozen=True)
class Assignments(Resampler[list[Labellings]]):
    """Units are dealt out to all samples anew, within their strata. Each sample gets a labelling.

    Attributes:
        row_units: Each row's unit.
        strata: Each unit's stratum.
        sides: Each unit's sample.
    """

    row_units: Indices
    strata: Indices
    sides: Indices

    def units(self, rows: int) -> Indices:
        return self.row_units

    def draw(self, count: int, rng: np.random.Generator) -> list[Labellings]:
        orders = Reorderings(np.arange(len(self.sides)), self.strata).draw(count, rng)
        sides = self.sides.astype(np.min_scalar_type(self.sides.max()))
        lots = orders.lots(_CELLS_AT_ONCE // len(sides))
        dealt = np.concatenate([sides[orders.between(*lot)] for lot in lots]).T.copy()
        # Statistics expect the smaller side to be the marked one.
        return [
            Labellings.of(dealt == side if 2 * size <= len(sides) else dealt != side)
            for side, size in enumerate(np.bincount(self.sides))
        ]
