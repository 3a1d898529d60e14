"""Draws or enumerates the splits that a design allows. The observed one always comes first."""

import math
from itertools import combinations

import numpy as np

from kernellearn.homogeneity.design import Design
from kernellearn.pairs.labellings import Labellings
from kernellearn.samples import Indices

# From this size on, correcting random bits is quicker than shuffling.
_LARGE_STRATUM = 128
_CELLS_AT_ONCE = 1 << 22


def enumerate_splits(design: Design) -> Labellings:
    """Every split, once."""
    sizes, marked = design.stratum_sizes
    marks = design.marked[:, None]
    for stratum in np.flatnonzero((marked > 0) & (marked < sizes)):
        members = np.flatnonzero(design.strata == stratum)
        # With the marked members in front, the first combination is the observed one.
        members = members[np.argsort(~design.marked[members], kind="stable")]
        choices = np.array(list(combinations(members, marked[stratum])))
        before = marks.shape[1]
        marks = np.tile(marks, len(choices))
        marks[members] = False
        marks[np.repeat(choices, before, axis=0).T, np.arange(marks.shape[1])] = True
    return Labellings.of(marks)


def draw_splits(design: Design, count: int, rng: np.random.Generator) -> Labellings:
    """The observed split, then `count` independent and uniform ones."""
    splits = Labellings.blank(len(design.marked), 1 + count)
    sizes, marked = design.stratum_sizes
    members = np.argsort(design.strata, kind="stable")
    starts = np.cumsum(sizes) - sizes
    for size, chosen in np.unique(np.column_stack([sizes, marked]), axis=0).tolist():
        alike = members[starts[(sizes == size) & (marked == chosen), None] + np.arange(size)]
        if size < _LARGE_STRATUM:
            _shuffle(splits, alike, chosen, rng)
        else:
            for units in alike:
                _flip_coins(splits, units, chosen, rng)
    first = splits.words.view(np.uint8)[:-1, 0]
    first[:] = first & 0xFE | design.marked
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
    # Aiming short of a rare side leaves units to add to it, and those are easy to find.
    aim = max(rare - 3 * math.sqrt(rare), 0) if 4 * rare < size else rare
    digits = size.bit_length() // 2 + 1
    odds = round(aim / size * 2**digits)
    step = max(1, _CELLS_AT_ONCE // 64 // words.shape[1])
    for start in range(0, size, step):
        some = units[start : start + step]
        coins = np.zeros((len(some), words.shape[1]), np.uint64)
        # Each binary digit of the odds, from the last 1 up, halves them and adds itself.
        for digit in range((odds & -odds).bit_length() - 1, digits) if odds else ():
            fair = rng.integers(2**64, size=coins.shape, dtype=np.uint64)
            coins = coins | fair if odds >> digit & 1 else coins & fair
        words[some] = coins if rare == chosen else ~coins

    packed = words.view(np.uint8)
    surplus = splits.tally(units) - chosen
    while len(lanes := np.flatnonzero(surplus)):
        rows = units[rng.integers(size, size=len(lanes))]
        bits = np.left_shift(1, lanes & 7).astype(np.uint8)
        hit = (packed[rows, lanes >> 3] & bits > 0) == (surplus[lanes] > 0)
        np.bitwise_xor.at(packed, (rows[hit], lanes[hit] >> 3), bits[hit])
        surplus[lanes[hit]] -= np.sign(surplus[lanes[hit]])
