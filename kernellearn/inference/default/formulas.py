"""The subtests of quantities that are computed from several columns, and then tested like one.

The formulas are fitted to the pooled rows, without their labels.
"""

import math
from dataclasses import replace

import numpy as np

from kernellearn.inference.default.columns import tail_evidence
from kernellearn.inference.default.ranks import cuts_at
from kernellearn.inference.default.search import Search, chi_square_evidence
from kernellearn.inference.default.view import PooledView
from kernellearn.pairs.boxes import Singles
from kernellearn.pairs.cells import Grid
from kernellearn.pairs.nystroem import whitening
from kernellearn.samples import Floats, Indices

_MOST_AXES, _MOST_COMBINED, _ROWS_PER_AXIS = 32, 128, 20
_STARTS, _STEPS, _KEPT = 32, 12, 3
_FREQUENCY = 2.0
_CUTS = cuts_at(0.03, 0.12, 0.25, 0.4, 0.6, 0.75, 0.88, 0.97)
_MOST_REGRESSED, _MOST_TERMS, _FIRST_PRODUCTS = 100, 160, 6
_ROWS_PER_TERM = 8
_REFITS = 2
_RIDGE = 1e-4
# If the others explain less of a column's variance, its residual shows little that it does not.
# A relation that is broken in half of the pooled rows explains at most a quarter.
_LEAST_EXPLAINED = 0.12


def directions(view: PooledView) -> list[Search]:
    """A search of the few least normal directions, for a difference such as two modes.

    Almost every projection of many columns is nearly normal. One along which the samples differ in
    shape is not, because the pooled rows are a mixture of the two. Projection pursuit finds it.
    """
    scaling = view.scaling
    axes = min(_MOST_AXES, view.width, len(scaling.reference) // _ROWS_PER_AXIS)
    if axes < 2:
        return []
    columns = np.sort(view.rng.permutation(view.width)[:_MOST_COMBINED])
    if axes < view.width:
        among = f"{len(columns)} random columns" if len(columns) < view.width else "the columns"
        view.notes.append(f"Directions were sought along the {axes} main axes of {among}.")
    basis = scaling.formula(
        columns, np.column_stack([np.arange(len(columns)), -np.ones_like(columns)])
    )

    some = view.rng.permutation(scaling.reference)[: max(2000, 200 * axes)]
    centred = view.terms(basis, some)
    centred -= centred.mean(axis=0)
    to_white = whitening(centred, 1e-6)[:, :axes]
    if to_white.shape[1] < 2:
        return []
    # Starts are drawn among the columns, since the signs of eigenvectors are arbitrary.
    starts = view.rng.normal(size=(min(_STARTS, 2 * axes + 4), len(columns)))
    starts = starts @ to_white / np.linalg.norm(to_white, axis=0)
    factors = to_white @ _pursue((centred @ to_white).astype(np.float32), starts).T

    projections = view.derive(lambda rows: view.terms(basis, rows) @ factors)
    grid = Grid(projections.levels(_CUTS), len(_CUTS) + 1)
    evidence = chi_square_evidence(view.tally.scan(grid, np.arange(len(projections))[:, None])[0])
    formulas = [replace(basis, factors=own) for own in factors.T]
    named = [columns[formula.main_columns()].tolist() for formula in formulas]
    return [Search.of(1, "direction", named, evidence, formulas=formulas)]


def _pursue(white: Singles, starts: Floats) -> Singles:
    """Distinct directions along which the `white` rows are least normal, as rows.

    The index is the distance of a projection's characteristic function from the normal one, at one
    frequency. The step is that of FastICA (Hyvärinen, "Fast and Robust Fixed-Point Algorithms for
    Independent FusedComponent Analysis"). Each start keeps the best direction that it has passed.
    """
    directions, columns = starts.astype(np.float32), np.ascontiguousarray(white.T)
    best, indices = directions.copy(), np.zeros(len(directions), np.float32)
    for _ in range(_STEPS):
        directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-20)
        angles = (_FREQUENCY * directions) @ columns
        cosines, sines = np.cos(angles), np.sin(angles)
        real, imaginary = cosines.mean(axis=1), sines.mean(axis=1)
        excess = real - math.exp(-(_FREQUENCY**2) / 2)
        index = excess**2 + imaginary**2
        better = index > indices
        best[better], indices[better] = directions[better], index[better]
        slopes = imaginary[:, None] * cosines - excess[:, None] * sines
        curvatures = -_FREQUENCY * (excess * real + imaginary**2)
        directions = slopes @ white / len(white) - curvatures[:, None] * directions

    chosen: list[int] = []
    for at in np.argsort(-indices, kind="stable").tolist():
        if len(chosen) < _KEPT and (np.abs(best[chosen] @ best[at]) < 0.8).all():
            chosen.append(at)
    return best[chosen]


