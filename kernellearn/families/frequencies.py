"""Oscillations along one column, of any frequency."""

import math
from dataclasses import dataclass, replace

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.families.base import Maxima, Score, Selection, Settings, Status, Traits
from kernellearn.families.clocks import is_on_grid
from kernellearn.families.seeds import Periodogram
from kernellearn.families.timing import Timing
from kernellearn.families.view import Viewable
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.trends import Drift
from kernellearn.kernels.waves import Cycle, Season
from kernellearn.pairs.evidence_slope import EvidenceSlope
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.lags import lag_measure, periodograms
from kernellearn.pairs.resampled import ResampledFunctional
from kernellearn.samples import Floats, Sample
from kernellearn.solvers.band_search import maximize_over_band

# A test tries so many frequencies for each that the span of the points can resolve.
_OVERSAMPLING = 4
_MOST_HARMONICS = 12
_EVEN_CYCLES, _UNEVEN_CYCLES = 100_000, 20_000


@dataclass(frozen=True)
class Frequencies(Viewable):
    """Damped oscillations along one column: `Cycle`, or with `harmonics` a whole `Season`.

    These are mixtures of pure cosines, so a linear functional is largest at a cosine: the peak of
    its periodogram. The bound holds for every kernel of diagonal 1 whose spectrum lies in the band.
    Under `Evidence`, a peak only seeds a member, whose shape is then refined on the evidence.

    Attributes:
        low: In cycles per unit of the column, which for dates is a day. None is one cycle over
            the span of the points.
        high: None is one cycle over two median gaps between distinct points.
    """

    low: float | None = None
    high: float | None = None
    harmonics: bool = False

    def __post_init__(self) -> None:
        self._set(
            low=None if self.low is None else arguments.non_negative("low", self.low),
            high=None if self.high is None else arguments.positive("high", self.high),
            harmonics=arguments.flag("harmonics", self.harmonics),
        )
        if (self.low or 0) > (self.high or math.inf):
            raise InputError(
                f"No frequency lies between low={self.low!r} and high={self.high!r}. Both are in "
                "cycles per unit, so a period of 7 is the frequency 1/7."
            )

    @property
    def traits(self) -> Traits:
        return Traits(depends_on_sample=None in (self.low, self.high), has_priors=True)

    def band(self, timing: Timing) -> tuple[float, float]:
        """The lowest and the highest frequency. An end that was left open yields to the other."""
        high = self.high or max(1 / (2 * timing.gap), self.low or 0)
        return min(1 / timing.span, high) if self.low is None else self.low, high

    def select(self, objective: LinearFunctional, settings: Settings) -> Selection:
        timing = Timing.of(objective.points, self)
        if isinstance(objective, EvidenceSlope):
            return self._seeded(objective, timing)
        low, high = self.band(timing)
        weights, spacing, error = lag_measure(objective, timing.times, high)
        peaks = maximize_over_band(weights, low * spacing, high * spacing, settings.tol)
        frequencies = np.clip(peaks.frequencies / spacing, low, high)
        best, *others = map(_cosine, frequencies, peaks.values)
        at_end = peaks.frequencies[0] in (low * spacing, high * spacing)
        status: Status = "boundary" if at_end else "optimal"
        return replace(
            best,
            upper_bound=peaks.upper_bound + error,
            status=status,
            solver="branch and bound",
            alternatives=others,
        )

    def _seeded(self, slope: EvidenceSlope, timing: Timing) -> Selection:
        """The periodogram's peaks, each with the prior of the member that it seeds."""
        low, high = self.band(timing)
        if self.high is None:
            # Among clustered points, the median gap would ask for a needlessly long search.
            cycles = _EVEN_CYCLES if is_on_grid(np.unique(timing.times)) else _UNEVEN_CYCLES
            high = max(min(high, cycles / timing.span), low)
        periodogram = Periodogram.of(slope, timing, high)
        seeds = periodogram.seasons(low) if self.harmonics else periodogram.cycles(low)
        seeds = [seed for seed in seeds if seed.promise > seed.prior.cost / 2]
        seeds.sort(key=lambda seed: seed.prior.cost - seed.promise)
        frequencies = [seed.frequency for seed in seeds] or [high]
        values = slope.evaluate([Cycle(1 / frequency) for frequency in frequencies])
        found = list(map(_cosine, frequencies, values))
        for at, seed in enumerate(seeds):
            found[at] = replace(found[at], prior=seed.prior)
        return replace(found.pop(values.argmax()), alternatives=found)

    def select_each(self, resampled: ResampledFunctional, settings: Settings) -> Maxima:
        timing = Timing.of(resampled.points, self)
        low, high = self.band(timing)
        count = math.ceil(_OVERSAMPLING * (high - low) * timing.span) + 1
        lots = periodograms(resampled, timing.times, low, high, count)
        maxima = np.concatenate([_parabolic_peaks(values) for values in lots])
        return Maxima(maxima, np.full(len(maxima), 1e-9 * np.abs(maxima).max()))

    def representatives(self, points: Sample, count: int) -> list[Kernel]:
        timing = Timing.of(points, self)
        low, high = self.band(timing)
        frequencies = np.unique(np.geomspace(low or min(1 / timing.span, high), high, count))
        # Each is damped enough to reach the frequencies between it and its neighbours.
        width = math.pi * math.log(high / frequencies[0])
        life = count / width if width > 0 else math.inf
        return [self._member(1 / frequency, life, high) for frequency in frequencies]

    def search(self, score: Score, settings: Settings) -> Selection:
        from scipy.optimize import minimize

        timing = Timing.of(score.points, self)
        low, high = self.band(timing)
        # Under a kernel that sees only noise, the slope's periodogram is that of the target.
        slope = score.tangent(Drift(timing.gap / 100))[1]
        first = replace(self, harmonics=False).select(slope, settings)
        peaks = np.array([1 / found.parameters["period"] for found in (first, *first.alternatives)])
        # The highest peak of a season need not be its first harmonic.
        starts = [*peaks[:4], *(peaks[0] / np.arange(2, 5) if self.harmonics else ())]

        def member(place: Floats) -> Kernel:
            """At so many cycles over the span, with a memory of exp(place[1]) spans."""
            frequency = float(np.clip(place[0] / timing.span, low or 1e-9 * high, high))
            life = math.exp(np.clip(place[1], -30, 30)) * timing.span * frequency
            return self._member(1 / frequency, life, high)

        places = np.array([(f * timing.span, memory) for f in starts for memory in (-2, 2)])
        start = places[score.values([member(place) for place in places]).argmax()]
        simplex = start + np.array([[0, 0], [0.1, 0], [0, 1]])
        options = {"initial_simplex": simplex, "maxfev": 60, "xatol": 1e-2, "fatol": math.inf}
        best = minimize(
            lambda place: -score.values([member(place)])[0],
            start,
            method="Nelder-Mead",
            options=options,
        )
        kernel = member(best.x)
        shape = {name: getattr(kernel, name) for name in ("period", "life")}
        return Selection.local(kernel, -best.fun, "Nelder-Mead", **shape)

    def _member(self, period: float, life: float, high: float) -> Kernel:
        if not self.harmonics:
            return Cycle(period, life)
        return Season(period, life, int(np.clip(high * period + 0.1, 1, _MOST_HARMONICS)))


def _cosine(frequency: float, value: float) -> Selection:
    period = 1 / float(frequency) if frequency else math.inf
    return Selection.local(Cycle(period), value, "periodogram", period=period)


def _parabolic_peaks(values: Floats) -> Floats:
    """Each column's maximum, raised to the top of the parabola through its neighbours."""
    peaks: Floats = values.max(axis=0)
    best = values.argmax(axis=0)
    inner = np.flatnonzero((best > 0) & (best < len(values) - 1))
    rise, fall = (peaks[inner] - values[best[inner] + side, inner] for side in (-1, 1))
    peaks[inner] += (rise - fall) ** 2 / (8 * (rise + fall))
    return peaks
