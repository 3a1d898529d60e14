"""A regressor with nothing to tune."""

from typing import Any, Self

import numpy as np
from scipy.special import ndtri
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_array

from kernellearn.columns.hints import Missing, Types
from kernellearn.errors import InputError
from kernellearn.estimators.base import KernelPredictor
from kernellearn.families.base import Family
from kernellearn.kernels.base import Kernel
from kernellearn.objectives.base import Objective
from kernellearn.objectives.target import checked_weights
from kernellearn.runtime.runner import Runner
from kernellearn.samples import LARGEST_VALUE, Floats, SampleLike

_COVERAGE = 0.95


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
        rank_: The rank of the approximation, or None if the fit is exact.
        columns_: The kind of each column of X.
        notes_: What was guessed in reading X.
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

    def fit(self, X: SampleLike, y: Any, sample_weight: Any = None) -> Self:
        """Learn the kernel, the ridge and the size of the errors.

        Args:
            X: An (n, d) array, a table, or a list of objects that the kernel understands.
            y: A number for each row, or several, which then share one kernel.
            sample_weight: A weight for each row. A row of weight 0 is left out.
        """
        given = self._checked(X)
        numbers = _checked_numbers(y, len(given))
        weights = checked_weights(sample_weight, len(given))
        columns = numbers.reshape(len(numbers), -1)
        standard, self._origin, self._unit = standardised(columns, weights)
        training = self._fit(given, standard, weights)
        self._shape, (rows, scores, variances) = numbers.shape[1:], self._model.held_out
        scaled = (scores - training.y[rows]) / np.sqrt(variances)[:, None]
        self._spread = _normal_spread(scaled, training.weights[rows])
        return self

    def predict(self, X: SampleLike, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """The prediction at each row and, if asked for, the standard deviation of its error.

        That includes the noise, so about 95% of new values lie within 1.96 of them.
        """
        points, runner = self._points(X), Runner(self.n_jobs)
        shape = (len(points), *self._shape)
        means = (self._origin + self._unit * self._model.scores(points, runner)).reshape(shape)
        if not return_std:
            return means
        deviations = np.sqrt(self._model.variances(points, runner))[:, None] * self._spread
        return means, (self._unit * deviations).reshape(shape)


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


def _normal_spread(errors: Floats, weights: Floats) -> Floats:
    """For each column, the deviation of the normal law with the same 95% interval as the errors."""
    level = min(_COVERAGE * (1 + 1 / len(errors)), 1)
    reach = np.quantile(np.abs(errors), level, axis=0, weights=weights, method="inverted_cdf")
    return np.asarray(reach / ndtri((1 + _COVERAGE) / 2))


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