def relations(view: PooledView) -> list[Search]:
    """A search for a column that no longer follows the others, as after a broken join.

    Each column is regressed on the others. Rows in which the relation is broken then lie in the
    tails of its residuals.
    """
    most_terms = min(_MOST_TERMS, len(view.scaling.reference) // _ROWS_PER_TERM)
    if min(view.width, most_terms) < 2:
        return []
    dependence = view.dependence()
    ranked = dependence.columns[dependence.ranking()[: min(_MOST_REGRESSED, most_terms)]]
    if len(ranked) < view.width:
        view.notes.append(
            f"Relations were fitted among the {len(ranked)} most dependent of the "
            f"{view.width:,} columns."
        )
    columns = np.sort(ranked)
    terms = _terms(np.searchsorted(columns, ranked).tolist(), most_terms)
    basis = view.scaling.formula(columns, terms)
    reference, sources = view.terms(basis, view.scaling.reference), view.sources[columns]
    factors, unexplained = _regress(reference, np.ones(len(reference)), terms, sources)
    targets = np.flatnonzero(unexplained < 1 - _LEAST_EXPLAINED).tolist()
    if not targets:
        return []
    for _ in range(_REFITS):
        weights = _inlier_weights(reference @ factors[:, targets])
        factors, unexplained = _regress(reference, weights, terms, sources)
    middle = np.median(reference @ factors[:, targets], axis=0)

    def residuals_and_sizes(rows: Indices) -> Floats:
        residuals = view.terms(basis, rows) @ factors[:, targets] - middle
        return np.hstack([residuals, np.abs(residuals)])

    ranks = view.derive(residuals_and_sizes)
    evidence = tail_evidence(view, ranks[: len(targets)], ranks[len(targets) :])
    formulas = [replace(basis, factors=factors[:, target]) for target in targets]
    named = [
        columns[[target, *formula.main_columns(without=target)[:3]]].tolist()
        for formula, target in zip(formulas, targets, strict=True)
    ]
    # The tighter a relation is, the more clearly a break shows in it.
    priors = -np.log(unexplained[targets].clip(0.02)) / 2
    priors -= np.logaddexp.reduce(priors)
    return [Search.of(1, "relation", named, evidence, priors, formulas)]


def _terms(ranked: list[int], most: int) -> Indices:
    """The columns, and then as many squares and products as fit, the most dependent first."""
    linear = [(column, -1) for column in range(len(ranked))]
    squares = [(column, column) for column in ranked]
    products = [(one, other) for at, one in enumerate(ranked) for other in ranked[:at]]
    # The products of a few columns come before the squares of all.
    first = math.comb(_FIRST_PRODUCTS, 2)
    return np.array([*linear, *products[:first], *squares, *products[first:]][:most])


def _inlier_weights(residuals: Floats) -> Floats:
    """Small weights for the rows that break some relation, which would blur it for all others."""
    sizes = np.abs(residuals - np.median(residuals, axis=0))
    largest = (sizes / sizes.mean(axis=0).clip(1e-3)).max(axis=1)
    return np.asarray(1 / (1 + (largest / max(2 * np.median(largest), 1e-3)) ** 2))


def _regress(
    features: Floats, weights: Floats, terms: Indices, sources: Indices
) -> tuple[Floats, Floats]:
    """Regress each column on the terms without it, or any other column from its source.

    Returns the factors of the terms in each residual, and the share of each column's variance that
    is left. One inverse serves all the regressions: a block of it is the inverse covariance of
    that block's residuals.
    """
    width, of_terms = len(sources), np.append(sources, -1)[terms]
    centred = (features - weights @ features / weights.sum()) * np.sqrt(weights)[:, None]
    covariance = centred.T @ centred / weights.sum()
    precision = np.linalg.inv(covariance + _RIDGE * np.eye(len(terms)))
    factors = np.empty((len(terms), width))
    for column in range(width):
        own = np.flatnonzero((of_terms == sources[column]).any(axis=1))
        factors[:, column] = precision[:, own] @ np.linalg.solve(
            precision[np.ix_(own, own)], own == column
        )
    left = (factors * (covariance @ factors)).sum(axis=0) / (1 - len(terms) / len(centred))
    return factors, (left + _RIDGE) / (covariance.diagonal()[:width] + _RIDGE)
