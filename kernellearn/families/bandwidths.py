"""All bandwidths of one kernel."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError, SolverError
from kernellearn.families.base import (
    Curve,
    Family,
    Maxima,
    Score,
    Selection,
    Settings,
    Traits,
)
from kernellearn.families.scales import covering_grid, distance_scales, worth_showing
from kernellearn.kernels.base import Kernel, require_kernel
from kernellearn.kernels.geometry import RadialForm
from kernellearn.pairs import moments
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.resampled import ResampledFunctional
from kernellearn.samples import Floats, Sample
from kernellearn.solvers.bandwidth_search import maximize_over_bandwidths


@dataclass(frozen=True)
class Bandwidths(Family):
    """`kernel` at every bandwidth from `low` to `high`, both included.

    Without bounds, the range includes the limits 0 and infinity. The kernel's own bandwidth is
    ignored, unless it is a vector: that is scaled as a whole, by a factor in that range.
    """

    kernel: Kernel
    low: float | None = None
    high: float | None = None

    def __post_init__(self) -> None:
        require_kernel("kernel", self.kernel).with_bandwidth(1.0)
        for name in ("low", "high"):
            if (end := getattr(self, name)) is not None:
                self._set(**{name: arguments.non_negative(name, end, allow_infinity=True)})
        low, high = self.ends
        if low > high or high == 0 or low == math.inf:
            raise InputError(
                f"No bandwidth lies between low={self.low!r} and high={self.high!r}. Give a finite "
                "low, and a high that is above 0 and at least low."
            )

    @property
    def ends(self) -> tuple[float, float]:
        """The smallest and the largest bandwidth."""
        return self.low or 0.0, math.inf if self.high is None else self.high

    @property
    def traits(self) -> Traits:
        return Traits(bandwidths=self, memorizes=not self.low)

    def select(self, objective: LinearFunctional, settings: Settings) -> Selection:
        form = self.kernel.with_bandwidth(1.0).radial_form()
        if form is not None and form.gaussian_mixture and 0 < form.length < math.inf:
            return self._select_globally(objective, form, settings.tol)
        grid = covering_grid(
            distance_scales(self.kernel, objective.points), *self.ends, per_octave=4
        )
        return self._refine(objective.evaluate, grid, settings.tol)

    def _refine(
        self, values: Callable[[list[Kernel]], Floats], grid: Floats, tol: float
    ) -> Selection:
        bandwidth, value = _zoom(lambda hs: values(self.at(hs)), grid, tol)
        kernel = self.kernel.with_bandwidth(bandwidth)
        return Selection.local(kernel, value, "grid search", bandwidth=bandwidth)

    def _select_globally(
        self, objective: LinearFunctional, form: RadialForm, tol: float
    ) -> Selection:
        measure = objective.distance_measure(form.geometry)

        def at(bandwidth: float) -> RadialForm:
            return form._replace(length=form.length * bandwidth)

        span = measure.distances[[0, -1]] / form.length if len(measure.distances) else np.ones(2)
        peak = maximize_over_bandwidths(
            lambda bandwidth: at(bandwidth).at(measure.distances),
            measure.weights,
            (span[0], span[1]),
            self.ends,
            measure.at_zero,
            tol,
        )
        if not math.isfinite(peak.upper_bound):
            raise SolverError(f"The profile of {self.kernel!r} is not finite; correct it.")
        return Selection(
            kernel=self.kernel.with_bandwidth(peak.bandwidth),
            value=measure.value(at(peak.bandwidth)),
            weights=np.ones(1),
            upper_bound=peak.upper_bound + moments.ERROR * measure.mass,
            status="boundary" if peak.bandwidth in self.ends else "interior",
            solver="branch and bound",
            parameters={"bandwidth": float(peak.bandwidth)},
            slack=tol * peak.size + 2 * moments.ERROR * measure.mass,
        )

    def select_each(self, resampled: ResampledFunctional, settings: Settings) -> Maxima:
        # For a radial kernel, further bandwidths cost next to nothing, so its grid is finer.
        radial = self.kernel.with_bandwidth(1.0).radial_form() is not None
        scales = distance_scales(self.kernel, resampled.points)
        grid = covering_grid(scales, *self.ends, per_octave=8 if radial else 3)
        sums = resampled.evaluate(self.at(grid))
        offset = float(sums.offset.max())
        _, deviations, rounding = sums.rebased(offset)
        best = deviations.argmax(axis=0)
        shown = worth_showing(grid, scales, grid[best[0]])
        curve = Curve(grid[shown], Curve.lines_of(offset + deviations[shown]).copy)
        return Maxima(_parabolic_peaks(deviations, grid, best), 2 * rounding[best], offset, curve)

    def representatives(self, points: Sample, count: int) -> list[Kernel]:
        _, narrow, wide, _ = distance_scales(self.kernel, points)
        low, high = self.ends
        start, stop = np.clip([narrow / 4, 2 * wide], low, high)
        if start == stop:  # the range lies wholly to one side of the data's scales
            start, stop = max(low, stop / 8), min(high, 8 * start)
        return self.at(np.unique(np.geomspace(start, stop, count).clip(low, high)))

    def search(self, score: Score, settings: Settings) -> Selection:
        nearest, _, _, farthest = distance_scales(self.kernel, score.points)
        low = self.low or min(nearest / 4, self.ends[1] / 2)
        high = min(self.ends[1], 8 * max(low, farthest))
        grid = np.geomspace(low, high, 2 + int(min(math.log2(high / low), 24)))
        return self._refine(score.values, grid, settings.tol)

    def at(self, bandwidths: Floats) -> list[Kernel]:
        """The kernel at each of these bandwidths."""
        return [self.kernel.with_bandwidth(float(bandwidth)) for bandwidth in bandwidths]


def _zoom(values_at: Callable[[Floats], Floats], grid: Floats, tol: float) -> tuple[float, float]:
    """The best bandwidth and its value, by halving the steps around the three highest peaks."""
    values = values_at(grid)
    for _ in range(math.ceil(-math.log2(tol) / 2)):
        inner = np.flatnonzero((grid > 0) & (grid < math.inf))
        padded = np.concatenate([[-np.inf], values[inner], [-np.inf]])
        peaks = inner[(padded[1:-1] > padded[:-2]) & (padded[1:-1] >= padded[2:])]
        peaks = peaks[np.argsort(-values[peaks])[:3]]
        sides = [(at, at + step) for at in peaks for step in (-1, 1) if at + step in inner]
        if not sides:
            break
        fresh = np.array([math.sqrt(grid[a] * grid[b]) for a, b in sides])
        grid, order = np.unique(np.append(grid, fresh), return_index=True)
        values = np.append(values, values_at(fresh))[order]
    return float(grid[values.argmax()]), float(values.max())


def _parabolic_peaks(values: Floats, grid: Floats, best: Any) -> Floats:
    """Each column's maximum, raised to the top of the parabola in log h through its neighbours."""
    peaks: Floats = values.max(axis=0)
    finite = np.concatenate([[False], (grid > 0) & (grid < math.inf), [False]])
    columns = np.flatnonzero(finite[best] & finite[best + 2])
    at = best[columns]
    before, after = np.log(grid[at] / grid[at - 1]), np.log(grid[at + 1] / grid[at])
    rise = (peaks[columns] - values[at - 1, columns]) / before
    fall = (peaks[columns] - values[at + 1, columns]) / after
    slope = (rise * after - fall * before) / (before + after)
    bend = (rise + fall) / (before + after)
    peaks[columns] += slope / np.where(bend > 0, 4 * bend, np.inf) * slope
    return peaks
