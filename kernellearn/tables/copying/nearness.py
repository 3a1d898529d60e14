"""How near each row lies to a real one, beside how near it lies to the next few.

Nearness has three measures. The distance sees a copy with a little noise in every cell, and the
share of cells that differ sees one in which a few were replaced. The distance without the column
that differs most sees noise and one replaced cell together.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernellearn.errors import InputError
from kernellearn.inference.inputs import Inputs
from kernellearn.pairs.nearest import nearest_rows
from kernellearn.resampling.copies import equal_by_chance, number_records
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices

_CANDIDATES, _NEXT, _FEWEST_TO_TRIM = 8, 3, 6
# A record that chance would repeat this often is a common value, and no one's own.
_COMMON = 0.3
_CELLS_AT_ONCE = 1 << 20


class Nearness(NamedTuple):
    """For each measure and each pooled row. A real row is set against the others.

    Attributes:
        partners: The nearest real row.
        gaps: The measure between the row and its partner.
        ratios: That gap over the mean gap to the next few real rows; 1 if chance explains it.
        distances: The distance to the partner, whichever measure chose it.
        room: For each row alone, the mean distance to the next few real rows.
        records: For each real row alone, the first one that it equals.
    """

    partners: Indices
    gaps: Floats
    ratios: Floats
    distances: Floats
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

        distances, trimmed = _distances(points, found, given.positions)
        is_common = np.zeros(real, bool)
        is_common[firsts] = equal_by_chance(given.points, firsts, counts) >= _COMMON
        by_chance, each = (distances[:, 0] == 0) & is_common[found[:, 0]], np.arange(len(found))

        parts, (shares, changed) = [], _differing(given, found)
        for measure in (distances, trimmed, shares):
            best, ordered = measure.argmin(axis=1), np.sort(measure, axis=1)
            gaps, room = ordered[:, 0], ordered[:, 1 : 1 + _NEXT].mean(axis=1)
            ratios = np.divide(gaps, room, out=np.ones(len(gaps)), where=(room > 0) & ~by_chance)
            parts.append((found[each, best], gaps, ratios, distances[each, best]))
        # Noise touches many cells, where a table's own twins differ in few. So the first measure
        # is used again, with a gap that doubles for every tenth of the cells that changed.
        parts.append((parts[0][0], 2 ** (10 * changed), *parts[0][2:]))
        room = distances[:, 1 : 1 + _NEXT].mean(axis=1)
        partners, gaps, ratios, distances = map(np.array, zip(*parts, strict=True))
        return cls(partners, gaps, ratios, distances, room, firsts[records])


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


def _differing(given: Inputs, found: Indices) -> tuple[Floats, Floats]:
    """The share of cells in which each row differs from those `found`, and from the first alone.

    In the former, rare values weigh more.
    """
    (differing, total), changed = np.zeros((2, *found.shape)), np.zeros(len(found))
    for column in given.columns.values():
        cells = column.values.reshape(len(found), -1)[:, 0]
        codes = pd.factorize(cells, use_na_sentinel=False)[0]
        surprisals = np.log(len(codes) / np.bincount(codes))[codes]
        weights = surprisals[found] + surprisals[:, None]
        differing += weights * (codes[found] != codes[:, None])
        total += weights
        changed += codes[found[:, 0]] != codes
    return differing / np.maximum(total, 1e-300), changed / len(given.columns)
