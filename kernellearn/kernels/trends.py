"""Kernels for what does not repeat along one column: a line, a random walk, and drifts."""

import math
from dataclasses import dataclass

import numpy as np

from kernellearn import arguments
from kernellearn.kernels import temporal
from kernellearn.kernels.temporal import Factors, Temporal
from kernellearn.samples import Floats


@dataclass(frozen=True)
class _FromMiddle(Temporal):
    """A kernel whose functions are 0 in the middle of the `window`."""

    window: tuple[float, float] = (0.0, 1.0)

    def __post_init__(self) -> None:
        self._set(window=temporal.checked_window(self.window))


@dataclass(frozen=True)
class Line(_FromMiddle):
    """Straight lines through the middle of the `window`, whose rise over it has variance 1."""

    def factors(self, times: Floats) -> Factors:
        places = temporal.place_in(self.window, times)
        return Factors(places, places, np.zeros(1))


@dataclass(frozen=True)
class Walk(_FromMiddle):
    """Brownian motion both ways from the middle of the `window`, with variance 1 over it."""

    def factors(self, times: Floats) -> Factors:
        # Two times share the part of the path from the middle to the nearer of them.
        places = temporal.place_in(self.window, times)
        later, earlier = np.ones((2, len(times), 2))
        later[:, :1], earlier[:, 1:] = np.maximum(-places, 0), np.maximum(places, 0)
        return Factors(later, earlier, np.zeros(2))


@dataclass(frozen=True)
class Drift(Temporal):
    """Departures that fade over the `reach`, with Butterworth's spectrum 1 / (1 + (ω reach)^2n).

    The `order` n of 1 gives exp(-|t - s| / reach), and each further one makes the functions
    smoother. An infinite reach gives a constant level.
    """

    reach: float = 1.0
    order: int = 1

    def __post_init__(self) -> None:
        self._set(
            reach=temporal.length("reach", self.reach), order=arguments.integer("order", self.order)
        )

    def factors(self, times: Floats) -> Factors:
        # Each pair of the spectrum's poles gives a damped oscillation, and an odd one a decay.
        size, parts = math.sin(math.pi / (2 * self.order)), []
        for pole in range(self.order // 2):
            angle = math.pi * (pole + 0.5) / self.order
            sine, cosine = math.sin(angle), math.cos(angle)
            cycles, rate = times * (cosine / (2 * math.pi * self.reach)), sine / self.reach
            parts.append(temporal.oscillation(cycles, rate, 2 * size * sine, 2 * size * cosine))
        if self.order % 2:
            ones = np.ones((len(times), 1))
            parts.append(Factors(ones, size * ones, np.array([1 / self.reach])))
        return Factors.of_sum(parts)
