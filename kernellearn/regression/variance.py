"""The variance of a new observation under a fit's Gaussian process, in the kernel's units.

The factors that this needs are most of a fit's size, so they are made again when first asked for.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from kernellearn.regression.local import LocalFit
from kernellearn.regression.ridge import ExactFit
from kernellearn.samples import Floats, Sample
from kernellearn.solvers.evidence import inverse_factor

_FACTORED_CELLS = 64


def variance_of(fit: ExactFit | LocalFit) -> Callable[[Sample], Floats]:
    """The function that gives the variance at each of some queries."""
    return _exact(fit) if isinstance(fit, ExactFit) else _local(fit)


def _exact(fit: ExactFit) -> Callable[[Sample], Floats]:
    gram = fit.prepared.gram(fit.described) + fit.offset
    root = inverse_factor(gram, fit.ridge / fit.weights)
    assert root is not None

    def variances(queries: Sample) -> Floats:
        described = fit.prepared.describe(queries)
        explained = np.sum((fit.covariances(described) @ root.T) ** 2, axis=1)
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
