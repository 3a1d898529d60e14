"""The global maximum over h of Σ weightsᵢ profile(distancesᵢ / h), with a bound that holds.

A mixture of Gaussians' profiles gives two bounds on an interval of t = log h. It is monotone, which
bounds the sum cheaply and closes off both infinite tails. And it is analytic, and at most 1, in
the strip |Im t| ≤ π/4, so that on a short interval a Chebyshev interpolant is right to rounding.
"""

import heapq
import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from kernellearn.samples import Floats

_PANEL = 1.0
_DEGREE = 28
_NODES = chebyshev.chebpts2(_DEGREE + 1)
_VALUES_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, _DEGREE))
# 4ρ^-n / (ρ - 1), where the Bernstein ellipse of a panel that fills the strip has ρ = 3.43,
# is 2e-15. The rest is room for rounding.
_INTERPOLATION_ERROR = 1e-14
# How far past the data's distances, in t, float64 can still follow the profile.
_REACH = 340.0


class Peak(NamedTuple):
    """The best bandwidth, a bound on the sum over the whole range, and its largest size seen."""

    bandwidth: float
    upper_bound: float
    size: float


def maximize_over_bandwidths(
    profiles: Callable[[float], Floats],
    weights: Floats,
    span: tuple[float, float],
    ends: tuple[float, float],
    constant: float,
    tol: float,
) -> Peak:
    """Maximise `constant + weights @ profiles(h)` between the two `ends`, which may be 0 and inf.

    Args:
        profiles: The profile at each distance, for one bandwidth.
        weights: One for each distance.
        span: The smallest and the largest distance.
        ends: The range of bandwidths. An end wins over an inner point that is hardly better.
        constant: Added to every value.
        tol: The gap to close, relative to the largest size that the sum is seen to reach.
    """
    search = _Search(profiles, weights, constant)
    at_end = max((search.visit(end), end) for end in ends)
    low, high = (math.log(end) if end else -math.inf for end in ends)
    near, far = np.log(span)
    cuts = np.unique(np.clip([low, near - 2, far + 2, high], low, high))
    queue = [search.interval(a, b) for a, b in pairwise(cuts)]
    heapq.heapify(queue)

    bound = at_end[0]
    while queue and -queue[0][0] > search.best[0] + 0.01 * tol * search.size + search.rounding:
        ceiling, a, b = heapq.heappop(queue)
        if b < near - _REACH or a > far + _REACH:
            bound = max(bound, -ceiling)
        elif b - a <= _PANEL:
            bound = max(bound, search.panel(a, b))
        else:
            middle = b - 4 if a == -math.inf else a + 4 if b == math.inf else (a + b) / 2
            heapq.heappush(queue, search.interval(a, middle))
            heapq.heappush(queue, search.interval(middle, b))
    bound = max(bound, search.best[0], -queue[0][0] if queue else bound) + search.rounding
    hardly_better = search.best[0] - at_end[0] <= 0.01 * tol * search.size + search.rounding
    _, bandwidth = at_end if hardly_better else search.best
    return Peak(bandwidth, bound, search.size)


class _Search:
    """The sum, its two bounds, and the best point so far."""

    def __init__(self, profiles: Callable[[float], Floats], weights: Floats, constant: float):
        self.profiles, self.weights, self.constant = profiles, weights, constant
        self.gains, self.losses = weights.clip(0), (-weights).clip(0)
        self.rounding = _INTERPOLATION_ERROR * float(np.abs(weights).sum())
        self.best, self.size = (-math.inf, 0.0), 0.0

    def visit(self, bandwidth: float) -> float:
        value = self.constant + float(self.weights @ self.profiles(bandwidth))
        self.best, self.size = max(self.best, (value, bandwidth)), max(self.size, abs(value))
        return value

    def interval(self, a: float, b: float) -> tuple[float, float, float]:
        """A queue entry: minus the monotone bound on [a, b], then a and b."""
        ceiling = self.gains @ self.profiles(math.exp(b)) - self.losses @ self.profiles(math.exp(a))
        return -(self.constant + float(ceiling)), a, b

    def panel(self, a: float, b: float) -> float:
        """The interpolant's maximum on [a, b]."""

        def bandwidth(place: float) -> float:
            return math.exp(a + (b - a) * (place + 1) / 2)

        series = _VALUES_TO_SERIES @ [self.visit(bandwidth(node)) for node in _NODES]
        ceiling = float(series[0] + np.abs(series[1:]).sum())
        if ceiling <= self.best[0]:
            return ceiling
        slope = chebyshev.chebtrim(chebyshev.chebder(series), 1e-3 * self.rounding)
        places = np.append(chebyshev.chebroots(slope).real.clip(-1, 1), [-1, 1])
        heights = chebyshev.chebval(places, series)
        self.visit(bandwidth(places[heights.argmax()]))
        return float(heights.max())
