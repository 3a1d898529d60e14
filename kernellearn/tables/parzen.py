"""Parzen window classifiers on the columns' ranks, for weighted rows in strata.

A window's score is the witness of Sriperumbudur et al. ("Kernel Choice and Classifiability for RKHS
Embeddings of Probability Distributions"). On one or two columns it slides over a grid, which is
quick enough to be done for every column, and is divided by the rows' density.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from kernellearn.columns.column import Column
from kernellearn.columns.for_tests import places
from kernellearn.columns.precision import grids
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.classic import Gaussian
from kernellearn.pairs.gram import gram_product
from kernellearn.pairs.tiles import grams
from kernellearn.ranks import mid_ranks, normal_scores
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample
from kernellearn.tables.auc import Half

_FOLDS, _LEVELS = 5, 40
# The windows' widths in levels of rank, from wide to narrow, on one column and on two.
_WIDTHS = {1: (6, 2, 0.6), 2: (5, 3, 1.5)}
_STEPS = np.subtract.outer(np.arange(_LEVELS), np.arange(_LEVELS))
# The ranks that part the bins in which pairs are screened, and how many pairs go on.
_EDGES, _PAIRS = np.array([0.04, 0.2, 0.4, 0.6, 0.8, 0.96]), 8
# A mean label is shrunk towards 0 as if this many more rows had been seen, half from either table.
_PRIOR_ROWS = 3.0
# A more detailed rule has to gain this many standard errors, or noise would choose it.
_GAIN = 0.5
_ROWS_FOR_CHOOSING, _MOST_COLUMNS_FOR_LINKS, _BINS = 300, 1000, 6
_CELLS_AT_ONCE = 1 << 14
_BANDWIDTH_FACTORS = (2, 1, 1 / 2, 1 / 4, 1 / 8, 1 / 16)


class Scored(NamedTuple):
    """What one or two columns say of each row.

    Attributes:
        scores: High where x is denser. No row's own label, or its block's, enters its score.
        evidence: By how many standard errors the training rows' scores tell the sides apart.
        by_value: Whether the scores depend on exact values, which a smooth kernel cannot see.
    """

    scores: Floats
    evidence: float
    by_value: bool = False


class ParzenWindows:
    """Scores columns whose cells are those of the `training` rows, then of `held_out` more."""

    def __init__(self, training: Half, held_out: int) -> None:
        self.training = training
        # A training row learns from the other folds, and a held-out row from all.
        self.folds = np.r_[training.folds(_FOLDS), np.full(held_out, _FOLDS)]
        weights = np.r_[training.signed, np.zeros(held_out)]
        self.weights, self.signs = np.abs(weights) * len(training) / 2, np.sign(weights)

    def on_columns(self, columns: Sequence[Column]) -> Iterator[Scored]:
        """For each column, the simplest of a few rules that no other clearly beats in training."""
        step = max(_CELLS_AT_ONCE // len(self.folds), 1)
        for some in (columns[start : start + step] for start in range(0, len(columns), step)):
            values = np.array([places(c) if c.kind == "category" else c.values for c in some])
            yield from map(self._by_value, some, values, self._best(self._smooth(values), _GAIN))

    def _by_value(self, column: Column, values: Floats, best: Scored) -> Scored:
        """A rule on the exact `values`, if it clearly beats the `best` smooth one."""
        distinct, codes = np.unique(values, return_inverse=True)
        if len(distinct) == len(values):
            return best
        groupings = [codes]
        if column.kind == "number" and (found := grids(distinct)):
            # Values that lie on the same grids, such as the multiples of 5, form a group.
            groupings.append(
                pd.factorize(2 ** np.arange(len(found)) @ [on for _, on in found])[0][codes]
            )
        bases = [best.scores, np.zeros(len(values))]
        rules = [self._refined(base, groups) for groups in groupings for base in bases]
        # Where some values occur in one table alone, purity says more than the size of a majority.
        rules.append(self._refined(bases[1], codes, prior_rows=0.3) ** 5)
        (exact,) = self._best(np.array(rules)[:, None])
        return exact._replace(by_value=True) if exact.evidence > best.evidence + _GAIN else best

    def on_pair(self, points: Floats) -> Scored:
        """The best window on two columns, among the pairs whose joint histograms differ most."""
        ranks = mid_ranks(points)
        pairs = _promising_pairs(ranks[: len(self.training)], self.training.signed)
        rules = [rule for pair in pairs for rule in self._windows(ranks.T[pair, None])]
        return self._best(np.array(rules))[0]

    def on_many(self, points: Floats, runner: Runner) -> Floats:
        """The held-out rows' witness, on the columns and at the bandwidth that separate best."""
        scores = normal_scores(mid_ranks(points))
        low, high = scores.min(axis=0), scores.max(axis=0)
        # A rare category would otherwise lie further from the rest than a common one.
        is_binary = ((scores == low) | (scores == high)).all(axis=0)
        scores = np.where(is_binary, 2.0 * (scores > low), scores)
        known, new = np.split(scores, [len(self.training)])
        kernel = _choose_kernel(known, self.training)
        return gram_product(kernel, Sample(new), Sample(known), self.training.signed, runner)

    def _smooth(self, values: Floats) -> Floats:
        """A straight trend in the ranks, then ever narrower windows. Missing is a value apart.

        `values` has a row for each column, and the result has one such table for each rule.
        """
        present, each = ~np.isnan(values), np.arange(len(values))[:, None]
        shares = np.maximum(present.mean(axis=1, keepdims=True), 1e-300)
        ranks = np.where(present, mid_ranks(values.T).T / shares, 0.5)
        slope = self._ratio(each, self.signs * (ranks - 0.5), (ranks - 0.5) ** 2, 1)
        trend = slope * (ranks - 0.5)
        # A trace of the trend orders the rows within a level.
        windows = (rule + 1e-3 * trend for rule in self._windows(ranks[None], present))
        rules = np.array([trend, *windows])
        if present.all():
            return rules
        apart = [self._refined(rule * present, 2 * each + present) for rule in rules]
        return np.where(shares < 1, apart, rules)

    def _windows(self, ranks: Floats, counted: Floats | int = 1) -> Iterator[Floats]:
        """For each width, the mean label of the `counted` rows near each row's one or two ranks.

        `ranks` has the shape (one or two, problems, rows).
        """
        shape, each = (ranks.shape[1], *[_LEVELS] * len(ranks)), np.arange(ranks.shape[1])[:, None]
        cells = np.ravel_multi_index((each, *(ranks * _LEVELS).astype(np.intp)), shape)
        sums = [self._sums(cells, t * counted, int(np.prod(shape))) for t in (self.signs, 1)]
        for width in _WIDTHS[len(ranks)]:
            window = np.exp(-0.5 * (_STEPS / width) ** 2)
            smooth = np.reshape(sums, (2, _FOLDS + 1, *shape)) @ window
            labels, rows = window @ smooth if len(ranks) == 2 else smooth
            yield (labels / (rows + _PRIOR_ROWS)).reshape(_FOLDS + 1, -1)[self.folds, cells]

    def _refined(self, scores: Floats, groups: Indices, prior_rows: float = _PRIOR_ROWS) -> Floats:
        """The scores, plus the mean of what they leave unexplained in each row's group."""
        return scores + self._ratio(groups, self.signs - scores, 1, prior_rows)

    def _ratio(self, groups: Indices, above: Floats, below: Floats | int, prior: float) -> Floats:
        """For each row, one sum over its group's rows in the other folds, over another."""
        first, second = (self._sums(groups, terms, groups.max() + 1) for terms in (above, below))
        return np.asarray((first / (second + prior))[self.folds, groups])

    def _sums(self, groups: Indices, terms: Floats | int, count: int) -> Floats:
        """For each fold and group, the weighted sum of `terms` over the other folds."""
        cells, terms = np.broadcast_arrays(self.folds * count + groups, self.weights * terms)
        own = np.bincount(cells.ravel(), terms.ravel(), (_FOLDS + 1) * count)
        own = own.reshape(_FOLDS + 1, count)
        return np.asarray(own.sum(axis=0) - own)

    def _best(self, rules: Floats, gain: float = 0) -> list[Scored]:
        """For each problem, the first rule that comes within `gain` standard errors of the best."""
        evidence = self.training.separation(rules[..., : len(self.training)])
        firsts = np.argmax(evidence >= evidence.max(axis=0) - gain, axis=0), range(rules.shape[1])
        return list(map(Scored, rules[firsts].round(12), evidence[firsts].tolist()))


