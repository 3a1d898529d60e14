"""Compiled loops over pairs: separations, waves, moments, and products in many orders."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.pairs.filters import Singles
from kernellearn.pairs.jit import compiled
from kernellearn.pairs.vectors import WIDTH, add, fill, load, store, times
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
def squared_separations(left: Singles, right: Singles) -> Singles:
    """Sums of squared differences between float32 rows. Each sum stays in a register."""
    (count, width), size = left.shape, len(right)
    panels = np.zeros((-(-size // WIDTH), width, WIDTH), np.float32)
    for j in range(size):
        for k in range(width):
            panels[j // WIDTH, k, j % WIDTH] = -right[j, k]
    # A row's last vector runs on into the next row, which is written later.
    flat = np.empty(count * size + WIDTH, np.float32)
    for i in range(count):
        for j in range(0, size, WIDTH):
            total = fill(0)
            for k in range(width):
                difference = add(load(panels, j * width + k * WIDTH), fill(left[i, k]))
                total = add(total, times(difference, difference))
            store(flat, i * size + j, total)
    return flat[: count * size].reshape(count, size)


@compiled
def cosines_and_sines(angles: Singles) -> tuple[Singles, Singles]:
    """Both to within 1e-3, by Taylor polynomials of half the angle. NumPy's take far longer."""
    f32, (cosines, sines) = np.float32, (np.empty_like(angles), np.empty_like(angles))
    for i in range(len(angles)):
        for j in range(angles.shape[1]):
            turns = angles[i, j] * f32(0.5 / np.pi)
            half = (turns - np.rint(turns)) * f32(np.pi)
            t = half * half
            sine = half * (f32(1) + t * (f32(-1 / 6) + t * (f32(1 / 120) + t * f32(-1 / 5040))))
            rest = f32(1 / 24) + t * (f32(-1 / 720) + t * f32(1 / 40320))
            cosine = f32(1) + t * (f32(-1 / 2) + t * rest)
            cosines[i, j], sines[i, j] = cosine * cosine - sine * sine, f32(2) * sine * cosine
    return cosines, sines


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
