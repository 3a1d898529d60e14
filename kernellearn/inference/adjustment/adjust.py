"""A study that allows for covariates: by strata where that is exact, and else by three means.

The covariates' fitted effect is taken out of each continuous column. Rows then swap only within
cells in which the covariates predict about the same. And the statistic takes their terms out of
each of its features. An error in the fit of one variable matters only times that of the other, as
in Shah and Peters, "The Hardness of Conditional Independence Testing and the Generalised Covariance
Measure".
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kernellearn.errors import InputError
from kernellearn.inference.adjustment.covariates import Covariates
from kernellearn.inference.adjustment.pursuit import Pursuit
from kernellearn.inference.adjustment.shapes import principal_components
from kernellearn.inference.linear_model import LinearModel, means_by
from kernellearn.messages import counted
from kernellearn.ranks import mid_ranks, normal_scores
from kernellearn.resampling.study import Study
from kernellearn.samples import Floats, Indices

_UNITS_A_STRATUM, _UNITS_A_CELL, _MOST_CELLS = 6, 20, 16
_UNITS_A_TERM, _MOST_TERMS = 3, 300
_MOST_TARGETS, _FEW_VALUES = 6, 10
# A column that correlates less than this with its normal scores is ruled by a few of its values.
_WILD = 0.92


class Adjusted(NamedTuple):
    """The result of `adjust`.

    Attributes:
        study: The study in its new strata.
        variables: Each variable, less what the covariates predict of its continuous columns.
        terms: The functions of the covariates, in a row for each row. None if strata are enough.
    """

    study: Study
    variables: Sequence[Floats]
    terms: Floats | None = None

    def model_of_units(self) -> LinearModel:
        """The linear model of the units' means."""
        terms = None if self.terms is None else means_by(self.study.units, self.terms)
        return LinearModel.of(self.study.strata, terms)

    def method(self) -> str:
        """A clause on what was done, and on how exact it is."""
        if self.terms is None:
            return "rows were compared only with rows of equal values, which is exact"
        terms = counted(self.terms.shape[1], "term")
        return f"the fit has {terms}, and p-values are approximate"


