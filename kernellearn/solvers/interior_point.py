"""A primal-dual interior-point method for a few weights and one dense semidefinite condition.

A general conic solver treats each entry of an m × m matrix as a row, so an iteration costs it m⁶
operations. With K weights, Newton's equations reduce to a K × K system, at a cost of K m³. The
method is Mehrotra's predictor-corrector, with the direction of Helmberg, Rendl, Vanderbei and
Wolkowicz, "An interior-point method for semidefinite programming".
"""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.linalg import LinAlgError
from scipy.linalg import lapack

from kernellearn.samples import Floats
from kernellearn.solvers import conic

_ITERATIONS = 60


class Request(NamedTuple):
    """Maximise `gains @ weights` with Σ weights = 1 and ‖weights‖₁ ≤ `radius`, which is above 1.

    Attributes:
        gains: They should be of size 1.
        cuts: Rows c with c · weights ≥ 0, which all feasible weights meet.
        start: Feasible weights.
        gap: About how far `start` is from the optimum, in value.
        accuracy: The duality gap at which to stop.
    """

    gains: Floats
    radius: float
    cuts: Floats
    start: Floats
    gap: float
    accuracy: float


def maximize(request: Request, matrices: Floats) -> tuple[Floats, Floats, Floats]:
    """Solve `request` subject to Σ weightsᵢ matricesᵢ ⪰ 0, for matrices whose mean is the identity.

    Gives weights strictly inside the conditions, and the multipliers of the semidefinite one and
    of the cuts. They prove nothing by themselves: if rounding stops the method, they are its last
    iterate.
    """
    gains, radius, cuts, start, gap, accuracy = request
    count, gap = len(gains), min(gap, 3)
    ball = conic.norm_at_most(radius, count)
    flat, rows = matrices.reshape(count, -1), np.vstack([cuts, ball.rows])
    on_auxiliary = np.vstack([np.zeros(cuts.shape), ball.auxiliary])
    steps = conic.balanced_steps(np.vstack([flat.T, rows]))
    # The start is moved towards equal weights, to keep it about as far from the boundary as it is
    # from the optimum. A start that rounding has left outside is moved all the way.
    for share in (gap / 3, 1):
        origin = start + share * (1 / count - start)
        negative = np.maximum(-origin, 0) / radius
        auxiliary = negative + ((1 - 1 / radius) / 2 - negative.sum()) / (count + 1)
        with contextlib.suppress(LinAlgError):
            # The variables are the steps from the origin, and then the ball's auxiliary variables.
            iterate = _Iterate(
                np.concatenate([(gains - gains.mean()) @ steps, np.zeros(count)]),
                (origin @ flat).reshape(matrices.shape[1:]),
                (steps.T @ flat).reshape(-1, *matrices.shape[1:]),
                rows @ origin + on_auxiliary @ auxiliary,
                np.hstack([rows @ steps, on_auxiliary]),
                max(gap, share),
            )
            break
    with contextlib.suppress(LinAlgError):
        for _ in range(_ITERATIONS):
            if iterate.advance() <= accuracy:
                break
        iterate.correct_multipliers()
    weights = origin + steps @ iterate.variables[: count - 1]
    return weights, iterate.dual, iterate.multipliers[: len(cuts)]


class _Direction(NamedTuple):
    """A change in the variables, and what goes with it in each of an iterate's other parts."""

    variables: Floats
    matrix: Floats
    dual: Floats
    slacks: Floats
    multipliers: Floats


