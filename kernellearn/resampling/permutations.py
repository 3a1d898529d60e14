"""The resampler of two-sample tests: units change sides at random, within their strata."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from kernellearn.pairs import backend
from kernellearn.pairs.labellings import Labellings
from kernellearn.resampling.base import Resampler
from kernellearn.resampling.design import Design
from kernellearn.samples import Indices

# From this size on, correcting random bits is quicker than shuffling.
_LARGE_STRATUM = 128
_CELLS_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class Permutations(Resampler[Labellings]):
    """The splits of a design's units that leave each side as many of each stratum as it has."""

    design: Design

    def units(self, rows: int) -> Indices:
        return self.design.units

    def enumerate(self, at_most: int) -> Labellings | None:
        if self.design.count_splits(at_most + 1) > at_most:
            return None
        observed, (sizes, marked) = self.design.marked, self.design.stratum_sizes
        marks = observed[:, None]
        for stratum in np.flatnonzero((marked > 0) & (marked < sizes)):
            units = np.flatnonzero(self.design.strata == stratum)
            # With the marked units in front, the first combination is the observed one.
            units = units[np.argsort(~observed[units], kind="stable")]
            choices = np.array(list(combinations(units, marked[stratum])))
            # Every split so far is repeated with each of this stratum's choices.
            before = marks.shape[1]
            marks = np.tile(marks, len(choices))
            marks[units] = False
            marks[np.repeat(choices, before, axis=0).T, np.arange(marks.shape[1])] = True
        return Labellings.of(marks)

    def draw(self, count: int, rng: np.random.Generator) -> Labellings:
        splits = Labellings.blank(len(self.design.strata), 1 + count)
        sizes, marked = self.design.stratum_sizes
        by_stratum = np.argsort(self.design.strata, kind="stable")
        starts = np.cumsum(sizes) - sizes
        # Strata of one shape are drawn together, which matters when there are many pairs.
        for size, chosen in np.unique(np.column_stack([sizes, marked]), axis=0).tolist():
            alike = by_stratum[starts[(sizes == size) & (marked == chosen), None] + np.arange(size)]
            if size < _LARGE_STRATUM:
                _shuffle(splits, alike, chosen, rng)
            else:
                for units in alike:
                    _flip_coins(splits, units, chosen, rng)
        # The first split is the lowest bit of each unit's first byte.
        first = splits.words.view(np.uint8)[:-1, 0]
        first[:] = first & 0xFE | self.design.marked
        return splits


def _shuffle(splits: Labellings, strata: Indices, chosen: int, rng: np.random.Generator) -> None:
    """Mark `chosen` units in each row of `strata`, deciding on one unit after another."""
    size = strata.shape[1]
    step = max(1, _CELLS_AT_ONCE // len(splits))
    for start in range(0, len(strata), step):
        some = strata[start : start + step]
        wanted = np.full((len(some), len(splits)), chosen, np.uint8)
        for place in range(size):
            marks = rng.integers(size - place, size=wanted.shape, dtype=np.uint8) < wanted
            wanted -= marks
            splits.write(some[:, place], marks)


def _flip_coins(splits: Labellings, units: Indices, chosen: int, rng: np.random.Generator) -> None:
    """Mark units by independent coins, then change random ones until `chosen` are marked.

    Neither step favours any unit, so all splits are equally likely.
    """
    size, words = len(units), splits.words
    rare = min(chosen, size - chosen)
    # The coins aim to mark too few for a rare side, since a random unit is then likely to be one
    # that can be added to it.
    aim = max(rare - 3 * math.sqrt(rare), 0) if 4 * rare < size else rare
    digits = size.bit_length() // 2 + 1
    odds = round(aim / size * 2**digits)
    step = max(1, _CELLS_AT_ONCE // 64 // words.shape[1])
    for start in range(0, size, step):
        some = units[start : start + step]
        coins = np.zeros((len(some), words.shape[1]), np.uint64)
        # A coin with any odds is made of fair ones. Each binary digit of the odds, from the last 1
        # upwards, takes the chance p to (p + 1) / 2 by an OR, or to p / 2 by an AND.
        for digit in range((odds & -odds).bit_length() - 1, digits) if odds else ():
            fair = rng.integers(2**64, size=coins.shape, dtype=np.uint64)
            coins = coins | fair if odds >> digit & 1 else coins & fair
        words[some] = coins if rare == chosen else ~coins

    correct = _correct_compiled if backend.compiles(math.comb(size, 2)) else _correct_with_numpy
    correct(words.view(np.uint8), units, splits.tally(units) - chosen, rng)


def _correct_compiled(
    packed: NDArray[np.uint8], units: Indices, surplus: Indices, rng: np.random.Generator
) -> None:
    from kernellearn.pairs import mark_loops

    # No more units are drawn than are surely needed, so both ways use the same random numbers.
    lane = 0
    while needed := np.abs(surplus).sum():
        lane = mark_loops.correct(
            packed, units[rng.integers(len(units), size=needed)], surplus, lane
        )


def _correct_with_numpy(
    packed: NDArray[np.uint8], units: Indices, surplus: Indices, rng: np.random.Generator
) -> None:
    lanes = np.flatnonzero(surplus)
    # For each split that is still wrong: its byte, its bit, that bit in a unit that should change,
    # and how many must change.
    bits = 1 << (lanes & 7)
    wrong = np.array([lanes >> 3, bits, bits * (surplus[lanes] > 0), np.abs(surplus[lanes])])
    flat, starts = packed.reshape(-1), units * packed.shape[1]
    while wrong.size:
        byte, bit, unwanted, left = wrong
        places = starts[rng.integers(len(units), size=len(left))] + byte
        hit = flat[places] & bit == unwanted
        np.bitwise_xor.at(flat, places, (bit * hit).astype(np.uint8))
        left -= hit
        if not left.all():
            wrong = wrong.compress(left, axis=1)
