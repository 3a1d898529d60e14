"""Compiled loops behind `cells`: counting the marked rows of cells, and of boxes of cells.

The rows of a cell are lined up, and their masks are summed by carry-save adders, 512 labellings in
each instruction. Every box is then the sum of two smaller ones.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.pairs.boxes import CRITICAL_Z, LEAST_DISPERSION, LEAST_VARIANCE, Singles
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
    store,
    times,
)
from kernellearn.samples import Floats, Indices

# The masks of this many rows stay in the processor's cache while their cells are counted.
_ROWS_AT_ONCE = 16384


class MarkedRows(NamedTuple):
    """The rows to count.

    Attributes:
        words: `Labellings.words`.
        units: Each row's unit.
        rates: The share of the labellings that mark each row.
        levels: Shape (columns, rows), each below `radix`.
    """

    words: Words
    units: Indices
    rates: Floats
    levels: NDArray[np.uint8]
    radix: int
    labellings: int


class CellCounts(NamedTuple):
    """Room for the counts of one subset of the columns.

    Attributes:
        counts: The marked rows, with a row for each cell and a column for each labelling.
        sizes: The rows in each cell, and after the cells in each of their sums.
        means: Likewise, the mean of the counts over the labellings.
        vectors: Likewise, the centred counts under a few labellings at a time.
    """

    counts: Singles
    sizes: Floats
    means: Floats
    vectors: Singles


@compiled
def count(rows: MarkedRows, columns: Indices, table: CellCounts) -> None:
    """Count the cells of the grid on these `columns`."""
    words, units, rates, levels, radix, labellings = rows
    counts, sizes, means, _ = table
    cell_count, stride, most = len(counts), words.shape[1], min(len(units), _ROWS_AT_ONCE)
    cells, offsets = np.empty(most, np.uint16), np.empty(most + BATCH * cell_count, np.int64)
    members, ends = np.empty(cell_count, np.int64), np.empty(cell_count, np.uint64)
    counts.fill(0)
    sizes.fill(0)
    means.fill(0)
    for start in range(0, len(units), _ROWS_AT_ONCE):
        length = min(len(units) - start, _ROWS_AT_ONCE)
        own_units, own_rates = units[start:], rates[start:]
        cells.fill(0)
        members.fill(0)
        for column in columns:
            own_levels = levels[column, start:]
            for row in range(length):
                cells[row] = cells[row] * np.uint16(radix) + own_levels[row]
        for row in range(length):
            members[cells[row]] += 1
            means[cells[row]] += own_rates[row]

        # A counting sort. Each cell is filled up to whole batches with the mask of no unit.
        filled = 0
        for cell in range(cell_count):
            ends[cell] = filled
            filled += BATCH * -(-members[cell] // BATCH)
        offsets.fill((len(words) - 1) * stride)
        for row in range(length):
            offsets[ends[cells[row]]] = own_units[row] * stride
            ends[cells[row]] += np.uint64(1)

        for cell in range(cell_count):
            sizes[cell] += members[cell]
            stop = int(np.int64(ends[cell]))
            for first in range(stop - members[cell], stop, BATCH * MOST_BATCHES):
                size: int = min(stop - first, BATCH * MOST_BATCHES)
                batches, height = -(-size // BATCH), math.frexp(size)[1]
                for lane in range(0, labellings, MASK_LANES):
                    target = cell * counts.shape[1] + lane
                    add_masks(counts, words, offsets, (target, lane // 64, first, batches, height))


@compiled
def _dispersion(rows: MarkedRows, table: CellCounts, squares: Singles) -> float:
    """The counts' variance over the hypergeometric one. `squares` is room to work in."""
    counts, sizes, means, _ = table
    expected, total = 0.0, 0.0
    squares.fill(0)
    for cell in range(len(counts)):
        if sizes[cell]:
            mean = means[cell]
            expected += mean * (1 - mean / sizes[cell]) * (1 - sizes[cell] / len(rows.units))
            for lane in range(0, rows.labellings, WIDTH):
                excess = add(load(counts, cell * counts.shape[1] + lane), fill(-mean))
                store(squares, lane, add(load(squares, lane), times(excess, excess)))
    for lane in range(rows.labellings):
        total += squares[lane]
    return max(total / rows.labellings / max(expected, LEAST_VARIANCE), LEAST_DISPERSION)


@compiled
def _slopes(table: CellCounts, rows: int, dispersion: float, ups: Singles, downs: Singles) -> None:
    """Fill `ups` and `downs` as `boxes.slopes` does."""
    for region in range(len(ups)):
        size, mean = table.sizes[region], table.means[region]
        rate, share = mean / max(size, 1), size / rows
        spread = math.sqrt(max(dispersion * mean * (1 - rate) * (1 - share), LEAST_VARIANCE))
        skew = 2 * dispersion * (1 - 2 * rate) * (1 - 2 * share) / CRITICAL_Z
        ups[region] = (size > 1) / max(spread + skew, 0.75 * spread)
        downs[region] = -(size > 1) / max(spread - skew, 0.75 * spread)


@compiled
def scan(
    rows: MarkedRows,
    subsets: Indices,
    sums: Indices,
    boxes: Indices,
    weights: Singles,
    table: CellCounts,
    found: Singles,
) -> None:
    """Fill `found` as `cells.Tally.scan` describes. `sums` and `boxes` are those of a `Boxes`."""
    counts, sizes, means, vectors = table
    cells = len(counts)
    ups, downs = np.empty(len(sizes), np.float32), np.empty(len(sizes), np.float32)
    centres = np.empty(cells, np.float32)
    for at in range(len(subsets)):
        count(rows, subsets[at], table)
        for step in range(len(sums)):
            sizes[cells + step] = sizes[sums[step, 0]] + sizes[sums[step, 1]]
            means[cells + step] = means[sums[step, 0]] + means[sums[step, 1]]
        for cell in range(cells):
            centres[cell] = -means[cell]
        _slopes(table, len(rows.units), _dispersion(rows, table, found[0, at]), ups, downs)

        # A few labellings at a time, so that all regions' counts fit the fastest cache.
        for lane in range(0, rows.labellings, WIDTH):
            place, total = at * found.shape[2] + lane, fill(0)
            for cell in range(cells):
                excess = add(load(counts, cell * counts.shape[1] + lane), fill(centres[cell]))
                store(vectors, WIDTH * cell, excess)
                z = larger(times(excess, fill(ups[cell])), times(excess, fill(downs[cell])))
                total = add(total, times(z, z))
            store(found, place, total)

            for step in range(len(sums)):
                one, other = WIDTH * sums[step, 0], WIDTH * sums[step, 1]
                store(
                    vectors, WIDTH * (cells + step), add(load(vectors, one), load(vectors, other))
                )
            best = fill(0)
            for box in boxes.view(np.uintp):
                excess = load(vectors, WIDTH * np.int64(box))
                z = larger(times(excess, fill(ups[box])), times(excess, fill(downs[box])))
                best = larger(best, z)
            store(found, found.shape[1] * found.shape[2] + place, best)

            for which in range(weights.shape[1]):
                total = fill(0)
                for cell in range(cells):
                    weight = fill(weights[at, which, cell])
                    total = add(total, times(load(vectors, WIDTH * cell), weight))
                store(found, (2 + which) * found.shape[1] * found.shape[2] + place, total)
