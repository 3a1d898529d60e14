"""What it means for weights to make a kernel, as a solver sees it."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.samples import Floats
from kernellearn.solvers.conic import ConicCondition
from kernellearn.solvers.interior_point import Request


class Separation(NamedTuple):
    """A lower bound on the `margin` of some `weights`, and the cuts that come closest to it."""

    weights: Floats
    margin: float
    cuts: Floats


class Proposal(NamedTuple):
    """Weights that may be the best, and cuts that show that no others are much better.

    Attributes:
        multiplier: The multiple of the first cut that shows it, if that is known.
    """

    weights: Floats
    cuts: Floats
    multiplier: float = 0.0


class Cone(ABC):
    """The weights that make a kernel, described by infinitely many linear inequalities.

    A *cut* is one such inequality, a row c with c · weights ≥ 0, scaled so that its value at equal
    weights is 1. The *margin* of some weights is the smallest value that any cut has at them. It
    is a concave function, and is at least 0 exactly where the weights are feasible.

    Attributes:
        name: What a result calls the method that solves over this cone.
        feasible_members: For each member, whether it is feasible on its own.
        tolerance: A negative margin this small is still harmless.
    """

    name: str
    feasible_members: NDArray[np.bool_]
    tolerance: float

    @property
    def stride(self) -> float:
        """The share of the gap that the next round should aim to leave, or 0 to close it at once.

        While a cone's model is still rough, weights that stay clear of its boundary are nearer to
        feasible than its exact optimum.
        """
        return 0

    @abstractmethod
    def first_cuts(self) -> Floats:
        """Cuts that cost nothing to find."""

    @abstractmethod
    def separate(self, weights: Floats, harmless: float) -> Separation:
        """Bound the margin of `weights`, and find the cuts that they violate most.

        A violation of at most `harmless` does not matter to the caller, so a proof that the margin
        is at least `-harmless` is accurate enough.

        The answer may be about a mixture of the weights that were given since the last `restart`.
        """

    def restart(self) -> None:  # noqa: B027
        """Begin a new search."""

    def lp_rounds(self, precision: float) -> float:
        """For how many rounds the LP over the cuts should propose weights, before dearer methods.

        Args:
            precision: The gap that is wanted, for gains of size 1.
        """
        return math.inf

    def propose(self, request: Request) -> Proposal | None:
        """Weights and cuts for `request`, if the cone has a method of its own."""
        return None

    def local_model(self, margin: float) -> list[ConicCondition]:
        """Conic conditions that all weights with this `margin` meet.

        They describe the cone closely near the weights that were examined last.
        """
        return []

    def learn(self, duals: list[Floats]) -> Floats:
        """Take in the multipliers of the last `local_model`, and give the cuts that they make."""
        return self.first_cuts()[:0]
