"""Compiled loops over the marks of many labellings: correcting them, and summing by them."""

import numpy as np
from numpy.typing import NDArray

from kernellearn.pairs.filters import Singles
from kernellearn.pairs.jit import compiled
from kernellearn.pairs.vectors import WIDTH, add, load, store
from kernellearn.samples import Indices

# So many tables, each for so many rows, fit the fastest cache together.
_TABLES, _BITS = 6, 5
TABLE_ROWS = _TABLES << _BITS


@compiled
def correct(packed: NDArray[np.uint8], picks: Indices, surplus: Indices, lane: int) -> int:
    """Deal the picked units out in turn to the labellings that mark too many or too few.

    A unit's mark changes if that lessens the `surplus`. The turns start at `lane`, and the result
    is where they go on.
    """
    for unit in picks:
        while lane == len(surplus) or not surplus[lane]:
            lane = lane + 1 if lane < len(surplus) else 0
        mark = packed[unit, lane >> 3] >> (lane & 7) & 1
        helps = mark == (surplus[lane] > 0)
        packed[unit, lane >> 3] ^= helps << (lane & 7)
        surplus[lane] -= helps * (2 * mark - 1)
        lane += 1
    return lane


@compiled
def add_marked(values: Singles, marks: NDArray[np.uint8], tables: Singles, sums: Singles) -> None:
    """Add `values @ marks` to `sums`, which has the shape (vectors of features, labellings, WIDTH).

    A few rows have so few subsets that the sums of all fit a table, in which each labelling then
    looks up its own (Arlazarov, Dinic, Kronrod and Faradzev, "On Economical Construction of the
    Transitive Closure of a Directed Graph"). `tables` is room for `TABLE_ROWS` vectors of zeros.
    """
    (features, rows), lanes = values.shape, marks.shape[1]
    subsets = np.zeros((-(-rows // (_TABLES * _BITS)) * _TABLES, lanes), np.uint8)
    for row in range(rows):
        group, bit = row // _BITS, np.uint8(1 << (row % _BITS))
        for lane in range(lanes):
            subsets[group, lane] |= np.uint8(marks[row, lane] * bit)
    for vector in range(len(sums)):
        for first in range(0, len(subsets), _TABLES):
            for row in range(first * _BITS, min((first + _TABLES) * _BITS, rows)):
                # The subsets whose last row this is are those of the earlier rows, plus this one.
                empty, count = (row // _BITS - first) << _BITS, 1 << (row % _BITS)
                for at in range(min(WIDTH, features - vector * WIDTH)):
                    tables[empty + count, at] = values[vector * WIDTH + at, row]
                own = load(tables, WIDTH * (empty + count))
                for entry in range(empty + 1, empty + count):
                    store(tables, WIDTH * (entry + count), add(load(tables, WIDTH * entry), own))
            for lane in range(lanes):
                place = WIDTH * (vector * lanes + lane)
                total = load(sums, place)
                for table in range(_TABLES):
                    entry = (table << _BITS) + subsets[np.uint64(first + table), np.uint64(lane)]
                    total = add(total, load(tables, WIDTH * entry))
                store(sums, place, total)
