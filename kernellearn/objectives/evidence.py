"""The marginal likelihood of a Gaussian process."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from kernellearn import arguments
from kernellearn.families.base import Family
from kernellearn.objectives.base import Fit, Mixer, Objective
from kernellearn.objectives.pool import Pool
from kernellearn.objectives.target import Target
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample
from kernellearn.solvers.evidence import growth, next_noise, precision_of
from kernellearn.solvers.ridge import RidgeFit
from kernellearn.solvers.variances import likelier

# The logarithms of the noise's variance that are tried, as shares of the kernel's mean diagonal.
_LOG_RATIOS = np.linspace(-8, 8, 49) * math.log(10)
# Early stopping starts from this share of noise. The others keep single precision sound.
_FIRST_NOISE, _LEAST_NOISE, _LEAST_SPREAD, _HEAVIEST = 0.3, 1e-4, 1e-3, 30
# Newton's method gains digits quickly, so it goes well below `tol`.
_FINER = 1e-4


@dataclass(frozen=True)
class Evidence(Objective):
    """The log likelihood of Y's columns under N(0, scale·K + noise·I), at the best of both numbers.

    The result's `parameters` holds them, as "scale" and "noise". A row's weight divides its noise.
    The objective is not concave, so a result is "local".

    Attributes:
        steps: Over a plain `ConvexHull` of kernels, stop after so many multiplicative steps from
            equal variances. That is quicker, and predicts better than the optimum, which overfits.
            The noise, too, stays where the steps leave it, and is not reported. None, or any other
            family, goes on to an optimum. But a plain hull with `Partitions`, `Ranks` or
            `Standardised` is always learned as the estimators learn it, since its optimum knows y
            by heart.
    """

    cubic_cost: ClassVar[float] = 0.3

    steps: int | None = None

    def __post_init__(self) -> None:
        if self.steps is not None:
            object.__setattr__(self, "steps", arguments.integer("steps", self.steps, least=0))

    def matrices(self, family: Family, target: Target) -> int:
        # A refinement often needs none, and asks for the memory when it does.
        return 0 if _is_refined(family) else super().matrices(family, target)

    def own_mixer(
        self, hull: Family, points: Sample, target: Target, runner: Runner
    ) -> Mixer | None:
        if not _is_refined(hull):
            return None
        # This loads the compiler, which other uses of the evidence do without.
        from kernellearn.objectives.refinement import Refinement

        return Refinement(hull.traits, points, target, runner)

    def value(self, gram: Floats, target: Target) -> float:
        return _Process(gram, target).value

    def slope(self, gram: Floats, target: Target) -> Floats:
        return _Process(gram, target).slope()

    def value_and_slope(self, gram: Floats, target: Target) -> tuple[float, Floats]:
        process = _Process(gram, target)
        return process.value, process.slope()

    def describe(self, gram: Callable[[], Floats], target: Target) -> Mapping[str, Any]:
        if self.steps is not None:
            return {}
        process = _Process(gram(), target)
        return {"scale": process.scale, "noise": process.scale * process.ratio}

    def on_sketch(self, target: Target) -> Objective:
        return _OnSketch(
            self.steps, target.centred.shape[1] * float(np.log(target.weights).sum()) / 2
        )

    def reweigh(self, pool: Pool, target: Target, tol: float) -> Fit:
        if self.steps is None or not pool.complete:
            return _likeliest(pool, target, tol)
        return _stopped_early(pool, target, self.steps)


@dataclass(frozen=True)
class _OnSketch(Evidence):
    """A sketch has taken the rows' weights into their outputs. That has changed their `volume`."""

    volume: float = 0.0

    def reweigh(self, pool: Pool, target: Target, tol: float) -> Fit:
        fit = super().reweigh(pool, target, tol)
        return replace(
            fit, value=fit.value + self.volume, ceiling=lambda most: fit.ceiling(most) + self.volume
        )


def _likeliest(pool: Pool, target: Target, tol: float) -> Fit:
    """The optimum that Newton's method reaches from the pool's latest mixture."""
    sizes, noises = _sizes(pool, target), 1 / target.weights
    sizes = np.where(sizes > 0, sizes, 1.0)
    parts = pool.shares if np.ptp(pool.shares) == 0 else pool.shares * sizes / (pool.shares @ sizes)
    start = np.append(parts, _FIRST_NOISE / noises.mean())
    units = pool.candidates / sizes[:, None]
    for step in likelier(pool.stack, units, start, noises, target.centred, target.unseen):
        pool.report(step.value, math.inf)
        if step.gain <= _FINER * tol * min(abs(step.value), len(noises)):
            break
    amounts = step.variances[:-1] / sizes
    shares, scale = amounts / amounts.sum(), float(amounts.sum())
    at_terms = scale * step.at_terms
    slope, height = (
        pool.functional(scale * step.slope, at_terms),
        float(shares @ pool.candidates @ at_terms),
    )
    fit = Fit.under_tangent(shares, step.value, slope, height, 1e-9 * abs(step.value))
    # Among the pool's own candidates, Newton's method knows better than the slope what is left.
    described = {"scale": scale, "noise": float(step.variances[-1])}
    return replace(fit, described=described, slope=None if pool.complete else slope)


