"""The kernels of a hull that learning has found so far, which an objective mixes.

Three kinds of kernel meet here. A hull's *members* are what the user listed, and have *weights*. A
*candidate* is one of the hull's answers, such as a member or a mixture of them, and has a *share*.
A *term* is a kernel that is no sum, and has a Gram matrix. Each candidate is a sum of terms.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from kernellearn.families.base import Selection, Traits
from kernellearn.kernels.base import Combination, Kernel
from kernellearn.pairs.functional import diagonal_of
from kernellearn.pairs.slope import Slope
from kernellearn.pairs.stack import GramStack
from kernellearn.pairs.tiles import identity
from kernellearn.samples import Floats


class Pool:
    """Candidates for a mixture. Each is a weighted sum of terms, whose Gram matrices they share.

    The hull named every candidate. So whatever restricts its weights, be it a cap, a user's
    constraints or positive semidefiniteness, holds for the candidates and for all their mixtures.

    Attributes:
        members: The hull's members.
        finite: Whether they are all kernels, and none is a family.
        complete: Whether the mixtures of the first candidates are already the whole hull.
        stack: The terms.
        found: The hull's answers, one for each candidate.
        candidates: A row of weights on the terms for each candidate.
        shares: The latest mixture, from which the next search may start.
    """

    def __init__(
        self, hull: Traits, stack: GramStack, report: Callable[[float, float], None]
    ) -> None:
        self.members, self.stack, self._report = hull.members, stack, report
        self.finite = all(isinstance(member, Kernel) for member in hull.members)
        self.complete = self.finite and not (hull.signed or hull.capped or hull.constrained)
        self.found: list[Selection] = []
        self.candidates, self.shares = np.empty((0, 0)), np.empty(0)

    @property
    def member_weights(self) -> Floats:
        """A row of weights on the hull's members for each candidate."""
        return np.array([found.weights for found in self.found])

    def report(self, value: float, bound: float) -> None:
        """Show one step of a solver: its value, and its bound on all mixtures of the candidates."""
        self._report(value, bound if self.complete else math.inf)

    def term_sizes(self) -> Floats:
        """Each term's mean diagonal entry."""
        terms, points = self.stack.terms, self.stack.points
        return self.stack.remember(
            "sizes", lambda: np.array([diagonal_of(term, points).mean() for term in terms])
        )

    def sizes(self) -> Floats:
        """Each candidate's mean diagonal entry; 1 where that is not positive."""
        sizes = self.candidates @ self.term_sizes()
        return np.where(sizes > 0, sizes, 1.0)

    def add(self, selections: Sequence[Selection]) -> int:
        """Add those of the hull's answers that are new, and say how many they are."""
        sums = [
            [(weight, self.stack.place(term)) for weight, term in _terms(found.kernel)]
            for found in selections
        ]
        rows = list(
            np.pad(self.candidates, ((0, 0), (0, len(self.stack) - self.candidates.shape[1])))
        )
        seen = {
            (row.tobytes(), found.weights.tobytes())
            for row, found in zip(rows, self.found, strict=True)
        }
        for terms, found in zip(sums, selections, strict=True):
            weights, places = zip(*terms, strict=True)
            row = np.asarray(np.bincount(places, weights, len(self.stack)), np.float64)
            if (key := (row.tobytes(), found.weights.tobytes())) not in seen:
                seen.add(key)
                rows.append(row)
                self.found.append(replace(found, alternatives=()))
        added = len(rows) - len(self.shares)
        self.candidates = np.array(rows)
        self.shares = (
            np.pad(self.shares, (0, added)) if len(self.shares) else np.full(added, 1 / added)
        )
        return added

    def drop_idle(self) -> None:
        """Forget the candidates without a share, and the terms that only they use."""
        active = np.flatnonzero(self.shares)
        used = np.flatnonzero(self.candidates[active].any(axis=0))
        if len(used):
            self.found, self.shares = [self.found[at] for at in active], self.shares[active]
            self.candidates = self.candidates[np.ix_(active, used)]
            self.stack.keep(used)

    def gram(self, shares: Floats) -> Floats:
        """The Gram matrix of a mixture."""
        return self.stack.combine(shares @ self.candidates)

    def kernel(self, shares: Floats) -> Kernel:
        """A mixture as a kernel."""
        weights = shares @ self.candidates
        shown = np.flatnonzero((weights != 0) | self.finite | ~weights.any())
        return Combination([self.stack.terms[at] for at in shown], weights[shown].tolist())

    def functional(self, matrix: Floats, at_terms: Floats) -> Slope:
        """The inner product with a symmetric `matrix`, whose values at the terms are known."""
        known = dict(zip(map(identity, self.stack.terms), at_terms.tolist(), strict=True))
        return replace(Slope.of(self.stack.points, matrix, self.stack.runner), known=known)


def _terms(kernel: Kernel) -> list[tuple[float, Kernel]]:
    return [(weight, term) for weight, term in kernel.terms() if weight] or kernel.terms()
