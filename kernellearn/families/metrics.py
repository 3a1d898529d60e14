"""A radial kernel under any scales of the columns, or under any Mahalanobis distance."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.families.base import Family, Maxima, Score, Selection, Settings
from kernellearn.families.pooled_ascent import pooled_ascent
from kernellearn.families.score import LinearScore
from kernellearn.kernels.base import Kernel, Mapped, require_kernel
from kernellearn.kernels.classic import Gaussian
from kernellearn.kernels.geometry import RadialForm
from kernellearn.kernels.transformed import Transformed
from kernellearn.pairs.functional import LinearFunctional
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
class Metrics(Family):
    """`kernel` as a function of the distance r, with r² = δᵀMδ for any matrix M of one `kind`.

    The search is a gradient ascent, so its status is "local". It begins on standardised columns,
    and their units do not matter. A result's `parameters["metric"]` is M in the columns' own
    units, and `parameters["relevance"]` is each column's share of the mean r².

    Attributes:
        kernel: A radial kernel, whose own bandwidth is ignored. None stands for the Gaussian.
            `Laplacian` keeps its own distance, r = Σ √Mᵢ |δᵢ|, and takes only "diagonal".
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
    def _base(self) -> Kernel:
        return Gaussian() if self.kernel is None else require_kernel("kernel", self.kernel)

    @property
    def _form(self) -> RadialForm:
        form = self._base.radial_form()
        if form is None or callable(form.geometry.metric) or form.geometry.units is not None:
            raise InputError(
                "Metrics needs a radial kernel on rows of numbers, with one bandwidth, such as "
                f"Gaussian() or Matern(nu=1.5), got {self.kernel!r}. For others, use Parametric."
            )
        return form

    def representatives(self, points: Sample, count: int) -> list[Kernel]:
        space = _Space(self, points)
        return [space.kernel(scales) for scales in space.starts(max(count, 256))]

    def select(self, objective: LinearFunctional, settings: Settings) -> Selection:
        return self.search(LinearScore(objective), settings)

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
        self.family, self.form = family, family._form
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
        self.standard = (numbers - ordered.mean(axis=0)) / self.units
        self.varying: list[int] = np.flatnonzero(varies).tolist()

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
        if place.ndim == 2:
            return _innermost(
                self.family._base, lambda k: Transformed(k.with_bandwidth(1.0), place / self.units)
            )
        with np.errstate(divide="ignore", over="ignore"):
            bandwidths = (self.units / np.abs(place)).tolist()
        return self.family._base.with_bandwidth(bandwidths)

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
