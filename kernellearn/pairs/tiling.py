"""Which pairs of rows are visited, with what weight, and in which tiles."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.errors import InputError
from kernellearn.pairs import backend
from kernellearn.samples import Floats, Indices

TILE = 512
_SMALLEST_LEAF = 64


class Tile(NamedTuple):
    """The pairs between two runs of positions; within one run, each pair once."""

    left: slice
    right: slice

    @property
    def triangular(self) -> bool:
        """Whether both runs are the same."""
        return self.left == self.right


@dataclass(frozen=True)
class Tiling:
    """The rows, lined up in blocks. A pair is visited if its rows share a block but not a unit.

    A unit is what a labelling assigns to a side: a row, or a group of rows that counts as one
    point. Under a budget there are many blocks; otherwise one.

    Attributes:
        rows: The row at each position.
        units: The unit at each position.
        weights: Each position's share of its unit. Equal weights are adjacent within a block.
        blocks: Where each block starts, and the last one ends.
        repeated: Whether a search will pass over these pairs many times.
    """

    rows: Indices
    units: Indices
    weights: Floats
    blocks: Indices
    repeated: bool = False

    @classmethod
    def of(cls, units: Indices, blocks: Indices | None = None) -> "Tiling":
        """Line up rows, given each row's unit and each unit's block."""
        sizes = np.bincount(units)[units]
        block = np.zeros_like(units) if blocks is None else blocks[units]
        rows = np.lexsort((units, sizes, block))
        ends = np.unique(np.cumsum(np.bincount(block)))
        return cls(rows, units[rows], 1 / sizes[rows], np.union1d([0], ends))

    @classmethod
    def within_budget(cls, units: Indices, max_pairs: int, rng: np.random.Generator) -> "Tiling":
        """Deal the units at random into blocks as large as `max_pairs` allows."""
        sizes = np.bincount(units)
        if math.comb(len(units), 2) <= max_pairs:
            return cls.of(units)
        least = 2 * len(units) * int(sizes.max())
        if max_pairs < least:
            raise InputError(
                f"max_pairs={max_pairs} is too few to compare each of {len(units)} rows with some "
                f"others. Allow at least {min(least, math.comb(len(units), 2))}."
            )
        order = rng.permutation(len(sizes))
        count = len(units) ** 2 // (2 * max_pairs + len(units))
        while True:
            blocks = _dealt(sizes, order, count)
            lengths = np.bincount(blocks[units])
            if (lengths * (lengths - 1) // 2).sum() <= max_pairs:
                return cls.of(units, blocks)
            count += 1 + count // 100

    @classmethod
    def of_neighbours(
        cls, units: Indices, count: int, places: NDArray[np.floating], rng: np.random.Generator
    ) -> "Tiling":
        """So many blocks of units that lie close together, as the leaves of a k-d tree do.

        `places` has coordinates for each unit.
        """
        # The units are shuffled, since the order of those that tie could tell the samples apart.
        order, waiting = rng.permutation(len(places)), [(0, len(places), count)]
        while waiting:
            start, stop, blocks = waiting.pop()
            if blocks > 1 and stop - start > _SMALLEST_LEAF:
                own, cut = places[order[start:stop]], (stop - start) * (blocks // 2) // blocks
                widest = own[:, own.var(axis=0).argmax()]
                order[start:stop] = order[start + np.argpartition(widest, cut)]
                waiting += [(start, start + cut, blocks // 2), (start + cut, stop, -(-blocks // 2))]
        return cls.of(units, _dealt(np.bincount(units), order, count))

    @property
    def pair_count(self) -> int:
        """The number of pairs of rows that share a block."""
        lengths = np.diff(self.blocks)
        return int((lengths * (lengths - 1) // 2).sum())

    @property
    def compiled(self) -> bool:
        """Whether the pairs are enough to be worth compiled code and threads."""
        return backend.compiles(self.pair_count * (backend.MANY_PASSES if self.repeated else 1))

    @property
    def complete(self) -> bool:
        """Whether every pair is visited."""
        return len(self.blocks) == 2

    @property
    def grouped(self) -> bool:
        """Whether some unit has several rows."""
        return bool(self.weights.min() < 1)

    @property
    def sizes(self) -> int:
        """How many different sizes the units have."""
        return len(np.unique(self.weights)) if self.grouped else 1

    def with_first(self, positions: Indices) -> "Tiling":
        """This complete tiling with some positions moved to the front."""
        order = np.concatenate([positions, np.delete(np.arange(len(self.rows)), positions)])
        return replace(
            self, rows=self.rows[order], units=self.units[order], weights=self.weights[order]
        )

    def tiles(self, size: int = TILE, cut: int = 0, *, by_weight: bool = False) -> Indices:
        """Tiles that cover the pairs, as rows of (left start, stop, right start, stop).

        No tile straddles the position `cut`, and the left run never comes after the right. With
        `by_weight`, all pairs of a tile have one weight, and tiles of equal weight are adjacent.
        """
        changes = np.flatnonzero(np.diff(self.weights) * by_weight) + 1
        borders = np.union1d(self.blocks, np.append(changes, cut))
        lengths = np.diff(borders)
        pieces = -(-lengths // size)
        span = np.repeat(np.arange(len(pieces)), pieces)
        starts = borders[span] + _counting(pieces) * lengths[span] // pieces[span]
        stops = np.append(starts[1:], len(self.rows))
        block_stops = self.blocks[np.searchsorted(self.blocks, starts, "right")]
        partners = np.searchsorted(starts, block_stops) - np.arange(len(starts))
        left = np.repeat(np.arange(len(starts)), partners)
        right = left + _counting(partners)
        tiles = np.column_stack([starts[left], stops[left], starts[right], stops[right]])
        weights = self.weights[tiles[:, 0]] * self.weights[tiles[:, 2]]
        return np.asarray(tiles[np.argsort(weights, kind="stable")])

    def leave_out(self, values: Floats, tile: Tile) -> None:
        """Zero the entries of a tile, in the last two axes, that are not pairs to visit."""
        left, right = self.units[tile.left], self.units[tile.right]
        if tile.triangular:
            values *= np.tri(len(left), k=-1, dtype=bool).T
        if self.weights[tile.left].min() < 1:
            values *= left[:, None] != right


def _dealt(sizes: Indices, order: Indices, count: int) -> Indices:
    """Each unit's block, when units of these `sizes` fill `count` equal blocks in this `order`."""
    rows_before = np.empty_like(sizes)
    rows_before[order] = np.cumsum(sizes[order]) - sizes[order]
    return np.asarray(rows_before * count // sizes.sum())


def _counting(counts: Indices) -> Indices:
    """0, 1, ..., count - 1 for each count, joined."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)


def unpack(tiles: Indices) -> list[Tile]:
    """Rows of `Tiling.tiles` as tiles."""
    return [Tile(slice(a, b), slice(c, d)) for a, b, c, d in tiles.tolist()]


def share_out(tiles: Indices, pairs_per_job: float, multiple_of: int = 1) -> list[Indices]:
    """Split tiles into jobs of about equal work, each at most about `pairs_per_job`."""
    pairs = (tiles[:, 1] - tiles[:, 0]) * (tiles[:, 3] - tiles[:, 2])
    # Even the smallest tile costs as much in Python as some thousands of pairs.
    work = np.where(tiles[:, 0] == tiles[:, 2], pairs / 2, pairs) + 10_000
    count = multiple_of * math.ceil(work.sum() / pairs_per_job / multiple_of)
    job = ((np.cumsum(work) - work / 2) * count / work.sum()).astype(int)
    return np.split(tiles, np.flatnonzero(np.diff(job)) + 1)
