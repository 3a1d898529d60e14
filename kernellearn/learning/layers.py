"""One layer of a model: a hull with priors is learned by the loop, and its process conditioned."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kernellearn.families.base import Family, Settings
from kernellearn.families.convex import ConvexHull
from kernellearn.kernels.base import Combination, Kernel
from kernellearn.learning.loop import best_mixture
from kernellearn.objectives.base import Mixer
from kernellearn.objectives.evidence import Evidence
from kernellearn.objectives.refinement import Refinement
from kernellearn.objectives.target import Target
from kernellearn.objectives.warp import Warp
from kernellearn.regression.process import Posterior
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample

# Outputs are on a scale of 1. Those that vary by less than this have nothing to teach.
_FLAT = 1e-12


@dataclass(frozen=True)
class _UnderWarp(Evidence):
    """The evidence, at the best power of a `warp` too."""

    warp: Warp | None = None

    def own_mixer(self, hull: Family, points: Sample, target: Target, runner: Runner) -> Mixer:
        return Refinement(hull.traits, points, target, runner, self.warp)


class Learned(NamedTuple):
    """A process for the outputs under a `warp`.

    Attributes:
        weights: The part of the kernel's weight that each of the hull's members has.
        noise: Its variance at a row of weight 1.
    """

    process: Posterior
    weights: Floats
    noise: float
    warp: Warp | None


def learn_process(
    members: Sequence[Family],
    points: Sample,
    outputs: Floats,
    weights: Floats,
    runner: Runner,
    warp: Warp | None = None,
    some: Indices | slice = slice(None),
) -> Learned | None:
    """The process whose kernel is learned on `some` rows; None if their outputs are constant."""
    y, shares = outputs[some], weights[some]
    if np.ptp(y, axis=0).max() < _FLAT:
        return None
    warp = warp and warp.fitted_to(y)
    target = Target(y, y - np.average(y, axis=0, weights=shares), shares, None)
    problem = ConvexHull(members), points[some], target, _UnderWarp(warp=warp)
    best = best_mixture(*problem, Settings(tol=1e-4), runner.local(), lambda *_: None)
    scale, noise = best.parameters["scale"], best.parameters["noise"]
    warp = best.parameters.get("warp")
    warped = warp(outputs) if warp else outputs
    process = Posterior.of(scale * best.kernel, points, warped, noise / weights)
    return Learned(process, scale * best.weights, noise, warp)


def summed(parts: Sequence[tuple[Kernel, Floats]]) -> tuple[Kernel, Floats]:
    """The sum of some kernels, each with its members' weights, scaled so that those sum to 1."""
    weights = np.sum([own for _, own in parts], axis=0)
    amounts, terms = zip(*(term for kernel, _ in parts for term in kernel.terms()), strict=True)
    return Combination(
        terms, [amount / weights.sum() for amount in amounts]
    ), weights / weights.sum()
