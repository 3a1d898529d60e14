"""How the evidence weighs a hull whose members come with priors.

The loop of `learning/` is the same as for any hull. But weighing anew also refines the members'
shapes, and a newcomer stays only if it raises the evidence by more than its cost. No Gram matrix is
formed if all members lie along one column.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from kernellearn.families.base import Selection, Traits
from kernellearn.families.priors import Prior, factor
from kernellearn.kernels.base import Combination, Kernel, unwrapped
from kernellearn.objectives.base import Fit
from kernellearn.objectives.target import Target
from kernellearn.objectives.warp import Warp
from kernellearn.pairs.covariance import Covariance, Covariances, Dense
from kernellearn.pairs.evidence_slope import EvidenceSlope
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.slope import mean_diagonal
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample
from kernellearn.solvers.scoring import Innovations, climb

# The noise's median share of the target's variance, and the deviation of its logarithm.
_NOISE, _NOISE_DEVIATION = 0.03, 2.0
# The noise shares a factor with the rough members, by which clean data shrink them all at once. Its
# deviation is full only from so many rows, since a short series may look calm by chance.
_MOST_LEEWAY, _LONG_ROWS = 1.2, 300
# Above this sine, the warp's power is over 0.9.
_NEARLY_NONE = 0.8
# The noise is at least this share of the kernel's weights, which keeps the factorisation sound.
_LEAST_NOISE = 1e-11
_MOST_ADMITTED, _SHARED = 8, 3
# A member whose loss costs so much likelihood is needed, however the others might adapt.
_NEEDED = 30.0
# What it costs to let in the answer of a family that gives no priors.
_PLAIN_COST = 1.0
# Up to so many rows the slope is exact. Beyond, its second side is sketched by random probes.
_EXACT_ROWS, _PROBES = 200, 48


class _Mixture(NamedTuple):
    """Some of the hull's answers, and a place in their priors.

    Attributes:
        place: The parameters of the noise, the warp and the roughness, then those of each member.
        score: The evidence, less the members' costs.
        warps: Whether the target is warped, if it may be.
    """

    members: tuple[Selection, ...] = ()
    priors: tuple[Prior, ...] = ()
    place: Floats = np.zeros(_SHARED)
    score: float = -math.inf
    warps: bool = True

    def joined_by(self, member: Selection, prior: Prior) -> "_Mixture":
        place = np.append(self.place, np.zeros(prior.size))
        return _Mixture((*self.members, member), (*self.priors, prior), place)

    def without(self, at: int) -> "_Mixture":
        members, priors, places = list(self.members), list(self.priors), self.places(self.place)
        del members[at], priors[at], places[at]
        return _Mixture(
            tuple(members), tuple(priors), np.concatenate([self.place[:_SHARED], *places])
        )

    def places(self, place: Floats) -> list[list[float]]:
        """Each member's part of `place`."""
        parts, numbers, start = [], place.tolist(), _SHARED
        for prior in self.priors:
            parts.append(numbers[start : (start := start + prior.size)])
        return parts


class _Outputs(NamedTuple):
    """The target under a `warp`, centred and divided by the root of its `variance`."""

    warp: Warp | None
    values: Floats
    variance: float


class _Trial(NamedTuple):
    """A Gaussian process for the `outputs`."""

    terms: tuple[Kernel, ...]
    weights: Floats
    noise: float
    outputs: _Outputs


