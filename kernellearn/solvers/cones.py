"""What it means for weights to make a kernel, as a solver sees it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kernellearn.samples import Floats
from kernellearn.solvers.conic import Condition

Track: TypeAlias = Callable[[Iterable[Any], str], Iterable[Any]]
"""Wraps steps in a progress bar with a label."""


class Verdict(NamedTuple):
    """A lower bound on the margin of some weights, and the cuts that come closest to it."""

    margin: float
    cuts: Floats


class Cone(ABC):
    """The weights that meet infinitely many cuts, each scaled to be 1 at equal weights.

    The *margin* of weights is the least of all those cuts at them. It is concave, 1 at equal
    weights, and at least 0 exactly where weights are feasible.

    Attributes:
        name: What a result calls the method that solves over this cone.
        sound: For each member, whether it is feasible on its own.
        allowance: A negative margin this small is still harmless.
        plain_rounds: For how many rounds cuts alone are cheaper than the `local_model`.
    """

    name: str
    sound: NDArray[np.bool_]
    allowance: float
    plain_rounds: float

    @abstractmethod
    def first_cuts(self) -> Floats:
        """Cuts that cost nothing to find."""

    @abstractmethod
    def separate(self, weights: Floats, enough: float) -> Verdict:
        """Examine `weights`. A margin proved to be `-enough` or more need be no sharper."""

    def local_model(self, margin: float) -> list[Condition]:
        """Curved conditions that hold at that `margin`, and are tight near recent weights."""
        return []

    def learn(self, duals: list[Floats]) -> Floats:
        """Take in the multipliers of the last `local_model`, and give the cuts that they make."""
        return self.first_cuts()[:0]
