"""The record of a search's steps, which is also shown as it grows."""

import itertools
import math

import numpy as np

from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats


class Progress:
    """The best value and the least proven bound after each step."""

    def __init__(self, runner: Runner) -> None:
        self.value, self.bound = -math.inf, math.inf
        self._steps: list[tuple[float, float]] = []
        self._bar = runner.track(itertools.count(), "learning steps")

    def record(self, value: float, bound: float = math.inf) -> None:
        """Note one step."""
        self.value, self.bound = max(self.value, value), min(self.bound, bound)
        self._steps.append((self.value, self.bound))
        next(self._bar)

    @property
    def history(self) -> Floats:
        """A row of value and bound for each step."""
        return np.reshape(self._steps, (-1, 2))
