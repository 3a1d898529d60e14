"""Can this kernel tell any two distributions apart?"""

from dataclasses import dataclass

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.families.base import Family
from kernellearn.families.single import as_family
from kernellearn.kernels import Precomputed
from kernellearn.kernels.base import Kernel
from kernellearn.samples import as_sample
from kernellearn.theory.columns import Scope, scopes
from kernellearn.theory.sight import Sight
from kernellearn.theory.sight_rules import sight
from kernellearn.theory.span import CLEARLY_POSITIVE, unseen_difference

_MOST_COLUMNS = 100_000
_MOST_REMARKS = 3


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
    family = as_family(kernel, "kernel")
    if dim is not None and (dim := arguments.integer("dim", dim)) > _MOST_COLUMNS:
        raise InputError(f"dim must be at most {_MOST_COLUMNS:,}, got {dim:,}; or leave it out.")
    if type(kernel) is Precomputed:
        return _of_matrix(kernel)
    answers = [_judge(sight(family, scope), scope) for scope in scopes(family, dim)]
    if len({answer.verdict for answer in answers}) == 1:
        return answers[0]
    return Characteristic(
        None,
        "That depends on whether the points have columns beyond those that it picks; pass their "
        f"number as dim. If they have: {answers[-1].reason}",
    )


def _judge(found: Sight, scope: Scope) -> Characteristic:
    everything = frozenset(scope.columns)
    if everything in found.strict:
        return Characteristic(True, found.strict[everything])
    if found.finite_rank or everything not in found.reach:
        return Characteristic(False, _why_not(found, scope))
    remarks = found.doubts or (*found.flaws, "No rule covers this way of combining kernels.")
    return Characteristic(None, " ".join(remarks[-_MOST_REMARKS:]))


def _why_not(found: Sight, scope: Scope) -> str:
    remarks = list(found.flaws[:_MOST_REMARKS])
    ignored = set(scope.columns) - {column for column, _ in found.spaces}
    if ignored and not found.finite_rank:
        which = "a column that it does not name" if scope.names else f"column {min(ignored)}"
        remarks.append(f"It ignores {which}.")
    elif any(found.reach) and not found.finite_rank:
        remarks.append("No term resolves all columns at once, so some joint structure is unseen.")
    return " ".join(remarks)


def _of_matrix(kernel: Precomputed) -> Characteristic:
    """On a finite set, only differences of distributions matter: vectors that sum to 0."""
    centred = kernel.matrix - kernel.matrix.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    scale = np.abs(kernel.matrix).max() or 1.0
    # Adding a constant lifts the one eigenvalue that centring has set to 0.
    lowest = np.linalg.eigvalsh(centred / scale + 1)[0]
    if lowest > CLEARLY_POSITIVE:
        reason = "is strictly positive definite on differences of distributions over its rows"
        return Characteristic(True, f"{kernel!r} {reason}.")
    if unseen_difference(kernel, as_sample(np.arange(len(centred)))) is not None:
        return Characteristic(False, f"{kernel!r} maps a difference of two distributions to 0.")
    return Characteristic(
        None, f"{kernel!r} is indefinite, or too ill-conditioned for float64 to tell its rank."
    )
