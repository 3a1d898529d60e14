"""Any number that depends on a kernel, as a family's own search sees it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from kernellearn.families.base import Family, Selection, Settings
from kernellearn.families.scaling import as_seen_by
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample


class Score(ABC):
    """A function of the kernel on some points, to be maximised."""

    linear: ClassVar[bool] = False

    @property
    @abstractmethod
    def points(self) -> Sample:
        """The points."""

    @property
    @abstractmethod
    def runner(self) -> Runner:
        """Where the work runs."""

    @property
    @abstractmethod
    def cost(self) -> float:
        """About how many nanoseconds one value takes. It follows from the size alone."""

    @abstractmethod
    def values(self, kernels: Sequence[Kernel]) -> Floats:
        """The score of each kernel."""

    @abstractmethod
    def tangent(self, kernel: Kernel) -> tuple[float, LinearFunctional]:
        """A constant and a functional whose sum is the score, to first order around `kernel`."""

    @abstractmethod
    def best_in(self, family: Family, settings: Settings) -> Selection:
        """The best kernel of another family, such as the one inside `ColumnSubsets`."""

    @abstractmethod
    def on(self, columns: Sequence[int]) -> "Score":
        """The same score, for kernels that see only these columns."""


@dataclass(frozen=True)
class LinearScore(Score):
    """A linear functional as a score, so that a family needs only one search for both."""

    linear: ClassVar[bool] = True
    functional: LinearFunctional

    @property
    def points(self) -> Sample:
        return self.functional.points

    @property
    def runner(self) -> Runner:
        return self.functional.runner

    @property
    def cost(self) -> float:
        return 2e5 + 15.0 * self.functional.tiling.pair_count

    def values(self, kernels: Sequence[Kernel]) -> Floats:
        return self.functional.evaluate(kernels)

    def tangent(self, kernel: Kernel) -> tuple[float, LinearFunctional]:
        return 0.0, self.functional

    def best_in(self, family: Family, settings: Settings) -> Selection:
        return as_seen_by(self.functional, family).select(self.functional, settings)

    def on(self, columns: Sequence[int]) -> Score:
        return LinearScore(self.functional.on(columns))
