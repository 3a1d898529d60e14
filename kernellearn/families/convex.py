"""K_con: mixtures of kernels, with weights that are at least 0 and sum to 1."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.families.base import Family, Maxima, Selection, Settings, Traits
from kernellearn.families.definiteness import spot_check
from kernellearn.families.single import as_family
from kernellearn.kernels.base import Combination, Kernel
from kernellearn.pairs.functional import LinearFunctional, mmd_functional
from kernellearn.pairs.resampled import ResampledFunctional, ResampledValues
from kernellearn.samples import Floats, Sample, SampleLike, pool
from kernellearn.solvers import modelling
from kernellearn.solvers.simplex import capped_maximum, constrained_maximum

# Gives the best weights for some gains, and an upper bound on their value.
_Program = Callable[[Floats], tuple[Floats, float]]


@dataclass(frozen=True)
class ConvexHull(Family):
    """Σ λᵢ kᵢ with λᵢ ≥ 0 and Σ λᵢ = 1.

    MMD² is linear in the kernel, so the best mixture is the best member, unless the weights are
    capped or constrained.

    Attributes:
        members: Kernels or families. A family takes part with its own best kernel.
        max_weight: A cap on each weight, which spreads the mixture over several members.
        constraints: A function from the cvxpy variable of the weights to a list of further convex
            constraints.
    """

    members: Sequence[Kernel | Family]
    max_weight: float = 1.0
    _: KW_ONLY
    constraints: modelling.Constraints | None = None

    def __post_init__(self) -> None:
        members = tuple(self.members) if isinstance(self.members, Iterable) else ()
        if not members:
            raise InputError(
                f"members must be a list of one or more kernels or families, got {self.members!r}."
            )
        for at, member in enumerate(members):
            as_family(member, f"members[{at}]")
        cap = arguments.positive("max_weight", self.max_weight)
        if cap * len(members) < 1 - 1e-12:
            raise InputError(
                f"max_weight={cap:g} is too small for {len(members)} weights to sum to 1. Raise it "
                f"to 1/{len(members)} at least, or add members."
            )
        modelling.require_constraints(self.constraints)
        self._set(members=members, max_weight=cap)

    @property
    def traits(self) -> Traits:
        inner = [as_family(member).traits for member in self.members]
        return Traits(
            self.members,
            lambda members: replace(self, members=members),
            capped=self.max_weight < 1,
            constrained=self.constraints is not None,
            depends_on_sample=any(traits.depends_on_sample for traits in inner),
            memorizes=any(traits.memorizes for traits in inner),
            reads_tables=any(traits.reads_tables for traits in inner),
            # Weights that follow their priors could break a cap or a constraint.
            has_priors=any(traits.has_priors for traits in inner)
            and self.max_weight >= 1
            and self.constraints is None,
        )

    def select(self, objective: LinearFunctional, settings: Settings) -> Selection:
        program = settings.remember(self, objective.points, self._prepare)
        members = self._member_selections(objective, settings)
        gains = np.array([member.value for member in members])
        bounds = np.array([member.upper_bound for member in members])
        weights, upper_bound = program(gains)
        if (bounds > gains).any():
            proven = np.isfinite(bounds).all()
            upper_bound = max(upper_bound, program(bounds)[1]) if proven else math.inf
        at_limit = np.array([member.status == "boundary" for member in members])
        # Unless the weights are restricted, each member's kernels belong to the hull.
        free = self.max_weight >= 1 and self.constraints is None
        alternatives = [
            replace(found, weights=corner, alternatives=())
            for member, corner in zip(members, np.eye(len(members)), strict=True)
            for found in (member, *member.alternatives)
            if free
        ]
        return Selection(
            kernel=_mix([member.kernel for member in members], weights),
            value=float(weights @ gains),
            weights=weights,
            upper_bound=upper_bound,
            status="boundary" if (weights[at_limit] > 1e-9).any() else "interior",
            solver="clarabel" if self.constraints else "maximum" if free else "sort",
            parameters=members[weights.argmax()].parameters,
            alternatives=alternatives,
            slack=max(settings.tol * np.abs(gains).max(), *(member.slack for member in members)),
        )

    def select_each(self, resampled: ResampledFunctional, settings: Settings) -> Maxima:
        program = self._prepare(resampled.points, settings)
        members = self._member_maxima(resampled, settings)
        # The weights sum to 1, so any offset passes through the maximum. That of the member which
        # usually wins is taken, since the values that matter then keep all their digits.
        offset = float(members.offset[np.median(members.values, axis=1).argmax()])
        deviations, rounding = (part.T for part in members.rebased(offset)[1:])
        if self.constraints is None:
            weights = capped_maximum(deviations, self.max_weight)
        else:
            solved = [program(gains) for gains in resampled.runner.track(deviations, "resamples")]
            weights = np.array([best for best, _ in solved])
            gaps = np.array([bound for _, bound in solved]) - np.vecdot(weights, deviations)
            rounding += np.abs(gaps)[:, None]
        return Maxima(np.vecdot(weights, deviations), np.vecdot(weights, rounding), offset)

    def representatives(self, points: Sample, count: int) -> list[Kernel]:
        lists = [as_family(member).representatives(points, count) for member in self.members]
        typical = [kernels[len(kernels) // 2] for kernels in lists]
        program = self._prepare(points, Settings())
        mixtures = []
        for at, kernels in enumerate(lists):
            weights, _ = program(np.eye(len(lists))[at])
            mixtures += [_mix([*typical[:at], k, *typical[at + 1 :]], weights) for k in kernels]
        return mixtures

    def problem(self, x: SampleLike, y: SampleLike, *, estimator: str = "biased") -> Any:
        """The selection as a plain `cvxpy.Problem`, whose one variable holds the weights."""
        objective = mmd_functional(*pool(x, y), estimator)
        spot_check(self._kernels, objective.points)
        gains = np.array([best.value for best in self._member_selections(objective, Settings())])
        return modelling.convex_problem(gains, self.max_weight, self.constraints)

    @property
    def _kernels(self) -> list[Kernel]:
        return [member for member in self.members if isinstance(member, Kernel)]

    def _prepare(self, points: Sample, settings: Settings) -> _Program:
        """Check the members on these points, and set up the program for their weights."""
        spot_check(self._kernels, points)
        if self.constraints is not None:
            condition = modelling.standard_form(self.constraints, len(self.members))
            return lambda gains: constrained_maximum(
                gains, self.max_weight, condition, settings.tol
            )

        def greedy(gains: Floats) -> tuple[Floats, float]:
            weights = capped_maximum(gains, self.max_weight)
            return weights, float(weights @ gains)

        return greedy

    def _member_selections(
        self, objective: LinearFunctional, settings: Settings
    ) -> list[Selection]:
        values = iter(objective.evaluate(self._kernels).tolist() if self._kernels else ())
        return [
            member.select(objective, settings)
            if isinstance(member, Family)
            else Selection.only(member, next(values))
            for member in self.members
        ]

    def _member_maxima(self, resampled: ResampledFunctional, settings: Settings) -> ResampledValues:
        """A row of maxima for each member. Plain kernels share their passes over the pairs."""
        plain = iter(Maxima.of_each(resampled.evaluate(self._kernels)) if self._kernels else ())
        return Maxima.stacked(
            [
                member.select_each(resampled, settings)
                if isinstance(member, Family)
                else next(plain)
                for member in self.members
            ]
        )


def _mix(kernels: Sequence[Kernel], weights: Floats) -> Kernel:
    if np.count_nonzero(weights) == 1:
        return kernels[int(weights.argmax())]
    return Combination(kernels, weights.tolist())
