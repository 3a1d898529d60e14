"""What is proved of the support of a kernel's spectrum, and how sums and products change it.

A shift-invariant kernel is characteristic exactly when its spectrum is supported everywhere. To
cover other kernels too, call a finite signed measure *unseen* if every function in the kernel's
space integrates to 0 under it. A kernel is characteristic when no difference of two distributions
is unseen.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from kernellearn.errors import InputError

ColumnSet: TypeAlias = frozenset[int]
Choice: TypeAlias = slice | tuple[int | str, ...]
"""The columns that `.on(...)` picks: a slice, or positions and names."""

ColumnHint: TypeAlias = Choice | int
"""What a kernel reveals of the points' columns: some that it picks, or how many there must be."""


@dataclass(frozen=True)
class Scope:
    """The columns that one part of a kernel is given.

    Attributes:
        columns: Their positions in the whole sample.
        names: The position that each column name stands for, or None if that cannot be known.
        is_open: Whether the sample may have more columns, so that its last one is not known.
        contested: Columns that different parts of the kernel take for different spaces.
        vanishing_bandwidth: Whether the kernel stands for a family whose bandwidths tend to 0.
    """

    columns: tuple[int, ...]
    names: Mapping[Hashable, int] | None = None
    is_open: bool = False
    contested: frozenset[int] = frozenset()
    vanishing_bandwidth: bool = False

    def select(self, choice: Choice) -> "Scope | None":
        """The columns that `choice` picks from these, or None if that depends on the data."""
        if choice == slice(None):
            return self
        if (self.is_open and _needs_width(choice)) or (self.names is None and _names(choice)):
            return None
        columns = self.columns[choice] if isinstance(choice, slice) else (*map(self._at, choice),)
        if not columns:
            raise InputError(f"{choice!r} selects none of {len(self.columns)} columns; widen it.")
        return replace(self, columns=columns, is_open=False)

    def _at(self, entry: int | str) -> int:
        if isinstance(entry, int) and -len(self.columns) <= entry < len(self.columns):
            return self.columns[entry]
        if self.names and self.names.get(entry) in self.columns:
            return self.names[entry]
        raise InputError(
            f"The kernel looks at column {entry!r}, which is not among the {len(self.columns)} "
            "that it is given. Pass the number of columns as dim, or correct .on(...)."
        )


def possible_scopes(hints: Sequence[ColumnHint], dim: int | None) -> list[Scope]:
    """The scope of `dim` columns or, if their number is unknown, scopes that cover every case."""
    choices = [hint for hint in hints if not isinstance(hint, int)]
    named = dict.fromkeys(name for choice in choices for name in _names(choice))
    # Names can be given any positions, as long as nothing is picked by position.
    by_name = all(_names(choice) == choice for choice in choices)
    names = {name: at for at, name in enumerate(named)} if by_name else None
    if dim := dim or next((hint for hint in hints if isinstance(hint, int)), None):
        return [Scope(tuple(range(dim)), names)]
    entries = [
        at for one in choices if isinstance(one, tuple) and not _needs_width(one) for at in one
    ]
    least = max(len(named), 1 + max((at for at in entries if isinstance(at, int)), default=0))
    # Columns that nothing mentions are all alike, so one of them stands for any number.
    return [Scope(tuple(range(count)), names, is_open=True) for count in (least, least + 1)]


def _names(choice: Choice) -> tuple[Hashable, ...]:
    return () if isinstance(choice, slice) else tuple(at for at in choice if isinstance(at, str))


def _needs_width(choice: Choice) -> bool:
    """Whether the columns that `choice` picks depend on how many there are."""
    return isinstance(choice, slice) or any(isinstance(at, int) and at < 0 for at in choice)


