"""Runs of rows that belong to one subject, where no ID says so.

Within a run all rows are alike, and from one run to the next the series starts afresh. Runs make
better units than blocks do: there are more of them, and no row is lost to a gap.
"""

import math

import numpy as np
from numpy.typing import NDArray

from kernellearn.resampling.series import Series
from kernellearn.samples import Floats, Indices

_LEAST_RUNS, _LONGEST_RUN = 4, 200
# Where rows of one run are further apart than this, a jump may be mere noise.
_MOST_NOISE = 0.3
# Of the squared jumps, the share that the runs' means may miss.
_ABRUPT = 0.35
# The spread within runs, as a share of the squared moves within them. White noise has a half.
_MOST_SPREAD = 0.78
# Rows must jump, and runs' means differ, by so many widths of the noise's lower half.
_JUMP, _CLEAR = 2.2, 4.5
# Across a border, rows may keep this share of the resemblance that they have within a run.
_LEFT_AT_BORDERS, _ALTERNATING = 0.4, -0.85


def find_runs(series: Series) -> Indices | None:
    """The rows at which runs start, if the series consists of runs."""
    standard = series.standardized()
    columns = standard.resemblance(0.01)[1]
    if not len(columns):
        return None
    levels = standard.holding(standard.values[:, columns].clip(-4, 4)).standardized()
    distances = _distances(levels, 1)
    for borders in (_evenly_spaced(levels, distances), _at_jumps(levels, distances)):
        if borders is not None:
            return levels.cut(np.flatnonzero(borders) + 1).starts
    return None


def _distances(levels: Series, lag: int) -> Floats:
    """Between rows `lag` apart: 0 if they are equal, and about 1 if they are unrelated."""
    return np.asarray(np.mean((levels.values[lag:] - levels.values[:-lag]) ** 2, axis=1) / 2)


def _evenly_spaced(levels: Series, distances: Floats) -> NDArray[np.bool_] | None:
    """The borders of runs that all have one length, as in a planned study."""
    common = int(np.gcd.reduce(levels.lengths))
    longest = min(int(levels.lengths.max()) // _LEAST_RUNS, _LONGEST_RUN)
    ranks = distances.argsort().argsort() * 1.0
    ranks = (ranks - ranks[levels.joined].mean()) * levels.joined
    gaps, best, clearest = len(levels) - len(levels.starts), None, 4.0
    for length in (length for length in range(2, longest + 1) if common % length == 0):
        # This is the rank-sum test of the distances across the borders, against those within.
        count = len(levels) // length - len(levels.starts)
        variance = ranks @ ranks * count * (gaps - count) / gaps**2
        score = ranks[length - 1 :: length].sum() / max(math.sqrt(variance), 1e-12)
        if score > clearest:
            borders = levels.joined & (np.arange(1, len(levels)) % length == 0)
            if _start_afresh(levels, distances, borders):
                best, clearest = borders, score
    return best


def _at_jumps(levels: Series, distances: Floats) -> NDArray[np.bool_] | None:
    """The borders of runs of any length, if the jumps between them stand clear of the noise.

    A border that is missed only joins two subjects, which does the test no harm.
    """
    # The cube root of a sum of squares is nearly normal. Its lower half holds few borders.
    roots = np.cbrt(distances)
    low, middle = np.quantile(roots[levels.joined], [0.12, 0.4])
    jump, clear = (middle + width * (middle - low) + 1e-9 for width in (_JUMP, _CLEAR))
    borders = _confirmed(levels, levels.joined & (roots > jump), clear**3)
    within = levels.joined & ~borders
    if np.add.reduceat(np.append(borders, True), levels.starts).min() < _LEAST_RUNS:
        return None
    if distances[within].mean() > _MOST_NOISE:
        return None
    # At a true border the rows jump as far as the means of their runs do, and the same way.
    runs, moves = levels.cut(np.flatnonzero(borders) + 1), np.diff(levels.values, axis=0)
    shifts = np.diff(runs.means(levels.values), axis=0)[borders[runs.starts[1:] - 1]]
    if np.sum((moves[borders] - shifts) ** 2) > _ABRUPT * np.sum(moves[borders] ** 2):
        return None
    # In a series that moves on between its jumps, neighbours are more alike than a run's rows are.
    # The widest run is passed over, since it may be two subjects whose border was missed.
    squares = np.add.reduceat(runs.centred().values ** 2, runs.starts)
    spread = squares.sum(axis=0) - squares.max(axis=0)
    if spread.sum() > _MOST_SPREAD * np.sum(moves[within] ** 2) + 1e-9:
        return None
    return borders if _start_afresh(levels, distances, borders) else None


def _confirmed(levels: Series, borders: NDArray[np.bool_], least: float) -> NDArray[np.bool_]:
    """The `borders` across which the runs' means differ too. A false one would split a subject.

    The means' distance is scaled to be as noisy as that of two rows, and must pass `least`.
    """
    while True:
        runs = levels.cut(np.flatnonzero(borders) + 1)
        places, lengths = runs.starts[1:] - 1, runs.lengths
        apart = np.mean(np.diff(runs.means(levels.values), axis=0) ** 2, axis=1)
        apart = np.where(borders[places], apart / (1 / lengths[1:] + 1 / lengths[:-1]), np.inf)
        # The weakest go first, which gives the borders beside them longer runs to be judged by.
        around = np.concatenate([[np.inf], apart, [np.inf]])
        weakest = (apart < least) & (apart <= around[:-2]) & (apart <= around[2:])
        if not weakest.any():
            return borders
        borders[places[weakest]] = False


def _start_afresh(levels: Series, distances: Floats, borders: NDArray[np.bool_]) -> bool:
    """Whether one run says little of the next, beside what its own rows say of each other."""
    runs = levels.cut(np.flatnonzero(borders) + 1)
    means = Series(runs.means(levels.values), np.searchsorted(runs.starts, levels.starts))
    between = 1 - _distances(means.standardized(), 1)[means.joined].mean()
    within = 1 - distances[runs.joined].mean()
    # The two states of a switch take turns. How long each lasts is then what a test should weigh.
    return bool(_ALTERNATING < between < _LEFT_AT_BORDERS * within) and not means.is_dependent(0.01)
