"""The family that the estimators learn when they are given none."""

from kernellearn.families.base import Family
from kernellearn.families.clocks import time_columns
from kernellearn.families.convex import ConvexHull
from kernellearn.families.frequencies import Frequencies
from kernellearn.families.lines import Lines
from kernellearn.families.metrics import Metrics
from kernellearn.families.partitions import Partitions
from kernellearn.families.ranks import Ranks
from kernellearn.families.smooth import SmoothFunctions
from kernellearn.families.standardised import Standardised
from kernellearn.families.trends import Trends
from kernellearn.kernels.classic import Gaussian, Matern
from kernellearn.samples import Sample, SampleLike, as_sample

# Whitening more columns than this would take more rows, and more time, than it repays.
_MOST_WHITENED = 200
_MOST_SMOOTH = 20


def default_family(X: SampleLike) -> ConvexHull:
    """The hull that `KernelClassifier`, `KernelRegressor` and `KernelMatrix` learn for a table.

    It follows from the number and the kinds of the columns. Its members fit their scales, ranks and
    bins to the rows that they are learned on, so it may be made once and used in every fold.
    """
    smooth, rough = Gaussian(0.7), Matern(2.0, nu=0.5) + 0.3 * Gaussian(0.27)
    points = as_sample(X, "X")
    whitened = points.width <= _MOST_WHITENED
    return ConvexHull(
        [
            Standardised(Lines()),
            Ranks(),
            Standardised(Metrics(Matern(1.15, nu=1.5) + smooth, "full")),
            Standardised(rough + smooth, whitened=whitened),
            Partitions(max_depth=8),
            *_for_processes(points),
        ]
    )


def _for_processes(points: Sample) -> list[Family]:
    """Trends, seasons and cycles along each time, and smooth functions of a few numbers."""
    members: list[Family] = []
    for at in time_columns(points):
        name = label if isinstance(label := points.column_label(at), str) else at
        members += [one.on(name) for one in (Trends(), Frequencies(harmonics=True), Frequencies())]
    kinds = [kind for kind in points.kinds or ["number"] * points.width if kind != "id"]
    are_numbers = set(kinds) == {"number"} and (points.kinds or points.is_numeric)
    return [*members, SmoothFunctions()] if are_numbers and len(kinds) <= _MOST_SMOOTH else members
