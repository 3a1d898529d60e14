"""A regressor with nothing to tune."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import ndtri
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_array

from kernellearn import arguments
from kernellearn.columns.hints import Missing, Types
from kernellearn.errors import InputError
from kernellearn.estimators.base import KernelPredictor
from kernellearn.estimators.strays import without_strays
from kernellearn.families.base import Family
from kernellearn.kernels.base import Kernel
from kernellearn.learning.noise import learn_errors
from kernellearn.objectives.base import Objective
from kernellearn.objectives.target import checked_weights
from kernellearn.regression.errors import Cases, Errors
from kernellearn.regression.layers import LayeredModel
from kernellearn.regression.training import Training
from kernellearn.regression.walls import Walls
from kernellearn.runtime.memory import require_memory
from kernellearn.runtime.runner import Runner
from kernellearn.samples import LARGEST_VALUE, Floats, Sample, SampleLike

# Trees learn where the errors are large, if there are so many rows and no more outputs.
_ROWS_FOR_TREES, _OUTPUTS_FOR_TREES = 100, 4


class KernelRegressor(MultiOutputMixin, RegressorMixin, KernelPredictor):  # type: ignore[misc]
    """Learns a kernel of smooth parts and rules, and predicts under it, with error bars.

    Args:
        kernel: A kernel or a family. None is `default_family(X)`, for a table that may hold
            numbers, categories, dates, free text, embeddings and blanks.
        objective: What the kernel is learned by. None is the evidence, stopped early.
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
        kernel_: The kernel, on the columns of X as they came.
        weights_: One for each member of the hull; a single 1 for other families.
        structure_: The kernel's parts in plain words, such as a trend and its seasons.
        rank_: The rank of the approximation, or None if the fit is exact.
        columns_: The kind of each column of X.
        notes_: What was guessed in reading X, and any groups or mistyped targets that were found.
    """

    def __init__(
        self,
        kernel: Kernel | Family | None = None,
        *,
        objective: Objective | None = None,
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
        self.max_rank = max_rank
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.executor = executor
        self.types = types
        self.missing = missing
        self.dayfirst = dayfirst

    def fit(self, X: SampleLike, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn the kernel, the ridge and the law of the errors.

        Args:
            X: An (n, d) array, a table, or a list of objects that the kernel understands.
            y: A number for each row, or several, which then share one kernel. A row whose number
                is plainly mistyped is left out, and named in `notes_`.
            sample_weight: A weight for each row. A row of weight 0 is left out.
            groups: A label for each row, or a column's name, such as that of the customer. Errors
                are then judged on new groups. By default, groups are looked for.
        """
        given = self._checked(X)
        numbers = _checked_numbers(y, len(given))
        columns, self._shape = numbers.reshape(len(numbers), -1), numbers.shape[1:]
        weights = checked_weights(sample_weight, len(given))
        weights, notes = without_strays(given, columns, weights, self._hints())
        standard, self._origin, self._unit = standardised(columns, weights)
        self._walls = Walls.of(columns[weights > 0], standard[weights > 0])
        may_warp = columns.shape[1] == 1 and columns[weights > 0].min() >= 0
        zero = float(-self._origin[0] / self._unit[0]) if may_warp else None
        rows, rare = self._fit(given, standard, weights, groups, zero)
        self._errors = self._learn_errors(rows, rare)
        self.notes_ += notes
        return self

    def _learn_errors(self, rows: Training, rare: Floats) -> list[Errors]:
        """Each output's, from the `rows` that the model has held out."""
        _, scores, variances = self._model.held_out
        with_trees = (
            bool(self._reader.encoding)
            and len(scores) >= _ROWS_FOR_TREES
            and scores.shape[1] <= _OUTPUTS_FOR_TREES
        )
        rng, runner = self._generator(), Runner(self.n_jobs, False)
        outputs = zip(self._cases(rows.points, scores, variances, rare), rows.y.T, strict=True)
        return [
            learn_errors(cases, seen - cases.means, rows, with_trees, rng, runner)
            for cases, seen in outputs
        ]

    def predict(
        self, X: SampleLike, return_std: bool = False, return_cov: bool = False
    ) -> Floats | tuple[Floats, Floats]:
        """The mean at each row and, if asked for, its error's deviation or all errors' covariance.

        Both include the noise, so about 95% of new values lie within 1.96 deviations. With several
        outputs, the covariance has a last axis for them.
        """
        if return_std and return_cov:
            raise InputError("Ask for return_std or return_cov; the diagonal holds the variances.")
        points, runner = self._points(X), Runner(self.n_jobs)
        if not (return_std or return_cov):
            return self._shaped(self._explained(points))
        if return_cov:
            require_memory(
                8.0 * (5 + len(self._unit)) * len(points) ** 2,
                f"The covariance of {len(points):,} rows",
                "Ask for fewer rows, or for return_std.",
            )
        means, outputs = self._with_errors(points)
        deviations = np.transpose([errors.deviations(*known) for errors, *known in outputs])
        self._by_own_law(points, deviations, lambda own, some: own.deviations(some, runner), 1.0)
        deviations *= self._unit
        if return_std:
            return self._shaped(means), self._shaped(deviations)
        linked = self._model.correlations(points, runner)
        np.fill_diagonal(linked, 1)
        covariance = deviations[:, None] * deviations * (linked + linked.T)[..., None] / 2
        return self._shaped(means), covariance.reshape(*linked.shape, *self._shape)

    def predict_interval(
        self, X: SampleLike, confidence_level: float = 0.95
    ) -> tuple[Floats, Floats]:
        """The low and the high end of an interval that holds a new value with this probability.

        It follows the size and the skew of the errors on rows that were held out, and widens for
        a blank, a category or a place that the training rows did not have.
        """
        level = arguments.probability("confidence_level", confidence_level)
        return self._forecast(self._points(X), level)[1:]

    def _forecast(self, points: Sample, level: float) -> tuple[Floats, Floats, Floats]:
        """The predictions and their intervals, for the work of the intervals alone."""
        means, outputs = self._with_errors(points)
        limits = np.array([errors.limits(*known, level) for errors, *known in outputs])
        centres, runner = (means - self._origin) / self._unit, Runner(self.n_jobs)
        reaches = np.hstack([centres - limits[:, 0].T, limits[:, 1].T - centres])
        probit = float(ndtri((1 + level) / 2))
        self._by_own_law(
            points, reaches, lambda own, some: own.reaches(some, level, runner), probit
        )
        below, above = self._unit * np.array(np.hsplit(reaches, 2))
        lows, highs = self._walls.around(means - below, means + above)
        # Rounding must not part an end from a prediction that stands at a wall.
        lows, highs = np.minimum(lows, means), np.maximum(highs, means)
        return self._shaped(means), self._shaped(lows), self._shaped(highs)

    def _by_own_law(
        self,
        points: Sample,
        sizes: Floats,
        law: Callable[[LayeredModel, Sample], Floats],
        probit: float,
    ) -> None:
        """Replace the `sizes` of forecasts, which are `probit` deviations, by the model's own."""
        model = self._model
        if not isinstance(model, LayeredModel) or not (rows := model.is_forecast(points)).any():
            return
        sizes[rows] = law(model, some := points[rows])
        if self._novelty and self._novelty.unknown(some.cells).any():
            usual = self._novelty.averaged(partial(law, model), some, are_logs=False)[0]
            doubts = np.tile(self._scores(some)[1], sizes.shape[1] // len(self._unit))
            sizes[rows] = np.hypot(usual, probit * np.sqrt(doubts))

    def _scores(self, points: Sample) -> tuple[Floats, Floats]:
        """The standardised predictions, and the variance that unknown cells leave in them."""
        scores = partial(self._model.scores, runner=Runner(self.n_jobs))
        if self._novelty is None:
            return (values := scores(points)), np.zeros(values.shape)
        return self._novelty.averaged(scores, points, are_logs=False)

    def _explained(self, points: Sample) -> Floats:
        return self._walls(self._origin + self._unit * self._scores(points)[0])

    def _explained_as(self) -> tuple[str, list[Any] | None]:
        return ("output", [*range(*self._shape)]) if self._shape else ("prediction", None)

    def _with_errors(self, points: Sample) -> tuple[Floats, list[Any]]:
        """The predictions, and for each output its `Errors` with the cases and doubts for them."""
        scores, doubts = self._scores(points)
        if self._novelty:
            doubts += self._novelty.bends(lambda some: self._scores(some)[0], points, scores)
        variances = self._model.variances(points, Runner(self.n_jobs))
        cases = self._cases(points, scores, variances, self._rare(points))
        means = self._walls(self._origin + self._unit * scores)
        return means, list(zip(self._errors, cases, doubts.T, strict=True))

    def _cases(
        self, points: Sample, scores: Floats, variances: Floats, rare: Floats
    ) -> list[Cases]:
        means = scores.clip(*(self._walls.ends - self._origin) / self._unit)
        return [Cases(points, own, variances, rare) for own in means.T]

    def _shaped(self, columns: Floats) -> Floats:
        return columns.reshape(len(columns), *self._shape)


def standardised(columns: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Outputs on one scale, so that none drowns the others; and the origin and unit of each."""
    first = columns[weights.argmax()]
    reach = np.abs(columns[weights > 0] - first).max(axis=0)
    reach = np.where(reach > 0, reach, 1.0)
    # Dividing by the reach first keeps the squares of very small numbers from vanishing.
    shrunk = np.where(weights[:, None] > 0, columns - first, 0) / reach
    mean = np.average(shrunk, axis=0, weights=weights)
    spread = np.sqrt(np.average((shrunk - mean) ** 2, axis=0, weights=weights))
    spread = np.where(spread > 0, spread, 1.0)
    return (shrunk - mean) / spread, first + mean * reach, spread * reach


def _checked_numbers(y: Any, count: int) -> Floats:
    if y is None:
        raise InputError("A regressor requires y to be passed, but the target y is None.")
    try:
        numbers = np.asarray(check_array(y, ensure_2d=False, dtype=np.float64, input_name="y"))
    except (TypeError, ValueError) as error:
        raise InputError(f"y must hold finite numbers; correct or drop the rows: {error}") from None
    if len(numbers) != count:
        raise InputError(f"y has {len(numbers)} rows but X has {count}; give a number for each.")
    if np.abs(numbers).max() > LARGEST_VALUE:
        raise InputError(f"y has values beyond {LARGEST_VALUE:g} in size; scale it down.")
    return numbers
