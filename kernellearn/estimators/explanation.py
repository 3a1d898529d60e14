"""Why a model predicts what it does: the columns' contributions, and the training rows alike."""

import copy
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from kernellearn import arguments, plots
from kernellearn.columns.table import Table
from kernellearn.errors import InputError
from kernellearn.kernels.base import Kernel
from kernellearn.messages import listed
from kernellearn.pairs.prepared import Prepared
from kernellearn.regression.local import LocalFit
from kernellearn.regression.ridge import ExactFit, allows_single_precision
from kernellearn.regression.shapley import Game, exact_values, sampled_values
from kernellearn.regression.training import Training
from kernellearn.samples import Floats, Indices, Sample

_NEIGHBOURS, _ROWS_AT_ONCE, _BLOCK_ROWS = 5, 100, 4096
# A batch of rows gets so many predictions and three for each training row, or twice as many if that
# makes its values exact.
_BUDGET, _EXACT_FACTOR = 10_000, 2
# A large batch gets no more than so many for each training row, to stay quicker than the fit.
# A tiny model is spared that, as its whole budget takes a fraction of a second.
_LARGE_BATCH, _BUDGET_A_ROW, _TINY_MODEL = 50, 7, 200
_MOST_BACKGROUND = 10_000


class Background(NamedTuple):
    """The training rows, with their weights and their positions in the caller's table."""

    points: Sample
    weights: Floats
    positions: Indices

    @classmethod
    def of(cls, training: Training, given: Any, model: Any) -> "Background":
        """In the order in which the `model` holds the rows, so that they are held only once."""
        positions = given.rows[training.origins] if isinstance(given, Table) else training.origins
        if isinstance(fit := _smooth_fit(model), LocalFit):
            return cls(fit.layout.points, fit.layout.weights, positions[fit.layout.order])
        return cls(training.points, training.weights, positions)

    def nearest(self, kernel: Kernel, points: Sample) -> Indices:
        """The positions of the rows that are nearest to each point in the kernel's space."""
        _, distinct = np.unique(self.positions, return_index=True)
        prepared = Prepared(kernel, self.points)
        queries = prepared.describe(points)
        nearest, least = np.empty((len(points), 0), np.intp), np.empty((len(points), 0))
        for rows in np.array_split(distinct, -(-len(distinct) // _BLOCK_ROWS)):
            block = prepared.describe(self.points[rows])
            squares = np.hstack(
                [least, prepared.diagonal(block) - 2 * prepared.gram(queries, block)]
            )
            found = np.hstack([nearest, np.tile(self.positions[rows], (len(points), 1))])
            best = np.argsort(squares, axis=1, kind="stable")[:, :_NEIGHBOURS]
            nearest, least = (np.take_along_axis(part, best, axis=1) for part in (found, squares))
        return nearest


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why some rows get their predictions. `base + contributions.sum(axis=1)` gives them.

    Attributes:
        base: The mean prediction for the training rows: a number, or one for each class or output.
        contributions: Shapley values, as rows by columns, and by classes or outputs if the base is.
        errors: The standard error of each contribution, which is 0 if it is exact.
        columns: The names of the columns of X, as `fit` got them.
        classes: What the last axis stands for, or None if there is none.
    """

    base: float | Floats
    contributions: Floats
    errors: Floats = field(repr=False)
    columns: list[Hashable]
    classes: list[Any] | None
    _label: str = field(repr=False)
    _nearest: Any = field(repr=False)

    @cached_property
    def neighbours(self) -> Indices:
        """For each row, the positions of the five training rows most like it, the nearest first."""
        return np.concatenate([find() for find in self._nearest])

    def plot(self, row: int | None = None, label: Any = None) -> "plots.Figure":
        """The largest contributions: a bar for each of one `row`, or else a dot for every row.

        `label` picks one of the `classes`. By default it is the one that is predicted most.
        """
        values, base, name = self.contributions, self.base, self._label
        if row is not None:
            values = values[[arguments.integer("row", row, least=0, most=len(values) - 1)]]
        if self.classes is not None:
            if label is not None and label not in self.classes:
                raise InputError(f"label must be one of {listed(self.classes)}, got {label!r}.")
            likeliest = np.bincount((base + values.sum(axis=1)).argmax(axis=1)).argmax()
            at = likeliest if label is None else self.classes.index(label)
            values, base, name = values[..., at], np.ravel(base)[at], f"{name} {self.classes[at]}"
        end = f" to {base + values.sum():,.4g}" if len(values) == 1 else ""
        caption = f"{name}: from {base:,.4g}{end}"
        return plots.draw([partial(plots.contributions, self.columns, values, label=caption)])


def explain(estimator: Any, points: Sample) -> Explanation:
    """The explanation of a fitted classifier or regressor, at points that it has read."""
    if (background := estimator._background) is None:
        raise InputError("This model is from 0.1, which kept no rows to explain by. Fit it again.")
    columns, reader = [*estimator.columns_] or ["X"], estimator._reader
    if not reader.encoding and len(columns) != points.width:
        columns = [*map(points.column_label, range(points.width))]
    used, players = np.unique(reader.owners, return_inverse=True)

    rng = np.random.default_rng(0)
    rows = np.sort(rng.permutation(len(background.weights))[:_MOST_BACKGROUND])
    some, weights = background.points[rows], background.weights[rows]
    batches = np.array_split(np.arange(len(points)), -(-len(points) // _ROWS_AT_ONCE))
    is_hurried = len(batches[0]) >= _LARGE_BATCH and len(rows) > _TINY_MODEL
    most = _BUDGET_A_ROW * len(rows) if is_hurried else np.inf
    budget = int(min(_BUDGET + 3 * len(rows), most) / len(batches[0]))
    game = Game(
        estimator._explained, some, weights / weights.sum(), estimator._explained(some), players
    )
    own = estimator._explained(points)
    values, errors = np.zeros((2, len(points), len(columns), own.shape[1]))
    if game.exact_cost <= _EXACT_FACTOR * budget:
        for batch in batches:
            values[np.ix_(batch, used)] = exact_values(game, points[batch], own[batch])
    else:
        game = replace(game, function=_rough(estimator)._explained)
        for batch in batches:
            cells = np.ix_(batch, used)
            values[cells], errors[cells] = sampled_values(
                game, points[batch], own[batch], budget, rng
            )

    label, classes = estimator._explained_as()
    kernel = estimator._model.kernel
    nearest = [partial(background.nearest, kernel, points[batch]) for batch in _runs(len(points))]
    if classes is None:
        return Explanation(
            float(game.base[0]), values[..., 0], errors[..., 0], columns, None, label, nearest
        )
    return Explanation(game.base, values, errors, columns, classes, label, nearest)


def _runs(count: int) -> list[slice]:
    return [slice(start, start + _BLOCK_ROWS // 4) for start in range(0, count, _BLOCK_ROWS // 4)]


def _smooth_fit(model: Any) -> Any:
    return getattr(getattr(model, "smooth", None), "fit", None)


def _rough(estimator: Any) -> Any:
    """A twin that predicts in single precision, about three times as fast, where that is sound."""
    fit, model = _smooth_fit(estimator._model), estimator._model
    if not isinstance(fit, ExactFit) or not allows_single_precision(fit.ridge, fit.offset):
        return estimator
    twin = copy.copy(estimator)
    twin._model = replace(model, smooth=replace(model.smooth, fit=replace(fit, rough=True)))
    return twin
