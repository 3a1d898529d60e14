"""What counts as positive semidefinite, and the refusal of members that are not."""

from collections.abc import Sequence

import numpy as np

from kernellearn.errors import InputError
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.gram import gram_matrices
from kernellearn.samples import Floats, Sample
from kernellearn.solvers.triangles import is_definite

# τ, as a share of the mean diagonal entry. Gram matrices are singular to machine precision, so
# "positive semidefinite" has to mean "no eigenvalue below -τ".
RIDGE = 1e-8

SPOT_CHECK_POINTS = 1024


def ridge_of(kernels: Sequence[Kernel], points: Sample) -> float:
    """τ for these kernels together."""
    size = float(np.mean([np.abs(kernel.diag(points)) for kernel in kernels])) or 1.0
    return max(RIDGE * size, *(kernel.eigenvalue_error(points) for kernel in kernels))


def is_surely_definite(kernel: Kernel) -> bool:
    """Whether `kernel` is a positive sum of kernels that need no check.

    Those are mixtures of Gaussians, and the classes that set `proven_definite`.
    """
    return all(weight >= 0 and _is_proven(term) for weight, term in kernel.terms())


def _is_proven(term: Kernel) -> bool:
    if getattr(term, "proven_definite", False):
        return True
    form = term.radial_form()
    return form is not None and form.gaussian_mixture and not callable(form.geometry.metric)


def require_definite(kernel: Kernel, gram: Floats, ridge: float) -> bool:
    """Refuse a member whose `gram` is not symmetric, or has an eigenvalue below -2τ.

    Gives whether there is none below -τ either, which makes the member feasible on its own.
    """
    from scipy import linalg

    allowed = max(ridge, RIDGE * np.abs(gram.diagonal()).mean())
    if not linalg.issymmetric(gram) and (asymmetry := (gram - gram.T).max()) > allowed:
        raise InputError(
            f"{kernel!r} is not symmetric on these points: k(x, y) and k(y, x) differ by up to "
            f"{asymmetry:.3g}. Average the two orders, and compute in float64."
        )
    feasible = is_definite(gram, ridge)
    if not (feasible or is_definite(gram, 2 * allowed)):
        raise indefinite(kernel, gram)
    return feasible


def definite_gram(kernel: Kernel, points: Sample) -> Floats:
    """The whole Gram matrix of `kernel`, which must be positive semidefinite on the points."""
    (gram,) = gram_matrices([kernel], points)
    if not is_surely_definite(kernel):
        require_definite(kernel, gram, ridge_of([term for _, term in kernel.terms()], points))
    return np.asarray(gram)


def indefinite(kernel: Kernel, gram: Floats) -> InputError:
    """The error for a member whose `gram` is not positive semidefinite."""
    from scipy import linalg

    lowest = linalg.eigvalsh(gram, subset_by_index=[0, 0])[0]
    return InputError(
        f"{kernel!r} is not positive semidefinite on these points: its Gram matrix has the "
        f"eigenvalue {lowest:.3g}. Use a true kernel; if that is only rounding, compute it in "
        "float64 or add a little to its diagonal."
    )


def spot_check(kernels: Sequence[Kernel], points: Sample) -> None:
    """Refuse members that are indefinite on the points, or on an even selection from many."""
    if doubtful := [kernel for kernel in kernels if not is_surely_definite(kernel)]:
        count = min(len(points), SPOT_CHECK_POINTS)
        chosen = points[np.arange(count) * len(points) // count]
        ridge = ridge_of(doubtful, chosen)
        for kernel in doubtful:
            require_definite(kernel, kernel(chosen), ridge)
