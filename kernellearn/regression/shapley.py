"""Shapley values of any function of a row, against a background of rows.

A set of columns is worth the function's mean when a row keeps its own cells in these, and takes
the others from each row of the background in turn. A column's value is what it adds to those before
it, averaged over all orders of the columns.

That is summed exactly if it is cheap. Otherwise orders and background rows are drawn, and an
additive function is fitted to the steps that they give. Its values are known exactly, so that only
what it misses, the interactions, is left to chance.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import lsqr

from kernellearn.samples import Floats, Indices, Sample

# Each row gets at least so many pairs of an order and its reverse, each in at least so many steps.
_LEAST_PAIRS, _LEAST_STEPS = 3, 7
_LEAST_BUDGET = 2 * _LEAST_PAIRS * (_LEAST_STEPS - 1)
_KNOTS, _FEW_VALUES, _WIDE = 12, 32, 200
_DAMPING, _ITERATIONS = 0.3, 50


@dataclass(frozen=True, eq=False)
class Game:
    """The `function`, and the `background` with the `shares` that its rows count for.

    Attributes:
        players: For each column of the points, the one of 0, 1, ... that it moves with.
        values: The function on the background, with a column for each output.
    """

    function: Callable[[Sample], Floats]
    background: Sample
    shares: Floats
    values: Floats
    players: Indices

    @property
    def count(self) -> int:
        """The number of players."""
        return int(self.players.max()) + 1

    @property
    def base(self) -> Floats:
        """The function's mean."""
        return self.shares @ self.values

    @property
    def exact_cost(self) -> int:
        """How many rows the function is asked for, to get one row's exact values."""
        return int(2**self.count - 2) * len(self.shares)

    def mixed(self, own: NDArray[Any], others: NDArray[Any], kept: NDArray[np.bool_]) -> Floats:
        """The function at rows that have their `own` cells where a player is `kept`."""
        cells = np.where(kept[..., self.players], own, others)
        return self.function(self.background.like(cells.reshape(-1, len(self.players))))

    @cached_property
    def basis(self) -> "_Basis":
        """That of the additive functions."""
        return _Basis.of(self.background)


