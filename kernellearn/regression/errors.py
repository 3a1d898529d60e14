"""The law of a regression's errors: a size that varies with the row, times a shape.

Both are fitted to the errors on rows that were held out, and so rest on no assumption about the
noise. The shape may be skewed, and differs between low predictions and high ones.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri, stdtrit

from kernellearn.regression.model import Rules
from kernellearn.samples import Floats, Sample

_KNOTS = np.array([0.01, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9, 0.99])
# Sizes are fitted to this power of the errors: 1 would miss the tails, and 2 would chase them.
_POWER = 1.5
# The least size, as a share of the typical one. Without it, exact hits would have no logarithm.
_LEAST_SIZE = 0.05
# In rows' worth: how firmly neighbouring knots agree, the size goes with the root of the process's
# variance, and a rare cell makes no difference.
_EVEN_PRIOR, _SLOPE_PRIOR, _RARE_PRIOR = 20.0, 5.0, 1.0
# A shape is fitted to each window of about so many rows, with so many rows' worth of all others.
_WINDOW_ROWS, _POOLED_ROWS, _MOST_WINDOWS = 200, 50, 12
# Student's law counts for so many rows. It supplies the tails that few rows cannot show.
_STUDENT_ROWS, _STUDENT_DEGREES = 10, 5
_PROBITS = np.linspace(-6, 6, 241)
_USUAL_PROBIT = float(ndtri(0.975))


class Cases(NamedTuple):
    """Rows, with what the fit says of them.

    Attributes:
        variances: Those of the Gaussian process, in any unit.
        rare: A column for each kind of rare cell, such as a blank, which is 1 in its rows.
    """

    points: Sample
    means: Floats
    variances: Floats
    rare: Floats

    def as_table(self) -> Sample:
        """The points, with the mean and the variance as two more columns."""
        table = Sample(np.column_stack([self.points.cells, self.means, self.variances]))
        table.kinds = self.points.kinds and (*self.points.kinds, "number", "number")
        return table


class Size(NamedTuple):
    """The errors' typical size. Its logarithm is linear in the `_design`, and trees correct it.

    Attributes:
        knots: The means between which the logarithm is interpolated.
        variances: The least, the median and the largest that were seen.
        rules: Their value is a share by which the size grows. Its factor is raised to `power`.
    """

    knots: Floats
    variances: Floats
    coefficients: Floats
    rules: Rules | None = None
    power: float = 1.0

    @classmethod
    def of(cls, cases: Cases, errors: Floats, weights: Floats) -> "Size":
        """Without trees: a regression of gamma type, on a power of the errors."""
        knots = np.unique(np.quantile(cases.means, _KNOTS))
        blank = cls(knots, np.quantile(cases.variances, [0, 0.5, 0.995]), np.empty(0))
        design, count = blank._design(cases), len(knots)
        unit = np.average(np.abs(errors) ** _POWER, weights=weights) + 1e-24
        sizes = np.abs(errors) ** _POWER / unit + _LEAST_SIZE**_POWER
        steps, centre = np.diff(np.eye(count), axis=0), np.zeros(design.shape[1])
        prior = np.diag([*[0] * count, _SLOPE_PRIOR, *[_RARE_PRIOR] * cases.rare.shape[1]])
        prior[:count, :count], centre[count] = _EVEN_PRIOR * steps.T @ steps, _POWER / 2

        def loss(place: Floats) -> tuple[float, Floats]:
            logs, pull = design @ place, prior @ (place - centre)
            ratios = sizes * np.exp(-logs.clip(-100))
            value = weights @ (ratios + logs) + pull @ (place - centre) / 2
            return value, design.T @ (weights * (1 - ratios)) + pull

        best = minimize(loss, centre, jac=True, method="L-BFGS-B", tol=1e-12).x
        best[:count] += np.log(unit)
        return blank._replace(coefficients=best / _POWER)

    def widened(self, everywhere: Floats, where_rare: Floats) -> "Size":
        """Larger by one factor, and by another for each kind of rare cell."""
        factors = np.concatenate([everywhere.repeat(len(self.knots)), [1], where_rare])
        return self._replace(coefficients=self.coefficients + np.log(factors))

    def _design(self, cases: Cases) -> Floats:
        least, usual, most = self.variances
        hats = [np.interp(cases.means, self.knots, one) for one in np.eye(len(self.knots))]
        return np.column_stack(
            [*hats, np.log(cases.variances.clip(least, most) / usual), cases.rare]
        )

    def __call__(self, cases: Cases) -> Floats:
        sizes: Floats = np.exp(self._design(cases) @ self.coefficients)
        if self.rules:
            sizes *= self.factors(self.rules(cases.as_table())[:, 0]) ** self.power
        return sizes

    @staticmethod
    def factors(shares: Floats) -> Floats:
        """One plus the `shares`, bent so as to stay above 0."""
        return np.where(shares > 0, 1 + shares, np.exp(shares.clip(max=0)))


class Shape(NamedTuple):
    """The quantiles of an error over its size, at each of the `_PROBITS`, for some typical `means`.

    Attributes:
        deviations: At each mean, that of the normal law which has 95% of them as near to 0.
    """

    means: Floats
    quantiles: Floats
    deviations: Floats

    @classmethod
    def of(cls, means: Floats, errors: Floats, weights: Floats) -> "Shape":
        """From errors that have been divided by their sizes."""
        count, ranks = len(means), (np.argsort(np.argsort(means, kind="stable")) + 0.5) / len(means)
        windows = int(np.clip(count // _WINDOW_ROWS, 1, _MOST_WINDOWS))
        centres = (np.arange(windows) + 0.5) / windows
        masses = np.gradient(ndtr(_PROBITS))
        student = stdtrit(min(_STUDENT_DEGREES, max(count - 1, 2)), ndtr(_PROBITS))
        student *= np.average(np.abs(errors), weights=weights) / (masses @ np.abs(student)) or 1.0
        pooled = np.append(weights, _STUDENT_ROWS * masses) * _POOLED_ROWS / count
        values, quantiles, deviations = np.append(errors, student), [], []
        for one in np.eye(windows):
            own = pooled + np.pad(weights * np.interp(ranks, centres, one), (0, len(masses)))
            own = own if windows > 1 else pooled
            quantiles.append(_quantiles(values, own, ndtr(_PROBITS)))
            deviations.append(_quantiles(np.abs(values), own, np.array(0.95)) / _USUAL_PROBIT)
        return cls(np.quantile(means, centres), np.array(quantiles), np.array(deviations))

    def __call__(self, means: Floats, probit: float) -> Floats:
        at_centres = [np.interp(probit, _PROBITS, row) for row in self.quantiles]
        return np.asarray(np.interp(means, self.means, at_centres))


def _quantiles(values: Floats, weights: Floats, levels: Floats) -> Floats:
    order = np.argsort(values, kind="stable")
    below = np.cumsum(weights[order]) - weights[order] / 2
    return np.asarray(np.interp(levels * weights.sum(), below, values[order]))


class Errors(NamedTuple):
    """The errors of one output.

    Attributes:
        unit: The variance of an error, for each unit of the process's.
    """

    size: Size
    shape: Shape
    unit: float

    @classmethod
    def normal(cls, spread: float) -> "Errors":
        """Normal errors, whose deviation is `spread` times the root of the process's variance."""
        size = Size(np.zeros(1), np.array([1e-300, 1, np.inf]), np.array([0, 0.5]))
        return cls(size, Shape(np.zeros(1), spread * _PROBITS[None], np.full(1, spread)), 0.0)

    def limits(self, cases: Cases, doubts: Floats, level: float) -> tuple[Floats, Floats]:
        """The interval that leaves equal shares of the values below and above, and has the mean.

        `doubts` is the variance that comes on top, of whatever is new in a row.
        """
        probit, sizes = float(ndtri((1 + level) / 2)), self.size(cases)
        further = probit * self._further(cases, doubts)
        below, above = (
            np.hypot(sizes * (sign * self.shape(cases.means, sign * probit)).clip(0), further)
            for sign in (-1, 1)
        )
        return cases.means - below, cases.means + above

    def deviations(self, cases: Cases, doubts: Floats) -> Floats:
        """Such that 95% of the values lie within 1.96 of them from the mean."""
        usual = self.size(cases) * np.interp(cases.means, self.shape.means, self.shape.deviations)
        return np.asarray(np.hypot(usual, self._further(cases, doubts)))

    def _further(self, cases: Cases, doubts: Floats) -> Floats:
        # Farther from the data than any row that was held out, only the process can tell. It
        # sees some of what the doubts see, so the two are not added.
        beyond = self.unit * (cases.variances - self.size.variances[-1]).clip(0)
        return np.asarray(np.sqrt(np.maximum(beyond, doubts)))
