"""A linear functional, as a family's own search sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from kernellearn.families.base import Family, Score, Selection, Settings
from kernellearn.families.scaling import as_seen_by
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample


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
