"""The marginal likelihood of a Gaussian process."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from kernellearn import arguments
from kernellearn.objectives.base import Fit, Objective
from kernellearn.objectives.pool import Pool
from kernellearn.objectives.target import Target
from kernellearn.samples import Floats
from kernellearn.solvers.evidence import growth, next_noise, precision_of
from kernellearn.solvers.ridge import RidgeFit

# The logarithms of the noise's variance that are tried, as shares of the kernel's mean diagonal.
_LOG_RATIOS = np.linspace(-8, 8, 49) * math.log(10)
# Early stopping starts from this share of noise. The others keep single precision sound.
_FIRST_NOISE, _LEAST_NOISE, _LEAST_SPREAD, _HEAVIEST = 0.3, 1e-4, 1e-3, 30


@dataclass(frozen=True)
class Evidence(Objective):
    """The log likelihood of Y's columns under N(0, scale·K + noise·I), at the best of both numbers.

    The result's `parameters` holds them, as "scale" and "noise". A row's weight divides its noise.
    The objective is not concave, so a result is "local".

    Attributes:
        steps: Over a plain `ConvexHull` of kernels, stop after so many multiplicative steps from
            equal variances. That is quicker, and predicts better than the optimum, which overfits.
            The noise, too, stays where the steps leave it, and is not reported. None, or any other
            family, goes on to an optimum.
    """

    cubic_cost: ClassVar[float] = 0.3

    steps: int | None = None

    def __post_init__(self) -> None:
        if self.steps is not None:
            object.__setattr__(self, "steps", arguments.integer("steps", self.steps, least=0))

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

    def reweigh(self, pool: Pool, target: Target, tol: float) -> Fit:
        if self.steps is None or not pool.complete:
            return super().reweigh(pool, target, tol)
        return _stopped_early(pool, target, self.steps)


def _stopped_early(pool: Pool, target: Target, steps: int) -> Fit:
    """The fit after some steps. At first all members add the same variance, in whatever units."""
    outputs, weights = target.centred, target.weights / target.weights.mean()
    sizes = pool.candidates @ pool.term_sizes()
    # A wide kernel is mostly a constant, which adds no variance.
    means = pool.stack.inner(np.broadcast_to(len(outputs) ** -2.0, (len(outputs),) * 2))
    spreads = np.maximum(sizes - pool.candidates @ means, _LEAST_SPREAD * sizes)
    amounts = np.divide(1 / len(sizes), spreads, out=np.zeros(len(sizes)), where=sizes > 0)
    if not amounts.any():
        amounts = pool.shares
    noise = _FIRST_NOISE
    for _ in range(steps):
        # Single precision halves the time, and is ample for steps that are not meant to converge.
        gram = pool.gram(amounts).astype(np.float32)
        # Y is centred. Without a constant, its lack of a mean would pass for a lack of noise.
        gram += amounts @ sizes
        precision = precision_of(gram, noise / weights.clip(None, _HEAVIEST)).astype(np.float64)
        coefficients = precision @ outputs
        fit = np.dot(coefficients, coefficients.T * len(outputs) / np.vdot(coefficients, outputs))
        explained, spent = (
            amounts * (pool.candidates @ pool.stack.inner(m)) for m in (fit, precision)
        )
        amounts = amounts * growth(explained, spent)
        noise = next_noise(noise, *(m.diagonal() @ (1 / weights) for m in (fit, precision)))
        noise = max(noise, _LEAST_NOISE * float(amounts @ sizes))
    shares, ratio = amounts / amounts.sum(), noise / amounts.sum() * target.weights.mean()
    ridge = RidgeFit.of(pool.gram(shares), ratio / target.weights, outputs)
    scale = -ridge.value / outputs.size
    volume = outputs.shape[1] * np.log(ridge.factor.diagonal()).sum()
    value = -outputs.size / 2 * (math.log(2 * math.pi * scale) + 1) - volume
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
