"""The estimators of 0.1 had a kernel and a fit of their own. Here they predict as they did."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kernellearn.columns.encoding import Encoding
from kernellearn.columns.for_models import UNSEEN
from kernellearn.estimators.classifier import KernelClassifier
from kernellearn.estimators.importance import Importances
from kernellearn.estimators.matrix import KernelColumns, KernelMatrix
from kernellearn.estimators.regressor import KernelRegressor
from kernellearn.families.ranks import OnRanks
from kernellearn.kernels.base import Combination, Kernel
from kernellearn.kernels.classic import Gaussian, Matern
from kernellearn.kernels.dot import Linear
from kernellearn.kernels.transformed import Transformed
from kernellearn.pairs.gram import gram_product
from kernellearn.regression.blend import Blend
from kernellearn.regression.errors import Errors
from kernellearn.regression.model import HeldOut, Model, Smooth
from kernellearn.regression.walls import Walls
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample


class Numbers(NamedTuple):
    """A column of numbers, by its values with their tails drawn in, and by its ranks."""

    source: int
    median: float
    unit: float
    knots: Floats
    midranks: Floats

    def look(self, column: Floats) -> tuple[Floats, Floats]:
        filled = np.where(np.isnan(column), self.median, column)
        with np.errstate(over="ignore"):
            units = ((filled - self.median) / self.unit).clip(-1e100, 1e100)
        return np.arcsinh(units), np.interp(filled, self.knots, self.midranks)


class Indicator(NamedTuple):
    """Whether a cell holds one category or, with a `level` of NaN, is blank."""

    source: int
    level: float

    def look(self, column: Floats) -> tuple[Floats, Floats]:
        found = np.isnan(column) if np.isnan(self.level) else column == self.level
        return found.astype(np.float64), found / 2


class ManyLevels(NamedTuple):
    """A column of many categories, whose codes stand in for ranks."""

    source: int
    repeated: Floats

    def look(self, column: Floats) -> tuple[Floats, Floats]:
        return np.zeros(len(column)), np.where(np.isin(column, self.repeated), column, UNSEEN)


@dataclass(frozen=True, eq=False)
class Scores:
    """Turns rows into features: first all their standardised values, then all their ranks."""

    encoding: Encoding
    features: tuple[Numbers | Indicator | ManyLevels, ...]
    means: Floats
    spreads: Floats

    def encode(self, points: Sample) -> Sample:
        """The features of rows that the `encoding` gave."""
        values, ranks = zip(
            *(f.look(points.cells[:, f.source]) for f in self.features), strict=True
        )
        return Sample(
            np.hstack([(np.transpose(values) - self.means) / self.spreads, np.transpose(ranks)])
        )

    def __call__(self, points: Sample) -> Sample:
        return self.encode(points.read_by(self.encoding))


def mixture(measures: Any, weights: Floats) -> Kernel:
    """The default kernel's eleven members, as today's kernels on the `Scores`."""
    linear, ranked, rank_weights, maps, _ = measures.items
    values, maps = slice(len(linear)), {"linear": np.sqrt(linear), **maps}
    laplace, gaussian = Matern(nu=0.5), Gaussian(8**-0.5)
    members = {
        0: (Linear(), "linear"),
        5: (laplace, "plain"),
        6: (Gaussian(48**-0.5), "plain"),
        7: (laplace, "whitened"),
        8: (gaussian, "whitened"),
        9: (Matern(3**-0.5, nu=1.5), "learned"),
        10: (gaussian, "learned"),
    }
    kernels = [
        Transformed(kernel, np.diag(maps[on]) if maps[on].ndim == 1 else maps[on].T).on(values)
        for kernel, on in members.values()
    ]
    on_ranks = OnRanks(rank_weights, weights[1:5]).on((len(linear) + ranked).tolist())
    return Combination([*kernels, on_ranks], [*weights[[*members]], 1])


@dataclass(frozen=True, eq=False)
class Expansion:
    """f(x) = Σ coefficientsᵢ (k(x, centresᵢ) + offset), where k first encodes x by the `scores`.

    Attributes:
        root: With v the kernel at the centres, ‖root·v‖² is the variance that the rows explain.
    """

    kernel: Kernel
    centres: Sample
    coefficients: Floats
    offset: float
    ridge: float
    root: Floats
    scores: Scores | None = None

    def _seen(self, points: Sample) -> Sample:
        return self.scores.encode(points) if self.scores else points

    def __call__(self, points: Sample) -> Floats:
        values = gram_product(
            self.kernel, self._seen(points), self.centres, self.coefficients, Runner()
        )
        return np.asarray(values + self.offset * self.coefficients.sum(axis=0))

    def variances(self, points: Sample) -> Floats:
        """The variance of a new observation at each point, in the kernel's units."""
        seen = self._seen(points)
        explained = np.sum(
            ((self.kernel(seen, self.centres) + self.offset) @ self.root.T) ** 2, axis=1
        )
        return np.asarray((self.kernel.diag(seen) + self.offset - explained).clip(0) + self.ridge)


