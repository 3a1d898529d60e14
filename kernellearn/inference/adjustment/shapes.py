"""The shapes that an effect of covariates may take.

Each is a block of terms, ordered from smooth to rough, so that any first few are a good choice.
"""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from kernellearn.inference.scaling import gaussians_for
from kernellearn.pairs.nystroem import Nystroem
from kernellearn.ranks import mid_ranks
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample

# All curves together have at most so many terms, and so have all products.
_MOST_TERMS, _MOST_WAVES = 400, 48
_LANDMARKS, _MOST_COMPONENTS = 192, 120
_ROWS_FOR_INDEX, _STEPS, _INDEX_WAVES = 2000, 6, 8


def fixed_shapes(z: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    """A curve in each standardised covariate, a curve in each times another, and a Gaussian."""
    rows, width = z.shape
    waves = int(np.clip(min(_MOST_TERMS / width, 1.5 * rows**0.5), 1, _MOST_WAVES))
    curves = [curve(column, waves) for column in z.T[:_MOST_TERMS]]
    yield from curves
    if width == 1:
        return
    pairs = list(permutations(range(min(width, 20)), 2))
    length = int(np.clip(_MOST_TERMS // len(pairs), 1, 12))
    for first, second in pairs:
        yield curves[first][:, :length] * z[:, [second]]
    points = Sample(z)
    kernel, landmarks = gaussians_for(points, 1)[0], points[rng.permutation(rows)[:_LANDMARKS]]
    features = Nystroem.principal(kernel, landmarks, min(_MOST_COMPONENTS, rows // 3))
    if features.rank:
        yield features(points, Runner(1, False))


def curve(values: Floats, waves: int) -> Floats:
    """A cubic, and then cosines of ever more periods."""
    # Ranks resolve where values are dense, and the values themselves resolve the tails.
    places = (mid_ranks(values) + (values - values.min()) / (np.ptp(values) or 1)) / 2
    cosines = np.cos(np.pi * np.outer(places, np.arange(1, waves + 1)))
    return np.column_stack([values, values**2, cosines[:, :2], values**3, cosines[:, 2:]])


def principal_components(values: Floats, count: int) -> Floats:
    """The leading components of centred columns, roughly, by a few rounds of the power method."""
    axes = values[:, np.linspace(0, values.shape[1] - 1, count).astype(int)]
    for _ in range(4):
        axes = np.linalg.qr(values @ (values.T @ axes))[0]
    return axes


def index_shape(z: Floats, target: Floats) -> Floats:
    """A curve in the weighted sum of the covariates that explains `target` best.

    This is one step of Friedman and Stuetzle's "Projection Pursuit Regression". The first terms
    are the curve's slopes in the weights, which make up for their error.
    """
    some = slice(None, None, 1 + len(z) // _ROWS_FOR_INDEX)
    near, wanted = z[some], target[some]
    bends = np.linalg.eigh((near.T * (wanted - wanted.mean())) @ near)[1]
    starts = [wanted @ near, bends[:, 0], bends[:, -1], np.ones(z.shape[1])]
    error, weights, fit = min((_along(near, wanted, w) for w in starts), key=lambda one: one[0])
    for _ in range(_STEPS):
        waves, slopes = _waves(near @ weights, near @ weights)
        step = _solve(np.column_stack([near * (slopes @ fit)[:, None], waves]), wanted)
        moved = _along(near, wanted, weights + step[: len(weights)])
        if moved[0] > error * (1 - 0.1 / len(near)):
            break
        error, weights, fit = moved
    index = z @ weights
    waves, slopes = _waves(index, near @ weights)
    turns = z * (slopes @ fit)[:, None]
    return np.column_stack([waves @ fit, turns, curve(index / (index.std() or 1), 24)])


def _along(z: Floats, target: Floats, weights: Floats) -> tuple[float, Floats, Floats]:
    """The squared error of a curve in one direction, its unit vector, and its coefficients."""
    weights = weights / (np.linalg.norm(weights) or 1)
    waves = _waves(z @ weights, z @ weights)[0]
    fit = _solve(waves, target)
    return float(np.sum((target - waves @ fit) ** 2)), weights, fit


def _waves(index: Floats, span: Floats) -> tuple[Floats, Floats]:
    """A line and some cosines over the range of `span`, and their slopes."""
    rates = np.pi * np.arange(_INDEX_WAVES + 1) / (np.ptp(span) or 1)
    angles = np.outer(index - span.min(), rates)
    return np.c_[index, np.cos(angles)], np.c_[np.ones(len(index)), -rates * np.sin(angles)]


def _solve(terms: Floats, target: Floats) -> Floats:
    gram = terms.T @ terms
    ridge = 1e-6 * len(terms) * np.eye(len(gram))
    return np.asarray(np.linalg.solve(gram + ridge, terms.T @ target))
