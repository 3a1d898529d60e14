"""How near each row lies to a real one, beside how near it lies to the next few.

Nearness has three measures. The distance sees a copy with a little noise in every cell, and the
share of cells that differ sees one in which a few were replaced. The distance without the column
that differs most sees noise and one replaced cell together.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernellearn.arrays import Mask
from kernellearn.columns.column import Column
from kernellearn.errors import InputError
from kernellearn.inference.inputs import Inputs
from kernellearn.pairs.nearest import nearest_rows
from kernellearn.resampling.copies import equal_by_chance, number_records
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices

_CANDIDATES, _NEXT, _FEWEST_TO_TRIM = 8, 3, 6
_ORDERS, _MOST_COLUMNS_FOR_DIRECTIONS = 8, 300
# A record that chance would repeat this often is a common value, and no one's own.
COMMON = 0.3
_CELLS_AT_ONCE = 1 << 20


class Nearness(NamedTuple):
    """For each measure and each pooled row. A real row is set against the others.

    Attributes:
        partners: The nearest real row.
        gaps: The measure between the row and its partner.
        ratios: That gap over the mean gap to the next few real rows; 1 if chance explains it.
        distances: The distance to the partner, whichever measure chose it.
        traits: In place of the measures, two traits of the step to the nearest row: the share of
            cells that it changes, and how odd its direction is. Noise touches many cells and goes
            any way, whereas a table's own twins differ in few, and along its correlations.
        room: For each row alone, the mean distance to the next few real rows.
        records: For each real row alone, the first one that it equals.
    """

    partners: Indices
    gaps: Floats
    ratios: Floats
    distances: Floats
    traits: Floats
    room: Floats
    records: Indices

    @classmethod
    def of(cls, given: Inputs, real: int, rng: np.random.Generator, runner: Runner) -> "Nearness":
        """Measure the pooled rows, of which the first so many are `real`."""
        records = number_records(given.points[:real])
        records = np.arange(real) if records is None else records
        _, firsts, counts = np.unique(records, return_index=True, return_counts=True)
        if (count := min(_CANDIDATES, len(firsts) - 1)) < 2:
            raise InputError("The real table has under three distinct rows, too few to judge by.")
        points = _coordinates(given, real)
        found = firsts[nearest_rows(points[firsts], points, count + 1, rng, runner)]
        # A real row finds itself first. That counts only if another real row equals it.
        alone = np.flatnonzero(counts[records] == 1)
        found[alone, :-1] = found[alone, 1:]
        found = found[:, :-1]
        codes = [_codes(column) for column in given.columns.values()]
        found = np.hstack([found, _alike(codes, firsts, counts[records] == 1, rng)])

        distances, trimmed = _distances(points, found, given.positions)
        is_common = np.zeros(real, bool)
        is_common[firsts] = equal_by_chance(given.points, firsts, counts) >= COMMON
        # So is one that stands far more often than most, such as a row of zeros.
        is_common[firsts] |= counts > _NEXT * np.median(counts)
        each = np.arange(len(found))
        repeats = [(found[:, :at] == found[:, [at]]).any(axis=1) for at in range(found.shape[1])]
        parts, is_void = [], np.transpose(repeats)
        for measure in (distances, trimmed, _differing(codes, found)):
            measure[is_void] = np.inf
            best, ordered = measure.argmin(axis=1), np.sort(measure, axis=1)[:, :count]
            gaps, room = ordered[:, 0], ordered[:, 1 : 1 + _NEXT].mean(axis=1)
            is_telling = (room > 0) & ~is_common[found[each, best]] & ~is_common[found[:, 0]]
            ratios = np.divide(gaps, room, out=np.ones(len(gaps)), where=is_telling)
            parts.append((found[each, best], gaps, ratios, distances[each, best]))
        partners, gaps, ratios, apart = map(np.array, zip(*parts, strict=True))
        changed = np.mean([own != own[partners[0]] for own in codes], axis=0)
        traits = np.array([changed, _oddness(points, partners[0], found[:, 1])])
        room = distances[:, 1 : min(1 + _NEXT, count)].mean(axis=1)
        return cls(partners, gaps, ratios, apart, traits, room, firsts[records])


def _coordinates(given: Inputs, real: int) -> NDArray[Any]:
    """The points, with numbers in standard deviations and categories about 1 apart."""
    numbers = given.points.numbers
    points = np.empty(numbers.shape, np.float32)
    for column, positions in zip(given.columns.values(), given.positions, strict=True):
        # A list of many numbers counts for more than one column, but not for all of them.
        weight = len(positions) ** -0.25 if column.kind in ("embedding", "text") else 1
        for at in positions:
            values = numbers[:, at] - numbers[:real, at].mean()
            own = values[:real]
            is_binary = ((own == own.min()) | (own == own.max())).all()
            spread = np.ptp(own) * min(len(positions), 2) ** 0.5 if is_binary else own.std()
            points[:, at] = (values * weight / (spread or values.std() or 1)).clip(-1e6, 1e6)
    return points


def _distances(points: NDArray[Any], found: Indices, positions: list[Indices]) -> Floats:
    """Each row's distance to those `found`: whole, and without the column that adds most to it."""
    starts = np.sort([own[0] for own in positions if len(own)])
    squares, step = np.empty((2, *found.shape)), 1 + _CELLS_AT_ONCE // points.shape[1]
    for run in (slice(start, start + step) for start in range(0, len(points), step)):
        for place, own in enumerate(found[run].T):
            parts = (points[own] - points[run]) ** 2
            parts = (
                np.add.reduceat(parts, starts, axis=1) if len(starts) < parts.shape[1] else parts
            )
            squares[0, run, place] = parts.sum(axis=1)
            # Of a few columns, none can be spared.
            parts[np.arange(len(own)), parts.argmax(axis=1)] *= len(positions) < _FEWEST_TO_TRIM
            squares[1, run, place] = parts.sum(axis=1)
    return np.sqrt(squares)


