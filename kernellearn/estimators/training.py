"""A caller's X, made ready for the default kernel or for the caller's own."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn import arrays
from kernellearn.classifiers.inputs import checked_points, later_points, require_width
from kernellearn.columns.for_models import encoding_for_models
from kernellearn.columns.hints import Hints
from kernellearn.columns.table import Table
from kernellearn.errors import InputError
from kernellearn.estimators.encoding import Scores
from kernellearn.estimators.repeats import without_copies
from kernellearn.samples import LARGEST_VALUE, Floats, Indices, Sample, SampleLike

Given = Table | NDArray[Any] | Sample
"""X as the default kernel takes it, or else as a sample."""
_EXAMPLES = 256


class Training(NamedTuple):
    """The rows to learn from, in random order.

    Attributes:
        points: As the kernel takes them, so encoded for the default one.
        y: A class's code, or a row of numbers, for each.
        weights: All above 0, with a mean of 1.
        priority: The rows in the order in which they join a subsample.
    """

    points: Sample
    y: NDArray[Any]
    weights: Floats
    priority: Indices

    @property
    def are_classes(self) -> bool:
        """Whether `y` holds classes."""
        return self.y.ndim == 1

    @property
    def outputs(self) -> Floats:
        """The numbers, or the classes in one-hot columns. Of two classes, the second is enough."""
        if not self.are_classes:
            return self.y
        columns: Floats = np.eye(self.y.max() + 1)[self.y]
        return columns[:, 1:] if columns.shape[1] == 2 else columns

    @property
    def mean(self) -> Floats:
        """The weighted mean of the outputs, which is exact if they are constant."""
        outputs = self.outputs
        return np.asarray(outputs[0] + np.average(outputs - outputs[0], 0, self.weights))

    def subsample(self, most: int) -> "Training":
        """At most so many rows, still in random order."""
        rows = np.sort(self.priority[:most])
        weights = self.weights[rows] / self.weights[rows].mean()
        priority = np.searchsorted(rows, self.priority[:most])
        return Training(self.points[rows], self.y[rows], weights, priority)


@dataclass(frozen=True, eq=False)
class Reader:
    """Brings later rows into the form of the training points.

    Attributes:
        encoding: That of the default kernel, or None under the caller's own.
        examples: Some of the training rows, as the schema read them.
        notes: What was guessed in reading them.
    """

    encoding: Scores | None
    examples: Sample
    notes: tuple[str, ...] = ()

    def read(self, X: SampleLike, estimator: object) -> Sample:
        """X, checked, as points for the kernel."""
        if self.encoding is None:
            return later_points(self.examples, X, estimator)
        columns = self.encoding.encoding
        if not arrays.is_table(X) and not isinstance(X, Table):
            X = _checked_array(X)
            require_width(X.shape[1], len(columns.schema.fields), estimator)
        return self.points(_finite(Sample.of(columns.points(X, "X"))))

    def points(self, rows: Sample) -> Sample:
        """Rows like the `examples` as points for the kernel."""
        return rows if self.encoding is None else self.encoding.encode(rows.cells)


def checked_input(X: SampleLike, is_default: bool, hints: Hints) -> Given:
    """X as the default kernel takes it, or as all others do."""
    if not is_default:
        return checked_points(X, hints)
    return Table.of(X, "X") if arrays.is_table(X) else _checked_array(X)


def _checked_array(X: SampleLike) -> NDArray[Any]:
    """scikit-learn's checks fix some of these messages' words."""
    array = arrays.as_array(X, "X")
    if array.dtype.kind == "c":
        raise InputError("Complex data not supported: give X's two parts a column each.")
    if array.ndim == 1:
        raise InputError(
            "X is 1-D, but the default kernel needs a table. Reshape your data with "
            "X.reshape(-1, 1) for one column, or X.reshape(1, -1) for one row. For strings or "
            "graphs, pass a kernel such as Spectrum()."
        )
    if array.ndim > 2:
        raise InputError(f"X has shape {array.shape}; flatten it with X.reshape(len(X), -1).")
    if array.size == 0:
        missing = "feature(s)" if len(array) else "sample(s)"
        raise InputError(
            f"X has 0 {missing} (shape={array.shape}) while a minimum of 1 is required."
        )
    return array


def _finite(rows: Sample) -> Sample:
    if (bad := np.abs(rows.cells) > LARGEST_VALUE).any():
        row, column = np.argwhere(bad)[0].tolist()
        raise InputError(
            f"X has '{rows.cells[row, column]}' at row {row}, column "
            f"{rows.column_label(column)!r}, where a finite number is due. Correct the cell, or "
            "leave it blank."
        )
    return rows


def prepare(
    given: Given, y: NDArray[Any], weights: Floats, hints: Hints, rng: np.random.Generator
) -> tuple[Reader, Training]:
    """Leave out the rows without weight, read the others, merge copies, and shuffle."""
    if len(rows := np.flatnonzero(weights)) < len(weights):
        given = given.take(rows, "X") if isinstance(given, Table) else given[rows]
        y, weights = y[rows], weights[rows]
    if isinstance(given, Sample):
        encoding, points, notes = None, given, getattr(given.reader, "notes", ())
    else:
        encoding, matrix, notes = encoding_for_models(given, hints)
        points = _finite(Sample.of(encoding.of_matrix(matrix)))
    kept = np.arange(len(y))
    if points.is_numeric:
        kept, weights = without_copies(points.cells, y.reshape(len(y), -1), weights, points.is_code)
    shuffle = rng.permutation(len(kept))
    kept, weights = kept[shuffle], weights[shuffle]
    examples, points, scores = points[kept[:_EXAMPLES]], points[kept], None
    if encoding is not None:
        scores = Scores.of(encoding, numbers := np.asfortranarray(points.cells))
        points = scores.encode(numbers)
    # A weight that is next to nothing must still be something to divide by.
    weights = (weights / weights.mean()).clip(1e-12)
    return Reader(scores, examples, tuple(notes)), Training(
        points, y[kept], weights, _priority(y[kept])
    )


def _priority(y: NDArray[Any]) -> Indices:
    """An order in which a class comes as often as the root of its size, so rare ones are seen."""
    if y.ndim > 1:
        return np.arange(len(y))
    sizes, by_class = np.bincount(y), np.argsort(y, kind="stable")
    places = np.arange(len(y)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return by_class[np.argsort(places / np.sqrt(sizes[y[by_class]]), kind="stable")]
