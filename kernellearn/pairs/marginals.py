"""Sums over single points, for every labelling. They cost time in proportion to the rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.pairs.batch import Batch
from kernellearn.pairs.layout import FEW_PAIRS, Layout
from kernellearn.pairs.runner import Runner
from kernellearn.samples import Floats, Indices

_ROWS_AT_ONCE = 512
_ROWS_PER_JOB = 16 * _ROWS_AT_ONCE


def feature_sums(
    batch: Batch, features: Callable[[Indices], NDArray[Any]], runner: Runner
) -> Floats:
    """Each feature's sum over each labelling's marked units, less its mean over the labellings.

    `features` takes row numbers and gives a (rows, features) array, best centred near 0.
    """
    layout = batch.layout
    # Ties between splits matter in small samples, and speed in large ones.
    dtype = np.float64 if len(layout.rows) <= 128 else np.float32

    def add_up(_: None, positions: Indices) -> Floats:
        total: Any = np.float64(0)
        for start in range(0, len(positions), _ROWS_AT_ONCE):
            some = positions[start : start + _ROWS_AT_ONCE]
            values = features(layout.rows[some]).astype(dtype, copy=False)
            if grouped:
                values = values * layout.weights[some, None].astype(dtype)
            total = total + values.T @ batch.labellings.marks(layout.units[some], dtype)
        return np.asarray(total)

    grouped = layout.grouped
    sums = np.asarray(sum(runner.map(add_up, None, _in_row_order(layout), "rows")))
    return np.asarray(sums - sums.mean(axis=1, keepdims=True))


def _in_row_order(layout: Layout) -> list[Indices]:
    """Jobs of positions, such that the rows are read from first to last."""
    positions = np.argsort(layout.rows)
    return np.array_split(positions, -(-len(positions) // _ROWS_PER_JOB))


def level_sums(batch: Batch, levels: NDArray[np.uint8], table: Floats) -> Floats:
    """`feature_sums` of `table[levels]`, with shape (columns, features, labellings)."""
    shape = (levels.shape[1], table.shape[1], len(batch))
    if batch.layout.grouped or batch.layout.pair_count <= FEW_PAIRS:

        def features(rows: Indices) -> Floats:
            return table[levels[rows]].reshape(len(rows), -1)

        return feature_sums(batch, features, Runner(1, False)).reshape(shape)

    from kernellearn.pairs import adders

    # Counting each level's marked rows takes one vector addition for each cell.
    bins = np.arange(levels.shape[1] * len(table))
    keys = np.ascontiguousarray(levels + bins[:: len(table)].astype(np.uint16), np.uint16)
    sums = np.empty(shape)
    for lanes, labellings in batch.labellings.passes():
        counters = adders.Counters.empty(labellings.words, len(bins), split=False, marked=True)
        adders.count_units(counters, keys, np.arange(len(levels)))
        counts = adders.drain(counters, bins).reshape(shape[0], len(table), -1)
        sums[:, :, lanes] = table.T @ counts[:, :, : len(labellings)].astype(np.float64)
    sums -= sums.mean(axis=2, keepdims=True)
    return sums