class _Iterate:
    """A point of: max gains · y with S = constant + Σ yⱼ matricesⱼ ⪰ 0 and slacks + rows @ y ≥ 0.

    S and its multiplier Z both become singular at the optimum. So they are held as a frame T with
    TᵀST = I, and the matrix T⁻¹ZT⁻ᵀ, which stays near a multiple of the identity.

    Args:
        centre: The first product of each slack and its multiplier.
    """

    def __init__(
        self,
        gains: Floats,
        constant: Floats,
        matrices: Floats,
        slacks: Floats,
        rows: Floats,
        centre: float,
    ) -> None:
        self._gains, self._matrices, self._slacks, self._rows = gains, matrices, slacks, rows
        self._flat, self._identity = matrices.reshape(len(matrices), -1), np.eye(len(constant))
        if slacks.min() <= 0:
            raise LinAlgError
        self._frame = _inverse(_cholesky(constant))
        self._dual, self.multipliers = centre * self._identity, centre / slacks
        self.variables = np.zeros(len(gains))
        self._residual = float(np.linalg.norm(self._lifted(self._dual, self.multipliers)))

    @property
    def dual(self) -> Floats:
        """Z."""
        return self._frame @ self._dual @ self._frame.T

    def advance(self) -> float:
        """Take one step. Gives the duality gap, and what the multipliers' error may add to it."""
        dual, identity = self._dual, self._identity
        slacks, multipliers = self._slacks, self.multipliers
        size, root = len(dual), _cholesky(dual)
        direction = self._newton(root)

        def lengths(step: _Direction, primal: float, dual: float, share: float) -> list[float]:
            """How far the two sides may go, given the lowest eigenvalues of their changes."""
            primal = min(primal, (step.slacks / slacks).min())
            dual = min(dual, (step.multipliers / multipliers).min())
            return [share / max(-lowest, share) for lowest in (primal, dual)]

        # The predictor aims straight at the optimum. How far it gets says how bold to be.
        step = direction(self._gains, 0, 0)
        values = _eigenvalues(step.matrix)
        forward, back = lengths(step, values[0], -1 - values[-1], 1)
        gap = dual.trace() + slacks @ multipliers
        predicted = float(np.vdot(identity + forward * step.matrix, dual + back * step.dual))
        predicted += float(
            (slacks + forward * step.slacks) @ (multipliers + back * step.multipliers)
        )
        centre = min(predicted / gap, 1) ** 2 * gap / (size + len(slacks))
        aim = centre * identity - step.matrix @ step.dual
        aims = (centre - step.slacks * step.multipliers) / slacks

        step, unroot = direction(self._lifted(aim, aims), aim, aims), _inverse(root)
        lowest = _eigenvalues(step.matrix)[0], _eigenvalues(unroot.T @ step.dual @ unroot)[0]
        forward, back = lengths(step, *lowest, 0.9 + 0.09 * min(forward, back))
        upper = _cholesky(identity + forward * step.matrix)
        self._frame = self._frame @ _inverse(upper)
        self._dual = upper @ (dual + back * step.dual) @ upper.T
        self._slacks = slacks + forward * step.slacks
        self.multipliers = multipliers + back * step.multipliers
        self.variables = self.variables + forward * step.variables
        self._residual *= 1 - back
        unexplained = self._residual * (1 + np.linalg.norm(self.variables))
        return float(self._dual.trace() + self._slacks @ self.multipliers + unexplained)

    def correct_multipliers(self) -> None:
        """Remove the rest of the multipliers' error, which a bound would multiply by the radius."""
        dual, multipliers = self._dual, self.multipliers
        step = self._newton(_cholesky(dual))(self._lifted(dual, multipliers), dual, multipliers)
        self._dual, self.multipliers = (
            dual + step.dual,
            np.maximum(multipliers + step.multipliers, 0),
        )

    def _newton(
        self, root: Floats
    ) -> Callable[[Floats, Floats | float, Floats | float], _Direction]:
        """A solver of Newton's equations, given the Cholesky factor of the multiplier.

        It takes the Lagrangian's gradient at the multipliers that are aimed at, and then those.
        """
        frame, dual, rows, multipliers = self._frame, self._dual, self._rows, self.multipliers
        moving, ratios = len(self._matrices), multipliers / self._slacks
        scaled = (frame.T @ self._matrices @ (frame @ root.T)).reshape(moving, -1)
        hessian = rows.T * ratios @ rows
        hessian[:moving, :moving] += scaled @ scaled.T
        factor = _cholesky(hessian)

        def direction(gradient: Floats, aim: Floats | float, aims: Floats | float) -> _Direction:
            change = lapack.dpotrs(factor, gradient)[0]
            matrix = frame.T @ (change[:moving] @ self._flat).reshape(dual.shape) @ frame
            product, linear = aim - matrix @ dual, rows @ change
            towards = (product + product.T) / 2 - dual
            return _Direction(change, matrix, towards, linear, aims - ratios * linear - multipliers)

        return direction

    def _lifted(self, dual: Floats, multipliers: Floats) -> Floats:
        """The Lagrangian's gradient, which is 0 at feasible multipliers."""
        gradient = self._gains + multipliers @ self._rows
        gradient[: len(self._flat)] += self._flat @ (self._frame @ dual @ self._frame.T).ravel()
        return gradient


# On matrices this small, NumPy's own wrappers would take longer than the arithmetic.
def _cholesky(matrix: Floats) -> Floats:
    """The upper triangular U with UᵀU = `matrix`."""
    return _checked(*lapack.dpotrf(matrix))


def _inverse(upper: Floats) -> Floats:
    return _checked(*lapack.dtrtri(upper))


def _eigenvalues(matrix: Floats) -> Floats:
    return _checked(*lapack.dsyev(matrix, compute_v=False)[::2])


def _checked(result: Floats, failure: int) -> Floats:
    if failure or not np.isfinite(result.flat[-1]):
        raise LinAlgError
    return result
