"""Families whose many parameters can all climb the evidence at once, by multiplicative steps.

The evidence's slope is the difference of two linear functionals of the kernel: what it explains,
and the degrees of freedom that it spends. A step multiplies each parameter by a power of the ratio
of the two (see `solvers.evidence`). A few steps predict better than the optimum, which overfits.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from kernellearn.families.base import Family, Selection, Settings
from kernellearn.families.score import LinearScore
from kernellearn.kernels.base import Combination, Kernel
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.samples import Floats, Sample

Array = NDArray[Any]

# The power of the ratio in a step, and the degrees of freedom that pull the ratio towards 1.
SCALE_STEP, WEIGHT_STEP = (1.2, 1.0), (0.75, 0.1)
FIRST_AMPLITUDE = 0.5
_RUNGS, _LADDER_ROWS = 6, 1500


class KernelBlock(NamedTuple):
    """A kernel on some rows.

    Attributes:
        gram: Its Gram matrix, in single precision.
        slopes: For a symmetric matrix, the derivatives of its inner product with `gram` in the
            logarithms of the parameters.
    """

    gram: Array
    slopes: Callable[[Array], Floats]


class Tunable(ABC):
    """A kernel on its way up the evidence."""

    @abstractmethod
    def on(self, points: Sample) -> KernelBlock:
        """The kernel on these points."""

    @abstractmethod
    def stepped(self, explained: Floats, spent: Floats) -> "Tunable":
        """The kernel after one step, given its `slopes` under each of the two functionals."""

    @abstractmethod
    def parts(self) -> list[Kernel]:
        """The kernels of this shape that are to be weighed against the hull's others."""

    def mixed(self, weights: Floats) -> Kernel:
        """The weighted sum of the `parts`. Override it where they can share their work."""
        return Combination(self.parts(), weights.tolist())

    def loosened(self) -> "Tunable":
        """The same kernel with more parameters, whose steps only held-out rows can justify."""
        return self


class Tuned(Family):
    """A family that `Evidence(steps=...)` tunes beside the other such members of a hull."""

    @abstractmethod
    def start(self, points: Sample, outputs: Floats) -> Tunable | list[Kernel] | None:
        """What `start_of` gives for this family, on rows in random order."""

    def select(self, objective: LinearFunctional, settings: Settings) -> Selection:
        return self.search(LinearScore(objective), settings)


def start_of(
    member: Kernel | Family, points: Sample, outputs: Floats
) -> Tunable | list[Kernel] | None:
    """A kernel to tune, or a few that stand for `member`; None if it has to be searched."""
    if isinstance(member, Kernel):
        return [member]
    if isinstance(member, Tuned):
        return member.start(points, outputs)
    if member.traits.bandwidths is None:
        return None
    # The narrowest rung is nearly the identity, for which the noise already stands.
    ladder = member.representatives(points[:_LADDER_ROWS], _RUNGS)
    return ladder[1:] or ladder
