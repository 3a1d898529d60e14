"""The Parzen window classifier, for weighted rows in strata.

This is the witness of Sriperumbudur et al. ("Kernel Choice and Classifiability for RKHS Embeddings
of Probability Distributions"). Its columns, its bandwidth and its points all come from the training
rows.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from kernellearn.kernels.base import Kernel
from kernellearn.kernels.classic import Gaussian
from kernellearn.kernels.geometry import Geometry
from kernellearn.pairs.gram import gram_product
from kernellearn.pairs.tiles import grams
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample
from kernellearn.tables.auc import Rows

_ROWS_FOR_CHOOSING = 300
_VIEW_WIDTHS = (1, 2, 4, 8, 16)
_BANDWIDTH_FACTORS = (2, 1, 1 / 2, 1 / 4, 1 / 8, 1 / 16)
_MOST_COLUMNS_FOR_PAIRS = 1000
_BINS = 6


def parzen_scores(points: Floats, training: Rows, runner: Runner) -> Floats:
    """The witness at the held-out rows, which follow the training rows in `points`."""
    known, new = np.split(_normal_scores(points), [len(training)])
    kernel = _choose_kernel(known, training)
    return gram_product(kernel, Sample(new), Sample(known), training.signed, runner)


def _normal_scores(points: Floats) -> Floats:
    """Columns on one scale that outliers cannot stretch. Sides play no part in it."""
    scores = ndtri((pd.DataFrame(points).rank().to_numpy() - 0.5) / len(points))
    low, high = scores.min(axis=0), scores.max(axis=0)
    # A rare category would otherwise lie further from the rest than a common one.
    is_binary = ((scores == low) | (scores == high)).all(axis=0)
    return np.asarray(np.where(is_binary, 2.0 * (scores > low), scores))


def _choose_kernel(points: Floats, training: Rows) -> Kernel:
    """The Gaussian whose unbiased MMD² is largest against the spread of its own witness."""
    rows = training.at_most(_ROWS_FOR_CHOOSING) or training
    sample = Sample(points[training.frame.index.get_indexer(rows.frame.index)])
    views = _views(points, training.signed)
    kernels = [kernel for view in views for kernel in _gaussians(sample, view)]
    apart = (rows["block"][:, None] != rows["block"]) * 1.0
    merit = partial(_merit, weights=rows.signed, apart=apart, strata=rows.strata)
    return kernels[np.argmax([merit(gram) for gram in grams(kernels, sample, sample)])]


def _gaussians(sample: Sample, view: list[int]) -> list[Kernel]:
    """Gaussians on some columns, from twice their median distance down to a small part of it."""
    squared = Geometry("euclidean").separations(sample.select(view), sample.select(view))
    typical = np.sqrt(np.median(squared[squared > 0])) if squared.any() else 1.0
    return [Gaussian(typical * factor).on(view) for factor in _BANDWIDTH_FACTORS]


def _merit(gram: Floats, weights: Floats, apart: Floats, strata: Indices) -> float:
    """The gap between the sides' mean witness, each block left out, over its spread in strata."""
    mass = np.abs(weights) / 2
    sums, reach = (gram * apart) @ np.c_[mass, weights], apart @ weights
    # Centring the kernel stands in for the pairs left out, which would otherwise bias wide ones.
    means = sums[:, 0] / np.maximum(apart @ mass, 1e-12)
    witness = sums[:, 1] - (means - means @ mass) * reach - apart @ (means * weights)
    witness -= (np.bincount(strata, mass * witness) / np.bincount(strata, mass))[strata]
    spread = np.sqrt(mass @ witness**2)
    return float(weights @ witness / spread) if spread > 1e-9 else -np.inf


def _views(points: Floats, weights: Floats) -> Iterator[list[int]]:
    """Columns to look at: all, the few that changed most, and the pair whose link did."""
    width = points.shape[1]
    yield list(range(width))
    bins = np.searchsorted(ndtri(np.arange(1, _BINS) / _BINS), points)
    chi_squared = np.zeros(width)
    for level in range(_BINS):
        inside = bins == level
        chi_squared += (weights @ inside) ** 2 / np.maximum(np.abs(weights) @ inside, 1e-12)
    strongest = np.argsort(-chi_squared.round(12), kind="stable").tolist()
    yield from (strongest[:count] for count in _VIEW_WIDTHS if count < width)
    if 2 < width <= _MOST_COLUMNS_FOR_PAIRS:
        change = np.abs(np.triu((points.T * weights) @ points, 1))
        yield list(divmod(int(change.argmax()), width))
