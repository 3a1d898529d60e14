"""Any family given by a box of parameters, searched by gradient ascent."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.families.base import Family, Maxima, Score, Selection, Settings
from kernellearn.families.parameters import (
    build,
    checked_bounds,
    parameters_at,
    place_of,
    takes_vector,
)
from kernellearn.families.pooled_ascent import pooled_ascent
from kernellearn.families.score import LinearScore
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.geometry import RadialForm
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.gradient import position_gradient
from kernellearn.pairs.resampled import ResampledFunctional, ResampledValues
from kernellearn.samples import Floats, Sample
from kernellearn.solvers import ascent

# A score that is not linear factors a matrix for each kernel, so fewer kernels are scanned.
_COSTLY_SCAN = 32
_FEWEST_NEIGHBOURS = 3
_PROBE = np.geomspace(1e-3, 1e3, 25)


@dataclass(frozen=True)
class Parametric(Family):
    """The kernels `make_kernel(parameters)`, for all parameters within `bounds`.

    The box is scanned, and constrained gradient ascent runs from the highest peaks of the scan.
    Nothing certifies the result: its status is "local" and its upper bound infinite.

    Attributes:
        make_kernel: A function of one vector, as in `lambda p: Matern(p[0], nu=p[1])`; a function
            of one number for each parameter, as in `lambda h, nu: Matern(h, nu)`; or a kernel
            class. Several parameters go as one vector if it requires exactly one argument or
            cannot take that many. Otherwise they go one by one, as does a lone parameter. If
            that way fails at the centre of the box, the other is used.
        bounds: A finite (low, high) pair for each parameter, ends included. A parameter with
            `low` above 0 is searched on a log scale, and one with equal ends is fixed.
        n_starts: The most peaks to ascend from; in a test, the number of labellings.
        start: A value for each parameter. The first ascent begins there, and with `n_starts=1`
            it is the only one.
        penalty: What the search subtracts from the objective: a function of the vector of
            parameters, or a number. A number is multiplied by the squared distance from `start`,
            or else from the box's centre, with each side of the box counted as 1. The reported
            value is without the penalty.

    Example:
        One bandwidth for each of five columns is `Parametric(Gaussian, [(0.3, 30)] * 5)`.
    """

    make_kernel: Callable[..., Kernel]
    bounds: Sequence[Any]
    _: KW_ONLY
    n_starts: int = 5
    start: Any = None
    penalty: Callable[[Floats], float] | float | None = None
    _as_vector: bool = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if isinstance(self.make_kernel, Kernel) or not callable(self.make_kernel):
            raise InputError(
                "make_kernel must be a function from parameters to a kernel, such as "
                f"lambda p: Matern(p[0], nu=p[1]), or a kernel class, got {self.make_kernel!r}."
            )
        self._set(
            bounds=checked_bounds(self.bounds),
            n_starts=arguments.integer("n_starts", self.n_starts),
        )
        if self.start is not None:
            place_of(self.bounds, self.start)
            self._set(start=tuple(map(float, np.ravel(self.start))))
        if self.penalty is not None and not callable(self.penalty):
            self._set(penalty=arguments.non_negative("penalty, unless a function,", self.penalty))
        centre = parameters_at(self.bounds, np.full(self._dimension, 0.5))
        self._set(_as_vector=takes_vector(self.make_kernel, centre))
        # Bounds that reach beyond the valid parameters are refused now, not during a search.
        self._kernels(np.array([np.zeros(self._dimension), np.ones(self._dimension)]))

    @property
    def _dimension(self) -> int:
        """The number of parameters that are not fixed."""
        return sum(low < high for low, high in self.bounds)

    def _kernels(self, places: Floats | Sequence[Floats]) -> list[Kernel]:
        """The kernel at each place in the box, which is scaled to the unit cube."""
        return [
            build(self.make_kernel, parameters_at(self.bounds, place), as_vector=self._as_vector)
            for place in places
        ]

    def _penalties(self, places: Floats | Sequence[Floats]) -> Floats:
        if not callable(self.penalty):
            home = 0.5 if self.start is None else place_of(self.bounds, self.start)
            distances: Floats = np.sum((np.asarray(places) - home) ** 2, axis=1)
            return (self.penalty or 0.0) * distances
        amounts = (self.penalty(parameters_at(self.bounds, place)) for place in places)
        return np.array([arguments.real("What penalty returns", amount) for amount in amounts])

    def _scan(self, rng: np.random.Generator, *, costly: bool = False) -> Floats:
        """Places to look at first, from `start` on. They depend on neither points nor labels."""
        count = _COSTLY_SCAN if costly else 64 + 16 * self._dimension
        if self.start is None:
            return ascent.spread(self._dimension, count, rng)
        others = ascent.spread(self._dimension, count, rng) if self.n_starts > 1 else ()
        return np.array([place_of(self.bounds, self.start), *others])

    def _ascend(self, score: Score, start: Floats, scale: float, tol: float) -> ascent.LocalMaximum:
        def surface(places: Floats) -> Floats:
            kernels = self._kernels(places)
            constant, slope = score.tangent(kernels[0])
            return constant + to_first_order(slope, kernels) - self._penalties(places)

        return ascent.gradient_ascent(surface, start, scale=scale, tol=tol)

    def representatives(self, points: Sample, count: int) -> list[Kernel]:
        return self._kernels(ascent.spread(self._dimension, count))

    def select(self, objective: LinearFunctional, settings: Settings) -> Selection:
        return self.search(LinearScore(objective), settings)

    def search(self, score: Score, settings: Settings) -> Selection:
        latest: list[Floats] = settings.remember(self, score.points, lambda *_: [])
        resumes = settings.quick and bool(latest)
        places = np.array(latest) if resumes else self._scan(settings.rng, costly=not score.linear)
        heights = score.values(self._kernels(places)) - self._penalties(places)
        starts = ascent.peaks(places, heights, self.n_starts).tolist()
        if resumes:
            starts = list(range(len(places)))
        elif self.start is not None:
            starts = list(dict.fromkeys([0, *starts]))[: self.n_starts]
        maxima = [
            self._ascend(score, places[at], ascent.value_range(heights), settings.tol)
            for at in score.runner.track(starts, "starts")
        ]
        maxima.sort(key=lambda maximum: -maximum.height)
        # Ascents that ended on one hill count once.
        distinct = list({found.place.round(2).tobytes(): found for found in maxima[::-1]}.values())
        distinct.sort(key=lambda maximum: -maximum.height)
        latest[:] = [maximum.place for maximum in distinct]
        best, *others = map(self._selection, distinct)
        return replace(best, alternatives=others)

    def _selection(self, maximum: ascent.LocalMaximum) -> Selection:
        (kernel,), (penalty,) = self._kernels([maximum.place]), self._penalties([maximum.place])
        values = parameters_at(self.bounds, maximum.place)
        return Selection.local(kernel, maximum.height + penalty, "ascent", values=values)

    def select_each(self, resampled: ResampledFunctional, settings: Settings) -> Maxima:
        def evaluate(places: Sequence[Floats]) -> ResampledValues:
            sums = resampled.evaluate(self._kernels(places))
            return sums._replace(offset=sums.offset - self._penalties(places))

        def ascend(score: Score, start: Floats, scale: float) -> Floats:
            return self._ascend(score, start, scale, settings.tol).place

        places = list(self._scan(settings.rng))
        return pooled_ascent(resampled, places, evaluate, ascend, self.n_starts, settings.rng)


def to_first_order(functional: LinearFunctional, kernels: Sequence[Kernel]) -> Floats:
    """The functional at `kernels[0]` and, to first order, at the rest, which are very close.

    The gradient in all of a radial kernel's bandwidths costs only two evaluations.
    """
    form = kernels[0].radial_form()
    stretches = {
        at: stretch
        for at, kernel in enumerate(kernels[1:], start=1)
        if form and (stretch := _stretch(form, kernel.radial_form())) is not None
    }
    if form is None or len(stretches) < _FEWEST_NEIGHBOURS:
        return functional.evaluate(kernels)
    values = np.empty(len(kernels))
    others = [at for at in range(len(kernels)) if at not in stretches]
    values[others] = functional.evaluate([kernels[at] for at in others])
    seen = form.geometry.look(functional.points)
    positions = form.geometry.coordinates(seen, np.median(seen.numbers, axis=0)) / form.length
    # A longer bandwidth draws the points together along its column.
    slopes = -np.sum(position_gradient(functional, form, positions)[1] * positions, axis=0)
    values[list(stretches)] = values[0] + np.array(list(stretches.values())) @ slopes
    return values


def _stretch(form: RadialForm, other: RadialForm | None) -> Floats | None:
    """How the logarithm of each column's bandwidth changes, if nothing else does."""
    if other is None or callable(form.geometry.metric):
        return None
    old, new = form.geometry, other.geometry
    if old.units is None or new.units is None or len(old.units) != len(new.units):
        return None
    same_shape = np.array_equal(form.profile(_PROBE), other.profile(_PROBE))
    if not same_shape or (old.metric, old.views) != (new.metric, new.views):
        return None
    before, after = form.length * np.array(old.units), other.length * np.array(new.units)
    with np.errstate(divide="ignore", invalid="ignore"):
        stretch = np.where(before == after, 0, np.log(after / before))
    # Beside a bandwidth near 0, a neighbour's can be many times as long.
    return stretch if form.length > 0 and (np.abs(stretch) < 1e-3).all() else None
