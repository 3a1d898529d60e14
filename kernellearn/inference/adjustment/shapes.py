"""The shapes that an effect of covariates may take.

Each is a block of terms, ordered from smooth to rough, so that any first few are a good choice.
"""

from collections.abc import Iterator
from itertools import combinations, permutations

import numpy as np

from kernellearn.inference.scaling import gaussians_for
from kernellearn.pairs.nystroem import Nystroem
from kernellearn.ranks import mid_ranks
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample

# All curves together have at most so many terms, and so have all products.
_MOST_TERMS, _MOST_WAVES = 400, 48
_MOST_FOR_SURFACES, _SIDE, _SURFACE = 6, 8, 36
_LANDMARKS, _MOST_COMPONENTS = 192, 120
_ROWS_FOR_INDEX, _STEPS, _INDEX_WAVES = 2000, 6, 8


def fixed_shapes(z: Floats) -> Iterator[Floats]:
    """A curve in each standardised covariate; in each times another; and a surface in each pair."""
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
    # A surface in two covariates has the products of their curves' terms, smooth ones first.
    some = np.argsort(np.add.outer(*[np.arange(_SIDE)] * 2), axis=None, kind="stable")[:_SURFACE]
    cosines = [_cosines(column, _SIDE) for column in z.T[:_MOST_FOR_SURFACES]]
    for across, along in combinations(cosines, 2):
        yield across[:, some // _SIDE] * along[:, some % _SIDE]


def kernel_shape(z: Floats, rng: np.random.Generator) -> Floats:
    """The principal components of a Gaussian kernel on several covariates."""
    if z.shape[1] == 1:
        return z[:, :0]
    points = Sample(z)
    kernel, landmarks = gaussians_for(points, 1)[0], points[rng.permutation(len(z))[:_LANDMARKS]]
    features = Nystroem.principal(kernel, landmarks, min(_MOST_COMPONENTS, len(z) // 3))
    return features(points, Runner(1, False)) if features.rank else z[:, :0]


def curve(values: Floats, waves: int) -> Floats:
    """A cubic, and then cosines of ever more periods."""
    cosines = _cosines(values, waves)
    return np.column_stack([values, values**2, cosines[:, :2], values**3, cosines[:, 2:]])


def _cosines(values: Floats, waves: int) -> Floats:
    # Ranks resolve where values are dense, and the values themselves resolve the tails.
    places = (mid_ranks(values) + (values - values.min()) / (np.ptp(values) or 1)) / 2
    return np.asarray(np.cos(np.pi * np.outer(places, np.arange(1, waves + 1))))


def link_shape(fit: Floats) -> Floats:
    """A curve in what was fitted so far, for effects that add up on another scale."""
    return curve((fit - fit.mean()) / (fit.std() or 1), 6)[:, 1:]


def step_shape(z: Floats, target: Floats) -> Floats:
    """A step where `target` jumps most along any covariate, and the steps just beside it."""
    order, reach = np.argsort(z[:, :_MOST_TERMS], axis=0), max(len(z) // 25, 2)
    sums = np.cumsum(target[order], axis=0)
    jumps = np.abs(sums[2 * reach :] - 2 * sums[reach:-reach] + sums[: -2 * reach])
    if not jumps.size:
        return z[:, :0]
    place, column = divmod(int(jumps.argmax()), jumps.shape[1])
    edges = order[place + reach + np.array([0, -1, 1, -2, 2]), column]
    return np.asarray(z[:, [column]] > z[edges, column], float)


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
