"""The greedy loop over `Partitions`, in small steps: boosting.

Under a ridge fit, the objective's slope in the kernel is the residuals times their transpose. So
the best tree for the slope is one that is grown on the residuals. It joins with a small weight,
and only its own cells' coefficients are fitted, by one Newton step; that costs a pass over the
rows, and no rank. Left to itself the loop would go on until it had learned y by heart. So it runs
several times, each without one fold of the rows, and stops when those folds gain no more.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kernellearn.families.bins import Binning, Bins, orders_of
from kernellearn.families.forest import Array, Binned, Forest, is_split
from kernellearn.pairs.tree_loops import grow, take_step
from kernellearn.regression.losses import Loss
from kernellearn.regression.model import Rules
from kernellearn.regression.training import Training
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices

_FIRST_RATE, _RATE_RISE, _MOST_TREES, _LEAST_GAIN = 0.03, 0.0003, 700, 5e-4
# A tree sees these shares of the rows and of the columns, and at most so many of each.
_ROW_SHARE, _MOST_ROWS, _COLUMN_SHARE, _MOST_COLUMNS = 0.7, 150_000, 0.8, 100
# It is up to so much shallower than allowed, and sees each column in one of these numbers of bins.
_DEPTH_RANGE, _BINS = 4, (8, 16, 32, 64, 128)
# The spread of the logarithm of the chance factor on a split's gain, and how many are drawn.
_LUCK, _DRAWS = 0.2, 256
# The ridge in a split's gain, and the one that draws a cell's step to its parent's.
_RIDGES_FOR_NUMBERS, _RIDGES_FOR_CLASSES = (0.5, 3.0), (0.3, 0.5)
_LEAST_IN_A_CELL, _INNER_FOLDS = 3.0, 8
# Trees give up if so many more rounds like their last would leave them this far behind a rival.
_HOPEFUL_ROUNDS, _HOPELESS = 6, 1.6
_ORDERED_OUTPUTS = 3
_LEAST_ROUND, _ROWS_IN_A_ROUND = 10, 2_000_000


class _Tree(NamedTuple):
    """A tree, the step in each of its nodes, and the mean square of that step over the rows."""

    nodes: Array
    values: Array
    size: float


@dataclass(frozen=True)
class _Run:
    """One run of the loop. Its rows are those that it learns from, and then those of its fold."""

    rows: Binned
    loss: Loss
    depth: int

    def steps(self, scores: Floats, rates: Floats, rng: np.random.Generator) -> list[_Tree]:
        """A tree for each of the `rates`. The `scores` are kept up to date."""
        known, trees = len(self.loss.outputs), []
        ridge, pull = _RIDGES_FOR_CLASSES if self.loss.are_classes else _RIDGES_FOR_NUMBERS
        for rate, (rows, view, depth, luck) in zip(
            rates, self._chances(len(rates), rng), strict=True
        ):
            slopes, masses = self.loss.slopes(scores[:known])
            slope, mass = _along_one_direction(slopes, masses, rng)
            nodes = grow(
                self.rows.bins, rows, view, slope, mass, depth, ridge, _LEAST_IN_A_CELL, luck
            ).copy()
            leaves = self.rows.leaves(nodes, depth)
            trees.append(
                _Tree(nodes, *take_step(scores, nodes, leaves, slopes, masses, pull, rate))
            )
        return trees

    def _chances(
        self, count: int, rng: np.random.Generator
    ) -> Iterator[tuple[Indices, Indices, int, Floats]]:
        """For each of `count` trees, its rows, its view, its depth and its columns' luck.

        Trees that differ by chance make different errors, which cancel.
        """
        known, width = len(self.loss.outputs), self.rows.bins.shape[1]
        # Each tree's rows are one window on the same long run of draws.
        (drawn,) = np.nonzero(
            rng.random(2 * known, np.float32) < min(_ROW_SHARE, _MOST_ROWS / known)
        )
        starts = rng.integers(known, size=count)
        windows = np.searchsorted(drawn, [starts, starts + known]).T
        seen = min(max(3, math.ceil(_COLUMN_SHARE * width)), _MOST_COLUMNS)
        columns = rng.random((count, width)).argsort(axis=1)[:, :seen]
        views = self.rows.views(columns, rng.choice(_BINS, (count, 1)), rng)
        depths = rng.integers(max(self.depth - _DEPTH_RANGE, 1), self.depth + 1, count).tolist()
        luck = rng.lognormal(0, _LUCK, 2 * _DRAWS + width)
        for start, (first, last), view, depth in zip(starts, windows, views, depths, strict=True):
            yield drawn[first:last] - start, view, depth, luck[rng.integers(_DRAWS) :]


def _along_one_direction(
    slopes: Floats, masses: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Of several outputs, a tree is grown on one mixture: the error of a row that has much."""
    if slopes.shape[1] == 1:
        return slopes[:, 0], masses[:, 0]
    errors = np.vecdot(slopes, slopes).cumsum()
    direction = slopes[np.searchsorted(errors, rng.random() * errors[-1])]
    direction = direction / (np.linalg.norm(direction) or 1)
    return slopes @ direction, masses[:, 0] if masses.shape[1] == 1 else masses @ direction**2


