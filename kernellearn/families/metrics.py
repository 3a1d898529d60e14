"""A radial kernel under any scales of the columns, or under any Mahalanobis distance."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.families.base import Maxima, Score, Selection, Settings
from kernellearn.families.pooled_ascent import pooled_ascent
from kernellearn.families.score import LinearScore
from kernellearn.families.tuning import Tunable, Tuned
from kernellearn.kernels.base import Combination, Kernel, Mapped, require_kernel
from kernellearn.kernels.classic import Gaussian
from kernellearn.kernels.geometry import RadialForm
from kernellearn.kernels.transformed import Transformed
from kernellearn.pairs.gradient import position_gradient
from kernellearn.pairs.resampled import ResampledFunctional, ResampledValues
from kernellearn.runtime.memory import require_memory
from kernellearn.samples import Floats, Sample
from kernellearn.solvers import ascent

# The typical distances between rows, in bandwidths, at which a search may start.
_EVEN_STARTS = (0.5, 1.0, 2.0, 4.0)
_SPARSE_START = 2.0
# The work allowed for trying single columns and pairs as starts, in `Score.cost`'s nanoseconds.
_SCAN_BUDGET = 3e9
_TEST_ASCENTS = 5
# L-BFGS keeps about this many vectors of the parameters' size.
_OPTIMISER_COPIES = 40


@dataclass(frozen=True)
class Metrics(Tuned):
    """`kernel` as a function of the distance r, with r² = δᵀMδ for any matrix M of one `kind`.

    The search is a gradient ascent, so its status is "local". It begins on standardised columns,
    and their units do not matter. A result's `parameters["metric"]` is M in the columns' own
    units, and `parameters["relevance"]` is each column's share of the mean r².

    Attributes:
        kernel: A radial kernel, whose own bandwidth is ignored. None stands for the Gaussian.
            `Laplacian` keeps its own distance, r = Σ √Mᵢ |δᵢ|, and takes only "diagonal". The
            terms of a sum of radial kernels share the metric, and keep their bandwidths.
        kind: "diagonal" for one scale a column, with M given as a vector; or "full" for any
            positive semidefinite matrix.
    """

    kernel: Kernel | None = None
    kind: str = "diagonal"

    def __post_init__(self) -> None:
        arguments.one_of("kind", self.kind, ("diagonal", "full"))
        if self._form.geometry.power != 2 and self.kind == "full":
            raise InputError(
                f"{self.kernel!r} measures Manhattan distances, which no full metric describes. "
                "Use kind='diagonal', or Matern(nu=0.5), which has the same profile."
            )

    @property
    def _terms(self) -> list[tuple[float, Kernel, RadialForm]]:
        """The kernel's terms with their forms, and with weights that sum to 1."""
        base = Gaussian() if self.kernel is None else require_kernel("kernel", self.kernel)
        terms = [
            (w, term, form) for w, term in base.terms() if w > 0 and (form := term.radial_form())
        ]
        geometries = {form.geometry for *_, form in terms}
        is_radial = all(not callable(one.metric) and one.units is None for one in geometries)
        if not is_radial or len(geometries) != 1 or len(terms) < len(base.terms()):
            raise InputError(
                "Metrics needs a radial kernel on rows of numbers, with one bandwidth, such as "
                f"Gaussian() or Matern(nu=1.5), got {self.kernel!r}. For others, use Parametric."
            )
        if len(terms) == 1:
            return [(1.0, terms[0][1], terms[0][2]._replace(length=1.0))]
        total = sum(weight for weight, *_ in terms)
        return [(weight / total, term, form) for weight, term, form in terms]

    @property
    def _form(self) -> RadialForm:
        terms = self._terms

        def profile(distances: Floats) -> Floats:
            return np.asarray(sum(weight * form.at(distances) for weight, _, form in terms))

        first = terms[0][2]
        return first if len(terms) == 1 else RadialForm(first.geometry, 1.0, profile, False)

    def representatives(self, points: Sample, count: int) -> list[Kernel]:
        space = _Space(self, points)
        return [space.kernel(scales) for scales in space.starts(max(count, 256))]

    def start(self, points: Sample, outputs: Floats) -> Tunable:
        # The compiler is slow to import, and small tests do without it.
        from kernellearn.families.metric_steps import ClimbingMetric

        space = _Space(self, points)
        return ClimbingMetric.of(space.form, space.standardised, space.parts, points, self.kind)

    def search(self, score: Score, settings: Settings) -> Selection:
        space = _Space(self, score.points)
        places = space.starts(_SCAN_BUDGET / score.cost)
        heights = score.values([space.kernel(scales) for scales in places])
        # An even metric leads to broad structure, and the best few columns to what it blurs.
        even = int(heights[: len(_EVEN_STARTS)].argmax())
        starts = [even, *(len(_EVEN_STARTS) + np.argsort(-heights[len(_EVEN_STARTS) :])[:1])]
        scale = ascent.value_range(heights)
        maxima = [
            space.ascend(score, places[at], scale, settings.tol)
            for at in score.runner.track(starts, "starts")
        ]
        if not score.linear and maxima[0].height - heights[even] <= settings.tol * scale:
            # A score that sees no signal at all is flat, but its slope still points somewhere.
            slope = LinearScore(score.tangent(space.kernel(places[1]))[1])
            rises = slope.values([space.kernel(scales) for scales in places[: len(_EVEN_STARTS)]])
            lead = space.ascend(slope, places[1], ascent.value_range(rises), settings.tol)
            maxima.append(space.ascend(score, lead.place, scale, settings.tol))
        place = max(maxima, key=lambda maximum: maximum.height).place
        kernel = space.kernel(place)
        return Selection.local(kernel, score.values([kernel])[0], "ascent", **space.describe(place))

    def select_each(self, resampled: ResampledFunctional, settings: Settings) -> Maxima:
        space = _Space(self, resampled.points)

        def evaluate(places: Sequence[Floats]) -> ResampledValues:
            return resampled.evaluate([space.kernel(place) for place in places])

        def ascend(score: Score, start: Floats, scale: float) -> Floats:
            return space.ascend(score, start, scale, settings.tol).place

        places = space.starts(_SCAN_BUDGET / (5e6 + 30.0 * resampled.tiling.pair_count))
        return pooled_ascent(resampled, places, evaluate, ascend, _TEST_ASCENTS, settings.rng)


