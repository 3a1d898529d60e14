"""The inner product of two Gram matrices, with the points of the second in many orders."""

import numpy as np

from kernellearn.pairs import backend
from kernellearn.samples import Floats, Indices


def reordered_products(first: Floats, second: Floats, orders: Indices) -> Floats:
    """Σ first[i, j] second[order[i], order[j]] for each of `orders`. Both must be symmetric."""
    if backend.compiles(first.size):
        from kernellearn.pairs import loops

        return loops.reordered_products(first, second, np.ascontiguousarray(orders, np.uint32))
    return np.array([np.vdot(first, second[order].take(order, axis=1)) for order in orders])
