"""A classifier with nothing to tune."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from kernellearn.classifiers.inputs import checked_labels, class_factors
from kernellearn.columns.hints import Missing, Types
from kernellearn.errors import InputError
from kernellearn.estimators.base import KernelPredictor
from kernellearn.families.base import Family
from kernellearn.kernels.base import Kernel
from kernellearn.objectives.base import Objective
from kernellearn.objectives.target import checked_weights
from kernellearn.regression.caution import Caution
from kernellearn.regression.losses import log_probabilities
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample, SampleLike


class KernelClassifier(ClassifierMixin, KernelPredictor):  # type: ignore[misc]
    """Learns a kernel of smooth parts and rules, and gives calibrated probabilities under it.

    Args:
        kernel: A kernel or a family. None is `default_family(X)`, for a table that may hold
            numbers, categories, dates, free text, embeddings and blanks.
        objective: What the kernel is learned by. None is the evidence, stopped early.
        class_weight: A factor on each class's rows: a dict by label, or "balanced", which gives
            all classes the same total weight.
        max_rank: With more rows than this, the smooth kernels are approximated at this rank.
            "auto" is exact up to 5,000 rows, and then grows with them. None is always exact.
        random_state: The seed for subsamples.
        n_jobs: The number of threads; by default the cores that OMP_NUM_THREADS allows.
        executor: A `concurrent.futures.Executor` or a Dask client for the passes of `fit` over the
            rows. The model is the same as without it. It is not pickled.
        types: As in `compare`: the kind of any column, in place of a guess.
        missing: As in `compare`: further codes for a missing value.
        dayfirst: Whether 01/02/2024 is in February, where no date shows that.

    Attributes:
        classes_: The labels, sorted.
        kernel_: The kernel, on the columns of X as they came.
        weights_: One for each member of the hull; a single 1 for other families.
        rank_: The rank of the approximation, or None if the fit is exact.
        columns_: The kind of each column of X.
        notes_: What was guessed in reading X.
    """

    def __init__(
        self,
        kernel: Kernel | Family | None = None,
        *,
        objective: Objective | None = None,
        class_weight: Any = None,
        max_rank: int | str | None = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
        executor: Any = None,
        types: Types = None,
        missing: Missing = None,
        dayfirst: bool | None = None,
    ) -> None:
        self.kernel = kernel
        self.objective = objective
        self.class_weight = class_weight
        self.max_rank = max_rank
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.executor = executor
        self.types = types
        self.missing = missing
        self.dayfirst = dayfirst

    def fit(self, X: SampleLike, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn the kernel, the ridge and the probabilities.

        Args:
            X: An (n, d) array, a table, or a list of objects that the kernel understands.
            y: A label for each row, of two or more classes.
            sample_weight: A weight for each row. A row of weight 0 is left out.
            groups: A label for each row, or a column's name, such as that of the patient. The
                probabilities are then those for new groups. By default, groups are looked for.
        """
        given = self._checked(X)
        classes, codes = checked_labels(y, len(given))
        weights = checked_weights(sample_weight, len(given))
        weights = weights * class_factors(self.class_weight, classes, codes, weights)[codes]
        present = np.unique(codes[weights > 0])
        if len(present) < 2:
            raise InputError("Only one class has rows with a weight above 0. Give weight to two.")
        rows, rare = self._fit(given, np.searchsorted(present, codes), weights, groups)
        logs, totals = log_probabilities(self._model.held_out.scores), np.bincount(codes, weights)
        shares = (totals[present] / totals.sum()).clip(1e-12)
        self._caution: Caution | None = Caution.of(logs, rare, rows, shares)
        self.classes_, self._present = classes, present
        return self

    def predict_log_proba(self, X: SampleLike) -> Floats:
        """The logarithm of `predict_proba`."""
        return self._logs(self._points(X))

    def _logs(self, points: Sample) -> Floats:
        def known(some: Sample) -> Floats:
            logs = log_probabilities(self._model.scores(some, Runner(self.n_jobs)))
            return self._caution(logs, self._rare(some)) if self._caution else logs

        novelty = self._novelty
        found = novelty.averaged(known, points, are_logs=True)[0] if novelty else known(points)
        # A class without weight keeps its column, with the least probability that float64 holds.
        logs = np.full((len(points), len(self.classes_)), np.log(np.finfo(np.float64).tiny))
        logs[:, self._present] = found
        return logs

    def _explained(self, points: Sample) -> Floats:
        logs = self._logs(points)
        if len(self.classes_) == 2:
            return logs[:, 1:] - logs[:, :1]
        # Without the softmax's denominator, each class's score is nearer to a sum of its causes.
        return np.asarray(logs - logs[:, self._present].mean(axis=1, keepdims=True))

    def _explained_as(self) -> tuple[str, list[Any] | None]:
        if len(self.classes_) == 2:
            return f"log odds of {self.classes_[1]}", None
        return "score of", self.classes_.tolist()

    def predict_proba(self, X: SampleLike) -> Floats:
        """The probability of each of `classes_`, for each row."""
        return np.exp(self.predict_log_proba(X))

    def decision_function(self, X: SampleLike) -> Floats:
        """With two classes, the log odds of `classes_[1]`; with more, the log probabilities."""
        logs = self.predict_log_proba(X)
        return logs[:, 1] - logs[:, 0] if len(self.classes_) == 2 else logs

    def predict(self, X: SampleLike) -> NDArray[Any]:
        """The likeliest class of each row."""
        likeliest = self.predict_log_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])
