"""What the three estimators share: learning a kernel, and fitting outputs under it."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from kernellearn import arguments
from kernellearn.classifiers.parameters import KernelHolder
from kernellearn.errors import InputError
from kernellearn.estimators.choice import Choice, choose
from kernellearn.estimators.importance import Importances
from kernellearn.estimators.nystroem import nystroem_fit
from kernellearn.estimators.ridge import LeftOut, exact_fit
from kernellearn.estimators.training import Given, Training, checked_input, prepare
from kernellearn.families.single import as_family
from kernellearn.kernels.encoded import Encoded
from kernellearn.learning.learn import checked_objective
from kernellearn.objectives.base import Objective
from kernellearn.runtime.threads import serial_blas
from kernellearn.samples import Floats, Sample, SampleLike

# Under max_rank="auto", the most rows that are fitted exactly, and the rank beyond that.
_EXACT_ROWS, _USUAL_RANK = 5000, 3000
_LEVERAGE, _MOST_LEVERAGE = 0.8, 0.2
_FEW_ROWS = 1000


class KernelLearner(KernelHolder):
    """Base of the estimators that learn `kernel_`."""

    objective: Objective | None
    random_state: Any

    def _checked(self, X: SampleLike) -> Given:
        """X, checked, once the arguments have been."""
        if self.kernel is not None:
            as_family(self.kernel, "kernel")
        checked_objective(self.objective)
        return checked_input(X, self.kernel is None, self._hints())

    def _learn(self, given: Given, y: NDArray[Any], weights: Floats) -> tuple[Choice, Training]:
        """Learn the kernel for the codes of classes, or for columns of numbers."""
        rng = self._generator()
        reader, training = prepare(given, y, weights, self._hints(), rng)
        with _blas_for(training):
            choice = choose(self.kernel, self.objective, training, rng)
        self._reader = reader
        self.kernel_ = Encoded(choice.kernel, reader.encoding) if reader.encoding else choice.kernel
        self.weights_ = choice.weights
        schema = reader.encoding.encoding.schema if reader.encoding else None
        self._describe_columns(reader.examples, schema, reader.notes)
        return choice, training

    def _points(self, X: SampleLike) -> Sample:
        check_is_fitted(self)
        return self._reader.read(X, self)

    def _generator(self) -> np.random.Generator:
        if isinstance(self.random_state, np.random.RandomState):
            return np.random.default_rng(self.random_state.randint(2**31))
        if self.random_state is None or isinstance(self.random_state, np.random.Generator):
            return np.random.default_rng(self.random_state)
        return np.random.default_rng(arguments.integer("random_state", self.random_state, least=0))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = self.kernel is None
        return tags


class KernelPredictor(KernelLearner):
    """Base of the classifier and the regressor, which are both ridge regressions."""

    max_rank: int | str | None

    def _fit(self, given: Given, y: NDArray[Any], weights: Floats) -> tuple[LeftOut, Training]:
        """Learn the kernel and fit under it. Gives predictions at rows that were left out."""
        exact_rows, rank = self._rank_limits()
        choice, training = self._learn(given, y, weights)
        self._mean = training.mean
        outputs, weights = training.outputs - self._mean, training.weights

        def loss(left_out: LeftOut) -> float:
            errors = left_out.predictions - outputs[left_out.rows]
            return float(weights[left_out.rows] @ np.sum(errors**2, axis=1))

        problem = choice.kernel, training.points, outputs, weights, loss, choice.ridge
        self.rank_ = None if len(outputs) <= exact_rows else rank
        with _blas_for(training):
            if self.rank_ is None:
                fit, left_out = exact_fit(*problem)
            else:
                fit, left_out = nystroem_fit(*problem, training.priority[:rank])
        # Only the regressor gives variances, and the matrix for them is most of a model's size.
        self._expansion = replace(fit, root=None) if training.are_classes else fit
        self._importances = Importances(self._reader, self._expansion)
        # The kernel has seen the rows that were left out, which flatters their predictions. As in
        # Akaike's criterion, each number that it learned adds to every row's leverage.
        learned = training.points.width // 2 if self.kernel is None else len(choice.weights) - 1
        leverage = min(_LEVERAGE * learned / outputs.size, _MOST_LEVERAGE)
        flattery = leverage * (outputs[left_out.rows] - left_out.predictions)
        return left_out._replace(predictions=self._mean + left_out.predictions - flattery), training

    def _outputs(self, points: Sample) -> Floats:
        return np.asarray(self._mean + self._expansion(points))

    def _rank_limits(self) -> tuple[float, int]:
        if self.max_rank is None:
            return np.inf, 0
        if isinstance(self.max_rank, str):
            if self.max_rank != "auto":
                raise InputError(
                    f"max_rank must be 'auto', None or a whole number, got {self.max_rank!r}."
                )
            return _EXACT_ROWS, _USUAL_RANK
        rank = arguments.integer("max_rank", self.max_rank)
        return rank, rank

    @property
    def feature_importances_(self) -> Floats:
        """How far the fit moves with each column of X, in shares that sum to 1."""
        check_is_fitted(self)
        return self._importances.shares.copy()


def _blas_for(training: Training) -> AbstractContextManager[None]:
    """On few rows, BLAS threads gain less than they cost by spinning beside our own."""
    return serial_blas() if len(training.points) <= _FEW_ROWS else nullcontext()
