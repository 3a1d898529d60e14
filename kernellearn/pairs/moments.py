"""Condenses weighted separations into a few nodes that no smooth kernel can tell from them.

Each sixteenth of an octave keeps eight moments, which then become weights on eight Chebyshev
nodes. For a mixture of Gaussians' profiles, the error is below `ERROR` times the weights' size.
"""

import numpy as np

from kernellearn.samples import Floats, Indices

ERROR = 5e-14

_SHIFT = 48  # leaves a float64's exponent and four bits of its fraction
_BINS = 1 << 63 - _SHIFT
_ORDER = 8
_NODES = np.cos(np.pi * (np.arange(_ORDER) + 0.5) / _ORDER)
_MOMENTS_TO_WEIGHTS = np.linalg.inv(np.vander(_NODES, increasing=True))


def empty_table() -> Floats:
    """Moments of nothing, one row for each bin of float64's whole range."""
    return np.zeros((_BINS, _ORDER))


def add(table: Floats, separations: Floats, weights: Floats, compiled: bool) -> None:
    """Add the moments of weighted separations to `table`."""
    # Taking the size clears the sign bit of -0.0, which would lead outside the table.
    bits, weights = np.abs(separations).ravel().view(np.int64), weights.ravel()
    if compiled:
        from kernellearn.pairs import loops

        loops.add_moments(table, bits, weights, _SHIFT)
        return
    keys, places = bits >> _SHIFT, (bits & (1 << _SHIFT) - 1) * (2 / (1 << _SHIFT)) - 1
    for power in range(_ORDER):
        sums = np.bincount(keys, weights)
        table[: len(sums), power] += sums
        weights = weights * places


def occupied(table: Floats) -> Indices:
    """The bins that hold something."""
    return np.flatnonzero((table != 0).view(np.uint64))


def quadrature(table: Floats) -> tuple[Floats, Floats, float]:
    """The nodes, in rising order, their weights, and the weight at separation 0."""
    keys = occupied(table)
    keys = keys[keys > 0]
    start, stop = ((edge.astype(np.int64) << _SHIFT).view(np.float64) for edge in (keys, keys + 1))
    nodes = start[:, None] + (stop - start)[:, None] * (1 + _NODES[::-1]) / 2
    weights = (table[keys] @ _MOMENTS_TO_WEIGHTS)[:, ::-1]
    return nodes.ravel(), weights.ravel(), float(table[0, 0])
