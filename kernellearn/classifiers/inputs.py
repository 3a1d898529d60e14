"""An estimator's X and y, checked. scikit-learn's conventions fix some of the messages' words."""

import math
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import column_or_1d

from kernellearn import arguments
from kernellearn.arrays import is_missing, is_table
from kernellearn.columns.hints import Hints
from kernellearn.errors import InputError
from kernellearn.samples import Floats, Indices, Sample, SampleLike, as_sample


class _CellError(InputError, TypeError):
    """A table's cell holds a container."""


def checked_points(X: SampleLike, hints: Hints | None = None) -> Sample:
    """X as a sample. A flat list may hold objects or whole numbers, such as row numbers."""
    if hasattr(X, "__array__") and not is_table(X):
        X = np.asanyarray(X)
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if len(shape) == 2 and shape[1] == 0:
        raise InputError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    if isinstance(X, np.ndarray) and X.dtype.kind == "c":
        raise InputError("Complex data not supported: give X's two parts a column each.")
    points = as_sample(X, "X", hints)
    if points.reader or points is X:
        return points
    if points.is_numeric:
        if len(shape or np.shape(X)) == 1 and np.any(points.cells % 1):
            raise InputError(
                "X is 1-D, which could be one row or one column. Reshape your data with "
                "X.reshape(-1, 1) for one column, or X.reshape(1, -1) for one row."
            )
    elif points.cells.ndim == 2:
        for (row, column), cell in np.ndenumerate(points.cells):
            if not isinstance(cell, Hashable | list | np.ndarray):
                raise _CellError(
                    f"X has a {type(cell).__name__} at row {row}, column {column}. Each cell of "
                    "this argument must be a string or a number; pass objects as a flat list."
                )
    return points


def later_points(training: Sample, X: SampleLike, estimator: object) -> Sample:
    """X, checked, with the columns of the `training` points."""
    if training.reader is None:
        X = checked_points(X)
        if X.names is None and not training.may_differ_in_length(X):
            require_width(X.width, training.width, estimator)
    return training.match(X, "X", "the training data")


def require_width(width: int, expected: int, estimator: object) -> None:
    """Refuse an array with another number of columns than the estimator was fitted on."""
    if width != expected:
        raise InputError(
            f"X has {width} features, but {type(estimator).__name__} is expecting {expected} "
            "features as input. Pass the columns it was fitted on, and a single row as [row]."
        )


def checked_labels(y: Any, count: int) -> tuple[NDArray[Any], Indices]:
    """The sorted classes, and the position among them of each of the `count` labels."""
    if y is None:
        raise InputError("A classifier requires y to be passed, but the target y is None.")
    try:
        labels = column_or_1d(y, warn=True)
        # Among text, NumPy would turn a list's NaN into the label "nan".
        if labels.dtype.kind not in "biu":
            _refuse_non_labels(np.asarray(y, object).ravel())
        classes, codes = np.unique(labels, return_inverse=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"y must hold one class label a row, all of one type: {error}") from None
    if len(labels) != count:
        raise InputError(f"y has {len(labels)} labels but X has {count} rows; give one a row.")
    if len(classes) < 2:
        raise InputError(
            f"y has only one class, {classes.tolist()[0]!r}. Give rows of at least two classes."
        )
    return classes, codes


def class_factors(
    class_weight: Any, classes: NDArray[Any], codes: Indices, weights: Floats
) -> Floats:
    """What `class_weight` gives each of the `classes`: None, "balanced", or a dict by label."""
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(codes, weights)
        return np.asarray(totals[totals > 0].mean() / np.where(totals > 0, totals, math.inf))
    if not isinstance(class_weight, Mapping):
        raise InputError(
            f"class_weight must be None, 'balanced' or a dict by label, got {class_weight!r}."
        )
    labels = classes.tolist()
    # A fold of a cross-validation may lack a class, so a stray label alone is no mistake.
    strays = [label for label in class_weight if label not in labels]
    if strays and any(label not in class_weight for label in labels):
        raise InputError(f"class_weight names {strays[0]!r}, but the classes are {labels}.")
    given = {label: class_weight.get(label, 1.0) for label in labels}
    return np.array([arguments.non_negative(f"class_weight[{k!r}]", v) for k, v in given.items()])


def _refuse_non_labels(labels: NDArray[Any]) -> None:
    """Anything that can be sorted is a label, except gaps and fractions."""
    for row, label in enumerate(labels):
        number = float(label) if isinstance(label, Real) else 0.0
        if is_missing(label) or math.isinf(number):
            raise ValueError(f"row {row} has {label}. Label it or drop it.")
        if not number.is_integer():
            raise ValueError(f"Unknown label type: continuous ({label} at row {row}). Bin it.")
