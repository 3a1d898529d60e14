"""The linear relaxation of an affine hull: its cuts so far, kept warm in HiGHS."""

from typing import NamedTuple

import highspy
import numpy as np

from kernellearn.samples import Floats, Indices

# HiGHS takes no tolerance below 1e-10, so the costs are scaled up to get a finer one.
_TOLERANCE = 1e-10
_COST_SCALE = 1e3
_ROUNDING = 4 * np.finfo(np.float64).eps


class Vertex(NamedTuple):
    """The relaxation's best weights, and a bound on the value of all that meet the cuts."""

    weights: Floats
    upper_bound: float


class Relaxation:
    """max gains · λ subject to Σλ = 1, ‖λ‖₁ ≤ radius and cuts · λ ≥ 0.

    HiGHS's variables are λ's positive and negative parts. It holds only the cuts that have
    mattered lately, and is handed others when they are violated.
    """

    def __init__(self, count: int) -> None:
        self.cuts = np.zeros((0, count))
        self._held = np.zeros(0, np.intp)
        self._columns = np.arange(2 * count, dtype=np.int32)
        self._highs = highs = highspy.Highs()
        for option, value in {
            "output_flag": False,
            "presolve": "off",
            "primal_feasibility_tolerance": _TOLERANCE,
            "dual_feasibility_tolerance": _TOLERANCE,
            "small_matrix_value": 1e-12,
            "simplex_scale_strategy": 0,
            "simplex_iteration_limit": 200 * count,
        }.items():
            highs.setOptionValue(option, value)
        highs.addVars(2 * count, np.zeros(2 * count), np.full(2 * count, np.inf))
        highs.addRow(1, 1, 2 * count, self._columns, np.repeat([1.0, -1.0], count))
        highs.addRow(0, 1, 2 * count, self._columns, np.ones(2 * count))

    def add(self, cuts: Floats) -> None:
        """Remember more cuts."""
        self.cuts = np.vstack([self.cuts, cuts])

    def relevant(self, weights: Floats, count: int) -> Floats:
        """The `count` cuts that leave `weights` the least room, and the `count` newest."""
        places = np.argsort(self.cuts @ weights)[:count]
        return self.cuts[np.union1d(places, np.arange(len(self.cuts))[-count:])]

    def maximize(self, gains: Floats, radius: float, norm_penalty: float, guess: Floats) -> Vertex:
        """Solve the LP for `gains` of size 1.

        Args:
            norm_penalty: The most value to give up for weights of smaller norm. Without it,
                repeated kernels would get huge weights of opposite signs.
            guess: Weights near the answer. The cuts that are tightest at them are tried first.
        """
        count = len(gains)
        costs = _COST_SCALE * (np.concatenate([-gains, gains]) + norm_penalty / radius)
        self._highs.changeColsCost(2 * count, self._columns, costs)
        self._highs.changeRowBounds(1, 0, radius)
        room = self.cuts @ guess
        room[self._held] = np.inf
        self._hold(np.argsort(room)[: min(8 * count, len(room) - len(self._held))])
        while True:
            weights, multipliers = self._run()
            room = self.cuts @ weights
            room[self._held] = 0
            violated = np.flatnonzero(room < -_TOLERANCE / 10)
            if not len(violated):
                break
            self._hold(violated[np.argsort(room[violated])[: 6 * count]])
        bound = dual_bound(gains, self.cuts[self._held], multipliers, radius)
        if len(self._held) > 16 * count:
            self._release(weights, 4 * count)
        return Vertex(weights, float(bound))

    def _run(self) -> tuple[Floats, Floats]:
        self._highs.run()
        if self._highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            # The warm basis has become singular. Should this fail too, the bound is only looser.
            self._highs.clearSolver()
            self._highs.run()
        solution = self._highs.getSolution()
        positive, negative = np.reshape(solution.col_value, (2, -1))
        return positive - negative, np.maximum(solution.row_dual[2:], 0) / _COST_SCALE

    def _hold(self, places: Indices) -> None:
        rows, width = self.cuts[places], len(self._columns)
        entries = np.arange(len(rows) * width, dtype=np.int32)
        self._highs.addRows(
            len(rows),
            np.zeros(len(rows)),
            np.full(len(rows), np.inf),
            len(entries),
            entries[::width].copy(),
            entries % width,
            np.hstack([rows, -rows]).ravel(),
        )
        self._held = np.concatenate([self._held, places])

    def _release(self, weights: Floats, keep: int) -> None:
        slack = np.sort(np.argsort(self.cuts[self._held] @ weights)[keep:])
        self._highs.deleteRows(len(slack), (slack + 2).astype(np.int32))
        self._held = np.delete(self._held, slack)


def dual_bound(gains: Floats, cuts: Floats, multipliers: Floats, radius: float) -> Floats:
    """A bound that holds for any multipliers of at least 0, however a solver came by them.

    Adding multiples of cuts to the gains can only raise the value of feasible weights. Without
    the cuts, the best weights are positive on the largest gain and negative on the smallest.
    A leading axis on all three arrays gives a bound for each of several problems.
    """
    multipliers = multipliers[..., None, :]
    lifted = gains + (multipliers @ cuts)[..., 0, :]
    noise = _ROUNDING * (np.abs(gains) + (multipliers @ np.abs(cuts))[..., 0, :]).max(axis=-1)
    highest, lowest = lifted.max(axis=-1), lifted.min(axis=-1)
    return np.asarray(highest + (radius - 1) / 2 * np.maximum(highest - lowest - noise, 0))


def upper_bounds(gains: Floats, cuts: Floats, radius: float) -> Floats:
    """For each row of `gains`, a bound on gains · λ with Σλ = 1, ‖λ‖₁ ≤ `radius`, cuts · λ ≥ 0.

    It is always valid, and it is the LP's maximum unless the norm binds or rounding interferes.
    One dual simplex method runs on all rows at once: with a few weights, a call to HiGHS costs ten
    times its arithmetic. Most of a test's permutations need only this bound.
    """
    problems, count = gains.shape
    each = np.arange(problems)
    # No weight is below (1 - radius) / 2. These cuts make the first basis: all weights but the one
    # with the largest gain are at that limit.
    cuts = np.vstack([(np.eye(count) + (radius - 1) / 2) / radius, cuts])
    bases = np.ones((problems, count, count))
    bases[:, 1:] = cuts[np.argsort(gains)[:, :-1]]
    for _ in range(8 * count):
        try:
            inverses = np.linalg.inv(bases)
        except np.linalg.LinAlgError:
            return np.full(problems, np.inf)
        multipliers = np.maximum(-np.vecdot(gains[:, None], inverses.mT)[:, 1:], 0)
        proofs = bases[:, 1:].copy()
        room = inverses[:, :, 0] @ cuts.T
        entering = room.argmin(axis=1)
        if not (violated := room[each, entering] < -_TOLERANCE).any():
            break
        # The most violated cut replaces the one whose multiplier it would first bring to 0.
        shares = np.vecdot(cuts[entering][:, None], inverses.mT)[:, 1:]
        usable = shares > 1e-9 * np.abs(shares).max(axis=1, keepdims=True)
        leaving = np.where(usable, multipliers / np.where(usable, shares, 1), np.inf).argmin(axis=1)
        bases[violated, 1 + leaving[violated]] = cuts[entering[violated]]
    return dual_bound(gains, proofs, multipliers, radius)