class _Space:
    """The metrics on one sample, each given by a place.

    A place is a vector of scales for the standardised columns, or a matrix L that maps them. Its
    square, LᵀL, is positive semidefinite whatever it holds, so the ascent needs no constraint.
    """

    def __init__(self, family: Metrics, points: Sample) -> None:
        self.family, self.form, self.terms = family, family._form, family._terms
        numbers = self.form.geometry.look(points).numbers
        self.width = numbers.shape[1]
        if family.kind == "full":
            needed, task = (
                8.0 * _OPTIMISER_COPIES * self.width**2,
                f"A full metric of {self.width:,} columns",
            )
            require_memory(needed, task, "Use kind='diagonal', or fewer columns.")
        # Sorted columns give the same sums in any order of the rows, as an exact test requires.
        ordered = np.sort(numbers, axis=0)
        varies = ordered[0] < ordered[-1]
        self.units = np.where(varies, ordered.std(axis=0), math.inf)
        self.centre, self.points = ordered.mean(axis=0), points
        self.varying: list[int] = np.flatnonzero(varies).tolist()

    @cached_property
    def standard(self) -> Floats:
        """The sample's own standardised columns."""
        return self.standardised(self.points)

    def standardised(self, points: Sample) -> Floats:
        """Any points in the sample's units."""
        return np.asarray((self.form.geometry.look(points).numbers - self.centre) / self.units)

    def starts(self, most: float) -> list[Floats]:
        """Even scales of several sizes, then single columns and pairs if they are at `most`."""
        places = [self._even(self.varying, distance) for distance in _EVEN_STARTS]
        for size in (1, 2):
            if size < len(self.varying) and math.comb(len(self.varying), size) <= most:
                subsets = combinations(self.varying, size)
                places += [self._even(list(subset), _SPARSE_START) for subset in subsets]
        return places

    def _even(self, columns: list[int], distance: float) -> Floats:
        scales = np.zeros(self.width)
        scales[columns] = (
            distance / math.sqrt(2) / (len(columns) or 1) ** (1 / self.form.geometry.power)
        )
        return scales

    def kernel(self, place: Floats) -> Kernel:
        """The kernel on the raw columns."""
        parts = self.parts(place)
        return parts[0] if len(parts) == 1 else Combination(parts, [w for w, *_ in self.terms])

    def parts(self, place: Floats) -> list[Kernel]:
        """The terms of `kernel`."""
        return [self._placed(term, form.length, place) for _, term, form in self.terms]

    def _placed(self, term: Kernel, length: float, place: Floats) -> Kernel:
        if place.ndim == 2:
            matrix = place / self.units
            return _innermost(term, lambda k: Transformed(k.with_bandwidth(length), matrix))
        with np.errstate(divide="ignore", over="ignore"):
            return term.with_bandwidth((length * self.units / np.abs(place)).tolist())

    def describe(self, place: Floats) -> dict[str, Floats]:
        """The metric in the columns' own units, and each column's share of it."""
        raw, shares = place / self.units, np.sum(np.atleast_2d(place) ** 2, axis=0)
        metric = raw**2 if place.ndim == 1 else raw.T @ raw
        return {"metric": metric, "relevance": shares / (shares.sum() or 1.0)}

    def ascend(self, score: Score, start: Floats, scale: float, tol: float) -> ascent.LocalMaximum:
        """A local maximum. A full metric goes on from the best diagonal one."""

        def height_and_gradient(place: Floats) -> tuple[float, Floats]:
            constant, slope = score.tangent(self.kernel(place))
            diagonal = place.ndim == 1
            positions = self.standard * place if diagonal else self.standard @ place.T
            value, pushes = position_gradient(slope, self.form, positions)
            gradient = (
                np.sum(pushes * self.standard, axis=0) if diagonal else pushes.T @ self.standard
            )
            return constant + value, gradient

        def unstuck(scales: Floats) -> Floats:
            """A scale of exactly 0 has no gradient, and could never grow."""
            least = 0.1 * self._even(self.varying, 1.0)
            return np.where(np.abs(scales) < least, least, scales)

        if start.ndim == 1:
            best = ascent.free_ascent(height_and_gradient, unstuck(start), scale=scale, tol=tol)
            if self.family.kind == "diagonal":
                return best
            start = np.diag(unstuck(best.place))
        return ascent.free_ascent(height_and_gradient, start, scale=scale, tol=tol)


def _innermost(kernel: Kernel, change: Callable[[Kernel], Kernel]) -> Kernel:
    """`change(kernel)`, but inside any choice of columns that `kernel` makes."""
    if isinstance(kernel, Mapped):
        return kernel._around(_innermost(kernel.kernel, change))
    return change(kernel)
