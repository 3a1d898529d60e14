"""What an objective is."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from kernellearn.errors import InputError
from kernellearn.families.base import Family, Selection
from kernellearn.kernels.base import Kernel
from kernellearn.objectives.pool import Pool
from kernellearn.objectives.target import Target
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.slope import ByMember, Slope
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample
from kernellearn.solvers import ascent


@dataclass(frozen=True)
class Fit:
    """The best mixture of a pool, and the question for the hull that follows from it.

    The question is: how large can the functional `slope` be on the hull? `ceiling` turns the answer
    into a bound on the objective. For a concave objective, `slope` is its derivative and `ceiling`
    follows the tangent. `Margin` takes both from the SVM's dual. `Alignment` asks about a residual,
    and has its bound as soon as the answer is 0 or less.

    Attributes:
        shares: One for each candidate.
        value: The objective at the mixture.
        slope: A kernel of the hull can improve the mixture only if this functional is larger
            there than its `height`, which it has at the mixture. None ends the learning.
        ceiling: The most that the objective can reach, given the most that `slope` can. For an
            objective that does not certify, it is only an estimate.
        rounding: The error of `value`, below which no gap can be closed.
        described: What `Objective.describe` would say of the mixture, if that is known already.
    """

    shares: Floats
    value: float
    slope: LinearFunctional | None = None
    height: float = 0.0
    ceiling: Callable[[float], float] = lambda _: math.inf
    rounding: float = 0.0
    described: Mapping[str, Any] | None = None

    @classmethod
    def under_tangent(
        cls,
        shares: Floats,
        value: float,
        slope: LinearFunctional,
        height: float,
        rounding: float = 0.0,
    ) -> "Fit":
        """The fit of a concave objective, which nowhere exceeds its tangent."""
        return cls(shares, value, slope, height, lambda most: value + most - height, rounding)


class Mixer(Protocol):
    """What the loop of learning needs: a place for the hull's answers, and their best mixture."""

    def first_questions(self) -> list[LinearFunctional]:
        """The functionals whose best kernels to start with."""

    def add(self, selections: Sequence[Selection]) -> int:
        """Take in those of the hull's answers that are new, and say how many they are."""

    def reweigh(self, tol: float) -> Fit:
        """The best mixture so far, and the next question."""

    def answer(self, fit: Fit, bound: float, tol: float) -> Selection:
        """The latest `fit` as the hull's best kernel."""


