"""The family that the estimators learn when they are given none."""

from kernellearn.families.convex import ConvexHull
from kernellearn.families.lines import Lines
from kernellearn.families.metrics import Metrics
from kernellearn.families.partitions import Partitions
from kernellearn.families.ranks import Ranks
from kernellearn.families.standardised import Standardised
from kernellearn.kernels.classic import Gaussian, Matern
from kernellearn.samples import SampleLike, as_sample

# Whitening more columns than this would take more rows, and more time, than it repays.
_MOST_WHITENED = 200


def default_family(X: SampleLike) -> ConvexHull:
    """The hull that `KernelClassifier`, `KernelRegressor` and `KernelMatrix` learn for a table.

    It follows from the number and the kinds of the columns. Its members fit their scales, ranks and
    bins to the rows that they are learned on, so it may be made once and used in every fold.
    """
    smooth, rough = Gaussian(0.7), Matern(2.0, nu=0.5) + 0.3 * Gaussian(0.27)
    whitened = as_sample(X, "X").width <= _MOST_WHITENED
    return ConvexHull(
        [
            Standardised(Lines()),
            Ranks(),
            Standardised(Metrics(Matern(1.15, nu=1.5) + smooth, "full")),
            Standardised(rough + smooth, whitened=whitened),
            Partitions(max_depth=8),
        ]
    )
