"""Other tools' two-sample tests, each at its best. All return whether they reject."""

import io
from contextlib import redirect_stdout

import numpy as np
from scipy.spatial.distance import cdist, pdist

LEVEL = 0.05


def mmdagg(x, y, seed=0):
    import kt

    return kt.two_sample(x, y, "mmdagg", B1=500, B2=500, seed=seed).reject


def mmdfuse(x, y, seed=0):
    import kt

    return kt.two_sample(x, y, "mmdfuse", number_permutations=299, seed=seed).reject


def ummd(x, y, seed=0):
    from ummd import MMD

    return MMD(x, y, bandwidths=10, n_permutations=999, seed=seed)["p-value"] <= LEVEL


def actt(x, y, seed=0, level=2):
    """Aggregated Compress Then Test, of Domingo-Enrich, Dwivedi and Mackey."""
    from goodpoints import ctt

    median = np.median(pdist(np.vstack([x[:256], y[:256]])))
    options = {"lam": median * 2.0 ** np.arange(-3, 2), "weights": np.full(5, 0.2)}
    with redirect_stdout(io.StringIO()):  # it prints its search for the threshold
        result = ctt.actt(x, y, level, null_seed=seed, statistic_seed=seed + 1, **options)
    return bool(result.rejects)


def dense_supremum(x, y, seed=0):
    """The largest MMD² of 20 Gaussians on 999 permutations, by dense NumPy products."""
    points, weights = np.vstack([x, y]), np.repeat([1 / len(x), -1 / len(y)], [len(x), len(y)])
    splits = np.random.default_rng(seed).permuted(np.tile(weights, (1000, 1)), axis=1)
    splits[0] = weights
    squared = cdist(points, points, "sqeuclidean")
    rates = np.geomspace(0.04, 40, 20) / squared.mean()
    values = np.max([((splits @ np.exp(-r * squared)) * splits).sum(axis=1) for r in rates], axis=0)
    return np.mean(values >= values[0]) <= LEVEL
