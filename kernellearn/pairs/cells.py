"""Counts of marked rows in the cells of a grid on a few columns, for every labelling.

Three statistics come from the counts. The chi-square over the cells is a normalised MMD² under the
kernel "same cell". A box is a range of levels in each column, and its z is the normalised MMD under
the kernel "both inside". A contrast weighs the cells by a product of scores of their levels.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.pairs.boxes import (
    LEAST_DISPERSION,
    LEAST_VARIANCE,
    Boxes,
    Singles,
    boxes_of,
    slopes,
)
from kernellearn.pairs.labellings import LANES, Labellings, aligned_words
from kernellearn.pairs.tiling import Tiling
from kernellearn.samples import Floats, Indices

# Arrays of this size stay in the processor's cache.
_VALUES_AT_ONCE = 100_000


class Grid(NamedTuple):
    """Columns cut into levels, and what to look for in them.

    Attributes:
        levels: Shape (columns, rows), each below `radix`.
        ends: Whether the sides of boxes include the ranges that reach to either end of a column.
        singles: Whether they include the single levels.
        scores: Shape (columns, scores, radix). A contrast takes one score from each column.
        window: Cubes with sides of up to so many levels are boxes too, wherever they lie.
    """

    levels: NDArray[np.uint8]
    radix: int
    ends: bool = False
    singles: bool = False
    scores: Floats | None = None
    window: int = 0

    def boxes(self, order: int) -> Boxes:
        """The boxes to search in so many columns."""
        return boxes_of(self.radix, order, ends=self.ends, singles=self.singles, window=self.window)

    def contrasts(self, subsets: Indices) -> Singles:
        """The weights of the cells, with shape (subsets, contrasts, cells)."""
        if self.scores is None:
            return np.empty((len(subsets), 0, self.radix ** subsets.shape[1]), np.float32)
        weights = np.ones((len(subsets), 1, 1))
        for columns in subsets.T:
            both = weights[:, :, None, :, None] * self.scores[columns][:, None, :, None, :]
            weights = both.reshape(len(subsets), -1, weights.shape[2] * self.radix)
        return weights.astype(np.float32)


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

    def level_counts(self, grid: Grid) -> Floats:
        """The marked rows in each level, with shape (columns, levels, labellings)."""
        counts = np.empty((len(grid.levels), grid.radix, len(self.labellings)))
        if self.marks is not None:
            counts[:] = (grid.levels[:, None] == np.arange(grid.radix)[:, None]) @ self.marks
            return counts
        from kernellearn.pairs import cell_loops

        rows, table = self._prepare(grid, grid.radix, grid.radix)
        for column, own in enumerate(counts):
            cell_loops.count(rows, np.array([column]), table)
            own[:] = table.counts[:, : own.shape[1]]
        return counts

    def scan(self, grid: Grid, subsets: Indices) -> Singles:
        """The statistics of each of `subsets`, which are rows of one to three columns.

        The shape is (statistics, subsets, labellings). The chi-square comes first, then the
        largest z of any box, and then the contrasts. Counts are centred on their means over the
        labellings. Their dispersion, by which groups raise their variance and pairs lower it, is
        measured over the labellings too.
        """
        boxes = grid.boxes(subsets.shape[1])
        weights, cells = grid.contrasts(subsets), grid.radix ** subsets.shape[1]
        found = _room(2 + weights.shape[1], len(subsets), 64 * self.labellings.words.shape[1])
        if self.marks is None:
            from kernellearn.pairs import cell_loops

            rows, table = self._prepare(grid, cells, cells + len(boxes.sums))
            subsets = np.ascontiguousarray(subsets)
            cell_loops.scan(rows, subsets, boxes.sums, boxes.wanted, weights, table, found)
        else:
            step = max(1, _VALUES_AT_ONCE // (cells * max(self.marks.shape)))
            for some in (slice(at, at + step) for at in range(0, len(subsets), step)):
                levels = tuple(grid.levels[subsets[some].T])
                of_rows = np.ravel_multi_index(levels, [grid.radix] * len(levels))
                own = _scan_with_numpy(self.marks, of_rows, boxes, weights[some])
                found[:, some, : own.shape[2]] = own
        return found[:, :, : len(self.labellings)]

    def _prepare(self, grid: Grid, cells: int, regions: int) -> tuple[Any, Any]:
        from kernellearn.pairs.cell_loops import CellCounts, MarkedRows
        from kernellearn.pairs.vectors import WIDTH

        words, levels = self.labellings.words, np.ascontiguousarray(grid.levels)
        rows = MarkedRows(words, self.units, self.rates, levels, grid.radix, len(self.labellings))
        # Rows whose length is a power of two would all compete for the same places in the cache.
        counts = _room(cells, LANES * -(-len(self.labellings) // LANES) + WIDTH)
        return rows, CellCounts(counts, np.empty(regions), np.empty(regions), _room(regions, WIDTH))


def _room(*shape: int) -> Singles:
    return aligned_words(*shape[:-1], shape[-1] // 2).view(np.float32)


def _scan_with_numpy(marks: Singles, cells: Indices, boxes: Boxes, weights: Singles) -> Singles:
    """The statistics of some subsets, from the rows' `marks` and their `cells` in each subset."""
    members = (cells[:, None] == np.arange(boxes.members.shape[1])[:, None]).astype(np.float32)
    sizes, (rows, splits) = members.sum(axis=2, dtype=np.float64), marks.shape
    excess = (members.reshape(-1, rows) @ marks).reshape(*sizes.shape, splits)
    means = excess.mean(axis=2, dtype=np.float64)
    excess -= means[:, :, None].astype(np.float32)
    expected = (means * (1 - means / sizes.clip(1)) * (1 - sizes / rows)).sum(axis=1)
    variance = np.einsum("scb,scb->s", excess, excess) / splits
    dispersion = np.maximum(variance / expected.clip(LEAST_VARIANCE), LEAST_DISPERSION)[:, None]

    def z_of(excess: Singles, sizes: Floats, means: Floats) -> Singles:
        """`excess` is overwritten."""
        up, down = slopes(sizes, means, rows, dispersion).astype(np.float32)[..., None]
        high = excess * up
        excess *= -down
        return np.asarray(np.maximum(high, excess, out=excess))

    contrasts = (weights @ excess).swapaxes(0, 1)
    by_box = z_of(boxes.members @ excess, sizes @ boxes.members.T, means @ boxes.members.T)
    by_cell = z_of(excess, sizes, means)
    squares = np.einsum("scb,scb->sb", by_cell, by_cell)
    return np.concatenate([[squares, by_box.max(axis=1, initial=0)], contrasts])
