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
    """Moments of nothing, and room for their rounding errors, for float64's whole range."""
    return np.zeros((_BINS, 2 * _ORDER))


def add(table: Floats, separations: Floats, weights: Floats, compiled: bool) -> None:
    """Add the moments of weighted separations to `table`."""
    if compiled:
        from kernellearn.pairs import loops

        loops.add_moments(table, separations.ravel().view(np.int64), weights.ravel(), _SHIFT)
        return
    bits, weights = np.abs(separations[weights != 0]).view(np.int64), weights[weights != 0]
    order = np.argsort((bits >> _SHIFT).astype(np.uint16), kind="stable")
    keys, starts = np.unique(bits[order] >> _SHIFT, return_index=True)
    places, weights = (bits[order] & (1 << _SHIFT) - 1) * (2 / (1 << _SHIFT)) - 1, weights[order]
    for power in range(_ORDER):
        table[keys, power] += np.add.reduceat(weights, starts)
        weights = weights * places


def occupied(table: Floats) -> Indices:
    """The bins that hold something."""
    return np.flatnonzero((table[:, :_ORDER] != 0).view(np.uint64))


def quadrature(table: Floats) -> tuple[Floats, Floats, float]:
    """The nodes, in rising order, their weights, and the weight at separation 0."""
    keys = occupied(table)
    keys = keys[keys > 0]
    start, stop = ((edge.astype(np.int64) << _SHIFT).view(np.float64) for edge in (keys, keys + 1))
    nodes = start[:, None] + (stop - start)[:, None] * (1 + _NODES[::-1]) / 2
    weights = (table[keys, :_ORDER] @ _MOMENTS_TO_WEIGHTS)[:, ::-1]
    return nodes.ravel(), weights.ravel(), float(table[0, 0])