def adjust(
    study: Study, covariates: Covariates, variables: Sequence[Floats], rng: np.random.Generator
) -> Adjusted:
    """Allow for the `covariates` of all pooled rows in two `variables` of the study's rows."""
    covariates, units = covariates.take(study.rows), study.units
    strata, combinations = study.strata[units], covariates.combinations()
    crossed = np.unique(strata * len(units) + combinations, return_inverse=True)[1]
    finer = study.regrouped(units, crossed)
    are_few = len(study.sides) >= _UNITS_A_STRATUM * (crossed.max() + 1)
    if (crossed.max() == strata.max() or are_few) and (finer.strata[units] == crossed).all():
        return Adjusted(finer, variables)

    z, freedom = covariates.standardized(), len(study.sides) - study.strata.max() - 1
    indicators = sum(int(codes.max()) for codes in covariates.codes.values())
    # Wide covariates may use up to half of the freedom, so that each gets at least its line.
    most = min(max(min(freedom // _UNITS_A_TERM, _MOST_TERMS), 3 * z.shape[1] // 2), freedom // 2)
    if indicators > most or most < 1:
        raise InputError(
            f"{len(study.sides):,} independent rows are too few to adjust for {z.shape[1]:,} "
            "numbers and categories. Use fewer covariates, or merge rare categories."
        )
    if z.shape[1] > most:
        study = study.noting(
            f"{z.shape[1]:,} covariates are too many to fit all. Their main components and the "
            "strongest single ones were fitted, and many weak effects may still raise an alarm."
        )
    pursuit, tamed = Pursuit(z, strata, units, most, rng), list(map(_tamed, variables))
    pursuit.explain(np.hstack([_leading(own) for own in tamed]))
    pursuit.pad()
    left = [_unexplained(*both, pursuit.model) for both in zip(variables, tamed, strict=True)]
    # The covariates still act on the level of a discrete column, and on the spread of any.
    remaining = [_leading(_level_or_spread(own)) for own in left]
    pursuit.explain(np.hstack(remaining))
    scores = np.hstack([*(_predicted(own, pursuit.model) for own in remaining), 0.02 * z[:, :50]])
    cells = _cells(means_by(units, scores), study.strata)
    return Adjusted(study.regrouped(units, cells[units]), left, pursuit.model.axes)


def _standardized(values: Floats) -> Floats:
    centred = values - values[:1]
    centred -= centred.mean(axis=0)
    return np.asarray(centred / (centred.std(axis=0) + 1e-300))


def _are_continuous(values: Floats) -> np.ndarray:
    some = np.sort(values[:: 1 + len(values) // 1000], axis=0)
    return np.asarray((np.diff(some, axis=0) > 0).sum(axis=0) >= min(_FEW_VALUES, len(some) // 2))


def _tamed(values: Floats) -> Floats:
    """The columns, with normal scores in the place of those whose tails would rule a regression."""
    if not values.size:
        return values
    scores = normal_scores(mid_ranks(values))
    is_wild = (_standardized(values) * _standardized(scores)).mean(axis=0) < _WILD
    return np.where(is_wild & _are_continuous(values), scores * values.std(axis=0), values)


def _leading(values: Floats) -> Floats:
    """The standardised columns or, of many, their leading principal components."""
    values = _standardized(values)
    if values.shape[1] <= _MOST_TARGETS:
        return values
    return _standardized(principal_components(values, _MOST_TARGETS))


def _unexplained(values: Floats, tamed: Floats, model: LinearModel) -> Floats:
    """The residuals of the continuous columns that the terms explain, and the others unchanged."""
    left = model.residuals(tamed)
    is_explained = (_reliability(tamed, model) > 0) & _are_continuous(values)
    # A row that pulls the fit towards itself has a small residual in every variable.
    left /= np.sqrt(1 - np.minimum((model.axes**2).sum(axis=1, keepdims=True), 0.9))
    # Of a column that is a function of the covariates, only rounding error is left.
    left *= left.std(axis=0) > 1e-6 * tamed.std(axis=0)
    return np.where(is_explained, left, values)


def _level_or_spread(values: Floats) -> Floats:
    if not values.size:
        return values
    return np.where(_are_continuous(values), np.abs(normal_scores(mid_ranks(values))), values)


def _reliability(values: Floats, model: LinearModel) -> Floats:
    """For each column, the share of its fit that is clearly more than noise."""
    count, noise = model.axes.shape[1], (model.residuals(values) ** 2).sum(axis=0) / model.freedom
    explained = ((model.axes.T @ model.centred(values)) ** 2).sum(axis=0)
    return np.asarray(1 - noise * (count + 2 * np.sqrt(2 * count)) / (explained + 1e-300)).clip(0)


def _predicted(values: Floats, model: LinearModel) -> Floats:
    return np.asarray(model.axes @ (model.axes.T @ values) * np.sqrt(_reliability(values, model)))


def _cells(scores: Floats, strata: Indices) -> Indices:
    """Each unit's cell. Strata are halved along the score that varies most, down to a set size."""
    size, cells = max(_UNITS_A_CELL, len(strata) // _MOST_CELLS), strata.copy()
    large = np.flatnonzero(np.bincount(strata) >= 2 * size)
    waiting, count = [np.flatnonzero(strata == stratum) for stratum in large], strata.max() + 1
    while waiting:
        own = waiting.pop()
        along = scores[own, scores[own].var(axis=0).argmax()]
        parts = len(own) // size
        # Equal units stay together, since their order could tell the samples apart.
        cut = np.quantile(along, parts // 2 / parts)
        upper = min(along > cut, along >= cut, key=lambda side: abs(side.mean() - 0.5))
        if upper.any() and not upper.all():
            cells[own[upper]], count = count, count + 1
            waiting += [half for half in (own[upper], own[~upper]) if len(half) >= 2 * size]
    return cells
