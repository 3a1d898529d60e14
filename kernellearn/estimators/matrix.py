"""A learned kernel as a step of a scikit-learn pipeline."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from kernellearn import arguments
from kernellearn.columns.hints import Missing, Types
from kernellearn.estimators.base import KernelLearner
from kernellearn.estimators.reading import prepare
from kernellearn.estimators.regressor import standardised
from kernellearn.families.base import Family
from kernellearn.kernels.base import Kernel
from kernellearn.learning.models import Roles
from kernellearn.learning.stages import learn_in_stages
from kernellearn.objectives.base import Objective
from kernellearn.objectives.target import Target
from kernellearn.pairs.prepared import Prepared
from kernellearn.runtime.memory import require_memory
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample, SampleLike


@dataclass(frozen=True, eq=False)
class KernelColumns:
    """Gives the `kernel` between any points and some `rows`."""

    kernel: Kernel
    rows: Sample

    def __call__(self, points: Sample, runner: Runner) -> Floats:
        require_memory(
            8.0 * len(points) * len(self.rows),
            f"A matrix of {len(points):,} by {len(self.rows):,}",
            "Use fewer rows, or KernelClassifier or KernelRegressor, which hold no such matrix.",
        )
        prepared = Prepared(self.kernel, self.rows)
        return prepared.gram(prepared.describe(points), prepared.describe(self.rows), runner)


class KernelMatrix(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelLearner):  # type: ignore[misc]
    """Turns rows into their kernel values at the training rows, for `kernel="precomputed"`.

    Args:
        kernel: A kernel or a family. None is `default_family(X)`, for a table that may hold
            numbers, categories, dates, free text, embeddings and blanks.
        objective: What the kernel is learned by. None is the evidence, stopped early.
        target: "classes" or "numbers". "auto" takes floating point for numbers.
        random_state: The seed for subsamples.
        n_jobs: The number of threads; by default the cores that OMP_NUM_THREADS allows.
        types: As in `compare`: the kind of any column, in place of a guess.
        missing: As in `compare`: further codes for a missing value.
        dayfirst: Whether 01/02/2024 is in February, where no date shows that.

    Attributes:
        kernel_: The kernel, on the columns of X as they came.
        weights_: One for each member of the hull; a single 1 for other families.
        columns_: The kind of each column of X.
        notes_: What was guessed in reading X.
    """

    def __init__(
        self,
        kernel: Kernel | Family | None = None,
        *,
        objective: Objective | None = None,
        target: str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
        types: Types = None,
        missing: Missing = None,
        dayfirst: bool | None = None,
    ) -> None:
        self.kernel = kernel
        self.objective = objective
        self.target = target
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.types = types
        self.missing = missing
        self.dayfirst = dayfirst

    def fit(self, X: SampleLike, y: Any = None) -> Self:
        """Learn the kernel for `y`. Without `y`, a hull's members get equal weights."""
        given, rng = self._checked(X), self._generator()
        coded, weights = self._coded(y, len(given)), np.ones(len(given))
        # The next step of a pipeline would learn from scores that have seen their own rows' y.
        reader, training = prepare(given, coded, weights, self._hints(), rng, scored=False)
        roles, runner = Roles.of(self._family(training), training.points), Runner(self.n_jobs)
        family = roles.for_table
        kernel, weights = learn_in_stages(family, self.objective, training, "auto", rng, runner)
        self._keep(reader, kernel, roles.placed(weights))
        # A copy, so that the caller may go on to change X.
        self._columns = KernelColumns(kernel, self._points(given)[np.arange(len(given))])
        self._n_features_out = len(given)
        return self

    def transform(self, X: SampleLike) -> Floats:
        """`kernel_(X, the training rows)`."""
        return self._columns(self._points(X), Runner(self.n_jobs))

    def _coded(self, y: Any, count: int) -> NDArray[Any]:
        """The codes of the classes, or columns of numbers; zeros if there is nothing to learn."""
        arguments.one_of("target", self.target, ("auto", "classes", "numbers"))
        if y is None or isinstance(self.kernel, Kernel):
            return np.zeros((count, 1))
        target = Target.of(
            y if hasattr(y, "__len__") else np.asarray(y), np.ones(count), self.target
        )
        if target.codes is not None:
            return target.codes
        return standardised(target.centred, target.weights)[0]
