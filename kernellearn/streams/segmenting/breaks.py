"""Steps and bends in one series whose noise remembers its past.

The series is a sum of terms and of noise from noise.py. A trend and seasons are terms like any
other, but are no change. Terms are chosen by penalised likelihood, and then each break must pass a
test that is averaged over the kinds of noise, a random walk among them.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.fft import idct
from scipy.ndimage import gaussian_filter1d
from scipy.special import stdtr

from kernellearn.arrays import Floats
from kernellearn.streams import noise
from kernellearn.streams.segmenting.pieces import visible_cuts
from kernellearn.streams.segmenting.shocks import as_normal, autoregression

_BREAKS = ("step", "bend")
_FEW_BREAKS = 4
_MOMENTA = (0.3, 0.6)
_PATIENCE, _MOST_TERMS, _EDGE, _FEWEST_CYCLES = 2, 60, 3, 1.9
# The prior chance that the noise is a random walk.
_WALK = 0.2
# Within so many rows of a break, the noise's variance may exceed the usual by this factor unheeded.
_NEARBY, _UNEVEN = 12, 1.2
# Places that fall short of the best by less, in twice the log likelihood, may be the true one.
_NEARLY = 10


class Term(NamedTuple):
    """A "step" or a "bend" at a row, the "trend", or a "season" of so many cycles a row."""

    kind: str
    place: float = 0

    @property
    def is_break(self) -> bool:
        """Whether it is a change."""
        return self.kind in _BREAKS


_TREND = Term("trend")


class CosineSeries:
    """A series, in the cosines that diagonalise its noise. The first, its mean, is left out."""

    def __init__(self, values: Floats) -> None:
        self.count, self.times = len(values), np.arange(len(values))
        self.values = values / (values.std() or 1)
        self.target = noise.cosines(self.values)[1:]
        plain, is_pure = noise.spectra(self.count)[:, 1:], noise.SHARE[:, 0] == 1
        waves = np.cos(np.pi * self.times[1:] / self.count)
        smooth = [plain[is_pure] / (1 - 2 * m * waves + m**2) for m in _MOMENTA]
        powers = np.vstack([plain, *smooth])
        # At this scale, every kind of noise has innovations of variance 1.
        self.precisions = np.exp(np.log(powers).mean(axis=1, keepdims=True)) / powers
        self.carries = np.concatenate([noise.CARRY[:, 0], *[noise.CARRY[is_pure, 0]] * len(smooth)])
        is_walk = self.carries > 0.995
        self.log_prior = np.log(
            np.where(is_walk, _WALK / is_walk.sum(), (1 - _WALK) / len(is_walk))
        )
        steps = (self.times[:, None] >= self.times).astype(float)
        self.shapes = {"step": noise.cosines(steps)[1:]}
        self.shapes["bend"] = np.cumsum(self.shapes["step"][:, ::-1], axis=1)[:, ::-1] / self.count
        self._columns: dict[Term, Floats] = {}

    def columns(self, term: Term) -> Floats:
        """A term's regressors."""
        if term.kind != "season":
            return self.shapes["bend" if term == _TREND else term.kind][:, [int(term.place)]]
        if term not in self._columns:
            angles = 2 * np.pi * term.place * self.times
            self._columns[term] = noise.cosines(np.c_[np.cos(angles), np.sin(angles)])[1:]
        return self._columns[term]

    def price(self, term: Term) -> float:
        """What a term must add to twice the log likelihood."""
        search = 2 * np.log(self.count)
        return float(
            {"trend": 4, "season": search + 6, "step": search + 3, "bend": search}[term.kind]
        )