def _round(runs: list[_Run], job: tuple[int, Floats, Floats, int]) -> tuple[Floats, list[_Tree]]:
    at, scores, rates, seed = job
    scores = scores.copy()
    return scores, runs[at].steps(scores, rates, np.random.default_rng(seed))


def boost(
    depth: int,
    training: Training,
    folds: list[Indices],
    rival: float,
    rng: np.random.Generator,
    runner: Runner,
) -> tuple[Rules, Floats]:
    """The forest with its fit, and its scores at the rows of the `folds`, one fold after another.

    `rival` is the mean loss that the hull's other members have on rows left out.
    """
    loss, coded = Loss.of(training), training.points.coded
    errors, runs = _principal_errors(loss), []
    grid = Binning.of(training.points).with_telling_pairs(coded, errors[:, 0], training.weights)
    numbers, levels = grid.bins(coded), grid.levels(coded)
    orders = orders_of(grid, levels, errors, training.weights)
    for fold in folds:
        rest = np.delete(np.arange(len(coded)), fold)
        # The fold is one of the groups, so that its rows are placed as new ones will be.
        groups = rng.integers(_INNER_FOLDS, size=len(coded))
        groups[fold], rows = _INNER_FOLDS, np.append(rest, fold)
        own = (order.apart(levels[:, order.source], training.weights, groups) for order in orders)
        singles = [order.is_single for order in orders]
        binned = Binned.of(numbers[rows], (bins[rows] for bins in own), singles)
        runs.append(_Run(binned, loss.on(rest), depth))
    forests, held_out = _until_no_gain(
        runs, loss.on(np.concatenate(folds)), loss.constant, rival, rng, runner
    )

    tables, values, sizes = zip(*(tree for trees in forests for tree in trees), strict=True)
    bins, weights = Bins.of(grid, orders), np.array(sizes) + 1e-300
    forest = Forest.of(bins, tables, min(depth, max(map(len, tables))), weights / weights.sum())
    # Rows end only at leaves, and zeros at the other nodes halve a saved model.
    at_leaves = np.where(is_split(forest.nodes)[:, None], 0, np.concatenate(values))
    return Rules(forest, at_leaves / len(folds)), held_out - loss.constant


def _until_no_gain(
    runs: list[_Run],
    judge: Loss,
    start: Floats,
    rival: float,
    rng: np.random.Generator,
    runner: Runner,
) -> tuple[list[list[_Tree]], Floats]:
    """Each run's trees up to the round in which the `judge` did best, and its scores then."""
    count = len(runs[0].rows.bins)
    scores, forests = [np.tile(start, (count, 1)) for _ in runs], [list[_Tree]() for _ in runs]
    least, kept, held_out, grown, last_gain = np.inf, 0, scores[0], 0, 0
    while grown < _MOST_TREES and grown <= 1.2 * last_gain + _LEAST_ROUND:
        more = max(_LEAST_ROUND, min(grown // 8, _ROWS_IN_A_ROUND // count))
        # Noisy targets stop early, and want small steps. Those that go on can afford longer ones.
        rates = _FIRST_RATE + _RATE_RISE * np.arange(grown, grown + more, dtype=np.float64)
        jobs = [(at, own, rates, int(rng.integers(2**63))) for at, own in enumerate(scores)]
        for at, (scores[at], trees) in enumerate(runner.map(_round, runs, jobs, "trees")):
            forests[at] += trees
        grown += more
        latest = np.concatenate(
            [s[len(r.loss.outputs) :] for s, r in zip(scores, runs, strict=True)]
        )
        value, before = judge(latest) / len(latest), least
        if value < least:
            last_gain = grown if value < (1 - _LEAST_GAIN) * least else last_gain
            least, kept, held_out = value, grown, latest
        if value - _HOPEFUL_ROUNDS * max(before - value, 0) > _HOPELESS * rival:
            break
    return [trees[:kept] for trees in forests], held_out


def _principal_errors(loss: Loss) -> Floats:
    """The slope at the constant fit, along its leading principal directions."""
    centred = loss.outputs - np.average(loss.outputs, 0, loss.weights[:, 0])
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    return np.asarray(loss.weights * centred @ axes[:, :_ORDERED_OUTPUTS])