@dataclass(frozen=True)
class Support:
    """Proved facts about a kernel, or a family. Where nothing is proved, nothing is claimed.

    Attributes:
        unbounded: The kernel is a sum of terms, and the spectrum of each can be unbounded only in
            the columns of one of these sets. In the others the term is constant, polynomial or
            band-limited. If no set holds all columns, a ripple that is fast in every column is
            unseen.
        full: The sets of columns on which the support is full, each with the reason. An unseen
            measure has marginal 0 on them. For the empty set, that means a total mass of 0.
        spaces: Pairs of a column and the space that some part of the kernel takes it for.
        definite: Whether the kernel is known to be positive definite.
        finite_rank: Whether its space has finite dimension, so that some difference of
            distributions on finitely many points is unseen.
        band_limit: No band-limited part of the kernel has a frequency above this.
        blind_spots: Sentences that say what some part of the kernel misses.
        doubts: Sentences that say what stands in the way of a proof.
    """

    unbounded: frozenset[ColumnSet]
    full: dict[ColumnSet, str] = field(default_factory=dict)
    spaces: frozenset[tuple[int, Hashable]] = frozenset()
    definite: bool = True
    finite_rank: bool = False
    band_limit: float = 0.0
    blind_spots: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()

    @staticmethod
    def everywhere(scope: Scope, reason: str, space: Hashable = "line") -> "Support":
        """The kernel is strictly positive definite, if each column in `scope` is a `space`."""
        columns = frozenset(scope.columns)
        support = Support(frozenset([columns]), {columns: reason}, _spaces(scope, space))
        if space == "line" or scope.contested.isdisjoint(columns):
            return support
        doubt = f"{reason} But another part takes the same column for another space."
        return replace(support, full={}, doubts=(doubt,))

    @staticmethod
    def bounded(scope: Scope, blind_spot: str, sees_mass: str = "", **facts: Any) -> "Support":
        """The kernel misses fine detail in every column.

        `sees_mass` is the reason, if there is one, why every unseen measure has total mass 0.
        """
        none: ColumnSet = frozenset()
        full = {none: sees_mass} if sees_mass else {}
        return Support(frozenset([none]), full, _spaces(scope), blind_spots=(blind_spot,), **facts)

    @staticmethod
    def unknown(scope: Scope, doubt: str, definite: bool = False, **facts: Any) -> "Support":
        """The kernel may do anything with the columns in `scope`, but nothing with any others."""
        unbounded = frozenset([frozenset(scope.columns)])
        return Support(unbounded, {}, _spaces(scope), definite, doubts=(doubt,), **facts)

    def either(self, other: "Support") -> "Support":
        """The support of a family that holds both kernels. It sees what either of them sees."""
        return Support(
            frozenset(_largest(self.unbounded | other.unbounded)),
            {
                one: self.full.get(one) or other.full[one]
                for one in _largest(other.full | self.full)
            },
            self.spaces | other.spaces,
            self.definite and other.definite,
            self.finite_rank and other.finite_rank,
            self.band_limit + other.band_limit,
            tuple(dict.fromkeys(self.blind_spots + other.blind_spots)),
            tuple(dict.fromkeys(self.doubts + other.doubts)),
        )

    def plus(self, other: "Support") -> "Support":
        """The support of a sum. Neither term can cancel the other if both are definite."""
        both = self.either(other)
        return both if both.definite else replace(both, full={})

    def mixed_with(self, other: "Support") -> "Support":
        """The support of a mixture in which either weight may be 0."""
        return replace(self.either(other), full=self._paired(other, frozenset.intersection))

    def times(self, other: "Support") -> "Support":
        """The support of a product, whose space holds every f·g.

        If μ is unseen, the first factor does not see g·μ for any g, so its marginal is 0. Then the
        second does not see μ on any slab of the first's columns, so the joint marginal is 0.
        """
        unbounded = _largest(
            {ours | theirs for ours in self.unbounded for theirs in other.unbounded}
        )
        full = self._paired(other, frozenset.union)
        return replace(self.either(other), unbounded=frozenset(unbounded), full=full)

    def _paired(self, other: "Support", join: Callable[..., ColumnSet]) -> dict[ColumnSet, str]:
        """Each of our `full` sets joined with each of the other's, with both reasons."""
        full = {
            join(ours, theirs): reason if further in reason else f"{reason} {further}"
            for ours, reason in self.full.items()
            for theirs, further in other.full.items()
            if self.definite and other.definite
        }
        return {columns: full[columns] for columns in _largest(full)}


class SupportRules:
    """What `is_characteristic` asks of a kernel or a family. The defaults claim nothing."""

    def components(self) -> Sequence["SupportRules"]:
        """The kernels or families that this is directly made of, and that take the same points."""
        return ()

    def spectral_support(self, scope: Scope) -> Support:
        """What is proved of the spectrum on the columns of `scope`."""
        return Support.unknown(scope, f"Nothing is known of the function in {self!r}.")

    def column_hints(self) -> list[ColumnHint]:
        """What this reveals of the columns of the points that it is given."""
        return [hint for part in self.components() for hint in part.column_hints()]


def supports(subject: SupportRules, dim: int | None = None) -> list[tuple[Scope, Support]]:
    """What is proved of `subject` on `dim` columns or, without `dim`, on any number of them."""
    found = []
    for scope in possible_scopes(subject.column_hints(), dim):
        support = subject.spectral_support(scope)
        # A column is a circle or a discrete set only if every part of the kernel agrees.
        claims = Counter(column for column, _ in support.spaces)
        if contested := frozenset(column for column, count in claims.items() if count > 1):
            support = subject.spectral_support(replace(scope, contested=contested))
        found.append((scope, support))
    return found


def _spaces(scope: Scope, space: Hashable = "line") -> frozenset[tuple[int, Hashable]]:
    return frozenset((column, space) for column in scope.columns)


def _largest(sets: Collection[ColumnSet]) -> list[ColumnSet]:
    """The sets that lie within no other. The rest add nothing."""
    most = max(map(len, sets), default=0)
    return [one for one in sets if len(one) == most or not any(one < other for other in sets)]
