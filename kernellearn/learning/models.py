"""The model for a family: that of a table, or Gaussian processes where its members call for them.

`Trends` marks a column as a time, and the `Frequencies` along the same column join it.
`SmoothFunctions` competes with the model that the others give. All are for numbers, and are learned
by the evidence.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kernellearn.errors import InputError
from kernellearn.families.base import Family
from kernellearn.families.clocks import is_on_grid
from kernellearn.families.convex import ConvexHull
from kernellearn.families.frequencies import Frequencies
from kernellearn.families.single import as_family
from kernellearn.families.smooth import SmoothFunctions
from kernellearn.families.trends import Trends
from kernellearn.families.view import FamilyView
from kernellearn.kernels.base import Kernel
from kernellearn.learning.choice import plain_members
from kernellearn.learning.layers import learn_process, summed
from kernellearn.learning.series import TimedRows, learn_series
from kernellearn.learning.stages import learn_model, rank_for
from kernellearn.objectives.base import Objective
from kernellearn.objectives.evidence import Evidence
from kernellearn.objectives.warp import Warp
from kernellearn.regression.layers import Layer, LayeredModel, unwarped
from kernellearn.regression.losses import log_probabilities
from kernellearn.regression.model import HeldOut, Model
from kernellearn.regression.training import Training
from kernellearn.runtime.runner import Runner
from kernellearn.runtime.threads import serial_blas
from kernellearn.samples import Floats, Sample

AnyModel = Model | LayeredModel

# `SmoothFunctions` is learned on so many rows.
_SMOOTH_ROWS = 250
# Up to so many rows, it is tried if the other model leaves less than this share of the variance.
_ROUGHEST = (500, 0.1), (2000, 0.02)
# A model that leaves less than this share cannot be bettered.
_EXACT = 1e-9


class Roles(NamedTuple):
    """The places of a family's members, by what becomes of them.

    Attributes:
        along: For each column that `Trends` marks as a time, the members that run along it.
        rest: Those that make up a table's model. Of a family that is no plain hull, none is listed.
    """

    family: Kernel | Family
    along: dict[int, list[int]]
    smooth: list[int]
    rest: list[int]

    @classmethod
    def of(cls, family: Kernel | Family, points: Sample) -> "Roles":
        """The roles on these points."""
        members = dict(enumerate(plain_members(family)))
        marked = {
            _column(one, points) for one in members.values() if isinstance(_inner(one), Trends)
        }
        waves = [at for at, one in members.items() if isinstance(_inner(one), Trends | Frequencies)]
        along = {
            c: [at for at in waves if _column(members[at], points) == c] for c in sorted(marked)
        }
        smooth = [at for at, one in members.items() if isinstance(_inner(one), SmoothFunctions)]
        taken = {*smooth, *(at for places in along.values() for at in places)}
        return cls(family, along, smooth, [at for at in members if at not in taken])

    @property
    def has_processes(self) -> bool:
        """Whether any member calls for a model other than a table's."""
        return bool(self.along or self.smooth)

    @property
    def for_table(self) -> Kernel | Family:
        """The family of a table's model: the `rest`, or if that is nothing, all there is."""
        is_part = self.has_processes and self.rest
        return ConvexHull(self.members(self.rest)) if is_part else self.family

    def members(self, places: list[int]) -> list[Kernel | Family]:
        """The members at these places."""
        return [plain_members(self.family)[at] for at in places]

    def placed(self, weights: Floats, places: list[int] | None = None) -> Floats:
        """A weight for each member, from those at some `places`, or those of `for_table`."""
        if places is None and not (self.has_processes and self.rest):
            return weights
        result = np.zeros(len(plain_members(self.family)))
        result[(places or self.rest)[: len(weights)]] = weights
        return result


def learn_predictor(
    family: Kernel | Family,
    objective: Objective | None,
    training: Training,
    max_rank: int | str | None,
    rng: np.random.Generator,
    runner: Runner,
    zero: float | None = None,
) -> AnyModel:
    """As `learn_model`. If y may be warped, `zero` is the output that stands for a y of 0."""
    roles = Roles.of(family, training.points)
    learn = partial(
        learn_model, roles.for_table, objective, max_rank=max_rank, rng=rng, runner=runner
    )

    def table() -> Model:
        return replace(model := learn(training), weights=roles.placed(model.weights))

    is_evidence = isinstance(objective, Evidence | None)
    if training.are_classes or not (roles.has_processes and training.varies and is_evidence):
        return table()
    warp, model = None if zero is None else Warp.of(training.y, zero), None
    lines = [TimedRows(training, clock) for clock in roles.along]
    if lines and (line := min(lines, key=lambda one: one.roughness)).roughness < np.inf:
        places = roles.along[line.clock]
        bare = [as_family(_inner(member)) for member in roles.members(places)]
        if series := learn_series(bare, line, warp, learn if roles.rest else None, runner):
            series = replace(series, weights=roles.placed(series.weights, places + roles.rest))
            if line.are_dates or series.layers[0].repeats:
                return series
            is_even = is_on_grid(line.distinct)
            # Numbers that merely look like a time must not cost a table its accuracy.
            other = table() if roles.rest and (line.others or not is_even) else None
            model = other if other and _is_clearly_better(other, series, training) else series
    best: AnyModel | None = model or (table() if roles.rest else None)
    is_exact = rank_for(len(training.y), max_rank) is None
    if roles.smooth and (best is None or (is_exact and _may_be_smoother(best, training))):
        # Its errors must be held out as those are that they are compared with.
        rows = training._replace(groups=None) if isinstance(best, LayeredModel) else training
        rival = _smooth(roles.members(roles.smooth)[0], rows, warp, runner)
        if rival and (best is None or _is_better(rival, best, training)):
            return replace(rival, weights=roles.placed(rival.weights, roles.smooth))
    return best or table()