def _codes(column: Column) -> Indices:
    """A number for each cell, which equal cells share."""
    cells = column.values.reshape(len(column.values), -1)[:, 0]
    return np.asarray(pd.factorize(cells, use_na_sentinel=False)[0])


def _alike(
    codes: list[Indices], firsts: Indices, is_alone: Mask, rng: np.random.Generator
) -> Indices:
    """For each row, some of the real rows `firsts` that share many of its cells.

    A replaced cell may move a copy far from its original. But sorted by the columns in a random
    order, the two mostly stand side by side (Bawa, Condie and Ganesan, "LSH Forest").
    """
    found = np.empty((len(codes[0]), _ORDERS), np.intp)
    widths, each = [int(own.max()).bit_length() for own in codes], np.arange(len(found))
    for own in found.T:
        keys, free = np.zeros(len(found), np.int64), 62
        for at in rng.permutation(len(codes)):
            if widths[at] <= free:
                keys, free = keys << widths[at] | codes[at], free - widths[at]
        ordered = firsts[np.argsort(keys[firsts])]
        places = keys[ordered].searchsorted(keys)
        around = ordered[np.clip(places + np.c_[[-1, 0, 1]], 0, len(ordered) - 1)]
        unlike = keys[around] ^ keys
        unlike[:, : len(is_alone)][(around == each)[:, : len(is_alone)] & is_alone] = 1 << 62
        own[:] = around[unlike.argmin(axis=0), each]
    return found


def _differing(codes: list[Indices], found: Indices) -> Floats:
    """The share of cells in which each row differs from those `found`. Rare values weigh more."""
    differing, total = np.zeros((2, *found.shape))
    for own in codes:
        surprisals = np.log(len(own) / np.bincount(own))[own]
        weights = surprisals[found] + surprisals[:, None]
        differing += weights * (own[found] != own[:, None])
        total += weights
    return np.asarray(differing / np.maximum(total, 1e-300))


def _oddness(points: NDArray[Any], partners: Indices, seconds: Indices) -> Floats:
    """How unusual the direction from each row to its partner is, by Mahalanobis's distance.

    The directions to the second nearest rows show what is usual.
    """

    def directions(rows: slice, others: Indices) -> NDArray[Any]:
        steps = points[others[rows]] - points[rows]
        return np.asarray(steps / (np.linalg.norm(steps, axis=1, keepdims=True) + 1e-30))

    rows, width = points.shape
    if width > min(_MOST_COLUMNS_FOR_DIRECTIONS, rows):
        return np.ones(rows)
    usual = directions(slice(None, None, 1 + rows * width // _CELLS_AT_ONCE), seconds).astype(float)
    precision = np.linalg.inv(width * usual.T @ usual / len(usual) + 1e-3 * np.eye(width))
    step = 1 + _CELLS_AT_ONCE // width
    own = (directions(slice(start, start + step), partners) for start in range(0, rows, step))
    squares: Floats = np.concatenate([((some @ precision) * some).sum(axis=1) for some in own])
    return np.sqrt(squares)
