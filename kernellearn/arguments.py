"""Checks on scalar arguments, so that every function refuses bad ones in the same words."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import TypeAlias

import numpy as np

from kernellearn.errors import InputError

Seed: TypeAlias = int | np.random.Generator | np.random.SeedSequence | None


def real(name: str, value: object) -> float:
    """`value` as a finite float."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, got {value!r}.")
    return float(value)


def positive(name: str, value: object) -> float:
    """`value` as a finite float above 0."""
    number = real(name, value)
    if number <= 0:
        raise InputError(f"{name} must be above 0, got {value!r}.")
    return number


def non_negative(name: str, value: object, *, allow_infinity: bool = False) -> float:
    """`value` as a float that is 0 or more."""
    if allow_infinity and isinstance(value, Real) and value == math.inf:
        return math.inf
    number = real(name, value)
    if number < 0:
        raise InputError(f"{name} must be 0 or more, got {value!r}.")
    return number


def probability(name: str, value: object) -> float:
    """`value` as a float strictly between 0 and 1."""
    number = real(name, value)
    if not 0 < number < 1:
        raise InputError(f"{name} must lie strictly between 0 and 1, got {value!r}.")
    return number


def integer(name: str, value: object, *, least: int = 1, most: float = math.inf) -> int:
    """`value` as an int from `least` to `most`. Whole floats, such as 1e9, count."""
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not whole or not least <= real(name, value) <= most:
        limits = f"at least {least}" + (f" and at most {most:,}" if most < math.inf else "")
        raise InputError(f"{name} must be a whole number of {limits}, got {value!r}.")
    return int(real(name, value))


def flag(name: str, value: object) -> bool:
    """`value`, which must be True or False."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, got {value!r}.")
    return bool(value)


def one_of(name: str, value: object, options: Sequence[str]) -> str:
    """`value`, which must be among `options`."""
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name} must be one of {', '.join(map(repr, options))}, got {value!r}.")
    return value


def generator(rng: Seed) -> np.random.Generator:
    """The random generator that `rng` stands for. NumPy's global state is never used."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(
            f"rng must be None, a whole number of at least 0 or a NumPy Generator, got {rng!r}."
        ) from None


class Frozen:
    """Base of frozen dataclasses that check their fields."""

    def _set(self, **fields: object) -> None:
        """Store checked fields from `__post_init__`, past the dataclass's freeze."""
        self.__dict__.update(fields)
