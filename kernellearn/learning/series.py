"""A model for rows along a time: what all share, what other columns add, and each series' own.

The three are fitted in turn, each to what the others leave. The shared process sees one mean for
each time. The other columns' model does not see the time, which it could not continue.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernellearn.columns.for_models import CYCLES
from kernellearn.families.base import Family
from kernellearn.families.clocks import FEWEST_TIMES, is_on_grid, series_columns
from kernellearn.families.trends import OwnTrends
from kernellearn.kernels.encoded import Encoded
from kernellearn.kernels.temporal import labels_of
from kernellearn.kernels.waves import Season
from kernellearn.learning.adjustment import Adjustment
from kernellearn.learning.layers import Learned, learn_process, summed
from kernellearn.objectives.warp import Warp
from kernellearn.regression.layers import Beside, Hidden, Layer, LayeredModel, unwarped
from kernellearn.regression.model import HeldOut, Model
from kernellearn.regression.process import Misses
from kernellearn.regression.training import Training
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample

# Beyond so many distinct times, even or uneven ones, neighbours are merged.
_MOST_EVEN, _MOST_UNEVEN = 100_000, 20_000
# The kernel is learned on so many of the latest times, and so many of the others.
_LATEST, _SCATTERED = 3000, 2000
# Beside other columns, the time must explain this share of what is left, or it is one of them.
_LEAST_SHARE = 0.02
# What each series has to itself is learned on whole series of about so many rows in all.
_OWN_ROWS = 4000
_SWEEPS, _TWO_YEARS, _MOST_HELD_OUT = 6, 730, 10_000


@dataclass(frozen=True)
class TimedRows:
    """The training rows along the column `clock`."""

    training: Training
    clock: int

    @cached_property
    def times(self) -> Floats:
        """Each row's time, or NaN."""
        return self.training.points.select([self.clock]).coded[:, 0]

    @cached_property
    def timed(self) -> Indices:
        """The rows that have a time."""
        return np.flatnonzero(~np.isnan(self.times))

    @cached_property
    def distinct(self) -> Floats:
        """The times that occur."""
        return np.unique(self.times[self.timed])

    @cached_property
    def moments(self) -> Indices:
        """For each of the `timed` rows, the place of its time among those that are kept apart."""
        count = len(self.distinct)
        most = min(count, _MOST_EVEN if is_on_grid(self.distinct) else _MOST_UNEVEN)
        return np.searchsorted(self.distinct, self.times[self.timed]) * most // count

    @cached_property
    def calendar(self) -> list[int]:
        """The columns for a date's place in the day, the week and the year."""
        points = self.training.points
        names = [f"{points.column_label(self.clock)}, {cycle}" for cycle in CYCLES]
        return [at for at, name in enumerate(points.names or ()) if name in names]

    @cached_property
    def others(self) -> list[int]:
        """The columns that vary, and do not follow from the time."""
        coded = np.nan_to_num(self.training.points.coded, nan=np.inf)
        varies = np.flatnonzero((coded != coded[0]).any(axis=0)).tolist()
        return [at for at in varies if at not in (self.clock, *self.calendar)]

    @cached_property
    def labels(self) -> list[int]:
        """Those of the `others` that say whose series a row is."""
        return series_columns(self.training.points[self.timed], self.moments, self.others)

    @cached_property
    def series(self) -> Indices:
        """Each row's series, numbered in random order."""
        labels = labels_of(self.training.points.select([self.clock, *self.labels]))
        _, firsts, series = np.unique(np.c_[labels, np.zeros(len(labels))], True, True, axis=0)
        return np.asarray(firsts.argsort().argsort()[series.ravel()])

    @property
    def are_dates(self) -> bool:
        """Whether the times are."""
        return self.training.points.select([self.clock]).kinds == ("date",)

    @property
    def roughness(self) -> float:
        """How much the outputs change from one time to the next; infinite with too few times."""
        if len(self.distinct) < FEWEST_TIMES:
            return np.inf
        order = self.timed[np.argsort(self.times[self.timed], kind="stable")]
        return float(np.mean(np.diff(self.training.y[order], axis=0) ** 2))

    def means(self, values: Floats) -> Floats:
        """The mean of some columns at each moment."""
        return _means(values[self.timed], self.moments, self.training.weights[self.timed])

    def levels(self, values: Floats) -> Floats:
        """For each row, how far its series lies above the others of the same time."""
        levels, rows = np.zeros((self.series.max() + 1, values.shape[1])), self.timed
        for _ in range(_SWEEPS * bool(self.labels)):
            gaps = values[rows] - self.means(values - levels[self.series])[self.moments]
            found = _means(gaps, self.series[rows], self.training.weights[rows])
            levels[: len(found)] = found
        return levels[self.series]

    def learn(
        self, members: Sequence[Family], values: Floats, runner: Runner, warp: Warp | None = None
    ) -> Learned | None:
        """The process for the means of these `values` at each moment."""
        _, firsts = np.unique(self.moments, return_index=True)
        times = self.times[self.timed][firsts, None]
        if len(times) < len(self.distinct):
            times = self.means(self.times[:, None])
        points = Sample(times)
        points.kinds = self.training.points.select([self.clock]).kinds
        weights = np.asarray(np.bincount(self.moments, self.training.weights[self.timed]), float)
        # The latest times in full show the short lags, and a scatter of the others the long ones.
        earlier = np.arange(max(len(times) - _LATEST, 0))
        scattered = np.sort(np.random.default_rng(0).permutation(earlier[1:])[:_SCATTERED])
        some = np.concatenate([earlier[:1], scattered, np.arange(len(earlier), len(times))])
        return learn_process(members, points, self.means(values), weights, runner, warp, some)


