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
    ranks = distances.argsort().argsort()
    best, clearest = None, 4.0
    for length in (length for length in range(2, longest + 1) if common % length == 0):
        borders = levels.joined & (np.arange(1, len(levels)) % length == 0)
        across, within = ranks[borders], ranks[levels.joined & ~borders]
        error = ranks[levels.joined].std() * math.sqrt(1 / len(across) + 1 / len(within))
        score = (across.mean() - within.mean()) / max(error, 1e-12)
        if score > clearest and _start_afresh(levels, distances, borders):
            best, clearest = borders, score
    return best


def _at_jumps(levels: Series, distances: Floats) -> NDArray[np.bool_] | None:
    """The borders of runs of any length, if the jumps between them stand clear of the noise.

    A border that is missed only joins two subjects, which does the test no harm.
    """
    # The cube root of a sum of squares is nearly normal. Its lower half holds few borders.
    roots = np.cbrt(distances)
    low, middle = np.quantile(roots[levels.joined], [0.12, 0.4])
    borders = levels.joined & (roots > middle + 3.2 * (middle - low) + 1e-9)
    within = levels.joined & ~borders
    if np.add.reduceat(np.append(borders, True), levels.starts).min() < _LEAST_RUNS:
        return None
    # Noise passes the threshold about once in a hundred rows, and then not by much.
    noise = distances[within].mean()
    if noise > _MOST_NOISE or (borders.mean() < 0.025 and distances[borders].mean() < 20 * noise):
        return None
    # In a series that moves on between its jumps, neighbours are more alike than a run's rows are.
    # The widest run is passed over, since it may be two subjects whose border was missed.
    runs = levels.cut(np.flatnonzero(borders) + 1)
    squares = np.add.reduceat(runs.centred().values ** 2, runs.starts)
    spread = squares.sum(axis=0) - squares.max(axis=0)
    if (spread > 1.5 * np.sum(np.diff(levels.values, axis=0)[within] ** 2, axis=0) + 1e-9).any():
        return None
    return borders if _start_afresh(levels, distances, borders) else None


def _start_afresh(levels: Series, distances: Floats, borders: NDArray[np.bool_]) -> bool:
    """Whether one run says little of the next, beside what its own rows say of each other."""
    runs = levels.cut(np.flatnonzero(borders) + 1)
    means = Series(runs.means(levels.values), np.searchsorted(runs.starts, levels.starts))
    between = 1 - _distances(means.standardized(), 1)[means.joined].mean()
    within = 1 - distances[runs.joined].mean()
    # The two states of a switch take turns. How long each lasts is then what a test should weigh.
    return bool(_ALTERNATING < between < _LEFT_AT_BORDERS * within) and not means.is_dependent(0.01)
