"""The variance of a new observation under a fit's Gaussian process, in the kernel's units.

The factors that this needs are most of a fit's size, so they are made again when first asked for.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
from scipy.linalg.blas import dtrmm

from kernellearn.pairs.prepared import Described
from kernellearn.regression.local import Factored, LocalFit
from kernellearn.regression.ridge import ExactFit
from kernellearn.samples import Floats, Indices, Sample
from kernellearn.solvers.evidence import inverse_factor

_FACTORED_CELLS = 64


def variance_of(fit: ExactFit | LocalFit) -> Callable[[Sample], Floats]:
    """The function that gives the variance at each of some queries."""
    return _exact(fit) if isinstance(fit, ExactFit) else _local(fit)


def covariance_of(fit: ExactFit | LocalFit, queries: Sample) -> Floats:
    """The covariance between new observations at the `queries`."""
    if isinstance(fit, ExactFit):
        described = fit.prepared.describe(queries)
        whitened = fit.covariances(described) @ precision_root(fit).T
        prior = fit.prepared.gram(described) + fit.offset
        return np.asarray(prior - whitened @ whitened.T + fit.ridge * np.eye(len(queries)))
    layout, covariance = fit.layout, np.zeros((len(queries), len(queries)))
    described, shared = layout.prepared.describe(queries), np.empty((len(queries), len(fit.root)))
    for rows, features, missed, uncertain in _by_cell(fit, described, layout.factored):
        shared[rows] = uncertain
        prior = layout.prepared.gram(described[rows]) + layout.offset
        # What the features miss is independent from cell to cell. Single precision blurs it.
        sizes, axes = np.linalg.eigh(prior - features @ features.T - missed @ missed.T)
        covariance[np.ix_(rows, rows)] = axes * sizes.clip(0) @ axes.T
    return np.asarray(covariance + shared @ shared.T + layout.ridge * np.eye(len(queries)))


def precision_root(fit: ExactFit) -> Floats:
    """The lower triangular R for which RᵀR is the inverse of the training rows' covariance."""
    ridge = fit.ridge
    while True:
        gram = fit.prepared.gram(fit.described).astype(np.float64, copy=False)
        gram += fit.offset
        if (root := inverse_factor(gram, ridge / fit.weights, overwrite=True)) is not None:
            return root
        # Another machine may round otherwise than the one on which the factor was first found.
        ridge *= 3


def _exact(fit: ExactFit) -> Callable[[Sample], Floats]:
    root = precision_root(fit)

    def variances(queries: Sample) -> Floats:
        described = fit.prepared.describe(queries)
        explained = np.empty(len(queries))
        for start in range(0, len(queries), fit.rows_at_once):
            rows = slice(start, start + fit.rows_at_once)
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
        for rows, features, missed, uncertain in _by_cell(fit, described, factored):
            for sign, part in (-1, features), (-1, missed), (1, uncertain):
                unexplained[rows] += sign * np.einsum("ij,ij->i", part, part, dtype=float)
        return np.asarray(unexplained.clip(0) + layout.ridge)

    return variances


def _by_cell(
    fit: LocalFit, queries: Described, factored: Callable[[int], Factored]
) -> Iterator[tuple[Indices, Floats, Floats, Floats]]:
    """Each cell's queries, with factors of what the features and the cell explain, and β adds."""
    layout = fit.layout
    for cell, rows, far, near in layout.visits(queries):
        (root, whitened), features = factored(cell), layout.features(far)
        # The cell explains some of what the features miss, and β itself is uncertain.
        missed = (near + layout.offset) @ root.T - features @ whitened.T
        yield rows, features, missed, (features - missed @ whitened) @ fit.root.T
