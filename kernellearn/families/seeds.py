"""The peaks of the evidence's periodogram, as seeds of seasons and cycles.

Where the residuals have r times the power that the model expects, a pure cosine would raise the
evidence by r - 1 - log r. A season gains that at each of its harmonics, and a cycle over a band.
"""

import math
from typing import NamedTuple

import numpy as np

from kernellearn.families.clocks import is_on_grid
from kernellearn.families.priors import Prior
from kernellearn.families.timing import Timing
from kernellearn.kernels.waves import Cycle, Season
from kernellearn.pairs.evidence_slope import EvidenceSlope
from kernellearn.pairs.lags import ROUGH_ORDER, EvenNodes
from kernellearn.samples import Floats, Indices

# The periodogram has so many frequencies for each that the span can resolve.
_OVERSAMPLING = 24
_TEETH = 12
_FEWEST_HARMONICS, _MOST_HARMONICS = 10, 24
_YEAR = 365.25
# The periods of the calendar in days, and in rows of hours, days, weeks, months or quarters.
_CALENDAR = (1, 7, _YEAR / 12, _YEAR)
_USUAL = (4, 7, 12, 24, 48, _YEAR / 7, 168, _YEAR)
# A period must come round so often within the span, unless it is one of those above.
_FEWEST_ROUNDS, _FEWEST_USUAL_ROUNDS = 2.5, 1.5
# The evidence that a member must bring, beside the logarithm of the number of periods tried for it.
_USUAL_COST, _SEASON_COST, _CYCLE_COST = 2.0, 2.5, 4.0


class Seed(NamedTuple):
    """A member to try, the evidence that it promises, and the frequency where it promises most."""

    prior: Prior
    promise: float
    frequency: float


