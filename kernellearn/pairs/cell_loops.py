"""Compiled loops behind `cells`: counting the marked rows of cells, and filtering the counts.

The rows of a cell are lined up, and their masks are summed by carry-save adders, 512 labellings in
each instruction.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.pairs.filters import Program, Singles
from kernellearn.pairs.jit import compiled
from kernellearn.pairs.labellings import Words
from kernellearn.pairs.vectors import (
    BATCH,
    MASK_LANES,
    MOST_BATCHES,
    WIDTH,
    add,
    add_masks,
    fill,
    larger,
    load,
    scale,
    store,
    times,
)
from kernellearn.samples import Floats, Indices

# The masks of this many rows stay in the processor's cache while their cells are counted.
_ROWS_AT_ONCE = 16384


class Grids(NamedTuple):
    """A grid for each of `subsets`, which are rows of columns of `levels`."""

    levels: NDArray[np.uint8]
    subsets: Indices
    radix: int


class MarkedRows(NamedTuple):
    """`Labellings.words`, each row's unit, and the number of labellings."""

    words: Words
    units: Indices
    labellings: int


@compiled
def _find_cells(grids: Grids, at: int, start: int, cells: NDArray[np.uint16]) -> None:
    """Fill `cells` with those of the rows from `start` on, in one of the grids."""
    cells.fill(0)
    for column in grids.subsets[at]:
        levels = grids.levels[column, start:]
        for row in range(len(cells)):
            cells[row] = cells[row] * np.uint16(grids.radix) + levels[row]


@compiled
def add_up(grids: Grids, rates: Floats, sizes: Floats, means: Floats) -> None:
    """Add the rows of each grid's cells to `sizes`, and their `rates` to `means`."""
    cells = np.empty(len(rates), np.uint16)
    for at in range(len(sizes)):
        _find_cells(grids, at, int(np.int64(0)), cells)
        for row in range(len(cells)):
            sizes[at, cells[row]] += 1
            means[at, cells[row]] += rates[row]


@compiled
def count(grids: Grids, at: int, marked: MarkedRows, counts: Singles) -> None:
    """Fill `counts`, which has a row for each cell of one grid and a column for each labelling."""
    words, units, labellings = marked
    cell_count, stride, most = len(counts), words.shape[1], min(len(units), _ROWS_AT_ONCE)
    room, offsets = np.empty(most, np.uint16), np.empty(most + BATCH * cell_count, np.int64)
    members, ends = np.empty(cell_count, np.int64), np.empty(cell_count, np.uint64)
    counts.fill(0)
    for start in range(0, len(units), _ROWS_AT_ONCE):
        cells, own_units = room[: len(units) - start], units[start:]
        _find_cells(grids, at, start, cells)
        members.fill(0)
        for row in range(len(cells)):
            members[cells[row]] += 1

        # A counting sort. Each cell is filled up to whole batches with the mask of no unit.
        filled = 0
        for cell in range(cell_count):
            ends[cell] = filled
            filled += BATCH * -(-members[cell] // BATCH)
        offsets.fill((len(words) - 1) * stride)
        for row in range(len(cells)):
            offsets[ends[cells[row]]] = own_units[row] * stride
            ends[cells[row]] += np.uint64(1)

        for cell in range(cell_count):
            stop = int(np.int64(ends[cell]))
            for first in range(stop - members[cell], stop, BATCH * MOST_BATCHES):
                size: int = min(stop - first, BATCH * MOST_BATCHES)
                batches, height = -(-size // BATCH), math.frexp(size)[1]
                for lane in range(0, labellings, MASK_LANES):
                    target = cell * counts.shape[1] + lane
                    add_masks(counts, words, offsets, (target, lane // 64, first, batches, height))


@compiled
def scan(
    grids: Grids,
    marked: MarkedRows,
    program: Program,
    null: tuple[Singles, Singles, Singles],
    room: tuple[Singles, Singles],
    found: Singles,
) -> None:
    """Fill `found` with each bank's largest z², and with its sum of z².

    `null` holds the cells' means and the filters' two slopes, in a row for each grid.
    """
    (counts, values), (stops, sources, factors, kept, banks) = room, program
    _, bank_count, grid_count, lanes = found.shape
    for at in range(grid_count):
        count(grids, at, marked, counts)
        means, ups, downs = null[0][at], null[1][at], null[2][at]
        # A few labellings at a time, so that all values fit the fastest cache.
        for lane in range(0, marked.labellings, WIDTH):
            for cell in range(len(counts)):
                excess = add(load(counts, cell * counts.shape[1] + lane), fill(-means[cell]))
                store(values, WIDTH * cell, excess)

            # Unsigned indices spare numba its test for negative ones.
            term = np.uint64(0)
            for step in range(kept):
                total, stop = fill(0), np.uint64(stops[step])
                while term < stop:
                    value = load(values, WIDTH * np.int64(sources[term]))
                    total = add(total, scale(value, factors[term]))
                    term += np.uint64(1)
                store(values, WIDTH * (len(counts) + step), total)

            # The filters are sums too, but are used at once and never stored.
            for bank in range(bank_count):
                peak, total = fill(0), fill(0)
                for which in range(np.uint64(banks[bank]), np.uint64(banks[bank + 1])):
                    excess, stop = fill(0), np.uint64(stops[np.uint64(kept) + which])
                    while term < stop:
                        value = load(values, WIDTH * np.int64(sources[term]))
                        excess = add(excess, scale(value, factors[term]))
                        term += np.uint64(1)
                    z = larger(scale(excess, ups[which]), scale(excess, downs[which]))
                    peak, total = larger(peak, z), add(total, times(z, z))
                place = (bank * grid_count + at) * lanes + lane
                store(found, place, times(peak, peak))
                store(found, found.size // 2 + place, total)
