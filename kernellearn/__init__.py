"""Learn a kernel from data, and then predict or test with it.

- Kernels, such as `Gaussian`, `Spectrum` and those in `graphs`, say how alike two points are.
  Families, such as `Bandwidths`, `Metrics`, `Partitions` and `ConvexHull`, are sets of them.
- `learn_kernel` finds a family's best member under one of the `objectives`, and `generalized_mmd`
  the member that best separates two samples. Both prove a bound where they can.
- `KernelClassifier` and `KernelRegressor` predict from a table, with nothing to tune, and
  `KernelMatrix` hands their kernel to scikit-learn. `ParzenClassifier` and the two SVMs are the
  classifiers of the theory.
- `two_sample_test`, `k_sample_test`, `independence_test`, `equivalence_test` and `relative_test`
  ask whether samples differ, depend on each other, agree, or are closer. `mmd` says by how much.
- `compare` says what changed between two tables or files, which `read_table` reads.
  `sample_size` plans a study from a pilot, and `find_copies` finds rows that a generator copied.
- `Monitor` checks batch after batch against a reference, and `change_points` looks back.
- `save` and `load` store a kernel, a family or a model, as data that later releases open.
- `theory` checks the theorems on your own data.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kernellearn.discrepancy.averaged import averaged_mmd
from kernellearn.discrepancy.embedding import Embedding, mean_embedding
from kernellearn.discrepancy.interval import ConfidenceInterval
from kernellearn.discrepancy.mmd import generalized_mmd, mmd
from kernellearn.discrepancy.results import GeneralizedMMDResult, MMDResult
from kernellearn.errors import (
    InputError,
    KernelLearnError,
    NotSeparableError,
    SolverError,
    UnboundedError,
)
from kernellearn.families.bandwidths import Bandwidths
from kernellearn.families.base import Family
from kernellearn.inference.equivalence import EquivalenceResult, equivalence_test
from kernellearn.inference.independence import IndependenceResult, independence_test
from kernellearn.inference.k_sample import KSampleResult, PairResult, k_sample_test
from kernellearn.inference.relative import RelativeResult, relative_test
from kernellearn.inference.result import TwoSampleResult
from kernellearn.inference.sample_size import SampleSize, sample_size
from kernellearn.inference.two_sample import two_sample_test
from kernellearn.kernels import (
    BSpline,
    Custom,
    Delta,
    ExpDistance,
    ExpDot,
    Linear,
    Periodic,
    Polynomial,
    Precomputed,
    Sinc,
    Spectrum,
    Transformed,
    Weighted,
    check_kernel,
)
from kernellearn.kernels.base import Combination, Kernel
from kernellearn.kernels.classic import Gaussian, InverseMultiquadric, Laplacian, Matern
from kernellearn.kernels.radial import Radial
from kernellearn.version import __version__ as __version__

if TYPE_CHECKING:
    from kernellearn import graphs, objectives, theory
    from kernellearn.classifiers import HardMarginSVM, ParzenClassifier, SoftMarginSVM
    from kernellearn.columns.reading import read_table
    from kernellearn.estimators.classifier import KernelClassifier
    from kernellearn.estimators.explanation import Explanation
    from kernellearn.estimators.matrix import KernelMatrix
    from kernellearn.estimators.regressor import KernelRegressor
    from kernellearn.families.affine import AffineHull
    from kernellearn.families.convex import ConvexHull
    from kernellearn.families.default import default_family
    from kernellearn.families.frequencies import Frequencies
    from kernellearn.families.lines import Lines
    from kernellearn.families.metrics import Metrics
    from kernellearn.families.parametric import Parametric
    from kernellearn.families.partitions import Partitions
    from kernellearn.families.ranks import Ranks
    from kernellearn.families.smooth import SmoothFunctions
    from kernellearn.families.standardised import Standardised
    from kernellearn.families.subsets import ColumnSubsets
    from kernellearn.families.trends import Trends
    from kernellearn.learning.learn import learn_kernel
    from kernellearn.learning.result import LearningResult
    from kernellearn.objectives.base import Objective
    from kernellearn.storage import load, save
    from kernellearn.streams.segmenting.changes import ChangePoints, change_points
    from kernellearn.streams.watching.check import Check
    from kernellearn.streams.watching.monitor import Monitor
    from kernellearn.tables import Comparison, Copies, compare, find_copies


__all__ = [
    "AffineHull",
    "BSpline",
    "Bandwidths",
    "ChangePoints",
    "Check",
    "ColumnSubsets",
    "Combination",
    "Comparison",
    "ConfidenceInterval",
    "ConvexHull",
    "Copies",
    "Custom",
    "Delta",
    "Embedding",
    "EquivalenceResult",
    "ExpDistance",
    "ExpDot",
    "Explanation",
    "Family",
    "Frequencies",
    "Gaussian",
    "GeneralizedMMDResult",
    "HardMarginSVM",
    "IndependenceResult",
    "InputError",
    "InverseMultiquadric",
    "KSampleResult",
    "Kernel",
    "KernelClassifier",
    "KernelLearnError",
    "KernelMatrix",
    "KernelRegressor",
    "Laplacian",
    "LearningResult",
    "Linear",
    "Lines",
    "MMDResult",
    "Matern",
    "Metrics",
    "Monitor",
    "NotSeparableError",
    "Objective",
    "PairResult",
    "Parametric",
    "Partitions",
    "ParzenClassifier",
    "Periodic",
    "Polynomial",
    "Precomputed",
    "Radial",
    "Ranks",
    "RelativeResult",
    "SampleSize",
    "Sinc",
    "SmoothFunctions",
    "SoftMarginSVM",
    "SolverError",
    "Spectrum",
    "Standardised",
    "Transformed",
    "Trends",
    "TwoSampleResult",
    "UnboundedError",
    "Weighted",
    "averaged_mmd",
    "change_points",
    "check_kernel",
    "compare",
    "default_family",
    "equivalence_test",
    "find_copies",
    "generalized_mmd",
    "graphs",
    "independence_test",
    "k_sample_test",
    "learn_kernel",
    "load",
    "mean_embedding",
    "mmd",
    "objectives",
    "read_table",
    "relative_test",
    "sample_size",
    "save",
    "theory",
    "two_sample_test",
]

# These load when they are first used, with whatever heavy libraries they need.
_LAZY_PACKAGES = ("graphs", "objectives", "theory")
_LAZY_NAMES = {
    "AffineHull": "families.affine",
    "ColumnSubsets": "families.subsets",
    "ConvexHull": "families.convex",
    "Frequencies": "families.frequencies",
    "Metrics": "families.metrics",
    "Parametric": "families.parametric",
    "Partitions": "families.partitions",
    "Lines": "families.lines",
    "Ranks": "families.ranks",
    "Standardised": "families.standardised",
    "default_family": "families.default",
    "SmoothFunctions": "families.smooth",
    "Trends": "families.trends",
    "Objective": "objectives.base",
    "LearningResult": "learning.result",
    "learn_kernel": "learning.learn",
    "KernelClassifier": "estimators.classifier",
    "KernelMatrix": "estimators.matrix",
    "Explanation": "estimators.explanation",
    "KernelRegressor": "estimators.regressor",
    "HardMarginSVM": "classifiers",
    "ParzenClassifier": "classifiers",
    "SoftMarginSVM": "classifiers",
    "Comparison": "tables",
    "compare": "tables",
    "Copies": "tables",
    "find_copies": "tables",
    "ChangePoints": "streams.segmenting.changes",
    "change_points": "streams.segmenting.changes",
    "Check": "streams.watching.check",
    "Monitor": "streams.watching.monitor",
    "read_table": "columns.reading",
    "load": "storage",
    "save": "storage",
}

if not TYPE_CHECKING:  # a type checker should still flag a misspelt name

    def __getattr__(name: str) -> Any:
        if name in _LAZY_PACKAGES:
            return import_module(f"{__name__}.{name}")
        if name in _LAZY_NAMES:
            return getattr(import_module(f"{__name__}.{_LAZY_NAMES[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