class BreakFit:
    """Generalised least squares on some terms, under every kind of noise at once."""

    def __init__(self, model: CosineSeries, terms: Sequence[Term]) -> None:
        self.model, self.terms = model, list(dict.fromkeys(terms))
        parts = [model.columns(term) for term in self.terms]
        self.owners = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts]).astype(
            int
        )
        self.design = np.hstack([np.empty((model.count - 1, 0)), *parts])
        weighted = model.precisions[:, None] * self.design.T
        self.gram = weighted @ self.design + 1e-10 * np.eye(len(self.owners))
        self.inverse, moments = np.linalg.inv(self.gram), weighted @ model.target
        self.slopes = (self.inverse @ moments[..., None])[..., 0]
        self.residuals = model.target - self.slopes @ self.design.T
        self.squares = np.sum(model.precisions * self.residuals**2, axis=1) + 1e-9
        self.degrees = max(model.count - 1 - len(self.owners), 1)
        self.score = self._score(self.squares) - sum(map(model.price, self.terms))

    def _score(self, squares: Floats) -> float:
        fits = self.model.log_prior - (self.model.count - 1) / 2 * np.log(squares)
        return float(2 * np.logaddexp.reduce(fits))

    @cached_property
    def weights(self) -> Floats:
        """The chance of each kind of noise, by the restricted likelihood."""
        fits = self.degrees * np.log(self.squares) + np.linalg.slogdet(self.gram)[1]
        return noise.normalised(self.model.log_prior - fits / 2)

    @property
    def wandering(self) -> float:
        """The chance that the noise all but never returns to its mean."""
        return float(self.weights[self.model.carries > 0.95].sum())

    def height(self, term: Term) -> float:
        """A step's height, in standard deviations of the series."""
        return float(self.weights @ self.slopes[:, self._column_of(term)])

    def _column_of(self, term: Term) -> int:
        return int(np.argmax(self.owners == self.terms.index(term)))

    def without_seasons(self) -> Floats:
        """The series, less its seasons."""
        own = [self.terms[owner].kind == "season" for owner in self.owners]
        return _in_time(self.model.target - self.design @ (self.weights @ self.slopes * own))

    def without(self, term: Term) -> "BreakFit":
        """The fit of the other terms."""
        return BreakFit(self.model, [other for other in self.terms if other != term])

    def weakest(self) -> Term:
        """The term whose loss costs least."""
        gains = self.slopes**2 / np.diagonal(self.inverse, axis1=1, axis2=2)
        scores = [
            self._score(self.squares + gains[:, self.owners == at].sum(axis=1))
            + self.model.price(t)
            for at, t in enumerate(self.terms)
        ]
        return self.terms[int(np.argmax(scores))]

    def proposal(self, kind: str) -> Term:
        """The term of a kind that would explain most, under the likeliest noise."""
        model, best = self.model, int(self.weights.argmax())
        precision = model.precisions[best]
        pull = precision * self.residuals[best]
        if kind == "season":
            padded = 8 * model.count
            power = np.abs(np.fft.rfft(_in_time(pull), padded)) ** 2
            places = np.arange(len(power))
            power /= precision[np.clip(places // 4 - 1, 0, len(precision) - 1)]
            return Term(kind, int(np.argmax(power * (places >= 8 * _FEWEST_CYCLES))) / padded)
        return Term(kind, _EDGE + int(self._gains(kind, best).argmax()))

    def _gains(self, kind: str, member: int) -> Floats:
        """What a break at each place would take off the squares, under one kind of noise."""
        shapes, precision = (
            self.model.shapes[kind][:, _EDGE : 1 - _EDGE],
            self.model.precisions[member],
        )
        shared, sizes = (self.design.T * precision) @ shapes, precision @ shapes**2
        rest = sizes - np.sum(shared * (self.inverse[member] @ shared), axis=0)
        return np.asarray(
            (precision * self.residuals[member] @ shapes) ** 2 / (rest + 1e-7 * sizes)
        )

    def span(self, term: Term) -> tuple[int, int]:
        """The first and the last place at which a break would fit nearly as well."""
        best = int(self.weights.argmax())
        gains = self.without(term)._gains(term.kind, best) * self.degrees / self.squares[best]
        places = _EDGE + np.flatnonzero(gains > gains.max() - _NEARLY)
        places = np.append(places[np.abs(places - term.place) < self.model.count / 8], term.place)
        return int(places.min()), int(places.max())

    def pvalue(self, term: Term) -> float:
        """The chance of so strong a break anywhere, given the other terms."""
        model, at = self.model, self._column_of(term)
        errors = np.sqrt(self.inverse[:, at, at] * self.squares / self.degrees)
        scores = np.abs(self.slopes[:, at]) / errors
        # A few breaks in a row can trace one shock as it fades, and then none is more than that.
        close = [t for t in self.terms if t.is_break and abs(t.place - term.place) <= _NEARBY]
        scores *= min(self._discount(self._column_of(other)) for other in close)
        # Where neighbouring places give nearly the same score, the search has had fewer chances.
        shape, place = model.shapes[term.kind], int(term.place)
        moved = model.precisions @ (shape[:, place] - shape[:, place - 1]) ** 2
        fresh = np.minimum(scores**2 * moved * self.inverse[:, at, at] / 2, 1)
        # A step's score is rough from place to place, and a bend's is smooth.
        fresh, least = (fresh, scores) if term.kind == "step" else (np.sqrt(fresh), 1)
        looks = np.maximum(1 + model.count * fresh, 3 * np.log(model.count) * least)
        return float(self.weights @ np.minimum(looks * 2 * stdtr(self.degrees, -scores), 1))

    def _discount(self, at: int) -> float:
        """What is left of a term's score, given heavy tails and uneven variance in the noise.

        A sudden step in a slow series rests on one shock, which heavy tails may well explain.
        """
        best = int(self.weights.argmax())
        residuals = _in_time(self.residuals[best])
        # The part of the term that the others cannot stand in for.
        own = _in_time(self.design @ self.inverse[best, at]) / self.inverse[best, at, at]
        weights = autoregression(residuals)
        shocks, pattern = (np.convolve(each, weights, "valid") for each in (residuals, own))
        shocks, unit = shocks / shocks.std(), shocks.std()
        unexplained = shocks + self.slopes[best, at] / unit * pattern
        kept = pattern @ as_normal(unexplained, shocks) / (pattern @ unexplained)
        nearby = gaussian_filter1d(pattern**2, _NEARBY)
        variance = nearby @ shocks**2 / nearby.sum()
        return float(np.clip(min(kept, (variance / _UNEVEN) ** -0.5), 0, 1))


def _in_time(cosines: Floats) -> Floats:
    return np.asarray(idct(np.append(0, cosines), norm="ortho"))


def pruned(fit: BreakFit) -> BreakFit:
    """The best of the fits on the way, as the weakest terms are dropped one by one."""
    best = fit
    while fit.terms:
        fit = fit.without(fit.weakest())
        best = max(best, fit, key=lambda each: each.score)
    return best


def _grown(fit: BreakFit) -> BreakFit:
    """With the best terms added, and a few more, since one may pay only beside another."""
    record, failures = fit.score, 0
    while failures < _PATIENCE and len(fit.terms) < min(_MOST_TERMS, fit.model.count // 4):
        terms = [
            term
            for term in (_TREND, *map(fit.proposal, (*_BREAKS, "season")))
            if term not in fit.terms
        ]
        if not terms:
            break
        fit = max(
            (BreakFit(fit.model, [*fit.terms, term]) for term in terms), key=lambda f: f.score
        )
        failures, record = (0, fit.score) if fit.score > record else (failures + 1, record)
    return fit


def _tuned(others: BreakFit, season: Term) -> Term:
    """A season at its best frequency. A strong one that is slightly off leaves a drift."""
    model, reach = others.model, 0.2 / others.model.count
    trials = [Term(season.kind, season.place + shift) for shift in (-reach, 0, reach)]
    member = BreakFit(model, [*others.terms, season]).weights.argmax()
    low, middle, high = (BreakFit(model, [*others.terms, t]).squares[member] for t in trials)
    # The lowest point of the parabola through those three.
    shift = (low - high) / (2 * max(low + high - 2 * middle, 1e-12))
    return Term(season.kind, season.place + reach * float(np.clip(shift, -2, 2)))


def _adjusted(fit: BreakFit) -> BreakFit:
    """With each term moved to its best place, given the others. A bend may become a step."""
    for term in [term for term in fit.terms if term != _TREND]:
        others = fit.without(term)
        moves = map(others.proposal, _BREAKS) if term.is_break else [_tuned(others, term)]
        for moved in moves:
            if moved != term and moved not in others.terms:
                fit = max(
                    fit, BreakFit(fit.model, [*others.terms, moved]), key=lambda each: each.score
                )
    return fit


def best_fit(values: Floats) -> BreakFit:
    """The terms that describe a series best."""
    model = CosineSeries(values)
    cuts = visible_cuts(model.values[:, None])[: _MOST_TERMS // 2]
    start = BreakFit(model, [_TREND, *(Term(kind, cut) for cut in cuts for kind in _BREAKS)])
    # The noise can stand in for a trend and steps, so the search also starts without either.
    starts = {(_TREND,), (*dict.fromkeys([_TREND, *_adjusted(pruned(start)).terms]),)}
    fits = [pruned(_adjusted(_grown(BreakFit(model, terms)))) for terms in sorted(starts)]
    return _adjusted(max(fits, key=lambda fit: fit.score))


def tested(fit: BreakFit, alpha: float) -> tuple[BreakFit, dict[Term, float]]:
    """The fit without its insignificant breaks, and the p-values of the others."""
    while True:
        pvalues = {term: fit.pvalue(term) for term in fit.terms if term.is_break}
        if not pvalues or max(pvalues.values()) <= alpha:
            return fit, pvalues
        fit = fit.without(max(pvalues, key=pvalues.__getitem__))
        # The others were placed to suit the one that is gone. Among many, that matters little.
        fit = _adjusted(fit) if len(pvalues) <= _FEW_BREAKS else fit
