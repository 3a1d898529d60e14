"""A linear functional as it acts on cosines along one column: its periodogram.

Points, or the lags between them, are spread over an even grid by Lagrange's interpolation. No
cosine up to a given frequency can tell the grid from the points, and on the grid the FFT applies.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from kernellearn.errors import InputError
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.resampled import ResampledFunctional
from kernellearn.pairs.tiling import unpack
from kernellearn.samples import Floats

MOST_CYCLES = 500_000
"""The most times that the fastest cosine may repeat over the span of the points."""

# The grid has so many nodes to a cycle. Each point is spread over `order` of them.
_NODES_PER_CYCLE = 8
EXACT_ORDER, ROUGH_ORDER = 24, 6
_CELLS_AT_ONCE = 1 << 21


class LagMeasure(NamedTuple):
    """A functional's value at the cosine of frequency f is Σⱼ weightsⱼ cos(2πf j spacing).

    Attributes:
        error: The most by which that can be off, at any frequency up to the grid's highest.
    """

    weights: Floats
    spacing: float
    error: float = 0.0


@dataclass(frozen=True)
class EvenNodes:
    """Even nodes along a column.

    Attributes:
        places: Where each point lies, in nodes from the first point.
        error: How far the interpolation of a wave of amplitude 1 can be off.
    """

    places: Floats
    spacing: float
    order: int
    error: float

    @classmethod
    def of(cls, times: Floats, high: float, order: int) -> "EvenNodes":
        """A grid for frequencies up to `high`. Points that lie on an even one keep that."""
        offsets = times - times.min()
        if (cycles := high * offsets.max()) > MOST_CYCLES:
            raise InputError(
                f"The highest frequency, {high:.4g}, repeats {cycles:.3g} times over the points, "
                f"and at most {MOST_CYCLES:,} can be searched. Give a high below "
                f"{MOST_CYCLES / offsets.max():.3g}, or leave out the farthest points."
            )
        spacing, rounding = 1 / (_NODES_PER_CYCLE * high), 1e-14 * (1 + cycles)
        if (gap := np.diff(np.unique(offsets)).min(initial=math.inf)) >= spacing and cycles:
            gap = offsets.max() / round(offsets.max() / gap)
            places = np.rint(offsets / gap)
            if (slip := 2 * math.pi * high * np.abs(offsets - gap * places).max()) < 1e-9:
                return cls(places, gap, 1, slip + rounding)
        # This is Lagrange's remainder, midway between the two central nodes.
        nodal = np.prod(np.arange(order // 2) + 0.5) ** 2 / math.factorial(order)
        error = nodal * (2 * math.pi / _NODES_PER_CYCLE) ** order
        return cls(offsets / spacing, spacing, order, float(error) + rounding)

    @property
    def size(self) -> int:
        """The number of nodes."""
        return int(self.places.max()) + self.order

    def spreader(self, places: Floats) -> Any:
        """The sparse matrix that spreads weights at `places` over the nodes."""
        from scipy.sparse import csc_array

        before = np.minimum(places.astype(np.intp), self.size - self.order)
        shares = np.vander(places - before - 0.5, self.order) @ _lagrange(self.order)
        nodes = before[:, None] + np.arange(self.order)
        starts = self.order * np.arange(len(places) + 1)
        return csc_array((shares.ravel(), nodes.ravel(), starts), (self.size, len(places)))

    def correlation(self, places: Floats, left: Floats, right: Floats) -> Floats:
        """By lag, the weights of Σ leftᵢ·rightⱼ cos(tᵢ - tⱼ) over all i and j."""
        from scipy import fft

        spreader, length = self.spreader(places), fft.next_fast_len(2 * self.size, real=True)
        power = np.zeros(length // 2 + 1)
        for some in _runs(left.shape[1], length):
            first = fft.rfft(spreader @ left[:, some], length, axis=0)
            second = first if right is left else fft.rfft(spreader @ right[:, some], length, axis=0)
            power += np.vecdot(first, second).real
        weights: Floats = fft.irfft(power, length)[: self.size]
        weights[1:] *= 2
        return weights


@cache
def _lagrange(order: int) -> Floats:
    """A column of coefficients for the polynomial of each of `order` nodes around 0."""
    nodes = np.arange(order) - (order - 1) / 2
    others = [np.delete(nodes, at) for at in range(order)]
    return np.column_stack(
        [np.poly(rest) / np.prod(node - rest) for node, rest in zip(nodes, others, strict=True)]
    )


def _runs(count: int, cells_each: int) -> Iterator[slice]:
    step = max(1, _CELLS_AT_ONCE // cells_each)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def lag_measure(functional: LinearFunctional, times: Floats, high: float) -> LagMeasure:
    """Condense the functional for all cosines of `times`, up to the frequency `high`."""
    grid, tiling = EvenNodes.of(times, high, EXACT_ORDER), functional.tiling
    places, left, right = grid.places[tiling.rows], functional.left, functional.right
    if right is not None and tiling.complete and not tiling.grouped:
        weights = grid.correlation(places, left, right) / 2
        weights[0] -= np.vdot(left, right) / 2
        mass = np.abs(left).sum(axis=0) @ np.abs(right).sum(axis=0) * (1 + grid.error)
    else:
        spread, mass = np.zeros(grid.size), 0.0
        for tile in unpack(tiling.tiles(256)):
            coefficients = functional.on_tile(tile)
            lags = np.abs(np.subtract.outer(places[tile.left], places[tile.right]))
            spread += grid.spreader(lags[coefficients != 0]) @ coefficients[coefficients != 0]
            mass += np.abs(coefficients).sum()
        # The first nodes lie before the lag 0, and a cosine is the same on both sides of that.
        folded = np.abs(np.arange(grid.size) - (grid.order - 1) // 2)
        weights = np.asarray(np.bincount(folded, spread), np.float64)
    weights[0] += functional.diagonal.sum()
    mass += np.abs(functional.diagonal).sum()
    return LagMeasure(weights, grid.spacing, float(mass * grid.error))


def periodograms(
    resampled: ResampledFunctional, times: Floats, low: float, high: float, count: int
) -> Iterator[Floats]:
    """The functionals at `count` evenly spaced cosines, a row each, a few resamples at a time."""
    from scipy.signal import ZoomFFT

    grid, tiling = EvenNodes.of(times, high, ROUGH_ORDER + 2), resampled.tiling
    band, rate = [low, high], 1 / grid.spacing
    transform = ZoomFFT(grid.size, band, count, fs=rate, endpoint=count > 1)
    spreader = (grid.spreader(grid.places[tiling.rows]) * tiling.weights).tocsc()
    blocks = [slice(start, stop) for start, stop in pairwise(tiling.blocks)]
    all_marks = resampled.labellings.marks(slice(None))

    # The squares below also count the pairs within a unit. For a single row that is a 1.
    sizes = np.bincount(tiling.units)
    singles, groups = sizes == 1, np.flatnonzero(sizes > 1)
    own = np.empty((count, len(groups)), np.float32)
    for some in _runs(len(groups), grid.size):
        members = tiling.units[:, None] == groups[some]
        own[:, some] = np.abs(transform(spreader @ members, axis=0)) ** 2

    runs = list(_runs(len(resampled), 4 * grid.size + len(times)))
    for some in resampled.runner.track(runs, "resamples"):
        marks, (none, one, two) = all_marks[:, some], resampled.coefficients[:, some]
        values = np.zeros((count, marks.shape[1]))
        for block in blocks:
            whole = transform(spreader[:, block].sum(axis=1))[:, None]
            marked = transform(spreader[:, block] @ marks[tiling.units[block]], axis=0)
            rest = whole - marked
            values += none / 2 * np.abs(rest) ** 2 + two / 2 * np.abs(marked) ** 2
            values += one * (rest * marked.conj()).real
        within = np.where(marks, two, none) / 2
        values -= within[singles].sum(axis=0) + own @ within[groups]
        yield values + resampled.diagonal[marks].sum(axis=0)