def _means(values: Floats, groups: Indices, weights: Floats) -> Floats:
    sums = np.column_stack([np.bincount(groups, weights * column) for column in values.T])
    return np.asarray(sums / np.bincount(groups, weights).clip(1e-300)[:, None])


def learn_series(
    members: Sequence[Family],
    line: TimedRows,
    warp: Warp | None,
    learn_table: Callable[[Training], Model] | None,
    runner: Runner,
) -> LayeredModel | None:
    """The model, unless the time explains next to nothing beside the other columns.

    Its `weights` are those of the `members`, and then those of any model from `learn_table`.
    """
    training, rows, beside, optimism = line.training, line.timed, None, 0.0
    covariates = [at for at in line.others if at not in line.labels and learn_table]
    if not line.others and line.moments.max() + 1 == len(training.y):
        if (shared := line.learn(members, training.y, runner, warp)) is None:
            return None
        warp = shared.warp
        outputs = rest = warp(training.y) if warp else training.y
        levels = np.zeros_like(rest)
    else:
        others = training.points.select(covariates) if covariates else None
        warp, outputs, effects = Adjustment.of(others, training.y, line.times, line.series, warp)
        rest, levels = outputs, line.levels(outputs - effects)
        adjusted = outputs - effects - levels
        shared = line.learn(members, adjusted, runner)
        if shared is None or (covariates and not line.labels and _is_idle(shared, adjusted, line)):
            return None
        if learn_table and covariates:
            beside, added, optimism = _beside(shared, outputs - levels, line, learn_table, runner)
            rest, levels = outputs - added, line.levels(outputs - added)
            shared = line.learn(members, rest - levels, runner) or shared

    left = shared.process.left_out()
    layers, weights = [Layer(shared.process, (line.clock,))], training.weights[rows]
    parts = [(shared.process.kernel.on(_names(training, [line.clock])), shared.weights)]
    # A new row has the noise of a moment's mean, and its own scatter about that mean.
    apart = rest[rows] - line.means(rest - levels)[line.moments]
    noise = shared.noise * len(left.errors) / weights.sum()
    scatter = float(np.average(apart**2, 0, weights).mean())
    within = Misses(apart, np.full(len(rows), scatter))
    if line.labels and (own := _own(shared, apart, line, runner)):
        layers.append(Layer(own.process, (line.clock, *line.labels)))
        kernel = own.process.kernel.on(_names(training, [line.clock, *line.labels]))
        parts.append((kernel, shared.weights / shared.weights.sum() * own.weights.sum()))
        scatter, within = own.noise, own.process.left_out()
    errors, variances = (a[line.moments] + b for a, b in zip(left, within, strict=True))
    some = slice(_MOST_HELD_OUT)
    held_out = unwarped(HeldOut(rows[some], (outputs[rows] - errors)[some], variances[some]), warp)

    rank = len(left.errors) if len(left.errors) < len(line.distinct) else None
    if beside:
        size, count = float(np.var(added)), len(beside.model.weights)
        parts = [(kernel, np.pad(own_weights, (0, count))) for kernel, own_weights in parts]
        kernel = Encoded(size * beside.model.kernel, beside.view)
        parts.append((kernel, np.pad(size * beside.model.weights, (len(members), 0))))
        rank = beside.model.rank or rank
    sizes = np.sqrt(np.average(errors**2 / variances[:, None], 0, weights))
    spreads = sizes / np.sqrt(np.mean(sizes**2))
    noise += scatter + optimism
    kernel, shares = summed(parts)
    return LayeredModel(kernel, shares, rank, held_out, tuple(layers), beside, noise, spreads, warp)


