"""The sweep: every radial kernel of a geometry, for 1,024 labellings, in one pass over the pairs.

Each pair falls into a narrow bin of distance. Each bin counts, for every labelling, the pairs with
one marked end and those with two. A kernel's sums are then a small product with those counts.
Bins ignore the labels, so a test stays exact; counts are whole, so their order cannot matter.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.kernels.geometry import Geometry
from kernellearn.pairs.bins import DistanceBins, quantiles
from kernellearn.pairs.labellings import Labellings
from kernellearn.pairs.subsample import SUBSAMPLE_SIZE, subsample_rows
from kernellearn.pairs.tiles import fast_separations, pairs_per_job, rough_separations
from kernellearn.pairs.tiling import Tile, Tiling, share_out, unpack
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample

_MOST_OUTLIERS = 8
_OUTLIER_RATIO = 2
# The bins of a rough sweep are so many times as wide.
_ROUGH = 8


_Classes = Iterator[tuple[float, Iterator[Tile]]]


class PairCounts(NamedTuple):
    """Weighted pairs, by bin.

    Attributes:
        keys: The occupied bins.
        totals: The pairs in each.
        by_labelling: Shape (kinds, bins, labellings): the pairs with one marked end, then, if
            asked for, those with two.
    """

    keys: Indices
    totals: NDArray[Any]
    by_labelling: NDArray[Any]

    def times(self, weight: float) -> "PairCounts":
        """These counts with each pair weighted."""
        if weight == 1:
            return self
        return PairCounts(self.keys, weight * self.totals, weight * self.by_labelling)


def merge(parts: Iterator[PairCounts], bins: int) -> PairCounts:
    """The sum of counts over the same `bins` bins."""
    first, second = next(parts), next(parts, None)
    if second is None:
        return first
    kinds, _, labellings = first.by_labelling.shape
    # Bins get their rows as they turn up, so that memory goes only to those in use.
    rows, used = np.full(bins, -1), 0
    totals, sums = np.zeros(bins), np.zeros((kinds, bins, labellings))
    for keys, total, by_labelling in chain([first, second], parts):
        new = keys[rows[keys] < 0]
        rows[new], used = used + np.arange(len(new)), used + len(new)
        totals[keys] += total
        sums[:, rows[keys]] += by_labelling
    keys = np.flatnonzero(rows >= 0)
    return PairCounts(keys, totals[keys], sums[:, rows[keys]])


@dataclass(frozen=True)
class Sweep:
    """Points made ready for counting.

    Attributes:
        points: The sample; or, if float32 is fine enough, its coordinates in the tiling's order,
            stretched so that their separations carry the bins' scale.
        outliers: How many of the tiling's first positions are far from all others. One bin would
            swallow all of such a row's pairs, so they are left to the dense path.
        reach: Pairs that lie further apart need not be counted.
    """

    geometry: Geometry
    points: Sample | NDArray[np.float32]
    tiling: Tiling
    bins: DistanceBins
    outliers: int
    pairs_per_job: float
    reach: float = math.inf

    @classmethod
    def prepare(
        cls, points: Sample, tiling: Tiling, geometry: Geometry, rough: bool = False
    ) -> "Sweep":
        """Fit the bins, find outliers and choose the precision, all without the labels.

        A `rough` sweep has wide bins, and does not set outliers apart.
        """
        subsample = points[subsample_rows(points, geometry, SUBSAMPLE_SIZE // (1 + 2 * rough))]
        separations = geometry.separations(subsample, subsample)
        bins = DistanceBins.fit(separations, geometry.power, _ROUGH if rough else 1)
        pairs = pairs_per_job(geometry, points)
        if callable(geometry.metric):
            return cls(geometry, points, tiling, bins, 0, pairs)

        centre = np.median(geometry.look(subsample).numbers, axis=0)
        stretch = bins.scale ** (1 / geometry.power)
        coordinates = np.empty((len(points), len(centre)), np.float32)
        radii = np.empty(len(points))
        for run in points.runs():
            block = geometry.coordinates(geometry.look(points[tiling.rows[run]]), centre) * stretch
            radii[run] = np.linalg.norm(block, geometry.power, axis=1)
            coordinates[run] = block.clip(-1e15, 1e15)

        bins = bins.up_to((2 * min(radii.max(), 1e30)) ** geometry.power)
        bulk = np.sort(radii)[max(-len(radii), -_MOST_OUTLIERS - 1)]
        is_careful = bulk > 0 and tiling.complete and not rough
        outliers = np.flatnonzero((radii > _OUTLIER_RATIO * bulk) & is_careful)
        if len(outliers):
            tiling = tiling.with_first(outliers)
            coordinates = np.vstack([coordinates[outliers], np.delete(coordinates, outliers, 0)])
        close = quantiles(separations[separations > 0], 0.01).item() if separations.any() else 1
        fine_enough = 1e-7 * bulk < 2e-3 * stretch * close ** (1 / geometry.power)
        if not tiling.compiled or not fine_enough or radii.max() > 1e15:
            return cls(geometry, points, tiling, bins, len(outliers), pairs)
        return cls(geometry, coordinates, tiling, bins, len(outliers), pairs)

    @cached_property
    def limit(self) -> float:
        """The end of the bin that holds the `reach`, on the bins' scale."""
        return self.bins.ceiling(self.reach**self.geometry.power)

    def tiles(self) -> tuple[Indices, Indices]:
        """The tiles to sweep, and those that touch an outlier."""
        tiles = self.tiling.tiles(cut=self.outliers, by_weight=True)
        return tiles[tiles[:, 0] >= self.outliers], tiles[tiles[:, 0] < self.outliers]

    def count(self, labellings: Labellings, both: bool, runner: Runner) -> PairCounts:
        """Count the pairs for up to `LANES` labellings; those with `both` ends marked if asked."""
        shares = runner.workers if self.tiling.compiled else 1
        jobs = share_out(self.tiles()[0], self.pairs_per_job, shares)
        parts = runner.map(_count, (self, labellings, both), jobs, "pairs")
        return merge(parts, len(self.bins))

    def distances(self, keys: Indices) -> Floats:
        """The distance that stands for each of some bins."""
        return self.bins.centres()[keys] ** (1 / self.geometry.power)

    def separations(self, tile: Tile) -> tuple[NDArray[np.floating], float]:
        """A tile's separations, and the factor that brings them to the bins' scale."""
        if not isinstance(self.points, Sample):
            return rough_separations(self.geometry, *(self.points[run] for run in tile)), 1.0
        measure = fast_separations if self.tiling.compiled else Geometry.separations
        left, right = (self.points[self.tiling.rows[run]] for run in tile)
        return measure(self.geometry, left, right), self.bins.scale


