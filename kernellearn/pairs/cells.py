"""Filters on the counts of marked rows in the cells of a grid, for every labelling."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.pairs.filters import Filters, Singles
from kernellearn.pairs.labellings import LANES, Labellings, aligned_singles
from kernellearn.pairs.tiling import Tiling
from kernellearn.samples import Floats, Indices


class Responses(NamedTuple):
    """What banks of filters find, with the shape (banks, subsets, labellings).

    Attributes:
        peaks: The largest z² of a bank's filters.
        energies: The sum of their z².
        expected: Its mean if the rows are independent, for all labellings alike.
    """

    peaks: Singles
    energies: Singles
    expected: Singles


@dataclass(frozen=True)
class Tally:
    """Counts rows under all labellings. Every row counts once, also where units have several.

    Attributes:
        units: Each row's unit.
        rates: The share of the labellings that mark each row.
        marks: A (rows, labellings) array if plain NumPy is to count; None for compiled code.
    """

    labellings: Labellings
    units: Indices
    rates: Floats
    marks: Singles | None

    @classmethod
    def of(cls, labellings: Labellings, tiling: Tiling, compiled: bool) -> "Tally":
        """The tally of the rows of `tiling`."""
        units = np.empty_like(tiling.units)
        units[tiling.rows] = tiling.units
        marks = None if compiled else labellings.marks(units, np.float32)
        return cls(labellings, units, labellings.rates()[units], marks)

    def scan(self, levels: NDArray[np.uint8], subsets: Indices, filters: Filters) -> Responses:
        """Apply `filters` to the grid of each of `subsets`, which are rows of columns of `levels`.

        `levels` has the shape (columns, rows). Counts are centred on their means over the
        labellings.
        """
        scan = self._scan_compiled if self.marks is None else self._scan_with_numpy
        (peaks, energies), mean_squares = scan(levels, subsets, filters)
        expected = np.add.reduceat(mean_squares, filters.program.banks[:-1], axis=1)
        return Responses(peaks, energies, expected.T[:, :, None].clip(1e-9))

    def _scan_compiled(
        self, levels: NDArray[np.uint8], subsets: Indices, filters: Filters
    ) -> tuple[Singles, Singles]:
        from kernellearn.pairs import cell_loops
        from kernellearn.pairs.vectors import WIDTH

        cells, program, splits = filters.powers.shape[1], filters.program, len(self.labellings)
        grids = cell_loops.Grids(np.ascontiguousarray(levels), subsets.copy(), filters.radix)
        sizes, means = np.zeros((2, len(subsets), cells))
        cell_loops.add_up(grids, self.rates, sizes, means)
        ups, downs, mean_squares = filters.slopes(sizes, means)

        lanes = LANES * -(-splits // LANES)
        # Rows whose length is a power of two would all compete for the same places in the cache.
        room = aligned_singles(cells, lanes + WIDTH), aligned_singles(cells + program.kept, WIDTH)
        found = aligned_singles(2, len(program.banks) - 1, len(subsets), lanes)
        marked = cell_loops.MarkedRows(self.labellings.words, self.units, splits)
        cell_loops.scan(grids, marked, program, (means.astype(np.float32), ups, downs), room, found)
        return found[..., :splits], mean_squares

    def _scan_with_numpy(
        self, levels: NDArray[np.uint8], subsets: Indices, filters: Filters
    ) -> tuple[Singles, Singles]:
        assert self.marks is not None
        cells, banks = filters.powers.shape[1], filters.program.banks
        of_rows = np.ravel_multi_index(tuple(levels[subsets.T]), [filters.radix] * subsets.shape[1])
        sizes, means = (
            np.array([np.bincount(own, terms, cells) for own in of_rows], float)
            for terms in (None, self.rates)
        )
        ups, downs, mean_squares = filters.slopes(sizes, means)
        found = np.empty((2, len(banks) - 1, len(subsets), len(self.labellings)), np.float32)
        weights = filters.powers[0].T.astype(np.float32)
        for at, own in enumerate(of_rows):
            counts = (own == np.arange(cells)[:, None]) @ self.marks
            sums = weights @ (counts - means[at, :, None].astype(np.float32))
            squares = np.maximum(sums * ups[at, :, None], sums * downs[at, :, None]) ** 2
            for bank, some in enumerate(np.split(squares, banks[1:-1])):
                found[:, bank, at] = some.max(axis=0), some.sum(axis=0)
        return found, mean_squares
