"""Families that are a short list of members with priors."""

from abc import abstractmethod
from dataclasses import replace

from kernellearn.families.base import Selection, Settings, Traits
from kernellearn.families.priors import Prior
from kernellearn.families.view import Viewable
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.samples import Sample


class Listed(Viewable):
    """A few kinds of kernel, whose shapes `Evidence` refines in a hull.

    Elsewhere each stays at the shape that the points suggest. A subclass defines `priors`.
    """

    @abstractmethod
    def priors(self, points: Sample) -> list[Prior]:
        """The members, and what to expect of them on these points."""

    @property
    def traits(self) -> Traits:
        return Traits(depends_on_sample=True, has_priors=True)

    def select(self, objective: LinearFunctional, settings: Settings) -> Selection:
        priors = self.priors(objective.points)
        values = objective.evaluate([prior.kernel for prior in priors])
        found = [
            replace(Selection.local(prior.kernel, value, "representatives"), prior=prior)
            for prior, value in zip(priors, values, strict=True)
        ]
        return replace(found.pop(values.argmax()), alternatives=found)

    def representatives(self, points: Sample, count: int) -> list[Kernel]:
        return [prior.kernel for prior in self.priors(points)]