def _sizes(pool: Pool, target: Target) -> Floats:
    """Each candidate's mean diagonal entry, over the rows that a sketch leaves unseen too."""
    count, last = len(target.weights), pool.stack.points[-1:]
    hidden = [target.unseen and term.diag(last)[0] for term in pool.stack.terms]
    totals = count * pool.term_sizes() + target.unseen * np.array(hidden)
    return np.asarray(pool.candidates @ totals / (count + target.unseen))


def _is_refined(family: Family) -> bool:
    return family.traits.has_priors and bool(family.traits.members)


def _stopped_early(pool: Pool, target: Target, steps: int) -> Fit:
    """The fit after some steps. At first all members add the same variance, in whatever units."""
    outputs, weights = target.centred, target.weights / target.weights.mean()
    sizes, count = _sizes(pool, target), len(outputs) + target.unseen
    # A wide kernel is mostly a constant, which adds no variance.
    ones = np.eye(1, len(outputs))[0] * math.sqrt(count) if target.unseen else np.ones(len(outputs))
    constant = np.outer(ones, ones).astype(np.float32)
    means = pool.stack.multiply(ones[None] / count)[:, 0] @ ones / count
    spreads = np.maximum(sizes - pool.candidates @ means, _LEAST_SPREAD * sizes)
    amounts = np.divide(1 / len(sizes), spreads, out=np.zeros(len(sizes)), where=sizes > 0)
    if not amounts.any():
        amounts = pool.shares
    noise = _FIRST_NOISE
    for _ in range(steps):
        # Single precision halves the time, and is ample for steps that are not meant to converge.
        gram: Floats = pool.gram(amounts).astype(float if target.unseen else np.float32)
        # Y is centred. Without a constant, its lack of a mean would pass for a lack of noise.
        gram += np.float32(amounts @ sizes) * constant
        precision = precision_of(gram, noise / weights.clip(None, _HEAVIEST)).astype(np.float64)
        coefficients = precision @ outputs
        fit = np.dot(coefficients, coefficients.T * count / np.vdot(coefficients, outputs))
        precision[-1, -1] *= 1 + target.unseen
        explained, spent = (
            amounts * (pool.candidates @ pool.stack.inner(m)) for m in (fit, precision)
        )
        amounts = amounts * growth(explained, spent)
        noise = next_noise(noise, *(m.diagonal() @ (1 / weights) for m in (fit, precision)))
        noise = max(noise, _LEAST_NOISE * float(amounts @ sizes))
    shares, ratio = amounts / amounts.sum(), noise / amounts.sum() * target.weights.mean()
    ridge = RidgeFit.of(pool.gram(shares), ratio / target.weights, outputs)
    entries, logs = count * outputs.shape[1], np.log(ridge.factor.diagonal())
    volume = outputs.shape[1] * (logs.sum() + target.unseen * logs[-1])
    value = -entries / 2 * (math.log(2 * math.pi * -ridge.value / entries) + 1) - volume
    return Fit(shares, float(value))


class _Process:
    """The likeliest process with one kernel.

    In the kernel's eigenvectors the covariance is diagonal. So the best scale has a closed form,
    and each ratio of noise to scale costs only a sum over the eigenvalues.
    """

    def __init__(self, gram: Floats, target: Target) -> None:
        from scipy.linalg import eigh
        from scipy.optimize import minimize_scalar

        self.roots = np.sqrt(target.weights)[:, None]
        weighted = self.roots * gram * self.roots.T
        values, self.axes = eigh(weighted.T, overwrite_a=True, check_finite=False, driver="evd")
        self.spectrum = values.clip(0)
        self.outputs = self.axes.T @ (self.roots * target.centred)
        self.energies = np.sum(self.outputs**2, axis=1)

        grid = _LOG_RATIOS + math.log(self.spectrum.mean() or 1.0)
        losses = [self._loss(log_ratio) for log_ratio in grid]
        at = int(np.argmin(losses))
        around = grid[max(at - 1, 0)], grid[min(at + 1, len(grid) - 1)]
        best = minimize_scalar(self._loss, bounds=around, method="bounded", options={"xatol": 1e-8})
        self.ratio = math.exp(best.x)
        self.scale = self._best_scale(self.ratio)
        self.value = float(self.outputs.shape[1] * np.log(self.roots).sum() - best.fun)

    def _best_scale(self, ratio: float) -> float:
        return float(np.sum(self.energies / (self.spectrum + ratio)) / self.outputs.size)

    def _loss(self, log_ratio: float) -> float:
        """Minus the log likelihood at the best scale."""
        ratio, (count, columns) = math.exp(log_ratio), self.outputs.shape
        fit = count * (math.log(2 * math.pi * self._best_scale(ratio)) + 1)
        return float(columns / 2 * (fit + np.log(self.spectrum + ratio).sum()))

    def slope(self) -> Floats:
        """The derivative in K. At their optimum, the change of scale and noise adds nothing."""
        spreads = np.sqrt(self.spectrum + self.ratio)
        half_inverse = self.roots * self.axes / spreads
        coefficients = half_inverse @ (self.outputs / spreads[:, None])
        inverse = half_inverse @ half_inverse.T
        fit = coefficients @ coefficients.T / self.scale
        return np.asarray((fit - self.outputs.shape[1] * inverse) / 2)
