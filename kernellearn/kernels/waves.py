"""Kernels for what repeats along one column: a cycle, and a season with its harmonics."""

import math
from dataclasses import dataclass

import numpy as np

from kernellearn import arguments
from kernellearn.kernels import temporal
from kernellearn.kernels.support import Scope, Support
from kernellearn.kernels.temporal import Factors, Temporal
from kernellearn.samples import Floats


@dataclass(frozen=True)
class Cycle(Temporal):
    """A damped oscillator: exp(-c / life) (cos 2πc + sin 2πc / (2π life)), c = |t - s| / period.

    The sine rounds the peak at 0, so that the functions are smooth.

    Attributes:
        life: After about so many periods the phase is forgotten. Infinity gives a pure cosine.
    """

    period: float
    life: float = math.inf

    def __post_init__(self) -> None:
        self._set(
            period=temporal.length("period", self.period), life=temporal.length("life", self.life)
        )

    def factors(self, times: Floats) -> Factors:
        rate, sine = 1 / (self.life * self.period), 1 / (2 * math.pi * self.life)
        return temporal.oscillation(times / self.period, rate, 1, sine)

    def spectral_support(self, scope: Scope) -> Support:
        if self.life * self.period < math.inf:
            return Support.everywhere(scope, f"The spectrum of {self!r} is positive everywhere.")
        return Support.bounded(scope, f"{self!r} sees only one frequency.", finite_rank=True)


@dataclass(frozen=True)
class Season(Temporal):
    """A repeating shape of mean 0: exp(-c / life) Σ aₖ cos 2πkc, with c = |t - s| / period.

    Attributes:
        life: Over about so many periods the shape is drawn anew.
        harmonics: The last k.
        smoothness: The aₖ sum to 1, and fall as k to the power of minus this.
        growth: The amplitude follows a line, and is so many times larger at the end of the
            `window` than at its start. In the middle it is 1.
    """

    period: float
    life: float = math.inf
    harmonics: int = 6
    smoothness: float = 2.0
    growth: float = 1.0
    window: tuple[float, float] = (0.0, 1.0)

    def __post_init__(self) -> None:
        self._set(
            period=arguments.positive("period", self.period),
            life=temporal.length("life", self.life),
            harmonics=arguments.integer("harmonics", self.harmonics),
            smoothness=arguments.non_negative("smoothness", self.smoothness),
            growth=arguments.positive("growth", self.growth),
            window=temporal.checked_window(self.window),
        )

    def factors(self, times: Floats) -> Factors:
        shares = np.arange(1.0, self.harmonics + 1) ** -self.smoothness
        waves = temporal.waves(times / self.period, self.harmonics)
        waves *= np.sqrt(shares / shares.sum()).repeat(2)
        if self.growth != 1:
            rise = 2 * (self.growth - 1) / (self.growth + 1)
            # A season that has died away does not come back upside down.
            waves *= np.maximum(1 + rise * temporal.place_in(self.window, times), 0)
        return Factors(waves, waves, np.full(2 * self.harmonics, 1 / (self.life * self.period)))