def exact_values(game: Game, points: Sample, own: Floats) -> Floats:
    """As rows by players by outputs. `own` is the function at the `points`."""
    count = game.count
    kept = (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype(bool)
    worths = np.empty((len(points), len(kept), own.shape[1]))
    worths[:, 0], worths[:, -1] = game.base, own
    if count > 1:
        tried = game.mixed(points.cells[:, None, None], game.background.cells, kept[1:-1, None])
        worths[:, 1:-1] = game.shares @ tried.reshape(len(points), len(kept) - 2, -1, own.shape[1])
    # A set of s others comes just before a player in this share of all orders.
    chances = np.array([1 / (count * math.comb(count - 1, size)) for size in range(count)] + [0])
    sizes = kept.sum(axis=1, keepdims=True)
    return np.asarray(np.where(kept, chances[sizes - 1], -chances[sizes]).T @ worths)


def sampled_values(
    game: Game, points: Sample, own: Floats, budget: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The same, and their standard errors, from about a `budget` of rows for each of the points."""
    steps = min(game.count, max(_LEAST_STEPS, budget // (2 * _LEAST_PAIRS)))
    pairs = max(_LEAST_PAIRS, max(budget, _LEAST_BUDGET) // (2 * max(steps - 1, 1)))
    # The first walks show which players matter, and so deserve steps of their own.
    early = max(pairs // 4, 1)
    first = _walk(game, points, own, early, steps, np.ones(game.count), rng)
    weights = _attribute(game, points, first, np.ones(game.count))[2]
    rest = _walk(game, points, own, pairs - early, steps, weights, rng)
    walks = _Walks(*(np.concatenate(both, axis=1) for both in zip(first, rest, strict=True)))
    additive, missed, weights = _attribute(game, points, walks, weights)
    by_pair = missed.reshape(len(points), pairs, 2, game.count, -1).mean(axis=2)
    # The rows that were drawn miss the base by a little, which falls to the least certain players.
    shares = (weights**2 / np.sum(weights**2))[:, None]
    gaps = (own - game.base - additive.sum(axis=1))[:, None] - by_pair.sum(axis=2)
    estimates = additive[:, None] + by_pair + shares * gaps[:, :, None]
    return estimates.mean(axis=1), estimates.std(axis=1, ddof=1) / math.sqrt(pairs)


class _Walks(NamedTuple):
    """Ways from a row of the background to each point. All arrays start as points by walks.

    Attributes:
        starts: That row.
        steps: For each player, the step at which it takes the point's cells.
        moves: For each player, whether that changes any cell.
        gains: For each step, by how much the function rises.
    """

    starts: Indices
    steps: Indices
    moves: NDArray[np.bool_]
    gains: Floats


def _walk(
    game: Game,
    points: Sample,
    own: Floats,
    pairs: int,
    length: int,
    weights: Floats,
    rng: np.random.Generator,
) -> _Walks:
    """Walks in random orders and their reverses. Players of little weight share their steps."""
    ranked = np.argsort(game.values[:, 0], kind="stable")
    places = (np.arange(pairs) + rng.random((len(points), pairs))) / pairs
    starts = ranked[np.searchsorted(game.shares[ranked].cumsum()[:-1], places)]
    mine, theirs = points.cells, game.background.cells
    differs = (mine[:, None] != theirs[starts]) & (
        (mine == mine)[:, None] | (theirs == theirs)[starts]
    )
    moves = differs @ (game.players[:, None] == np.arange(game.count))
    orders = rng.random(moves.shape).argsort(axis=2)
    steps = orders.argsort(axis=2)
    if length < game.count:
        sizes = np.take_along_axis(moves * weights, orders, axis=2)
        # No player needs more than one step.
        sizes = np.minimum(sizes, 2 * sizes.sum(axis=2, keepdims=True) / length) + 1e-300
        middles = (sizes.cumsum(axis=2) - sizes / 2) / sizes.sum(axis=2, keepdims=True)
        steps = np.take_along_axis((middles * length).astype(np.intp).clip(0, length - 1), steps, 2)
    steps = np.stack([steps, length - 1 - steps], axis=2).reshape(len(points), 2 * pairs, -1)
    starts, moves = starts.repeat(2, axis=1), moves.repeat(2, axis=1)

    # The function is needed after each step that moves, but for the last, which ends at the point.
    is_move = np.zeros((*starts.shape, length + 1), bool)
    is_move[(*np.nonzero(moves)[:2], steps[moves] + 1)] = True
    made = is_move.cumsum(axis=2)
    row, walk, step = np.nonzero(is_move & (made < made[..., -1:]))
    values = np.tile(own[:, None, None], (1, 2 * pairs, length + 1, 1))
    values[:, :, 0] = game.values[starts]
    if len(row):
        kept = steps[row, walk] < step[:, None]
        values[row, walk, made[row, walk, step]] = game.mixed(
            mine[row], theirs[starts[row, walk]], kept
        )
    return _Walks(
        starts, steps, moves, np.diff(np.take_along_axis(values, made[..., None], 2), axis=2)
    )


def _attribute(
    game: Game, points: Sample, walks: _Walks, weights: Floats
) -> tuple[Floats, Floats, Floats]:
    """The additive fit's values, each walk's share of what that misses, and new `weights`."""
    (rows, count, length, outputs), basis = walks.gains.shape, game.basis
    owners, mine = game.players[basis.columns], basis(points)
    changes = (mine[np.arange(rows).repeat(count)] - basis.background[walks.starts.ravel()]).tocoo()
    steps = walks.steps.reshape(rows * count, -1)
    equations = changes.row * length + steps[changes.row, owners[changes.col]]
    design = sparse.csr_array(
        (changes.data, (equations, changes.col)), shape=(rows * count * length, len(owners))
    )
    gains = walks.gains.reshape(-1, outputs)
    fits = np.transpose([lsqr(design, own, _DAMPING, iter_lim=_ITERATIONS)[0] for own in gains.T])
    centred = mine.toarray() - game.shares @ basis.background
    additive = np.stack(
        [centred[:, owners == at] @ fits[owners == at] for at in range(game.count)], axis=1
    )
    # Players that step together share what is missed by their weights.
    places = np.arange(len(steps))[:, None] * length + steps
    claims = walks.moves.reshape(steps.shape) * weights**2
    totals = np.bincount(places.ravel(), claims.ravel(), len(gains))[places]
    missed = (gains - design @ fits)[places] * (claims / (totals + 1e-300))[..., None]
    sizes = np.sqrt(np.mean(missed**2, axis=(0, 2)) + 0.1 * np.mean(additive**2, axis=(0, 2)))
    sizes = sizes / sizes.max() if sizes.any() else np.ones(game.count)
    return additive, missed.reshape(rows, count, game.count, outputs), sizes + 1e-9


class _Basis(NamedTuple):
    """For each column, hats at some `knots` and a mark for blanks; and the `columns` of these."""

    knots: list[Floats]
    columns: Indices
    background: Any

    @classmethod
    def of(cls, background: Sample) -> "_Basis":
        knots, many = [], _KNOTS if background.width <= _WIDE else 3
        for column, is_code in zip(_coded(background).T, background.is_code, strict=True):
            values = np.unique(column := column[~np.isnan(column)])
            if len(values) > _FEW_VALUES and not is_code:
                values = np.unique(np.quantile(column, np.linspace(0, 1, many)))
            knots.append(values if len(values) else np.zeros(1))
        columns = np.repeat(np.arange(len(knots)), [len(own) + 2 for own in knots])
        basis = cls(knots, columns, None)
        return basis._replace(background=basis(background))

    def __call__(self, points: Sample) -> Any:
        pairs = zip(_coded(points).T, self.knots, strict=True)
        places = np.transpose(
            [np.nan_to_num(np.interp(c, k, np.arange(len(k))), nan=len(k)) for c, k in pairs]
        )
        low = places.astype(np.intp)
        columns = low + np.searchsorted(self.columns, np.arange(len(self.knots)))
        parts = np.hstack([1 - (places - low), places - low]), np.hstack([columns, columns + 1])
        rows = np.arange(len(points)).repeat(2 * len(self.knots))
        shape = len(points), len(self.columns)
        return sparse.csr_array((parts[0].ravel(), (rows, parts[1].ravel())), shape=shape)


def _coded(points: Sample) -> Floats:
    """Cells that only a kernel understands, such as graphs, leave nothing to fit."""
    return (
        np.zeros((len(points), points.width)) if "unread" in (points.kinds or ()) else points.coded
    )
