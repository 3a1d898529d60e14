"""Steps and bends in one series whose noise remembers its past.

The series is a sum of terms and of noise from noise.py. A trend and seasons are terms like any
other, but are no change. Terms are chosen by penalised likelihood, and then each break must pass a
test that is averaged over the kinds of noise, a random walk among them.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import stdtr

from kernellearn.arrays import Floats
from kernellearn.streams import noise
from kernellearn.streams.segmenting.pieces import visible_cuts
from kernellearn.streams.segmenting.shocks import as_normal, autoregression, heavy_tails
from kernellearn.streams.segmenting.terms import BREAKS, TREND, CosineSeries, Term, in_time

_FEW_BREAKS, _FEW_SEASONS = 4, 3
_PATIENCE, _MOST_TERMS, _EDGE, _FEWEST_CYCLES = 2, 60, 3, 1.9
# Within so many rows of a break, the noise's variance may exceed the usual by this factor unheeded.
_NEARBY, _UNEVEN = 12, 1.2
# Places that fall short of the best by less, in twice the log likelihood, may be the true one.
_NEARLY = 10
# A season's frequency is sought within so many cycles of the whole series, ever more finely.
_REACHES = (0.9, 0.18, 0.036, 0.007)


class BreakFit:
    """Generalised least squares on some terms, under every kind of noise at once."""

    def __init__(
        self, model: CosineSeries, terms: Sequence[Term], known: Floats | None = None
    ) -> None:
        """`known` is the `gram` of the first few terms, if another fit has it."""
        self.model, self.terms = model, list(dict.fromkeys(terms))
        parts = [model.columns(term) for term in self.terms]
        self.owners = np.array([at for at, part in enumerate(parts) for _ in part.T], int)
        self.design = np.hstack([np.empty((model.count - 1, 0)), *parts])
        width, first = len(self.owners), 0 if known is None else known.shape[1]
        self.gram = np.empty((len(model.precisions), width, width))
        self.gram[:, :first, :first] = known
        for at in range(first, width):
            products = model.precisions @ (self.design[:, : at + 1] * self.design[:, [at]])
            products[:, at] += 1e-10
            self.gram[:, at, : at + 1] = self.gram[:, : at + 1, at] = products
        self.inverse = np.linalg.inv(self.gram)
        moments = model.precisions @ (self.design * model.target[:, None])
        self.slopes = (self.inverse @ moments[..., None])[..., 0]
        self.residuals = model.target - self.slopes @ self.design.T
        self.squares = (
            np.einsum("ij,ij->i", model.precisions * self.residuals, self.residuals) + 1e-9
        )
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
        return in_time(self.model.target - self.design @ (self.weights @ self.slopes * own))

    def without(self, term: Term) -> "BreakFit":
        """The fit of the other terms."""
        kept = np.flatnonzero(self.owners != self.terms.index(term))
        others = [other for other in self.terms if other != term]
        return BreakFit(self.model, others, self.gram[:, kept[:, None], kept])

    def including(self, term: Term) -> "BreakFit":
        """The fit of one more term."""
        return BreakFit(self.model, [*self.terms, term], self.gram)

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
            power = np.abs(np.fft.rfft(in_time(pull), padded)) ** 2
            places = np.arange(len(power))
            power /= precision[np.clip(places // 4 - 1, 0, len(precision) - 1)]
            return self.tuned(int(np.argmax(power * (places >= 8 * _FEWEST_CYCLES))) / padded, best)
        return Term(kind, _EDGE + int(self._gains(kind, best).argmax()))

    def tuned(self, frequency: float, member: int) -> Term:
        """The best season near a frequency, under one kind of noise."""
        model = self.model
        for reach in _REACHES:
            trials = frequency + np.linspace(-reach, reach, 7) / model.count
            waves = model.waves(trials := trials.clip(_FEWEST_CYCLES / model.count, 0.5))
            weighted = waves * model.precisions[member]
            shared, pulls = weighted @ self.design, weighted @ self.residuals[member]
            grams = weighted @ waves.mT - shared @ self.inverse[member] @ shared.mT
            slopes = np.linalg.solve(grams + 1e-6 * np.eye(2), pulls[..., None])[..., 0]
            frequency = float(trials[np.sum(slopes * pulls, axis=1).argmax()])
        return Term("season", frequency)

    def _gains(self, kind: str, member: int) -> Floats:
        """What a break at each place would take off the squares, under one kind of noise."""
        model, inner = self.model, slice(_EDGE, 1 - _EDGE)
        rows = np.vstack([self.residuals[member], self.design.T]) * model.precisions[member]
        matches, sizes = model.matches(kind, rows)[:, inner], model.sizes[kind][member, inner]
        rest = sizes - np.sum(matches[1:] * (self.inverse[member] @ matches[1:]), axis=0)
        return np.asarray(matches[0] ** 2 / (rest + 1e-7 * sizes))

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
        shifted = model.columns(term) - model.columns(term._replace(place=term.place - 1))
        moved = model.precisions @ shifted[:, 0] ** 2
        fresh = np.minimum(scores**2 * moved * self.inverse[:, at, at] / 2, 1)
        # A step's score is rough from place to place, and a bend's is smooth.
        fresh, least = (fresh, scores) if term.kind == "step" else (np.sqrt(fresh), 1)
        looks = np.maximum(1 + model.count * fresh, 3 * np.log(model.count) * least)
        return float(self.weights @ np.minimum(looks * 2 * stdtr(self.degrees, -scores), 1))

    @cached_property
    def _shocks(self) -> tuple[Floats, Floats, float, Floats | None]:
        """The residuals' autoregression, their standardised shocks, the unit, and the tails."""
        residuals = in_time(self.residuals[self.weights.argmax()])
        shocks = np.convolve(residuals, weights := autoregression(residuals), "valid")
        unit = float(shocks.std())
        return weights, shocks / unit, unit, heavy_tails(shocks / unit)

    def _discount(self, at: int) -> float:
        """What is left of a term's score, given heavy tails and uneven variance in the noise.

        A sudden step in a slow series rests on one shock, which heavy tails may well explain.
        """
        best, (weights, shocks, unit, tails) = int(self.weights.argmax()), self._shocks
        # The part of the term that the others cannot stand in for.
        own = in_time(self.design @ self.inverse[best, at]) / self.inverse[best, at, at]
        pattern = np.convolve(own, weights, "valid")
        unexplained = shocks + self.slopes[best, at] / unit * pattern
        kept = pattern @ as_normal(unexplained, tails) / (pattern @ unexplained)
        nearby = gaussian_filter1d(pattern**2, _NEARBY)
        variance = nearby @ shocks**2 / nearby.sum()
        return float(np.clip(min(kept, (variance / _UNEVEN) ** -0.5), 0, 1))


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
            for term in (TREND, *map(fit.proposal, (*BREAKS, "season")))
            if term not in fit.terms
        ]
        if not terms:
            break
        fit = max(map(fit.including, terms), key=lambda each: each.score)
        # A strong season that is slightly off leaves a drift, which breaks would then be fitted to.
        seasons = [term for term in fit.terms if term.kind == "season"]
        fit = _adjusted(fit, seasons if len(seasons) <= _FEW_SEASONS else [])
        failures, record = (0, fit.score) if fit.score > record else (failures + 1, record)
    return fit


def _adjusted(fit: BreakFit, terms: list[Term] | None = None) -> BreakFit:
    """With these terms, or all, each moved to its best place in turn. A bend may become a step."""
    for term in [term for term in fit.terms if term != TREND] if terms is None else terms:
        others, member = fit.without(term), int(fit.weights.argmax())
        moves = (
            map(others.proposal, BREAKS) if term.is_break else [others.tuned(term.place, member)]
        )
        for moved in moves:
            if moved != term and moved not in others.terms:
                fit = max(fit, others.including(moved), key=lambda each: each.score)
    return fit


def best_fit(values: Floats) -> BreakFit:
    """The terms that describe a series best."""
    model = CosineSeries(values)
    cuts = visible_cuts(model.values[:, None])[: _MOST_TERMS // 2]
    start = BreakFit(model, [TREND, *(Term(kind, cut) for cut in cuts for kind in BREAKS)])
    # The noise can stand in for a trend and steps, so the search also starts without either.
    starts = {(TREND,), (*dict.fromkeys([TREND, *_adjusted(pruned(start)).terms]),)}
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
