"""What a kernel is learned for: a caller's y and sample weights, checked."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn import arguments
from kernellearn.arrays import is_missing
from kernellearn.errors import InputError
from kernellearn.samples import LARGEST_VALUE, SMALLEST_RANGE, Floats, Indices

# Among more rows than this, whole numbers that hardly ever repeat are not taken for classes.
_FEW_ROWS = 20


@dataclass(frozen=True, eq=False)
class Target:
    """The classes or numbers that go with the rows.

    Attributes:
        y: As the caller gave it, in a NumPy array.
        centred: The matrix Y, with a row for each point: the numbers, or the classes in one-hot
            columns, less their weighted mean.
        weights: A positive weight for each row; all 1 unless the caller gave some.
        codes: Each row's class as 0, 1, ... in sorted order; None for numbers.
        unseen: In a sketch, so many further rows are like the last one, with outputs of 0.
    """

    y: NDArray[Any]
    centred: Floats
    weights: Floats
    codes: Indices | None
    unseen: int = 0

    @classmethod
    def of(cls, y: Any, weights: Floats, kind: str = "auto") -> "Target":
        """Check `y`, and keep the rows whose weight is above 0."""
        cells = _cells(y, len(weights))
        guessed = arguments.one_of("target", kind, ("auto", "classes", "numbers")) == "auto"
        if guessed:
            categorical = "categor" in str(getattr(y, "dtype", "")).lower()
            floating = any(isinstance(c, Real) and not isinstance(c, Integral) for c in cells.flat)
            kind = "numbers" if floating and not categorical else "classes"
        kept = weights > 0
        given, cells, weights = np.asarray(y)[kept], cells[kept], weights[kept]
        if kind == "numbers":
            codes, columns = None, _numbers(cells)
        else:
            codes = _codes(cells, guessed)
            columns = np.asarray(codes[:, None] == np.arange(codes.max() + 1), np.float64)
        # Moving to the first row first keeps the digits of numbers that are large and alike.
        columns = columns - columns[0]
        return cls(given, columns - np.average(columns, axis=0, weights=weights), weights, codes)

    def require_classes(self, objective: object, most: int | None = None) -> Indices:
        """The `codes`, for an `objective` that has no meaning without classes."""
        if self.codes is None:
            raise InputError(
                f"{objective!r} compares classes, but y holds numbers. If those are labels, pass "
                "target='classes'; if not, use Alignment(), Ridge() or Evidence()."
            )
        if most is not None and (count := self.centred.shape[1]) > most:
            raise InputError(
                f"{objective!r} compares two classes, but y has {count}. Keep the rows of two, or "
                "use Alignment(), which takes any number."
            )
        return self.codes


def checked_weights(sample_weight: Any, count: int) -> Floats:
    """A weight for each of `count` rows: finite, at least 0, and not all 0."""
    if sample_weight is None:
        return np.ones(count)
    try:
        weights = np.array(np.asarray(sample_weight), np.float64)
    except (TypeError, ValueError):
        raise InputError("sample_weight must hold one number for each row.") from None
    if weights.shape not in ((count,), ()):
        raise InputError(
            f"sample_weight has shape {weights.shape} but X has {count} rows; give one a row."
        )
    weights = weights * np.ones(count)
    if len(bad := np.flatnonzero(~((weights >= 0) & (weights <= 1e30)))):
        shown = str(weights[bad[0]]).replace("nan", "NaN")
        raise InputError(
            f"sample_weight is {shown} at row {bad[0]}. Weights must not be negative or missing, "
            "nor above 1e30; give 0 to leave a row out."
        )
    if weights.max() < 1e-30:
        raise InputError("Every sample_weight is zero, or nearly. Give some rows a weight near 1.")
    return weights


def _cells(y: Any, count: int) -> NDArray[Any]:
    """`y` as a table of Python objects. Among text, NumPy would turn a NaN into "nan"."""
    if np.ma.is_masked(y):
        raise InputError("y has masked values; fill them in or drop their rows.")
    cells = np.array(y, object) if isinstance(y, list | tuple) else np.asarray(y).astype(object)
    if cells.ndim not in (1, 2) or len(cells) != count or cells.size == 0:
        raise InputError(
            f"y has shape {cells.shape} but X has {count} rows; give one class or number a row."
        )
    cells = cells.reshape(count, -1)
    for (row, _), cell in np.ndenumerate(cells):
        if is_missing(cell) or (isinstance(cell, Real) and abs(float(cell)) > LARGEST_VALUE):
            shown = str(cell).replace("nan", "NaN")
            raise InputError(
                f"y has {shown} at row {row}. Its values must be present, finite and at most "
                f"{LARGEST_VALUE:g} in size: fill it in, or drop the row."
            )
    return cells


def _numbers(cells: NDArray[Any]) -> Floats:
    if strays := [cell for cell in cells.flat if not isinstance(cell, Real | np.bool_)]:
        raise InputError(f"y holds {strays[0]!r}, which is no real number. Use target='classes'.")
    numbers = cells.astype(np.float64)
    if np.ptp(numbers, axis=0).max() < SMALLEST_RANGE:
        raise InputError(
            f"y is constant, at {numbers[0, 0]:g}, so no kernel fits it better than another. Give "
            "a target that varies."
        )
    return numbers


def _codes(cells: NDArray[Any], guessed: bool) -> Indices:
    if cells.shape[1] > 1:
        raise InputError(
            f"y has {cells.shape[1]} columns. Give classes as one column of labels, or pass "
            "target='numbers' for several outputs."
        )
    try:
        classes, codes = np.unique(cells[:, 0], return_inverse=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"y must hold labels of one type, which can be sorted: {error}.") from None
    if len(classes) < 2:
        raise InputError(
            f"y is constant: it has only one class, {classes[0]!r}. Give rows, with weights above "
            "0, of at least two classes."
        )
    if guessed and len(codes) > _FEW_ROWS and len(classes) > len(codes) / 2:
        raise InputError(
            f"y has {len(classes)} distinct values in {len(codes)} rows, and is not floating "
            "point. Say what it holds, with target='numbers' or target='classes'."
        )
    return codes
