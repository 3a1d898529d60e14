"""A kernel as a family of one."""

from dataclasses import dataclass

from kernellearn.errors import InputError
from kernellearn.families.base import Family, Maxima, Score, Selection, Settings
from kernellearn.families.score import LinearScore
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.resampled import ResampledFunctional
from kernellearn.samples import Sample


@dataclass(frozen=True)
class Single(Family):
    """The family whose only member is `kernel`."""

    kernel: Kernel

    def select(self, objective: LinearFunctional, settings: Settings) -> Selection:
        return self.search(LinearScore(objective), settings)

    def search(self, score: Score, settings: Settings) -> Selection:
        return Selection.only(self.kernel, float(score.values([self.kernel])[0]))

    def representatives(self, points: Sample, count: int) -> list[Kernel]:
        return [self.kernel]

    def select_each(self, resampled: ResampledFunctional, settings: Settings) -> Maxima:
        return Maxima.of_each(resampled.evaluate([self.kernel]))[0]


def as_family(value: object, name: str = "family") -> Family:
    """`value`, which must be a family or a kernel, as a family."""
    if isinstance(value, Kernel):
        return Single(value)
    if not isinstance(value, Family):
        raise InputError(
            f"{name} must be a kernel or a family, such as Gaussian(1.0) or "
            f"Bandwidths(Gaussian()), got {value!r}. Put a list of kernels in a ConvexHull."
        )
    return value
