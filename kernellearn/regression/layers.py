"""A fitted function as a sum of Gaussian processes, and of a table's model, under a warp of y."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.special import ndtri

from kernellearn.arrays import Mask
from kernellearn.kernels.base import Kernel, unwrapped
from kernellearn.kernels.temporal import Temporal
from kernellearn.kernels.waves import Cycle, Season
from kernellearn.objectives.warp import Warp
from kernellearn.regression.model import HeldOut, Model
from kernellearn.regression.process import Posterior
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample

# A blank time is filled from so many training rows in turn.
_DONORS = 24
_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class Layer:
    """A `process` on some `columns`. Along a time, that is the first, and the others are labels."""

    process: Posterior
    columns: tuple[int, ...]

    @property
    def is_timed(self) -> bool:
        """Whether it runs along a time."""
        return isinstance(unwrapped(self.process.kernel.terms()[0][1])[0], Temporal)

    @property
    def repeats(self) -> bool:
        """Whether it has a season or a cycle that came round often enough to be more than bends."""
        waves = [k for _, k in self.process.kernel.terms() if isinstance(k, Season | Cycle)]
        return any(
            _ROUNDS * wave.period < np.ptp(self.process.points.cells[:, 0]) for wave in waves
        )

    def seen(self, points: Sample) -> Floats:
        """The points as the process takes them."""
        return points.select(self.columns).coded

    def means(self, points: Sample) -> Floats:
        """The process's mean at each row."""
        distinct, places, owners = self._filled(points)
        return _averaged(self.process.means(distinct)[places], owners)

    def variances(self, points: Sample) -> Floats:
        """Its variance there, which includes the doubt about any blank."""
        distinct, places, owners = self._filled(points)
        variances = self.process.variances(distinct)[places, None]
        if len(owners) > len(points):
            means = self.process.means(distinct)[places]
            variances = variances + (means - _averaged(means, owners)[owners]) ** 2
        return np.asarray(_averaged(variances, owners).mean(axis=1))

    def covariance(self, points: Sample) -> Floats:
        """Its covariance between the rows; 0 for those with a blank."""
        rows, covariance = self.seen(points), np.zeros((len(points), len(points)))
        if len(whole := np.flatnonzero(~self._blanks(rows).any(axis=1))):
            covariance[np.ix_(whole, whole)] = self.process.covariance(Sample(rows[whole]))
        return covariance

    def _blanks(self, rows: Floats) -> Floats:
        """Where a time is blank. Other kernels here take blanks themselves."""
        return np.asarray(np.isnan(rows) & (np.arange(rows.shape[1]) < self.is_timed))

    def _filled(self, points: Sample) -> tuple[Sample, Indices, Indices]:
        """Distinct rows without blanks; and for each filling, its place among them and its row."""
        rows, known = self.seen(points), self.process.points.cells
        owners = np.arange(len(rows)).repeat(np.where(self._blanks(rows).any(axis=1), _DONORS, 1))
        # The golden ratio spreads the donors over a series, and over its seasons too.
        donors = (np.arange(_DONORS) * 0.618034 % 1 * len(known)).astype(np.intp)
        turns = np.arange(len(owners)) - np.searchsorted(owners, owners)
        rows = np.where(self._blanks(rows)[owners], known[donors[turns]], rows[owners])
        if rows.shape[1] > 1:
            return Sample(rows), np.arange(len(rows)), owners
        times, places = np.unique(rows[:, 0], return_inverse=True)
        return Sample(times[:, None]), places, owners


def _averaged(values: Floats, owners: Indices) -> Floats:
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    return np.asarray(np.add.reduceat(values, starts) / np.bincount(owners)[:, None])


@dataclass(frozen=True)
class Hidden:
    """The view that sets some `columns` to 0. A blank stays a blank."""

    title: ClassVar[str] = "all but the time"

    columns: tuple[int, ...]

    def __call__(self, points: Sample) -> Sample:
        cells = points.cells.copy()
        cells[:, self.columns] = 0 * np.abs(points.select(self.columns).coded)
        return points.like(cells)


