"""What `learn_kernel` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from kernellearn import plots
from kernellearn.families.base import Status
from kernellearn.kernels.base import Kernel
from kernellearn.samples import Floats


class Bars(NamedTuple):
    """A picture of a kernel. Without a `title`, the `lengths` are the weights of its parts."""

    labels: list[str]
    lengths: Floats
    title: str = ""
    unit: str = ""

    def draw(self, ax: Any) -> None:
        """Draw on these axes."""
        plots.kernel_weights(self.labels, self.lengths, ax=ax)
        if self.title:
            ax.set(title=self.title, xlabel=self.unit, xlim=(0, 1))


@dataclass(frozen=True, eq=False)
class LearningResult:
    """The best kernel of a family under an objective.

    Attributes:
        kernel: The kernel, on the columns of X. It includes any scaling of the members.
        weights: One for each member of a hull; a single 1 for other families.
        value: The objective at `kernel`.
        bound: No kernel of the family has a larger value. Infinite if none is proven.
        status: "optimal" if `bound` is proven and within `tol` of `value`, or "local". Under
            `MMD()` it may also be "boundary", as in `generalized_mmd`. With a `rank` it is
            "approximate": the `value` is that of the approximation, and there is no bound.
        solver: What ran.
        parameters: What tells `kernel` from the family's others, such as its "bandwidth",
            "columns", "metric" or "values". For a hull of families they are those of the heaviest
            kernel, and "mixture" lists those of all, each with its "weight".
        rank: That of the features which stood for the Gram matrices, or None if those were whole.
    """

    kernel: Kernel
    weights: Floats
    value: float
    bound: float
    status: Status | Literal["approximate"]
    solver: str
    parameters: Mapping[str, Any]
    rank: int | None
    _bars: Bars = field(repr=False)
    _history: Floats = field(repr=False)

    def plot(self) -> "plots.Figure":
        """Draw the weights or parameters, and how the gap closed. Needs the `plot` extra."""
        values, bounds = np.vstack([self._history[:-1], [self.value, self.bound]]).T
        return plots.draw([self._bars.draw, partial(plots.closing_gap, values, bounds)])
