"""Copied rows: rows that are equal more often than the resolution of their columns explains.

A copy adds no evidence, so a test keeps one of each. Two kinds of equal rows are not copies. In a
table of counts or categories rows are equal by chance, and how often is the very thing to test. And
a row that stands far more often than any other is a stuck value, which is a difference.
"""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from kernellearn.resampling.near_copies import number_near_records
from kernellearn.samples import Floats, Indices, Sample

# Records are looked at in tiers, by how many equal rows chance would give them.
_TIERS = (0.3, 0.03, 0.001)
_NEIGHBOURS, _COLUMNS_AT_ONCE = 4, 8
# A record that stands this often is never stuck, nor a common value of several samples.
_FEW = 4
_MANY = 10


def number_records(points: Sample) -> Indices | None:
    """A number for each row, which equal rows share; None if no two are equal."""
    # One column without equal values settles it, at a fraction of the cost.
    first = np.sort(
        np.vstack([points.take(rows, np.zeros(1, np.intp)) for rows in points.runs()]), None
    )
    if (first[1:] != first[:-1]).all():
        return None
    hashes = np.concatenate([_hashes(block) for _, block in points.blocks()])
    ordered = np.sort(hashes)
    if (ordered[1:] != ordered[:-1]).all():
        return None
    return np.unique(hashes, return_inverse=True)[1]


