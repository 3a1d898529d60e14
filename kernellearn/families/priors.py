"""Members whose weight and shape are to be refined on the evidence.

A slope cannot tell how wide a peak or how long a reach should be. So a family may answer with a
member and a prior on such parameters, and leave them to the objective.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from kernellearn.kernels.base import Kernel, Mapped, unwrapped

# No parameter strays from its median by a factor whose logarithm is more than this.
_FARTHEST = 40.0


def factor(deviation: float, place: float, tails: float = 4.0) -> float:
    """A parameter over its median, at a standard normal `place`.

    The logarithm has about this `deviation`. Beyond `tails` of them it runs off ever faster, so
    that plain data overrule the prior.
    """
    logarithm = tails * deviation * math.sinh(min(max(place / tails, -_FARTHEST), _FARTHEST))
    return math.exp(min(max(logarithm, -_FARTHEST), _FARTHEST))


@dataclass(frozen=True)
class Prior:
    """What to expect of a member.

    Attributes:
        kernel: The member, with each parameter at its median.
        weight: The median of its weight, over the target's variance.
        deviation: That of the weight's logarithm.
        shape: The fields of the kernel that may vary, each with the deviation of its logarithm.
        cost: The evidence that it must bring to be let in: about the logarithm of the number of
            places where the family has looked for it. At 0 it is always in.
        is_rough: Whether its weight also has the factor by which the noise and all such members
            together are larger or smaller than expected.
    """

    kernel: Kernel
    weight: float
    deviation: float = 1.5
    shape: tuple[tuple[str, float], ...] = ()
    cost: float = 0.0
    is_rough: bool = False

    @cached_property
    def size(self) -> int:
        """The number of parameters that may vary, among which the weight comes first."""
        core = unwrapped(self.kernel)[0]
        sizes = (np.size(getattr(core, name)) for name, deviation in self.shape if deviation)
        return bool(self.deviation) + sum(sizes)

    def at(self, place: Sequence[float]) -> tuple[float, Kernel]:
        """The weight and the member, at a standard normal `place` for those parameters."""
        if not self.deviation:
            return self.weight, self._kernel_at(tuple(place))
        return self.weight * factor(self.deviation, place[0]), self._kernel_at(tuple(place[1:]))

    @cached_property
    def _kernel_at(self) -> Callable[[tuple[float, ...]], Kernel]:
        # A search moves one parameter at a time, and so asks for most kernels again and again.
        return lru_cache(4)(lambda place: _reshaped(self.kernel, self.shape, iter(place)))

    def wrapped(self, wrap: Callable[[Kernel], Kernel]) -> Self:
        """The same prior for the kernel that `wrap` makes of ours."""
        return replace(self, kernel=wrap(self.kernel))


def _reshaped(kernel: Any, shape: Sequence[tuple[str, float]], place: Iterator[float]) -> Kernel:
    def moved(median: Any, deviation: float) -> Any:
        if isinstance(median, tuple):
            return [moved(entry, deviation) for entry in median]
        return median * factor(deviation, next(place)) if deviation else median

    if isinstance(kernel, Mapped):
        fields = {"kernel": _reshaped(kernel.kernel, shape, place)}
    else:
        fields = {name: moved(getattr(kernel, name), deviation) for name, deviation in shape}
    result: Kernel = replace(kernel, **fields) if fields else kernel
    return result
