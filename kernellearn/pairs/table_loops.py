"""Compiled loops for the estimators' default kernel.

Ranks come transposed, with a row for each column of the table. The loops work in the precision
of their arguments, and are written without branches so that they use vector instructions.
"""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from kernellearn.pairs.jit import ENABLED, F, compiled
from kernellearn.samples import Floats

Array = NDArray[Any]

FINE = 20
"""The fine tent is this many times narrower than the broad one, which spans all ranks."""
KNOTS = 4096
"""With so many steps, a table of a smooth profile is as precise as float32."""


def _compiled_sums(function: F) -> F:
    """`compiled`, with leave to add terms in any order. Without that, a sum is not vectorised."""
    dispatcher: Any = compiled(function)
    if ENABLED:
        dispatcher.targetoptions["fastmath"] = {"contract", "reassoc", "nnan", "nsz"}
    return cast(F, dispatcher)


@compiled
def rank_sums(left: Array, right: Array, weights: Array) -> tuple[Array, Array]:
    """Two sums over the columns for each pair: of the gaps in rank, and of the tents on them.

    The rows of `weights` are for the gaps, the broad tents and the fine tents. A gap is at most 1,
    which is also the gap between the codes of any two categories.
    """
    gaps = np.zeros((left.shape[1], right.shape[1]), left.dtype)
    tents = np.zeros_like(gaps)
    zero, one, fine = np.array([0, 1, FINE], left.dtype)
    for i in range(left.shape[1]):
        gap_row, tent_row = gaps[i], tents[i]
        for k in range(len(left)):
            point, others = left[k, i], right[k]
            scale, broad, narrow = weights[0, k], weights[1, k], weights[2, k]
            for j in range(len(others)):
                gap = min(abs(others[j] - point), one)
                gap_row[j] += scale * gap
                tent_row[j] += broad * (one - gap) + narrow * max(one - fine * gap, zero)
    return gaps, tents


@_compiled_sums
def rank_products(ranks: Array, gap_factor: Array, matrix: Array) -> Floats:
    """For each column, the inner products of a symmetric `matrix` with what `rank_sums` adds up.

    The gaps are first multiplied by `gap_factor`, entry by entry.
    """
    products = np.zeros((3, len(ranks)))
    zero, one, fine = np.array([0, 1, FINE], ranks.dtype)
    for i in range(ranks.shape[1]):
        row = matrix[i]
        gap_row = row[:i] * gap_factor[i, :i]
        for k in range(len(ranks)):
            point, others = ranks[k, i], ranks[k]
            gaps = broad = narrow = zero
            for j in range(i):
                gap = min(abs(others[j] - point), one)
                gaps += gap * gap_row[j]
                broad += (one - gap) * row[j]
                narrow += max(one - fine * gap, zero) * row[j]
            products[0, k] += 2 * gaps
            products[1, k] += 2 * broad + row[i]
            products[2, k] += 2 * narrow + row[i]
    return products


@compiled
def add_tabulated(total: Array, separations: Array, squared: bool, table: Array) -> None:
    """Add a function of the distance r to `total`, where `separations` holds r or its square.

    The table has the function's value and its next rise at `KNOTS` even steps of r / (1 + r).
    """
    places = np.empty(total.shape[1], np.float32)
    one, last = np.float32(1), np.float32(KNOTS)
    for i in range(len(total)):
        row, own = total[i], separations[i]
        # The places come first, in a loop of their own, which is vectorised.
        for j in range(len(row)):
            r = np.sqrt(own[j]) if squared else own[j]
            places[j] = last - last / (one + r)
        for j in range(len(row)):
            knot = np.uint32(places[j])
            row[j] += table[knot, 0] + (places[j] - np.float32(knot)) * table[knot, 1]
