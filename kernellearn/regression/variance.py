"""The variance of a new observation under a fit's Gaussian process, in the kernel's units.

The factors that this needs are most of a fit's size, so they are made again when first asked for.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import count

import numpy as np
from scipy.linalg.blas import dtrmm

from kernellearn.regression.local import LocalFit
from kernellearn.regression.ridge import ExactFit
from kernellearn.samples import Floats, Sample
from kernellearn.solvers.evidence import inverse_factor

_FACTORED_CELLS, _ROWS_AT_ONCE = 64, 512


def variance_of(fit: ExactFit | LocalFit) -> Callable[[Sample], Floats]:
    """The function that gives the variance at each of some queries."""
    return _exact(fit) if isinstance(fit, ExactFit) else _local(fit)


def precision_root(fit: ExactFit) -> Floats:
    """The lower triangular R for which RᵀR is the inverse of the training rows' covariance."""
    gram = fit.prepared.gram(fit.described)
    gram += fit.offset
    # Another machine may round otherwise than the one on which the factor was first found.
    roots = (inverse_factor(gram, 3**step * fit.ridge / fit.weights) for step in count())
    return next(root for root in roots if root is not None)


def _exact(fit: ExactFit) -> Callable[[Sample], Floats]:
    root = precision_root(fit)

    def variances(queries: Sample) -> Floats:
        described = fit.prepared.describe(queries)
        explained = np.empty(len(queries))
        for start in range(0, len(queries), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            whitened = dtrmm(1, root, fit.covariances(described[rows]).T, lower=1, overwrite_b=1)
            explained[rows] = np.einsum("ij,ij->j", whitened, whitened)
        unexplained = fit.prepared.diagonal(described) + fit.offset - explained
        return np.asarray(unexplained.clip(0) + fit.ridge)

    return variances


def _local(fit: LocalFit) -> Callable[[Sample], Floats]:
    layout, factored = fit.layout, lru_cache(_FACTORED_CELLS)(fit.layout.factored)

    def variances(queries: Sample) -> Floats:
        described = layout.prepared.describe(queries)
        unexplained = layout.prepared.diagonal(described) + layout.offset
        for cell, rows, far, near in layout.visits(described):
            (root, whitened), features = factored(cell), layout.features(far)
            # The cell explains some of what the features miss, and β itself is uncertain.
            missed = (near + layout.offset) @ root.T - features @ whitened.T
            uncertain = (features - missed @ whitened) @ fit.root.T
            for sign, part in (-1, features), (-1, missed), (1, uncertain):
                unexplained[rows] += sign * np.einsum("ij,ij->i", part, part, dtype=float)
        return np.asarray(unexplained.clip(0) + layout.ridge)

    return variances
