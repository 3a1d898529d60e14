"""Sums over single points, for every labelling. They cost time in proportion to the rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.pairs.resampled import ResampledFunctional
from kernellearn.pairs.tiling import Tiling
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices

# The product of these three is 2^24, up to which float32 holds every whole number.
_ROWS_AT_ONCE, _STEPS, _LARGEST = 512, 512, 64
_ROWS_PER_JOB = 16 * _ROWS_AT_ONCE
# Up to this many values in the sample, a second thread costs more than it saves.
_FEW_CELLS = 50_000


def feature_sums(
    resampled: ResampledFunctional, features: Callable[[Indices], NDArray[Any]], runner: Runner
) -> Floats:
    """Each feature's sum over each labelling's marked units, less its mean over the labellings.

    `features` takes row numbers and gives a (rows, features) array of values of about size 1.
    They are rounded to a grid on which float32 adds exactly. Rounding errors would depend on the
    order of the rows, and so lift the observed split above the splits that it ties with.
    """
    tiling = resampled.tiling
    grouped = tiling.grouped

    def add_up(_: None, positions: Indices) -> Floats:
        total: Any = np.float64(0)
        for start in range(0, len(positions), _ROWS_AT_ONCE):
            some = positions[start : start + _ROWS_AT_ONCE]
            values = np.multiply(features(tiling.rows[some]), _STEPS, dtype=np.float32)
            np.rint(values.clip(-_LARGEST * _STEPS, _LARGEST * _STEPS, out=values), out=values)
            if grouped:  # weights are off the grid, so they take float64
                values = values * tiling.weights[some, None]
            total = total + values.T @ resampled.labellings.marks(tiling.units[some], values.dtype)
        return np.asarray(total)

    sums = (
        np.asarray(
            sum(runner.map(add_up, None, _in_row_order(tiling, resampled.points.width), "rows"))
        )
        / _STEPS
    )
    return np.asarray(sums - sums.mean(axis=1, keepdims=True))


def _in_row_order(tiling: Tiling, width: int) -> list[Indices]:
    """Jobs of positions, such that the rows are read from first to last."""
    positions = np.argsort(tiling.rows)
    least = 2 if len(positions) * width > _FEW_CELLS else 1
    return np.array_split(positions, max(-(-len(positions) // _ROWS_PER_JOB), least))


def relative(squares: Floats, resampled: ResampledFunctional) -> Floats:
    """Squared sums of features of size 1, over their mean; 0 if they are only rounding error."""
    means = squares.mean(axis=-1, keepdims=True)
    rounding = 1e-10 * resampled.labellings.labelling(0).sum()
    return np.asarray(squares / np.where(means > rounding**2, means, np.inf))
