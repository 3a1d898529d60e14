"""What the two-sample statistics share: they read splits, and report a kernel."""

from collections.abc import Callable
from dataclasses import dataclass

from kernellearn.families.base import Curve
from kernellearn.inference.driver import Evaluation, Pooled
from kernellearn.inference.subsets import Subset
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.labellings import Labellings
from kernellearn.pairs.resampled import ResampledFunctional
from kernellearn.pairs.resampled_mmd import resampled_mmd
from kernellearn.samples import Floats


@dataclass(frozen=True, kw_only=True)
class MMDEvaluation(Evaluation):
    """A two-sample statistic on every split, and what stands behind its observed value.

    Attributes:
        observed: The value to report, which may be more accurate than the one that is ranked.
        kernel: The kernel that tells the observed sides apart best.
        curve: The MMD² by bandwidth, if the statistic looked along one bandwidth.
        columns: A surprisal for each column and split, if the statistic looked at columns.
        notes: What the statistic left out, in sentences.
        subsets: Gives the subsets to report, and notes on them, as `smallest_subsets` does.
    """

    observed: float
    kernel: Kernel
    curve: Curve | None = None
    columns: Floats | None = None
    notes: tuple[str, ...] = ()
    subsets: Callable[..., tuple[list[Subset], list[str]]] = lambda *_: ([], [])


def mmd_of(pooled: Pooled, splits: Labellings, estimator: str = "unbiased") -> ResampledFunctional:
    """The MMD² of each split, ready to be evaluated at any kernels."""
    return resampled_mmd(pooled.points, pooled.tiling, splits, estimator, pooled.runner)
