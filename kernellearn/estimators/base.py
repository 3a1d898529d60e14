"""What the three estimators share: reading X, and learning a kernel with the fit under it."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from kernellearn import arguments
from kernellearn.classifiers.parameters import KernelHolder
from kernellearn.estimators.explanation import Background, Explanation, explain
from kernellearn.estimators.grouping import given_groups, with_groups
from kernellearn.estimators.importance import Importances
from kernellearn.estimators.reading import Given, RowReader, checked_input, prepare
from kernellearn.estimators.structure import Scale, Structure
from kernellearn.families.base import Family
from kernellearn.families.default import default_family
from kernellearn.families.single import as_family
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.encoded import Encoded, ReadBy
from kernellearn.learning.learn import checked_objective, checked_rank
from kernellearn.learning.models import learn_predictor, unexplained
from kernellearn.objectives.base import Objective
from kernellearn.regression.layers import LayeredModel
from kernellearn.regression.novelty import Novelty
from kernellearn.regression.training import Training
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample, SampleLike


class KernelLearner(KernelHolder):
    """Base of the estimators that learn `kernel_`."""

    objective: Objective | None
    random_state: Any
    n_jobs: int | None = None

    @property
    def _reads_tables(self) -> bool:
        return self.kernel is None or (
            isinstance(self.kernel, Family) and self.kernel.traits.reads_tables
        )

    def _checked(self, X: SampleLike) -> Given:
        """X, checked, once the arguments have been."""
        if self.kernel is not None:
            as_family(self.kernel, "kernel")
        checked_objective(self.objective)
        return checked_input(X, self._reads_tables, self._hints())

    def _family(self, training: Training) -> Kernel | Family:
        return default_family(training.points) if self.kernel is None else self.kernel

    def _keep(self, reader: RowReader, kernel: Kernel, weights: Floats) -> None:
        """Set the fitted attributes, for a kernel on the points that the `reader` gives."""
        encoding, self._reader, self.weights_ = reader.encoding, reader, weights
        self.kernel_ = Encoded(kernel, ReadBy(encoding)) if encoding else kernel
        self._describe_columns(reader.examples, encoding and encoding.schema, reader.notes)

    def _points(self, X: SampleLike) -> Sample:
        if not hasattr(self, "_reader"):
            check_is_fitted(self, "_reader")
        return self._reader.read(X, self)

    def _generator(self) -> np.random.Generator:
        if isinstance(self.random_state, np.random.RandomState):
            return np.random.default_rng(self.random_state.randint(2**31))
        if self.random_state is None or isinstance(self.random_state, np.random.Generator):
            return np.random.default_rng(self.random_state)
        return np.random.default_rng(arguments.integer("random_state", self.random_state, least=0))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = self._reads_tables
        return tags


class KernelPredictor(KernelLearner):
    """Base of the classifier and the regressor."""

    max_rank: int | str | None
    executor: Any = None
    _novelty: Novelty | None
    _unexplained = 0.0

    def _fit(
        self, given: Given, y: NDArray[Any], weights: Floats, groups: Any, zero: float | None = None
    ) -> tuple[Training, Floats]:
        """Learn the kernel and the fit, for the codes of classes or for columns of numbers.

        Returns the rows that the model has held out, and their rare cells as `Novelty` has them.
        """
        max_rank, rng = checked_rank(self.max_rank), self._generator()
        runner, labels = Runner(self.n_jobs, None, self.executor), given_groups(groups, given)
        reader, training = prepare(given, y, weights, self._hints(), rng)
        training, notes = with_groups(training, given, reader.encoding, labels)
        family = self._family(training)
        model = learn_predictor(family, self.objective, training, max_rank, rng, runner, zero)
        self._keep(reader, model.kernel, model.weights)
        self._model, self.rank_, self._importances = model, model.rank, Importances(reader, model)
        self._unexplained = unexplained(model, training)
        # A process along a time allows for neighbours itself, and holds out no groups.
        self.notes_ += () if isinstance(model, LayeredModel) and model.is_bare_series else notes
        # A kernel of the caller's need not be defined on the rows that `Novelty` makes up.
        self._novelty, rare = (
            Novelty.of(training) if reader.encoding else (None, np.empty((len(training.y), 0)))
        )
        self._background = Background.of(training, given, model)
        return training.take(model.held_out.rows), rare[model.held_out.rows]

    def _rare(self, points: Sample) -> Floats:
        return self._novelty.rare(points) if self._novelty else np.empty((len(points), 0))

    def _novel_cells(self, points: Sample) -> dict[str, int]:
        """For each column that has any, the number of cells that are like none in training."""
        if not (self._novelty and (encoding := self._reader.encoding)):
            return {}
        cells = points.cells
        novel = self._novelty.unknown(cells) | self._novelty.beyond(cells)
        novel |= self._novelty.is_code & (cells < 0)
        counts = {name: novel[:, at].any(axis=1).sum() for name, at in encoding.positions.items()}
        return {name: int(count) for name, count in counts.items() if count}

    def _explained(self, points: Sample) -> Floats:
        """What contributions add up to, with a column for each output."""
        raise NotImplementedError

    def _explained_as(self) -> tuple[str, list[Any] | None]:
        """What that is called, and the labels of its columns unless it has just one."""
        raise NotImplementedError

    def explain(self, X: SampleLike) -> Explanation:
        """Why each row of X gets its prediction: by its columns, and by the training rows like it.

        The contributions are Shapley values against the training rows. With the base they add up
        to the prediction, to the log odds of the second of two classes, or to scores whose softmax
        is `predict_proba`.
        """
        return explain(self, self._points(X))

    @property
    def structure_(self) -> Structure:
        """The learned kernel's parts in plain words, the largest first. It prints, and plots."""
        check_is_fitted(self)
        scale = Scale(*(getattr(self, name, np.ones(1)) for name in ("_origin", "_unit")))
        return Structure.of(self._model, self._reader.examples, self._unexplained, scale)

    @property
    def feature_importances_(self) -> Floats:
        """How far the fit moves with each column of X, in shares that sum to 1."""
        check_is_fitted(self)
        return self._importances.shares.copy()

    def __getstate__(self) -> dict[str, Any]:
        # An executor belongs to one process.
        return {**super().__getstate__(), "executor": None}

    def __sklearn_clone__(self) -> Any:
        # Nor can it be copied, so the copy that is cloned lacks it, and the clone then shares it.
        twin = KernelHolder.__sklearn_clone__(copy.copy(self))
        return twin.set_params(executor=self.executor)
