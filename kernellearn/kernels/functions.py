"""Checks on the functions that callers hand to kernels, and on what those return."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kernellearn.errors import InputError
from kernellearn.samples import Floats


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
