"""Each column's evidence of a difference in every split, in which the columns help each other.

A few features of a column are each correlated with the sides, within the design. The columns share
a prior for their variances, and learn from each other which feature changes in this study. Every
split is treated alike, so that the other splits show what chance makes of all this.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.inference.default.ranks import CODE_SCORES, ByteRanks
from kernellearn.inference.fused import normal_surprisal
from kernellearn.inference.linear_model import LinearModel, means_by, sums_by
from kernellearn.pairs.labellings import Labellings
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample

Singles = NDArray[np.float32]

# The prior shares of a column's value, its normal score, its spread, and four waves over its ranks.
_SHARES = np.array([0.5, 0.09, 0.13, 0.04, 0.04, 0.015, 0.015])
# On few rows, a correlation of ranks has heavier tails than Student's law says. This much more.
_CAUTION = np.array([0, 0.8, 0.8, 2.4, 2.4, 2.4, 2.4], np.float32)[:, None, None]
_SHARE_OF_SEARCHES, _RARE = 0.17, 5.0
# The prior counts as much as this many changed columns.
_PRIOR_COLUMNS, _ROUNDS, _FOLDS = 1.5, 6, 4
_FEWEST_TO_SHARE, _MOST_PRIOR_FREEDOM, _MOST_QUIET = 20, 50.0, 3.0
# Within smaller strata, such as pairs, values about their mean say nothing of the spread.
_ALIGNED_STRATUM = 6
_CELLS_AT_ONCE = 1 << 19


def column_evidence(
    points: Sample,
    units: Indices,
    model: LinearModel,
    splits: Labellings,
    runner: Runner,
    searches: Floats | None = None,
) -> Floats:
    """A surprisal for each column and split.

    Args:
        points: The pooled rows.
        units: Each row's unit.
        model: The design's model of the units.
        splits: The splits, the observed one first.
        runner: Runs the batches of columns.
        searches: Further surprisals of that shape, from the default test's searches.
    """

    def examine(_: None, columns: Indices) -> tuple[Singles, Floats, Floats]:
        features = means_by(units, _features(points.take(slice(None), columns), units, model))
        found = correlations(features.reshape(len(features), -1), model, splits)
        return tuple(part.reshape(len(_SHARES), len(columns), -1) for part in found)  # type: ignore[return-value]

    step = np.clip(_CELLS_AT_ONCE // max(len(points), len(splits)), 4, 256)
    batches = np.array_split(np.arange(points.width), -(-points.width // step))
    parts = zip(*runner.map(examine, None, batches, "columns"), strict=True)
    found, squares, skewness = (np.concatenate(part, axis=1) for part in parts)

    freedom = np.full((len(_SHARES), 1, 1), max(model.freedom - 1, 1), np.float32)
    extra, variance = _prior_of_variances(squares[0, :, 0], model.freedom)
    # A column that is far quieter than the others is in other units, and must not be drowned.
    added = extra * np.minimum(variance, _MOST_QUIET * squares[0] / max(model.freedom, 1))
    found[0] *= np.sqrt(squares[0] / (squares[0] + added + 1e-300))
    freedom[0] += extra

    if searches is not None:
        # A best of several searches overstates its surprisal, and would win the features' weight.
        searches = searches - np.log(max(np.mean(searches > _RARE) * np.exp(_RARE), 1))

    def fuse(_: None, lot: Indices) -> Floats:
        z = _as_normal(found[:, :, lot], freedom, skewness.astype(np.float32))
        z /= 1 + _CAUTION / freedom
        return _fused(z, None if searches is None else searches[:, lot])

    lots = np.array_split(
        np.arange(len(splits)), min(-(-found.size // _CELLS_AT_ONCE), len(splits))
    )
    return np.hstack(list(runner.map(fuse, None, lots, "splits")))


def _features(values: Floats, units: Indices, model: LinearModel) -> Floats:
    """The features of some columns, with the shape (rows, features, columns)."""
    from scipy.special import ndtr

    values = values - values[0]
    if len(model.sizes) > 1 and np.median(model.sizes) >= _ALIGNED_STRATUM:
        values = LinearModel.of(model.strata[units]).centred(values)
    waves = np.cos(np.pi * np.outer(ndtr(CODE_SCORES), np.arange(3, len(_SHARES))))
    table = np.column_stack([CODE_SCORES, np.abs(CODE_SCORES), waves])
    shapes = table[ByteRanks.of(np.ascontiguousarray(values.T)).codes].transpose(1, 2, 0)
    return np.concatenate([values[:, None], shapes], axis=1)


def correlations(
    features: Floats, model: LinearModel, splits: Labellings
) -> tuple[Singles, Floats, Floats]:
    """The partial correlation of each of the units' `features` with each split.

    Also each feature's residual sum of squares, and its correlation's skewness over the splits.
    """
    left, marked = model.residuals(features), splits.labelling(0).astype(float)
    squares = np.einsum("ij,ij->j", left, left)
    squares *= squares > 1e-20 * np.einsum("ij,ij->j", features, features)
    left /= np.sqrt(np.where(squares > 0, squares, np.inf))

    # These are the moments of a sum over units that are drawn within their strata.
    sizes, drawn = model.sizes.astype(float), np.bincount(model.strata, marked)
    second = drawn * (sizes - drawn) / (sizes * np.maximum(sizes - 1, 1))
    third = second * (sizes - 2 * drawn) / np.maximum(sizes - 2, 1)
    spread = np.sqrt(second @ sums_by(model.strata, left * left))
    spread[spread < 1e-9 / np.sqrt(len(left))] = np.inf
    skewness = third @ sums_by(model.strata, left * left * left) / spread**3

    runs = (slice(start, start + 2048) for start in range(0, len(left), 2048))
    sums: Any = sum(left[run].T @ splits.marks(run, np.float64) for run in runs)
    # The terms were chosen to explain the observed sides, and so take more from them than from
    # random ones. This gives the observed sum the variance of the others, and then charges the
    # terms' degrees of freedom once more, for what the fit has missed.
    within = len(left) - len(sizes)
    kept = np.sum(model.residuals(marked) ** 2) / (np.sum(model.centred(marked) ** 2) or 1)
    sums[:, 0] *= model.freedom / (within * np.sqrt(kept)) if kept > 1e-12 else 0
    found = sums / (spread[:, None] * np.sqrt(max(model.freedom, 1)))
    return found.astype(np.float32), squares, skewness


def _prior_of_variances(squares: Floats, freedom: int) -> tuple[float, float]:
    """The degrees of freedom and the variance of a prior that fits the columns' sums of `squares`.

    This is the moderation of Smyth ("Linear Models and Empirical Bayes Methods for Assessing
    Differential Expression in Microarray Experiments"). Columns in unlike units get next to none.
    """
    from scipy.special import digamma, polygamma

    logs = np.log(squares[squares > 0])
    if len(logs) < _FEWEST_TO_SHARE or freedom < 1:
        return 0.0, 0.0
    halves = np.geomspace(_MOST_PRIOR_FREEDOM / 2, 0.01, 200)
    half = np.interp(logs.var(ddof=1) - polygamma(1, freedom / 2), polygamma(1, halves), halves)
    variance = np.exp(logs.mean() - digamma(freedom / 2) + digamma(half)) / (2 * half)
    return float(2 * half), float(variance)


def _as_normal(found: Singles, freedom: Singles, skewness: Singles) -> Singles:
    """The normal scores that are about as rare as these correlations."""
    size = np.sqrt((0.5 - freedom) * np.log1p(-np.minimum(found * found, 1 - 1e-6)))
    if np.abs(skewness).max() > 0.01:
        # A rare value that falls into the smaller sample is no surprise, so the long tail is pulled
        # in by a cube root. The short one is left alone.
        long = np.maximum(skewness * np.sign(found), 0.01)
        size = np.minimum(size, 6 / long * (np.cbrt(1 + long / 2 * size) - 1) + long / 6)
    return np.asarray(np.copysign(size, found))


def _fused(z: Singles, searches: Floats | None) -> Floats:
    """The log of a weighted mean of the features' reciprocal p-values, for each column and split.

    A rise and a fall of each feature have a weight each. In each split, the weights move towards
    the kinds of change that the strongest columns show, by a few steps of the EM algorithm. Each
    fold of columns learns from the others, or a column that is extreme by chance would vouch for
    itself.
    """
    surprisals, rises = normal_surprisal(np.abs(z)), z > 0
    prior = np.stack([_SHARES, _SHARES]) / 2
    if searches is not None:
        surprisals = np.concatenate([surprisals, searches[None]], dtype=np.float32)
        rises = np.concatenate([rises, np.ones_like(rises[:1])])
        prior = np.column_stack([prior, [_SHARE_OF_SEARCHES, 0]])
    top = surprisals.max(axis=0)
    odds = np.exp(surprisals - top)
    odds = np.concatenate([odds * rises, odds * ~rises]).transpose(2, 0, 1).copy()
    prior = (prior.ravel() / prior.sum()).astype(np.float32)
    weights = np.tile(prior, (len(odds), _FOLDS, 1))
    folds = np.arange(len(top)) % _FOLDS
    others = folds != np.arange(_FOLDS)[:, None]
    # A column counts as half changed if its p-value is one over the number of columns.
    unchanged = len(top) * np.exp(-top.T[:, None])
    for _ in range(_ROUNDS):
        votes = weights * ((others / (unchanged + weights @ odds)) @ odds.transpose(0, 2, 1))
        votes += _PRIOR_COLUMNS * prior
        weights = votes / votes.sum(axis=2, keepdims=True)
    return np.asarray(top + np.log((weights @ odds)[:, folds, np.arange(len(top))].T), np.float64)
