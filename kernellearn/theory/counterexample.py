"""Two different distributions that a kernel cannot tell apart."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.graphs.base import is_graph
from kernellearn.graphs.isomorphism import first_copies
from kernellearn.kernels.base import Kernel, require_kernel
from kernellearn.kernels.delta import point_codes
from kernellearn.kernels.support import supports
from kernellearn.samples import Floats, Indices, Sample, SampleLike, as_sample
from kernellearn.theory.characteristic import is_characteristic, is_unseen, unseen_difference

# The time of the search grows with the cube of the number of points.
_MOST_POINTS = 1000
_SIDES = (*range(2, 13), 16, 24, 32, 64)
_LARGEST_GRID = 256
_LINES_TRIED = 8
# A ripple of this many steps leaks less than sin(1/2)^48, or 5e-16, of its power into the band
# that the kernel sees.
_RIPPLE_STEPS = 24


@dataclass(frozen=True, eq=False)
class Counterexample:
    """Two distributions on the same points with MMD 0, at a total variation distance of 1/2.

    Attributes:
        points: The points as they were given, or those that were picked.
        p: The first distribution's probability at each point.
        q: The second's.
    """

    points: Any
    p: Floats
    q: Floats


def counterexample(
    kernel: Kernel, points: SampleLike | None = None, *, dim: int = 1
) -> Counterexample:
    """Two different distributions with one mean embedding.

    This is the construction in Appendix 1 of Fukumizu's "Mean on RKHS and characteristic class".
    It finds an f on the points that is orthogonal to the constants and to the kernel's functions.
    Then p ∝ |f| and q ∝ |f| - f.

    Args:
        kernel: One kernel.
        points: Up to 1,000 points for the distributions to lie on. Of repeated points, and of
            graphs that differ only in their nodes' names, the first alone is used. By default
            points are picked; for `Sinc`, they sample two densities that differ outside its band.
        dim: The number of columns of picked points.

    Raises:
        InputError: If there is no such pair on the points. An MMD that is merely tiny, as between
            close points under a Gaussian, does not count.
    """
    require_kernel("kernel", kernel)
    dim = arguments.integer("dim", dim)
    if points is None:
        return _on_picked_points(kernel, dim)
    if (found := _on_points(kernel, points)) is None:
        raise InputError(
            f"{kernel!r} tells apart all distributions on these points, as far as its form and "
            "float64 can show. Pass more points, or none to have them picked, and see "
            "is_characteristic."
        )
    return found


def _on_picked_points(kernel: Kernel, dim: int) -> Counterexample:
    answer = is_characteristic(kernel, dim=dim)
    if answer.verdict:
        raise InputError(
            f"There is no counterexample: with dim={dim} the kernel is characteristic. "
            f"{answer.reason} If the points have more columns, pass their number as dim."
        )
    if (wave := _ripple(kernel, dim)) is not None and is_unseen(
        kernel, as_sample(wave[0]), wave[1]
    ):
        return _distributions(*wave)
    for points in _point_sets(kernel, dim):
        if (found := _on_points(kernel, points)) is not None:
            return found
    raise InputError(
        f"No counterexample was found on the points that were tried. {answer.reason} Pass points "
        "on which you suspect one."
    )


def _on_points(kernel: Kernel, points: SampleLike) -> Counterexample | None:
    sample = as_sample(points, "points")
    if len(sample) > _MOST_POINTS:
        raise InputError(
            f"There are {len(sample):,} points, and counterexample takes at most "
            f"{_MOST_POINTS:,}. Pass some of them: a counterexample on those is one on all."
        )
    distinct = _distinct(sample)
    if (difference := unseen_difference(kernel, sample[distinct])) is None:
        return None
    f = np.zeros(len(sample))
    f[distinct] = difference
    # A frame keeps its column names, and a list of graphs stays a list.
    is_array = sample.is_numeric and sample.names is None
    return _distributions(np.array(points) if is_array else points, f)


def _distributions(points: SampleLike, f: Floats) -> Counterexample:
    p, q = np.abs(f), np.abs(f) - f
    return Counterexample(points, p / p.sum(), q / q.sum())


def _distinct(points: Sample) -> Indices:
    """The position of the first copy of each point."""
    if all(map(is_graph, points.values)):
        return np.array(first_copies(list(points.values)), np.intp)
    return np.unique(point_codes(points, {}), return_index=True)[1]


def _point_sets(kernel: Kernel, dim: int) -> Iterable[SampleLike]:
    """Sets of points of the kind that `kernel` takes, the smaller first."""
    parts = _parts(kernel)
    if own := [sets for part in parts if (sets := part.trial_points(parts))]:
        return min(own, key=lambda sets: len(sets[0]))
    weakest = _weakest_columns(kernel, dim)
    lines = [[column] for column in range(min(dim, _LINES_TRIED))]
    return (
        _grid(np.linspace(-1, 1, side), columns, dim)
        for side in _SIDES
        for columns in ([weakest] if weakest else [*lines, list(range(dim))])
        if side ** len(columns) <= _LARGEST_GRID
    )


def _ripple(kernel: Kernel, dim: int) -> tuple[Floats, Floats] | None:
    """Points, and signed masses on them that vary too fast for a band-limited kernel, if any.

    The masses alternate in sign under a bell-shaped window.
    """
    ((_, support),) = supports(kernel, dim)
    columns = _weakest_columns(kernel, dim)
    if not support.band_limit or not 0 < len(columns) <= 2:
        return None
    steps = np.arange(_RIPPLE_STEPS + 1)
    masses = np.array([(-1.0) ** step * math.comb(_RIPPLE_STEPS, step) for step in steps])
    points = _grid((steps - _RIPPLE_STEPS / 2) / support.band_limit, columns, dim)
    return points, masses if len(columns) == 1 else np.outer(masses, masses).ravel()


def _parts(kernel: Any) -> list[Kernel]:
    """`kernel`, and every kernel that it is made of."""
    return [kernel, *(part for component in kernel.components() for part in _parts(component))]


def _weakest_columns(kernel: Kernel, dim: int) -> list[int]:
    """A few columns that no term of the kernel resolves together, or none if none are known."""
    ((scope, support),) = supports(kernel, dim)
    if support.finite_rank:
        return [min((column for column, _ in support.spaces), default=0)]
    chosen: set[int] = set()
    while covering := [columns for columns in support.unbounded if chosen <= columns]:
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