def _promising_pairs(ranks: Floats, weights: Floats) -> Indices:
    """The pairs of columns with the largest chi-squared over the cells of a coarse grid."""
    width, bins = ranks.shape[1], len(_EDGES) + 1
    inside = np.eye(bins)[_EDGES.searchsorted(ranks)].reshape(len(ranks), -1)
    gaps, variances = ((inside.T * w) @ inside for w in (weights, weights**2))
    # Each cell that holds rows adds about 1 by chance.
    terms = gaps**2 / np.maximum(variances, 1e-30) - (variances > 0)
    pairs = np.triu_indices(width, 1)
    chi_squared = terms.reshape(width, bins, width, bins).sum(axis=(1, 3))[pairs]
    return np.transpose(pairs)[np.argsort(-chi_squared.round(6), kind="stable")[:_PAIRS]]


def _choose_kernel(points: Floats, training: Half) -> Kernel:
    """The Gaussian whose witness, with each row's block left out, separates the sides best."""
    some = training.to_learn_from(_ROWS_FOR_CHOOSING)
    rows, sample, kernels = training[some], Sample(points[some]), []
    for columns in _column_sets(points, training.signed):
        distances = pdist(points[some][:, columns])
        typical = np.median(distances[distances > 0]) if distances.any() else 1.0
        kernels += [Gaussian(typical * factor).on(columns) for factor in _BANDWIDTH_FACTORS]
    apart, weights = (rows.blocks[:, None] != rows.blocks) * 1.0, rows.signed
    mass = np.abs(weights) / 2

    def merit(gram: Floats) -> float:
        sums = (gram * apart) @ np.c_[mass, weights]
        # Centring the kernel stands in for the pairs left out, which would bias wide ones.
        means = sums[:, 0] / np.maximum(apart @ mass, 1e-12)
        witness = (
            sums[:, 1] - (means - means @ mass) * (apart @ weights) - apart @ (means * weights)
        )
        return float(rows.separation(witness)) if witness.std() > 1e-9 else -np.inf

    return kernels[np.argmax([merit(gram) for gram in grams(kernels, sample, sample)])]


def _column_sets(points: Floats, weights: Floats) -> Iterator[list[int]]:
    """Columns to look at: all, the few that changed most, and the pair whose link did."""
    width = points.shape[1]
    yield list(range(width))
    bins = np.searchsorted(normal_scores(np.arange(1, _BINS) / _BINS), points)
    cells = (bins == level for level in range(_BINS))
    chi_squared = sum((weights @ own) ** 2 / (np.abs(weights) @ own).clip(1e-12) for own in cells)
    strongest = np.argsort(-np.round(chi_squared, 12), kind="stable").tolist()
    yield from (strongest[:count] for count in (1, 2, 4, 8, 16) if count < width)
    if 2 < width <= _MOST_COLUMNS_FOR_LINKS:
        change = np.abs(np.triu((points.T * weights) @ points, 1))
        yield list(divmod(int(change.argmax()), width))
