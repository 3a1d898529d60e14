"""One SVM on one kernel."""

from kernellearn.errors import NotSeparableError
from kernellearn.families.definiteness import definite_gram
from kernellearn.kernels.base import Kernel
from kernellearn.runtime.memory import DENSE_LIMIT, require_memory
from kernellearn.samples import Sample
from kernellearn.solvers.libsvm import libsvm_start
from kernellearn.solvers.svm import SVMSolution, solve_svm
from kernellearn.solvers.svm_problem import NARROWEST_MARGIN, SVMProblem

# Beside the Gram matrices, a solver holds up to this many matrices of their size.
_WORKING_COPIES = 3


def require_room(points: Sample, matrices: int = 1) -> None:
    """Refuse a problem with this many Gram matrices before any of them is allocated."""
    require_memory(
        8.0 * len(points) ** 2 * (matrices + _WORKING_COPIES),
        f"An SVM on {len(points):,} rows",
        "Fit it on a subsample, with fewer kernels, or use ParzenClassifier, which holds none.",
        DENSE_LIMIT,
    )


def train(kernel: Kernel, points: Sample, problem: SVMProblem) -> SVMSolution:
    """The optimal machine. Refuses a kernel that is indefinite on the points."""
    require_room(points)
    gram = definite_gram(kernel, points)
    return solve_svm(gram, problem, libsvm_start(gram, problem))


def not_separable(kernel: object, problem: SVMProblem) -> NotSeparableError:
    """The error for classes that `kernel`, or every kernel of a family, fails to separate."""
    intercept = "" if problem.fit_intercept else ", or fit_intercept=True"
    return NotSeparableError(
        f"no function of {kernel!r} separates them with a margin above {NARROWEST_MARGIN:g} of "
        "the points' length in its space. Use SoftMarginSVM. If no point carries both labels, a "
        f"narrower or richer kernel{intercept} may also do."
    )
