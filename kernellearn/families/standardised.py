"""Any kernel or family of numbers, on a table with categories, blanks and columns of any scale."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from kernellearn import arguments
from kernellearn.families.base import Family, Selection, Settings, Traits
from kernellearn.families.single import as_family
from kernellearn.families.tuning import KernelBlock, Tunable, Tuned, start_of
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.encoded import ByContent, Encoded
from kernellearn.kernels.transformed import Transformed
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.knots import BLANK, with_blanks
from kernellearn.samples import Floats, Indices, Sample

# The commonest categories of a column get an indicator each, and fewer if many columns want some.
_MOST_LEVELS, _LEAST_LEVELS, _MOST_INDICATORS = 32, 4, 512
# Beyond this many mean deviations from the median, a value counts about by its logarithm.
_TAIL = 2.0
# Whitening adds this to each variance, so that it stretches no direction very far.
_LEAST_VARIANCE = 0.05
_MEASURED_ROWS = 200


@dataclass(frozen=True, eq=False, repr=False)
class Values(ByContent):
    """Rows as features of equal variance: numbers with their tails drawn in, then indicators.

    A blank number stands at its column's median, and has an indicator of its own.

    Attributes:
        numbers: The columns of numbers, each with one of the `medians` and of the `units`.
        marked: The column of each indicator, which is 1 where that holds its one of the `levels`.
    """

    title: ClassVar[str] = "standardised columns"

    numbers: Indices
    medians: Floats
    units: Floats
    marked: Indices
    levels: Floats
    means: Floats
    spreads: Floats

    @classmethod
    def of(cls, points: Sample) -> "Values":
        """Fitted to these rows, whose typical distance then is 1. Their order does not matter."""
        ordered, is_code = np.sort(points.coded, axis=0), points.is_code
        most = np.clip(_MOST_INDICATORS // max(is_code.sum(), 1), _LEAST_LEVELS, _MOST_LEVELS)
        numbers, marks = [], []
        for at, column in enumerate(ordered.T):
            present = column[~np.isnan(column)]
            if 0 < len(present) < len(column):
                marks.append((at, BLANK))
            if len(present) and present[0] < present[-1]:
                if is_code[at]:
                    marks += [(at, level) for level in _commonest(present, int(most))]
                else:
                    numbers.append((at, *_centre_and_unit(present)))
        # If every column is constant, one feature that is always 0 stands for them.
        marks = marks if marks or numbers else [(0, np.inf)]
        (columns, medians, units), (marked, levels) = (
            np.reshape(numbers, (-1, 3)).T,
            np.reshape(marks, (-1, 2)).T,
        )
        raw = cls(
            columns.astype(np.intp), medians, units, marked.astype(np.intp), levels,
            np.zeros(1), np.ones(1),
        )  # fmt: skip
        features = raw._features(ordered)
        spreads = features.std(axis=0)
        spreads = np.where(spreads > 0, spreads, 1.0) * np.sqrt(2 * features.shape[1])
        return replace(raw, means=features.mean(axis=0), spreads=spreads)

    def __call__(self, points: Sample) -> Sample:
        return Sample(self._features(points.coded))

    def _features(self, coded: Floats) -> Floats:
        with np.errstate(over="ignore"):
            units = (coded[:, self.numbers] - self.medians) / self.units
        values = np.arcsinh(np.where(np.isnan(units), 0, units).clip(-1e100, 1e100))
        marks = with_blanks(coded[:, self.marked]) == self.levels
        features: Floats = np.concatenate([values, marks], axis=1)
        return (features - self.means) / self.spreads


def _centre_and_unit(present: Floats) -> tuple[float, float]:
    median = float(np.median(present))
    deviations = np.abs(present - median)
    # A few wild values must not set the unit, or all others would look alike.
    cap = 10 * np.quantile(deviations[deviations > 0], 0.9, method="lower")
    return median, _TAIL * float(np.minimum(deviations, cap).mean())


def _commonest(present: Floats, most: int) -> Floats:
    levels, counts = np.unique(present, return_counts=True)
    # A category that was seen only once teaches no more than noise does.
    repeated = np.argsort(-counts, kind="stable")[: np.sum(counts > 1)]
    return np.asarray(levels[repeated[: 1 if len(levels) == 2 else most]])


def typical_distance(positions: Floats, metric: str = "euclidean") -> float:
    """The median distance between distinct ones of the first rows; 1 if all are equal."""
    from scipy.spatial.distance import pdist

    distances = pdist(positions[:_MEASURED_ROWS], "cityblock" if metric == "manhattan" else metric)
    distances = distances[distances > 1e-6 * distances.max(initial=0)]
    return float(np.median(distances)) if distances.max(initial=0) > 1e-12 else 1.0


@dataclass(frozen=True)
class Standardised(Tuned):
    """The kernels of `family`, on a table's columns after they have been brought to one scale.

    Numbers have their tails drawn in. Blanks and the commonest categories become indicators. The
    root mean square distance between two rows is 1. All that is fitted to the rows at hand.

    Attributes:
        family: A kernel or a family for rows of numbers.
        whitened: Whether to remove the correlations between the columns too.
    """

    family: Kernel | Family
    whitened: bool = False

    def __post_init__(self) -> None:
        as_family(self.family)
        arguments.flag("whitened", self.whitened)

    @property
    def traits(self) -> Traits:
        inner = as_family(self.family).traits
        return Traits(depends_on_sample=True, memorizes=inner.memorizes, reads_tables=True)

    def select(self, objective: LinearFunctional, settings: Settings) -> Selection:
        view = settings.remember(self, objective.points, self._view)

        def outside(found: Selection) -> Selection:
            others = [outside(other) for other in found.alternatives]
            return replace(
                found, kernel=view.around(found.kernel), weights=np.ones(1), alternatives=others
            )

        seen = replace(objective.on(range(objective.points.width)), points=view.points)
        return outside(as_family(self.family).select(seen, settings))

    def representatives(self, points: Sample, count: int) -> list[Kernel]:
        view = self._view(points)
        return [view.around(k) for k in as_family(self.family).representatives(view.points, count)]

    def start(self, points: Sample, outputs: Floats) -> Tunable | list[Kernel] | None:
        view = self._view(points)
        inner = start_of(self.family, view.points, outputs)
        if isinstance(inner, list):
            return [term for kernel in inner for _, term in view.around(kernel).terms()]
        return inner and _Behind(inner, replace(view, points=view.points[:0]))

    def _view(self, points: Sample, _: object = None) -> "_View":
        values = Values.of(points)
        features = values(points).numbers
        if not self.whitened:
            return _View(values, None, Sample(features))
        covariance = features.T @ features / len(features)
        variances, axes = np.linalg.eigh(covariance)
        stretched = variances.clip(0) + _LEAST_VARIANCE * (variances.mean() or 1)
        size = np.sqrt(2 * np.sum(variances.clip(0) / stretched)) or 1.0
        matrix = axes / np.sqrt(stretched) @ axes.T / size
        return _View(values, matrix, Sample(features @ matrix))


@dataclass(frozen=True)
class _View:
    """The fitted scales, any symmetric matrix that whitens, and what they make of the rows."""

    values: Values
    matrix: Floats | None
    points: Sample

    def __call__(self, points: Sample) -> Sample:
        seen = self.values(points)
        return seen if self.matrix is None else Sample(seen.numbers @ self.matrix)

    def around(self, kernel: Kernel) -> Kernel:
        inner = kernel if self.matrix is None else Transformed(kernel, self.matrix)
        return Encoded(inner, self.values)


@dataclass(frozen=True)
class _Behind(Tunable):
    """A tunable kernel behind a view."""

    inner: Tunable
    view: _View

    def on(self, points: Sample) -> KernelBlock:
        return self.inner.on(self.view(points))

    def stepped(self, explained: Floats, spent: Floats) -> Tunable:
        return replace(self, inner=self.inner.stepped(explained, spent))

    def parts(self) -> list[Kernel]:
        return [self.view.around(part) for part in self.inner.parts()]

    def loosened(self) -> Tunable:
        looser = self.inner.loosened()
        return self if looser is self.inner else replace(self, inner=looser)