class Periodogram(NamedTuple):
    """The residuals' power over the expected power, at multiples of `spacing` up to the highest."""

    ratios: Floats
    spacing: float
    timing: Timing

    @classmethod
    def of(cls, slope: EvidenceSlope, timing: Timing, high: float) -> "Periodogram":
        """The periodogram up to `high`. Families along the same column share it."""
        from scipy import fft

        if (key := (timing.times.tobytes(), high)) not in slope.memo:
            grid = EvenNodes.of(timing.times, high, ROUGH_ORDER)
            size = fft.next_fast_len(_OVERSAMPLING * grid.size, real=True)
            spacing = 1 / (size * grid.spacing)
            nodes = np.arange(round(high / spacing) + 1) % size
            nodes = np.minimum(nodes, size - nodes)
            seen, expected = (
                fft.rfft(grid.correlation(grid.places, side, side), size).real[nodes]
                for side in (slope.explained, slope.spent)
            )
            ratios = seen / np.maximum(expected, 1e-9 * expected.max() + 1e-300)
            slope.memo[key] = cls(ratios, spacing, timing)
        found: Periodogram = slope.memo[key]
        return found

    def seasons(self, low: float) -> list[Seed]:
        """Seasons at the best period of the calendar, and at the best comb of harmonics."""
        timing, seeds = self.timing, []
        is_even = is_on_grid(np.unique(timing.times))
        usual = [p * timing.step for p in _USUAL if is_even] + [1, 7, _YEAR]
        periods = np.array(_CALENDAR if timing.are_dates else usual, np.float64)
        nodes = np.rint(1 / (periods * self.spacing)).astype(np.intp)
        inside = np.isin(nodes, self._nodes(low, _FEWEST_USUAL_ROUNDS))
        if inside.any():
            best = periods[inside][self._combs(1 / periods[inside])[0].argmax()]
            seeds.append(self._season(best, 0.0, math.log(inside.sum()) + _USUAL_COST))
        frequencies: Floats = self.spacing * self._nodes(low, _FEWEST_ROUNDS).astype(np.float64)
        if len(frequencies):
            period = 1 / frequencies[self._combs(frequencies)[0].argmax()]
            # A period that is nearly a whole number of steps is likely to be exactly that.
            steps = round(period / timing.step)
            whole = steps * timing.step or math.inf
            slip = timing.span * abs(1 / period - 1 / whole)
            is_new = all(timing.span * abs(1 / whole - 1 / p) > 0.1 for p in periods[inside])
            is_new = is_new and is_even
            if slip < 0.5 and is_new and frequencies[0] <= 1 / whole <= frequencies[-1]:
                seeds.append(self._season(whole, 0.0, math.log(steps) + _SEASON_COST))
            if slip > 0.05 or not is_even:
                cost = math.log(len(frequencies) / _OVERSAMPLING + 1) + _SEASON_COST
                seeds.append(self._season(period, 0.15 * period / timing.span, cost))
        return seeds

    def cycles(self, low: float) -> list[Seed]:
        """Cycles at the best broad peak, and at the best narrow one."""
        if not len(nodes := self._nodes(low, _FEWEST_ROUNDS)):
            return []
        span, sums = self.timing.span, np.append(0, self.ratios.cumsum())
        starts = (0.9 * nodes).astype(np.intp)
        stops = np.minimum((1.1 * nodes).astype(np.intp) + 1, len(self.ratios))
        resolved = np.maximum((stops - starts) * self.spacing * span, 1)
        broad = resolved * _gain((sums[stops] - sums[starts]) / (stops - starts))
        narrow = _gain(self.ratios[nodes])
        is_narrow = narrow.max() - math.log(1 + len(nodes) / _OVERSAMPLING) > broad.max()
        gains = narrow if is_narrow else broad
        period = 1 / (self.spacing * nodes[gains.argmax()])
        life, slack = (span / period, 0.15 * period / span) if is_narrow else (2.0, 0.1)
        cost = _CYCLE_COST + (math.log(span / period) if is_narrow else 0)
        prior = Prior(Cycle(period, life), 0.1, 1.5, (("life", 1.0), ("period", slack)), cost)
        start, stop = starts[gains.argmax()], stops[gains.argmax()]
        peak = nodes[narrow.argmax()] if is_narrow else start + self.ratios[start:stop].argmax()
        return [Seed(prior, float(gains.max()), float(peak * self.spacing))]

    def _nodes(self, low: float, rounds: float) -> Indices:
        """Where the frequencies are at least `low`, and come round so often within the span."""
        return np.arange(
            math.ceil(max(low, rounds / self.timing.span) / self.spacing), len(self.ratios)
        )

    def _combs(self, frequencies: Floats) -> tuple[Floats, Indices]:
        """What the harmonics of each frequency promise, and how many of them promise that."""
        power, best = np.zeros((2, len(frequencies)))
        teeth = np.ones(len(frequencies), np.intp)
        for count in range(1, _TEETH + 1):
            nodes = np.rint(count * frequencies / self.spacing).astype(np.intp)
            inside = np.flatnonzero(nodes < len(self.ratios) + count)
            power[inside] += self.ratios.take(nodes[inside], mode="clip")
            gains = count * _gain(power[inside] / count)
            teeth[inside[gains > best[inside]]] = count
            best[inside] = np.maximum(best[inside], gains)
        return best, teeth

    def _season(self, period: float, slack: float, cost: float) -> Seed:
        (promise,), (teeth,) = self._combs(np.array([1 / period]))
        # Months are of uneven length, so the last harmonic may lie a little past the band.
        fitting = max(int(1.03 * period * self.spacing * len(self.ratios)), 1)
        harmonics = min(fitting, int(np.clip(2 * teeth, _FEWEST_HARMONICS, _MOST_HARMONICS)))
        nodes = np.rint(np.arange(1, min(teeth, fitting) + 1) / (period * self.spacing))
        strongest = 1 + self.ratios.take(nodes.astype(np.intp), mode="clip").argmax()
        season = Season(period, 80, harmonics, 1.7, window=self.timing.window)
        shape = (("life", 1.3), ("smoothness", 0.6), ("growth", 0.2), ("period", slack))
        return Seed(Prior(season, 0.1, 1.5, shape, cost), float(promise), float(strongest / period))


def _gain(ratios: Floats) -> Floats:
    above = np.maximum(ratios, 1)
    return np.asarray(above - 1 - np.log(above))
