"""Sums over single points, for every labelling. They cost time in proportion to the rows."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.pairs.labellings import aligned_singles
from kernellearn.pairs.resampled import ResampledFunctional
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices

# The product of these three is 2^24, up to which float32 holds every whole number.
_ROWS_PER_JOB, _STEPS, _LARGEST = 2048, 256, 32

# Each batch has features by rows, and the marks of those rows.
_Batches = Iterator[tuple[NDArray[Any], NDArray[np.uint8]]]


def feature_sums(
    resampled: ResampledFunctional, features: Callable[[Indices], NDArray[Any]], runner: Runner
) -> Floats:
    """Each feature's sum over each labelling's marked units, less its mean over the labellings.

    `features` takes row numbers and gives a (rows, features) array of values of about size 1.
    They are rounded to a grid on which float32 adds exactly. Rounding errors would depend on the
    order of the rows, and so lift the observed split above the splits that it ties with.
    """
    tiling, labellings, grouped = resampled.tiling, resampled.labellings, resampled.tiling.grouped
    # Many columns have many features, of which only a few rows fit the cache.
    at_once = max(512, 25_000_000 // (resampled.points.width * len(labellings)))

    def batches(positions: Indices) -> _Batches:
        for some in np.array_split(positions, -(-len(positions) // at_once)):
            values = np.multiply(features(tiling.rows[some]).T, _STEPS, dtype=np.float32, order="C")
            np.rint(values.clip(-_LARGEST * _STEPS, _LARGEST * _STEPS, out=values), out=values)
            # Weights are off the grid, so they take float64.
            values = values * tiling.weights[some] if grouped else values
            yield values, labellings.marks(tiling.units[some])

    add_up = _add_up_compiled if tiling.compiled and not grouped else _add_up_with_numpy
    # The rows are read from first to last.
    jobs = np.array_split(np.argsort(tiling.rows), -(-len(tiling.rows) // _ROWS_PER_JOB))
    parts = runner.map(lambda _, job: add_up(batches(job)), None, jobs, "rows")
    sums = np.array(next(parts), np.float64, order="C")
    for part in parts:
        sums += part
    sums -= sums.mean(axis=1, keepdims=True)
    return sums / _STEPS


def _add_up_with_numpy(batches: _Batches) -> NDArray[Any]:
    return np.asarray(sum(values @ marks.astype(values.dtype) for values, marks in batches))


def _add_up_compiled(batches: _Batches) -> NDArray[Any]:
    from kernellearn.pairs import mark_loops
    from kernellearn.pairs.vectors import WIDTH

    values, marks = first = next(batches)
    tables = aligned_singles(mark_loops.TABLE_ROWS, WIDTH)
    sums = aligned_singles(-(-len(values) // WIDTH), marks.shape[1], WIDTH)
    for batch in chain([first], batches):
        mark_loops.add_marked(*batch, tables, sums)
    return sums.swapaxes(1, 2).reshape(-1, marks.shape[1])[: len(values)]


def relative(squares: Floats, resampled: ResampledFunctional) -> Floats:
    """Squared sums of features of size 1, over their mean; 0 if they are only rounding error."""
    means = squares.mean(axis=-1, keepdims=True)
    rounding = 1e-10 * resampled.labellings.labelling(0).sum()
    return np.asarray(squares / np.where(means > rounding**2, means, np.inf))
