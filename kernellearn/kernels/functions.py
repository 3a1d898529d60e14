"""Checks on the functions that callers hand to kernels, and on what those return."""

import itertools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from kernellearn.errors import InputError
from kernellearn.samples import Floats, Sample

T = TypeVar("T")


def require_function(name: str, value: object) -> Callable[..., Any]:
    """`value`, which must be callable, and hashable since kernels are."""
    if not callable(value):
        raise InputError(f"{name} must be a function, got {repr(value)[:60]}.")
    try:
        hash(value)
    except TypeError:
        raise InputError(
            f"{name} must be hashable, and {value!r} is not. Wrap it in a plain function."
        ) from None
    return value


def function_name(function: object) -> str:
    """How a function is written in a call."""
    return getattr(function, "__name__", None) or repr(function)


def returned_numbers(name: str, result: object, shape: tuple[int, ...], meaning: str) -> Floats:
    """What the function `name` returned, as a new float64 array of `shape`, all finite.

    `meaning` says in words what it should have returned.
    """
    try:
        given = np.asarray(result)
        values = None if given.dtype.kind in "cUS" else given.astype(np.float64)
    except (TypeError, ValueError):
        values = None
    if values is None or result is None:
        raise InputError(f"{name} must return real numbers, {meaning}; got {repr(result)[:60]}.")
    if values.shape != shape:
        raise InputError(f"{name} must return {meaning}: shape {shape} here, not {values.shape}.")
    if not np.isfinite(values).all():
        raise InputError(
            f"{name} returned NaN or infinity on these points. Make it finite for all of them."
        )
    return values


def on_points(compute: Callable[..., T], *samples: Sample) -> T:
    """`compute`, given an array of each sample's points, for a caller's function to work on.

    A single column of objects, as `.on("text")` picks, is passed flat, like a list of objects.
    """
    tables = [sample.values for sample in samples]
    is_column = any(table.dtype == object and table.shape[1:] == (1,) for table in tables)
    return compute(*(table.reshape(-1) if is_column else table for table in tables))


def tabulate(name: str, function: Callable[..., Any], *sides: NDArray[Any]) -> Floats:
    """`function` at every choice of one point from each side, with one axis for each side.

    It may take whole arrays of points, as SciPy's `cdist` does, or single points. Both forms have
    the same signature, so only a trial on a few points can tell which it is.
    """
    shape = tuple(map(len, sides))
    objection = _objection_to_arrays(function, sides)
    if objection is None:
        result, meaning = _without_unit_axis(function(*sides), shape), "one for each point or pair"
        return returned_numbers(name, result, shape, meaning)
    try:
        results = list(itertools.starmap(function, itertools.product(*sides)))
    except Exception as error:
        raise InputError(
            f"{name}={function_name(function)} works neither on arrays of points ({objection}) "
            f"nor on single points ({error!r}). Make it take one or the other."
        ) from error
    flat = (len(results),)
    meaning = "one number at each call"
    return returned_numbers(name, _without_unit_axis(results, flat), flat, meaning).reshape(shape)


def _objection_to_arrays(
    function: Callable[..., Any], sides: tuple[NDArray[Any], ...]
) -> str | None:
    """Why `function` does not take arrays of points, or None if it does."""
    # The sizes differ from each other and from the width, so no shape fits by accident.
    shape = tuple(size for size in (2, 3, 4) if (size,) != sides[0].shape[1:])[: len(sides)]
    trial = [side[np.arange(size) % len(side)] for side, size in zip(sides, shape, strict=True)]
    try:
        with np.errstate(all="ignore"):
            found = np.shape(_without_unit_axis(function(*trial), shape))
    except Exception as error:
        return repr(error)
    return None if found == shape else f"it gave shape {found}, not {shape}"


def _without_unit_axis(result: Any, shape: tuple[int, ...]) -> Any:
    """Points on the line are rows of one number, and results tend to inherit that last axis."""
    try:
        array = np.asarray(result)
    except ValueError:
        return result
    return array[..., 0] if array.shape == (*shape, 1) else result


def rounding_of(values: Any) -> float:
    """The relative rounding of an array of float32 or float16, and 0 for anything else."""
    dtype = np.asarray(values).dtype
    return float(np.finfo(dtype).eps) if dtype in (np.float16, np.float32) else 0.0
