"""A caller's X, read as a table or as the points that the caller's own kernels take."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn import arrays
from kernellearn.classifiers.inputs import checked_points, later_points, require_width
from kernellearn.columns.encoding import Encoding
from kernellearn.columns.for_models import encoding_for_models
from kernellearn.columns.hints import Hints
from kernellearn.columns.table import Table
from kernellearn.errors import InputError
from kernellearn.regression.training import Training
from kernellearn.samples import LARGEST_VALUE, Floats, Indices, Sample, SampleLike

Given = Table | NDArray[Any] | Sample
"""X as a table, for a family that reads tables, or else as a sample."""
_EXAMPLES = 256


@dataclass(frozen=True, eq=False)
class RowReader:
    """Brings later rows into the form of the training points.

    Attributes:
        encoding: That of a table, or None if the kernels take X as it comes.
        examples: Some of the training rows, as the schema read them.
        notes: What was guessed in reading them.
    """

    encoding: Encoding | None
    examples: Sample
    notes: tuple[str, ...] = ()

    @property
    def owners(self) -> Indices:
        """For each column of the points, the position of the column of X that it stands for."""
        owners = np.arange(self.examples.width)
        if self.encoding is not None:
            for at, name in enumerate(self.encoding.schema.fields):
                owners[self.encoding.positions.get(name, [])] = at
        return owners

    def read(self, X: SampleLike, estimator: object) -> Sample:
        """X, checked, as points for the kernel."""
        if self.encoding is None:
            return later_points(self.examples, X, estimator)
        if not arrays.is_table(X) and not isinstance(X, Table):
            X = _checked_array(X)
            require_width(X.shape[1], len(self.encoding.schema.fields), estimator)
        return _finite(Sample.of(self.encoding.points(X, "X")), X)


def checked_input(X: SampleLike, as_table: bool, hints: Hints) -> Given:
    """X as a table, or as the points of a kernel."""
    if not as_table:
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


def _finite(rows: Sample, given: Any) -> Sample:
    if (bad := np.abs(rows.cells) > LARGEST_VALUE).any():
        row, column = np.argwhere(bad)[0].tolist()
        place = given.place(row).rpartition(", ")[2] if isinstance(given, Table) else f"row {row}"
        raise InputError(
            f"X has '{rows.cells[row, column]}' at {place}, column "
            f"{rows.column_label(column)!r}, where a finite number is due. Correct the cell, or "
            "leave it blank."
        )
    return rows


def prepare(
    given: Given,
    y: NDArray[Any],
    weights: Floats,
    hints: Hints,
    rng: np.random.Generator,
    *,
    scored: bool = True,
) -> tuple[RowReader, Training]:
    """Leave out the rows without weight, read the others, merge copies, and shuffle.

    If `scored`, free text gains scores for `y`.
    """
    if len(rows := np.flatnonzero(weights)) < len(weights):
        given = given.take(rows, "X") if isinstance(given, Table) else given[rows]
        y, weights = y[rows], weights[rows]
    if isinstance(given, Sample):
        encoding, points, notes = None, given, getattr(given.reader, "notes", ())
    else:
        encoding, matrix, notes = encoding_for_models(given, hints, y if scored else None, weights)
        points = _finite(Sample.of(encoding.of_matrix(matrix)), given)
    training = Training.shuffled(points, y, weights, rng)
    training = training._replace(origins=rows[training.origins])
    # A slice would keep all the rows alive.
    examples = training.points[np.arange(min(len(training.y), _EXAMPLES))]
    return RowReader(encoding, examples, tuple(notes)), training
