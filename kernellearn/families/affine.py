"""K_lin: weighted sums of kernels whose weights sum to 1, and may be negative."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.families.base import Family, Maxima, Selection, Settings, Traits
from kernellearn.families.definiteness import spot_check
from kernellearn.families.gram_blocks import GramBlocks
from kernellearn.families.spectra import spectral_cone
from kernellearn.kernels.base import Combination, Kernel, require_kernels
from kernellearn.pairs.functional import LinearFunctional, mmd_functional
from kernellearn.pairs.resampled import ResampledFunctional
from kernellearn.runtime.runner import Runner
from kernellearn.runtime.threads import serial_blas
from kernellearn.samples import Floats, Sample, SampleLike, as_sample, pool
from kernellearn.solvers import modelling
from kernellearn.solvers.affine_program import AffineProgram

# A test's null values are certified to this share of their spread; on a few points, to `tol`.
_NULL_PRECISION = 0.01
_FEW_POINTS = 16
# On fewer points, BLAS threads spend longer waiting for each other than they save.
_MANY_POINTS = 3000


@dataclass(frozen=True)
class AffineHull(Family):
    """Σ λᵢ kᵢ with Σ λᵢ = 1, for all weights λ, of either sign, at which the sum is a kernel.

    Attributes:
        kernels: The members.
        psd: What "is a kernel" means. With "sample", the Gram matrix on the pooled points has no
            eigenvalue below -τ, where τ is 1e-8 times the members' mean diagonal entry: an SDP.
            With "everywhere", the sum is positive definite on the whole space, by Bochner's
            theorem. That takes Gaussian, Matérn and inverse multiquadric members, and Laplacians
            on the line, and holds no Gram matrix.
        max_norm: A bound on ‖λ‖₁. Nearly dependent members would otherwise get weights so large
            that rounding decides the answer.
        unlabeled: Further points, on which the kernel must be positive semidefinite together with
            the samples. They do not enter the MMD.
        constraints: A function from the cvxpy variable of the weights to a list of further convex
            constraints.
    """

    kernels: Sequence[Kernel]
    psd: str = "sample"
    _: KW_ONLY
    max_norm: float = 1e3
    unlabeled: SampleLike | None = field(default=None, compare=False)
    constraints: modelling.Constraints | None = None
    _unlabeled_key: Hashable = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        kernels = require_kernels("kernels", self.kernels)
        arguments.one_of("psd", self.psd, ["sample", "everywhere"])
        max_norm = arguments.real("max_norm", self.max_norm)
        if max_norm < 1:
            raise InputError(
                f"max_norm must be at least 1, since the weights sum to 1, got {self.max_norm!r}."
            )
        modelling.require_constraints(self.constraints)
        self._set(kernels=kernels, max_norm=max_norm)
        if self.unlabeled is not None:
            given = as_sample(self.unlabeled, "unlabeled")
            values = given.values.copy()
            cells = hashlib.sha256(values.data).digest() if given.is_numeric else tuple(values.flat)
            key = (given.names, values.shape, cells)
            self._set(unlabeled=Sample(values, names=given.names), _unlabeled_key=key)

    @property
    def traits(self) -> Traits:
        return Traits(
            self.kernels,
            lambda kernels: replace(self, kernels=kernels),
            signed=True,
            constrained=self.constraints is not None,
            depends_on_sample=self.psd == "sample",
        )

    def select(self, objective: LinearFunctional, settings: Settings) -> Selection:
        prepare = partial(self._program, runner=objective.runner)
        program, blocks = settings.remember(self, objective.points, prepare)
        gains = objective.evaluate(self.kernels)
        with serial_blas(len(objective.points) < _MANY_POINTS):
            best, solver = program.maximize(
                gains,
                settings.tol,
                objective.runner,
                settings.solver,
                allow_unbounded=settings.allow_unbounded,
            )
            if blocks:
                blocks.recheck(best.weights)
        binds = len(gains) > 1 and np.abs(best.weights).sum() >= 0.99 * self.max_norm
        status = "boundary" if binds else "interior"

        def selection(weights: Floats) -> Selection:
            kernel, value = Combination(self.kernels, weights.tolist()), float(gains @ weights)
            return Selection(kernel, value, weights.copy(), best.upper_bound, status, solver)

        others = [selection(weights) for weights in [best.weights, *program.feasible.first_known]]
        slack = settings.tol * float(np.abs(gains).max())
        return replace(others[0], value=best.value, alternatives=others, slack=slack)

    def select_each(self, resampled: ResampledFunctional, settings: Settings) -> Maxima:
        program, _ = self._program(resampled.points, Settings(), resampled.runner, for_test=True)
        sums = resampled.evaluate(self.kernels)
        # The weights sum to 1, so an offset that all members share passes through the maximum.
        offset = float(sums.offset[np.abs(sums.offset).argmin()])
        if np.abs(sums.rebased(offset).deviations).max() > np.abs(sums.values).max():
            offset = 0.0
        _, deviations, rounding = sums.rebased(offset)
        gains = np.ascontiguousarray(deviations.T)
        # Otherwise large weights would make something of a zero's rounding error.
        gains[(np.abs(gains + offset) <= rounding).all(axis=1)] = -offset
        precision = _NULL_PRECISION * (len(resampled.points) > _FEW_POINTS)
        with serial_blas(len(resampled.points) < _MANY_POINTS):
            values, weights = program.maximize_all(gains, settings.tol, precision, resampled.runner)
        return Maxima(values, np.abs(weights) @ rounding, offset)

    def representatives(self, points: Sample, count: int) -> list[Kernel]:
        spot_check(self.kernels, points)
        return list(self.kernels)

    def problem(self, x: SampleLike, y: SampleLike, *, estimator: str = "biased") -> Any:
        """The selection as a plain `cvxpy.Problem`, whose one variable holds the weights.

        Its value is the MMD². The SDP's matrices come whitened, which leaves the feasible weights
        as they are. With `psd="everywhere"` it is an LP over a fine grid of frequencies.
        """
        objective = mmd_functional(*pool(x, y), estimator)
        points = self._with_unlabeled(objective.points)
        if self.psd == "everywhere":
            blocks: Sequence[Floats] = [spectral_cone(self.kernels, points).rows]
        else:
            grams = GramBlocks(self.kernels, points, self.max_norm, Runner(), through_cvxpy=True)
            blocks = grams.whitened(grams.groups).blocks
        gains = objective.evaluate(self.kernels)
        return modelling.affine_problem(gains, blocks, self.max_norm, self.constraints)

    def repair(self, weights: Sequence[float], x: SampleLike, y: SampleLike) -> Combination:
        """The kernel of `weights`, shrunk towards equal ones until it is in the hull.

        A general solver meets the constraints of `problem` only to its own tolerance, which leaves
        a kernel that an SVM refuses as indefinite.
        """
        given = np.array(Combination(self.kernels, weights).weights)
        if abs(given.sum() - 1) > 0.01:
            raise InputError(f"weights must sum to about 1, got a sum of {given.sum():.3g}.")
        # This is the cone that `problem` poses, whose margins are exact.
        program, blocks = self._program(pool(x, y)[0], Settings("scs"), Runner())
        repaired = program.feasible.nearest_feasible(given)
        if blocks:
            blocks.recheck(repaired)
        return Combination(self.kernels, repaired.tolist())

    def _with_unlabeled(self, points: Sample) -> Sample:
        if self.unlabeled is None:
            return points
        return pool(points, points.match(self.unlabeled, "unlabeled", "x"))[0]

    def _program(
        self, points: Sample, settings: Settings, runner: Runner, *, for_test: bool = False
    ) -> tuple[AffineProgram, GramBlocks | None]:
        points, blocks = self._with_unlabeled(points), None
        if self.psd == "sample":
            scs = settings.solver == "scs"
            blocks = GramBlocks(self.kernels, points, self.max_norm, runner, through_cvxpy=scs)
        # A test makes hundreds of searches. With a user's constraints, rounds are dear and many.
        hold = for_test or self.constraints is not None
        with serial_blas(len(points) < _MANY_POINTS):
            cone = blocks.cone(hold=hold) if blocks else spectral_cone(self.kernels, points)

        def traces() -> Floats:
            return np.array([kernel.diag(points).mean() for kernel in self.kernels])

        return AffineProgram(cone, traces, self.max_norm, self.constraints), blocks