class Refinement:
    """The `Mixer` of a hull with priors. Given a `warp` of y, it chooses that one's power too."""

    def __init__(
        self, hull: Traits, points: Sample, target: Target, runner: Runner, warp: Warp | None = None
    ) -> None:
        self._members, self._points, self._target = hull.members, points, target
        self._runner, self._warp, self._rng = runner, warp, np.random.default_rng(0)
        self._covariances, self._shares = Covariances(points), target.weights / target.weights.sum()
        self._leeway = _MOST_LEEWAY * min(len(points) / _LONG_ROWS, 1) ** 3
        self._best, self._waiting = _Mixture(), list[tuple[Selection, Prior]]()
        self._latest: tuple[float | None, _Outputs] = 0.0, self._warped(0.0)

    def first_questions(self) -> list[LinearFunctional]:
        """The slope where all of the target is taken for noise."""
        weights, outputs = self._target.weights[:, None], self._warped(0.0).values
        spent = np.sqrt(outputs.shape[1] * weights) * self._probes(is_dense=False)
        return [EvidenceSlope.of(self._points, weights * outputs, spent, self._runner)]

    def add(self, selections: Sequence[Selection]) -> int:
        """Put those of the hull's answers that are new on the waiting list, and say how many."""
        offers = [(found, self._prior_of(found)) for found in selections]
        new = {prior: found for found, prior in offers if prior and prior not in self._best.priors}
        if not new and not self._best.members:
            # A mixture needs one member, however little the hull has to offer.
            new = {self._vague_prior(selections[-1].kernel, 0.0): selections[-1]}
        self._waiting = [(found, prior) for prior, found in new.items()]
        return len(new)

    def reweigh(self, tol: float) -> Fit:
        """Take in the newcomers that cost nothing, or else the best of those that pay their way."""
        before, waiting, self._waiting = self._best, self._waiting, []
        if free := [(found, prior) for found, prior in waiting if not prior.cost]:
            for newcomer in free:
                self._best = self._best.joined_by(*newcomer)
            self._best = self._climb(self._best)
        else:
            for newcomer in waiting:
                self._try(before.joined_by(*newcomer))
            if self._best is not before:
                self._prune()
        model = self._model(self._best, self._best.place)
        covariance = self._covariance(model)
        fit = model.weights / model.weights.sum(), self._errors(model, covariance).log_likelihood
        admitted = sum(prior.cost > 0 for prior in self._best.priors)
        if self._best is before or admitted >= _MOST_ADMITTED:
            return Fit(*fit)
        return Fit(*fit, self._slope(covariance, model.outputs.values))

    def answer(self, fit: Fit, bound: float, tol: float) -> Selection:
        """The best mixture as the hull's answer."""
        if self._warp and math.sin(self._best.place[1]) > _NEARLY_NONE:
            # A power near 1 bends a line that is to be continued, so it has to beat having none.
            place = np.where(np.arange(len(self._best.place)) == 1, 0, self._best.place)
            self._best = max(
                self._best,
                self._climb(self._best._replace(warps=False, place=place)),
                key=lambda one: one.score,
            )
        model = self._model(best := self._best, best.place)
        shares = (model.weights / model.weights.sum()).tolist()
        mixture = [
            {
                "weight": share,
                **{name: getattr(unwrapped(term)[0], name) for name, _ in prior.shape},
            }
            for share, prior, term in zip(shares, best.priors, model.terms, strict=True)
        ]
        mixture.sort(key=lambda entry: -entry["weight"])
        # Each parameter is that of the heaviest member which has it.
        found: dict[str, Any] = {k: value for entry in mixture[::-1] for k, value in entry.items()}
        del found["weight"]
        warp, _, variance = model.outputs
        found["mixture"], found["scale"] = mixture, float(model.weights.sum() * variance)
        found["noise"] = float(model.noise * variance * self._target.weights.mean())
        if warp:
            found["warp"] = warp
        weights = shares @ np.array([member.weights for member in best.members])
        kernel = Combination(model.terms, shares)
        return Selection(
            kernel, self._value(best), weights, bound, "local", "column generation", found
        )

    def _prior_of(self, found: Selection) -> Prior | None:
        """The prior that came with an answer, or one for an answer of a family that gives none."""
        member = self._members[int(found.weights.argmax())]
        if isinstance(member, Kernel):
            return self._vague_prior(member, 0.0)
        if found.prior or member.traits.has_priors:
            return found.prior
        return self._vague_prior(found.kernel, _PLAIN_COST) if found.value > 0 else None

    def _vague_prior(self, kernel: Kernel, cost: float) -> Prior:
        size = mean_diagonal(kernel, self._points, self._target.weights)
        return Prior(kernel, 0.2 / size, 2.0, cost=cost)

    def _try(self, mixture: _Mixture) -> None:
        if (climbed := self._climb(mixture, self._best.score)).score > self._best.score:
            self._best = climbed

    def _prune(self) -> None:
        """Drop the members that the latest one has made needless."""
        for at in reversed(range(len(self._best.priors) - 1)):
            rest = self._best.without(at)
            if self._best.priors[at].cost and self._value(self._best) - self._value(rest) < _NEEDED:
                self._try(rest)

    def _value(self, mixture: _Mixture) -> float:
        model = self._model(mixture, mixture.place)
        return self._errors(model, self._covariance(model)).log_likelihood

    def _climb(self, mixture: _Mixture, goal: float = -math.inf) -> _Mixture:
        def errors_at(place: Floats) -> Innovations | None:
            model = self._model(mixture, place)
            try:
                return self._errors(model, self._covariance(model))
            except np.linalg.LinAlgError:
                return None

        cost = sum(prior.cost for prior in mixture.priors)
        summit = climb(errors_at, mixture.place, goal + cost)
        return mixture._replace(place=summit.place, score=summit.evidence - cost)

    def _model(self, mixture: _Mixture, place: Floats) -> _Trial:
        weights, terms = zip(*map(Prior.at, mixture.priors, mixture.places(place)), strict=True)
        roughness = factor(self._leeway, place[2], tails=1.0)
        amounts = np.where([prior.is_rough for prior in mixture.priors], roughness, 1) * weights
        noise = _NOISE * roughness * factor(_NOISE_DEVIATION, place[0])
        noise += _LEAST_NOISE * amounts.sum()
        if self._latest[0] != (where := place[1] if mixture.warps else None):
            self._latest = where, self._warped(where)
        return _Trial(terms, amounts, noise, self._latest[1])

    def _warped(self, place: float | None) -> _Outputs:
        # The sine lets the power reach both of its ends, and smoothly.
        warp = None
        if self._warp and place is not None:
            warp = self._warp._replace(power=(1 + math.sin(place)) / 2)
        outputs = warp(self._target.y) if warp else self._target.centred
        outputs = outputs - self._shares @ outputs
        variance = float(np.mean(self._shares @ outputs**2))
        return _Outputs(warp, outputs / math.sqrt(variance), variance)

    def _covariance(self, model: _Trial) -> Covariance:
        noises = model.noise / len(self._shares) / self._shares
        return self._covariances.of(model.terms, model.weights, noises)

    @staticmethod
    def _errors(model: _Trial, covariance: Covariance) -> Innovations:
        _, outputs, variance = model.outputs
        return Innovations(covariance.whiten(outputs), np.log(variance * covariance.variances))

    def _slope(self, covariance: Covariance, outputs: Floats) -> EvidenceSlope:
        probes = self._probes(is_dense=isinstance(covariance, Dense))
        spent = math.sqrt(outputs.shape[1]) * covariance.unwhiten(probes)
        return EvidenceSlope.of(self._points, covariance.solve(outputs), spent, self._runner)

    def _probes(self, *, is_dense: bool) -> Floats:
        """A matrix P for which PPᵀ is the identity, or is that on average."""
        if (count := len(self._shares)) <= _EXACT_ROWS or is_dense:
            return np.eye(count)
        return np.asarray(self._rng.choice([-1, 1], (count, _PROBES)) / math.sqrt(_PROBES))
