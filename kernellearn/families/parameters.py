"""The two arguments of `Parametric`: a box of parameters, and a function of them."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.kernels.base import Kernel
from kernellearn.samples import Floats

Bounds: TypeAlias = tuple[tuple[float, float], ...]


def checked_bounds(bounds: object) -> Bounds:
    """`bounds`, which must be (low, high) pairs or one such pair, as a tuple of pairs."""
    entries = np.atleast_2d(_cells(bounds))
    if entries.shape[1:] != (2,) or any(np.ndim(end) for end in entries.flat):
        raise InputError(
            "bounds must be a list of (low, high) pairs, one for each parameter, such as "
            f"[(0.1, 10)], got {bounds!r}."
        )
    pairs = []
    for at, entry in enumerate(entries):
        low, high = (arguments.real(f"Each end of bounds[{at}]", end) for end in entry)
        if low > high:
            raise InputError(f"bounds[{at}] is {(low, high)}; put the lower end first.")
        pairs.append((low, high))
    return tuple(pairs)


def _cells(value: object) -> NDArray[np.object_]:
    """Nested sequences as an array. Anything without an order is a single cell."""
    return np.array(list(value) if isinstance(value, Iterator) else value, object)


def parameters_at(bounds: Sequence[Sequence[float]], point: Floats) -> Floats:
    """The parameters at a point of the unit cube, with an axis for each that is not fixed.

    An axis whose ends are both positive is logarithmic. The ends are met exactly.
    """
    low, high = np.array(bounds).T
    share = np.zeros(len(bounds))
    share[low < high] = point
    parameters: Floats = (1 - share) * low + share * high
    log = low > 0
    parameters[log] = low[log] ** (1 - share[log]) * high[log] ** share[log]
    return np.asarray(np.clip(parameters, low, high))


def place_of(bounds: Sequence[Sequence[float]], start: object) -> Floats:
    """The point of the unit cube at the parameters `start`, which must lie within the bounds."""
    entries = np.atleast_1d(_cells(start))
    if entries.shape != (len(bounds),):
        raise InputError(
            f"start must hold one number for each of the {len(bounds)} parameters, got {start!r}."
        )
    place = []
    for at, (entry, (low, high)) in enumerate(zip(entries, bounds, strict=True)):
        if not low <= (value := arguments.real(f"start[{at}]", entry)) <= high:
            raise InputError(f"start[{at}] is {value:g}; move it within its bounds, {(low, high)}.")
        if low < high:
            low, value, high = np.log([low, value, high]) if low > 0 else (low, value, high)
            place.append((value - low) / (high - low))
    return np.array(place)


class _LoneParameter(float):
    """A number that is also a vector of one, for a function that reads `p[0]` only later."""

    def __len__(self) -> int:
        return 1

    def __getitem__(self, index: int) -> float:
        return [float(self)][index]


def build(make_kernel: Callable[..., Kernel], parameters: Floats, *, as_vector: bool) -> Kernel:
    """The kernel at these parameters, which are passed as one vector or one by one."""
    numbers = parameters.tolist()
    one_by_one = numbers if len(numbers) > 1 else [_LoneParameter(numbers[0])]
    given = [parameters.copy()] if as_vector else one_by_one
    try:
        kernel = make_kernel(*given)
    except Exception as error:
        call = f"make_kernel({', '.join(map(repr, given))})"
        raise InputError(
            f"{call} failed with {type(error).__name__}: {str(error).rstrip('.')}. Give bounds "
            "one pair for each parameter, between which every value makes a kernel."
        ) from error
    if not isinstance(kernel, Kernel):
        raise InputError(
            f"make_kernel must return a kernel, such as Gaussian(1.0), but at {numbers} it "
            f"returned {kernel!r}. Wrap a function of two samples in Custom."
        )
    return kernel


def takes_vector(make_kernel: Callable[..., Kernel], parameters: Floats) -> bool:
    """Whether `make_kernel` wants one vector, and not one argument for each parameter.

    The signature says which way is likelier, and a trial at `parameters` settles it.
    """
    failures = []
    for as_vector in _likely_calls(make_kernel, len(parameters)):
        try:
            build(make_kernel, parameters, as_vector=as_vector)
        except InputError as failure:
            failures.append(failure)
        else:
            return as_vector
    raise failures[0]


def _likely_calls(make_kernel: Callable[..., Kernel], count: int) -> list[bool]:
    """The values of `as_vector` to try, in order."""
    try:
        signature = inspect.signature(make_kernel)
    except (TypeError, ValueError):
        return [False, True]

    def accepts(n_arguments: int) -> bool:
        try:
            signature.bind(*range(n_arguments))
        except TypeError:
            return False
        return True

    needs_one_argument = accepts(1) and not accepts(0)
    vector_first = count > 1 and (needs_one_argument or (accepts(1) and not accepts(count)))
    return [vector_first, not vector_first]
