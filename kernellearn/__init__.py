"""Do two samples differ, by how much, and under which kernel?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kernellearn.errors import (
    InputError,
    KernelLearnError,
    NotSeparableError,
    SolverError,
    UnboundedError,
)
from kernellearn.kernels.base import Combination, Kernel
from kernellearn.kernels.classic import Gaussian, InverseMultiquadric, Laplacian, Matern
from kernellearn.kernels.radial import Radial

__version__ = "0.1.0"

# Each of these is imported when it is first used, with whatever heavy library it needs.
_LAZY = {
    "Family": "families.base",
    "Bandwidths": "families.bandwidths",
    "ConvexHull": "families.convex",
    "AffineHull": "families.affine",
    "Parametric": "families.parametric",
    "mmd": "discrepancy.mmd",
    "generalized_mmd": "discrepancy.mmd",
    "averaged_mmd": "discrepancy.mmd",
    "mean_embedding": "discrepancy.embedding",
    "two_sample_test": "homogeneity.two_sample",
    "ParzenClassifier": "classifiers",
    "HardMarginSVM": "classifiers",
    "SoftMarginSVM": "classifiers",
    "compare": "tables",
    "read_table": "tables",
    **dict.fromkeys(
        "Linear Polynomial ExpDot Custom Precomputed ExpDistance BSpline Sinc Periodic Weighted Delta check_kernel".split(),
        "kernels",
    ),
}


def __getattr__(name: str) -> Any:
    if name in ("graphs", "theory"):
        return import_module(f"kernellearn.{name}")
    if name in _LAZY:
        return getattr(import_module(f"kernellearn.{_LAZY[name]}"), name)
    raise AttributeError(f"module 'kernellearn' has no attribute {name!r}")