class OldSmooth(Smooth):
    """A fit that has kept the factor for its variances."""

    @cached_property
    def variances(self) -> Any:
        """As in `Smooth`."""
        fit: Any = self.fit
        return fit.variances

    def covariance(self, points: Sample) -> Floats:
        fit: Any = self.fit
        seen = fit.scores.encode(points) if fit.scores else points
        whitened = (fit.kernel(seen, fit.centres) + fit.offset) @ fit.root.T
        prior = fit.kernel(seen) + fit.offset + fit.ridge * np.eye(len(points))
        return np.asarray(prior - whitened @ whitened.T)


@dataclass(frozen=True, eq=False)
class ScoredColumns(KernelColumns):
    """The `rows` were kept as the `scores` had encoded them."""

    scores: Scores

    def __call__(self, points: Sample, runner: Runner) -> Floats:
        return super().__call__(self.scores.encode(points), runner)


def _restored(cls: type, fields: dict[str, Any]) -> Any:
    estimator: Any = object.__new__(cls)
    vars(estimator).update(fields)
    reader = estimator._reader
    estimator._describe_columns(reader.examples, reader.encoding and reader.encoding.schema, ())
    return estimator


def predictor(*, _expansion: Expansion, _mean: Floats, **fields: Any) -> Any:
    """A fitted classifier or regressor."""
    calibration, kernel = fields.pop("_calibration", None), _expansion.kernel
    scores = fields["kernel_"].view if fields["_reader"].encoding else None
    fit: Any = replace(_expansion, scores=scores)
    smooth = OldSmooth(fit, _mean, np.zeros(1), calibration)
    blend = Blend(np.ones(1), np.zeros(1) if calibration else _mean)
    nobody = HeldOut(np.empty(0, np.intp), np.empty((0, len(_mean))), np.empty(0))
    fields["_model"] = Model(
        kernel, fields["weights_"], smooth, None, blend, fields["rank_"], nobody, bool(calibration)
    )
    fields["_importances"] = Importances(fields["_reader"], fit)
    fields["_novelty"] = fields["_background"] = None
    if calibration:
        fields["_caution"] = None
    else:
        fields["_errors"] = [*map(Errors.normal, np.ravel(fields.pop("_spread")).tolist())]
        fields["_walls"] = Walls.none(len(_mean))
    return _restored(KernelClassifier if calibration else KernelRegressor, fields)


def matrix(*, _kernel: Kernel, _training: Sample, **fields: Any) -> Any:
    """A fitted `KernelMatrix`."""
    if fields["_reader"].encoding:
        columns: KernelColumns = ScoredColumns(_kernel, _training, fields["kernel_"].view)
    else:
        columns = KernelColumns(_kernel, _training)
    return _restored(KernelMatrix, fields | {"_columns": columns})
