"""Compiled loops over pairs: separations, their moments, and products in many orders."""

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


@compiled
def reordered_products(first: Floats, second: Floats, orders: NDArray[np.uint32]) -> Floats:
    """As in `reordered`. It visits each pair once.

    A row of `second` is read at random places, so it stays in the cache while all orders use it.
    The matching rows of `first` are read from start to end, which the processor can foresee.
    """
    totals, inverses = np.zeros(len(orders)), np.empty(orders.shape, np.int64)
    for at in range(len(orders)):
        for i in range(len(first)):
            inverses[at, orders[at, i]] = i
    for place in range(len(second)):
        other = second[place]
        for at in range(len(orders)):
            order, i = orders[at], inverses[at, place]
            row = first[i]
            # Four separate sums let the processor work on four terms at once.
            a = b = c = d = 0.0
            for step in range(i // 4):
                j = 4 * step
                a += row[j] * other[order[j]]
                b += row[j + 1] * other[order[j + 1]]
                c += row[j + 2] * other[order[j + 2]]
                d += row[j + 3] * other[order[j + 3]]
            for j in range(i - i % 4, i):
                a += row[j] * other[order[j]]
            totals[at] += 2 * (a + b + c + d) + row[i] * other[place]
    return totals
