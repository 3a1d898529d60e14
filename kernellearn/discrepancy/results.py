"""What `mmd` and `generalized_mmd` return."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from kernellearn import plots
from kernellearn.discrepancy import pictures
from kernellearn.discrepancy.embedding import Embedding
from kernellearn.discrepancy.interval import ConfidenceInterval, Estimate
from kernellearn.discrepancy.variance import MMD2, Moments
from kernellearn.errors import InputError
from kernellearn.families.base import BandwidthRange, Status
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.functional import mmd_functional
from kernellearn.samples import Floats


@dataclass(frozen=True, eq=False)
class MMDResult:
    """The MMD under one kernel.

    Attributes:
        mmd2: The estimate of MMD², with its sign.
        kernel: The kernel.
        witness: The mean embedding of x minus that of y. Call it on points: it is positive where
            x is denser.
    """

    mmd2: float
    kernel: Kernel
    witness: Embedding = field(repr=False)

    @property
    def mmd(self) -> float:
        """The root of `mmd2`, or 0 if that is negative."""
        return math.sqrt(max(self.mmd2, 0))

    def standard_error(self) -> float:
        """The standard error of `mmd2`, for a kernel that was fixed before the data were seen."""
        return math.sqrt(sum(Moments.behind(self.witness).variances(MMD2)))

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """The range of the true MMD², for a kernel that was fixed before the data were seen.

        It holds near zero too. It is the same for both estimators, so a biased `mmd2` may lie
        above it.
        """
        return Estimate.of(Moments.behind(self.witness), MMD2).interval(confidence_level)

    def plot(self) -> "plots.Figure":
        """Draw the witness. Needs the `plot` extra."""
        return plots.draw([pictures.witness_panel(self.witness)])


@dataclass(frozen=True, eq=False)
class GeneralizedMMDResult(MMDResult):
    """The largest MMD over a family. It has all of `MMDResult` too.

    Attributes:
        weights: One for each member of a hull; a single 1 for other families.
        upper_bound: No kernel of the family has a larger `mmd2`. Infinite if none is proven.
        status: "optimal"; "boundary" if the optimum lies at a limit of the family; or "local" if
            no bound within `tol` is proven.
        solver: What ran.
        parameters: What tells `kernel` from the family's others, such as its "bandwidth",
            "columns", "metric" or "values".
    """

    weights: Floats
    upper_bound: float
    status: Status
    solver: str
    # The family itself may hold functions that do not pickle, so only this is kept of it.
    _members: list[str] = field(repr=False)
    _bandwidths: BandwidthRange | None = field(repr=False)
    _estimator: str = field(repr=False)
    parameters: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Refused unless the family was one kernel: the selection would shift the interval up."""
        if self.solver != "none":
            raise InputError(
                "This kernel was selected on these very rows, so an interval from them would lie "
                "too high. Select it on part of the rows, and call mmd(x, y, result.kernel)"
                ".confidence_interval() on the rest."
            )
        return super().confidence_interval(confidence_level)

    def plot(self) -> "plots.Figure":
        """Draw the weights or the MMD² by bandwidth, and the witness. Needs the `plot` extra."""
        witness, members, bandwidths = self.witness, self._members, self._bandwidths
        panels = [pictures.witness_panel(witness)]
        if members:
            panels.insert(0, partial(plots.kernel_weights, members, self.weights))
        if bandwidths:
            m = int((witness.weights > 0).sum())
            objective = mmd_functional(witness.points, m, self._estimator, witness.runner)
            panels.insert(0, pictures.bandwidth_panel(bandwidths, self.kernel, objective))
        return plots.draw(panels)