class Objective(ABC):
    """A number that says how well a kernel suits a target. `learn_kernel` maximises it.

    A subclass defines `value` and `slope`, and then works over every family. Both get the Gram
    matrix, which they must not change, and a target whose `centred` is the matrix Y.

    Attributes:
        concave: Set it if `value` is concave in the Gram matrix. Over a hull, the result then
            comes with a proven bound; otherwise its status is "local".
        unit_diagonal: Set it if a merely larger kernel would score better. Every member is then
            scaled to a mean diagonal of 1.
    """

    concave: ClassVar[bool] = False
    unit_diagonal: ClassVar[bool] = False
    # The cost of one value on n rows is about 15 n² + `cubic_cost` n³ nanoseconds.
    cubic_cost: ClassVar[float] = 0.03

    @abstractmethod
    def value(self, gram: Floats, target: Target) -> float:
        """The objective at the kernel with this Gram matrix."""

    @abstractmethod
    def slope(self, gram: Floats, target: Target) -> Floats:
        """The derivative of `value` in each entry of the Gram matrix, as a matrix of that shape."""

    def value_and_slope(self, gram: Floats, target: Target) -> tuple[float, Floats]:
        """Both, with the slope symmetric. Override it where the two share their work."""
        value, slope = self.checked_value(gram, target), np.asarray(self.slope(gram, target), float)
        if slope.shape != gram.shape or not np.isfinite(slope).all():
            raise InputError(
                f"{type(self).__name__}.slope must return finite numbers in the Gram matrix's "
                f"shape, {gram.shape}, but it returned the shape {slope.shape}, or NaN or infinity."
            )
        return value, (slope + slope.T) / 2

    def checked_value(self, gram: Floats, target: Target) -> float:
        """`value`, which must be a number. Minus infinity rules a kernel out."""
        value = np.asarray(self.value(gram, target), float)
        if value.size != 1 or not value.item() < math.inf:
            raise InputError(
                f"{type(self).__name__}.value must return one finite number, got {value!r:.60}. "
                "Guard it against singular and constant Gram matrices."
            )
        return float(value.item())

    @property
    def certifies(self) -> bool:
        """Whether the ceilings of its fits are proven."""
        return self.concave

    def check(self, family: Family, target: Target) -> None:  # noqa: B027
        """Refuse a family or a target under which this objective has no meaning."""

    def check_rounding(  # noqa: B027
        self, kernels: Iterable[Kernel], points: Sample, target: Target, tol: float
    ) -> None:
        """Refuse kernels whose values, and so any bound on them, rounding has spoilt."""

    def as_functional(
        self, points: Sample, target: Target, runner: Runner
    ) -> LinearFunctional | None:
        """The objective itself, if it is linear in the kernel. One question then settles it."""
        return None

    def on_sketch(self, target: Target) -> "Objective | None":
        """What gives this objective's values on a `learning.sketch`, if anything does."""
        return None

    def matrices(self, family: Family, target: Target) -> int:
        """How many arrays of the Gram matrix's size it holds at once."""
        return 6

    def describe(self, gram: Callable[[], Floats], target: Target) -> Mapping[str, Any]:
        """What the objective has fitted beside the kernel, whose Gram matrix is `gram()`."""
        return {}

    def own_mixer(
        self, hull: Family, points: Sample, target: Target, runner: Runner
    ) -> Mixer | None:
        """What weighs this hull's answers, if a `Pool` of their Gram matrices is not to."""
        return None

    def first_questions(self, pool: Pool, target: Target) -> list[LinearFunctional]:
        """The functionals whose best kernels the pool starts with."""
        points, runner = pool.stack.points, pool.stack.runner
        if pool.complete:
            # Such a hull lists all its members with any answer, so the question may be empty.
            return [ByMember.of(points, np.zeros(len(pool.members)), runner)]
        # The inner product with YYᵀ is large for kernels under which like rows are similar.
        outputs = target.weights[:, None] * target.centred
        return [Slope.of(points, outputs @ outputs.T, runner)]

    def reweigh(self, pool: Pool, target: Target, tol: float) -> Fit:
        """The pool's best mixture, and the next question. Override it where ascent is too slow."""
        if len(pool.shares) == 1:
            return self.fit_at(pool, pool.shares, target)
        # The ascent moves each candidate's part of the mixture's trace. In the shares themselves,
        # a large candidate would swamp the small ones.
        sizes = pool.sizes()

        def shares_at(parts: Floats) -> Floats:
            return parts / sizes / float(np.sum(parts / sizes))

        def tangent(parts: Floats) -> tuple[float, Floats]:
            shares = shares_at(parts)
            value, slope = self.value_and_slope(pool.gram(shares), target)
            rises = pool.candidates @ pool.stack.inner(slope)
            rises -= shares @ rises
            pool.report(value, value + rises.max() if self.concave else math.inf)
            return value, rises / sizes * (shares @ sizes)

        is_first = np.ptp(pool.shares) == 0
        start = pool.shares if is_first else pool.shares * sizes / (pool.shares @ sizes)
        value, gradient = tangent(start)
        scale = min(np.abs(gradient).max(), abs(value) or math.inf) or 1.0
        best = ascent.simplex_ascent(
            tangent, start, scale=scale, tol=min(tol * abs(value) / scale, 1e-2)
        )
        return self.fit_at(pool, shares_at(best.place), target)

    def fit_at(self, pool: Pool, shares: Floats, target: Target) -> Fit:
        """The fit at a mixture, with the objective's own slope there as the question."""
        value, slope = self.value_and_slope(pool.gram(shares), target)
        at_terms, weights = pool.stack.inner(slope), shares @ pool.candidates
        rounding = 1e-9 * float(np.abs(weights) @ np.abs(at_terms))
        functional = pool.functional(slope, at_terms)
        return Fit.under_tangent(shares, value, functional, float(weights @ at_terms), rounding)
