"""Certified maxima over an affine hull's weights: for one set of gains, or for a test's many."""

from collections.abc import Callable
from functools import cache, cached_property, partial

import numpy as np

from kernellearn.errors import SolverError, UnboundedError
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats
from kernellearn.solvers import modelling, scs_route
from kernellearn.solvers.cones import Cone
from kernellearn.solvers.dense_cone import DenseCone
from kernellearn.solvers.feasible_set import ROUNDS, Bracket, FeasibleSet

# A problem is unbounded if its maximum keeps growing from the first of these bounds on ‖λ‖₁ to the
# second. At larger norms, rounding errors would stop the growth and so hide it.
_PROBE_NORMS = (1e3, 1e4)
# So many of a test's rows are bounded at once. Later batches gain from the cuts of earlier ones.
_BATCH = 64


class AffineProgram:
    """max gains · λ over the weights λ in `cone` with Σλ = 1, ‖λ‖₁ ≤ `max_norm`, and `constraints`.

    Args:
        traces: Gives the mean diagonal entry of each member's Gram matrix.
    """

    def __init__(
        self,
        cone: Cone,
        traces: Callable[[], Floats],
        max_norm: float,
        constraints: modelling.Constraints | None,
    ) -> None:
        self._traces, self._constraints = cache(traces), constraints
        self._condition = None
        if constraints is not None:
            self._condition = modelling.standard_form(constraints, len(cone.feasible_members))
        self.feasible = FeasibleSet(cone, max_norm, self._condition)

    def maximize(
        self,
        gains: Floats,
        tol: float,
        runner: Runner,
        solver: str = "auto",
        *,
        allow_unbounded: bool = False,
    ) -> tuple[Bracket, str]:
        """The best weights with their certificate, and the name of the method that found them.

        Args:
            tol: The gap to certify, relative to the largest of the gains and the maximum.
            allow_unbounded: Whether to accept a maximum that only `max_norm` keeps finite.
        """
        feasible, cone = self.feasible, self.feasible.cone
        name, rounds, propose = cone.name, ROUNDS, None
        if solver == "scs" and isinstance(cone, DenseCone):
            name, rounds = "scs", scs_route.ATTEMPTS
            propose = partial(scs_route.proposals, cone.blocks, feasible.radius, self._constraints)

        def note() -> str:
            return f"gap {_relative_gap(feasible.latest, gains):.1e}, wanted {tol:g}"

        wanted = _relative(tol, gains)
        steps = runner.track(iter(range(rounds)), "rounds", note=note)
        bracket = feasible.maximize(gains, wanted, steps, propose)
        if not allow_unbounded:
            self._require_bounded(bracket, gains, bracket.gap > wanted(bracket))
        if bracket.gap > wanted(bracket):
            raise _unfinished(bracket, gains, tol, name)
        return bracket, name

    def maximize_all(
        self, gains: Floats, tol: float, precision: float, runner: Runner
    ) -> tuple[Floats, Floats]:
        """For each row of `gains`, its maximum and feasible weights that come close to it.

        The first row is a test's observed statistic. All rows share their cuts, so a row's error
        depends on the rows before it, which could bias the p-value. Each row's bracket is
        therefore narrowed until it lies wholly above or below the first maximum. A row that is
        still undecided at `tol` is reported as a tie, which can only raise the p-value.

        Args:
            precision: The error allowed in the other maxima, as a share of the maxima's spread.
        """
        feasible = self.feasible
        first, _ = self.maximize(gains[0], tol, runner)
        brackets, width = [first], 0.0
        waiting: list[Bracket] = []

        def wanted(bracket: Bracket) -> float:
            undecided = bracket.value < first.value <= bracket.upper_bound
            return max(tight(bracket), min(width, bracket.gap / 30) if undecided else width)

        for number in runner.track(range(1, len(gains)), "resamples"):
            if number.bit_count() == 1:
                # A bracket is reported by its middle, so it may be twice as wide as the precision.
                spread = (gains[1:1000] @ feasible.known[-1000:].T).max(axis=1).std()
                width = 2 * precision * float(spread)
            tight = _relative(tol, gains[number])
            if not waiting:
                waiting = feasible.first_brackets(gains[number : number + min(number, _BATCH)])
            bracket = waiting.pop(0)
            if not bracket.gap <= wanted(bracket):
                bracket = feasible.maximize(gains[number], wanted)
            brackets.append(bracket)
            if bracket.gap > max(tight(bracket), width):
                self._require_bounded(bracket, gains[number], True)
                raise _unfinished(bracket, gains[number], tol, feasible.cone.name)
        weights, lower, upper = map(np.array, zip(*brackets, strict=True))
        largest = int(upper.argmax())
        self._require_bounded(brackets[largest], gains[largest], False)
        tied = (lower <= first.value) & (first.value <= upper)
        return np.where(tied, first.value, (lower + upper) / 2), weights

    def _require_bounded(self, bracket: Bracket, gains: Floats, unfinished: bool) -> None:
        large = np.abs(bracket.weights).sum() > min(self.feasible.radius, _PROBE_NORMS[0]) / 2
        if (large or unfinished) and self._is_unbounded(gains):
            traces = self._traces()
            raise UnboundedError(
                "The MMD has no maximum over this AffineHull: weight can move without end towards "
                "a member that exceeds the others, as 2 * k exceeds k. Their mean diagonal entries "
                f"run from {traces.min():.3g} to {traces.max():.3g}. Scale the kernels "
                "to equal traces, as with (1 / k.diag(points).mean()) * k, or use ConvexHull."
            )

    def _is_unbounded(self, gains: Floats) -> bool:
        """Whether the maximum and the best kernel's trace both keep up with the allowed norm.

        Weights can grow without limit only by adding a positive semidefinite matrix, which raises
        the trace. Nearly dependent members also use all the norm that they are allowed, but they
        leave the trace as it is.
        """
        traces = self._traces()
        if np.ptp(traces) <= 1e-9 * np.abs(traces).max():
            return False
        near, far = (probe.maximize(gains, _relative(1e-3, gains)) for probe in self._probes)
        added = [traces @ each.weights - traces.mean() for each in (near, far)]
        gained = [near.upper_bound - gains.mean(), far.value - gains.mean()]
        return bool(added[1] > 3 * abs(added[0]) and gained[1] > 3 * gained[0])

    @cached_property
    def _probes(self) -> list[FeasibleSet]:
        return [FeasibleSet(self.feasible.cone, radius, self._condition) for radius in _PROBE_NORMS]


def _unfinished(bracket: Bracket, gains: Floats, tol: float, name: str) -> SolverError:
    remedy = "Use solver='auto', raise" if name == "scs" else "Raise"
    return SolverError(
        f"The {name} solver stopped at a relative gap of {_relative_gap(bracket, gains):.2g}, "
        f"above tol={tol:g}: the maximum lies between {bracket.value:.9g} and "
        f"{bracket.upper_bound:.9g}. {remedy} tol, lower max_norm, or leave out nearly dependent "
        "kernels."
    )


def _relative_gap(bracket: Bracket, gains: Floats) -> float:
    return bracket.gap / _relative(1, gains)(bracket)


def _relative(tol: float, gains: Floats) -> Callable[[Bracket], float]:
    largest = float(np.abs(gains).max())
    return lambda bracket: tol * max(largest, abs(bracket.value))