def _inner(member: Kernel | Family) -> Kernel | Family:
    return member.family if isinstance(member, FamilyView) else member


def _positions(member: Kernel | Family, points: Sample) -> list[int]:
    """The columns that a member sees."""
    places = Sample(np.arange(points.width, dtype=float)[None], names=points.names)
    seen = member.view(places) if isinstance(member, FamilyView) else places
    return [int(at) for at in seen.cells[0]]


def _column(member: Kernel | Family, points: Sample) -> int:
    """The one column of numbers that a member runs along."""
    positions = _positions(member, points)
    if len(positions) > 1 or points.is_code[positions[0]]:
        raise InputError(
            f"{member!r} works along one column of numbers or dates, but sees "
            f"{[points.column_label(at) for at in positions]}. Pick one, as with .on('date')."
        )
    return positions[0]


def _smooth(
    member: Kernel | Family, training: Training, warp: Warp | None, runner: Runner
) -> LayeredModel | None:
    columns = _positions(member, training.points)
    columns = [at for at in columns if not training.points.is_code[at]] or columns
    points, some = Sample(training.points.select(columns).coded), slice(_SMOOTH_ROWS)
    with serial_blas():
        found = learn_process(
            [SmoothFunctions()], points, training.y, training.weights, runner, warp, some
        )
    if found is None:
        return None
    errors, variances = found.process.left_out(training.groups)
    # The kernel has seen the rows that were left out, which flatters their predictions.
    errors = errors * (1 + (len(columns) + 4) / len(errors))
    outputs = found.warp(training.y) if found.warp else training.y
    held_out = unwarped(HeldOut(np.arange(len(errors)), outputs - errors, variances), found.warp)
    spreads = np.ones(errors.shape[1])
    kernel = found.process.kernel
    kernel = kernel if len(columns) == training.points.width else kernel.on(columns)
    layers = (Layer(found.process, tuple(columns)),)
    return LayeredModel(
        *summed([(kernel, found.weights)]), None, held_out, layers, None, found.noise, spreads,
        found.warp,
    )  # fmt: skip


def unexplained(model: AnyModel, training: Training) -> float:
    """The share of the outputs' variance that is left in the errors on held-out rows."""
    variance = np.average((training.outputs - training.mean) ** 2, 0, training.weights).mean()
    return float(min(np.nanmean(_losses(model, training)) / variance, 1)) if variance else 1.0


def _losses(model: AnyModel, training: Training) -> Floats:
    """Each training row's weighted squared error when it was held out; NaN if it never was."""
    rows, scores, *_ = model.held_out
    if training.are_classes:
        scores = np.exp(log_probabilities(scores))[:, -training.outputs.shape[1] :]
    result = np.full(len(training.y), np.nan)
    result[rows] = training.weights[rows] * np.mean((scores - training.outputs[rows]) ** 2, axis=1)
    return result


def _may_be_smoother(model: AnyModel, training: Training) -> bool:
    most = max((share for rows, share in _ROUGHEST if len(training.y) <= rows), default=0)
    return _EXACT < unexplained(model, training) < most


def _is_better(rival: AnyModel, model: AnyModel, training: Training) -> bool:
    if isinstance(model, LayeredModel):
        return _is_clearly_better(rival, model, training)
    return bool(np.nanmean(_losses(model, training) - _losses(rival, training)) > 0)


def _is_clearly_better(rival: AnyModel, model: AnyModel, training: Training) -> bool:
    """Whether it halves the squared error, or lowers it by two standard errors."""
    both = np.array([_losses(model, training), _losses(rival, training)])
    old, new = both[:, ~np.isnan(both).any(axis=0)]
    error = np.std(old - new) / np.sqrt(len(old))
    return bool(np.mean(old - new) > min(2 * error, old.mean() / 2))
