"""Can this kernel tell any two distributions apart?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from kernellearn import arguments
from kernellearn.families.base import Family
from kernellearn.families.single import as_family
from kernellearn.kernels import span
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.span import CLEARLY_POSITIVE, centred
from kernellearn.kernels.support import Scope, Support, SupportRules, supports
from kernellearn.samples import Floats, Sample, as_sample

_MOST_COLUMNS = 100_000
_MOST_REMARKS = 3
_KERNELS_TRIED = 8
_ROUNDING = 1e-14


@dataclass(frozen=True)
class Characteristic:
    """Whether a kernel is characteristic. In an `if`, it is true only for a `verdict` of True.

    Attributes:
        verdict: True or False where that is proved, and None where it is not known.
        reason: The argument, and the space that it holds on if that is not the whole of ℝᵈ.
    """

    verdict: bool | None
    reason: str

    def __bool__(self) -> bool:
        return self.verdict is True


def is_characteristic(kernel: Kernel | Family, *, dim: int | None = None) -> Characteristic:
    """Whether the MMD is 0 only between equal distributions.

    The verdict is derived from how the kernel is made, and is about its natural space: ℝᵈ, the
    torus for `Periodic`, compact sets for `ExpDot`, a discrete set for `Delta`, or all graphs.

    Args:
        kernel: A kernel, or a family, which is characteristic if some kernel of it tells any two
            given distributions apart.
        dim: The number of columns, which matters to a kernel that looks at some only. Without it,
            a verdict of True or False holds for every number of columns that the kernel can take.
    """
    as_family(kernel, "kernel")
    dim = None if dim is None else arguments.integer("dim", dim, most=_MOST_COLUMNS)
    if isinstance(kernel, Kernel) and (domain := kernel.finite_domain()):
        return _on_finite_domain(kernel, as_sample(domain))
    answers = [_judge(scope, support) for scope, support in supports(_rules_of(kernel), dim)]
    if len({answer.verdict for answer in answers}) == 1:
        return answers[0]
    return Characteristic(
        None,
        "That depends on whether the points have columns beyond those that it picks; pass their "
        f"number as dim. If they have: {answers[-1].reason}",
    )


def _judge(scope: Scope, support: Support) -> Characteristic:
    everything = frozenset(scope.columns)
    if everything in support.full:
        return Characteristic(True, support.full[everything])
    if everything in support.unbounded and not support.finite_rank:
        remarks = support.doubts or (
            *support.blind_spots,
            "No rule covers this way of combining kernels.",
        )
        return Characteristic(None, " ".join(remarks[-_MOST_REMARKS:]))
    remarks = support.blind_spots[:_MOST_REMARKS]
    ignored = everything - {column for column, _ in support.spaces}
    if ignored and not support.finite_rank:
        which = "a column that it does not name" if scope.names else f"column {min(ignored)}"
        remarks += (f"It ignores {which}.",)
    elif any(support.unbounded) and not support.finite_rank:
        remarks += ("No term resolves all columns at once, so some joint structure is unseen.",)
    return Characteristic(False, " ".join(remarks))


def _on_finite_domain(kernel: Kernel, points: Sample) -> Characteristic:
    """The Gram matrix need only be definite on differences of distributions, which sum to 0."""
    gram = kernel(points)
    # Adding a constant lifts the one eigenvalue that centring has set to 0.
    if np.linalg.eigvalsh(centred(gram) / (np.abs(gram).max() or 1.0) + 1)[0] > CLEARLY_POSITIVE:
        reason = "is strictly positive definite on differences of distributions over its rows"
        return Characteristic(True, f"{kernel!r} {reason}.")
    if unseen_difference(kernel, points) is not None:
        return Characteristic(False, f"{kernel!r} maps a difference of two distributions to 0.")
    return Characteristic(
        None, f"{kernel!r} is indefinite, or too ill-conditioned for float64 to tell its rank."
    )


def _rules_of(subject: Kernel | Family) -> SupportRules:
    """What is proved of a kernel or a family."""
    return subject if isinstance(subject, Kernel) else _FamilyRules(subject)


@dataclass(frozen=True)
class _FamilyRules(SupportRules):
    """A family tells two distributions apart as soon as one of its kernels does."""

    family: Family

    def components(self) -> Sequence[SupportRules]:
        traits = self.family.traits
        if members := [traits.bandwidths.kernel] if traits.bandwidths else traits.members:
            return [_rules_of(member) for member in members]
        # Only kernels that are the same on any number of columns can speak for all numbers.
        narrow, wide = (self._some_kernels(np.tri(3, width, -1)) for width in (1, 2))
        return narrow if repr(narrow) == repr(wide) else []

    def _some_kernels(self, points: Floats) -> list[Kernel]:
        try:
            return self.family.representatives(Sample(points), _KERNELS_TRIED)
        except Exception:  # A family for graphs or text need not cope with rows of numbers.
            return []

    def spectral_support(self, scope: Scope) -> Support:
        traits = self.family.traits
        if traits.bandwidths:
            # All bandwidths strictly between the two limits see alike, and the limits see no more.
            low, high = traits.bandwidths.ends
            member = traits.bandwidths.kernel.with_bandwidth(low or min(high, 1.0))
            return member.spectral_support(replace(scope, vanishing_bandwidth=low == 0))
        # Every column must vary, or a family that adapts to the points would leave some out.
        points = np.outer(range(3), np.ones(len(scope.columns)))
        parts = self.components() or ([] if scope.is_open else self._some_kernels(points))
        members = [part.spectral_support(scope) for part in parts]
        if not traits.members:
            doubt = f"No kernel of {self.family!r} that was tried is proved characteristic."
            tried = reduce(Support.either, members, Support.unknown(scope, doubt))
            return replace(tried, blind_spots=(), doubts=(doubt,))
        if traits.constrained:
            mixed = reduce(Support.mixed_with, members)
            doubt = "The hull's constraints may keep out the kernels that would see a difference."
            return replace(mixed, full={} if traits.signed else mixed.full, doubts=(doubt,))
        # Without a cap each member is in the hull. With one, their mean still is.
        return reduce(Support.plus if traits.capped else Support.either, members)


def unseen_difference(kernel: Kernel, points: Sample) -> Floats | None:
    """An f on `points` that is orthogonal to the kernel's functions and to the constants."""
    kernel.diag(points)  # This refuses points that the kernel cannot take.
    basis = span.of_columns(np.ones((len(points), 1)), kernel.function_basis(points))
    if basis.shape[1] == len(points):
        return None
    # Take a spike at the point that the basis covers least, and remove its part in the basis.
    at = (basis**2).sum(axis=1).argmin()
    f: Floats = (np.arange(len(points)) == at) - basis @ basis[at]
    f[np.abs(f) < _ROUNDING] = 0
    return f if is_unseen(kernel, points, f) else None


def is_unseen(kernel: Kernel, points: Sample, f: Floats) -> bool:
    """Whether signed masses `f` on `points` have a mean embedding of 0, up to rounding."""
    gram, masses = kernel.gram(points, points), f / np.abs(f).sum()
    return bool(abs(masses @ gram @ masses) <= _ROUNDING * np.abs(gram).max())