def _count(shared: tuple[Sweep, Labellings, bool], tiles: Indices) -> PairCounts:
    sweep, labellings, both = shared
    weights = sweep.tiling.weights

    def weight(tile: Tile) -> float:
        return float(weights[tile.left.start] * weights[tile.right.start])

    classes = groupby(unpack(tiles), weight)
    count = _count_compiled if sweep.tiling.compiled else _count_with_numpy
    return merge(count(sweep, labellings, both, classes), len(sweep.bins))


def _count_compiled(
    sweep: Sweep, labellings: Labellings, both: bool, classes: _Classes
) -> Iterator[PairCounts]:
    from kernellearn.pairs import adders

    bins, units, limit = sweep.bins, sweep.tiling.units, sweep.limit
    counters = adders.Counters.empty(labellings.words, len(bins), split=True, marked=both)
    for weight, tiles in classes:
        for tile in tiles:
            separations, scale = sweep.separations(tile)
            ends, factor = (units[tile.left], units[tile.right]), separations.dtype.type(scale)
            adders.count_pairs(
                counters, separations, ends, tile.triangular, factor, limit, bins.rule
            )
        keys = np.flatnonzero(counters.sizes)
        totals = counters.sizes[keys]
        yield PairCounts(keys, totals, adders.drain(counters, keys)).times(weight)


def _count_with_numpy(
    sweep: Sweep, labellings: Labellings, both: bool, classes: _Classes
) -> Iterator[PairCounts]:
    # One byte for each labelling, eight to a word: 255 pairs can be added without a carry.
    masks = np.unpackbits(labellings.words.view(np.uint8), axis=1, bitorder="little")
    masks = masks[:, : 8 * -(-len(labellings) // 8)].view(np.uint64)
    combiners = (np.bitwise_xor, np.bitwise_and)[: 1 + both]
    for weight, tiles in classes:
        bins, left, right = np.hstack([_binned_pairs(sweep, tile) for tile in tiles])
        order = np.argsort(bins.astype(np.uint16), kind="stable")
        keys, rows, totals = np.unique(bins[order], return_inverse=True, return_counts=True)
        counts = np.zeros((len(combiners), len(keys), 8 * masks.shape[1]), np.uint32)
        for start in range(0, len(order), 255):
            pairs, places = order[start : start + 255], rows[start : start + 255]
            firsts = np.searchsorted(places, np.arange(places[0], places[-1] + 1))
            ends = masks[left[pairs]], masks[right[pairs]]
            for kind, combine in zip(counts, combiners, strict=True):
                sums = np.add.reduceat(combine(*ends), firsts)
                kind[places[0] : places[-1] + 1] += sums.view(np.uint8)
        yield PairCounts(keys, totals, counts).times(weight)


def _binned_pairs(sweep: Sweep, tile: Tile) -> Indices:
    """Three rows: the bin of each of a tile's pairs, and the units at its two ends."""
    separations, _ = sweep.separations(tile)
    visited = np.where(separations * sweep.bins.scale > sweep.limit, 0.0, 1.0)
    sweep.tiling.leave_out(visited, tile)
    i, j = np.nonzero(visited)
    units = sweep.tiling.units
    return np.array([sweep.bins.keys(separations[i, j]), units[tile.left][i], units[tile.right][j]])
