"""Compiled loops over one tile: separations, and their moments."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.pairs.jit import compiled
from kernellearn.samples import Floats


@compiled
def separations(
    left: NDArray[Any], right: NDArray[Any], weights: NDArray[Any], squared: bool
) -> NDArray[Any]:
    """Weighted sums of squared or absolute differences between rows, in the rows' dtype."""
    width = left.shape[1]
    columns = np.ascontiguousarray(right.T)
    result = np.zeros((len(left), len(right)), left.dtype)
    for i in range(len(left)):
        row = result[i]
        for k in range(width):
            point, weight, others = left[i, k], weights[k], columns[k]
            if squared:
                for j in range(len(row)):
                    difference = others[j] - point
                    row[j] += weight * difference * difference
            else:
                for j in range(len(row)):
                    row[j] += weight * abs(others[j] - point)
    return result


@compiled
def add_moments(moments: Floats, bits: NDArray[np.int64], weights: Floats, shift: int) -> None:
    """Add each weight, times the powers 0 to 7 of its place in its bin, to that bin's row.

    Tied distances would repeat one rounding error a million times, so the sums are compensated:
    a row's second half holds what rounding has added to its first.
    """
    low_bits, step = (1 << shift) - 1, 2.0 / (1 << shift)
    for at in range(len(bits)):
        # The mask drops the sign of -0.0, which would lead outside the table.
        key = np.uint64(bits[at] >> shift & len(moments) - 1)
        t = (bits[at] & low_bits) * step - 1
        t2, w0 = t * t, weights[at]
        w1, w2, t4 = w0 * t, w0 * t2, t2 * t2
        w3 = w1 * t2
        terms = (w0, w1, w2, w3, w0 * t4, w1 * t4, w2 * t4, w3 * t4)
        row = moments[key]
        for power in range(8):
            term = terms[power] - row[8 + power]
            total = row[power] + term
            row[8 + power] = (total - row[power]) - term
            row[power] = total
