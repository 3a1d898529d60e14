"""The parts that compute variables from several columns, and then search them like columns.

The formulas are fitted to the pooled rows, without their labels.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from kernellearn.inference.default.banks import in_subgroups, on_lines
from kernellearn.inference.default.interactions import MOST_PAIRS
from kernellearn.inference.default.ranks import ByteRanks, even_cuts
from kernellearn.inference.default.search import Search, search
from kernellearn.inference.default.view import PooledView
from kernellearn.inference.subsets import Formula
from kernellearn.pairs.filters import Singles
from kernellearn.pairs.nystroem import whitening
from kernellearn.pairs.tiles import waves
from kernellearn.samples import Floats, Indices

_MOST_AXES, _MOST_COLUMNS, _MOST_TERMS = 32, 100, 160
# If the others explain less of a column's variance, its residual shows little that it does not.
# A relation that is broken in half of the pooled rows explains at most a quarter.
_LEAST_EXPLAINED = 0.12


def directions(view: PooledView) -> list[Search]:
    """Searches of the few least normal directions, for a difference such as two modes.

    Almost every projection of many columns is nearly normal. One along which the samples differ in
    shape is not, because the pooled rows are a mixture of the two. Projection pursuit finds it.
    """
    axes = min(_MOST_AXES, view.width, len(view.scaling.reference) // 20)
    if axes < 2:
        return []
    columns = np.sort(view.rng.permutation(view.width)[:_MOST_COLUMNS])
    if axes < view.width:
        view.notes.append(f"Directions were sought along {axes} axes of {len(columns)} columns.")
    basis = view.scaling.formula(columns)
    terms = _terms(view, basis, np.sort(view.rng.permutation(view.scaling.reference)[: 200 * axes]))
    centred = terms.T - terms.mean(axis=1)
    to_white = whitening(centred, 1e-6)[:, :axes]
    if to_white.shape[1] < 2:
        return []
    # Starts are drawn among the columns, since the signs of eigenvectors are arbitrary.
    starts = view.rng.normal(size=(min(_MOST_AXES, 2 * axes + 4), len(columns)))
    starts = starts @ to_white / np.linalg.norm(to_white, axis=0)
    white = (centred @ to_white).astype(np.float32)
    factors = _pursue(white, starts, view.tally.marks is None) @ to_white.T
    formulas, ranks = _derived(view, basis, factors, terms)
    return search(view, on_lines(tuple(view.cuts), "direction"), formulas, ranks.levels(view.cuts))


def _pursue(white: Singles, starts: Floats, compiled: bool) -> Singles:
    """Three distinct directions along which the `white` rows are least normal, as rows.

    The index is the distance of a projection's characteristic function from the normal one, at the
    frequency 2. The step is that of FastICA (Hyvärinen, "Fast and Robust Fixed-Point Algorithms for
    Independent Component Analysis"). Each start keeps the best direction that it has passed.
    """
    directions, columns = starts.astype(np.float32), np.ascontiguousarray(2 * white.T)
    # One product gives the mean of a wave, and its mean product with each column.
    averaging = np.insert(white, 0, 1, axis=1) / len(white)
    best, indices = directions.copy(), np.zeros(len(directions), np.float32)
    for _ in range(12):
        directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-20)
        cosines, sines = (own @ averaging for own in waves(directions @ columns, compiled))
        real, imaginary = cosines[:, 0], sines[:, 0]
        excess = real - math.exp(-2)
        better = (index := excess**2 + imaginary**2) > indices
        best[better], indices[better] = directions[better], index[better]
        slopes = imaginary[:, None] * cosines[:, 1:] - excess[:, None] * sines[:, 1:]
        directions = slopes + 2 * (excess * real + imaginary**2)[:, None] * directions

    chosen: list[int] = []
    for at in np.argsort(-indices, kind="stable").tolist():
        chosen += [at] * bool((np.abs(best[chosen] @ best[at]) < 0.8).all())
    return best[chosen[:3]]


def relations(view: PooledView) -> list[Search]:
    """Searches of what a quadratic in the other columns leaves of each, as after a broken join."""
    formulas, ranks, favour = _residuals(view, on_ranks=False)
    dictionary = on_lines(tuple(view.cuts), "relation")
    return search(view, dictionary, formulas, ranks.levels(view.cuts), favour=favour)


def subgroups(view: PooledView) -> list[Search]:
    """A search of what the others' ranks leave of each column's, within a range of any column."""
    formulas, ranks, favour = _residuals(view, on_ranks=True)
    cuts = even_cuts(radix := min(view.radix, 8))
    levels = np.vstack([view.ranks.levels(cuts), ranks.levels(cuts)])
    tightest = np.argsort(-favour, kind="stable")[: MOST_PAIRS // view.width].tolist()
    subsets = [
        (view.width + at, column)
        for at in tightest
        for target in formulas[at].main_columns()[:1]
        for column, label in enumerate(view.labels)
        if label != target
    ]
    variables = [*range(view.width), *formulas]
    return search(view, in_subgroups(radix), variables, levels, np.reshape(subsets, (-1, 2)))


def _residuals(view: PooledView, on_ranks: bool) -> tuple[list[Formula], ByteRanks, Floats]:
    """The residuals of the columns that the others explain; their ranks; how tight each one is."""
    most_terms = min(_MOST_TERMS, len(view.scaling.reference) // 8)
    # Columns that are all but independent leave each other whole.
    if most_terms < 2 or (view.dependence.sizes**2).sum(axis=1).max() < _LEAST_EXPLAINED / 2:
        return [], ByteRanks(view.ranks.codes[:0], view.ranks.ties[:0]), np.empty(0)
    ranked = view.dependence.columns[view.dependence.leading(min(_MOST_COLUMNS, most_terms))]
    if 1 < len(ranked) < view.width and on_ranks:
        view.notes.append(f"Relations were fitted among the {len(ranked)} most dependent columns.")
    columns = np.sort(ranked)
    # The products of the few most dependent columns come before the squares of all.
    places = np.searchsorted(columns, ranked).tolist()
    curved = [(one, other) for at, one in enumerate(places[:6]) for other in places[:at]]
    curved += zip(places, places, strict=True)
    basis = view.scaling.formula(
        columns, curved[: (most_terms - len(columns)) * (not on_ranks)], on_ranks
    )
    terms, sources = _terms(view, basis, view.scaling.reference), view.sources[columns]
    of_terms = np.append(sources, -1)[basis.terms]
    own = (of_terms == sources[:, None, None]).any(axis=2)

    factors, unexplained = _regress(terms, np.ones(terms.shape[1]), own)
    targets = np.flatnonzero(unexplained < 1 - _LEAST_EXPLAINED)
    # Rows that break some relation would blur it for all others, so they are weighed down.
    weights = np.ones(terms.shape[1])
    for _ in range(2 if len(targets) and not on_ranks else 0):
        residuals = factors[targets] @ terms
        sizes = np.abs(residuals - (residuals @ weights / weights.sum())[:, None])
        largest = (sizes / sizes.mean(axis=1, keepdims=True).clip(1e-3)).max(axis=0)
        weights = 1 / (1 + (largest / max(2 * np.median(largest), 1e-3)) ** 2)
        factors, unexplained = _regress(terms, weights, own)
    formulas, ranks = _derived(view, basis, factors[targets], terms)
    formulas = [replace(one, target=at) for one, at in zip(formulas, targets.tolist(), strict=True)]
    # The tighter a relation is, the more clearly a break shows in it.
    return formulas, ranks, unexplained[targets].clip(0.02) ** -0.5


def _regress(terms: Floats, weights: Floats, own: Indices) -> tuple[Floats, Floats]:
    """Regress each column on the terms that are not its `own`, or those of its source.

    Returns the factors of the terms in each residual, and the share of each column's variance that
    is left. One inverse serves all the regressions: a block of it is the inverse covariance of
    that block's residuals.
    """
    weights, ridge = weights / weights.sum(), 1e-4
    centred = (terms - (terms @ weights)[:, None]) * np.sqrt(weights)
    covariance = centred @ centred.T
    precision, factors = np.linalg.inv(covariance + ridge * np.eye(len(terms))), np.empty(own.shape)
    for size in np.unique(sizes := own.sum(axis=1)):
        columns = np.flatnonzero(sizes == size)
        some = own[columns].nonzero()[1].reshape(-1, 1, size)
        blocks = np.linalg.solve(precision[some.mT, some], some.mT == columns[:, None, None])
        factors[columns] = (blocks.mT @ precision[some[:, 0]])[:, 0]
    left = (factors * (factors @ covariance)).sum(axis=1) / (1 - len(terms) / len(weights))
    return factors, (left + ridge) / (covariance.diagonal()[: len(own)] + ridge)


def _terms(view: PooledView, basis: Formula, rows: Indices) -> Floats:
    """The terms of a formula in some rows, with shape (terms, rows)."""
    positions = view.scaling.columns[[view.labels.index(label) for label in basis.columns]]
    return basis.features(view.mmd.points.take(rows, positions).T)


def _derived(
    view: PooledView, basis: Formula, factors: Floats, terms: Floats
) -> tuple[list[Formula], ByteRanks]:
    """A formula for each row of `factors`, and the ranks of their values.

    Terms that add next to nothing are dropped. Rows that tie in the main terms would be ranked by
    those alone, and a formula be blamed for a change in a column beside it. `terms` has some rows
    or all, in their order.
    """
    spreads = (factors @ terms).std(axis=1, keepdims=True)
    small = factors * (np.abs(factors) * terms.std(axis=1) < 0.07 * spreads)
    # Small terms that add up, as in a mean of many columns, must stay.
    factors = factors - small * ((small @ terms).std(axis=1, keepdims=True) < 0.25 * spreads)
    has_all = terms.shape[1] == view.rows
    read = partial(terms.take, axis=1) if has_all else partial(_terms, view, basis)
    # Equal rows must get equal values. Rounding errors depend on where in its run a row lies, and
    # so would tell the sides apart.
    values = view.derive(lambda rows: (factors @ read(rows)).round(5).astype("f4"))
    return [replace(basis, factors=own) for own in factors], ByteRanks.of(values)
