"""An objective on given data: the score that families search, and the way into the loop."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kernellearn.families.base import Family, Score, Selection, Settings
from kernellearn.families.definiteness import spot_check
from kernellearn.families.scaling import scaled, scaled_members
from kernellearn.kernels.base import Kernel
from kernellearn.learning.loop import best_mixture
from kernellearn.learning.progress import Progress
from kernellearn.learning.shrinkage import Shrunk
from kernellearn.objectives.base import Objective
from kernellearn.objectives.target import Target
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.gram import gram_matrix
from kernellearn.pairs.slope import Slope
from kernellearn.runtime.memory import DENSE_LIMIT, require_memory
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample


@dataclass(frozen=True)
class Problem(Score):
    """`objective` for `target` on these points.

    Attributes:
        is_part: Whether it is one of many in a search, so that its bounds are not the search's.
    """

    sample: Sample
    target: Target
    objective: Objective
    work: Runner
    progress: Progress
    is_part: bool = False

    def solve(self, family: Family, settings: Settings, shrinkage: float = 0.0) -> Selection:
        """The best kernel of `family`, by whichever way suits it and the objective."""
        self.objective.check(family, self.target)
        if (
            linear := self.objective.as_functional(self.sample, self.target, self.work)
        ) is not None:
            return (Shrunk(family, shrinkage) if shrinkage else family).select(linear, settings)
        require_memory(
            self.bytes_for(Shrunk(family, shrinkage) if shrinkage else family),
            f"Learning under {type(self.objective).__name__} on {len(self.sample):,} rows",
            "Learn the kernel on a subsample; it then applies to all rows. Or weigh a ConvexHull "
            "under Ridge, Alignment or Evidence, with max_rank at 'auto'.",
            DENSE_LIMIT,
        )
        best = self.best_in(family, settings, shrinkage)
        promised = self._promised(family, best.upper_bound < math.inf)
        self.objective.check_rounding(promised, self.sample, self.target, settings.tol)
        if family.traits.members:
            return best
        best = replace(best, kernel=self._comparable(best.kernel))
        if not family.traits.depends_on_sample:
            spot_check([best.kernel], self.sample)
        fitted = self.objective.describe(lambda: gram_matrix(best.kernel, self.sample), self.target)
        return replace(best, parameters={**best.parameters, **fitted})

    def bytes_for(self, family: Family) -> float:
        """The memory that `solve` cannot do without. Its cache takes only what is left over."""
        return 8.0 * len(self.sample) ** 2 * self.objective.matrices(family, self.target)

    def best_in(self, family: Family, settings: Settings, shrinkage: float = 0.0) -> Selection:
        if not family.traits.members:
            # A bare family is not convex, so it searches the objective directly.
            return family.search(self, settings)
        if self.objective.unit_diagonal:
            family = scaled_members(family, self.sample, self.target.weights)
        hull = Shrunk(family, shrinkage) if shrinkage else family
        return best_mixture(
            hull, self.sample, self.target, self.objective, settings, self.work, self._report
        )

    @property
    def points(self) -> Sample:
        return self.sample

    @property
    def runner(self) -> Runner:
        return self.work

    @property
    def cost(self) -> float:
        return 3e5 + len(self.sample) ** 2 * (15 + self.objective.cubic_cost * len(self.sample))

    def values(self, kernels: Sequence[Kernel]) -> Floats:
        values = np.empty(len(kernels))
        for at, kernel in enumerate(kernels):
            values[at] = self.objective.checked_value(self._gram(kernel), self.target)
            self.progress.record(values[at])
        return values

    def tangent(self, kernel: Kernel) -> tuple[float, LinearFunctional]:
        gram = self._gram(kernel)
        value, matrix = self.objective.value_and_slope(gram, self.target)
        self.progress.record(value)
        unit_weights = self.target.weights if self.objective.unit_diagonal else None
        slope = replace(Slope.of(self.sample, matrix, self.work), unit_weights=unit_weights)
        return value - float(np.vdot(matrix, gram)) if value > -math.inf else value, slope

    def on(self, columns: Sequence[int]) -> Score:
        return replace(self, sample=self.sample.select(columns), is_part=True)

    def _promised(self, family: Family | Kernel, bounded: bool) -> Iterator[Kernel]:
        """The kernels that the user listed and, if there is a bound, others that it speaks for."""
        if isinstance(family, Kernel):
            yield family
        elif members := family.traits.members:
            for member in members:
                yield from self._promised(member, bounded)
        elif bounded:
            yield from family.representatives(self.sample, 1)

    def _report(self, value: float, bound: float) -> None:
        self.progress.record(value, math.inf if self.is_part else bound)

    def _comparable(self, kernel: Kernel) -> Kernel:
        if not self.objective.unit_diagonal:
            return kernel
        return scaled(kernel, self.sample, self.target.weights)

    def _gram(self, kernel: Kernel) -> Floats:
        return gram_matrix(self._comparable(kernel), self.sample)
