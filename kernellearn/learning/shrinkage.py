"""A hull of which a fixed share stays at equal weights."""

from dataclasses import dataclass, replace
from functools import cached_property

from kernellearn.families.base import Family, Selection, Settings, Traits
from kernellearn.families.convex import ConvexHull
from kernellearn.kernels.base import Combination, Kernel
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.samples import Sample


@dataclass(frozen=True)
class Shrunk(Family):
    """`share` times the members at equal weights, plus the rest times any kernel of `hull`.

    A member that is a family still chooses which of its kernels get its equal weight.
    """

    hull: Family
    share: float

    @cached_property
    def _equal(self) -> Family:
        members = self.hull.traits.members
        return ConvexHull(members, max_weight=1 / len(members))

    @property
    def traits(self) -> Traits:
        return replace(self.hull.traits, with_members=None, has_priors=False)

    def select(self, objective: LinearFunctional, settings: Settings) -> Selection:
        equal = self._equal.select(objective, settings)
        if self.share == 1:
            return replace(equal, alternatives=())

        def shrunk(free: Selection) -> Selection:
            shares = (self.share, 1 - self.share)
            return replace(
                free,
                kernel=Combination([equal.kernel, free.kernel], shares),
                value=shares[0] * equal.value + shares[1] * free.value,
                weights=shares[0] * equal.weights + shares[1] * free.weights,
                upper_bound=shares[0] * equal.upper_bound + shares[1] * free.upper_bound,
                slack=max(equal.slack, free.slack),
                alternatives=[shrunk(other) for other in free.alternatives],
            )

        return shrunk(self.hull.select(objective, settings))

    def representatives(self, points: Sample, count: int) -> list[Kernel]:
        equal, shares = self._equal.representatives(points, 1)[0], (self.share, 1 - self.share)
        return [Combination([equal, k], shares) for k in self.hull.representatives(points, count)]
