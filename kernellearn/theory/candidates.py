"""Small sets of points on which a kernel that is not characteristic is likely to show it."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from kernellearn import graphs
from kernellearn.graphs.counting import CountingKernel
from kernellearn.graphs.twins import confusable_pairs
from kernellearn.kernels import Precomputed, Sinc
from kernellearn.kernels.base import Kernel
from kernellearn.samples import Floats, SampleLike
from kernellearn.theory.columns import parts, scopes
from kernellearn.theory.sight_rules import sight

_SIDES = (*range(2, 13), 16, 24, 32, 64)
_LARGEST_GRID = 256
_LINES_TRIED = 8
# Within the band, a ripple over this many steps has a squared amplitude below sin(1/2)^48, 5e-16.
_RIPPLE_STEPS = 24


def point_sets(kernel: Kernel, dim: int) -> Iterator[SampleLike]:
    """Sets of points of the kind that `kernel` takes, the smaller first."""
    pieces = list(parts(kernel))
    if any(isinstance(piece, CountingKernel | graphs.Descriptor) for piece in pieces):
        labels = (piece.node_label for piece in pieces if isinstance(piece, CountingKernel))
        yield from confusable_pairs(label for label in labels if label is not None)
    elif sizes := [len(piece.matrix) for piece in pieces if isinstance(piece, Precomputed)]:
        yield np.arange(min(sizes))
    elif nodes := [list(piece.graph) for piece in pieces if isinstance(piece, graphs.Diffusion)]:
        yield nodes[0]
    else:
        weakest = _weakest_columns(kernel, dim)
        lines = [[column] for column in range(min(dim, _LINES_TRIED))]
        choices = [weakest] if weakest else [*lines, list(range(dim))]
        for side, columns in itertools.product(_SIDES, choices):
            if side ** len(columns) <= _LARGEST_GRID:
                yield _grid(np.linspace(-1, 1, side), columns, dim)


def ripple(kernel: Kernel, dim: int) -> tuple[Floats, Floats] | None:
    """Points, and signed masses on them too fast for a kernel with `Sinc` in it; else None.

    The masses alternate in sign under a bell-shaped window.
    """
    bands = [
        1 / length
        for piece in parts(kernel)
        if isinstance(piece, Sinc)
        if 0 < (length := float(np.min(piece.bandwidth))) < math.inf
    ]
    columns = _weakest_columns(kernel, dim)
    if not bands or not 0 < len(columns) <= 2:
        return None
    steps = np.arange(_RIPPLE_STEPS + 1)
    masses = np.array([(-1.0) ** step * math.comb(_RIPPLE_STEPS, step) for step in steps])
    points = _grid((steps - _RIPPLE_STEPS / 2) / sum(bands), columns, dim)
    return points, masses if len(columns) == 1 else np.outer(masses, masses).ravel()


def _weakest_columns(kernel: Kernel, dim: int) -> list[int]:
    """A few columns that no term of the kernel resolves together, or none if none are known."""
    (scope,) = scopes(kernel, dim)
    found = sight(kernel, scope)
    if found.finite_rank:
        return [min((column for column, _ in found.spaces), default=0)]
    chosen: set[int] = set()
    while covering := [reach for reach in found.reach if chosen <= reach]:
        outside = set(scope.columns) - frozenset.union(*covering)
        outside = outside or set(scope.columns) - max(covering, key=sorted)
        if not outside:
            return []
        chosen.add(min(outside))
    return sorted(chosen)


def _grid(levels: Floats, columns: Sequence[int], dim: int) -> Floats:
    """Every combination of `levels` in `columns`. The other columns are 1."""
    points = np.ones((len(levels) ** len(columns), dim))
    points[:, columns] = list(itertools.product(levels, repeat=len(columns)))
    return points
