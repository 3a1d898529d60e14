"""The subtest that finds a column which no longer follows the others, as after a broken join.

Each column is regressed on the others in the pooled rows, without their labels. Rows in which the
relation is broken then lie in the tails of its residuals.
"""

import math
from dataclasses import replace

import numpy as np

from kernellearn.inference.default.columns import tail_evidence
from kernellearn.inference.default.search import Search
from kernellearn.inference.default.view import PooledView
from kernellearn.samples import Floats, Indices

_MOST_COLUMNS, _MOST_TERMS, _FIRST_PRODUCTS = 100, 160, 6
_ROWS_PER_TERM = 8
_REFITS = 2
_RIDGE = 1e-4
# If the others explain less of a column's variance, its residual shows little that it does not.
# A relation that is broken in half of the pooled rows explains at most a quarter.
_LEAST_EXPLAINED = 0.12


def relations(view: PooledView) -> list[Search]:
    """A search of the columns that the others predict."""
    most_terms = min(_MOST_TERMS, len(view.scaling.reference) // _ROWS_PER_TERM)
    if min(view.width, most_terms) < 2:
        return []
    dependence = view.dependence()
    ranked = dependence.columns[dependence.ranking()[: min(_MOST_COLUMNS, most_terms)]]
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
