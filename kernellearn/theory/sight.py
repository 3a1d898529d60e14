"""What a kernel is proved to see or to miss, and how that passes through sums and products.

Call a finite signed measure μ *unseen* by k if every function in k's space integrates to 0 under
it. A kernel is characteristic when no difference of two distributions is unseen.
"""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

ColumnSet: TypeAlias = frozenset[int]


@dataclass(frozen=True)
class Sight:
    """Proved facts about a kernel, or a family. Where nothing is proved, nothing is claimed.

    Attributes:
        reach: The kernel is a sum of terms, each of which can resolve fine detail only in the
            columns of one of these sets. In the others it is constant, polynomial or
            band-limited. If no set holds all columns, a ripple that is fast in every column is
            unseen.
        strict: For each of these sets, an unseen measure has marginal 0 on those columns; and
            why. For the empty set, that says that its total mass is 0.
        definite: Whether the kernel is known to be positive definite.
        finite_rank: Whether its space has finite dimension, so that finitely many points hold an
            unseen difference.
        spaces: Pairs of a column and the space that some part of the kernel takes it for.
        flaws: What some part of the kernel misses, in words.
        doubts: What stands in the way of a proof, in words.
    """

    reach: frozenset[ColumnSet]
    strict: Mapping[ColumnSet, str] = field(default_factory=dict)
    definite: bool = True
    finite_rank: bool = False
    spaces: frozenset[tuple[int, Hashable]] = frozenset()
    flaws: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()

    def either(self, other: "Sight") -> "Sight":
        """The sight of a family that holds both: what it leaves unseen, both do."""
        return self._joined(other, self.reach | other.reach, {**other.strict, **self.strict})

    def plus(self, other: "Sight") -> "Sight":
        """The sight of a sum. Neither term can cancel the other if both are definite."""
        strict = {**other.strict, **self.strict} if self.definite and other.definite else {}
        return self._joined(other, self.reach | other.reach, strict)

    def mixed_with(self, other: "Sight") -> "Sight":
        """The sight of a mixture in which either weight may be 0."""
        strict = {
            mine & theirs: _both(reason, other_reason)
            for mine, reason in self.strict.items()
            for theirs, other_reason in other.strict.items()
            if self.definite and other.definite
        }
        return self._joined(other, self.reach | other.reach, strict)

    def times(self, other: "Sight") -> "Sight":
        """The sight of a product, whose space holds every f·g.

        If μ is unseen, the first factor does not see g·μ for any g, so its marginal is 0. Then the
        second does not see μ on any slab of the first's columns, so the joint marginal is 0.
        """
        strict = {
            mine | theirs: _both(reason, other_reason)
            for mine, reason in self.strict.items()
            for theirs, other_reason in other.strict.items()
            if self.definite and other.definite
        }
        reach = {mine | theirs for mine in self.reach for theirs in other.reach}
        return self._joined(other, reach, strict)

    def _joined(
        self, other: "Sight", reach: Iterable[ColumnSet], strict: Mapping[ColumnSet, str]
    ) -> "Sight":
        return Sight(
            reach=frozenset(_largest(reach)),
            strict={columns: strict[columns] for columns in _largest(strict)},
            definite=self.definite and other.definite,
            finite_rank=self.finite_rank and other.finite_rank,
            spaces=self.spaces | other.spaces,
            flaws=tuple(dict.fromkeys(self.flaws + other.flaws)),
            doubts=tuple(dict.fromkeys(self.doubts + other.doubts)),
        )


def _largest(sets: Iterable[ColumnSet]) -> list[ColumnSet]:
    """The sets that lie within no other. The rest add nothing."""
    given = list(sets)
    most = max(map(len, given), default=0)
    return [one for one in given if len(one) == most or not any(one < other for other in given)]


def _both(reason: str, other_reason: str) -> str:
    return reason if other_reason in reason else f"{reason} {other_reason}"