def _hashes(points: Sample) -> NDArray[np.uint64]:
    # Adding 0 turns -0 into 0. The rest scrambles the bits, differently in each column.
    bits = np.ascontiguousarray(points.numbers + 0.0).view(np.uint64)
    bits += np.arange(1, bits.shape[1] + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for _ in range(2):
        bits ^= bits >> np.uint64(32)
        bits *= np.uint64(0xD6E8FEB86659FD93)
    bits ^= bits >> np.uint64(32)
    return np.asarray(bits.sum(axis=1))


def copies_within(points: Sample, sides: Indices) -> Indices | None:
    """For each row of several samples, the first row of its sample that it is a copy of."""
    if (records := number_records(points)) is None:
        return None
    counts = _by_sample(records, sides)
    totals, shared = counts.sum(axis=0), (counts > 0).sum(axis=0) > 1
    # Where many rows have their like in another sample, the table has few records to draw from.
    if counts.max() < 2 or 3 * totals[shared].sum() > len(sides) or _cross_freely(counts):
        return None
    chances = np.full(counts.shape, np.inf)
    for side, own in enumerate(counts):
        rows = np.flatnonzero(sides == side)
        present, firsts = np.unique(records[rows], return_index=True)
        chances[side, present] = equal_by_chance(points, rows[firsts], own[present])
    chances[:, shared & (totals > 2 * _FEW)] = np.inf
    copied = _beyond_chance(counts, chances)
    copied &= ~_stuck(counts * copied)
    return _originals(records * len(counts) + sides, copied[sides, records])


def near_copies_within(values: Floats, sides: Indices) -> Indices | None:
    """For each row of one or more samples, the first row of its sample that it nearly copies."""
    if (records := number_near_records(values)) is None:
        return None
    counts = _by_sample(records, sides)
    if len(counts) > 1 and _cross_freely(counts):
        return None
    copied = (counts > 1) & ~_stuck(counts * (counts > 1))
    return _originals(records * len(counts) + sides, copied[sides, records])


def _by_sample(records: Indices, sides: Indices) -> Indices:
    """How often each record stands in each sample."""
    shape = sides.max() + 1, records.max() + 1
    return np.bincount(sides * shape[1] + records, minlength=math.prod(shape)).reshape(shape)


def copies_in_one(variables: Sequence[Sample]) -> Indices | None:
    """For each row of one table, the first row that it is a copy of.

    If the table holds several `variables`, one of them must by itself be unlikely to repeat.
    Otherwise rows could be equal just because the variables depend on each other.
    """
    each = []
    for points in variables:
        if (own := number_records(points)) is None:
            return None
        each.append(own)
    joint = each[0] * len(each[0]) + each[-1]
    _, firsts, records, counts = np.unique(joint, True, True, True)
    if counts.max() < 2:
        return None
    chances = np.full(len(counts), np.inf)
    for points, own in zip(variables, each, strict=True):
        chance = np.maximum(equal_by_chance(points, firsts, counts), _others(own[firsts], counts))
        chances = np.minimum(chances, chance)
    copied = _beyond_chance(counts, chances)
    copied &= ~_stuck((counts * copied)[None])[0]
    return _originals(records, copied[records])


def copies_of(points: Sample, sides: Indices) -> NDArray[np.bool_]:
    """Which rows of the other samples were copied from the first one."""
    copied = np.zeros(len(sides), bool)
    if (records := number_records(points)) is None:
        return copied
    present, firsts, counts = np.unique(records[sides == 0], return_index=True, return_counts=True)
    rare = equal_by_chance(points, firsts, counts) < _TIERS[0]
    # A fresh row meets a rare record about as often as the first sample's own rows do.
    rate = (counts[rare & (counts > 1)].sum() + 0.1) / counts.sum()
    for side in range(1, sides.max() + 1):
        found = (sides == side) & np.isin(records, present[rare])
        expected = rate * np.sum(sides == side)
        if found.sum() > expected + 3 * math.sqrt(expected):
            copied |= found
    return copied


def equal_by_chance(points: Sample, firsts: Indices, counts: Indices) -> Floats:
    """How many other rows would equal each record, if the columns were independent.

    The records are the rows `firsts`, and stand `counts` times.
    """
    rows = counts.sum()
    expected = np.full(len(firsts), float(rows))
    # The indicators of one category are far from independent, so only the rarest of them counts.
    sources = getattr(points.reader, "sources", range(points.width))
    cells = (
        column
        for start in range(0, points.width, _COLUMNS_AT_ONCE)
        for column in points.take(firsts, np.arange(points.width)[start:][:_COLUMNS_AT_ONCE]).T
    )
    for _, columns in groupby(range(points.width), sources.__getitem__):
        each = (next(cells) for _ in columns)
        expected *= reduce(np.minimum, (_equal_in(column, counts) for column in each)) / rows
        if expected.max() < 1e-6:
            break
    return expected


def _equal_in(cells: Floats, counts: Indices) -> Floats:
    """For each record, the rows that chance would give its value in one column."""
    ordered = np.sort(cells)
    values = ordered[np.concatenate([[True], ordered[1:] != ordered[:-1]])]
    codes = values.searchsorted(cells)
    frequencies = np.bincount(codes, counts).astype(np.float64)
    if len(values) <= 2 * _NEIGHBOURS:
        return np.asarray(frequencies[codes])
    others = np.maximum(_others(codes, counts), _on_grid(values, frequencies)[codes])
    return np.asarray(np.minimum(others, frequencies[codes]))


def _others(codes: Indices, counts: Indices) -> Floats:
    """For each record, the rows of other records that have its value.

    Where most values are shared, one that is not was only lucky, and counts as much as they do.
    """
    records = np.bincount(codes)
    shared = np.sum(records > 1) / np.count_nonzero(records)
    return np.asarray(np.maximum(np.bincount(codes, counts)[codes] - counts, shared))


def _on_grid(values: Floats, frequencies: Floats) -> Floats:
    """The rows to expect at each value, from the rows around it and the column's finest step."""
    places = np.arange(len(values))
    low, high = (np.clip(places + by, 0, len(values) - 1) for by in (-_NEIGHBOURS, _NEIGHBOURS))
    sums = np.append(0, np.cumsum(frequencies))
    around = sums[high + 1] - sums[low] - frequencies
    return np.asarray(around * np.diff(values).min() / (values[high] - values[low]))


def _cross_freely(counts: Indices) -> bool:
    """Whether equal rows lie in different samples about as often as independent rows would.

    Independent rows know no sample, whereas a copy stays with its original.
    """
    repeated = counts[:, counts.sum(axis=0) > 1]
    totals, shares = repeated.sum(axis=0), counts.sum(axis=1, keepdims=True) / counts.sum()
    together, chance = repeated.max(axis=0) == totals, (shares**totals).sum(axis=0)
    excess = together.sum() - chance.sum()
    return bool(not together.all() and excess < 2 * math.sqrt(chance @ (1 - chance)))


def _beyond_chance(counts: Indices, chances: Floats) -> NDArray[np.bool_]:
    """The repeated records of the widest tier in which chance explains well under half of them."""
    for tier in _TIERS:
        rare = chances < tier
        expected = float(counts[rare] @ chances[rare]) / 2
        if np.sum(counts[rare] - 1) > 2 * expected + 3 * math.sqrt(expected):
            return np.asarray(rare & (counts > 1))
    return np.zeros(counts.shape, bool)


def _stuck(counts: Indices) -> NDArray[np.bool_]:
    """By sample, the records that stand far more often than copies do, there or in the others."""

    def usual(some: Indices) -> int:
        return int(np.sort(some, axis=None)[-_FEW - 1]) if some.size > _FEW else 0

    limits = [max(3 * usual(counts), _FEW)] * len(counts)
    if len(counts) > 1:
        others = (np.delete(counts, side, axis=0) for side in range(len(counts)))
        limits = [min(limits[0], max(3 * usual(some), _MANY)) for some in others]
    return np.asarray(counts > np.array(limits)[:, None])


def _originals(records: Indices, copied: NDArray[np.bool_]) -> Indices | None:
    if not copied.any():
        return None
    _, firsts, numbers = np.unique(records, return_index=True, return_inverse=True)
    return np.where(copied, firsts[numbers], np.arange(len(records)))