class Beside(NamedTuple):
    """What the columns beside the time add: `unit` times a `model` that sees the `view`."""

    model: Model
    view: Hidden
    unit: float

    def __call__(self, points: Sample, runner: Runner) -> Floats:
        return self.unit * self.model.scores(self.view(points), runner)


@dataclass(frozen=True, eq=False)
class LayeredModel:
    """Gives the outputs at new rows. Under the `warp` they are normal, about a sum of parts.

    Attributes:
        kernel, weights, rank, held_out: As in `Model`.
        layers: The process that all rows share, and then any that each series has to itself.
        noise: The variance of a new row about the parts.
        spreads: For each output, what its deviations are multiplied by.
    """

    are_classes: ClassVar[bool] = False

    kernel: Kernel
    weights: Floats
    rank: int | None
    held_out: HeldOut
    layers: tuple[Layer, ...]
    beside: Beside | None
    noise: float
    spreads: Floats
    warp: Warp | None

    def __call__(self, points: Sample) -> Floats:
        return self.scores(points, Runner())

    @property
    def is_bare_series(self) -> bool:
        """Whether it is nothing but processes along a time."""
        return self.layers[0].is_timed and self.beside is None

    def is_forecast(self, points: Sample) -> Mask:
        """Which rows lie before or after all training times.

        The held-out rows lie among the others, and so say less of these than the model's own law.
        """
        if not (shared := self.layers[0]).is_timed:
            return np.zeros(len(points), bool)
        times, known = shared.seen(points)[:, 0], shared.process.points.cells
        return np.asarray((times < known.min()) | (times > known.max()))

    def centres(self, points: Sample, runner: Runner) -> Floats:
        """The means under the warp."""
        total = np.sum([layer.means(points) for layer in self.layers], axis=0)
        return np.asarray(total + self.beside(points, runner) if self.beside else total)

    def variances(self, points: Sample, runner: Runner) -> Floats:
        """As in `Model`."""
        return np.asarray(np.mean(self.deviations(points, runner) ** 2, axis=1))

    def scores(self, points: Sample, runner: Runner) -> Floats:
        """The means."""
        if self.warp is None:
            return self.centres(points, runner)
        return self.warp.expansion(*self._normal(points, runner))[..., 0]

    def deviations(self, points: Sample, runner: Runner) -> Floats:
        """The standard deviations of new observations."""
        centres, deviations = self._normal(points, runner)
        if self.warp is None:
            return deviations
        return np.asarray(np.linalg.norm(self.warp.expansion(centres, deviations)[..., 1:], axis=2))

    def reaches(self, points: Sample, level: float, runner: Runner) -> Floats:
        """How far below the means, and then above, intervals of this `level` end."""
        centres, deviations = self._normal(points, runner)
        reach = ndtri((1 + level) / 2) * deviations
        if self.warp is None:
            return np.hstack([reach, reach])
        means, undo = self.warp.expansion(centres, deviations)[..., 0], self.warp.undo
        return np.hstack([means - undo(centres - reach), undo(centres + reach) - means]).clip(0)

    def correlations(self, points: Sample, runner: Runner) -> Floats:
        """Those between new observations at the rows."""
        roots = self._roots(points)
        linked = sum(layer.covariance(points) for layer in self.layers) / np.outer(roots, roots)
        np.fill_diagonal(linked, 1)
        return (
            self.warp.correlations(*self._normal(points, runner), linked) if self.warp else linked
        )

    def _normal(self, points: Sample, runner: Runner) -> tuple[Floats, Floats]:
        return self.centres(points, runner), self._roots(points)[:, None] * self.spreads

    def _roots(self, points: Sample) -> Floats:
        return np.asarray(np.sqrt(self.noise + sum(one.variances(points) for one in self.layers)))


def unwarped(held_out: HeldOut, warp: Warp | None) -> HeldOut:
    """The means and the variances of some held-out rows, from those under the `warp`."""
    if warp is None:
        return held_out
    terms = warp.expansion(held_out.scores[:, 0], np.sqrt(held_out.variances))
    return HeldOut(held_out.rows, terms[:, :1], np.sum(terms[:, 1:] ** 2, axis=1).clip(1e-300))