def _names(training: Training, columns: list[int]) -> list[int | str]:
    labels = map(training.points.column_label, columns)
    return [name if isinstance(name, str) else at for name, at in zip(labels, columns, strict=True)]


def _is_idle(shared: Learned, adjusted: Floats, line: TimedRows) -> bool:
    rows, weights = line.timed, line.training.weights[line.timed]
    expected = line.means(adjusted) - shared.process.left_out().errors
    before, after = (
        np.average((adjusted[rows] - fit) ** 2, 0, weights).sum()
        for fit in (shared.process.mean, expected[line.moments])
    )
    return bool(before < (1 + _LEAST_SHARE) * after)


def _beside(
    shared: Learned,
    outputs: Floats,
    line: TimedRows,
    learn_table: Callable[[Training], Model],
    runner: Runner,
) -> tuple[Beside, Floats, float]:
    """The other columns' model, what it adds to each row, and the variance that this hides.

    Rows that it held out get what it predicts for them so. The others look too well fitted.
    """
    training, process = line.training, shared.process
    course = process.outputs
    if not line.labels:
        # A moment's own mean would hold much of what the columns do to its few rows.
        course = course - process.left_out().errors
    left = outputs - process.mean
    left[line.timed] = outputs[line.timed] - course[line.moments]
    # In a short series, the day of the year is only the time again.
    is_short = np.ptp(line.distinct) < _TWO_YEARS
    view, unit = Hidden((line.clock, *line.calendar[2:] * bool(is_short))), float(left.std() or 1)
    model = learn_table(training._replace(points=view(training.points), y=left / unit))
    beside, (rows, scores, *_) = Beside(model, view, unit), model.held_out
    added, optimism = np.empty_like(left), 0.0
    if len(rows) < len(left):
        added = beside(training.points, runner)
        hidden = np.mean((left[rows] - unit * scores) ** 2 - (left - added)[rows] ** 2)
        optimism = max(float(hidden), 0) * (1 - len(rows) / len(left))
    added[rows] = unit * scores
    return beside, added, optimism


def _own(shared: Learned, apart: Floats, line: TimedRows, runner: Runner) -> Learned | None:
    """The process for how each series departs from the mean of all."""
    series, weights = line.series[line.timed], line.training.weights[line.timed]
    count = max(int(np.searchsorted(np.bincount(series).cumsum(), _OWN_ROWS)), 3)
    seasons = tuple(k for _, k in shared.process.kernel.terms() if isinstance(k, Season))
    points = Sample(line.training.points.select([line.clock, *line.labels]).coded[line.timed])
    some = np.flatnonzero(series < count)
    return learn_process([OwnTrends(seasons)], points, apart, weights, runner, some=some)
